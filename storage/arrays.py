"""JSON that may hold numeric arrays, with no pickle."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable
from typing import Any

import numpy as np


def _inline(array: np.ndarray) -> str:
    return b64encode(array.tobytes()).decode()


def to_json(value: Any, keep: Callable[[np.ndarray], str] = _inline) -> str:
    """`keep` stores an array's bytes, and returns the text that will find them again."""

    def array(part: np.ndarray) -> dict[str, Any]:
        return {"$array": keep(np.ascontiguousarray(part)), "as": [part.dtype.str, part.shape]}

    return json.dumps(value, default=array, separators=(",", ":"))


def from_json(text: str, fetch: Callable[[str], bytes] = b64decode) -> Any:
    def array(part: dict[str, Any]) -> Any:
        if "$array" not in part:
            return part
        dtype, shape = part["as"]
        return np.frombuffer(fetch(part["$array"]), dtype).reshape(shape).copy()

    return json.loads(text, object_hook=array) if '"$array"' in text else json.loads(text)
