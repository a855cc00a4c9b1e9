"""The questions about two runs side by side."""

from pathlib import Path

import pytest
from helpers import example, refused
from tourtrust.common.errors import InputError
from tourtrust.inspector import diff
from tourtrust.inspector.web import two_runs
from tourtrust.inspector.web.two_runs import TwoRuns
from tourtrust.scenarios import Simulation


def run(db, *askers, **settings):
    Path(db).parent.mkdir(exist_ok=True)
    with example(db) as sim:
        sim.configure(method="cf", **settings)
        for user in askers:
            sim.recommend(user, "hotel")
    return Path(db)


def test_the_page_says_what_diff_says(monkeypatch):
    a = run("one/run.db", "ana", "ben", "ana")
    b = run("two/run.db", "ben", "ana", "chen", neighbours=1)
    both, found = TwoRuns([a, b]), diff(a, b)
    assert two_runs.names(both) == [str(a), str(b)]
    parting = two_runs.parting(both)
    assert [row["seq"] for row in parting["messages"]] == [row.seq for row in found.parting]
    assert parting["settings"]["rows"] == [("neighbours", "40", "1")]
    page = two_runs.pairs(both)
    assert {name: n for name, n in page["counts"].items() if n} == +found.lists
    assert (page["counts"]["only in A"], page["counts"]["only in B"]) == (1, 1)
    assert page["outcome"] == "different" and found.changes
    for row, change in zip(page["rows"], found.changes, strict=True):
        pair = two_runs.pair(both, row["number"])
        shown = [[(p["item"], p["prediction"]) for p in one["items"]] for one in pair["lists"]]
        assert (tuple(shown), pair["voters"]["count"]) == (change.items, len(change.neighbours))

    (alone,) = two_runs.pairs(both, user="CHEN")["rows"]
    assert two_runs.pair(both, alone["number"])["lists"][0] is None
    monkeypatch.setattr(two_runs, "PAGE", 1)
    assert two_runs.pairs(both, skip=99)["rows"] == page["rows"][-1:]


def test_equal_runs_part_when_one_goes_on():
    both = TwoRuns([run("a.db", "ana"), run("b.db", "ana")])
    assert two_runs.parting(both)["verdict"].startswith("The runs are the same")
    assert two_runs.pairs(both)["outcome"] == "the same"
    with Simulation("b.db") as sim:
        sim.recommend("ana", "hotel")
    ended, going_on = two_runs.parting(both)["messages"]
    assert (ended, going_on["sender"]) == (None, "user:ana")
    assert two_runs.pairs(both)["counts"]["only in B"] == 1


def test_bad_questions_and_commands_name_their_cause(db):
    assert two_runs.names(TwoRuns([Path(db)] * 2)) == [db, db]
    with pytest.raises(InputError, match="Only one run is open"):
        two_runs.parting(TwoRuns([Path(db)]))
    with pytest.raises(InputError, match="no pair of lists 0"):
        two_runs.pair(TwoRuns([Path(db)] * 2), 0)
    assert "no database nowhere.db" in refused("inspect", db, "nowhere.db")
    assert "--db does not go with" in refused("inspect", db, "--db", db)
