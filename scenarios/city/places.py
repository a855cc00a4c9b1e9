"""Simulated places of Delhi. The localities are real; every place, name and price is invented."""

from typing import NamedTuple

import numpy as np
import pandas as pd

LOCALITIES = {
    "Connaught Place": (28.6315, 77.2167, 9, 1.5),
    "Chandni Chowk": (28.6560, 77.2300, 6, 0.6),
    "Karol Bagh": (28.6519, 77.1909, 7, 0.8),
    "Paharganj": (28.6448, 77.2130, 6, 0.5),
    "Khan Market": (28.6003, 77.2270, 3, 2.0),
    "Chanakyapuri": (28.5960, 77.1880, 2, 2.4),
    "Hauz Khas": (28.5494, 77.2001, 5, 1.4),
    "Saket": (28.5245, 77.2066, 5, 1.3),
    "Mehrauli": (28.5200, 77.1800, 2, 1.3),
    "Greater Kailash": (28.5430, 77.2400, 4, 1.5),
    "Lajpat Nagar": (28.5677, 77.2433, 4, 0.8),
    "Defence Colony": (28.5730, 77.2320, 3, 1.4),
    "Nizamuddin": (28.5890, 77.2470, 2, 0.8),
    "Nehru Place": (28.5491, 77.2533, 3, 1.0),
    "Vasant Kunj": (28.5290, 77.1510, 3, 1.4),
    "Mahipalpur": (28.5450, 77.1250, 4, 0.9),
    "Dwarka": (28.5921, 77.0460, 3, 0.8),
    "Janakpuri": (28.6219, 77.0878, 3, 0.8),
    "Rajouri Garden": (28.6490, 77.1220, 4, 1.0),
    "Pitampura": (28.6980, 77.1380, 3, 0.8),
    "Rohini": (28.7360, 77.1130, 3, 0.7),
    "Kamla Nagar": (28.6810, 77.2050, 3, 0.6),
    "Civil Lines": (28.6810, 77.2250, 2, 1.2),
    "Laxmi Nagar": (28.6310, 77.2770, 3, 0.6),
    "Mayur Vihar": (28.6080, 77.2950, 2, 0.7),
}
"""Each locality's latitude, longitude, relative number of places, and relative prices."""
_CENTRES = np.array([(north, east) for north, east, _, _ in LOCALITIES.values()])
_DRAWS = np.array([draw for _, _, draw, _ in LOCALITIES.values()])
_PRICES = np.array([prices for _, _, _, prices in LOCALITIES.values()])
LOCALITY_SHARES = _DRAWS / _DRAWS.sum()
"""The share of all places, and of all tourists, in each locality."""
SCATTER = 0.006
"""How far places and homes lie from their locality's centre, in degrees: about 600 m."""


class Kind(NamedTuple):
    places: int
    """The paper's count."""
    prefix: str
    cost: float
    """A typical price in rupees."""
    styles: dict[str, tuple[str, ...]]
    """Each tag, with the words that the names of such places end in."""
    hours: tuple[str, ...]


KINDS = {
    "restaurant": Kind(
        3857, "r", 400,
        {
            "north indian": ("Dhaba", "Rasoi", "Tandoor"),
            "mughlai": ("Kebab House", "Dastarkhwan", "Biryani"),
            "south indian": ("Tiffin Room", "Dosa Corner"),
            "street food": ("Chaat Stall", "Paratha Lane"),
            "cafe": ("Cafe", "Tea Room", "Bakery"),
            "asian": ("Wok", "Noodle Bar", "Momo House"),
        },
        ("11:00-23:00", "12:00-15:30,19:00-23:30", "08:00-22:00",
         "18:00-02:00", "Tu-Su 10:00-22:00"),
    ),
    "hotel": Kind(
        1023, "h", 2800,
        {
            "heritage": ("Haveli", "Manor"),
            "business": ("Residency", "Suites"),
            "backpacker": ("Hostel", "Lodge"),
            "family": ("Guest House", "Homestay"),
            "boutique": ("Retreat", "Courtyard"),
        },
        ("24/7",),
    ),
    "shopping": Kind(
        139, "s", 900,
        {
            "crafts": ("Emporium", "Handicrafts"),
            "clothes": ("Silks", "Boutique"),
            "market": ("Bazaar", "Spice Market"),
            "mall": ("Arcade", "Galleria"),
        },
        ("10:00-21:00", "Mo-Sa 10:30-20:00", "Tu-Su 11:00-21:30"),
    ),
    "travel": Kind(
        115, "t", 120,
        {
            "monument": ("Fort", "Stepwell", "Gate"),
            "museum": ("Museum", "Gallery"),
            "park": ("Gardens", "Lake"),
            "spiritual": ("Shrine", "Ashram"),
        },
        ("06:00-18:00", "Tu-Su 10:00-17:00", "05:00-21:00"),
    ),
}  # fmt: skip

_FIRST = (
    "Amber", "Azure", "Copper", "Crimson", "Emerald", "Golden", "Indigo", "Ivory", "Jade",
    "Saffron", "Scarlet", "Silver", "Old", "Little", "Grand", "Royal", "Quiet", "Hidden",
    "Happy", "Lucky", "Morning", "Evening", "Winter", "Monsoon", "Painted", "Velvet",
)  # fmt: skip
_SECOND = (
    "Banyan", "Neem", "Mango", "Tamarind", "Gulmohar", "Jasmine", "Lotus", "Marigold", "Cardamom",
    "Clove", "Peacock", "Myna", "Parrot", "Koel", "Tiger", "Elephant", "Camel", "Kite",
    "Lantern", "Sitar", "Tabla", "Moon", "River", "Pearl", "Minaret", "Caravan",
)  # fmt: skip


def invent_places(domain: str, rng: np.random.Generator) -> pd.DataFrame:
    """The catalogue of one of the four sub-domains, with each place's `locality` too."""
    kind = KINDS[domain]
    size = kind.places
    area = rng.choice(len(LOCALITIES), size, p=LOCALITY_SHARES)
    north, east = (_CENTRES[area] + rng.normal(0, SCATTER, (size, 2))).round(5).T
    endings = [(ending, tag) for tag, words in kind.styles.items() for ending in words]
    shape = len(_FIRST), len(_SECOND), len(endings)
    # Drawing from all combinations of words, without replacement, keeps the names distinct.
    drawn = np.unravel_index(rng.choice(np.prod(shape), size, replace=False), shape)
    words = [numbers.tolist() for numbers in drawn]
    cost = kind.cost * _PRICES[area] * rng.lognormal(0, 0.45, size)
    return pd.DataFrame(
        {
            "domain": domain,
            "item": [f"{kind.prefix}{number:04}" for number in range(1, size + 1)],
            "name": [
                f"{_FIRST[a]} {_SECOND[b]} {endings[c][0]}" for a, b, c in zip(*words, strict=True)
            ],
            "latitude": north,
            "longitude": east,
            "hours": rng.choice(kind.hours, size),
            "cost": np.maximum(cost.round(-1), 10),
            "tags": [endings[ending][1] for ending in words[2]],
            "locality": np.array(list(LOCALITIES))[area],
        }
    )
