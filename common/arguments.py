"""Read a value for an argument of a user's function, by its annotation or else by its default."""

import inspect
from annotationlib import Format, ForwardRef
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from .errors import InputError


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """With annotations that were written as text resolved, if they all can be."""
    try:
        return inspect.signature(function, eval_str=True)
    except NameError:
        return inspect.signature(function, annotation_format=Format.FORWARDREF)


def argument_of(name: str, given: Any, parameter: inspect.Parameter | None) -> Any:
    """The value in the parameter's type, or an InputError. Text may stand for any type."""
    annotation = parameter.annotation if parameter else inspect.Parameter.empty
    default = parameter.default if parameter else None
    if isinstance(default, list | tuple) and isinstance(given, str):
        inner = _loosely(default[0] if default else None)
        kinds, value = [list[kind] for kind in inner], given.split(",")
    elif annotation is not inspect.Parameter.empty and not isinstance(annotation, str | ForwardRef):
        kinds, value = [annotation], given
    else:
        kinds, value = _loosely(default), given
    why = ""
    for kind in kinds:
        try:
            return _adapter(kind).validate_python(value)
        except ValidationError as error:
            why = error.errors()[0]["msg"].partition(", unable")[0].replace("Input", "it")
    raise InputError(f"The parameter {name} cannot be {given!r}: {why}.")


@lru_cache(maxsize=256)
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def _loosely(default: Any) -> list[Any]:
    """The types to try for a parameter with this default: `days=7` may be given 0.5."""
    kinds = {bool: [bool], int: [int, float], float: [float], str: [str]}
    return kinds.get(type(default), [int, float, str])
