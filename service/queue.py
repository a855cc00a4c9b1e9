"""Requests take turns at the world, and those that come together share one commit.

The work is done on the event loop's own thread. On another, each of the many kernel calls of one
list would hand Python's lock back and forth.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from ..common.errors import InputError
from ..simulation.simulation import Simulation
from .refusals import UNAVAILABLE, Refusal

_GROUP_SECONDS = 0.05
"""After so much work a group is committed and answered, though more requests are waiting."""
_UNWELL_SECONDS = 30
"""For how long the health check tells of a failure to store."""


class Queue:
    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._jobs: deque[tuple[Callable[[], Any], asyncio.Future[Any]]] = deque()
        self._is_called = False
        self._alone = asyncio.Lock()
        self._failure, self._failed_at = "", 0.0

    @property
    def is_held(self) -> bool:
        """Whether another thread is at work on the world."""
        return self._alone.locked()

    @property
    def trouble(self) -> str:
        """Why changes could not be stored lately, if they could not."""
        return self._failure if time.monotonic() - self._failed_at < _UNWELL_SECONDS else ""

    def do[T](self, job: Callable[[], T]) -> asyncio.Future[T]:
        """Its result comes only when all that it has changed or seen is on disk."""
        future = asyncio.get_running_loop().create_future()
        self._jobs.append((job, future))
        self._call()
        return future

    async def do_alone[T](self, job: Callable[[], T]) -> T:
        """For a long job that commits for itself. The others wait, but the server still listens."""
        return await asyncio.shield(self._hold(job))

    async def _hold[T](self, job: Callable[[], T]) -> T:
        try:
            async with self._alone:
                return await asyncio.to_thread(job)
        except InputError as error:  # the request was checked, so this is the disk's fault
            raise self._not_stored(error) from None
        finally:
            self._call()

    def _call(self) -> None:
        if self._jobs and not self._is_called:
            self._is_called = True
            asyncio.get_running_loop().call_soon(self._work_off)

    def _work_off(self) -> None:
        self._is_called = False
        if self.is_held:
            return
        run, done = self._sim.run, list[tuple[asyncio.Future[Any], Any]]()
        rebuilds, until = run.rebuilds, time.monotonic() + _GROUP_SECONDS
        try:
            with run.lock, self._sim.batch():
                while self._jobs and time.monotonic() < until and run.rebuilds == rebuilds:
                    job, future = self._jobs.popleft()
                    done.append((future, _outcome(job)))
            failure = done[-1][1] if run.rebuilds != rebuilds else None
        except Exception as error:
            failure = error
        # A change that failed halfway may have taken the rows of those before it along.
        refusal = self._not_stored(failure) if failure or run.rebuilds != rebuilds else None
        for future, outcome in done:
            is_bug = outcome is failure and not isinstance(outcome, InputError | Refusal)
            _resolve(future, refusal if refusal and not is_bug else outcome)
        self._call()

    def _not_stored(self, cause: object) -> Refusal:
        why = getattr(cause, "detail", cause) if isinstance(cause, InputError | Refusal) else ""
        self._failure = f"The request may not have been stored. Send it again. {why}".strip()
        self._failed_at = time.monotonic()
        return Refusal(UNAVAILABLE, self._failure)


def _outcome(job: Callable[[], Any]) -> Any:
    try:
        return job()
    except Exception as error:
        return error


def _resolve(future: asyncio.Future[Any], outcome: Any) -> None:
    if future.cancelled():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
