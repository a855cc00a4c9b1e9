from datetime import timedelta
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from helpers import KEY, case, cli, csv, log_of, ok, process, refused
from tourtrust.agents import Content, DomainAgent, handles
from tourtrust.scenarios import (
    InputError,
    Simulation,
    replay_ratings,
    resume_scenario,
    run_scenario,
)
from tourtrust.scenarios.script import BUNDLED

SMALL = {
    "demo": {"residents": 100},
    "classroom": {},
    "liar": {"residents": 100, "tourists": 3},
    "newcomer": {"newcomers": 3, "residents": 150, "regulars": 10},
    "growing-city": {"days": 0.5},
    "shilling": {"residents": 60},
    "taste-drift": {"days": 1, "users": 2, "residents": 100},
    "stale-trust": {"periods": "1,6", "days": 0.3, "residents": 30},
    "outage": {"hours": 1, "residents": 100},
    "replay": {"known": 0.997, "days": 0.1},
    "feedback-loop": {"days": 0.2, "per_hour": 3, "residents": 20},
    "new-place": {"days": 1, "residents": 50, "advice": "none,best"},
}


@pytest.mark.parametrize("name", BUNDLED)
def test_each_bundled_scenario_runs_and_leaves_its_results(name):
    out = ok("run", name, "--db", "a.db", *(f"--param={k}={v}" for k, v in SMALL[name].items()))
    assert "Simulated data" in out and "nan" not in out.split()
    assert Path("a-results/chart.png").read_bytes().startswith(b"\x89PNG")
    assert pd.read_csv("a-results/series.csv")["ratings"].iloc[-1] == len(csv(ok("export")))


def test_a_seed_gives_the_same_log_in_two_processes_and_another_seed_does_not():
    arguments = "run", "growing-city", "-p", "days=0.3", "--db"
    assert process(*arguments, "a.db").returncode == 0
    ok(*arguments, "b.db")
    ok(*arguments, "c.db", "--seed", 1)
    a, b, c = (ok("log", "--json", "--db", f"{name}.db") for name in "abc")
    assert a == b != c


def test_a_copy_of_a_bundled_scenario_runs_by_path_and_is_never_overwritten():
    ok("new", "mine.py", "--from", "classroom")
    assert "✓ ana distrusts dev" in ok("run", "mine.py", "--graphs", "--db", "a.db")
    assert "already exists" in refused("new", "mine.py")
    assert "already exists" in cli("run", "mine.py", "--db", "a.db").err
    edges = pd.read_csv("a-results/trust.csv")
    assert nx.read_graphml("a-results/trust.graphml").number_of_edges() == len(edges) > 0


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("sim.recommend('nobody', 'hotel')", 2, "no user 'nobody'"),
        ("sim.joyn('a')", 2, "AttributeError"),
        ("sim.join('a'", 2, "SyntaxError"),
        ("sim.expect(1 > 2, 'one exceeds two')", 1, "Expected that one exceeds two."),
    ],
)
def test_an_error_in_a_script_shows_the_users_own_line_and_none_of_ours(line, status, cause):
    Path("mine.py").write_text(f"def scenario(sim):\n    {line}\n")
    result = cli("run", "mine.py")
    assert result.status == status
    assert 'mine.py", line 2' in result.err and line in result.err and cause in result.err
    assert result.err.count("File ") == 1


def test_parameters_are_read_by_the_type_of_their_default():
    Path("mine.py").write_text(
        "def scenario(sim, n=1, on=True, xs=(1,), s='a'):\n    print([n, on, xs, s])"
    )
    assert "[0.5, False, [2, 3], '7']" in ok(
        "run", "mine.py", "-pn=0.5", "-pon=no", "-pxs=2,3", "-ps=7"
    )
    assert "parameter n cannot be 'many'" in refused("run", "mine.py", "-pn=many")
    assert "Did you mean 'xs'" in refused("run", "mine.py", "-pxss=1")


def test_breakpoint_stops_in_the_script():
    Path("mine.py").write_text(
        "def scenario(sim):\n    sim.join('a')\n    breakpoint()\n    pass\n"
    )
    assert "['a']" in process("run", "mine.py", input="p sim.users\nc\n").stdout


