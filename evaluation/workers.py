"""Run independent tasks here, on the other cores, or on a Dask cluster."""

import logging
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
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
_MOST_IN_FLIGHT = 256

Call = Callable[..., Any]
"""Takes a function and its arguments, runs it on a worker and returns its result."""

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
    def of(cls, thing: object) -> "Parcel":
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
def _processes(parcel: Parcel, size: int) -> Iterator[Call]:
    from loky import BrokenProcessPool, ProcessPoolExecutor

    lock, pools = threading.Lock(), []

    def call(function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            with lock:
                if not pools:
                    pools.append(
                        ProcessPoolExecutor(size, timeout=60, initializer=_ignore_interrupts)
                    )
                future = pools[0].submit(function, parcel, *arguments)
            return future.result()
        except BrokenProcessPool as error:
            why = str(error).splitlines()[0]
            raise NoAnswer(f"A worker was lost; try fewer with --jobs. {why}") from error

    try:
        yield call
    finally:
        with lock:
            pools.append(None)  # too late for anyone to start one
            if pools[0]:
                pools[0].shutdown(kill_workers=True)


@contextmanager
def _cluster(parcel: Parcel, address: str) -> Iterator[Call]:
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

        def call(function: Callable[..., Any], *arguments: Any) -> Any:
            try:
                return client.submit(function, held, *arguments, pure=False).result()
            except KilledWorker as error:
                raise NoAnswer("A task ended every worker that tried it.") from error
            except Exception as error:
                if client.status == "running" and not isinstance(error, CancelledError):
                    raise
                raise NoAnswer(f"The connection to the scheduler at {address} was lost.") from error

        yield call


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
        """The most tasks that are under way at once."""
        from loky import cpu_count

        return _MOST_IN_FLIGHT if self.cluster else self.jobs or cpu_count()

    def run(
        self, function: Callable[[Any], Any], tasks: Sequence[Any], done: Callable[[int, Any], None]
    ) -> None:
        """Call `done(position, function(task))` for each task as it ends, one call at a time."""
        here = not self.cluster and self.jobs in (None, 1)
        others = min(self.size, len(tasks)) - here
        parcel = self._parcel(function) if others > 0 else None
        waiting, lock, over = deque(enumerate(tasks)), threading.Lock(), threading.Event()
        errors: list[BaseException] = []
        left = len(tasks)

        def drain(call: Callable[[Any], Any]) -> None:
            nonlocal left
            while not over.is_set():
                try:
                    at, task = waiting.popleft()
                except IndexError:
                    return
                try:
                    result = call(task)
                    with lock:
                        done(at, result)
                        if not (left := left - 1):
                            over.set()
                except BaseException as error:
                    waiting.append((at, task))  # or the job would wait for it for ever
                    if is_interrupt(error):
                        raise KeyboardInterrupt from None
                    raise

        def lane(call: Call) -> None:
            try:
                if here:  # take no task before being ready, or a short job would wait for it
                    if over.wait(PATIENCE_SECONDS) or not waiting:
                        return
                    call(_get_ready)
                drain(lambda task: call(_work, task))
            except BaseException as error:
                if not over.is_set():
                    errors.append(error)
                    if not here:  # else this process takes over
                        over.set()

        if parcel is None:
            return drain(function)
        with _cluster(parcel, self.cluster) if self.cluster else _processes(parcel, others) as call:
            try:
                for _ in range(others):
                    threading.Thread(target=lane, args=[call], daemon=True).start()
                while not over.is_set():
                    if here:
                        drain(function)
                    over.wait(0.2)  # in steps, so that Ctrl-C is heard on Windows too
            finally:
                over.set()
        if errors and not here:
            raise errors[0]
        if errors:
            warnings.warn(f"A worker failed, and others did its share: {errors[0]}", stacklevel=2)
        return None

    def _parcel(self, function: object) -> Parcel | None:
        try:
            return Parcel.of(function)
        except Exception as error:  # each kind of object has its own way to refuse
            why = f"The work cannot be sent to another process ({error})"
            if self.jobs or self.cluster:
                raise InputError(f"{why}. Use --jobs 1.") from None
            warnings.warn(f"{why}, so it runs on one core.", stacklevel=2)
            return None
