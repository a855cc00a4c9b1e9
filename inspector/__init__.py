"""Look at a run: its log, a debugger, explanations, differences, and a web page."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .debugger.debugger import Debugger
    from .log.comparing import diff

__all__ = ["Debugger", "diff"]


def __getattr__(name: str) -> Any:
    """Import on first use, because the debugger needs numba and Mesa, and the log does not."""
    if module := {"Debugger": ".debugger.debugger", "diff": ".log.comparing"}.get(name):
        return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
