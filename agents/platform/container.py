"""A JADE container as a Mesa model."""

from collections import deque
from typing import TYPE_CHECKING, Any

import mesa
from xxhash import xxh32_intdigest

from ...domains.world import Domain

if TYPE_CHECKING:
    from .agent import Agent
    from .runtime import Platform


class Container(mesa.Model):
    """The agents of one sub-domain or, with no sub-domain, the main container."""

    def __init__(self, platform: "Platform", name: str, domain: Domain | None) -> None:
        super().__init__(rng=xxh32_intdigest(f"{platform.seed}/{name}".encode()))
        self.platform, self.name, self.domain = platform, name, domain
        self.ready: deque[Agent] = deque()
        """One entry for each waiting message, so that idle agents cost nothing."""
        self.shared: dict[str, Any] = {}
        """Results that this container's agents share. It can always be computed again."""

    def step(self) -> None:
        """Activate the agent with the oldest mail."""
        self.ready.popleft().step()

    def dismantle(self) -> None:
        """Let go of everything, because Mesa 3.3 keeps each model alive for good."""
        self.remove_all_agents()
        vars(self).clear()
