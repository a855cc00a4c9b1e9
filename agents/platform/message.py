"""FIPA-style messages, and the contents that the platform itself sends."""

import traceback
from bdb import BdbQuit
from dataclasses import dataclass
from typing import Any, NamedTuple, dataclass_transform

from ...common.errors import is_interrupt
from ...common.saving import record

REQUEST, QUERY, INFORM, FAILURE = "request", "query", "inform", "failure"

Origin = tuple[int | None, int, str | None]
"""A message's cause, event and user."""


@dataclass_transform(frozen_default=True, eq_default=False)
class Content:
    """What a message carries. Subclass it and list the fields, as in a dataclass."""

    def __init_subclass__(cls) -> None:
        record(dataclass(frozen=True, eq=False)(cls))

    def sentence(self, shown: dict[str, Any]) -> str:
        """One line for the log.

        Args:
            shown: The fields as the log holds them, with users by name.
        """
        fields = ", ".join([f"{name} {value}" for name, value in shown.items()])
        return f"{type(self).__name__}: {fields}" if fields else type(self).__name__


@record
class Message(NamedTuple):
    performative: str
    sender: str
    receiver: str
    content: Content
    conversation: int
    in_reply_to: int | None
    reply_by: int | None
    cause: int | None
    """The message whose handling sent this one. None if an event or the clock did."""
    event: int
    """The outside event that the chain of causes starts from."""
    user: str | None
    """Whom the conversation is about."""


@record
class Delivery(NamedTuple):
    """A message at its place in the log."""

    seq: int
    time: int
    status: str
    """delivered, or why it was not handled: dropped, lost (to a suspended agent) or late."""
    message: Message


class Failure(Content):
    reason: str
    traceback: str = ""

    @classmethod
    def of(cls, error: Exception) -> Failure:
        """An exception as a message. Ctrl-C and pdb's `quit` are no failures, and are raised."""
        if isinstance(error, BdbQuit):
            raise error
        if is_interrupt(error):
            raise KeyboardInterrupt from None
        reason = f"{type(error).__name__}: {error}"
        return cls(reason, "".join(traceback.format_exception(error)))

    def sentence(self, shown: dict[str, Any]) -> str:
        return f"Failed: {self.reason}"


class Tick(Content):
    behaviour: str

    def sentence(self, shown: dict[str, Any]) -> str:
        return f"Time to {self.behaviour}"


class Deadline(Content):
    silent: tuple[str, ...]

    def sentence(self, shown: dict[str, Any]) -> str:
        return f"Time is up: no reply from {', '.join(self.silent)}"
