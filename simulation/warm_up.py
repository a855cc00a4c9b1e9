"""Compile the kernels at first use, so that no later answer has to wait for it.

numba compiles on one core. So the methods are shared out among this process, the helpers that it
starts, and any other first use. Each takes the next method that nobody has taken.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from ..common.collector import collector_paused
from ..methods.kernels.cache import KernelCache
from ..methods.kernels.compiled import CACHE, KERNELS, announce_compiling
from ..methods.kernels.interrupts import interruptible
from ..methods.registry import STOCK
from .exercise import exercise

_LONGEST = "adaptive", "cf", "tdcdcars"
"""These need nearly all kernels between them. `cf`'s come early, as the other two wait for them."""
_METHODS = *_LONGEST, *sorted(STOCK - set(_LONGEST))
_HELPER = f"import gc; gc.disable(); import mesa; from {__name__} import help_out; help_out()"
"""Mesa loads soonest while few other modules are there."""
_SECONDS_A_FRAME = 0.2


@cache
def warm_up() -> None:
    if CACHE is None or CACHE.is_done():
        return
    with _progress(CACHE), _helpers(CACHE), collector_paused(), interruptible():
        _take_methods(CACHE, wait=False)
        _take_methods(CACHE, wait=True)  # and finish the work of any process that has died
    CACHE.mark_done()


def help_out() -> None:
    """All that a helper does."""
    if CACHE:
        _take_methods(CACHE, wait=False)


def _take_methods(shared: KernelCache, wait: bool) -> None:
    from filelock import Timeout

    for name in _METHODS:
        with suppress(Timeout), shared.lock(name).acquire(blocking=wait):
            if not shared.is_done(name):
                exercise(name)
                shared.mark_done(name)


@contextmanager
def _helpers(shared: KernelCache) -> Iterator[None]:
    """Plain processes, since those of `multiprocessing` would run the user's script again."""
    command, silent = [sys.executable, "-P", "-c", _HELPER], subprocess.DEVNULL
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
        "NUMBA_CACHE_DIR": str(shared.folder.parent),
    }
    with ExitStack() as afterwards:
        with suppress(OSError):  # this process can do it all alone
            for _ in range(_helpers_wanted()):
                helper = subprocess.Popen(
                    command, stdin=silent, stdout=silent, stderr=silent, env=environment
                )
                afterwards.callback(helper.wait)
                afterwards.callback(helper.kill)
        yield


def _helpers_wanted() -> int:
    from loky import cpu_count  # which knows the limits of a container

    if not Path(sys.executable or "").name.lower().startswith("python"):
        return 0  # a program that embeds Python
    return min(cpu_count(), len(_LONGEST)) - 1


@contextmanager
def _progress(shared: KernelCache) -> Iterator[None]:
    """On stderr: a line before and after, and between them a bar if that is a terminal."""
    began = time.monotonic()
    announce_compiling()
    with ExitStack() as afterwards:
        if sys.stderr and sys.stderr.isatty():
            finished = threading.Event()
            drawing = threading.Thread(target=_draw_bar, args=(shared, finished))
            drawing.start()
            afterwards.callback(drawing.join)
            afterwards.callback(finished.set)
        yield
    print(f"Compiled in {time.monotonic() - began:.0f} s.", file=sys.stderr)


def _draw_bar(shared: KernelCache, finished: threading.Event) -> None:
    from rich import progress as bars
    from rich.console import Console

    columns = bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn()
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, auto_refresh=False,
        redirect_stdout=False, redirect_stderr=False,
    ) as bar:  # fmt: skip
        task = bar.add_task("")
        while not finished.wait(_SECONDS_A_FRAME):
            bar.update(task, completed=shared.size(), total=len(KERNELS), refresh=True)
