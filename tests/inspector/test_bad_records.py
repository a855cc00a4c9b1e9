"""Whatever is wrong with a record, each move and each view ends, and in words."""

import gzip
import re
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest
from helpers import ROOT, cli, example, ok, refused
from hypothesis import given, settings
from hypothesis import strategies as st
from tourtrust.common.errors import InputError
from tourtrust.inspector.web import conversations, lists, overview, replayed
from tourtrust.methods.registry import METHODS, TDCDCARS, register
from tourtrust.simulation.timeline import Timeline
from tourtrust.storage.log import Log
from tourtrust.storage.repository import Repository

MOVES = [
    "continue", "where", "list", "next", "step 3", "back", "break Recommend", "rc", "where", "next",
    "hood", "answer", "explain h3", "pair ana ben hotel", "continue", "watch seq", "continue",
    "clear", "goto 9999", "rate ana hotel h1 1", "next", "fork", "continue", "back", "where",
]  # fmt: skip
MOST_STEPS = 20_000

EDITS = [
    "DELETE FROM envelopes WHERE seq = :seq",
    "DELETE FROM envelopes WHERE seq BETWEEN :seq AND :seq + 20",
    "UPDATE envelopes SET seq = seq + 50000 WHERE seq >= :seq",
    "UPDATE envelopes SET cause = seq WHERE seq >= :seq",
    "UPDATE envelopes SET cause = seq + 1 WHERE seq = :seq",
    "UPDATE envelopes SET event = 999 WHERE seq >= :seq",
    "UPDATE envelopes SET conversation = 1 WHERE seq >= :seq",
    "UPDATE message_blocks SET data = substr(data, 2) WHERE first >= :seq - 30",
    "DELETE FROM list_blocks",
    "DELETE FROM routes WHERE id = :event",
    "UPDATE envelopes SET time = 1e17 WHERE seq = :seq",
    "DELETE FROM events WHERE id = :event",
    "DELETE FROM events WHERE id >= :event",
    "UPDATE events SET id = 99 WHERE id = :event",
    'UPDATE events SET "after" = 5000, quiet = 0 WHERE id = :event',
    'UPDATE events SET "after" = 0, quiet = 0 WHERE id >= :event',
    "UPDATE snapshots SET seq = :seq",
]


def edit(db, sql, **values):
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute(sql, values)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    file = tmp_path_factory.mktemp("sound") / "sound.db"
    with example(file) as sim:
        for user in ("ana", "ben"):
            sim.rate(user, "hotel", "h1", 3)
            sim.recommend(user, "hotel")
    return file


@pytest.fixture(autouse=True)
def no_spinning(monkeypatch):
    step = Timeline.step

    def counted(timeline):
        timeline.steps = getattr(timeline, "steps", 0) + 1
        if timeline.steps > MOST_STEPS:
            pytest.fail("The debugger spins.")
        return step(timeline)

    monkeypatch.setattr(Timeline, "step", counted)


def look_at_everything(db, seq):
    session = cli("debug", db, stdin="\n".join([f"goto {seq}", "where", "goto 1", *MOVES]) + "\n")
    assert session.status in (0, 2)
    assert not re.search(r"\*\*\* \w+(Error|Iteration)", session.out), session.out
    for options in (["--message", seq], ["--view", "diagram"], ["--view", "conversations"], []):
        assert cli("log", "--db", db, *options).status in (0, 2)
    replay = replayed.Replay(db, [], lambda: False)
    with replay.log.repository as record:
        log = Log(record)
        questions = [
            lambda: overview.overview(log),
            lambda: overview.moments(log, "ana", seq),
            lambda: conversations.page(log, since=log.last_time()),
            lambda: replayed.trust(replay, at=seq),
        ]
        for n in (saved["conversation"] for saved in lists.recent(log)):
            questions += [
                lambda n=n: conversations.conversation(log, n),
                lambda n=n: lists.recommendation(log, n),
                lambda n=n: replayed.neighbourhood(replay, n),
                lambda n=n: replayed.compare(replay, n, "cf"),
            ]
        for question in questions:
            with suppress(InputError):
                question()
        replay.forget()
    return session.out