def test_actions_fall_due_in_order_among_the_refreshes(sim):
    seen, start = [], sim.now

    def note(what):
        seen.append((what, (sim.now - start) / timedelta(hours=1)))

    repeating = sim.every(2, note, "every")
    sim.at("10:30", note, "at")
    sim.after(2, note, "after")
    sim.after(5, repeating.cancel)
    sim.after(0.5, sim.rate, "ana", "hotel", "h1", 2)
    sim.advance(days=1)
    assert seen == [("at", 1.5), ("every", 2), ("after", 2), ("every", 4)]
    assert sim.messages(kind="Tick")["time"].max() == start + timedelta(hours=1)
    with pytest.raises(InputError, match="only moves forward"):
        sim.advance(hours=-1)


def test_forgetting_a_user_gives_the_world_without_them_and_keeps_the_history(sim):
    sim.rate("ben", "hotel", "only-bens", 5)
    sim.leave("ben", forget=True)
    without = Simulation(settings=sim.settings)
    without.import_ratings(case("ratings").query("user != 'ben'"))
    for user in without.users:
        ours, theirs = (one.recommend(user, "hotel").to_frame() for one in (sim, without))
        pd.testing.assert_frame_equal(ours, theirs)
    assert sim.history().query("user == 'ben'")["rating"].count() == 9
    with pytest.raises(InputError, match="has left"):
        sim.recommend("ben", "hotel")


class Ping(Content):
    text: str


class Watcher(DomainAgent):
    services = ("edges",)

    def setup(self):
        self.heard, self.patrols = [], 0

    def tickers(self):
        return {"patrol": 6}

    def patrol(self):
        self.patrols += 1

    @handles(Ping)
    def hear(self, ping):
        self.heard.append(ping.text)


def test_an_agent_of_ones_own_hears_ticks_subscribes_and_keeps_its_state(db):
    with Simulation(db) as sim:
        sim.add_agent("watcher@hotel", Watcher)
        sim.send("watcher@hotel", Ping("hello"))
        sim.rate("ana", "hotel", "h1", 1)
        sim.advance(days=1)
        assert len(sim.messages(receiver="watcher@hotel", kind="EdgesChanged")) == 2
    with pytest.raises(InputError, match="Watcher, and code is never loaded"):
        Simulation(db)
    with Simulation(db, plugins=[Watcher]) as sim:
        assert (sim.agent("watcher@hotel").heard, sim.agent("watcher@hotel").patrols) == (
            ["hello"],
            4,
        )


def test_a_replay_predicts_each_rating_before_learning_it_in_time_order():
    ratings = case("ratings").assign(time=lambda rows: 1e9 - 600 * rows.index)
    sim = Simulation()
    sim.track("cf")
    replay_ratings(sim, ratings)
    made = sim.predictions()
    assert made[KEY].equals(ratings[KEY][::-1].reset_index(drop=True))
    before_the_last = Simulation()
    before_the_last.import_ratings(ratings[1:])
    assert made["prediction"].iloc[-1] == pytest.approx(
        before_the_last.estimate(*ratings[KEY].iloc[0], "cf")[0]
    )
    assert made["time"].iloc[-1] - made["time"].iloc[0] == timedelta(minutes=10 * (len(made) - 1))
    assert sim.series()["mae_cf"].notna().any()


STOP = {"at": None, "bonus": 0}


def fragile(sim, users=6):
    for number in range(users):
        if number == STOP["at"]:
            raise KeyboardInterrupt
        sim.join(number)
        for item in "xyz":
            sim.rate(number, "d", item, sim.rng.integers(1, 5) + STOP["bonus"])
        sim.advance(minutes=40)


def test_an_interrupted_run_resumes_to_the_same_end_unless_the_script_changed(monkeypatch):
    unbroken = log_of(run_scenario(fragile, seed=3, users=8).sim)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setitem(STOP, "at", 4)
        run_scenario(fragile, "a.db", seed=3, users=8)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="no longer does"):
        patch.setitem(STOP, "bonus", 1)
        resume_scenario("a.db", fragile)
    assert len(csv(ok("export", "--db", "a.db"))) == 12
    with resume_scenario("a.db", fragile) as results:
        assert log_of(results.sim) == unbroken
        assert "<img" in results._repr_html_()
    assert "no unfinished" in refused("run", "--resume", "--db", "a.db")


def test_an_annotation_may_name_what_only_a_type_checker_imports():
    script = "def scenario(sim: Simulation, n: float = 1, m: Count = 1):\n    print([n, m])"
    Path("mine.py").write_text(script)
    assert "[2.0, 3]" in ok("run", "mine.py", "-p", "n=2", "-p", "m=3", "--db", "a.db")
