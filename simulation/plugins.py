"""Recognise the user's own code."""

import inspect
from contextlib import suppress
from typing import Any

from xxhash import xxh3_64_hexdigest


def source_hash(*code: Any) -> str:
    """Of the functions and classes among `code`. One that was typed at a prompt adds nothing."""
    sources = []
    for part in filter(callable, code):
        with suppress(OSError, TypeError):
            sources.append(inspect.getsource(part))
    return xxh3_64_hexdigest("".join(sources).encode())
