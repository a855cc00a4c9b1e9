"""Turn a ranking into the picks that a user reads."""

import math

import numpy as np

from ..domains.answer import Pick
from ..domains.context import Context, split_tags
from ..domains.traits import traits_of
from ..domains.world import Domain
from .ranking import Ranked, Ranking

CONTESTED = "contested, as one group of its raters contradicts the others"


def picks_of(ranking: Ranking, items: np.ndarray, n: int, context: Context) -> tuple[Pick, ...]:
    """The first n of some items. `context` is the one to give distances and unknown facts for."""
    one_more = ranking.top(items, n + 1)  # which shows whether the last pick won by a tie
    ties, ranked, domain = ranking.ties(one_more), one_more.first(n), ranking.domain
    unknown = context.unknown(ranked.items, domain.catalogue)
    lacks = [(fact, mask.tolist()) for fact, mask in unknown.items()]
    columns = *(column.tolist() for column in ranked), _distances(domain, ranked, context)
    ids, picks = domain.items.ids, []
    for at, (row, reason) in enumerate(zip(zip(*columns), ranking.reasons(ranked))):  # noqa: B905
        item, prediction, score, voters, uncertainty, distance = row
        place = domain.place(item)
        picks.append(
            Pick(
                item=ids[item],
                name=place.name,
                prediction=prediction,
                score=score,
                covered=voters > 0,
                neighbours=voters,
                distance_km=_or_none(distance),
                cost=place.cost,
                unknown=tuple([fact for fact, lacking in lacks if lacking[at]]) if lacks else (),
                uncertainty=_or_none(uncertainty),
                why="; ".join([CONTESTED, *reason.phrases] if reason.contested else reason.phrases),
                contested=reason.contested,
                tie=ties[at],
                adjustments=reason.adjustments,
                price_band=place.price_band,
            )
        )
    return tuple(picks)


def _distances(domain: Domain, ranked: Ranked, context: Context) -> list[float]:
    if not context.near:
        return [math.nan] * len(ranked.items)
    return domain.catalogue.distance_km(ranked.items, context.near).tolist()


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value


def remarks_on_tags(domain: Domain, context: Context) -> list[str]:
    """A sentence for each tag of the context that no rating here was given in."""
    remarks = []
    for tag in split_tags(context.tags):
        if tag in domain.derived(_contexts_rated_in):
            continue
        remark = f"No {domain.name} rating has the context {tag!r}, so it changes nothing."
        if traits_of(domain.catalogue).called(tag):
            remark += " It is a tag of places: ask for those with --like or --only (likes=, only=)."
        remarks.append(remark)
    return remarks


def _contexts_rated_in(domain: Domain) -> set[str]:
    return {tag for tags in {key[2] for key in domain.tagged} for tag in split_tags(tags)}
