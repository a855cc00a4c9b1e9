"""The weight of each rating: how many independent voices a place's raters are.

An honest audience is a sample of all raters, and its marks do not depend on who gave them. Each
other explanation is that one group acts as one: a range of tiers, the place's ring, or its
first-timers. The evidence for a group is that it crowds the place, and that it contradicts the
other raters, its *witnesses*. A rating's weight is the geometric mean over all explanations, by
their odds. A member who sides with the witnesses gets some of that weight back.

Marks and gaps are in standard deviations of a rating.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ....domains.sparse import Packed, Rows
from ...kernels.compiled import kernel, kernel_part
from ...kernels.totals import sum_of
from .standing import FIRST_TIMER, SILENT, TIERS, VOUCHED_FOR, Standing

SMALLEST_GROUP = 3
FIRST_TIMER_ODDS = 0.3
RING_ODDS = 0.05
RANGE_ODDS = 0.01
"""The prior odds that a group acts as one. There are many ranges of tiers, so each gets less."""
AGREEING = 0.1
"""The prior odds that such a group rates as the others do, and only swells their number."""
DEARER = 1.25
"""Trust is dear to fake: the log odds fall by this for each tier above the group's witnesses."""
AUDIENCES_DIFFER = 1.0
"""The standard deviation, among honest places, of the log odds that a rater is in a group."""
TASTES_DIFFER = 0.15
CAMPAIGNS_DIFFER = 1.5
"""The usual gap between two honest groups, and between a campaign and its witnesses."""
CROWD_SPREAD = 0.7
"""How far the marks of a group that acts as one stray from its mean."""
TAILS = 4.0
"""Student's degrees of freedom. Honest outliers are common, so one witness proves little."""
HALF_SURE = 2.0
"""So many witnesses vouch for half of a gap."""
MOST_VOICES = 20.0
"""What a group can add to its usual share of the audience, if nobody contradicts it."""
MOST_WARNINGS = 50.0
"""The same for first-timers who warn. It takes as many proven raters to meet them half-way."""
HUGE = 100.0
"""Honest crowds are seldom this much too large. Such a group's squared gap counts twice."""
CERTAIN = 200.0
"""In nats. More evidence than this would overflow."""

_COUNT, _MARKS, _TIERS = range(3)
_CELLS = 2 * (TIERS + 1)
"""Raters are summed by tier: in the even cells those outside the ring, and in the odd inside."""
_VOUCHED = 1
"""First-timers are in no ring, so this cell is free for the cleared, who are only witnesses."""


@kernel_part
def _judge(
    size: float, marks: float, witnesses: float, their_marks: float, usual: float
) -> tuple[float, float, float]:
    """The evidence that a group acts as one, the part that is contradiction, and its weight then.

    `marks` and `their_marks` are sums, and `usual` is the odds that an honest rater is in it.
    """
    expected = (witnesses + 0.5) * usual
    if size < SMALLEST_GROUP or size <= expected:
        return 0.0, 0.0, 1.0
    scatter = 1 / size + 1 / (witnesses + 0.5) + AUDIENCES_DIFFER**2
    odds = np.expm1(min(np.log(size / expected) ** 2 / scatter / 2, CERTAIN))
    excess = size - expected
    voices = expected + excess / (1 + excess / MOST_VOICES)
    if witnesses == 0:
        return odds, 0.0, voices / size
    gap = marks / size - their_marks / witnesses
    honest = 1 / size + 1 / witnesses + TASTES_DIFFER**2  # two variances of the gap
    campaign = honest + CAMPAIGNS_DIFFER**2
    # Only the excess can be a campaign. Otherwise a few witnesses could outvote a usual audience.
    square = (TAILS + 1) * np.log1p(gap**2 / TAILS) * excess / size
    contradicts = np.exp(min(square * (1 / honest - 1 / campaign) / 2, CERTAIN))
    contradicts *= np.sqrt(honest / campaign)
    # The design effect: an error that all of them share does not average out.
    shared_error = (gap * witnesses / (witnesses + HALF_SURE)) ** 2 * (1 + excess / HUGE)
    voices = 1 / (1 / voices + shared_error)
    return odds * (AGREEING + contradicts), odds * max(contradicts - 1, 0), voices / size


