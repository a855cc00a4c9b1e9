"""A message's values as Python text: what `p` prints, and the names that `alter` needs for it."""

import math
from dataclasses import is_dataclass
from typing import Any, get_args, get_type_hints

import numpy as np

from ...common.errors import InputError
from ...common.ids import Names
from ...common.saving import field_names, pack
from ...methods.weights import NOBODY, Weights
from .points import by_user, content_kinds

_LONGEST_ARRAY = 1000
"""Of an array with more numbers than this, only the first few are printed."""
_FEW = 3


def is_record(kind: Any) -> bool:
    return isinstance(kind, type) and (is_dataclass(kind) or hasattr(kind, "_fields"))


def field_types(kind: type) -> dict[str, Any]:
    """A record's fields with their types. `Any` stands for a type that cannot be looked up."""
    try:
        hints = get_type_hints(kind)
    except NameError:
        hints = {}
    return {name: hints.get(name, Any) for name in field_names(kind)}


def written(value: Any, users: Names) -> str:
    """Python text for anything that a message can carry, and the usual `repr` of the rest."""
    try:
        pack(value, share=True)
    except InputError:
        return repr(value)
    return literal(value, users)


def literal(value: Any, users: Names) -> str:
    """Weights are written as a dict by user, and arrays as lists."""

    def listed(parts: Any) -> str:
        return ", ".join(literal(part, users) for part in parts)

    if isinstance(value, Weights):
        return repr(by_user(value, users))
    if isinstance(value, np.ndarray) and value.size > _LONGEST_ARRAY:
        return f"[{listed(value[:_FEW])}, ...]"
    if isinstance(value, np.ndarray | np.generic):
        return repr(value.tolist())
    if is_record(type(value)):
        names = field_names(type(value))
        fields = (f"{name}={literal(getattr(value, name), users)}" for name in names)
        return f"{type(value).__name__}({', '.join(fields)})"
    if isinstance(value, dict):
        entries = (f"{key!r}: {literal(part, users)}" for key, part in value.items())
        return "{" + ", ".join(entries) + "}"
    if isinstance(value, list):
        return f"[{listed(value)}]"
    if isinstance(value, tuple):
        return f"({listed(value)},)" if len(value) == 1 else f"({listed(value)})"
    return "..." if value is Ellipsis else repr(value)


def vocabulary(content: Any) -> dict[str, Any]:
    """The names that the text of any content may use, with those inside a particular one."""
    names: dict[str, Any] = {"NOBODY": NOBODY, "nan": math.nan, "inf": math.inf}

    def add_type(kind: Any) -> None:
        inner = get_args(kind)
        if is_record(kind) and kind.__name__ not in names:
            names[kind.__name__] = kind
            inner = field_types(kind).values()
        for part in inner:
            add_type(part)

    def add_value(value: Any) -> None:
        """A field of type `Any`, such as a fitted model, says what it is only by its value."""
        parts: Any = ()
        if is_record(type(value)):
            add_type(type(value))
            parts = [getattr(value, name) for name in field_names(type(value))]
        elif isinstance(value, dict | list | tuple):
            parts = value.values() if isinstance(value, dict) else value
        for part in parts:
            add_value(part)

    for kind in content_kinds().values():
        add_type(kind)
    add_value(content)
    return names
