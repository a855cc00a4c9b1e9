"""A message's content as the log holds it: JSON, with users by name.

A large value shrinks to its count, its best entries and a hash of the whole. Numbers are rounded
to 9 places, so that equal runs have equal logs on every machine.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from xxhash import xxh3_64_hexdigest

from ..common.ids import Names
from ..common.saving import field_names
from ..domains.answer import Answer
from ..domains.context import Context
from ..domains.sparse import Graph, Packed
from ..domains.terms import Terms
from ..methods.adaptive.credibility.records import Records
from ..methods.adaptive.credibility.rings import Rings
from ..methods.adaptive.model import Model
from ..methods.fitted import OwnModel
from ..methods.graphs import Edges
from ..methods.kernels.fingerprints import (
    digested,
    edges_fingerprint,
    matrix_fingerprint,
    sequence_fingerprint,
    terms_fingerprint,
)
from ..methods.training import TrainingSet
from ..methods.weights import Weights
from .contents import IF_GIVEN

SMALL = 12
"""Up to this many entries, a value is logged whole."""
_DIGEST = 5
_SMALL_MODEL = 50
_WORTH_REMEMBERING = 300
_PLAIN = {str, int, bool, type(None)}

Show = Callable[[Any, Names, bool], Any]


def readable(value: Any, users: Names, whole: bool = False) -> Any:
    return (_SHOW.get(type(value)) or _learn(type(value)))(value, users, whole)


def _learn(kind: type) -> Show:
    """Work out once how to show a type, since every message passes through here."""
    if hasattr(kind, "digest"):
        show: Show = lambda value, *_: value.digest()  # noqa: E731
    elif is_dataclass(kind):
        if_given = [field.name for field in fields(kind) if field.metadata == IF_GIVEN]
        show = _by_fields(field_names(kind), if_given)
    elif hasattr(kind, "_fields"):
        show = _by_fields(field_names(kind))
    elif issubclass(kind, np.generic):
        show = lambda value, *rest: readable(value.item(), *rest)  # noqa: E731
    else:
        show = next(
            (_SHOW[base] for base in kind.__mro__ if base in _SHOW), lambda value, *_: str(value)
        )
    _SHOW[kind] = show
    return show


def _remembering(show: Show) -> Show:
    """For a value that never changes, and is sent with every answer until the next refresh."""
    remembered: WeakKeyDictionary[Any, Any] = WeakKeyDictionary()

    def shown_once(value: Any, users: Names, whole: bool) -> Any:
        if whole:
            return show(value, users, whole)
        shown = remembered.get(value)
        if shown is None:
            shown = remembered[value] = show(value, users, whole)
        return shown

    return shown_once


def _by_fields(names: tuple[str, ...], if_given: Sequence[str] = ()) -> Show:
    def show(value: Any, users: Names, whole: bool) -> dict[str, Any]:
        shown = {}
        for name in names:
            part = getattr(value, name)
            shown[name] = part if type(part) in _PLAIN else readable(part, users, whole)
        for name in if_given:
            if not shown[name]:
                del shown[name]
        return shown

    return show


def _float(value: float, users: Names, whole: bool) -> float | None:
    return round(value, 9) + 0.0 if math.isfinite(value) else None


def _list(values: Any, users: Names, whole: bool) -> list[Any]:
    return [readable(part, users, whole) for part in values]


def _dict(values: dict[Any, Any], users: Names, whole: bool) -> dict[str, Any]:
    if not values:
        return {}
    return {str(key): readable(part, users, whole) for key, part in values.items()}


def _weights(weights: Weights, users: Names, whole: bool) -> dict[str, Any]:
    size = len(weights.users)
    if not size:
        return {"count": 0, "top": {}}
    return (_some_weights if size < _WORTH_REMEMBERING else _many_weights)(weights, users, whole)


def _some_weights(weights: Weights, users: Names, whole: bool) -> dict[str, Any]:
    size = len(weights.users)
    most = size if whole or size <= SMALL else _DIGEST
    at, top, values, digest = digested(
        weights.users, weights.values, weights.via, users.rank, users.keys, most
    )
    names = users.named(top)
    shown: dict[str, Any] = {"count": size, "top": dict(zip(names, values.tolist(), strict=True))}
    if most < size:
        shown["hash"] = f"{digest:016x}"
    if weights.via.size:
        paths = [[users.ids[hop] for hop in path if hop >= 0] for path in weights.via[at].tolist()]
        shown["via"] = dict(zip(names, paths, strict=True))
    return shown


_many_weights = _remembering(_some_weights)


def _edges(edges: Edges, users: Names, whole: bool) -> dict[str, Any]:
    first = slice(None if whole else 4 * SMALL)
    pairs = zip(users.named(edges.source[first]), users.named(edges.target[first]), strict=True)
    shown: dict[str, Any] = {"count": len(edges), "first": [list(pair) for pair in pairs]}
    if len(shown["first"]) < len(edges):
        shown["hash"] = f"{edges_fingerprint(edges.source, edges.target, users.keys):016x}"
    return shown


def _packed(packed: Packed, users: Names, whole: bool) -> dict[str, Any]:
    digest = f"{matrix_fingerprint(packed.rows, users.keys):016x}"
    shown: dict[str, Any] = {"count": len(packed.index), "hash": digest}
    if whole or len(packed.index) <= SMALL:
        others = users.named(packed.index) if type(packed) is Graph else packed.index.tolist()
        rows = users.named(packed.owner), others, packed.value.round(9).tolist()
        shown["entries"] = [list(row) for row in zip(*rows, strict=True)]
    return shown


def _records(records: Records, users: Names, whole: bool) -> dict[str, Any]:
    if not len(records.raters):
        return {}
    trust, cleared = (_weights(part, users, whole) for part in (records.trust, records.cleared))
    return {"raters": len(records.raters), "trust": trust, "cleared": cleared}


def _rings(rings: Rings, users: Names, whole: bool) -> dict[str, Any]:
    if not len(rings.partner):  # nobody has looked
        return {}
    copied = _weights(rings.copied, users, whole)
    return {"places": rings.places, "members": len(rings.members.index), "copied": copied}


def _own_model(model: OwnModel, users: Names, whole: bool) -> Any:
    """A small one is shown as it is. A large one would fill the log, as every answer needs it."""
    if model.inputs is None and not any(islice(_leaves(model.saved), _SMALL_MODEL, None)):
        return readable(model.saved, users, whole)
    return {"ratings": model.ratings, "kept as": "its ratings" if model.inputs else "arrays"}


def _leaves(value: Any) -> Iterator[bool]:
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part)
    else:
        yield True


def _terms(terms: Terms, users: Names, whole: bool) -> dict[str, Any]:
    digest = f"{terms_fingerprint(terms.table, users.keys):016x}"
    return {"base": round(terms.base, 9), "count": len(terms.table), "hash": digest}


def _answer(answer: Answer, users: Names, whole: bool) -> dict[str, Any]:
    items = [
        {"item": pick.item, "prediction": round(pick.prediction, 9), "covered": pick.covered}
        for pick in answer.items
    ]
    shown = {"items": items, "removed": answer.removed, "missing": answer.missing}
    if answer.aim:
        shown["aim"] = answer.aim
    if not whole and len(items) > 4 * SMALL:
        shown |= {"items": items[:SMALL], "hash": xxh3_64_hexdigest(repr(items).encode())}
    return shown


def _array(array: np.ndarray, users: Names, whole: bool) -> Any:
    if array.shape == (0,):
        return []
    if whole or array.size <= SMALL:
        return (array.round(9) + 0 if array.dtype.kind == "f" else array).tolist()
    return {
        "shape": list(array.shape),
        "hash": f"{sequence_fingerprint(array.astype(float).ravel()):016x}",
    }


_SHOW: dict[type, Show] = {
    **dict.fromkeys(_PLAIN, lambda value, *_: value),
    float: _float,
    dict: _dict,
    list: _list,
    tuple: _list,
    set: lambda value, *rest: _list(sorted(value), *rest),
    Weights: _weights,
    Edges: _edges,
    Packed: _packed,
    Graph: _packed,
    Terms: _terms,
    Records: _remembering(_records),
    Rings: _remembering(_rings),
    Model: _remembering(lambda model, *_: model.digest()),
    OwnModel: _own_model,
    Answer: _answer,
    TrainingSet: _by_fields(("version", "ratings", "item_rank", "tags", "tagged")),
    Context: lambda context, users, whole: readable(context.given(), users),
    np.ndarray: _array,
}
