"""Find a user's best items without predicting every one.

Three sieves, each dearer than the last, leave the list that scoring all items would give: by an
item's bias alone, by its score before the neighbours' vote, and by its whole score.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.best import BAR, KEY, KEYS_PER_UNIT, Order, key_of, new_shortlist, offer
from ..kernels.compiled import Int, kernel, kernel_part
from ..kernels.top_items import top_n
from ..kernels.votes import vote_by_item, vote_by_neighbour
from .blend import (
    MOST_VOTE,
    VOTES,
    Person,
    Places,
    Voters,
    blended,
    ceiling,
    shares_of_the_vote,
    taste_for,
    unsure_of,
)
from .neighbours import DAMPING, leaning_and_headroom

CAUTION = 0.25
"""The share of a place's uncertainty that is taken off its score."""
_FIRST_LOOK = 0.5
"""The best neighbours get this share of the work of going through the items' raters."""
_LEANING, _HEADROOM = range(2)
"""The columns of `Voters.leanings`."""
_ROUNDING = 1e-6
"""Each sieve is this much too wide, so that an item which could tie gets through."""


class Offer(NamedTuple):
    """The items to choose from."""

    items: np.ndarray
    added: np.ndarray
    """For each of them, what the occasion adds to its score. Empty if it adds nothing."""
    by_falling_bias: bool
    """Whether they come in that order, so that the first sieve can stop early."""
    passed_over: np.ndarray
    """For every item of the sub-domain, whether to leave it out. Empty if none is."""
    visitors: np.ndarray
    rank: np.ndarray
    """These two settle ties, as in `top_n`. They have an entry for every item."""


class Scored(NamedTuple):
    at: np.ndarray
    """Positions in `Offer.items`."""
    items: np.ndarray
    score: np.ndarray


@kernel
def best_items(
    offered: Offer, n: int, places: Places, person: Person, voters: Voters, span: float
) -> Scored:
    """The first n items by prediction, less the charge for thin evidence, plus `offered.added`.

    `span` is the length of the scale.
    """
    unvoted = _contenders(offered, n, places, person, np.float64(-np.inf))
    leaders = first_of(unvoted, offered.visitors, offered.rank, n)
    pull = _pull(places, voters)
    if not (pull and len(leaders.items)):
        return leaders
    bar = np.inf
    for slot, vote in enumerate(the_votes(leaders.items, places, voters)):
        bar = min(bar, leaders.score[slot] + vote - _ROUNDING)
    # A rating is at most a span from its rater's mean, and an item's leaning at most one from 0.
    most = min(abs(pull) * 2 * span, MOST_VOTE * places.spread)
    contenders = _contenders(offered, np.int64(0), places, person, bar - most)
    contenders = _near_enough(contenders, bar, pull, voters)
    for slot, vote in enumerate(the_votes(contenders.items, places, voters)):
        contenders.score[slot] += vote
    return first_of(contenders, offered.visitors, offered.rank, n)


@kernel
def first_of(scored: Scored, visitors: np.ndarray, rank: np.ndarray, n: int) -> Scored:
    """The n best, in order. `visitors` and then `rank` settle ties."""
    support = np.empty(len(scored.items), np.int64)
    for slot, item in enumerate(scored.items):
        support[slot] = visitors[item] + 1  # or those with none would go after all the others
    chosen = top_n(scored.items, scored.score, support, rank, n)
    size = len(chosen)
    first = Scored(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size))
    for place, slot in enumerate(chosen):
        first.at[place], first.items[place] = scored.at[slot], scored.items[slot]
        first.score[place] = scored.score[slot]
    return first


@kernel_part
def the_votes(items: np.ndarray, places: Places, voters: Voters) -> np.ndarray:
    """What the neighbours add to each item's prediction, in stars."""
    leanings, offsets = _leanings_with(items, voters), np.empty(len(items))
    for slot, item in enumerate(items):
        offsets[slot] = leanings[item, _LEANING]
    votes = _vote(items, offsets, voters)
    for slot, share in enumerate(shares_of_the_vote(items, votes, places)):
        votes[slot] *= share
    return votes


@kernel_part
def _leanings_with(items: np.ndarray, voters: Voters) -> np.ndarray:
    """`voters.leanings`, once it holds those of some items."""
    leanings = voters.leanings
    for item in items:
        if np.isnan(leanings[item, _LEANING]):
            found = leaning_and_headroom(item, voters.by_item, voters.means, voters.say)
            leanings[item, _LEANING], leanings[item, _HEADROOM] = found
    return leanings


