"""Why a place ranks where it does, in words that a visitor would use."""

import math
from collections.abc import Iterator

import numpy as np

from ...common.errors import count
from ...domains.context import Context
from ...domains.traits import AREA, PRICE, Traits
from ...domains.world import Domain
from ..neighbourhood import Neighbourhood
from ..ranking import Ranked, wishes_met
from . import scoring
from .factors import FACTORS
from .items import Items
from .profile import Profile

WORTH_SAYING = 0.05
"""In standard deviations of a rating. A smaller effect is not mentioned."""
MOST_SAID = 2
"""How many effects follow what is known of the place itself."""
FEW_RATINGS = 5
LUCKY, OFTEN_BUSY = "a lucky draw today", "often busy"
UNUSUAL_RATERS = 0.3
"""In standard deviations: habits of a place's raters that shift its mean this far are mentioned."""
DISCOUNTED = 0.75
"""If a place's ratings weigh less than this on average, the line says so."""
BUSY = 0.2
"""In standard deviations of a rating: crowds that cost a place more than this are mentioned."""

_Effect = tuple[float, str, str]
"""An effect in stars, and what to say if it is positive, and if it is negative."""


def on_enjoyment(
    neighbourhood: Neighbourhood,
    context: Context,
    ranked: Ranked,
    adjustments: list[tuple[tuple[str, float], ...]],
) -> list[list[str]]:
    """For each item: what is known of it, the wishes that it meets, and the largest effects."""
    me: Profile = neighbourhood.extra
    known, items, domain = me.items, ranked.items, neighbourhood.evidence.domain
    least = WORTH_SAYING * known.spread
    effects: list[list[_Effect]] = [[] for _ in adjustments]
    for stars, good, bad in _effects(neighbourhood, items, adjustments):
        for own, size in zip(effects, stars, strict=True):
            if abs(size) >= least:
                own.append((size, good, bad))
    lines = on_wishes(domain, context, items)
    for item, line, own in zip(items.tolist(), lines, effects, strict=True):
        if item not in known.described:
            known.described[item] = _evidence(known, domain, item, least)
        line.insert(0, known.described[item])
        if len(me.likings):
            own += _likings(me, item, least)
        if own:
            own.sort(key=_larger_first)
            said = [good if stars > 0 else bad for stars, good, bad in own]
            line += list(filter(None, said))[:MOST_SAID]
    return lines


def _effects(
    neighbourhood: Neighbourhood,
    items: np.ndarray,
    adjustments: list[tuple[tuple[str, float], ...]],
) -> Iterator[tuple[list[float], str, str]]:
    """Each effect's stars at every item, and what to say of it."""
    me: Profile = neighbourhood.extra
    if len(me.tastes):
        tastes = me.taste_in_stars * me.items.vectors[items, FACTORS:] @ me.tastes
        yield tastes.tolist(), "suits your taste", "not quite your taste"
    if len(neighbourhood.order.users):
        votes = scoring.the_vote(neighbourhood, items)
        yield votes.tolist(), "people like you enjoyed it", "people like you were less keen"
    adjusted, busy = list(map(dict, adjustments)), BUSY * me.items.spread
    yield [own.get("the day's draw", 0) for own in adjusted], LUCKY, ""
    yield [min(own.get("crowding", 0) + busy, 0) for own in adjusted], "", OFTEN_BUSY
    for tag, (_, here) in scoring.context_effects(neighbourhood, items).items():
        yield here.tolist(), f"good for {tag}", f"less good for {tag}"


def _larger_first(effect: _Effect) -> float:
    return -abs(round(effect[0], 9))


def _own_ratings(known: Items, item: int, alone: bool) -> str:
    raters, voices = known.raters.item(item), known.voices.item(item)
    few = "only " if raters < FEW_RATINGS and alone else ""
    said = f"{known.stars.item(item) / voices:.1f} from {few}{count(raters, 'rating')}"
    generosity = known.generosity_of_raters(item)
    if abs(generosity) >= UNUSUAL_RATERS:
        said += " by easy markers" if generosity > 0 else " by hard markers"
    if voices < DISCOUNTED * raters:
        return f"{said}, which count as {count(max(round(voices), 1), 'voice')}"
    return said


def _evidence(known: Items, domain: Domain, item: int, least: float) -> str:
    said = []
    raters, outside = known.raters.item(item), known.outside.item(item)
    if raters:
        said.append(_own_ratings(known, item, alone=math.isnan(outside)))
    if not math.isnan(outside):
        number = domain.place(item).outside_count
        source = f"from {count(int(number), 'outside rating')}" if number else "outside"
        said.append(f"{outside:.1f} {source}")
    if said:
        return ", and ".join(said)
    lift = known.like_it.item(item) * known.spread
    if abs(lift) < least:
        return "not rated yet"
    return f"not rated yet, but places like it do {'well' if lift > 0 else 'poorly'}"


def _likings(me: Profile, item: int, least: float) -> Iterator[_Effect]:
    """The user's liking for each of an item's tags and prices, and for its area as a whole."""
    traits, in_stars, area = me.items.traits, me.taste_in_stars, 0.0
    numbers, strengths = traits.of_items.rows.row(item)
    for trait, strength in zip(numbers.tolist(), strengths.tolist(), strict=True):
        stars = in_stars * strength * me.likings.item(trait)
        if traits.kinds.item(trait) == AREA:
            area += stars
        elif abs(stars) >= least:
            what = _in_words(traits, trait)
            yield stars, f"you rate {what} highly", f"you rate {what} low"
    if abs(area) >= least:
        yield area, "you rate this area highly", "you rate this area low"


def _in_words(traits: Traits, trait: int) -> str:
    word = traits.word(trait)
    return f"{word} places" if traits.kinds[trait] == PRICE else word


def on_wishes(domain: Domain, context: Context, items: np.ndarray) -> list[list[str]]:
    """For each item, the liked tags that it has, and its distance if that counts."""
    lines = wishes_met(domain, context, items)
    if context.near and context.prefers_nearer:
        distances = domain.catalogue.distance_km(items, context.near).tolist()
        for line, km in zip(lines, distances, strict=True):
            if not math.isnan(km):
                line.append(f"{distance(km)} away")
    return lines


def distance(km: float) -> str:
    """'250 m', '3.6 km', '403 km'"""
    if km < 0.01:
        return "less than 10 m"
    if km < 0.995:
        return f"{round(1000 * km, -1):.0f} m"
    return f"{km:.1f} km" if km < 10 else f"{km:,.0f} km"
