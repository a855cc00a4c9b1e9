"""The arithmetic that the loops in `kernels` do for each rating: eq. 3, 5 and 8, and parts of 1, 9.

The loops only find the ratings. What is done with them is written here, once.
"""

import numpy as np

from ..kernels.best import EPSILON
from ..kernels.compiled import Int, kernel, kernel_part

# The columns of a table of sums, which has a row for each pair of users or of items.
COUNT, CROSS, MINE, THEIRS, AGREEMENT, CPCC = range(6)
PEARSON_COLUMNS = THEIRS + 1
ALL_COLUMNS = CPCC + 1

FEWEST_SHARED = 2
"""From a single pair of ratings, Pearson's coefficient could only be 1 or −1."""


@kernel_part
def add_pearson(sums: np.ndarray, row: Int, mine: float, theirs: float) -> None:
    """Add one term to each sum of Pearson's coefficient. Both ratings come less their means."""
    sums[row, COUNT] += 1
    sums[row, CROSS] += mine * theirs
    sums[row, MINE] += mine * mine
    sums[row, THEIRS] += theirs * theirs


@kernel_part
def pearson(sums: np.ndarray, row: Int, fewest: int) -> float:
    """Σ xy / (√Σ x² · √Σ y²). NaN with fewer than `fewest` terms, or if x or y is always 0."""
    mine, theirs = sums[row, MINE], sums[row, THEIRS]
    if sums[row, COUNT] >= fewest and mine > EPSILON and theirs > EPSILON:
        return sums[row, CROSS] / np.sqrt(mine * theirs)
    return np.nan


@kernel
def pearsons(sums: np.ndarray, fewest: int) -> np.ndarray:
    """`pearson` for every row."""
    values = np.empty(len(sums))
    for row in range(len(sums)):
        values[row] = pearson(sums, row, fewest)
    return values


@kernel_part
def item_similarity(sums: np.ndarray, j: Int) -> float:
    """Eq. 3: sim(i,j) = Σ (r_ui − m_i)(r_uj − m_j) / (√Σ (r_ui − m_i)² · √Σ (r_uj − m_j)²).

    The sums run over the users who rated both items, and m is an item's mean. The print has each
    square outside its root, which we take for a misprint.

    Args:
        sums: item i's table, to which `add_pearson` has added (r_ui − m_i, r_uj − m_j) for each u.
        j: the other item's row in it.
    """
    return pearson(sums, j, FEWEST_SHARED)


@kernel_part
def agreement(mine: float, theirs: float, top: float) -> float:
    """Eq. 5: P(a,u,i) = 1 − |r_ai − r_ui| / r_max."""
    return 1 - abs(mine - theirs) * (1 / top)


@kernel_part
def weighted_deviation(weight: float, rating: float, mean: float) -> float:
    """One voter's term in the numerator of eq. 8: weight(u)·(r_ui − m_u)."""
    return weight * (rating - mean)


@kernel_part
def predicted_rating(own_mean: float, deviations: float, weights: float) -> float:
    """Eq. 8: P(a,i) = m_a + Σ weight(u)·(r_ui − m_u) / Σ weight(u).

    The print splits each sum in two: trusted users weigh t(a,u), and the others w(a,u).
    `prediction.weigh` makes that choice. With no voter, the prediction is m_a.

    Args:
        own_mean: m_a.
        deviations: the sum of `weighted_deviation` over the item's voters.
        weights: the sum of their weights.
    """
    divisor = weights if weights != 0 else 1.0
    return own_mean + deviations / divisor


@kernel_part
def cpcc_term(mine: float, theirs: float, mid: float) -> float:
    """One term in the numerator of eq. 9: negative if the ratings lie on opposite sides of mid."""
    return (mine - mid) * (theirs - mid)