@kernel_part
def _weigh_histories(sums: np.ndarray, given: np.ndarray, ring: float, kept: np.ndarray) -> float:
    """Fill `kept` with each cell's weight, the first-timers' aside. Returns a campaign's odds."""
    count, marks, tiers = 0.0, 0.0, 0.0
    for cell in range(_VOUCHED, _CELLS):
        count += sums[cell, _COUNT]
        marks += sums[cell, _MARKS]
        tiers += sums[cell, _TIERS]
    all_given, all_odds, campaigns = sum_of(given[1:]), 1.0, 0.0
    for low in range(TIERS + 1):
        is_ring = low == 0  # which has the odd cell of every tier
        size, own_marks, own_tiers, own_given = 0.0, 0.0, 0.0, 0.0
        for high in range(max(low, 1), TIERS + 1):
            before = size
            for cell in range(2 * high + is_ring, 2 * high + 2):
                size += sums[cell, _COUNT]
                own_marks += sums[cell, _MARKS]
                own_tiers += sums[cell, _TIERS]
            own_given += given[high]
            if is_ring:
                whole, usual, prior = high == TIERS, ring, RING_ODDS
            elif size == 0:
                break  # a range starts and ends with a tier that has raters
            else:
                whole, usual, prior = size > before, own_given / (all_given - own_given), RANGE_ODDS
            if not whole:
                continue
            witnesses = count - size
            odds, campaign, weight = _judge(size, own_marks, witnesses, marks - own_marks, usual)
            if odds == 0:
                continue
            above = own_tiers / size - (tiers - own_tiers + TIERS / 2) / (witnesses + 1)
            prior *= np.exp(-DEARER * max(above, 0))
            all_odds, campaigns = all_odds + prior * odds, campaigns + prior * campaign
            loss = prior * odds * np.log(weight)
            for cell in range(2 * low + 3 * is_ring, 2 * high + 2, 1 + is_ring):
                kept[cell] += loss
    for cell in range(_CELLS):
        kept[cell] = np.exp(kept[cell] / all_odds) if kept[cell] else 1
    return campaigns


@kernel_part
def _weigh_first_timers(sums: np.ndarray, given: np.ndarray, kept: np.ndarray) -> float:
    """The same for the first-timers. Their witnesses are all the others, as far as those count."""
    witnesses, their_marks = 0.0, 0.0
    for cell in range(_VOUCHED, _CELLS):
        witnesses += kept[cell] * sums[cell, _COUNT]
        their_marks += kept[cell] * sums[cell, _MARKS]
    size, marks = sums[FIRST_TIMER, _COUNT], sums[FIRST_TIMER, _MARKS]
    usual = given[FIRST_TIMER] / sum_of(given[1:])
    odds, campaign, weight = _judge(size, marks, witnesses, their_marks, usual)
    if odds > 0 and marks / size < their_marks / (witnesses + HALF_SURE):  # they warn
        weight = min((witnesses * usual + MOST_WARNINGS) / size, 1)
    elif odds > 0:  # one or two witnesses may be the ones who lie
        weight = max(weight, min(MOST_VOICES / (1 + max(witnesses, 1)) ** 2 / size, 1))
    odds *= FIRST_TIMER_ODDS
    kept[FIRST_TIMER] = weight ** (odds / (1 + odds))
    return FIRST_TIMER_ODDS * campaign


@kernel_part
def _spare_dissenters(marks: np.ndarray, weights: np.ndarray) -> None:
    """Take each weight as the chance that its rater is independent, and update it by the mark.

    Otherwise a crowd could silence the honest raters whose records are like its own.
    """
    voices, verdict, lost, of_crowd = 0.0, 0.0, 0.0, 0.0
    for at, mark in enumerate(marks):
        if weights[at] > 0:
            witness = weights[at] ** 2  # so that the crowd's own few voices drop out
            voices, verdict = voices + witness, verdict + witness * mark
            lost, of_crowd = lost + 1 - weights[at], of_crowd + (1 - weights[at]) * mark
    if lost < SMALLEST_GROUP:
        return
    verdict, of_crowd = verdict / voices, of_crowd / lost
    # Going beyond the verdict earns no more. Sparing only the extremes would turn a push around.
    most = (verdict - of_crowd) ** 2 / 2
    for at, mark in enumerate(marks):
        dissent = min(((mark - of_crowd) ** 2 - (mark - verdict) ** 2) / 2, most)
        if dissent > 0 and weights[at] > 0:
            weights[at] /= weights[at] + (1 - weights[at]) * np.exp(-dissent / CROWD_SPREAD**2)


