"""A message's content as the log holds it: JSON, with users by name.

A large value shrinks to its count, its best entries and a hash of the whole. Numbers are rounded
to 9 places, so that equal runs have equal logs on every machine.
"""

import math
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from ..domains.answer import Answer
from ..domains.context import Context
from ..domains.matrix import Graph, Packed
from ..domains.names import Names
from ..domains.records import field_names
from ..domains.terms import CONTRIBUTION, KIND, SLOT, USER, Terms
from ..methods.best import best, in_order
from ..methods.refresh import Edges
from ..methods.weights import Weights, fingerprint

SMALL = 12
"""Up to this many entries, a value is logged whole."""
_DIGEST = 5
_ODD = np.uint64(0x2545F4914F6CDD1D)


def readable(value: Any, users: Names, whole: bool = False) -> Any:
    kind = type(value)
    if kind is str or kind is int or value is None or kind is bool:
        return value
    if kind is float:
        return round(value, 9) + 0.0 if math.isfinite(value) else None
    if show := _SHOW.get(kind):
        return show(value, users, whole)
    if hasattr(value, "digest"):
        return value.digest()
    if isinstance(value, dict):
        return {str(key): readable(part, users, whole) for key, part in value.items()}
    if is_dataclass(value) or hasattr(value, "_fields"):
        return {name: readable(getattr(value, name), users, whole) for name in field_names(value)}
    if isinstance(value, list | tuple | set):
        return [readable(part, users, whole) for part in (sorted(value) if kind is set else value)]
    return readable(value.item(), users) if isinstance(value, np.generic) else str(value)


def _hash(keys: np.ndarray, values: np.ndarray) -> str:
    return f"{fingerprint(keys, values):016x}"


def _weights(weights: Weights, users: Names, whole: bool) -> dict[str, Any]:
    # The same reputation is sent with every answer, so each object is digested only once.
    if not whole and "_shown" in vars(weights):
        return vars(weights)["_shown"]
    shown: dict[str, Any] = {"count": len(weights), "top": {}}
    if not len(weights):
        return shown
    if whole or len(weights) <= SMALL:
        at = in_order(weights.users, weights.values, users.rank)
    else:
        at = best(weights.users, weights.values, users.rank, _DIGEST)
        keys = users.keys[weights.users]
        if weights.via.size:
            keys = keys * _ODD + users.keys[weights.via[:, 0]]
        shown["hash"] = _hash(keys, weights.values)
    names = users.named(weights.users[at])
    shown["top"] = dict(zip(names, (weights.values[at].round(9) + 0.0).tolist(), strict=True))
    if weights.via.size:
        paths = [[users.ids[hop] for hop in path if hop >= 0] for path in weights.via[at].tolist()]
        shown["via"] = dict(zip(names, paths, strict=True))
    if not whole:
        vars(weights)["_shown"] = shown
    return shown


def _edges(edges: Edges, users: Names, whole: bool) -> dict[str, Any]:
    first = slice(None if whole else 4 * SMALL)
    pairs = zip(users.named(edges.source[first]), users.named(edges.target[first]), strict=True)
    shown: dict[str, Any] = {"count": len(edges), "first": [list(pair) for pair in pairs]}
    if len(shown["first"]) < len(edges):
        keys = users.keys[edges.source] * _ODD + users.keys[edges.target]
        shown["hash"] = _hash(keys, np.zeros(len(keys)))
    return shown


def _packed(packed: Packed, users: Names, whole: bool) -> dict[str, Any]:
    keys = users.keys[packed.owner] * _ODD + packed.index.astype(np.uint64)
    shown: dict[str, Any] = {"count": len(keys), "hash": _hash(keys, packed.value)}
    if whole or len(keys) <= SMALL:
        others = users.named(packed.index) if type(packed) is Graph else packed.index.tolist()
        rows = users.named(packed.owner), others, packed.value.round(9).tolist()
        shown["entries"] = [list(row) for row in zip(*rows, strict=True)]
    return shown


def _terms(terms: Terms, users: Names, whole: bool) -> dict[str, Any]:
    slot, kind, user = terms.table[:, [SLOT, KIND, USER]].astype(np.int64).T
    keys = users.keys[user] * (user >= 0) * _ODD + (slot * 64 + kind).astype(np.uint64)
    digest = _hash(keys, terms.table[:, CONTRIBUTION].copy())
    return {"base": round(terms.base, 9), "count": len(keys), "hash": digest}


def _answer(answer: Answer, users: Names, whole: bool) -> dict[str, Any]:
    items = [
        {"item": pick.item, "prediction": round(pick.prediction, 9), "covered": pick.covered}
        for pick in answer.items
    ]
    shown = {"items": items, "removed": answer.removed, "missing": answer.missing}
    if not whole and len(items) > 4 * SMALL:
        shown |= {"items": items[:SMALL], "hash": xxh3_64_hexdigest(repr(items).encode())}
    return shown


def _array(array: np.ndarray, users: Names, whole: bool) -> Any:
    if whole or array.size <= SMALL:
        return readable(array.tolist(), users)
    keys = np.arange(1, array.size + 1, dtype=np.uint64) * _ODD
    return {"shape": list(array.shape), "hash": _hash(keys, array.astype(float).ravel())}


_SHOW: dict[type, Callable[[Any, Names, bool], Any]] = {
    Weights: _weights,
    Edges: _edges,
    Packed: _packed,
    Graph: _packed,
    Terms: _terms,
    Answer: _answer,
    Context: lambda context, users, whole: readable(context.given(), users),
    np.ndarray: _array,
}
