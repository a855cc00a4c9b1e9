"""`log`, `explain` and `diff`."""

import json
import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest
from helpers import COMMAND, cli, csv, example, ok, refused
from tourtrust.inspector import diff
from tourtrust.inspector.log.views import topic
from tourtrust.scenarios import Simulation, run_scenario
from tourtrust.storage.log import Log
from tourtrust.storage.repository import Repository


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run with a refresh, a lost message and an awkward name."""
    file = tmp_path_factory.mktemp("log") / "run.db"
    with example(file) as sim:
        sim.recommend("ana", "hotel")
        sim.join("=eve;\x1b[1m")
        sim.rate("=eve;\x1b[1m", "hotel", "h1", 2)
        sim.advance(hours=2)
        sim.suspend("shopping")
        sim.recommend("ben", "restaurant")
    return file


def logged(db, *arguments):
    return [json.loads(line) for line in ok("log", "--db", db, "--json", *arguments).splitlines()]


def asked(db, user):
    return logged(db, "--kind", "Recommend", "--user", user)[0]["conversation"]


def ends(message):
    return message["sender"], message["receiver"]


FILTERS = {
    "conversation": ("1", lambda m: m["conversation"] == 1),
    "user": ("an?", lambda m: m["user"] == "ana"),
    "agent": ("trust@*", lambda m: any(end.startswith("trust@") for end in ends(m))),
    "sender": ("clock", lambda m: m["sender"] == "clock"),
    "receiver": ("overall@hotel", lambda m: m["receiver"] == "overall@hotel"),
    "domain": ("shopping", lambda m: any(end.endswith("@shopping") for end in ends(m))),
    "performative": ("query", lambda m: m["performative"] == "query"),
    "kind": ("Trusted", lambda m: m["kind"] == "Trusted"),
    "text": ("rates LIKE", lambda m: "rates like" in m["summary"]),
    "since": ("10:00", lambda m: m["time"] >= "2025-01-06T10:00"),
    "until": ("2025-01-06T11:00", lambda m: m["time"] < "2025-01-06T11:00"),
}


@pytest.mark.parametrize("name", FILTERS)
def test_a_filter_and_its_negation_split_the_log(run, name):
    value, holds = FILTERS[name]
    matching, others = logged(run, f"--{name}", value), logged(run, f"--not-{name}", value)
    assert matching and others
    assert matching == [message for message in logged(run) if holds(message)]
    assert others == [message for message in logged(run) if not holds(message)]
    with Simulation(run, read_only=True) as sim:
        assert sim.messages(**{name: value})["seq"].tolist() == [m["seq"] for m in matching]


def test_filters_combine_and_limits_cut(run):
    found = logged(run, "--user", "ana", "--user", "ben", "--kind", "Recommend")
    assert [message["user"] for message in found] == ["ana", "ben"]
    assert (logged(run, "-n", 2), logged(run, "--last", 2)) == (logged(run)[:2], logged(run)[-2:])
    troubles = [(m["kind"], m["status"]) for m in logged(run, "--failures")]
    assert troubles == [("WhoIsSimilar", "lost"), ("Deadline", "delivered")]
    assert "No message matches" in cli("log", "--db", run, "--text", "zzz").err
    assert "Did you mean 'hotel'" in refused("log", "--db", run, "--domain", "hotle")


def test_views(run):
    everything, ben = logged(run), logged(run, "--user", "ben")
    table = ok("log", "--db", run)
    assert table.count(" → ") >= len(everything) and "\x1b" not in table
    assert "Monday 06 January 2025" in table and "◆ shopping is suspended" in table
    diagram = ok("log", "--db", run, "--conversation", asked(run, "ben"))
    assert [diagram.count("✗"), diagram.count("►") + diagram.count("◄")] == [1, len(ben) - 1]
    listed = ok("log", "--db", run, "--view", "conversations").splitlines()[1:]
    assert len(listed) == len({message["conversation"] for message in everything})
    assert f"{len(ben)} messages" in listed[-1] and "(2 went wrong)" in listed[-1]
    totals = [line.split() for line in ok("log", "--db", run, "--view", "totals").splitlines()[2:]]
    sent = Counter(message["sender"] for message in everything)
    assert {row[0]: int(row[1]) for row in totals}["trust@hotel"] == sent["trust@hotel"]
    assert sum(int(row[2]) for row in totals) == len(everything)
    full = ok("log", "--db", run, "--message", ben[-1]["seq"])
    assert full.startswith("◆ ben asks") and '"prediction"' in full


def test_exports(run):
    everything = logged(run)
    table = csv(ok("log", "--db", run, "--format", "csv"))
    assert table["seq"].tolist() == [message["seq"] for message in everything]
    assert "'=eve;\x1b[1m" in set(table["user"])
    mermaid = ok("log", "--db", run, "--format", "mermaid").splitlines()
    assert mermaid[0] == "sequenceDiagram"
    assert sum(not line.startswith("    participant") for line in mermaid[1:]) == len(everything)
    assert any(line.endswith("as user#58;#61;eve#59;#27;#91;1m") for line in mermaid)
    events = json.loads(ok("log", "--db", run, "--format", "trace"))["traceEvents"]
    phases, caused = Counter(e["ph"] for e in events), sum(bool(m["cause"]) for m in everything)
    assert [phases[phase] for phase in "Xsf"] == [len(everything), caused, caused]


def test_csv_for_a_terminal_holds_no_control_character(run, monkeypatch, capsys):
    from tourtrust.cli import main

    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    with pytest.raises(SystemExit):
        main(["log", "--db", str(run), "--format", "csv"])
    assert "\x1b" not in (out := capsys.readouterr().out) and "\\x1b[1m" in out


def test_follow_prints_a_run_as_it_goes_and_ends_with_it(db):
    command = [*COMMAND, "log", "--db", db, "--follow", "--last", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as follower:
        try:
            assert any("newcomer joins" in line for line in follower.stdout)
            with Simulation(db) as sim:
                sim.mark("lunch")
                sim.rate("ana", "hotel", "h1", 2)
                sim.run.repository.set_fact("finished", True)
            assert follower.wait(20) == 0
            mark, rating = follower.stdout.read().splitlines()
        finally:
            follower.kill()
    assert mark.endswith("◆ lunch") and rating.endswith("ana gives h1 a 2")


def test_a_past_conversation_is_explained_as_things_stood_then(db):
    with Simulation(db) as sim:
        items = [pick.item for pick in sim.recommend("newcomer", "hotel")]
        answer = sim.recommend("newcomer", "hotel", 1)
        then = [sim.estimate("newcomer", "hotel", item)[0] for item in items[:2]]
        sim.rate("newcomer", "hotel", items[-1], 1)
    past = "--conversation", answer.conversation, "--json", "--db", db
    listed, unlisted = (json.loads(ok("explain", "newcomer", "hotel", i, *past)) for i in items[:2])
    assert [listed["prediction"], unlisted["prediction"]] == pytest.approx(then)
    assert "ranked 2nd" in unlisted["verdict"] and "Not recommended" in unlisted["verdict"]
    now = json.loads(ok("explain", "newcomer", "hotel", items[0], "--json", "--db", db))
    assert now["prediction"] != pytest.approx(then[0])
    assert "ana → hana → ben" in ok("explain", "ana", "hotel", "--other", "ben", "--db", db)


def test_a_run_recorded_by_other_code_can_be_read_compared_and_explained(classroom, change_code):
    past = "--conversation", asked(classroom, "ana"), "--db", classroom
    before = ok("log", "--db", classroom), ok("explain", "ana", "hotel", "palace", *past)
    change_code()
    assert (ok("log", "--db", classroom), ok("explain", "ana", "hotel", "palace", *past)) == before
    assert "departs from the record" in refused("explain", "ana", "hotel", "inn", *past)
    ok("run", "classroom", "--db", "new.db", "--set", "method=tdcdcars")
    found = diff(classroom, "new.db")
    assert [row.sender for row in found.parting] == ["local@hotel"] * 2
    old, new = found.fields["similarity.top.ben"]
    assert new == pytest.approx(old / 2, abs=1e-6)


def test_diff_shows_lists_and_voters(db):
    for file, neighbours in (("a.db", 40), ("b.db", 1)):
        with example(file, neighbours=neighbours) as sim:
            sim.recommend("ana", "restaurant")
    result, found = cli("diff", "a.db", "b.db"), diff("a.db", "b.db")
    assert result.status == 1 and "Lists: 1 different" in result.out and "voter" in result.out
    assert found.settings == {"neighbours": (40, 1)} and found.parting[0].kind == "Recommended"
    assert "the run has ended" in cli("diff", db, "a.db").out
    assert "The runs are the same" in ok("diff", "a.db", "a.db")


def test_diff_in_python_loads_neither_numba_nor_mesa():
    code = "from tourtrust.inspector import diff\n"
    code += "import sys; print({'numba', 'mesa'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_diff_refuses_a_run_that_kept_no_messages(db):
    Simulation("quiet.db", log=False).close()
    assert "log=False" in refused("diff", "quiet.db", "quiet.db")


def test_diff_shows_a_parameter_that_has_the_name_of_a_setting():
    def script(sim, depth=1):
        sim.join(f"u{depth}")

    for depth in (1, 2):
        run_scenario(script, f"{depth}.db", depth=depth).sim.close()
    assert diff("1.db", "2.db").settings == {"-p depth": (1, 2)}


def test_an_e_mail_address_names_no_sub_domain():
    row = SimpleNamespace(kind="Note", summary="Hello", receiver="user:a@example.org")
    assert topic(row) == "Hello"


def test_json_is_ascii_and_holds_what_the_log_does(sim):
    sim.join("é\x9b😀")
    sim.fork("w.db").close()
    assert ok("log", "--db", "w.db", "--json").isascii()
    with Repository.read("w.db") as repository:
        log = Log(repository)
        assert logged("w.db") == [log.as_dict(row) for row in log.rows(log.where())]
