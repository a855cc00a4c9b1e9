"""Open a world's SQLite file safely: one writer, any number of readers, and only our own files."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Engine, StaticPool, create_engine, event

from ..common.clock import SECOND
from ..common.errors import InputError
from .arrays import well_formed
from .lists import Lists
from .locks import WriterLock, address, fold_journal, refuse_served
from .messages import Messages
from .schema import APPLICATION_ID, REVISION, messages_view, metadata

WRITER_WAIT_SECONDS = 10
_BUSY_SECONDS = 5
"""How long the driver waits for SQLite's own locks."""
MIGRATIONS = Path(__file__).with_name("migrations")
_OPEN_HERE: set[Path] = set()
_JOURNAL_BYTES = 4_000_000
"""What the `-wal` file shrinks back to, after an import has swollen it."""

_CAUSES = {
    "SQLITE_NOTADB": "is not a tourtrust database",
    "SQLITE_CORRUPT": "is damaged",
    "SQLITE_FULL": "cannot grow: the disk is full",
    "SQLITE_IOERR": "cannot be read or written: the disk is full or faulty",
    "SQLITE_READONLY": "is read-only",
    "SQLITE_CANTOPEN": "cannot be opened",
    "SQLITE_BUSY": "is locked by another program",
}


def migrate(connection: Connection) -> None:
    from alembic import command  # a third of a second to import, and seldom needed
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")


