"""Explain eq. 8 and 10: who voted on an item, with what weight, and whom distrust kept out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ...common.settings import Settings
from ...domains.terms import USER, VIA, Terms
from ..kernels.term_tables import mark_origin, vote_table, with_contributions
from ..neighbourhood import STAND_IN, Neighbourhood, Origin


def vote_terms(
    neighbourhood: Neighbourhood, before: Neighbourhood, items: np.ndarray, settings: Settings
) -> Terms:
    """The terms of each item. `before` is the neighbourhood with the distrusted still in it."""
    evidence = neighbourhood.evidence
    domain_weights = evidence.domain_weights or {evidence.domain.name: 1.0}
    domain_weights = {d: c for d, c in domain_weights.items() if d in evidence.similarities}
    hops = max(evidence.propagated_trust.via.shape[1], 1)
    table = _table(neighbourhood, before, items, VIA + hops + len(domain_weights))
    voters = table[:, USER].astype(np.int32)
    origins = _origins(neighbourhood)
    for kind, (_, _, members) in enumerate(origins):
        if len(members.users) and len(table):
            mark_origin(table, voters, members.users, members.via, kind, hops)
    for column, name in enumerate(domain_weights, start=VIA + hops):
        similar = evidence.similarities[name]
        table[:, column] = similar.of(voters) if len(similar.users) and len(table) else np.nan
    return Terms(
        base=neighbourhood.base,
        base_is=evidence.base_mean(settings)[1],
        kinds=tuple(origin.kind for origin in origins),
        sources=tuple(origin.text for origin in origins),
        formula=neighbourhood.formula,
        scale=tuple(settings.scale),
        hops=hops,
        domain_weights=domain_weights,
        table=table,
    )


def with_terms(
    terms: Terms, items: int, parts: Mapping[tuple[str, str], Any], **changes: Any
) -> Terms:
    """Add terms that belong to no user: for each (kind, text), a contribution to each item."""
    contributions = np.empty((len(parts), items))
    for at, contribution in enumerate(parts.values()):
        contributions[at] = contribution
    kinds, texts = zip(*parts, strict=True)
    table = with_contributions(terms.table, contributions, len(terms.kinds))
    return replace(
        terms, kinds=terms.kinds + kinds, sources=terms.sources + texts, table=table, **changes
    )


def _origins(neighbourhood: Neighbourhood) -> list[Origin]:
    """What each number in the KIND column stands for. `vote_table` fills in the first two."""
    default, *others = neighbourhood.sources
    propagated, direct, stated = neighbourhood.evidence.distrust
    return [
        default,
        STAND_IN,
        *others,
        Origin("propagated distrust", "a foe of {via}, who is in the web of trust", propagated),
        Origin("direct distrust", neighbourhood.foe, direct),
        Origin("stated distrust", "the user said so", stated),
    ]


def _table(
    after: Neighbourhood, before: Neighbourhood, items: np.ndarray, columns: int
) -> np.ndarray:
    if not (len(after.order.users) or len(after.stand_in_order.users)):
        return np.empty((0, columns))
    ratings, nobody = after.evidence.domain.ratings, np.zeros(len(after.weight))

    def weights(of: Neighbourhood) -> tuple[np.ndarray, np.ndarray]:
        return of.weight, nobody if of.stand_ins is None else of.stand_ins

    return vote_table(
        items,
        (*weights(after), *weights(before)),
        (after.order, after.stand_in_order),
        after.k,
        after.damping,
        ratings.by_item,
        ratings.means,
        after.offsets_of(items),
        np.concatenate([relation.users for relation in after.evidence.distrust]),
        columns,
    )
