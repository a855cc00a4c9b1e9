"""The hidden truth of a simulated city: what each tourist would think of each place.

An opinion is generosity + quality + taste · character + noise, cut into stars. The sizes of these
parts, of activity and of popularity are calibrated against Epinions: see docs/scenarios.md.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

FACTORS = 3
STARS = np.array([0.079, 0.084, 0.134, 0.314, 0.389])
"""The share of 1 to 5 stars in Epinions tourism (Tang, Gao and Liu, 2012)."""

# Shares of the variance of an opinion.
GENEROSITY, QUALITY, TASTE, NOISE = 0.15, 0.28, 0.18, 0.39
SELECTION = 0.35
"""How strongly tourists are drawn to places that suit their taste."""
_LIFT = 0.11
"""How far that pull raises the mean opinion."""
_CUTS = ndtri(STARS.cumsum()[:-1]) + _LIFT
"""The opinions at which one more star begins."""
_CONSIDERED = 12
"""How many places a tourist thinks of before choosing one."""


@dataclass
class Places:
    """The hidden side of one sub-domain's places."""

    items: list[str]
    quality: np.ndarray
    character: np.ndarray
    """(places, FACTORS): places with the same tag lie close together."""
    popularity: np.ndarray
    """The share of visits that each place draws."""

    @classmethod
    def invent(cls, items: list[str], tags: list[str], rng: np.random.Generator) -> "Places":
        size = len(items)
        styles = np.unique(tags, return_inverse=True)[1]
        character = rng.normal(size=(styles.max() + 1, FACTORS))[styles]
        character = character + rng.normal(size=(size, FACTORS))
        # A power law over a random order: a few famous places, and a long tail.
        popularity = (rng.permutation(size) + 2.0) ** -1.1
        popularity /= popularity.sum()

        def standard(values: np.ndarray) -> np.ndarray:
            # As visitors meet them, or a few famous places would tilt the whole histogram.
            centred = values - popularity @ values
            return centred / np.sqrt(popularity @ centred**2 + 1e-12)

        return cls(items, standard(rng.normal(size=size)), standard(character), popularity)

    def __post_init__(self) -> None:
        self.number = {item: at for at, item in enumerate(self.items)}
        self._cumulative = self.popularity.cumsum()

    def draw(self, size: int, rng: np.random.Generator) -> np.ndarray:
        return np.minimum(self._cumulative.searchsorted(rng.random(size)), len(self.items) - 1)


@dataclass
class Tourist:
    name: str
    generosity: float
    """A rating habit: how much higher than others they rate everything."""
    spread: float
    """Another: how far they stray from the middle of their marks."""
    tastes: dict[str, np.ndarray]
    interests: np.ndarray
    """The share of their visits that goes to each sub-domain."""
    visits: int
    locality: str

    def affinity(self, domain: str, places: Places, at: np.ndarray | int) -> np.ndarray:
        return places.character[at] @ self.tastes[domain] / np.sqrt(FACTORS)

    def opinion(self, domain: str, places: Places, at: np.ndarray | int) -> np.ndarray:
        """Before the noise of the day."""
        place = QUALITY**0.5 * places.quality[at] + TASTE**0.5 * self.affinity(domain, places, at)
        return GENEROSITY**0.5 * self.generosity + self.spread * place

    def stars(self, opinion: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        noise = self.spread * NOISE**0.5 * rng.normal(size=np.shape(opinion))
        return 1 + _CUTS.searchsorted(opinion + noise)

    def expected_stars(self, opinion: np.ndarray) -> np.ndarray:
        noise = self.spread * NOISE**0.5
        chance_to_pass_each_cut = ndtr(np.subtract.outer(opinion, _CUTS) / noise)
        return 1 + chance_to_pass_each_cut.sum(axis=-1)

    def choose(
        self, domain: str, places: Places, seen: set[int], rng: np.random.Generator
    ) -> int | None:
        """A place not seen before: a popular one, more likely if it suits. None if all are seen."""
        unseen = [at for at in places.draw(_CONSIDERED, rng).tolist() if at not in seen]
        if not unseen:
            unseen = [at for at in range(len(places.items)) if at not in seen]
        if not unseen:
            return None
        options = np.array(unseen)
        # The best after Gumbel noise is a draw with chances in proportion to exp(appeal).
        appeal = SELECTION * self.affinity(domain, places, options) + rng.gumbel(size=len(options))
        return int(options[appeal.argmax()])


def visits(rng: np.random.Generator) -> int:
    """Long-tailed activity: a median of 4 ratings and a mean of about 9."""
    return int(np.clip(np.ceil(rng.lognormal(1.33, 1.27)), 1, 400))
