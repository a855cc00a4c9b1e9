"""Nothing that the package does, and no copy of the open file, costs a writer its ratings."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import csv, ok, table
from tourtrust.scenarios import InputError, Simulation
from tourtrust.storage.locks import address, is_database

pytestmark = pytest.mark.skipif(os.name != "posix", reason="only POSIX locks can be dropped")

PROGRAM = """
import os, shutil, subprocess, sys
from contextlib import suppress
from tourtrust import evaluation
from tourtrust.scenarios import InputError, Simulation, run_scenario

sim = Simulation("example.db")
sim.rate("ana", "hotel", "new0", 1)
for touch in sys.argv[2:]:
    with suppress(InputError):
        eval(touch)
subprocess.run([sys.executable, "-c", sys.argv[1]], check=True, capture_output=True)
for number in range(1, 6):
    sim.rate("ana", "hotel", f"new{number}", 1)
os._exit(0)
"""
FOREIGN_READER = "import sqlite3; c = sqlite3.connect('example.db'); c.execute('SELECT 1 FROM events'); c.close()"  # noqa: E501
EXPORT = "from tourtrust.cli import main; main(['export', '--db', 'example.db'])"
TOUCHES = [
    "evaluation.load('example.db')",
    "evaluation.load('link.csv')",
    "Simulation('example.db', read_only=True).close()",
    "sim.import_ratings('example.db')",
    "sim.import_items('link.csv')",
    "sim.predict('example.db-shm')",
    "sim.export_trust('example.db')",
    "run_scenario('example.db')",
]


@pytest.mark.parametrize(
    ("reader", "touches"),
    [(FOREIGN_READER, TOUCHES), (EXPORT, ["shutil.copy('example.db', 'copy.db')"])],
    ids=["our calls, then any reader", "a plain copy, then our reader"],
)
def test_a_crash_after_the_open_file_was_touched_loses_nothing(db, reader, touches):
    os.link(db, "link.csv")
    subprocess.run([sys.executable, "-c", PROGRAM, reader, *touches], check=True)
    assert csv(ok("export", "--db", db))["item"].str.startswith("new").sum() == 6
    assert not Path(f"{db}-wal").exists()  # a reading command has folded the journal in


def test_a_world_is_refused_as_a_table_or_a_script(db):
    with Simulation() as sim, pytest.raises(InputError, match="is a database, not a table"):
        sim.import_ratings(db)
    for text in ("", "x", "user,item,rating\n" * 500):
        Path("t.csv").write_text(text)
        assert not is_database(Path("t.csv"))


def test_a_windows_share_gets_a_uri_without_a_host():
    def on_windows(uri):
        return SimpleNamespace(as_uri=lambda: uri)

    assert address(on_windows("file://nas/maps/a%20b.db")) == "file:////nas/maps/a%20b.db"
    assert address(on_windows("file:///C:/a%3F.db"), "mode=ro") == "file:///C:/a%3F.db?mode=ro"
    assert address(Path("/a?.db"), "mode=ro") == "file:///a%3F.db?mode=ro"


def test_an_idle_reader_does_not_make_the_journal_grow(db):
    with Simulation(db) as sim, Simulation(db, read_only=True) as reader:
        reader.ratings()
        for number in range(600):
            sim.rate("ana", "hotel", "h1", 1 + number % 5)
        assert Path(f"{db}-wal").stat().st_size < 5_000_000


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_a_forked_child_neither_writes_nor_closes_its_parents_world(db):
    with Simulation(db) as sim:
        if (child := os.fork()) == 0:
            try:
                sim.close()
                sim.import_ratings(table("a x 1"))
            except InputError as error:
                os._exit("forked" not in str(error))
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        assert Path(f"{db}.lock").exists()
