"""Run independent tasks here, on the other cores, or on a Dask cluster."""

import logging
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Future,
    ThreadPoolExecutor,
    as_completed,
    wait,
)
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import cloudpickle
from tblib import pickling_support
from xxhash import xxh3_64_hexdigest

from ..common.errors import InputError, NoAnswer, is_interrupt

PATIENCE_SECONDS = 0.5
"""A job that ends sooner than this starts no process."""
CONNECT_SECONDS = 20
_WAIT_SECONDS = 0.05
"""Waits are made in steps of this length, so that Ctrl-C is heard on Windows too."""
_PLENTY = 3
"""With more tasks than this left for each process, the end of a job is not yet near."""

Submit = Callable[..., Future[Any]]
"""Takes a function and its arguments, and has a worker call it with the parcel before those."""
Done = Callable[[int, Any], None]
"""Takes a task's position and its result."""

_held = threading.local()


@cache
def code_hash() -> str:
    """A hash of the package's source. Results are only equal where this is."""
    root = Path(__file__).parents[1]
    folders = "agents", "common", "domains", "evaluation", "methods", "scenarios", "simulation"
    files = sorted(path for name in folders for path in (root / name).rglob("*.py"))
    return xxh3_64_hexdigest("".join(path.read_text("utf-8") for path in files).encode())


class Parcel(NamedTuple):
    """An object on its way to a worker, with the user's scripts that it refers to."""

    content: bytes
    scripts: dict[str, bytes]

    @classmethod
    def of(cls, thing: object) -> Parcel:
        content = cloudpickle.dumps(thing)
        paths = [
            Path(str(module.__file__))
            for name, module in list(sys.modules.items())
            if name.startswith("script_") and name.encode() in content
        ]
        return cls(content, {str(path): path.read_bytes() for path in paths if path.is_file()})

    def opened(self) -> Any:
        """The object. A worker keeps the last one, so that its tasks share what it caches."""
        if getattr(_held, "parcel", None) != self:
            for path, source in self.scripts.items():
                _load_script(Path(path), source)
            _held.thing, _held.parcel = cloudpickle.loads(self.content), self
        return _held.thing


def _load_script(path: Path, source: bytes) -> None:
    from ..scenarios.script import load_module

    if not path.is_file() or path.read_bytes() != source:  # as on another machine
        _held.folders = [*getattr(_held, "folders", []), TemporaryDirectory()]
        path = Path(_held.folders[-1].name, path.name)
        path.write_bytes(source)
    load_module(path)


def _work(parcel: Parcel, task: Any) -> Any:
    try:
        return parcel.opened()(task)
    except Exception as error:
        pickling_support.install(error)  # so that it travels back with its traceback
        raise


def _get_ready(parcel: Parcel) -> None:
    parcel.opened()


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends its workers


@contextmanager
def _processes(parcel: Parcel, size: int) -> Iterator[Submit]:
    from loky import BrokenProcessPool, ProcessPoolExecutor

    pool = ProcessPoolExecutor(size, timeout=60, initializer=_ignore_interrupts)
    try:
        yield lambda function, *arguments: pool.submit(function, parcel, *arguments)
    except BrokenProcessPool as error:
        why = str(error).splitlines()[0]
        raise NoAnswer(f"A worker was lost; try fewer with --jobs. {why}") from error
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _cluster(parcel: Parcel, address: str) -> Iterator[Submit]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm.addressing import get_address_host_port
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'tourtrust[cluster]'.") from None
    try:
        get_address_host_port(address)  # a Client with a malformed address hangs at exit
        client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"There is no Dask scheduler at {address}: {error}") from None
    with silence_logging_cmgr(logging.CRITICAL), client:  # or each error comes twice
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            theirs = set(client.run(code_hash).values())
        except TimeoutError:
            raise InputError(f"The cluster at {address} has no workers.") from None
        except ImportError:
            theirs = set()
        if theirs != {code_hash()}:
            raise InputError(f"Every worker at {address} needs this very version of tourtrust.")
        # A task and not scattered data, so that it outlives the worker that holds it.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            held = client.submit(cloudpickle.loads, cloudpickle.dumps(parcel))
        pool = client.get_executor(pure=False)
        try:
            yield lambda function, *arguments: pool.submit(function, held, *arguments)
        except KilledWorker as error:
            raise NoAnswer("A task ended every worker that tried it.") from error
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise NoAnswer(f"The connection to the scheduler at {address} was lost.") from error


