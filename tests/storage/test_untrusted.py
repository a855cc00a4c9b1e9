"""A database whose author has edited it runs none of their code, and misleads no kernel."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import ok, refused
from tourtrust.scenarios import Simulation
from tourtrust.storage.database import Database
from tourtrust.storage.repository import Repository
from tourtrust.storage.snapshots import Snapshot, load_snapshot


def execute(db, statement, *values):
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute(statement, values)


def part(packed, name):
    return dict(packed["parts"])[name]


def hotel(state):
    return dict(state["world"]["domains"])["hotel"]["ratings"]


def trust(state, attribute):
    """The first sub-domain's agent holds what the others only refer to."""
    return part(part(state["agents"]["trust@restaurant"], attribute), "paper")


def waiting(state):
    return part(state["agents"]["overall@hotel"], "waiting")["parts"][0][1]


def hold(state, attribute):
    state["agents"]["trust@hotel"]["parts"].append([attribute, 1])


def widen(graph):
    """To users who exist, but have no row in this sub-domain."""
    graph["size"] = 15


EDITS = {
    "item": (lambda s: hotel(s)["index"].fill(10**9), "out of range"),
    "negative": (lambda s: hotel(s)["index"].fill(-1), "out of range"),
    "count": (lambda s: hotel(s)["lengths"].fill(3), "do not add up"),
    "repeated": (lambda s: hotel(s)["index"].fill(0), "out of order"),
    "nan": (lambda s: hotel(s)["value"].fill(np.nan), "not a number"),
    "floats": (lambda s: hotel(s).update(index=hotel(s)["index"] * 1.0), "not integers"),
    "users": (lambda s: s["world"].update(users=["ana"]), "damaged"),
    "web": (lambda s: trust(s, "webs")["index"].fill(10**6), "out of range"),
    "wide web": (lambda s: widen(trust(s, "webs")), "more rows"),
    "reputation": (lambda s: trust(s, "reputation")["users"].fill(-5), "out of range"),
    "values": (lambda s: trust(s, "reputation").update(values=np.ones(1)), "do not match"),
    "callback": (lambda s: waiting(s).update(then="__setstate__"), "told to call"),
    "method": (lambda s: hold(s, "receive"), "is to hold 'receive'"),
    "wiring": (lambda s: hold(s, "unique_id"), "rewired"),
    "class": (lambda s: waiting(s).update({"$": "os.system"}), "'os.system'"),
    "plug-in": (lambda s: s.update(custom={"trust": "os.system"}), "never loaded"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_snapshot_is_refused_even_with_right_checksums(db, edit):
    with Simulation(db) as sim:
        sim.ask("ana", "hotel")
        sim.step()
    change, cause = EDITS[edit]
    with Repository(Database(db)) as repository:
        snapshot = load_snapshot(repository.database.connection)
        change(snapshot.state)
        repository.commit(Snapshot(*snapshot))
    assert cause in refused("recommend", "ana", "--domain", "hotel", "--db", db)
    assert cause in refused("debug", db, "--user", "ana", "--domain", "hotel")


def injected(content):
    return {"performative": "request", "sender": "clock", "receiver": "trust@hotel"} | {
        "content": content
    }


OBJECTS = {"$array": "AAAAAAAAAAA=", "as": ["|O", [1]]}
QUERY = {"user": "ana", "domain": "hotel", "method": "tdcdcars", "context": {}}


@pytest.mark.parametrize(
    ("kind", "data", "cause"),
    [
        ("close", {}, "no event called 'close'"),
        ("note", {"self": 1}, "damaged"),
        ("inject", injected({"$": "Tick", "behaviour": "remove"}), "told to call 'remove'"),
        ("inject", injected({"$": "Popen", "args": "touch ran"}), "'Popen'"),
        ("inject", injected(OBJECTS), "an array holds |O"),
        ("query", QUERY | {"n": 0}, "hold 0 items"),
        ("agent", {"name": "trust", "plugin": "evil.py", "source": ""}, "never loaded"),
        ("settings", {"changes": {"depth": 99}}, "depth cannot be 99"),
    ],
)
def test_an_added_event_is_refused(db, kind, data, cause):
    Path("evil.py").write_text("open('ran', 'w')")
    add = "INSERT INTO events SELECT max(id) + 1, 0, 0, 1, ?, ?, '' FROM events"
    execute(db, add, kind, json.dumps(data))
    assert cause in refused("recommend", "ana", "--domain", "hotel", "--db", db)
    assert cause in refused("debug", db, "--user", "ana", "--domain", "hotel")
    assert not Path("ran").exists()


def test_a_damaged_array_fails_its_checksum(db):
    execute(db, "UPDATE arrays SET data = zeroblob(length(data))")
    assert "checksum" in refused("recommend", "ana", "--domain", "hotel", "--db", db)
    assert len(ok("export", "--db", db).splitlines()) == 96  # the way to rescue the ratings


def test_a_trigger_never_fires(db):
    execute(db, "CREATE TRIGGER t AFTER INSERT ON events BEGIN DELETE FROM ratings; END")
    assert "trigger" in refused("join", "zed", "--db", db)
    assert len(ok("export", "--db", db).splitlines()) == 96


def test_a_saved_explanation_cannot_reach_into_attributes(db):
    with Simulation(db) as sim:
        answer = sim.recommend("ana", "hotel")
    with Repository(Database(db)) as repository:
        (block,) = lists = repository.database.lists
        ((seq, (saved, terms, table)),) = block.entries().items()
        lists.replace(block, {seq: (saved, terms.replace(b"eq. 5", b"{path.__class__}"), table)})
        repository.commit()
    past = answer[0].item, "--conversation", answer.conversation, "--db", db
    shown = ok("explain", "ana", "hotel", *past, "--json")
    assert "{path.__class__}" in shown and "<class" not in shown
