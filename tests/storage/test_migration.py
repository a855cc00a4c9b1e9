"""Compressing an older file changes nothing that it holds, and a kill leaves it old or new."""

import gzip
import os
import shutil
import signal
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest
from helpers import ROOT
from tourtrust.storage import database, schema
from tourtrust.storage.database import Database
from tourtrust.storage.log import Log
from tourtrust.storage.readers import reading
from tourtrust.storage.repository import Repository

FOLDER = ROOT / "tests/cases/databases"


def unpacked(name):
    Path("old.db").write_bytes(gzip.decompress((FOLDER / f"{name}.db.gz").read_bytes()))
    return "old.db"


def rows(db, query):
    with closing(sqlite3.connect(db)) as file:
        return file.execute(query).fetchall()


def as_stored(db):
    lists = rows(db, "SELECT seq, answer, terms, term_table FROM recommendations")
    encoded = {seq: (answer.encode(), terms.encode(), table) for seq, answer, terms, table in lists}
    return rows(db, "SELECT * FROM messages"), encoded


def as_read(record):
    seqs = [seq for (seq,) in record.database.sql("SELECT seq FROM recommendations")]
    assert all(record.snapshot(stored.id) for stored in record.snapshots())
    return list(Log(record).rows()), {seq: record.database.lists.entry(seq) for seq in seqs}


@pytest.mark.parametrize("name", ["0001", "0002", "0003", "0.1.0/board", "0.1.0/threads"])
def test_every_message_and_list_comes_back_and_the_file_shrinks(name):
    db = unpacked(name)
    expected, size = as_stored(db), Path(db).stat().st_size
    with Repository(Database(db)) as record:
        assert as_read(record) == expected
    assert rows(db, "SELECT * FROM messages") == [row[:-3] for row in expected[0]]
    assert Path(db).stat().st_size < size


def open_and_trace(db, trace):
    migrate = database.migrate

    def traced(connection):
        driver = connection.connection.driver_connection
        driver.execute("PRAGMA cache_size=1")  # so that unfinished changes reach the disk
        driver.set_trace_callback(trace)
        migrate(connection)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "migrate", traced)
        Database(db).close()


def kill_at_statement(db, last):
    if not (pid := os.fork()):
        left = iter(range(last, -1, -1))
        try:
            open_and_trace(db, lambda sql: next(left) or os.kill(os.getpid(), signal.SIGKILL))
        finally:
            os._exit(0)
    assert os.WIFSIGNALED(os.waitpid(pid, 0)[1])


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
@pytest.mark.parametrize("name", ["0001", "0002", "0003"])
def test_a_kill_leaves_the_old_file_or_the_new_one(name):
    db, statements = unpacked(name), []
    expected = as_stored(db)
    open_and_trace(shutil.copy(db, "whole.db"), statements.append)
    commit = statements.index("COMMIT")
    dropped = next(at for at, sql in enumerate(statements) if "DROP TABLE messages" in sql)
    for last in (dropped + 1, commit, len(statements) - 1):
        killed = shutil.copy(db, f"killed-{last}.db")
        kill_at_statement(killed, last)
        revision = schema.REVISION if last > commit else name
        assert rows(killed, "SELECT * FROM alembic_version") == [(revision,)]
        with Repository(Database(killed)) as record:
            assert as_read(record) == expected


def test_an_old_file_that_is_read_again_and_again_is_migrated_once(monkeypatch):
    db, migrations, migrate = unpacked("0001"), [], database.migrate
    monkeypatch.setattr(database, "migrate", lambda to: migrations.append(migrate(to)))
    for _ in range(3):
        with reading(db) as record:
            events = record.last_event()
    assert len(migrations) == 1
    assert list(Path().glob(f"{db}*")) == [Path(db)]
    with Repository(Database(db)) as writer:
        writer.set_fact("since", True)
        writer.commit()
    with reading(db) as record:
        assert (record.fact("since"), record.last_event()) == (True, events)
    assert len(migrations) == 2  # the second was the writer's
