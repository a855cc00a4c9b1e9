"""Keep a world's locks whole.

SQLite's locks are POSIX locks, and a process loses them when it closes *any* handle on the file
("How To Corrupt An SQLite Database File", 2.2). So a path that a user names is shown to SQLite
before anything else opens it.
"""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from ..common.errors import InputError

_READERS_TURN_SECONDS = 0.1
"""A reader that folds the journal holds the lock too, but not for so long."""


def address(path: Path, options: str = "") -> str:
    """SQLite's URI for an absolute path."""
    # A Windows share gives file://server/…, and SQLite takes no host: it wants file:////server/….
    uri = re.sub(r"^file://(?!/)", "file:////", path.as_uri())
    return f"{uri}?{options}" if options else uri


def is_database(path: Path) -> bool:
    """Whether a file is a SQLite database, sound or not."""
    if not path.is_file():
        return False
    try:
        with closing(sqlite3.connect(address(path.resolve(), "immutable=1"), uri=True)) as peek:
            return peek.execute("PRAGMA page_count").fetchone()[0] > 0
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith("SQLITE_CORRUPT")


def refuse_database(path: str | Path, wanted: str) -> None:
    """Call this before opening a path that a user named. `wanted` says what it should be."""
    real = Path(path).expanduser().resolve()
    owner = Path(re.sub(r"-(wal|shm)$", "", str(real)))
    if is_database(owner):
        what = "a database" if owner == real else f"part of the database {owner.name}"
        raise InputError(f"{path} is {what}, not {wanted}.")


class WriterLock:
    """The right to write to a world. It is a file beside the world's, and ends with its process."""

    def __init__(self, world: Path) -> None:
        self._file = Path(f"{world}.lock")
        self._note = Path(f"{world}.service")
        self._lock = FileLock(self._file, thread_local=False)

    def take(self, seconds: float) -> bool:
        try:
            self._lock.acquire(seconds)
        except Timeout:
            return False
        self._remove_note()  # of a service that was killed
        return True

    def is_held(self) -> bool:
        """Whether a writer is at work. One that was killed leaves the file, but not the lock."""
        if not self._file.exists():
            return False
        try:
            if not self.take(_READERS_TURN_SECONDS):
                return True
        except OSError:  # the file is another account's, so go by its being there
            return True
        self.release()
        return False

    def announce(self, who: str) -> None:
        self._note.write_text(who, "utf-8")

    def service(self) -> str:
        """The service that holds the lock, as it announced itself, or an empty text."""
        try:
            who = self._note.read_text("utf-8", "replace")
            if not self.take(0):
                return who
        except OSError:
            return ""
        self.release()
        return ""

    def _remove_note(self) -> None:
        with suppress(OSError):
            self._note.unlink()

    def release(self) -> None:
        self._remove_note()
        with suppress(OSError):  # filelock notices if its file is removed while it waits
            self._file.unlink()
        self._lock.release()


def refuse_served(world: Path) -> None:
    if who := WriterLock(world.resolve()).service():
        raise InputError(
            f"{world} is held by {who}. Send the change to that service, or stop it first."
        )


def fold_journal(world: Path) -> None:
    """Have SQLite move the `-wal` file into the world and remove it, unless a writer is at work.

    Readers cannot do that through their own connections, which are read-only. Were they not, a
    reader would delete the live journal of a writer whose program had lost its locks, as one does
    by copying the open file.
    """
    lock = WriterLock(world)
    with suppress(OSError, sqlite3.Error):
        if Path(f"{world}-wal").exists() and lock.take(0):
            try:
                with closing(sqlite3.connect(address(world, "mode=rw"), uri=True)) as connection:
                    connection.execute("PRAGMA schema_version")
            finally:
                lock.release()
