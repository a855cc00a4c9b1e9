"""A second process for the questions that need agents.

A replay holds Python's lock for seconds. In the server's process it would stall every other view.
"""

import multiprocessing
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...common.errors import InputError, NoAnswer
from ...common.processes import follow_the_server
from .asking import ask, ask_in_json

_SPAWN = multiprocessing.get_context("spawn")
_replay: Any = None
"""In the second process, the `Replay` that all questions share."""
_fork: Any = None
"""And the `Fork` on which what-ifs are tried."""


class Worker:
    """It answers one question at a time. The first starts its process, if `start` has not."""

    def __init__(self, db: Path, scripts: Sequence[Path]) -> None:
        self.unwanted = _SPAWN.RawValue("b")
        """Set its value to have the present question's replay given up."""
        self._arguments = db, list(scripts), self.unwanted
        self._pool: ProcessPoolExecutor | None = None

    def start(self, warm_up: bool = True) -> ProcessPoolExecutor:
        """A warm-up helps only while no question is waiting."""
        others = set(multiprocessing.active_children())
        self._pool = ProcessPoolExecutor(1, _SPAWN, _prepare, self._arguments)
        self._pool.submit(_begin, warm_up)  # the first task starts the process
        self._processes = set(multiprocessing.active_children()) - others
        return self._pool

    def submit(self, name: str, arguments: dict[str, str]) -> Future[Any]:
        """Put one of the questions of `replayed.py`."""
        return self._submit(_answer, name, arguments)

    def submit_what_if(self, name: str, body: bytes) -> Future[Any]:
        """Put one of the questions of `what_if.py`, with its arguments as JSON."""
        return self._submit(_answer_what_if, name, body)

    def _submit(self, *call: Any) -> Future[Any]:
        self.unwanted.value = False
        try:
            return (self._pool or self.start(warm_up=False)).submit(*call)
        except BrokenExecutor:  # the process has died since the last question
            return self.start(warm_up=False).submit(*call)

    def stop(self) -> None:
        if self._pool is None:
            return
        for process in self._processes:  # or the pool would wait for a replay
            process.kill()
        self._pool.shutdown()


def _prepare(db: Path, scripts: list[Path], unwanted: Any) -> None:
    global _replay, _fork
    follow_the_server()
    from .fork import Fork
    from .replayed import Replay

    _replay = Replay(db, scripts, lambda: unwanted.value)
    _fork = Fork(db, scripts, _replay.plugins.values(), lambda: unwanted.value)


def _begin(warm_up: bool) -> None:
    if warm_up:
        with suppress(Exception):  # a question that meets the same error will report it
            _replay.warm_up()


def _answer(name: str, arguments: dict[str, str]) -> Any:
    from .replayed import QUESTIONS

    return _carefully(_replay, lambda: ask(QUESTIONS, name, _replay, arguments))


def _answer_what_if(name: str, body: bytes) -> Any:
    from .what_if import QUESTIONS

    return _carefully(_fork, lambda: ask_in_json(QUESTIONS, name, _fork, body))


def _carefully(source: Any, answer: Callable[[], Any]) -> Any:
    """Whatever goes wrong, the page learns why, and the next question finds a sound `source`."""
    try:
        return answer()
    except (InputError, NoAnswer) as error:
        raise InputError(str(error)) from None  # the server may not know a subclass
    except Exception as error:  # most likely in a user's own method or agent
        traceback.print_exc()
        source.forget()
        why = f"The replay failed with {error!r}. The terminal has the traceback."
        raise InputError(why) from None
    finally:
        source.rest()
