"""Turn state into JSON values and arrays, and back, without pickle.

Only classes marked with `@record` are ever rebuilt, so saved state cannot run code.
"""

from copy import deepcopy
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np

from .errors import InputError

NUMERIC_KINDS = "biuf"
"""The `dtype.kind`s of the arrays that can be saved: booleans, integers and floats."""

_RECORDS: dict[str, type] = {}
_MARKED: set[type] = set()
"""Also the classes of a script that has been loaded again since."""
_PLAIN = {str, int, float, bool, type(None)}
_COLLECTIONS = {"dict": dict, "tuple": tuple, "set": set}


def record[T](cls: type[T]) -> type[T]:
    """Let a dataclass or NamedTuple be saved. Its arrays must never be changed in place."""
    taken = _RECORDS.get(cls.__name__)
    if taken and taken.__module__ != cls.__module__ and taken.__module__.startswith("tourtrust."):
        raise InputError(f"tourtrust already has a {cls.__name__}. Give your class another name.")
    _RECORDS[cls.__name__] = cls
    _MARKED.add(cls)
    return cls


@cache
def field_names(kind: Any) -> tuple[str, ...]:
    return getattr(kind, "_fields", None) or tuple(field.name for field in fields(kind))


def pack(value: Any, share: bool = False, seen: dict[int, Any] | None = None) -> Any:
    """A deep copy made of JSON values and arrays. Arrays inside records are shared, not copied.

    With `seen`, a record that was met before, in this call or an earlier one with the same dict,
    becomes a reference. Every sub-domain's agents hold the same model, for instance.
    """
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind in _MARKED:
        return _pack_record(value, seen)
    if kind is dict:
        parts = [[pack(key), pack(part, share, seen)] for key, part in value.items()]
        return {"$": "dict", "parts": parts}
    if kind is list:
        return _pack_each(value, share, seen)
    if kind is tuple or kind is set:
        parts = _in_order(value) if kind is set else value
        return {"$": kind.__name__, "parts": _pack_each(parts, share, seen)}
    if kind is np.ndarray and value.dtype.kind in NUMERIC_KINDS:
        return value if share else value.copy()
    if issubclass(kind, np.generic) and value.dtype.kind in "biufU":
        return value.item()
    raise InputError(
        f"A {kind.__name__} cannot be saved. State may hold numbers, text, lists, tuples, sets, "
        "dicts, numeric arrays and message contents."
    )


def _pack_each(values: Any, share: bool, seen: dict[int, Any] | None) -> list[Any]:
    return [value if type(value) in _PLAIN else pack(value, share, seen) for value in values]


def private_copy[T](value: T) -> T:
    """A copy that shares no array with the original. Records are made anew, with their guards."""
    return unpack(pack(deepcopy(value)))


def _in_order(members: set[Any]) -> list[Any]:
    try:
        return sorted(members)
    except TypeError:  # numbers and text, say
        return sorted(members, key=repr)


def _pack_record(value: Any, seen: dict[int, Any] | None) -> dict[str, Any]:
    if seen is not None and id(value) in seen:
        number, first = seen[id(value)]
        first["$as"] = number
        return {"$": "same", "as": number}
    packed = {"$": type(value).__name__}
    for name in field_names(type(value)):
        part = getattr(value, name)
        packed[name] = part if type(part) in _PLAIN else pack(part, True, seen)
    if seen is not None:
        seen[id(value)] = len(seen), packed
    return packed


def unpack(value: Any, share: bool = False, seen: dict[int, Any] | None = None) -> Any:
    """The inverse of `pack`. Values that were packed with one `seen` are unpacked in that order."""
    if isinstance(value, np.ndarray):
        return value if share else value.copy()
    if isinstance(value, list):
        return [unpack(part, share, seen) for part in value]
    if not isinstance(value, dict):
        return value
    name = value["$"]
    if name in _COLLECTIONS:
        return _COLLECTIONS[name](unpack(value["parts"], share, seen))
    if name == "same" and seen is not None:
        return seen[value["as"]]
    if name not in _RECORDS:
        raise InputError(f"The run holds a {name!r}, which the script that made it defines.")
    parts = {key: unpack(part, True, seen) for key, part in value.items() if key[0] != "$"}
    made = _RECORDS[name](**parts)
    if "$as" in value and seen is not None:
        seen[value["$as"]] = made
    return made
