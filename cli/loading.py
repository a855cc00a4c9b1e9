"""Load the libraries quickly. That is most of a short command's time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from ..common.collector import collector_paused

UNUSED = (
    "networkx", "mesa.discrete_space", "mesa.experimental.continuous_space",
    "numpy.f2py", "numpy.testing",
)  # fmt: skip
"""Mesa and scipy import these, and few commands need them. They take a quarter of the loading."""


class _Deferred(ModuleType):
    """Stands in for a module, and imports it when something in it is needed."""

    def step_in(self) -> None:
        package, _, name = self.__name__.rpartition(".")
        if sys.modules.setdefault(self.__name__, self) is self and package in sys.modules:
            setattr(sys.modules[package], name, self)

    def step_aside(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]

    def __getattr__(self, name: str) -> Any:
        if name == "__file__":  # `inspect` asks every module for it
            raise AttributeError(name)
        self.step_aside()
        return getattr(import_module(self.__name__), name)


@contextmanager
def loading() -> Iterator[None]:
    """For imports and other work whose objects last until the command ends."""
    with collector_paused(), ExitStack() as afterwards:
        import_module("numpy")  # two of the stand-ins have to become its attributes
        for module in map(_Deferred, UNUSED):
            module.step_in()
            afterwards.callback(module.step_aside)
        # Early, since Mesa searches all loaded modules for each frame of the call stack.
        import_module("mesa")
        yield
        gc.freeze()  # or the collector goes over them again and again, and once more at the exit


def load_simulation() -> None:
    """Import all that a world needs, and compile it if this is the first use."""
    with loading():
        from ..simulation import simulation  # noqa: F401
        from ..simulation.warm_up import warm_up

        warm_up()
