"""The `@kernel` decorator: numba, with a cache that follows the code.

Set NUMBA_DISABLE_JIT=1 to run every kernel as plain Python and step through it in pdb.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config, event
from platformdirs import user_cache_dir
from xxhash import xxh3_64_hexdigest

F = TypeVar("F", bound=Callable[..., Any])

Int = Any
"""An integer in a kernel: Python's or one of numpy's."""

_config: Any = config


def _cache_folder() -> str:
    # numba only notices edits to a kernel's own file, not to the kernels that it calls.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    digest = xxh3_64_hexdigest(b"".join(text for text in sources if b"@kernel" in text))
    return str(Path(_config.CACHE_DIR or user_cache_dir("tourtrust"), digest))


class _Notice(event.Listener):
    given = False

    def on_start(self, event: Any) -> None:
        ours = event.data["dispatcher"].py_func.__module__.startswith(str(__package__))
        if ours and not self.given:
            self.given = True
            print("Compiling kernels that run here for the first time.", file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


_CACHE = _cache_folder()
event.register("numba:compile", _Notice())


def kernel(function: F) -> F:
    theirs, _config.CACHE_DIR = _config.CACHE_DIR, _CACHE
    try:
        return cast(F, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    finally:
        _config.CACHE_DIR = theirs
