"""Explain eq. 8 and 10: who voted on an item, with what weight, and whom distrust kept out."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import Rows
from ...domains.terms import CONTRIBUTION, KIND, MEAN, RATING, SLOT, USER, VIA, WEIGHT, Terms
from ..kernels.best import Order
from ..kernels.compiled import kernel
from ..neighbourhood import STAND_IN, Neighbourhood, Source
from ..weights import clear
from .prediction import ballot_box, voters

_DISTRUST = (
    ("propagated distrust", "a foe of {via}, who is in the web of trust"),
    ("direct distrust", ""),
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
    foes = [
        Source(kind, text or hood.foe, users)
        for (kind, text), users in zip(_DISTRUST, evidence.distrust, strict=True)
    ]
    table = _votes(
        items,
        (hood.weight, nobody, before.weight, stand_ins),
        (hood.order, hood.stand_in_order),
        np.concatenate([foe.users.users for foe in foes]),
        hood.offsets_of(items),
        ratings.by_item,
        ratings.means,
        hood.k,
        hood.damping,
        VIA + hops + len(domain_weights),
    )
    sources = [hood.sources[0], STAND_IN, *hood.sources[1:], *foes]
    for kind, (_, _, users) in enumerate(sources):
        if len(users.users):
            _mark(table, users.users, users.via, kind, hops, len(hood.weight))
    for column, name in enumerate(domain_weights, start=VIA + hops):
        similar = evidence.similarities[name]
        _note(table, similar.users, similar.values, column, len(hood.weight))
    kinds, texts, _ = zip(*sources, strict=True)
    base_is, scale = evidence.base_mean(settings)[1], tuple(settings.scale)
    return Terms(hood.base, base_is, kinds, texts, hood.formula, scale, hops, domain_weights, table)


def with_terms(
    terms: Terms, items: int, parts: Mapping[tuple[str, str], Any], **changes: Any
) -> Terms:
    """Add terms that belong to no user: for each (kind, text), a contribution to each item."""
    contributions = np.empty((len(parts), items))
    for at, contribution in enumerate(parts.values()):
        contributions[at] = contribution
    kinds, texts = zip(*parts, strict=True)
    table = _joined(terms.table, contributions, len(terms.kinds))
    added = {"kinds": terms.kinds + kinds, "sources": terms.sources + texts, "table": table}
    return Terms(**vars(terms) | added | changes)


@kernel
def _joined(table: np.ndarray, contributions: np.ndarray, first_kind: int) -> np.ndarray:
    joined, rows = np.empty((len(table) + contributions.size, table.shape[1])), 0
    for part in range(len(contributions)):
        for slot in range(contributions.shape[1]):
            row = joined[rows]
            for column in range(len(row)):
                row[column] = np.nan
            row[SLOT], row[KIND], row[USER] = slot, first_kind + part, -1
            row[CONTRIBUTION] = contributions[part, slot]
            rows += contributions[part, slot] != 0
    for old in range(len(table)):
        for column in range(table.shape[1]):
            joined[rows + old, column] = table[old, column]
    return joined[: rows + len(table)]


@kernel
def _found(table: np.ndarray, users: np.ndarray, size: int) -> np.ndarray:
    """The position of each row's user among `users`, or -1."""
    position, found = np.zeros(size, np.int32), np.empty(len(table), np.int64)
    for at, user in enumerate(users):
        if 0 <= user < size:
            position[user] = at + 1
    for row in range(len(table)):
        found[row] = position[int(table[row, USER])] - 1
    return found


@kernel
def _note(table: np.ndarray, users: np.ndarray, values: np.ndarray, column: int, size: int) -> None:
    for row, at in enumerate(_found(table, users, size)):
        table[row, column] = values[at] if at >= 0 else np.nan


@kernel
def _mark(
    table: np.ndarray, users: np.ndarray, via: np.ndarray, kind: int, hops: int, size: int
) -> None:
    for row, at in enumerate(_found(table, users, size)):
        if at >= 0:
            table[row, KIND] = kind
            for hop in range(hops):
                table[row, VIA + hop] = via[at, hop] if hop < via.shape[1] else -1


@kernel
def _votes(
    items: np.ndarray,
    weights: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    orders: tuple[Order, Order],
    foes: np.ndarray,
    offsets: np.ndarray,
    by_item: Rows,
    means: np.ndarray,
    k: int,
    damping: float,
    columns: int,
) -> np.ndarray:
    """`weights` holds the neighbours and the stand-ins, first after distrust and then before."""
    room, trusted = 0, np.ones(len(means))
    clear(trusted, foes)
    for item in items:
        room += min(2 * k, by_item.count[item])
    table, found, rows = np.full((room, columns), -1.0), np.empty(k, np.int64), 0
    boxes = ballot_box(orders[0]), ballot_box(orders[1])
    for slot in range(len(items)):
        for stage in range(0, 4 if len(foes) else 2, 2):
            stand_in = 0
            size = voters(items[slot], weights[stage], orders[0], by_item, boxes[0], found)
            if size == 0:
                stand_in = 1
                size = voters(items[slot], weights[stage + 1], orders[1], by_item, boxes[1], found)
            weight, total = weights[stage + stand_in], damping
            for at in found[:size]:
                total += weight[by_item.index[at]]
            for at in found[:size]:
                other, rating = by_item.index[at], by_item.value[at]
                if stage == 2 and trusted[other]:
                    continue
                mean = means[other] + offsets[slot]
                table[rows, SLOT], table[rows, KIND], table[rows, USER] = slot, stand_in, other
                table[rows, RATING], table[rows, MEAN], table[rows, WEIGHT] = (
                    rating,
                    mean,
                    weight[other],
                )
                table[rows, CONTRIBUTION] = 0 if stage else weight[other] * (rating - mean) / total
                rows += 1
    return table[:rows]
