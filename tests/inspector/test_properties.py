"""What must hold of any run, wherever the debugger stands."""

import math

import pytest
from helpers import example
from hypothesis import given
from hypothesis import strategies as st
from tourtrust.agents.platform.agent import save_agent
from tourtrust.agents.sniffer import log_row
from tourtrust.inspector import Debugger
from tourtrust.methods.registry import METHODS
from tourtrust.scenarios import NoAnswer, Simulation
from tourtrust.storage.arrays import to_json

USERS = st.sampled_from(["ana", "ben", "chen", "newcomer"])
ACTIONS = st.lists(
    st.tuples(st.just("rate"), USERS, st.sampled_from(["h1", "h2", "h9"]), st.integers(1, 5))
    | st.tuples(st.just("recommend"), USERS, st.sampled_from(["cf", "tdcdcars"]))
    | st.tuples(st.sampled_from(["advance", "drop", "delay", "interleave"])),
    min_size=2,
    max_size=7,
)


def lived(actions):
    sim = example()
    for kind, *values in actions:
        if kind == "rate":
            sim.rate(values[0], "hotel", *values[1:])
        elif kind == "recommend":
            try:
                sim.recommend(values[0], "hotel", 3, values[1])
            except NoAnswer:
                continue
        elif kind == "advance":
            sim.advance(hours=1)
        elif kind == "drop":
            sim.drop(probability=0.2, times=3)
        elif kind == "delay":
            sim.delay(1.5, sender="trust@*", times=2)
        else:
            sim.ask("ana", "hotel")
            sim.step()
            sim.rate("ben", "hotel", "h1", 1)
    return sim


def state(debugger):
    """Each agent is saved by itself, because which of them share an object is not state."""
    system = debugger.sim.system
    agents = {name: save_agent(agent) for name, agent in system.platform.agents.items()}
    return debugger.seq, to_json(system.state() | {"agents": agents})


@given(ACTIONS, st.integers(1, 120), st.integers(1, 60), st.booleans())
def test_n_steps_and_n_back_restore_the_same_state(actions, start, n, checkpoint):
    with lived(actions) as sim, Debugger(sim) as debugger:
        if checkpoint:  # as a longer run would have made by itself
            debugger.goto(start // 2)
            debugger.timeline._checkpoint()
        debugger.goto(start)
        before = state(debugger)
        taken = debugger.step(n).seq - before[0]
        after = state(debugger)
        debugger.back(taken)
        assert state(debugger) == before
        debugger.step(taken)
        assert state(debugger) == after


@given(ACTIONS)
def test_stepping_gives_the_messages_of_a_free_run(actions):
    with lived(actions) as sim, Debugger(sim) as debugger:
        debugger.follow_code()  # so that nothing comes from the record but its events
        stepped = [
            log_row(delivery, debugger.sim.world.users)
            for delivery in iter(debugger.timeline.step, None)
        ]
        log = debugger.timeline.log
        assert list(map(tuple, stepped)) == list(map(tuple, log.rows(log.where())))


@given(ACTIONS, st.integers(1, 120), st.sampled_from(["rate", "configure", "ask"]))
def test_a_saved_fork_holds_the_messages_that_the_debugger_showed(
    tmp_path_factory, actions, start, what
):
    file = tmp_path_factory.mktemp("fork") / "fork.db"
    with lived(actions) as sim, Debugger(sim) as debugger:
        debugger.goto(max(start, debugger.continue_().seq - 30))
        {
            "rate": lambda: debugger.rate("ana", "hotel", "h2", 1),
            "configure": lambda: debugger.configure(web_size=2),
            "ask": lambda: debugger.ask("ben", "hotel", method="tcdcars"),
        }[what]()
        shown = [debugger.timeline.row(seq).hash for seq in range(1, debugger.continue_().seq)]
        debugger.save(file)
    with Simulation(file, read_only=True) as saved:
        assert saved.messages()["hash"].tolist() == shown


def test_going_back_starts_from_a_stored_snapshot_and_not_from_the_beginning(monkeypatch):
    monkeypatch.setattr("tourtrust.storage.snapshots.SECONDS_APART", 0)
    with example("long.db") as sim:
        for _ in range(4):
            for _ in range(20):
                sim.recommend("ana", "hotel")
            sim.run.commit(snapshot=True)
        total = sim.system.platform.delivered
    with Debugger("long.db", at_end=True) as debugger:
        steps, step = [], debugger.timeline.step
        monkeypatch.setattr(debugger.timeline, "step", lambda: steps.append(1) or step())
        assert debugger.back().seq == total
        assert 0 < len(steps) < total / 3


@pytest.mark.parametrize("method", list(METHODS))
def test_explanations_add_up_to_the_prediction(sim, method):
    for user in ("ana", "chen", "newcomer"):
        for item in sim.items("hotel")["item"]:
            why = sim.explain(user, "hotel", item, method)
            total = why.base + math.fsum(term.contribution for term in why.terms)
            assert total == pytest.approx(sim.estimate(user, "hotel", item, method)[0], abs=1e-9)
            assert "other" not in {term.kind for term in why.terms}  # the term for a remainder
