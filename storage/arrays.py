"""JSON that may hold numeric arrays, with no pickle."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import orjson

from ..common.errors import InputError
from ..common.saving import NUMERIC_KINDS


@contextmanager
def well_formed() -> Iterator[None]:
    """Inside, stored values are taken apart. If they lack the shape for it, the file is blamed."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise InputError(
            "The database is damaged, or was written by other code "
            f"({type(error).__name__}: {error})."
        ) from error


def _inline(array: np.ndarray) -> str:
    return b64encode(array.tobytes()).decode()


def to_json(value: Any, keep: Callable[[np.ndarray], str] = _inline) -> str:
    """`keep` stores an array's bytes, and returns the text that will find them again."""

    def array(part: np.ndarray) -> dict[str, Any]:
        return {"$array": keep(np.ascontiguousarray(part)), "as": [part.dtype.str, part.shape]}

    return json.dumps(value, default=array, separators=(",", ":"), check_circular=False)


def small_to_json(value: Any) -> str:
    """`to_json`, several times as fast on a few plain values."""
    try:
        text = orjson.dumps(value)
    except TypeError:  # it holds an array, say
        return to_json(value)
    return to_json(value) if b"null" in text else text.decode()  # orjson writes NaN as null


def from_json(text: str, fetch: Callable[[str], bytes] = b64decode) -> Any:
    """The inverse of `to_json`. An array that the text names many times is made only once."""

    @cache
    def array(key: str, dtype: str, *shape: int) -> np.ndarray:
        if np.dtype(dtype).kind not in NUMERIC_KINDS:
            raise ValueError(f"an array holds {dtype}")
        return np.frombuffer(fetch(key), dtype).reshape(shape).copy()

    def value(part: dict[str, Any]) -> Any:
        if "$array" not in part:
            return part
        dtype, shape = part["as"]
        return array(part["$array"], dtype, *shape)

    with well_formed():
        return json.loads(text, object_hook=value) if '"$array"' in text else json.loads(text)
