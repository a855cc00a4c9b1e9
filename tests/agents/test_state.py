import itertools

import pandas as pd
import pytest
from helpers import KEY, PAPER, example, log_of
from hypothesis import given
from hypothesis import strategies as st
from tourtrust.agents.sniffer import log_row
from tourtrust.scenarios import Simulation
from tourtrust.simulation.vetting import system_at

USERS, DOMAINS, ITEMS = "abcdef", ["hotel", "shop"], "vwxyz"
ratings = st.tuples(
    st.sampled_from(USERS),
    st.sampled_from(DOMAINS),
    st.sampled_from(ITEMS),
    st.sampled_from([1, 2.7, 3, 4, 5]),
)
actions = st.one_of(ratings, ratings, ratings, ratings.map(lambda row: row[:3]), st.just("hour"))


@given(st.lists(actions, min_size=30, max_size=90), st.randoms())
def test_any_history_ends_like_a_fresh_import_in_any_order(actions, random):
    settings = {"neighbours": 2, "web_size": 2, "method": "tdcdcars"}
    lived, fresh, current = Simulation(settings=settings), Simulation(settings=settings), {}
    for user in USERS:
        lived.join(user)
    for action in actions:
        if action == "hour":
            lived.advance(hours=1)
        elif len(action) == 4:
            lived.rate(*action)
            current[action[:3]] = action[3]
        elif current.pop(action, None):
            lived.retract(*action)
    lived.refresh()
    rows = [(*key, rating) for key, rating in current.items()]
    random.shuffle(rows)
    fresh.import_ratings(pd.DataFrame(rows, columns=[*KEY, "rating"]))
    for user in reversed(USERS):
        fresh.join(user)
    for user, domain, method in itertools.product(USERS, fresh.domains, [*PAPER, "adaptive"]):
        ours, theirs = (
            sim.recommend(user, domain, method=method).to_frame() for sim in (lived, fresh)
        )
        pd.testing.assert_frame_equal(ours, theirs, atol=1e-9)


def busy(sim):
    """Post several overlapping conversations, with faults, timers and chance in them."""
    sim.drop(sender="remote@*", probability=0.4)
    sim.delay(1, sender="trust@*", probability=0.5)
    with sim.paused():
        sim.join("zed", near=(1, 2))
        sim.rate("ana", "hotel", "h1", 5)
        for user in ("ana", "ben", "newcomer"):
            sim.ask(user, "hotel")
        sim.advance(hours=3)
    return sim


@pytest.fixture(scope="module")
def unbroken():
    sim = busy(example())
    sim.settle()
    assert {"dropped", "delivered"} <= set(sim.messages()["status"])
    return log_of(sim)


@given(steps=st.integers(0, 90))
def test_a_fork_at_any_message_goes_on_like_the_unbroken_run(unbroken, steps):
    sim = busy(example())
    for _ in range(steps):
        sim.step()
    for one in (sim.fork(), sim):
        one.settle()
        assert log_of(one) == unbroken


@pytest.mark.parametrize("steps", [0, 7, 31, 52, 70])
def test_a_file_closed_between_two_messages_goes_on_like_the_unbroken_run(unbroken, steps):
    with busy(example("a.db")) as sim:
        for _ in range(steps):
            sim.step()
    with Simulation("a.db") as sim:
        sim.settle()
        assert log_of(sim) == unbroken


@given(st.lists(st.integers(0, 25), min_size=4, max_size=4))
def test_the_recorded_events_alone_give_the_same_messages(steps):
    sim = busy(example())
    for count, meddle in zip(steps, ["rate", "drop", "advance", "ask"], strict=True):
        for _ in range(count):
            sim.step()
        with sim.paused():
            if meddle == "rate":
                sim.rate("ben", "hotel", "h2", 1)
            elif meddle == "advance":
                sim.advance(hours=1)
            elif meddle == "ask":
                sim.ask("chen", "shopping")
            elif sim.pending and not sim.run.system.platform.protects(sim.pending[0]):
                sim.drop_next()
    sim.settle()
    recorded, repository = sim.messages(), sim.run.repository
    system = system_at(repository, None, {})
    again = system.replay(map(repository.with_rows, repository.events()))
    rows = [log_row(delivery, system.world.users) for delivery in again]
    assert [(row.status, row.hash) for row in rows] == list(
        zip(recorded["status"], recorded["hash"], strict=True)
    )


def test_a_fork_leaves_the_original_alone(sim):
    before = sim.recommend("ana", "hotel").items
    fork = sim.fork("fork.db")
    fork.rate("ana", "hotel", before[0].item, 1)
    assert sim.recommend("ana", "hotel").items == before != fork.recommend("ana", "hotel").items
    fork.close()
    assert len(Simulation("fork.db").ratings()) == len(sim.ratings()) + 1
