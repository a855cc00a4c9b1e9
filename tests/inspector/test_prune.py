import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from helpers import cli, example, ok, refused, table
from hypothesis import given, settings
from hypothesis import strategies as st
from tourtrust.common.errors import InputError
from tourtrust.inspector import Debugger
from tourtrust.inspector.web import conversations, overview, replayed
from tourtrust.scenarios import Simulation, run_scenario
from tourtrust.simulation.pruning import prune
from tourtrust.storage.log import Log

DAYS = 6
MIDDLE, FAR = "2025-01-09", "2040-01-01"


def live(sim):
    for day in range(DAYS):
        sim.rate("ana", "hotel", "h1", day % 5 + 1)
        for user in ("ana", "ben", "chen"):
            sim.recommend(user, "hotel")
        sim.advance(days=1)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    file = tmp_path_factory.mktemp("whole") / "whole.db"
    with example(file) as sim:
        sim.rate("ben", "hotel", "h1", 2)
        sim.retract("ben", "hotel", "h1")
        sim.leave("newcomer")
        live(sim)
    return file


@pytest.fixture
def old(whole):
    return shutil.copy(whole, "old.db")


def dump(db):
    with closing(sqlite3.connect(db)) as connection:
        return list(connection.iterdump())


def future(db):
    """What a world says and logs from now on."""
    with Simulation(db) as sim:
        last = sim.system.platform.delivered
        sim.rate("chen", "hotel", "h1", 1)
        sim.import_ratings(table("ana h1 2", "hotel").assign(time="2025-01-07T12:00"))
        sim.advance(days=1)
        answers = [sim.recommend("ana", "hotel", method=m) for m in ("tdcdcars", "adaptive")]
        log = sim.messages().query(f"seq > {last}")[["seq", "conversation", "event", "hash"]]
        return answers, log.to_numpy().tolist(), sim.ratings().to_csv(), sim.users


@settings(max_examples=10)
@given(st.lists(st.floats(0, DAYS + 1), min_size=1, max_size=2), st.booleans())
def test_pruning_changes_nothing_that_comes_later(whole, tmp_path_factory, days, history):
    folder = tmp_path_factory.mktemp("pruned")
    kept, pruned = (shutil.copy(whole, folder / name) for name in ("kept.db", "pruned.db"))
    for keep in days:
        prune(pruned, keep_days=keep, history=history)
    assert future(pruned) == future(kept)
    with Debugger(pruned) as debugger:  # every message that is left is checked by a replay
        for _ in iter(debugger.timeline.step, None):
            pass
        assert debugger.seq == debugger.timeline.log.last_seq() + 1


def test_the_old_goes_the_rest_stays_and_the_file_shrinks(old, whole):
    out = ok("prune", "--before", MIDDLE, "--db", old)
    assert "9 saved lists" in out and "before 2025-01-09 00:00 Asia/Kolkata" in out
    assert Path(old).stat().st_size < whole.stat().st_size
    assert f"to {Path(old).stat().st_size / 1e6:.2f} MB" in out
    with Simulation(old, read_only=True) as sim, Simulation(whole, read_only=True) as before:
        late = before.messages(since=MIDDLE)
        assert sim.messages().tail(len(late)).reset_index(drop=True).equals(late)
        assert sim.messages(until="2025-01-08").empty
        assert sim.history().equals(before.history())
    assert "nothing to drop" in ok("prune", "--before", MIDDLE, "--db", old)


def test_history_keeps_what_counts_and_what_imports_consult(old, whole):
    assert prune(old, FAR, history=True).rows["ratings"] == DAYS
    with Simulation(old, read_only=True) as sim, Simulation(whole, read_only=True) as before:
        assert sim.ratings().equals(before.ratings())
        given = sim.history().query("item == 'h1' and event > 1")
        pairs = given.set_index("user")["rating"]
        assert pairs["ana"] == 1 and pd.isna(pairs["ben"])
        kinds = [event.kind for event in sim.run.repository.events()]
    assert kinds == ["import", "join", "rate", "leave", "rate", "advance"]


def test_history_keeps_the_imported_rows_that_could_come_back_to_harm():
    export = table("a dated 1, a tagged 1, a undated 1, b dated 2")
    export["time"] = ["2024-01-01", "2024-01-01", None, "2024-01-01"]
    export["mood"] = [None, "glad", None, None]
    with Simulation("w.db") as sim:
        sim.import_ratings(export, context=["mood"])
        for item in ("dated", "tagged", "undated"):
            sim.rate("a", "d", item, 5)
    assert prune("w.db", FAR, history=True).rows["ratings"] == 1
    with Simulation("w.db") as sim:
        assert sim.history().query("rating == 1")["item"].tolist() == ["tagged", "undated"]


