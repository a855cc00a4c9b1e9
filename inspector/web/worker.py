"""A second process for the questions that need agents.

A replay holds Python's lock for seconds. In the server's process it would stall every other view.
"""

import multiprocessing
import signal
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from .asking import ask

_SPAWN = multiprocessing.get_context("spawn")


class Worker:
    """It answers one question at a time."""

    def __init__(self, db: Path, scripts: Sequence[Path]) -> None:
        self.unwanted = _SPAWN.RawValue("b")
        """Set its value to have the present question's replay given up."""
        self._arguments = db, list(scripts), self.unwanted

    def start(self) -> None:
        self._pipe, theirs = _SPAWN.Pipe()
        self._process = _SPAWN.Process(target=_work, args=(theirs, *self._arguments), daemon=True)
        self._process.start()
        theirs.close()

    def ask(self, name: str, arguments: dict[str, str]) -> Any:
        if not self._process.is_alive():
            self.start()
        self.unwanted.value = False
        try:
            self._pipe.send((name, arguments))
            error, answer = self._pipe.recv()
        except (EOFError, OSError):
            raise InputError("The replay stopped unexpectedly. Try again.") from None
        if error:
            raise InputError(error)
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


def _work(pipe: Any, db: Path, scripts: list[Path], unwanted: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    from .replayed import QUESTIONS, Replay

    replay = Replay(db, scripts, lambda: unwanted.value)
    with suppress(Exception):  # a question that meets the same error will report it
        replay.warm_up()
    with suppress(EOFError, OSError):  # the server has gone
        while True:
            name, arguments = pipe.recv()
            try:
                reply = None, ask(QUESTIONS, name, replay, arguments)
            except InputError as error:
                reply = str(error), None
            except Exception as error:  # most likely in a user's own method or agent
                traceback.print_exc()
                reply = f"The replay failed with {error!r}. The terminal has the traceback.", None
                replay.forget()
            replay.rest()
            pipe.send(reply)
