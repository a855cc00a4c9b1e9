"""The arithmetic of a prediction: its parts, their weights, the vote and the uncertainty.

All of it is in kernels, so that one user's list and the lists of thousands come from the same code.
`items` is always int64 (n,), and results that are arrays are float64 (n,).
"""

from typing import Any, NamedTuple

import numpy as np

from ...domains.sparse import Rows
from ..kernels.best import Order
from ..kernels.compiled import Int, kernel, kernel_part
from .factors import FACTORS

PARTS = (
    "item bias",
    "user bias",
    "taste",
    "neighbours",
    "constant",
    "cross",
    "square",
    "cube",
    "reach",
    "taste reach",
)
BIAS, GENEROSITY, TASTE, VOTES, FIRST_BEND = range(5)
"""Positions in PARTS. The parts from FIRST_BEND on bend the sum of the first three."""
SQUARE, CUBE = PARTS.index("square"), PARTS.index("cube")
MOST_VOTE = 0.4
"""The neighbours move a prediction by no more than this many standard deviations."""
LOWEST_TOTAL, HIGHEST_TOTAL = -1.6, 1.2
"""Beyond these, which ratings seldom reach, the cube would turn back."""


class Places(NamedTuple):
    """One sub-domain's `Items`, as kernels read them."""

    bias: np.ndarray
    doubt: np.ndarray
    vectors: np.ndarray
    factor_doubt: np.ndarray
    voices: np.ndarray
    raters: np.ndarray
    blend: np.ndarray
    mean: float
    spread: float
    new: float
    """The bias of an item of which nothing is known."""
    longest: float
    """The greatest length of an item's factors."""


class Person(NamedTuple):
    """One user's `Profile`, as kernels read it."""

    generosity: float
    reach: float
    tastes: np.ndarray
    suits: np.ndarray


class Voters(NamedTuple):
    """One user's `Neighbourhood`, as kernels read it."""

    users: np.ndarray
    """Those with a positive weight, and perhaps others."""
    weight: np.ndarray
    order: Order
    k: int
    by_user: Rows
    by_item: Rows
    means: np.ndarray
    say: np.ndarray
    leanings: np.ndarray
    """Each item's `leaning_and_headroom`, or NaN where it has not been needed yet."""


@kernel_part
def _row(bias: Any, generosity: Any, taste: Any, votes: Any, reach: Any) -> Any:
    """The values of PARTS. The last six bend the sum of the first, as the ends of a scale do."""
    total = min(max(bias + generosity + taste, LOWEST_TOTAL), HIGHEST_TOTAL)
    bends = 1.0, bias * generosity, total**2, total**3, bias * reach, taste * reach
    return (bias, generosity, taste, votes) + bends  # noqa: RUF005, as numba cannot unpack


@kernel
def blend_parts(
    bias: np.ndarray,
    generosity: np.ndarray,
    taste: np.ndarray,
    votes: np.ndarray,
    reaches: np.ndarray,
) -> np.ndarray:
    """The columns of PARTS."""
    parts = np.empty((len(bias), len(PARTS)))
    for at in range(len(bias)):
        row = _row(bias[at], generosity[at], taste[at], votes[at], reaches[at])
        for column, part in enumerate(row):
            parts[at, column] = part
    return parts


@kernel_part
def blended(bias: Any, generosity: float, taste: float, reach: float, blend: np.ndarray) -> float:
    """The sum of the parts times their weights, without the vote, in standard deviations."""
    total = 0.0
    for column, part in enumerate(_row(bias, generosity, taste, 0.0, reach)):
        total += blend[column] * part
    return total


@kernel_part
def ceiling(generosity: float, reach: float, blend: np.ndarray) -> tuple[float, float, float]:
    """Three numbers, for which `blended` ≤ level + per_bias·bias + per_taste·taste.

    All the parts but the square and the cube are straight lines in the bias and in the taste.
    """
    origin = _row(0.0, generosity, 0.0, 0.0, reach)
    with_bias = _row(1.0, generosity, 0.0, 0.0, reach)
    with_taste = _row(0.0, generosity, 1.0, 0.0, reach)
    level, per_bias, per_taste = 0.0, 0.0, 0.0
    for column in range(len(PARTS)):
        if column != SQUARE and column != CUBE:
            level += blend[column] * origin[column]
            per_bias += blend[column] * (with_bias[column] - origin[column])
            per_taste += blend[column] * (with_taste[column] - origin[column])
    # The square and the cube add most at 0, at an end, or where their sum is flat.
    flat = -2 * blend[SQUARE] / (3 * blend[CUBE]) if blend[CUBE] else 0.0
    bend = 0.0
    for total in (LOWEST_TOTAL, HIGHEST_TOTAL, min(max(flat, LOWEST_TOTAL), HIGHEST_TOTAL)):
        bend = max(bend, blend[SQUARE] * total**2 + blend[CUBE] * total**3)
    return level + bend, per_bias, per_taste


@kernel_part
def taste_for(item: Int, vectors: np.ndarray, tastes: np.ndarray, suits: np.ndarray) -> Any:
    taste = suits[item] if len(suits) else 0.0
    for factor in range(len(tastes)):
        taste += tastes[factor] * vectors[item, FACTORS + factor]
    return taste


@kernel_part
def unsure_of(item: Int, doubt: np.ndarray, factor_doubt: np.ndarray, tastes: np.ndarray) -> Any:
    """One standard deviation of how good an item is for a user, in those of a rating."""
    variance = doubt[item]
    for factor in range(len(tastes)):
        variance += factor_doubt[item, factor] * tastes[factor] ** 2
    return np.sqrt(variance)


@kernel
def uncertainties(items: np.ndarray, places: Places, person: Person) -> np.ndarray:
    """`unsure_of` in stars."""
    found = np.empty(len(items))
    for slot, item in enumerate(items):
        unsure = unsure_of(item, places.doubt, places.factor_doubt, person.tastes)
        found[slot] = places.spread * unsure
    return found


@kernel
def before_the_vote(items: np.ndarray, places: Places, person: Person) -> np.ndarray:
    """The predictions without the neighbours and the context. An item of -1 is a new one."""
    stars = np.empty(len(items))
    for slot, item in enumerate(items):
        bias, taste = places.new, 0.0
        if item >= 0:
            bias = places.bias[item]
            taste = taste_for(item, places.vectors, person.tastes, person.suits)
        total = blended(bias, person.generosity, taste, person.reach, places.blend)
        stars[slot] = places.mean + places.spread * total
    return stars


@kernel
def parts_in_stars(items: np.ndarray, places: Places, person: Person) -> np.ndarray:
    """(PARTS, n): each part times its weight, without the vote."""
    parts = np.empty((len(PARTS), len(items)))
    for slot, item in enumerate(items):
        taste = taste_for(item, places.vectors, person.tastes, person.suits)
        row = _row(places.bias[item], person.generosity, taste, 0.0, person.reach)
        for column, part in enumerate(row):
            parts[column, slot] = part * places.blend[column] * places.spread
    return parts


@kernel
def shares_of_the_vote(items: np.ndarray, votes: np.ndarray, places: Places) -> np.ndarray:
    """The factor that turns the neighbours' vote on each item into stars.

    Where a crowd counts as fewer voices, so do the neighbours, who may be part of it.
    """
    shares, most = np.empty(len(items)), MOST_VOTE * places.spread
    for slot, item in enumerate(items):
        share = places.blend[VOTES] * places.voices[item] / max(places.raters[item], 1)
        shares[slot] = share * most / max(abs(share * votes[slot]), most)
    return shares