def _as_they_end(futures: Iterable[Future[Any]]) -> Iterator[Future[Any]]:
    pending = set(futures)
    while pending:
        with suppress(TimeoutError):
            for future in as_completed(pending, _WAIT_SECONDS):
                pending.remove(future)
                yield future


class _Job:
    """Tasks that this process works through, and that other cores may help with."""

    def __init__(self, function: Callable[[Any], Any], tasks: Sequence[Any], done: Done) -> None:
        self._function, self._tasks, self._done = function, tasks, done
        self._waiting = deque(range(len(tasks)))
        self._unfinished = set(self._waiting)
        self._lock, self._over = threading.Lock(), threading.Event()

    def run_here(self) -> None:
        try:
            for position in iter(self._take, None):
                self._finish(position, self._function(self._tasks[position]))
        except SystemError as error:
            if is_interrupt(error):
                raise KeyboardInterrupt from None
            raise

    def run_with_help(self, parcel: Parcel, helpers: int) -> None:
        with ThreadPoolExecutor(1) as thread:
            try:
                helping = thread.submit(self._help, parcel, helpers)
                self.run_here()
                failure = next(_as_they_end([helping])).exception()
            finally:
                self._over.set()
        if failure:
            self._waiting.extend(sorted(self._unfinished))
            self.run_here()
            warnings.warn(f"A worker failed, and others did its share: {failure}", stacklevel=2)

    def _help(self, parcel: Parcel, helpers: int) -> None:
        if self._over.wait(PATIENCE_SECONDS) or not self._waiting:
            return
        with _processes(parcel, helpers) as submit:
            # A worker gets no task before it is ready, or a short job would wait for its start.
            running: dict[Future[Any], int | None] = {
                submit(_get_ready): None for _ in range(helpers)
            }
            ready = 0
            while running and not self._over.is_set():
                for future in wait(running, _WAIT_SECONDS, FIRST_COMPLETED).done:
                    position, result = running.pop(future), future.result()
                    if position is None:
                        ready += 1
                    else:
                        self._finish(position, result)
                given = sum(position is not None for position in running.values())
                for following in islice(iter(self._take, None), self._room(ready, given)):
                    running[submit(_work, self._tasks[following])] = following

    def _room(self, ready: int, given: int) -> int:
        """How many more tasks the workers that are ready can be given.

        This thread is slow to answer while another computes. So a worker gets its next task ahead
        of time, unless so few are left that it might then keep the others waiting at the end.
        """
        plenty = len(self._waiting) > _PLENTY * (ready + 1)
        return max((2 * ready if plenty else ready) - given, 0)

    def _take(self) -> int | None:
        try:
            return self._waiting.popleft()
        except IndexError:
            return None

    def _finish(self, position: int, result: Any) -> None:
        with self._lock:
            self._done(position, result)
            self._unfinished.remove(position)
            if not self._unfinished:
                self._over.set()


@dataclass(frozen=True)
class Workers:
    """Where tasks run. By default this process starts, and the other cores join a long job.

    `jobs` is a fixed number of processes, and `cluster` is the address of a Dask scheduler.
    """

    jobs: int | None = None
    cluster: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and (self.jobs < 1 or self.cluster):
            raise InputError("Give either --jobs, of at least 1, or --cluster.")

    @property
    def size(self) -> int:
        """The most processes that work at once, unless they are a cluster's."""
        from loky import cpu_count

        return self.jobs or cpu_count()

    def run(self, function: Callable[[Any], Any], tasks: Sequence[Any], done: Done) -> None:
        """Call `done(position, function(task))` for each task as it ends, one call at a time."""
        here = not self.cluster and self.jobs in (None, 1)
        size = min(self.size, len(tasks))
        others = size - 1 if here else size
        parcel = self._parcel(function) if others > 0 else None
        if parcel is None:
            _Job(function, tasks, done).run_here()
        elif here:
            _Job(function, tasks, done).run_with_help(parcel, others)
        else:
            pool = _cluster(parcel, self.cluster) if self.cluster else _processes(parcel, others)
            with pool as submit:
                positions = {submit(_work, task): at for at, task in enumerate(tasks)}
                for future in _as_they_end(positions):
                    done(positions.pop(future), future.result())

    def _parcel(self, function: object) -> Parcel | None:
        try:
            return Parcel.of(function)
        except Exception as error:  # each kind of object has its own way to refuse
            why = f"The work cannot be sent to another process ({error})"
            if self.jobs or self.cluster:
                raise InputError(f"{why}. Use --jobs 1.") from None
            warnings.warn(f"{why}, so it runs on one core.", stacklevel=2)
            return None
