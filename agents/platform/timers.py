"""When the agents' periodic work falls due."""

from typing import NamedTuple

from ...common.clock import HOUR
from ...common.settings import Settings
from .agent import Agent

BACKOFF = 24
"""Periodic work that has failed twice waits this many times longer for each further try."""


class Ticker(NamedTuple):
    agent: Agent
    behaviour: str
    due: int


def _is_for_work_undone(agent: Agent) -> bool:
    return hasattr(agent.tickers, "only_for_work_undone")


class Tickers:
    """Ticks fall on multiples of their period, counted from the world's `start`."""

    def __init__(self, start: int) -> None:
        self.start = start
        self.agents: dict[str, Agent] = {}
        """Those that have a `tickers` method of their own."""
        self.attempts: dict[tuple[str, str], int] = {}
        """How often each agent's behaviour was called for since anything last changed."""
        self.ticks = 0
        """How many there have been in this process. It is not state."""
        self._free: set[str] = set()
        """The names of those agents whose periods need not be the settings'."""
        self._usual: tuple[int, Settings | None, int] = 0, None, 0
        """The latest arguments and result of `_usual_from`."""

    def add(self, agent: Agent) -> None:
        self.agents[agent.name] = agent
        if not _is_for_work_undone(agent):
            self._free.add(agent.name)

    def remove(self, agent: Agent) -> None:
        self.agents.pop(agent.name, None)
        self._free.discard(agent.name)

    def restore(self, start: int, attempts: dict[tuple[str, str], int]) -> None:
        self.start, self.attempts, self._usual = start, attempts, (0, None, 0)

    def _next(self, now: int, hours: float, stretch: int = 1) -> int:
        period = max(round(hours * HOUR), 1) * stretch
        return now + period - (now - self.start) % period

    def _usual_from(self, now: int, settings: Settings) -> int:
        """The next tick of either of the settings' periods."""
        asked, held_for, due = self._usual
        if held_for is not settings or not asked <= now < due:
            due = min(self._next(now, settings.refresh_hours), self._next(now, settings.fit_hours))
            self._usual = now, settings, due
        return due

    def may_have_work(self, now: int, settings: Settings, until: int) -> bool:
        """False if it is sure, without asking any agent, that nothing falls due by a time."""
        return bool(self._free) or self._usual_from(now, settings) <= until

    def with_work(self, now: int, settings: Settings, until: int | None = None) -> list[Ticker]:
        """Each behaviour that has work to do. Some that are due after `until` are left out."""
        soon = until is None or self._usual_from(now, settings) <= until
        tickers = []
        for name in sorted(self.agents if soon else self._free):
            agent = self.agents[name]
            for behaviour, hours in agent.tickers().items():
                failures = max(self.attempts.get((name, behaviour), 0) - 1, 0)
                due = self._next(now, hours, BACKOFF**failures)
                tickers.append(Ticker(agent, behaviour, due))
        return tickers

    def count(self, ticker: Ticker) -> None:
        self.ticks += 1
        if _is_for_work_undone(ticker.agent):
            key = ticker.agent.name, ticker.behaviour
            self.attempts[key] = self.attempts.get(key, 0) + 1
