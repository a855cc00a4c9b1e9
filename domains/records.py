"""Turn state into JSON values and arrays, and back, without pickle.

Only classes marked with `@record` are ever rebuilt, so saved state cannot run code.
"""

from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

import numpy as np

from .errors import InputError

T = TypeVar("T")

_RECORDS: dict[str, type] = {}
_PLAIN = (str, int, float, bool, type(None))


def record(cls: type[T]) -> type[T]:
    """Let a dataclass or NamedTuple be saved. Its arrays must never be changed in place."""
    taken = _RECORDS.get(cls.__name__)
    if taken and taken.__module__ != cls.__module__ and taken.__module__.startswith("tourtrust."):
        raise InputError(f"tourtrust already has a {cls.__name__}. Give your class another name.")
    _RECORDS[cls.__name__] = cls
    return cls


@cache
def field_names(kind: Any) -> tuple[str, ...]:
    return getattr(kind, "_fields", None) or tuple(field.name for field in fields(kind))


def pack(value: Any, share: bool = False) -> Any:
    """A deep copy made of JSON values and arrays. Arrays inside records are shared, not copied."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is np.ndarray and value.dtype.kind in "biuf":
        return value if share else value.copy()
    if isinstance(value, np.generic):
        return value.item()
    if kind.__name__ in _RECORDS:
        packed = {name: pack(getattr(value, name), True) for name in field_names(kind)}
        return {"$": kind.__name__, **packed}
    if kind is list:
        return [pack(part, share) for part in value]
    if kind is dict:
        return {"$": "dict", "parts": [[pack(k), pack(v, share)] for k, v in value.items()]}
    if kind is tuple or kind is set:
        parts = sorted(value) if kind is set else value
        return {"$": kind.__name__, "parts": [pack(part, share) for part in parts]}
    raise InputError(
        f"A {kind.__name__} cannot be saved. State may hold numbers, text, lists, tuples, sets, "
        "dicts, numeric arrays and message contents."
    )


def unpack(value: Any, share: bool = False) -> Any:
    """The inverse of `pack`."""
    if isinstance(value, np.ndarray):
        return value if share else value.copy()
    if isinstance(value, list):
        return [unpack(part, share) for part in value]
    if not isinstance(value, dict):
        return value
    name = value["$"]
    if plain := {"dict": dict, "tuple": tuple, "set": set}.get(name):
        return plain(unpack(value["parts"], share))
    if name not in _RECORDS:
        raise InputError(f"The run holds a {name!r}, which the script that made it defines.")
    return _RECORDS[name](**{key: unpack(part, True) for key, part in value.items() if key != "$"})