class Database:
    """One connection to a file or, with no path, to memory."""

    def __init__(self, path: str | Path | None, write: bool = True) -> None:
        self.path = None if path is None else Path(path).expanduser()
        self.write = write
        self._real = self.path and self.path.resolve()
        self._lock: WriterLock | None = None
        self._engine: Engine | None = None
        self._new = False
        self._copied_at: list[tuple[int, int]] | None = None
        """For a reader that works on a copy: how the files stood when it was made."""
        self._process = os.getpid()
        self.messages, self.lists = Messages(self.sql), Lists(self.sql)
        self._raised: BaseException | None = None
        """What one of our SQL functions has raised. The driver would only say that it failed."""
        try:
            self._open()
        except BaseException:
            self._abandon()
            raise

    def _open(self) -> None:
        with self.explained():
            self._connect()
            self._check()

    @property
    def inherited(self) -> bool:
        """Whether this process is a fork of the one that opened it, and so holds no lock."""
        return self._process != os.getpid()

    def _abandon(self) -> None:
        """Close after a failure, and leave no half-made file behind."""
        if self._new:
            self._disconnect()
            for suffix in ("", "-wal", "-shm"):
                Path(f"{self._real}{suffix}").unlink(missing_ok=True)
        self.close()

    def _connect(self) -> None:
        pragmas = ["query_only=ON"]
        if self.write:
            pragmas = ["synchronous=FULL", f"journal_size_limit={_JOURNAL_BYTES}"]
        self.uri = self._claim(self.path, self._real) if self.path and self._real else ":memory:"
        self._engine = self._new_engine(self.uri, *pragmas)
        self.connection = self._engine.connect()

    def _new_engine(self, uri: str, *pragmas: str) -> Engine:
        def connect() -> sqlite3.Connection:
            driver = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
            try:
                for pragma in ("trusted_schema=OFF", *pragmas):
                    driver.execute(f"PRAGMA {pragma}")
                for name, function in self.messages.sql_functions().items():
                    driver.create_function(name, -1, self._watched(function))
            except BaseException:  # as on a damaged file, beside which WAL's helper files stay
                driver.close()
                raise
            return driver

        # The driver would start transactions only for writes; readers need a steady view too.
        def begin(connection: Connection) -> None:
            connection.connection.cursor().execute("BEGIN")
            self.forget_blocks()

        engine = create_engine("sqlite://", creator=connect, poolclass=StaticPool)
        event.listen(engine, "begin", begin)
        event.listen(engine, "handle_error", lambda at: self._explain(at.original_exception))
        return engine

    def _watched(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*values: Any) -> Any:
            try:
                return function(*values)
            except BaseException as error:
                self._raised = error
                raise

        return watched

    def _explain(self, error: BaseException) -> None:
        """Raise an InputError in place of an error that is the file's or the disk's fault."""
        name = self.path or "The database"
        if isinstance(error, sqlite3.OperationalError) and str(error).startswith("user-defined"):
            # Only Ctrl-C can strike before a function's `try`.
            raised, self._raised = self._raised or KeyboardInterrupt(), None
            with well_formed():
                raise raised from None
        code = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
        if code in _CAUSES:
            raise InputError(f"{name} {_CAUSES[code]}.") from None
        if isinstance(error, sqlite3.OperationalError) and str(error).startswith(
            "Could not decode"
        ):
            raise InputError(f"{name} is damaged.") from None

    def forget_blocks(self) -> None:
        """Drop what was read from the blocks, as they may have changed."""
        self.messages.forget()
        self.lists.forget()

    def _claim(self, path: Path, real: Path) -> str:
        """Check the path, take a writer's lock, and return the URI to connect to."""
        if real.is_dir():
            raise InputError(f"{path} is a folder, not a database file.")
        if not (real.exists() or self.write):
            raise InputError(f"There is no database {path}.")
        if not real.parent.is_dir():
            raise InputError(f"There is no folder {path.parent}.")
        writable = all(os.access(p, os.W_OK) for p in (real, real.parent) if p.exists())
        if not self.write:
            # Without the right to make WAL's helper files, SQLite can only read an immutable file.
            frozen = not writable and not Path(f"{real}-wal").exists()
            return address(real, "immutable=1" if frozen else "mode=ro")
        if not writable:
            raise InputError(f"{path} is read-only.")
        # A writer holds the world in memory, so a second one would answer from stale ratings.
        if real in _OPEN_HERE:
            raise InputError(f"{path} is already open in this process. Close it first.")
        refuse_served(path)
        lock = WriterLock(real)
        if not lock.take(WRITER_WAIT_SECONDS):
            raise InputError(f"Another process is writing to {path}. Try again later.")
        self._lock, self._new = lock, not real.exists()
        _OPEN_HERE.add(real)
        return address(real)

    def _check(self) -> None:
        sql = self.connection.exec_driver_sql
        empty = not sql("SELECT count(*) FROM sqlite_master").scalar()
        if empty and self.write:
            self._create()
        elif sql("PRAGMA application_id").scalar() != APPLICATION_ID:
            raise InputError(f"{self.path} is not a tourtrust database.")
        else:
            self._check_ours()
        self.connection.commit()

    def _check_ours(self) -> None:
        sql, damaged = self.connection.exec_driver_sql, f"{self.path} is damaged"
        # A trigger, or a view in a table's place, would be someone else's code.
        stored = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%'"
        tables = set(sql(stored).scalars())
        found = "alembic_version" in tables and sql("SELECT * FROM alembic_version").scalar()
        if not (isinstance(found, str) and found.isdigit()):
            raise InputError(f"{damaged}: it does not say which version wrote it.")
        if found > REVISION:
            raise InputError(f"{self.path} was written by a newer tourtrust. Upgrade to open it.")
        if self.write and sql("SELECT 1 FROM sqlite_master WHERE type = 'trigger'").first():
            raise InputError(f"{self.path} holds an SQL trigger, so it can only be read.")
        # Writing can spread damage, and SQLite itself notices only what is in the pages it reads.
        if self.write and sql("PRAGMA quick_check(1)").scalar() != "ok":
            raise InputError(f"{damaged}.")
        if self.write:
            self._use_wal()
        elif found < REVISION or self._would_block():
            self._read_a_copy()
        sql = self.connection.exec_driver_sql
        if found < REVISION:
            with well_formed():
                migrate(self.connection)
            tables = set(sql(stored).scalars())
        for name, table in metadata.tables.items():
            columns = sql("SELECT name FROM pragma_table_info(?)", (name,)).scalars().all()
            if name not in tables or columns != table.columns.keys():
                raise InputError(f"{damaged}: the table {name} is missing or altered.")
        if found < REVISION and self.write:
            self.connection.commit()
            with suppress(InputError):  # without room for this, new rows fill the freed space
                self.give_space_back()

    def _create(self) -> None:
        self._use_wal()
        metadata.create_all(self.connection, checkfirst=False)
        sql = self.connection.exec_driver_sql
        sql(f"CREATE VIEW messages AS {messages_view.compile(self.connection)}")
        sql(f"PRAGMA application_id={APPLICATION_ID}")
        sql("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
        sql("INSERT INTO alembic_version VALUES (?)", (REVISION,))

    def _use_wal(self) -> None:
        """On every opening, because a copy made by `VACUUM INTO` has another journal."""
        self.connection.rollback()
        self.driver.execute("PRAGMA journal_mode=WAL")

    def _would_block(self) -> bool:
        """Outside WAL, a reader's lock keeps every writer out."""
        journal = self.connection.exec_driver_sql("PRAGMA journal_mode").scalar()
        return journal != "wal" and os.access(str(self._real), os.W_OK)

    def _read_a_copy(self) -> None:
        """Go over to a temporary copy, so that the file stays unchanged and unlocked."""
        self.connection.rollback()
        before = self._file_states()
        engine = self._new_engine("", "secure_delete=OFF")
        copy = engine.connect()
        self.driver.backup(copy.connection.driver_connection)  # pyright: ignore[reportArgumentType]
        self._disconnect()
        self._engine, self.connection, self._copied_at = engine, copy, before

    def _file_states(self) -> list[tuple[int, int]]:
        """When the file and its journal were last written, and their sizes."""
        states = []
        for suffix in ("", "-wal"):
            with suppress(FileNotFoundError):
                stat = Path(f"{self._real}{suffix}").stat()
                states += [(stat.st_mtime_ns, stat.st_size)] if stat.st_size else []
        return states

    @property
    def driver(self) -> sqlite3.Connection:
        return self.connection.connection.driver_connection  # pyright: ignore[reportReturnType]

    @contextmanager
    def explained(self) -> Iterator[None]:
        """For work on the driver itself, whose errors the engine does not see."""
        try:
            yield
        except sqlite3.Error as error:
            self._explain(error)
            raise

    def sql(self, statement: str, values: Sequence[Any] = ()) -> list[Any]:
        """The rows of a statement. It goes straight to the driver, in a fraction of the time."""
        try:
            if not self.connection.in_transaction():
                self.connection.begin()
            return self.driver.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            self._explain(error)
            raise

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        try:
            yield self.connection
            self.connection.commit()
        except BaseException:
            self.connection.rollback()
            raise

    def outside_transactions(self, sql: str) -> Any:
        """The first row of a statement that SQLite cannot run inside one."""
        self.connection.rollback()
        with self.explained():
            return self.driver.execute(sql).fetchone()

    def empty_journal(self, seconds: float = _BUSY_SECONDS) -> bool:
        """Move the `-wal` file into the file. Returns False if a reader held on for too long."""
        self.outside_transactions(f"PRAGMA busy_timeout={round(seconds * SECOND)}")
        try:
            return not self.outside_transactions("PRAGMA wal_checkpoint(TRUNCATE)")[0]
        finally:
            self.outside_transactions(f"PRAGMA busy_timeout={_BUSY_SECONDS * SECOND}")

    def give_space_back(self) -> None:
        self.outside_transactions("VACUUM")
        self.empty_journal()

    def announce_service(self, who: str) -> None:
        """Tell other writers that there is no use in waiting for their turn."""
        if self._lock:
            self._lock.announce(who)

    @property
    def is_current_copy(self) -> bool:
        """Whether this reads a copy of the file, and the file has not changed since."""
        return self._copied_at is not None and self._copied_at == self._file_states()

    def look_again(self) -> None:
        """Let a reader see what has been committed since it last looked."""
        self.let_go()
        if self._copied_at is not None and not self.is_current_copy:
            self._disconnect()
            self._copied_at = None
            self._open()

    def let_go(self) -> None:
        """End a reader's steady view. While it lasts, a writer's journal can only grow."""
        self.connection.rollback()

    def copy_to(self, path: str | Path | None) -> Database:
        if path is not None and Path(path).expanduser().exists():
            raise InputError(f"{path} already exists. Choose another name.")
        copy = Database(path)
        try:
            with copy.explained():
                self.driver.backup(copy.driver)
        except BaseException:
            copy._abandon()
            raise
        return copy

    def _disconnect(self) -> None:
        if self._engine:
            if hasattr(self, "connection"):
                self.connection.close()
            self._engine.dispose()
            self._engine = None

    def close(self) -> None:
        was_reading = self._engine is not None and not self.write
        self._disconnect()
        if self._real and was_reading:
            fold_journal(self._real)
        if self._real and self._lock:
            _OPEN_HERE.discard(self._real)
            self._lock.release()
            self._lock = None