@pytest.mark.parametrize("sql", EDITS)
def test_an_edited_record_ends_in_messages(sound, sql):
    shutil.copy(sound, "bad.db")
    with Repository.read(sound) as record:
        seq = Log(record).last_seq() - 3
    edit("bad.db", sql, seq=seq, event=4)
    look_at_everything("bad.db", seq)


@settings(max_examples=10)
@given(
    st.lists(st.tuples(st.sampled_from(EDITS), st.integers(1, 90), st.integers(1, 6)), max_size=2)
)
def test_any_mix_of_edits_ends_in_messages(sound, tmp_path_factory, edits):
    db, seq = shutil.copy(sound, tmp_path_factory.mktemp("bad") / "bad.db"), 1
    for sql, seq, event in edits:
        with suppress(sqlite3.IntegrityError):
            edit(db, sql, seq=seq, event=event)
    look_at_everything(db, seq)


def test_a_record_that_four_threads_wrote_at_once_with_release_0_1_0():
    packed = ROOT / "tests/cases/databases/0.1.0/threads.db.gz"
    Path("threads.db").write_bytes(gzip.decompress(packed.read_bytes()))
    assert "departs from the record at message 93" in look_at_everything("threads.db", 300)


def test_continue_stops_where_both_the_replay_and_the_record_lack_a_message(sound):
    shutil.copy(sound, "bad.db")
    with Repository.read(sound) as record:
        log = Log(record)
        last_query, last = list(record.events())[-1], log.last_seq()
    edit("bad.db", "DELETE FROM snapshots")
    edit("bad.db", "DELETE FROM events WHERE id = :id", id=last_query.id)
    edit("bad.db", "DELETE FROM envelopes WHERE seq > :a AND seq < :b", a=last_query.after, b=last)
    out = ok("debug", "bad.db", stdin="continue\nfork\ncontinue\n")
    assert re.search(r"The record is damaged: message \d+ is missing", out)
    assert "[fork] The end" in out


def test_a_cause_that_loops_is_named(sound):
    shutil.copy(sound, "bad.db")
    edit("bad.db", "UPDATE envelopes SET cause = seq WHERE seq = 20")
    cause = "message 20 cannot have been caused by message 20"
    assert cause in refused("log", "--db", "bad.db", "--message", 20)
    assert cause in ok("debug", "bad.db", stdin="goto 20\nwhere\n")


@pytest.mark.parametrize("stages", [{"trust": lambda overlap, _: overlap.count / 2}, {}])
def test_a_replay_without_the_runs_own_method_asks_for_its_script(stages):
    register(TDCDCARS.variant("mine", **stages))
    with example("own.db") as sim:
        sim.recommend("ana", "hotel", method="mine")
    del METHODS["mine"]
    out = ok("debug", "own.db", stdin="break Recommended\nwatch len(sim.users)\nc\nc\nc\n")
    assert re.search(r"\*\*\* .*mine.*--script", " ".join(out.split()))


def test_the_views_bear_a_clock_that_was_set_back(sound):
    shutil.copy(sound, "back.db")
    month = 30 * 24 * 3_600_000
    with Repository.read(sound) as record:
        turn, start = Log(record).event(5), record.fact("start")["time"]
    edit("back.db", "UPDATE events SET kind = 'set_clock' WHERE id = 5")
    edit("back.db", "UPDATE events SET time = time - :by WHERE id > 5", by=month)
    edit(
        "back.db", "UPDATE envelopes SET time = time - :by WHERE seq > :at", by=month, at=turn.after
    )
    with Repository.read("back.db") as record:
        log = Log(record)
        assert log.first_at(start).seq == 1
        assert log.first_at(start + month) is None
        found = overview.overview(log)
        points = [point for lane in found["activity"].values() for point in lane]
        assert len(found["activity"]["queries"]) == 2
        assert all(found["span"][0] <= point[0] <= found["span"][1] for point in points)
        assert overview.run(log)["start"] <= overview.run(log)["end"]
