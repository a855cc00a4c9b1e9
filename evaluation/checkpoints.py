"""Finished tasks, kept on disk until their experiment ends."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from ..storage.arrays import from_json, to_json
from .workers import Parcel, Workers, code_hash

Result = dict[str, Any]
"""JSON values and arrays."""


def fingerprint(thing: object) -> str:
    """Of an object, the scripts that define it, and the modules loaded from beside them."""
    try:
        parcel = Parcel.of(thing)
    except Exception:  # what cannot be written down cannot be recognised again
        return os.urandom(16).hex()
    folders = {Path(path).parent for path in parcel.scripts}
    files = {getattr(m, "__file__", None) for m in list(sys.modules.values())} if folders else ()
    paths = sorted(Path(file) for file in files if file and Path(file).parent in folders)
    sources = b"".join(path.read_bytes() for path in paths if path.is_file())
    return xxh3_128_hexdigest(parcel.content + sources)


class Checkpoints:
    """A task's file is named by a hash of all that it depends on, so a stale one is never read."""

    def __init__(self, folder: str | Path, keys: Sequence[object]) -> None:
        self.folder = Path(folder).expanduser()
        names = (xxh3_128_hexdigest(repr((code_hash(), key)).encode()) for key in keys)
        self.paths = [self.folder / f"{name}.json" for name in names]

    def read(self, task: int) -> Result | None:
        try:
            return from_json(self.paths[task].read_text("utf-8"))
        except FileNotFoundError, ValueError:
            return None

    def write(self, task: int, result: Result) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.paths[task].with_suffix(f".{os.getpid()}")
        draft.write_text(to_json(result), "utf-8")
        draft.replace(self.paths[task])

    def clear(self) -> None:
        for path in self.paths:
            path.unlink(missing_ok=True)
        with suppress(OSError):  # another experiment's tasks are there
            self.folder.rmdir()


def completed[Task](
    function: Callable[[Task], Result],
    tasks: list[Task],
    keys_of: Callable[[list[Task]], Sequence[object]],
    workers: Workers,
    folder: str | Path | None,
    progress: Callable[[int, int], None] | None,
) -> tuple[list[Result], int]:
    """Each task's result, and how many of them an interrupted run had left in the folder."""
    kept = None if folder is None else Checkpoints(folder, keys_of(tasks))
    stored = {at: kept.read(at) for at in range(len(tasks))} if kept else {}
    results = {at: result for at, result in stored.items() if result}
    todo = [at for at in range(len(tasks)) if at not in results]
    report = progress or (lambda done, total: None)

    def done(position: int, result: Result) -> None:
        results[todo[position]] = result
        if kept:
            kept.write(todo[position], result)
        report(len(results), len(tasks))

    report(len(results), len(tasks))
    workers.run(function, [tasks[at] for at in todo], done)
    if kept:
        kept.clear()
    return [results[at] for at in range(len(tasks))], len(tasks) - len(todo)
