"""The `@kernel` and `@kernel_part` decorators: numba, with a cache that follows the code.

Set NUMBA_DISABLE_JIT=1 to run every kernel as plain Python and step through it in pdb.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, cast

import numba
from numba.core import config, event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime.nrt import rtsys
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import register_jitable

from .cache import KernelCache

Int = Any
"""An integer in a kernel: Python's or one of numpy's."""

_config: Any = config
_OPTIONS: Any = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_COMPILING = "Compiling. This happens once, and takes up to half a minute."
_COMPILING_AGAIN = (
    "Compiling. To do so only once, set NUMBA_CACHE_DIR to a folder that is writable."
)

CACHE = None if _config.DISABLE_JIT else KernelCache.for_this_code()
KERNELS: list[Any] = []
"""All that have been imported."""


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls."""
    theirs, _config.CACHE_DIR = _config.CACHE_DIR, str(CACHE and CACHE.folder)
    try:
        compiled: Any = numba.njit(function, cache=bool(CACHE), **_OPTIONS)
    finally:
        _config.CACHE_DIR = theirs
    if CACHE:
        _compile_in_turn(compiled, CACHE)
        _load_without_the_compiler(compiled._cache)
    KERNELS.append(compiled)
    return cast(F, compiled)


def kernel_part[F: Callable[..., Any]](function: F) -> F:
    """Compile a function into the kernels that call it. Called from Python, it is plain Python.

    It compiles sooner than a kernel, which also needs code to take its arguments from Python.
    """
    return cast(F, register_jitable(**_OPTIONS)(function))


def _compile_in_turn(compiled: Any, shared: KernelCache) -> None:
    """Have a process wait for a kernel that another is compiling.

    That spares the work, and numba could mix up two signatures that are saved at once.
    """
    load_or_compile, name = compiled.compile, f"{compiled.__module__}.{compiled.__name__}"

    def in_turn(signature: Any) -> Any:
        # numba's own lock comes first, or two threads could each hold one of the two.
        with global_compiler_lock, shared.lock(name):
            return load_or_compile(signature)

    compiled.compile = in_turn


def _load_without_the_compiler(files: Any) -> None:
    """Before it loads a kernel, numba sets up its compiler. That is a tenth of a short command.

    Compiled code needs only numba's allocator, and the compiler sets itself up when it is used.
    """
    if not hasattr(files, "_load_overload"):  # it is private, so a later numba may lack it
        return

    def load(signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with suppress(PermissionError):  # on Windows, while another process replaces the file
            return files._load_overload(signature, context)

    files.load_overload = load


@cache
def announce_compiling() -> None:
    """Only the first call prints."""
    print(_COMPILING if CACHE else _COMPILING_AGAIN, file=sys.stderr)


class _Announcer(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("tourtrust."):
            announce_compiling()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def _lowest_set_bit(word: Int) -> int:
    return int(word & -word).bit_length() - 1


lowest_set_bit: Any = _lowest_set_bit if _config.DISABLE_JIT else trailing_zeros
"""The position of an integer's lowest 1. In a kernel it is one instruction of the processor."""
