"""JADE's AMS and DF: who is on the platform, and what they offer."""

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

    def find(self, service: str) -> list[str]:
        """The names of the agents that offer a service."""
        return list(self.platform.services.get(service, ()))

    def versions(self) -> dict[str, int]:
        """Each sub-domain, with a number that rises whenever its ratings change."""
        return {
            name: domain.ratings.version for name, domain in self.platform.world.domains.items()
        }


class Clock(Agent):
    """The sender of ticks and deadlines."""

    reliable = True
