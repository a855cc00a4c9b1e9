"""`adaptive`'s short cuts, the sieves and scoring many users at once, change no answer."""

import numpy as np
import pandas as pd
import pytest
from helpers import KEY
from hypothesis import given
from hypothesis import strategies as st
from simulated import dense
from tourtrust.methods import METHODS, register
from tourtrust.methods.adaptive import blend, neighbourhoods, together
from tourtrust.scenarios import Simulation

ADAPTIVE = METHODS["adaptive"]


def predict_every_item(neighbourhood, items, settings):
    return ADAPTIVE.predict(neighbourhood, items, settings)


def busy_world(seed, users, items, traits):
    """Three sub-domains with every kind of data, some of which has come since the fit."""
    rng, ratings = np.random.default_rng(seed), dense(seed, users, items)
    ratings["domain"] = np.array(["a", "a", "b", "c"])[ratings["item"].astype(int) % 4]
    ratings["tags"] = rng.choice(["", "rain"], len(ratings))
    ratings.loc[(ratings["tags"] == "rain") & (ratings["rating"] > 1), "rating"] -= 1
    sim = Simulation(settings={"neighbours": 5}, log=False)
    if traits:
        places = ratings[["domain", "item"]].drop_duplicates()
        sim.import_items(places.assign(tags=rng.choice(["x", "y", "x;z"], len(places))))
    sim.import_ratings(ratings)
    names = sim.users
    for user, other in rng.choice(names[:20], (30, 2)):
        if user != other:
            sim.trust(user, other, rng.choice([1, 0.5, 0.5, -1]))
    sim.ban(names[21])
    sim.join("newcomer")
    sim.join("late")
    sim.join(names[3], tags="rain")
    sim.add_item("a", "unrated")
    sim.close_item("a", "4")
    for item in "0", "1", "5":
        sim.rate("late", "a", item, rng.integers(1, 6))
    sim.visit("newcomer", "a", "8")
    return sim


@pytest.mark.parametrize(
    ("seed", "users", "items", "traits", "n"),
    [(0, 200, 120, False, 5), (1, 120, 60, True, 3), (2, 300, 30, False, 40)],
)
def test_they_give_what_predicting_every_item_for_each_user_gives(
    seed, users, items, traits, n, monkeypatch
):
    monkeypatch.setattr(together, "_FIRST_BLOCK", 7)
    monkeypatch.setattr(neighbourhoods, "_WORTH_SORTING", 0.3)  # so that some are, and some not
    register(ADAPTIVE.variant("plain", predict=predict_every_item))
    register(ADAPTIVE.variant("one by one"))
    with busy_world(seed, users, items, traits) as sim:
        askers = [*sim.users[:60], "late", "newcomer", "stranger", "another", sim.users[30]]
        queries = pd.DataFrame({"user": askers}).merge(pd.DataFrame({"domain": [*"ab"]}), "cross")
        queries = queries.sample(frac=1, random_state=seed)
        expected = sim.recommend_many(queries, n, "plain")
        assert expected["user"].nunique() > 60
        for method in "adaptive", "one by one":
            found = sim.recommend_many(queries, n, method)
            pd.testing.assert_frame_equal(found, expected, atol=1e-10, rtol=0)

        pairs = pd.concat([expected[KEY], queries.assign(item="unheard of")], ignore_index=True)
        pairs["tags"] = np.random.default_rng(seed).choice(["", "rain", "fog"], len(pairs))
        pairs.loc[0, "domain"] = "nowhere"
        steps = []
        found = sim.predict(pairs, "adaptive", lambda *step: steps.append(step))
        pd.testing.assert_frame_equal(found, sim.predict(pairs, "plain"), atol=1e-10, rtol=0)
        assert steps == sorted(steps)
        assert steps[-1][0] == steps[-1][1]


@pytest.mark.parametrize("aim", ["best", "spread"])
def test_newcomers_share_a_list_only_where_no_lots_are_drawn(aim):
    with busy_world(0, 120, 60, False) as sim:
        visitors = pd.DataFrame({"user": [f"visitor {at}" for at in range(20)], "domain": "a"})
        lists = sim.recommend_many(visitors, 5, aim=aim).groupby("user")["item"].agg(tuple)
        assert (lists.nunique() == 1) == (aim == "best")


numbers = st.floats(-3, 3)


@given(numbers, numbers, numbers, numbers, st.lists(st.floats(-1, 1), min_size=10, max_size=10))
def test_no_prediction_lies_above_the_ceiling(bias, generosity, taste, reach, weights):
    level, per_bias, per_taste = blend.ceiling(generosity, reach, np.array(weights))
    blended = blend.blended(bias, generosity, taste, reach, np.array(weights))
    assert blended <= level + per_bias * bias + per_taste * taste + 1e-9
