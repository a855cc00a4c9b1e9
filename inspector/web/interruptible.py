"""A replay that can be given up, for a page whose reader has moved on."""

from collections.abc import Callable
from typing import Any

from ...agents.platform.message import Delivery
from ...common.errors import InputError
from ...simulation.timeline import Timeline


class Interruptible(Timeline):
    """Before each message, it asks `unwanted`. The other arguments are those of `Timeline`."""

    def __init__(self, unwanted: Callable[[], bool], *arguments: Any) -> None:
        self._unwanted = unwanted
        super().__init__(*arguments)

    def step(self) -> Delivery | None:
        if self._unwanted():
            raise InputError("The replay was given up.")
        return super().step()
