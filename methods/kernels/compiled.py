"""The `@kernel` decorator: numba, with a cache that follows the code.

Set NUMBA_DISABLE_JIT=1 to run every kernel as plain Python and step through it in pdb.
"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core import config, event
from numba.cpython.unsafe.numbers import trailing_zeros
from platformdirs import user_cache_dir
from xxhash import xxh3_64_hexdigest

from ...domains import sparse, terms

F = TypeVar("F", bound=Callable[..., Any])

Int = Any
"""An integer in a kernel: Python's or one of numpy's."""

_config: Any = config
_BUILT_IN = sparse, terms
"""Modules without a kernel, whose tuples and constants are compiled into those that use them."""


def _cache_folder() -> Path | None:
    """None if it cannot be written, and then every process has to compile for itself."""
    # numba only notices edits to a kernel's own file, not to the kernels that it calls.
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    kernels = b"".join(text for text in sources if b"@kernel" in text)
    kernels += b"".join(Path(str(module.__file__)).read_bytes() for module in _BUILT_IN)
    # numba keeps installs and versions apart anyway, and each has a `first_use` of its own.
    install = f"{__file__} {numba.__version__} {sys.version}".encode()
    folder = Path(
        _config.CACHE_DIR or user_cache_dir("tourtrust"), xxh3_64_hexdigest(kernels + install)
    )
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


class _Notice(event.Listener):
    given = False

    def on_start(self, event: Any) -> None:
        ours = event.data["dispatcher"].py_func.__module__.startswith("tourtrust.")
        if ours and not self.given:
            self.given = True
            print(_COMPILING if _CACHE else _COMPILING_AGAIN, file=sys.stderr)

    def on_end(self, event: Any) -> None:
        pass


_COMPILING = "Compiling. This happens once, and takes about half a minute."
_COMPILING_AGAIN = (
    "Compiling. To do so only once, set NUMBA_CACHE_DIR to a folder that is writable."
)
_CACHE = _cache_folder()
event.register("numba:compile", _Notice())


def kernel(function: F) -> F:
    theirs, _config.CACHE_DIR = _config.CACHE_DIR, str(_CACHE)
    try:
        return cast(F, numba.njit(function, cache=bool(_CACHE), nogil=True, error_model="numpy"))
    finally:
        _config.CACHE_DIR = theirs


def _lowest_set_bit(word: Int) -> int:
    return int(word & -word).bit_length() - 1


lowest_set_bit: Any = _lowest_set_bit if _config.DISABLE_JIT else trailing_zeros
"""The position of an integer's lowest 1. In a kernel it is one instruction of the processor."""


@contextmanager
def first_use() -> Iterator[bool]:
    """Whether the cache has yet to be filled. Other processes wait until the block has ended."""
    if not _CACHE or _config.DISABLE_JIT or (_CACHE / "complete").exists():
        yield False
        return
    done = _CACHE / "complete"
    with FileLock(_CACHE / "lock"):
        yield not done.exists()
        done.touch()