def test_a_dry_run_counts_the_same_and_changes_nothing(old):
    before = dump(old)
    assert "Would drop" in ok("prune", "--keep-days", 2, "--dry-run", "--db", old)
    planned = prune(old, keep_days=2, history=True, dry_run=True)
    assert dump(old) == before
    assert prune(old, keep_days=2, history=True).rows == planned.rows


def test_a_failure_halfway_drops_nothing(old, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    before = dump(old)
    monkeypatch.setattr("tourtrust.storage.pruning._drop_unlisted_arrays", fail)
    assert cli("prune", "--before", MIDDLE, "--history", "--db", old).status == 130
    assert dump(old) == before


def test_days_are_counted_back_from_the_real_time_in_a_world_that_follows_it(old):
    simulated = prune(old, keep_days=30, dry_run=True)
    with closing(sqlite3.connect(old)) as connection, connection:
        real = "json_set(value, '$.clock', 'real')"
        connection.execute(f"UPDATE facts SET value = {real} WHERE name = 'settings'")
    assert not simulated.rows
    assert prune(old, keep_days=30, dry_run=True).rows["recommendations"] == 3 * DAYS


def test_mistakes(old):
    assert "either --before" in refused("prune", "--db", old)
    assert "either --before" in refused("prune", "--db", old, "--before", FAR, "--keep-days", 1)
    assert "which day" in refused("prune", "--db", old, "--before", "10:00")
    assert "not a time" in refused("prune", "--db", old, "--before", "May")
    with pytest.raises(InputError, match="no database"):
        prune("none.db", FAR)
    assert not Path("none.db").exists()
    with Simulation(old), pytest.raises(InputError, match="already open"):
        prune(old, FAR)


@pytest.mark.parametrize("before", [MIDDLE, FAR])
def test_every_command_works_or_says_what_was_pruned(old, whole, before):
    with Simulation(old, read_only=True) as sim:
        first = int(sim.saved_lists()["conversation"].min())
    prune(old, before, history=True)
    db = "--db", old
    assert "were pruned" in cli("log", *db).err
    for command in (
        ["log", "--message", 3],
        ["log", "--conversation", first],
        ["debug", "--conversation", first],
        ["explain", "ana", "hotel", "h3", "--conversation", first],
    ):
        assert "was pruned" in refused(*command, *db)
    for command in (
        ["saved"],
        ["export"],
        ["export", "--history"],
        ["explain", "ana", "hotel", "h3"],
    ):
        ok(*command, *db)
    typed = "next\nhood\nrate ana hotel h1 4\nnext\nb Recommend\nrc\nrc\nwhere\ngoto 1\nback\n"
    out = ok("debug", *db, "--user", "ana", "--domain", "hotel", stdin=typed)
    assert "***" not in out and "can be replayed from message" in out
    assert "was pruned" in ok("debug", *db, stdin="save copy.db\n").partition("***")[2]
    compared = cli("diff", whole, old)
    assert compared.status == (2 if before == FAR else 0)
    assert "were pruned" in compared.out + compared.err
    replay = replayed.Replay(Path(old), [], lambda: False)
    with replay.log.repository as record:
        log = Log(record)
        assert overview.run(log)["messages"] >= log.pruned > 0
        overview.overview(log)
        for moment in overview.moments(log, "ana"):
            assert replayed.trust(replay, "ana", at=moment["seq"])["joined"]
        for row in conversations.page(log, since=0)["rows"]:
            assert conversations.conversation(log, row["conversation"])["messages"]
        replay.forget()


def test_a_run_of_other_code_is_replayed_from_its_next_snapshot(old, change_code):
    with Simulation(old, read_only=True) as sim:
        late = len(sim.messages(since=MIDDLE))
    change_code()
    assert "The debugger will start at message" in ok("prune", "--before", MIDDLE, "--db", old)
    with Simulation(old) as sim:
        assert len(sim.messages(since=MIDDLE)) == late
        sim.recommend("ana", "hotel")
    with Debugger(old) as debugger:
        assert debugger.timeline.first > debugger.timeline.log.pruned + 1


def test_a_world_without_a_log_loses_its_old_lists():
    with Simulation("quiet.db", settings={"method": "tdcdcars"}, log=False) as sim:
        sim.import_ratings(table("ana h1 5, ben h1 4, ben h2 3, chen h2 1", "hotel"))
        live(sim)
    kept = shutil.copy("quiet.db", "kept.db")
    assert prune("quiet.db", MIDDLE).rows["recommendations"] == 9
    assert future("quiet.db") == future(kept)


def test_a_pruned_scenario_cannot_be_resumed():
    def cut_short(sim):
        """Does it stop?"""
        sim.join("ana")
        sim.advance(days=1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_scenario(cut_short, "short.db")
    prune("short.db", FAR)
    assert "was pruned" in refused("run", "--resume", "--db", "short.db")
