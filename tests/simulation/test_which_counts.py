"""One rule says which of two ratings counts, and overlapping exports add up to the last."""

import numpy as np
import pandas as pd
import pytest
from helpers import KEY, table
from hypothesis import given, settings
from hypothesis import strategies as st
from tourtrust.evaluation import load
from tourtrust.scenarios import Simulation, replay_ratings

COLUMNS = [*KEY, "rating", "time", "tags"]
YEARS = [f"{year}-01-01" for year in range(2021, 2025)]


def rows(times):
    return st.tuples(
        st.sampled_from("ab"),
        st.just("d"),
        st.sampled_from("xy"),
        st.sampled_from([1, 3, 5]),
        st.sampled_from(times),
        st.sampled_from(["", "rain", "sun"]),
    )


def frame(rows):
    return pd.DataFrame(rows, columns=COLUMNS)


def counting(ratings):
    return sorted(ratings[[*KEY, "rating"]].astype(object).itertuples(index=False, name=None))


def imported(*tables):
    sim = Simulation(settings={"method": "cf"})
    for one in tables:
        sim.import_ratings(frame(one))
    assert all(sim.world.domain(d).rating(u, i) == r for u, d, i, r in counting(sim.ratings()))
    return sim


def tagged(sim):
    domain = sim.world.domain("d")
    names = domain.users.ids, domain.items.ids
    return {(names[0][u], names[1][i], tags): r for (u, i, tags), r in domain.tagged.items()}


@settings(max_examples=60)
@given(st.lists(rows([None, *YEARS]), min_size=1, max_size=8))
def test_import_evaluate_and_replay_keep_the_same_rating(history):
    lived = Simulation(settings={"method": "cf"})
    replay_ratings(lived, frame(history), days=1)
    kept = counting(imported(history).ratings())
    assert counting(load(frame(history)).ratings) == kept == counting(lived.ratings())


def test_a_row_without_a_time_replaces_a_timed_one_before_it():
    history = [("a", "d", "x", 1, YEARS[0], ""), ("a", "d", "x", 5, None, "")]
    assert imported(history).ratings()["rating"].tolist() == [5]


@settings(max_examples=60)
@given(st.data(), st.sampled_from([[None], YEARS]), st.booleans())
def test_growing_exports_equal_the_last_alone(data, times, newest_first):
    history = data.draw(st.lists(rows(times), min_size=2, max_size=10))
    ends = sorted({*data.draw(st.lists(st.integers(1, len(history)), max_size=4)), len(history)})
    exports = [history[:end][:: -1 if newest_first else 1] for end in ends]
    many, once = imported(*exports), imported(exports[-1])
    assert counting(many.ratings()) == counting(once.ratings())
    assert len(many.history()) == len(once.history())
    assert tagged(many) == tagged(once)


@settings(max_examples=40)
@given(st.lists(rows([None]), min_size=2, max_size=8))
def test_exports_of_the_present_state_equal_the_last_alone(changes):
    state, exports = {}, []
    for number, row in enumerate(changes):
        state[row[:3]] = row
        state[number] = (f"u{number}", "d", "z", 3, None, "")
        exports.append(list(state.values()))
    assert counting(imported(*exports).ratings()) == counting(frame(exports[-1]))


def test_a_growing_export_does_not_grow_the_effect_of_a_context():
    rng = np.random.default_rng(0)
    rain = rng.random(600) < 0.3
    export = pd.DataFrame({"user": rng.integers(60, size=600), "item": rng.integers(30, size=600)})
    export = export.assign(
        rating=rng.integers(3, 6, 600) - 2 * rain, tags=np.where(rain, "rain", "")
    )
    many, once = Simulation(), Simulation()
    for end in range(100, 601, 100):
        summary = many.import_ratings(export[:end], domain="d")
    once.import_ratings(export, domain="d")
    assert "500 ratings that the world already has" in str(summary)
    wet = [sim.estimate(1, "d", 2, tags="rain")[0] for sim in (many, once)]
    assert wet[0] == pytest.approx(wet[1]) and wet[0] < once.estimate(1, "d", 2)[0] - 1


def test_a_time_in_the_future_stamps_nothing_else_and_the_later_act_wins():
    sim = Simulation()

    def arrive(rating, time):
        sim.import_ratings(table(f"a x {rating}").assign(time=time))
        return sim.world.domain("d").rating("a", "x")

    assert [arrive(1, "2062-01-02"), arrive(2, "2062-01-01"), arrive(3, "2062-01-02")] == [1, 1, 3]
    sim.rate("a", "d", "x", 4)
    assert sim.history()["time"].iloc[-1] == sim.now
    assert [arrive(5, "2024-12-31"), arrive(2, "2025-01-07")] == [4, 2]


@pytest.mark.parametrize("time", [None, "2020-01-01", "2030-01-01"])
def test_a_longer_export_undoes_nothing_that_users_did(time):
    export = table("a x 1, b x 1, c x 1, c y 1, d x 1").assign(time=time)
    trust = pd.DataFrame({"user": ["a", "c", "b"], "other": ["b", "a", "a"]})
    sim = Simulation()
    sim.import_ratings(export[:3])
    sim.import_trust(trust[:2])
    sim.rate("a", "d", "x", 5)
    sim.trust("a", "b", 0)
    sim.retract("b", "d", "x")
    sim.leave("c", forget=True)
    assert "2 ratings left out, by users who were forgotten" in str(sim.import_ratings(export))
    assert counting(sim.ratings()) == [("a", "d", "x", 5), ("d", "d", "x", 1)]
    sim.import_trust(trust)
    assert len(sim.world.stated) == 1
    sim.join("c")
    assert sim.import_ratings(table("c z 2")).ratings == 1


def test_a_sub_domain_in_other_case_is_the_one_that_the_world_has():
    sim = Simulation()
    sim.add_item("hotel", "x")
    sim.import_ratings(table("a x 1", "Hotel"))
    assert sim.domains == ["hotel"] and len(sim.world.domain("hotel").ratings) == 1
    data = load(table("a x 1", "hotel"), test=table("b x 2", "HOTEL"))
    assert set(data.ratings["domain"]) == {"hotel"}


def test_an_export_that_changes_back_counts_again():
    first, second = ([("a", "d", "x", rating, None, "")] for rating in (5, 1))
    sim = imported(first, second, first)
    assert sim.ratings()["rating"].tolist() == [5]
    for weight in (1, -1, 1):
        sim.import_trust(pd.DataFrame({"user": ["b"], "other": "a", "weight": weight}))
    assert sim.world.stated.by_user.row(sim.world.users.find("b"))[1].tolist() == [1]
