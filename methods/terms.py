"""Explain eq. 8 and 10: who voted on an item, with what weight, and whom distrust kept out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..domains.matrix import Rows
from ..domains.settings import Settings
from ..domains.terms import CONTRIBUTION, KIND, MEAN, RATING, SLOT, USER, VIA, WEIGHT, Terms
from .compiled import kernel
from .neighbourhood import STAND_IN, Neighbourhood, Source
from .predict import voters
from .weights import place

_DISTRUST = (
    ("propagated distrust", "a foe of {via}, who is in the web of trust"),
    ("direct distrust", "{foe}"),
    ("stated distrust", "the user said so"),
)


def vote_terms(
    hood: Neighbourhood, before: Neighbourhood, items: np.ndarray, settings: Settings
) -> Terms:
    """The terms of each item. `before` is the neighbourhood with the distrusted still in it."""
    evidence, ratings = hood.evidence, hood.evidence.domain.ratings
    domain_weights = evidence.domain_weights or {evidence.domain.name: 1.0}
    domain_weights = {d: c for d, c in domain_weights.items() if d in evidence.similarities}
    hops = max(evidence.propagated_trust.via.shape[1], 1)
    nobody = np.zeros(len(hood.weight)) if hood.stand_ins is None else hood.stand_ins
    stand_ins = nobody if before.stand_ins is None else before.stand_ins
    distrusted = np.zeros(len(hood.weight))
    foes = [
        Source(kind, text.replace("{foe}", hood.foe), users)
        for (kind, text), users in zip(_DISTRUST, evidence.distrust, strict=True)
    ]
    for foe in foes:
        place(distrusted, foe.users.users, foe.users.values)
    table = _votes(
        items,
        (hood.weight, nobody, before.weight, stand_ins),
        distrusted,
        hood.offsets_of(items),
        ratings.by_item,
        ratings.means,
        evidence.domain.users.rank,
        hood.k,
        hood.damping,
        VIA + hops + len(domain_weights),
    )
    users = table[:, USER].astype(np.int32)
    sources = [hood.sources[0], STAND_IN, *hood.sources[1:], *foes]
    for kind, source in enumerate(sources):
        if len(source.users):
            _mark(table, source.users.find(users), source.users.via, kind, hops)
    for column, name in enumerate(domain_weights, start=VIA + hops):
        table[:, column] = evidence.similarities[name].of(users)
    kinds, texts, _ = zip(*sources, strict=True)
    base_is, scale = evidence.base_mean(settings)[1], tuple(settings.scale)
    return Terms(hood.base, base_is, kinds, texts, hood.formula, scale, hops, domain_weights, table)


def with_terms(terms: Terms, items: int, parts: Mapping[tuple[str, str], Any]) -> Terms:
    """Add terms that belong to no user: for each (kind, text), a contribution to each item."""
    rows = np.full((len(parts), items, terms.table.shape[1]), np.nan)
    rows[:, :, SLOT], rows[:, :, USER] = np.arange(items), -1
    rows[:, :, KIND] = len(terms.kinds) + np.arange(len(parts))[:, None]
    for at, contribution in enumerate(parts.values()):
        rows[at, :, CONTRIBUTION] = contribution
    rows = rows[rows[:, :, CONTRIBUTION] != 0]
    kinds, texts = zip(*parts, strict=True)
    table = np.concatenate([rows, terms.table])
    return replace(terms, kinds=terms.kinds + kinds, sources=terms.sources + texts, table=table)


@kernel
def _mark(table: np.ndarray, found: np.ndarray, via: np.ndarray, kind: int, hops: int) -> None:
    for row in range(len(table)):
        if found[row] >= 0:
            table[row, KIND] = kind
            for hop in range(hops):
                table[row, VIA + hop] = via[found[row], hop] if hop < via.shape[1] else -1


@kernel
def _votes(
    items: np.ndarray,
    weights: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    distrusted: np.ndarray,
    offsets: np.ndarray,
    by_item: Rows,
    means: np.ndarray,
    rank: np.ndarray,
    k: int,
    damping: float,
    columns: int,
) -> np.ndarray:
    """`weights` holds the neighbours and the stand-ins, first after distrust and then before."""
    room = 0
    for item in items:
        room += min(2 * k, by_item.count[item])
    table, shortlist, rows = np.full((room, columns), -1.0), np.empty((k, 3), np.int64), 0
    for slot in range(len(items)):
        for stage in (0, 2):
            stand_in = 0
            size = voters(items[slot], weights[stage], by_item, rank, shortlist)
            if size == 0:
                stand_in = 1
                size = voters(items[slot], weights[stage + 1], by_item, rank, shortlist)
            weight, total = weights[stage + stand_in], damping
            for at in shortlist[:size, 2]:
                total += weight[by_item.index[at]]
            for at in shortlist[:size, 2]:
                other, rating = by_item.index[at], by_item.value[at]
                if stage == 2 and not distrusted[other]:
                    continue
                row = table[rows]
                row[SLOT], row[KIND], row[USER] = slot, stand_in, other
                row[RATING], row[MEAN], row[WEIGHT] = (
                    rating,
                    means[other] + offsets[slot],
                    weight[other],
                )
                row[CONTRIBUTION] = 0 if stage else weight[other] * (rating - row[MEAN]) / total
                rows += 1
    return table[:rows]