@kernel_part
def _hear_warnings(marks: np.ndarray, short: np.ndarray, weights: np.ndarray) -> None:
    """Raters with short records who warn count as first-timers do, unless the crowd is huge."""
    size, their_marks, witnesses, verdict, lost = 0, 0.0, 0.0, 0.0, 0.0
    for at, mark in enumerate(marks):
        if weights[at] > 0:
            lost += 1 - weights[at]
            if short[at]:
                size, their_marks = size + 1, their_marks + mark
            else:
                witnesses, verdict = witnesses + weights[at], verdict + weights[at] * mark
    if size and their_marks / size < verdict / (witnesses + HALF_SURE):
        least = min(MOST_WARNINGS / size, 1) / (1 + (lost / HUGE) ** 4)
        for at in range(len(marks)):
            if short[at] and weights[at] > 0:
                weights[at] = max(weights[at], least)


@kernel_part
def weigh_raters(item: int, by_item: Rows, standing: Standing, weights: np.ndarray) -> float:
    """Write the weight of each of an item's ratings, from 0 to 1, to the start of `weights`.

    Returns:
        The odds that a group which acts as one contradicts the other raters.
    """
    first, count, rings = by_item.start[item], by_item.count[item], standing.rings
    if count < SMALLEST_GROUP:  # as most places have, in a sparse world
        for at in range(count):
            user = by_item.index[first + at]
            weights[at] = user >= len(standing.tier) or standing.tier[user] != SILENT
        return 0.0
    member, end = 0, 0
    if item < len(rings.start):
        member, end = rings.start[item], rings.start[item] + rings.count[item]
    ring = rings.value[member] if member < end else np.inf
    sums, marks = np.zeros((_CELLS, 3)), np.empty(count)
    short = np.zeros(count, np.bool_)
    for at in range(count):
        user = by_item.index[first + at]
        tier, mark = FIRST_TIMER, by_item.value[first + at] - standing.mean
        if user < len(standing.tier):
            tier, mark = standing.tier[user], mark - standing.generosity[user]
            short[at] = standing.short[user]
        while member < end and rings.index[member] < user:
            member += 1
        cell = 2 * tier + (tier > FIRST_TIMER and member < end and rings.index[member] == user)
        if tier == VOUCHED_FOR:
            cell = _VOUCHED
        weights[at] = cell  # until the cells' weights are known
        marks[at] = mark / standing.spread
        if tier != SILENT:
            sums[cell, _COUNT] += 1
            sums[cell, _MARKS] += marks[at]
            sums[cell, _TIERS] += tier
    kept = np.zeros(_CELLS)
    campaigns = _weigh_histories(sums, standing.given, ring, kept)
    campaigns += _weigh_first_timers(sums, standing.given, kept)
    for at in range(count):
        weights[at] = kept[int(weights[at])] if weights[at] >= 0 else 0
    _hear_warnings(marks, short, weights)
    _spare_dissenters(marks, weights)
    return campaigns


class Voices(NamedTuple):
    weights: np.ndarray
    """For each rating, item after item, in the order of `by_item.entries(items)`."""
    voices: np.ndarray
    """For each item, the sum of its ratings' weights."""
    campaign: np.ndarray
    """For each item, the odds that a group which acts as one contradicts the other raters."""

    @property
    def contested(self) -> np.ndarray:
        return self.campaign > 1


@kernel
def weigh_items(items: np.ndarray, by_item: Rows, standing: Standing) -> Voices:
    """`weigh_raters` for each of some items."""
    size = 0
    for item in items:
        size += by_item.count[item]
    weights, voices, campaign = np.empty(size), np.empty(len(items)), np.empty(len(items))
    first = 0
    for slot, item in enumerate(items):
        own = weights[first : first + by_item.count[item]]
        campaign[slot] = weigh_raters(item, by_item, standing, own)
        voices[slot], first = sum_of(own), first + len(own)
    return Voices(weights, voices, campaign)


def weigh_all(by_user: Packed, items: int, standing: Standing) -> np.ndarray:
    """The weight of each of a sub-domain's ratings, in the order of `by_user`."""
    columns: Any = replace(by_user, value=np.arange(len(by_user.index))).matrix(items).tocsc()
    by_item = Packed.of(np.diff(columns.indptr), columns.indices, by_user.value[columns.data])
    weights = np.empty(len(by_user.index))
    weights[columns.data] = weigh_items(np.arange(items), by_item.rows, standing).weights
    return weights
