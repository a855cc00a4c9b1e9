"""Kills, rivals, full disks and bad files, with real processes."""

import gc
import multiprocessing
import os
import runpy
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from helpers import EXAMPLE, ROOT, cli, csv, ok, refused, table
from tourtrust.scenarios import InputError, Simulation
from tourtrust.storage import database
from tourtrust.storage.repository import Repository

resource = pytest.importorskip("resource", reason="these tests need fork and rlimits")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")

WRITES = ["rate ana hotel h1 3", f"import {EXAMPLE / 'ratings.csv'}", "refresh"]
READS = ["log", "export", "explain ana hotel h1", "debug"]


def child(work):
    """Start some work in another process. Call the result for what the work returned."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)

    def run():
        database._OPEN_HERE.clear()
        theirs.send(work())

    process = context.Process(target=run)
    process.start()
    theirs.close()

    def result():
        process.join(60)
        return ours.recv()

    return result


def sql(db, *statements):
    with closing(sqlite3.connect(db)) as connection, connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def test_a_kill_loses_no_acknowledged_rating_and_half_applies_nothing():
    command = [sys.executable, ROOT / "benchmarks/kills.py", "--kills", "10"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    found = csv(done.stdout).set_index("during")
    assert found["kills"].to_dict() == dict.fromkeys(
        ["rating", "import", "refresh", "company", "migration"], 2
    )


def test_the_kills_would_notice_a_lost_rating_and_half_an_import():
    kills = runpy.run_path(str(ROOT / "benchmarks/kills.py"))
    with Simulation("w.db", settings={"method": "cf"}) as sim:
        sim.import_ratings(kills["BEFORE"])
        sim.import_ratings(kills["IMPORTED"][:10])
    assert kills["damage"]("rating", "w.db", kills["UNRATED"][:2])["ratings lost"] == 2
    assert kills["damage"]("import", "w.db", [])["half applied"] == 1


def test_an_older_file_is_migrated_by_a_writer_and_left_alone_by_a_reader(db, tmp_path):
    kills = runpy.run_path(str(ROOT / "benchmarks/kills.py"))
    before, ratings = Path(db).read_bytes(), ok("export", "--db", db)
    with kills["next_version"](tmp_path):
        assert ok("export", "--db", db) == ratings
        assert Path(db).read_bytes() == before
        ok("join", "zed", "--db", db)
        assert ok("export", "--db", db) == ratings
    assert sql(db, "SELECT count(*) FROM copies") == [(95 * kills["COPIES"],)]
    assert "newer tourtrust" in refused("export", "--db", db)


def test_rival_writers_take_turns_and_each_sees_what_the_others_wrote(db):
    def writer(name):
        seen = []
        for turn in range(4):
            with Simulation(db) as sim:
                seen.append(len(sim.world.domain("hotel").ratings))
                sim.rate("ana", "hotel", f"{name}{turn}", 3)
        return seen

    rivals = [child(lambda name=name: writer(name)) for name in "xyz"]
    seen = sorted(size for result in rivals for size in result())
    assert seen == list(range(seen[0], seen[0] + 12))
    assert len(csv(ok("export", "--db", db))) == 95 + 12


def test_a_second_writer_is_refused_after_a_wait_but_a_reader_is_served(db, monkeypatch):
    monkeypatch.setattr(database, "WRITER_WAIT_SECONDS", 0.2)
    go = multiprocessing.get_context("fork").Event()

    def rival():
        go.wait()
        return cli("rate", "ana", "hotel", "h1", 1, "--db", db), cli("export", "--db", db)

    result = child(rival)  # SQLite forbids a fork while the file is open
    with Simulation(db) as sim:
        sim.rate("ana", "hotel", "fresh", 2)
        go.set()
        writer, reader = result()
        with pytest.raises(InputError, match="already open in this process"):
            Simulation(db)
    assert (writer.status, "Another process is writing" in writer.err) == (2, True)
    assert "ana,hotel,fresh,2" in reader.out


@pytest.mark.parametrize("copied", [False, True])
def test_a_reader_in_the_middle_of_a_query_never_blocks_a_writer(db, copied):
    if copied:
        with closing(sqlite3.connect(db)) as connection:
            connection.execute("VACUUM INTO 'copy.db'")
        db = "copy.db"
    context = multiprocessing.get_context("fork")
    reading, written = context.Event(), context.Event()

    def reader():
        with Repository.read(db) as repository:
            before = len(repository.history())
            assert repository.database.driver.in_transaction
            reading.set()
            served = written.wait(20)
            repository.database.look_again()
            return served, before, len(repository.history())

    result = child(reader)
    assert reading.wait(20)
    began = time.monotonic()
    ok("rate", "ana", "hotel", "fresh", 2, "--db", db)
    assert time.monotonic() - began < 4  # SQLite's wait for a lock is 5 s
    written.set()
    assert result() == (True, 95, 96)
    assert sql(db, "PRAGMA journal_mode") == [("wal",)]


def test_a_full_disk_refuses_the_change_and_keeps_what_was_acknowledged(db):
    big = table(", ".join(f"u{n} i{n % 50} 3" for n in range(5000)), "hotel")

    def fill():
        errors, rated = [], 0
        with Simulation(db) as sim:
            resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, -1))
            try:
                sim.import_ratings(big)
            except InputError as error:
                errors.append(str(error))
            try:
                for rated in range(1000):
                    sim.rate("ana", "hotel", f"new{rated}", 3)
            except InputError as error:
                errors.append(str(error))
            resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))
            refusal = sim.world.domain("hotel").rating("ana", f"new{rated}")
            sim.rate("ben", "hotel", "later", 3)
        return errors, rated, refusal

    errors, rated, refusal = child(fill)()
    assert ["disk is full" in error for error in errors] == [True, True]
    assert rated > 0 and refusal is None
    assert len(csv(ok("export", "--db", db))) == 95 + rated + 1
    assert sql(db, "PRAGMA integrity_check") == [("ok",)]


def test_a_command_on_a_full_disk_leaves_the_files_as_they_were(db):
    before = Path(db).read_bytes()

    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, -1))
        return [cli(*WRITES[0].split(), "--db", db), cli(*WRITES[1].split(), "--db", "new.db")]

    for result in child(full)():
        assert (result.status, "disk is full" in result.err) == (2, True), result.err
    assert Path(db).read_bytes() == before
    assert not list(Path().glob("new.db*"))


@pytest.mark.parametrize("modes", [(0o444, 0o777), (0o666, 0o555)], ids=["file", "folder"])
def test_a_read_only_file_can_be_read_and_is_never_written(db, modes):
    expected = [ok(*command.split(), "--db", db) for command in READS]
    with TemporaryDirectory() as folder:  # pytest's own is closed to other users
        copy = Path(shutil.copy(db, folder))
        copy.chmod(modes[0])
        copy.parent.chmod(modes[1])

        def unprivileged():
            if os.geteuid() == 0:
                os.setuid(65534)
            return [cli(*command.split(), "--db", copy) for command in [*READS, *WRITES]]

        results = child(unprivileged)()
        assert [result.out for result in results[: len(READS)]] == expected
        for result in results[len(READS) :]:
            assert (result.status, result.err) == (2, f"Error: {copy} is read-only.\n")
        assert copy.read_bytes() == Path(db).read_bytes()
        assert list(copy.parent.iterdir()) == [copy]


def overwrite(db, name):
    """Ruin the first page of a table."""
    ((page,),) = sql(db, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    with Path(db).open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


def foreign(db):
    Path(db).unlink()
    sql(db, "CREATE TABLE ratings (user, item)")


SPOILED = {
    "text": (lambda db: Path(db).write_text("user,item\n" * 50), "not a tourtrust database"),
    "foreign": (foreign, "not a tourtrust database"),
    "newer": (lambda db: sql(db, "UPDATE alembic_version SET version_num = '9999'"), "newer"),
    "no version": (lambda db: sql(db, "DELETE FROM alembic_version"), "damaged"),
    "truncated": (lambda db: os.truncate(db, 30_000), "damaged"),
    "page": (lambda db: overwrite(db, "facts"), "damaged"),
    "table": (lambda db: sql(db, "DROP TABLE envelopes"), "envelopes is missing"),
    "column": (lambda db: sql(db, "ALTER TABLE users DROP name"), "users is missing or altered"),
    "json": (lambda db: sql(db, "UPDATE facts SET value = '{'"), "damaged"),
    "bytes": (lambda db: sql(db, "UPDATE facts SET value = CAST(x'ff' AS TEXT)"), "damaged"),
    "view": (
        lambda db: sql(db, "ALTER TABLE users RENAME TO u", "CREATE VIEW users AS SELECT * FROM u"),
        "users is missing or altered",
    ),
}


@pytest.mark.parametrize("how", SPOILED)
def test_a_foreign_damaged_or_newer_file_is_named_and_left_untouched(db, how):
    spoil, cause = SPOILED[how]
    spoil(db)
    before = Path(db).read_bytes()
    for command in [*READS, *WRITES]:
        assert cause in refused(*command.split(), "--db", db)
    assert cause in refused("diff", db, db)
    assert Path(db).read_bytes() == before
    gc.collect()  # SQLite keeps its helper files while a failed cursor lives
    assert [path.name for path in Path().iterdir()] == [db]


@pytest.mark.parametrize("megabytes", [0, 40])
def test_a_writer_finds_damage_in_a_table_that_it_would_not_have_read(db, megabytes):
    sql(db, f"INSERT INTO arrays VALUES ('filler', zeroblob({megabytes * 10**6}))")
    overwrite(db, "series")
    before = Path(db).read_bytes()
    assert "damaged" in refused(*WRITES[0].split(), "--db", db)
    assert Path(db).read_bytes() == before


def test_no_command_overwrites_a_run_or_makes_one_from_a_slip(db):
    before = Path(db).read_bytes()
    assert "already exists" in cli("run", "classroom", "--db", db).err
    assert "--db does not go with" in refused("debug", "classroom", "--db", db)
    assert "already exists" in refused("export", "--graph", db, "--db", db)
    assert "already exists" in ok("debug", db, stdin=f"save {db}\n")
    for command in [*READS, "refresh", "saved", "settings"]:
        assert "no database typo.db" in refused(*command.split(), "--db", "typo.db")
    assert "no database typo.db" in refused("diff", db, "typo.db")
    assert [path.name for path in Path().iterdir()] == [db]
    assert Path(db).read_bytes() == before


def test_a_failed_import_changes_no_setting(db):
    Path("bad.csv").write_text("user,domain,item,rating\na,hotel,x,9\n")
    before = ok("settings", "--db", db)
    assert "outside the scale" in refused("import", "bad.csv", "--db", db, "--set", "depth=3")
    assert ok("settings", "--db", db) == before


def test_what_is_beyond_a_limit_is_refused(sim):
    domains = table("a x 1").loc[[0] * 201].assign(domain=[f"d{n}" for n in range(201)])
    for call, cause in [
        (lambda: sim.join("x" * 501), "500 characters"),
        (lambda: sim.import_ratings(table(f"a {'x' * 501} 1")), "500 characters"),
        (lambda: sim.add_item("hotel", "h1", name="x" * 10_001), "10,000 characters"),
        (lambda: sim.import_ratings(domains), "the limit is 200"),
        (lambda: sim.configure(depth=7), "less than or equal to 6"),
        (lambda: sim.recommend("ana", "hotel", 100_001), "1 to 100,000"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
    assert (len(sim.ratings()), len(sim.domains)) == (95, 3)
