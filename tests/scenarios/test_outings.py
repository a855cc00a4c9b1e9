"""What decides where a tourist goes, what is measured, and what two arms share."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tourtrust.scenarios import Delhi, InputError, Simulation
from tourtrust.scenarios.city.streams import draw


def town(residents=0, settings=None, **options):
    sim = Simulation(seed=4, settings={"method": "popular"} | (settings or {}))
    return Delhi(sim, residents, **{"asks": 0, "stay_hours": 24} | options)


def lived(city, visitors=25):
    with city.sim.batch():
        city.burst(visitors, hours=3)
        city.sim.advance(hours=3 + city.stay_hours)
    return city.outings().merge(city.catalogue)


@pytest.fixture(scope="module")
def usual():
    city = town()
    return city, lived(city, 50)


def test_distance_deters(usual):
    assert usual[1]["km"].median() < lived(town(distance=0), 50)["km"].median() / 3


def test_price_deters(usual):
    free = lived(town(price=0), 50)
    assert np.log(usual[1]["cost"]).mean() < np.log(free["cost"]).mean() - 0.05


def test_nobody_goes_to_a_closed_place_unless_hours_do_not_count(usual):
    def closed(outings):
        sights = outings[outings["hours"] == "06:00-18:00"]
        assert len(sights) > 3
        return (~sights["time"].dt.hour.between(6, 17)).sum()

    assert closed(usual[1]) == 0 < closed(lived(town(hours=False), 50))


def test_tourists_notice_that_a_place_has_closed():
    city = town()
    user = city.join()
    city.visit(user, "travel")
    sights = city.catalogue.query("domain == 'travel'")[["domain", "item"]]
    left = sights["item"][~sights["item"].isin(city.outings()["item"])].iloc[0]
    city.sim.import_items(sights.assign(hours=np.where(sights["item"] == left, "24/7", "off")))
    city.visit(user, "travel")
    assert city.outings()["item"].iloc[-1] == left


@pytest.mark.parametrize("crowding", [0, 0.5])
def test_a_crowd_spoils_a_visit_by_as_much_as_is_set_until_it_has_gone(crowding):
    city = town(crowding=crowding)
    for hours in (0, 0, 0, 0, 3):
        city.sim.advance(hours=hours)
        city.visit(city.join(), "hotel", "h0001")
    outings = city.outings()
    assert outings["crowd"].tolist() == [0, 1, 2, 3, 0]
    for row in outings.itertuples():
        tourist = city.tourists[row.user]
        opinion = tourist.opinion("hotel")[:1] - crowding * np.log2(1 + row.crowd)
        assert row.enjoyment == pytest.approx(tourist.expected_rating(opinion)[0], abs=1e-5)


def test_a_crowd_counts_each_other_tourist_once_from_their_latest_visit():
    city = town()
    ana, ben, chen = (city.join() for _ in range(3))
    for hours, user in ((0, ana), (1, ben), (1, ana), (2, chen), (1, chen)):
        city.sim.advance(hours=hours)
        city.visit(user, "hotel", "h0001")
    assert city.outings()["crowd"].tolist() == [0, 1, 1, 1, 0]


def test_the_measures_are_what_the_docs_define():
    city = town(crowding=0, hours=False)
    outings = lived(city)
    true, best = [], []
    for at, row in enumerate(outings.itertuples()):
        truth = city.true_ratings(row.user, row.domain)
        earlier = outings[:at].query("user == @row.user and domain == @row.domain")["item"]
        true.append(truth[row.item])
        best.append(truth.drop(earlier).max())
    true, visits = pd.Series(true), outings.groupby("domain")["item"].value_counts()
    assert city.measures() == pytest.approx(
        {
            "enjoyment": true.mean(),
            "regret": np.mean(best) - true.mean(),
            "concentration": visits.groupby("domain").head(10).sum() / len(outings),
            "places_visited": len(visits) / 5134,
            "newcomer_enjoyment": true.groupby(outings["user"]).head(3).mean(),
            "attackers_gain": 0,
        },
        abs=1e-5,
    )


@pytest.mark.parametrize("push", [True, False])
def test_attackers_gain_when_predictions_move_their_way(push):
    city = town(150, method="bias")
    means = city.sim.ratings().query("domain == 'hotel'").groupby("item")["rating"].mean()
    city.attack("average", "hotel", means.idxmin() if push else means.idxmax(), 20, push=push)
    assert city.measures()["attackers_gain"] == 0
    city.sim.advance(hours=6)
    assert city.measures()["attackers_gain"] > 1


def test_a_new_place_has_the_quality_that_it_opens_with():
    city = town()
    user = city.join()
    for item, quality in {"gem": 3, "dump": -3}.items():
        city.open_place("travel", item, quality, name=item.title())
    truth = city.true_ratings(user, "travel")
    assert truth["dump"] < truth.median() < truth["gem"]
    assert city.visit(user, "travel", "gem")
    with pytest.raises(InputError, match="already"):
        city.open_place("travel", "gem")


def arm(attack=False, **options):
    city = town(60, **{"asks": 1, "follows": 0, "crowding": 0, "stay_hours": 6} | options)
    if attack:
        city.attack("random", "hotel", "h0001", 5, hours=2)
    return lived(city, 12)


@pytest.fixture(scope="module")
def control():
    return arm()


@pytest.mark.parametrize(
    "treatment",
    [
        {"follows": 1},
        {"follows": 1, "asks": 0.5},
        {"follows": 1, "method": "tdcdcars", "settings": {"depth": 1}},
        {"follows": 0.5, "method": "adaptive", "aim": "spread"},
        {"follows": 1, "attack": True},
    ],
)
def test_arms_share_their_visitors_outings_and_luck(control, treatment):
    treated, who = arm(**treatment), ["time", "user", "domain"]
    assert treated[who].equals(control[who])
    assert (treated["item"] != control["item"]).any()
    both = control.merge(treated, on=["user", "item"])
    assert len(both) and both["rating_x"].equals(both["rating_y"])


def test_an_attack_or_a_list_that_nobody_follows_changes_no_outing(control):
    assert arm(attack=True).equals(control) and arm(asks=0).equals(control)


@given(st.lists(st.sampled_from([-np.inf, -3.0, 0.0, 2.0]), min_size=1), st.integers(1, 8))
def test_a_draw_is_of_distinct_options_that_are_possible(appeal, size):
    drawn = draw(np.array(appeal), np.random.default_rng(len(appeal)), size)
    possible = set(np.flatnonzero(np.isfinite(appeal)))
    assert set(drawn) <= possible and len(set(drawn)) == len(drawn) == min(size, len(possible))


def test_a_draw_follows_the_chances():
    rng, chances = np.random.default_rng(0), np.array([0.1, 0.2, 0.7])
    drawn = [draw(np.log(chances), rng)[0] for _ in range(4000)]
    assert np.bincount(drawn) / 4000 == pytest.approx(chances, abs=0.02)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"follows": 2}, "follows must be a number from 0 to 1"),
        ({"crowding": -1}, "crowding must be a number of at least 0"),
        ({"method": "cf", "aim": "best"}, "Only adaptive has aims"),
    ],
)
def test_a_bad_option_is_named(options, cause):
    with pytest.raises(InputError, match=cause):
        town(**options)
