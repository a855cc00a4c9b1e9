"""Fit how popular each place is, and how much distance deters, to who has been where.

A place's visitors understate its pull if it is remote or dear, or if nearly everyone has been there
already. So this is a gravity model, balanced until its users, places and distances match the data.
"""

from typing import NamedTuple

import numpy as np

from ..facts import Facts

ROUNDS = 25
MOST_DECAY = 4.0
LARGEST_STEP = 0.3
USERS_WITHOUT_POSITIONS = 200
"""Users who differ only in their number of visits and their means are well told by a sample."""
MOST_CELLS = 25_000_000
"""Of the table of users and places. It has a sample of the users, if they need more."""
_TINY = np.float32(1e-30)


class Gravity(NamedTuple):
    popularity: np.ndarray
    decay: float


def fit_gravity(
    been_to: list[np.ndarray], homes: list[tuple[float, float] | None], facts: Facts
) -> Gravity:
    """For one sub-domain.

    Args:
        been_to: The numbers of each user's places there. No user has none.
        homes: Where each user starts from.
        facts: Those of the places.
    """
    size = len(facts.located)
    visitors = _with_the_unvisited(np.bincount(np.concatenate(been_to), minlength=size))
    most = max(MOST_CELLS // size, 1)
    if not facts.has_positions:
        most = min(most, USERS_WITHOUT_POSITIONS)
    sample = _by_activity(been_to, most)
    visits = np.array([len(been_to[user]) for user in sample], np.float32)
    wanted = (visitors * visits.sum() / visitors.sum()).astype(np.float32)

    # Any normal draws will do for the users' means, and fixed ones make the fit repeatable.
    means = np.random.default_rng(0).normal(size=len(sample))
    expense = np.array([facts.expense(own) * facts.has_prices for own in means], np.float32)
    remoteness = np.zeros_like(expense)
    for row, user in enumerate(sample):
        if facts.has_positions and (home := homes[user]):
            remoteness[row] = facts.remoteness(home)
    # One who has been to a single place is at home there, which says nothing about distance.
    telling = np.flatnonzero((visits > 1) & remoteness.any(axis=1))
    travelled = float(sum(remoteness[row, been_to[sample[row]]].sum() for row in telling))

    pull, urge, decay = wanted / wanted.sum(), visits.copy(), 0.0
    access = np.exp(-expense)
    for _ in range(ROUNDS):
        urge *= visits / (_chances(urge, access, pull).sum(axis=1) + _TINY)
        chances = _chances(urge, access, pull)
        pull *= wanted / (chances.sum(axis=0) + _TINY)
        if len(telling):
            step = _newton_step(chances[telling], remoteness[telling], visits[telling], travelled)
            step = float(np.clip(decay + step, 0, MOST_DECAY)) - decay
            decay += step
            access = np.exp(-expense - decay * remoteness)
    popularity = np.maximum(pull, _TINY).astype(float)
    return Gravity(popularity / popularity.sum(), decay)


def _with_the_unvisited(visitors: np.ndarray) -> np.ndarray:
    """After Good and Turing, they share as many visits as there are places with just one."""
    unvisited = visitors == 0
    each = max(np.count_nonzero(visitors == 1), 1) / max(np.count_nonzero(unvisited), 1)
    return np.where(unvisited, min(each, 0.5), visitors)


def _by_activity(been_to: list[np.ndarray], most: int) -> list[int]:
    """All users, or so many that are evenly spread from the least active to the most."""
    order = np.argsort([len(places) for places in been_to], kind="stable")
    size = min(most, len(order))
    return order[((np.arange(size) + 0.5) * len(order) / size).astype(int)].tolist()


def _chances(urge: np.ndarray, access: np.ndarray, pull: np.ndarray) -> np.ndarray:
    """(users, places): the chance of a visit. It levels off, as nobody goes anywhere twice."""
    return -np.expm1(-urge[:, None] * pull * access)


def _newton_step(
    chances: np.ndarray, remoteness: np.ndarray, visits: np.ndarray, travelled: float
) -> float:
    """The change in the decay that brings the model's total remoteness to that of the data."""
    total = chances.sum(axis=1) + _TINY
    mean = np.einsum("up,up->u", chances, remoteness) / total
    variance = np.einsum("up,up,up->u", chances, remoteness, remoteness) / total - mean**2
    step = (visits @ mean - travelled) / max(visits @ variance, 1.0)
    return float(np.clip(step, -LARGEST_STEP, LARGEST_STEP))