@kernel_part
def _vote(items: np.ndarray, offsets: np.ndarray, voters: Voters) -> np.ndarray:
    """In a dense world, the best few neighbours already give most of the items their k voters."""
    weight, order, k = voters.weight, voters.order, voters.k
    by_user, by_item, means = voters.by_user, voters.by_item, voters.means
    ratings_left, few = 0.0, 0
    for item in items:
        ratings_left += _FIRST_LOOK * by_item.count[item]
    while few < len(order.users) and ratings_left > 0:
        ratings_left -= by_user.count[order.users[few]]
        few += 1
    votes, support = np.empty(len(items)), np.zeros(len(items), np.int64)
    if few > k:
        best_few, size = Order(order.users[:few], order.place), len(by_item.start)
        votes, support = vote_by_neighbour(
            items, 0.0, weight, best_few, k, DAMPING, by_user, means, size, offsets
        )
    rest, their_offsets, size = np.empty(len(items), np.int64), np.empty(len(items)), 0
    for slot, item in enumerate(items):
        rest[size], their_offsets[size] = item, offsets[slot]
        size += support[slot] < k
    by_raters = vote_by_item(
        rest[:size], 0.0, weight, order, k, DAMPING, by_item, means, their_offsets
    )[0]
    size = 0
    for slot in range(len(items)):
        if support[slot] < k:
            votes[slot] = by_raters[size]
            size += 1
    return votes


@kernel_part
def _pull(places: Places, voters: Voters) -> float:
    """The most stars that the neighbours add for each star by which they beat the leaning."""
    weights = 0.0
    for user in voters.users:
        weights += voters.weight[user]
    return places.blend[VOTES] * weights / (weights + DAMPING)


@kernel_part
def _near_enough(scored: Scored, bar: float, pull: float, voters: Voters) -> Scored:
    """Those that a vote could lift to the bar. They are moved to the front of `scored`."""
    at, items, score = scored
    leanings, size = _leanings_with(items, voters), 0
    for slot, item in enumerate(items):
        if pull < 0 or score[slot] + pull * leanings[item, _HEADROOM] >= bar:
            at[size], items[size], score[size] = at[slot], item, score[slot]
            size += 1
    return Scored(at[:size], items[:size], score[:size])


@kernel_part
def _contenders(offered: Offer, n: Int, places: Places, person: Person, bar: float) -> Scored:
    """The items that reach a bar before the vote. Unless n is 0, it rises to the n-th so far."""
    items, added, by_falling_bias, passed_over = offered[:4]
    bias, doubt, vectors, factor_doubt = places[:4]
    generosity, reach, tastes, suits = person
    mean, spread, blend = places.mean, places.spread, places.blend
    level, per_bias, per_taste = ceiling(generosity, reach, blend)
    highest = mean + spread * (level + abs(per_taste) * _most_taste(places.longest, tastes, suits))
    can_stop = by_falling_bias and per_bias >= 0 and not len(added)

    positions, found = np.empty(len(items), np.int64), np.empty(len(items), np.int64)
    scores = np.empty(len(items))
    leaders = new_shortlist(min(n, len(items)))
    size, leading = 0, np.int64(0)
    for at, item in enumerate(items):
        extra = added[at] if len(added) else 0.0
        if highest + spread * per_bias * bias[item] + extra < bar:
            if can_stop:
                break
            continue
        if len(passed_over) and passed_over[item]:
            continue
        taste = taste_for(item, vectors, tastes, suits)
        score = mean + spread * blended(bias[item], generosity, taste, reach, blend) + extra
        if score < bar:
            continue
        score -= CAUTION * spread * unsure_of(item, doubt, factor_doubt, tastes)
        if score < bar:
            continue
        positions[size], found[size], scores[size] = at, item, score
        if n and key_of(score) > leaders[BAR, KEY]:
            leading = offer(leaders, leading, key_of(score), at, size)
            bar = leaders[BAR, KEY] / KEYS_PER_UNIT - _ROUNDING
        size += 1
    return Scored(positions[:size], found[:size], scores[:size])


@kernel_part
def _most_taste(longest: float, tastes: np.ndarray, suits: np.ndarray) -> float:
    """No item's `taste_for` is further from 0 than this."""
    squares, most_suits = 0.0, 0.0
    for taste in tastes:
        squares += taste * taste
    for suit in suits:
        most_suits = max(most_suits, abs(suit))
    return longest * np.sqrt(squares) + most_suits
