"""The hidden truth of a simulated city: what each tourist would think of each place.

An opinion is generosity + quality + taste · character + noise, cut into marks: an ordered probit
model. It has a standard deviation of 1. No method is fitted to make it, and none can read it.
"""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtr, ndtri

FACTORS = 3
SELECTION = 0.3
"""How strongly tourists are drawn to places that suit their taste."""
_LASTING_PULL = 0.85
"""The share of that pull that shows in the ratings, as the places that suit best get used up."""


@dataclass(frozen=True)
class Habits:
    """How a city's people rate. The last four fields are shares of the variance of an opinion."""

    marks: tuple[float, ...]
    shares: tuple[float, ...]
    """How often each mark is given."""
    generosity: float
    quality: float
    taste: float
    noise: float

    @cached_property
    def _cuts(self) -> np.ndarray:
        """The opinions at which the next mark begins."""
        lift = _LASTING_PULL * SELECTION * self.taste**0.5
        return ndtri(np.cumsum(self.shares)[:-1]) + lift

    @cached_property
    def _steps(self) -> np.ndarray:
        return np.diff(self.marks).astype(float)

    def mark(self, opinion: float) -> float:
        return self.marks[bisect_left(self._cuts.data, opinion)]

    def expected_mark(self, opinion: np.ndarray, noise: float) -> np.ndarray:
        """The mean mark, over noise with this standard deviation."""
        chance_to_pass_each_cut = ndtr((np.asarray(opinion)[..., None] - self._cuts) / noise)
        return self.marks[0] + chance_to_pass_each_cut.dot(self._steps)


EPINIONS = Habits((1, 2, 3, 4, 5), (0.079, 0.084, 0.134, 0.314, 0.389), 0.15, 0.28, 0.18, 0.39)
"""Calibrated against Epinions tourism (Tang, Gao and Liu, 2012): see docs/city.md."""


class Places:
    """The hidden side of one sub-domain's places.

    Args:
        items: Their ids.
        quality: What everyone likes about each, in standard deviations among places.
        character: (places, FACTORS): what tastes differ about.
        popularity: The share of visits that each would draw, if all were as near and as cheap.
        decay: The power of the distance by which that share falls.
    """

    def __init__(
        self,
        items: list[str],
        quality: np.ndarray,
        character: np.ndarray,
        popularity: np.ndarray,
        decay: float,
    ) -> None:
        self.items = items
        self.number = {item: at for at, item in enumerate(items)}
        # Every outing passes over these, and single precision halves its time.
        self.quality = quality.astype(np.float32)
        self.character = np.asfortranarray(character, np.float32)
        self.popularity = popularity
        self.fame = np.log(popularity).astype(np.float32)
        self.decay = decay

    def with_one_more(
        self, item: str, quality: float, character: np.ndarray, popularity: float
    ) -> Places:
        return Places(
            [*self.items, item],
            np.append(self.quality, quality),
            np.vstack([self.character, character]),
            np.append(self.popularity, popularity),
            self.decay,
        )


def standardised(values: np.ndarray, popularity: np.ndarray) -> np.ndarray:
    """As visitors meet them, or a few famous places would tilt the whole histogram."""
    centred = values - popularity @ values
    return centred / np.sqrt(popularity @ centred**2 + 1e-12)


def invent_character(
    tags: list[list[str]], popularity: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Half of a place's character comes from its tags, so places with the same ones are alike."""
    styles = {tag: rng.normal(size=FACTORS) for tag in sorted(set().union(*tags))}
    character = rng.normal(size=(len(tags), FACTORS))
    places = [at for at, own in enumerate(tags) for _ in own]
    of_tags = np.array([styles[tag] for own in tags for tag in own]).reshape(-1, FACTORS)
    roots = np.array([len(tags[at]) ** 0.5 for at in places])
    np.add.at(character, np.array(places, int), of_tags / roots[:, None])
    return standardised(character, popularity)
