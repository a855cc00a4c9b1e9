"""JADE's AMS, which knows who has joined and who has left, and the sender of ticks."""

from typing import Any

from .agent import Agent, handles
from .message import Content


class Register(Content):
    user: str
    context: str

    def sentence(self, shown: dict[str, Any]) -> str:
        return f"{self.user} joins" + (f" ({self.context})" if self.context else "")


class Deregister(Content):
    user: str

    def sentence(self, shown: dict[str, Any]) -> str:
        return f"{self.user} leaves"


class Directory(Agent):
    reliable = True

    def setup(self) -> None:
        self.away: set[str] = set()
        """Users who have left. Imported users are present without having to register."""

    @handles(Register)
    def register(self, request: Register) -> None:
        self.away.discard(request.user)

    @handles(Deregister)
    def deregister(self, request: Deregister) -> None:
        self.away.add(request.user)


class Clock(Agent):
    """The sender of ticks and deadlines."""

    reliable = True
