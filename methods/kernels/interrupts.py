"""Let Ctrl-C stop the compiler.

Raised at just any moment, a KeyboardInterrupt is often lost in a callback from LLVM.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock


class _BetweenPasses(event.Listener):
    """Keeps an interrupt until the compiler begins its next pass."""

    is_pending = False

    def on_signal(self, *where: Any) -> None:
        self.is_pending = True
        if not global_compiler_lock.is_locked():
            raise KeyboardInterrupt

    def on_start(self, event: Any) -> None:
        if self.is_pending:
            raise KeyboardInterrupt

    def on_end(self, event: Any) -> None:
        pass


@contextmanager
def interruptible() -> Iterator[None]:
    """A program's own handler for Ctrl-C is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    interrupt = _BetweenPasses()
    signal.signal(signal.SIGINT, interrupt.on_signal)
    try:
        with event.install_listener("numba:run_pass", interrupt):
            yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if interrupt.is_pending:
        raise KeyboardInterrupt
