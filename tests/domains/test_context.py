from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics.pairwise import haversine_distances
from tourtrust.domains.catalogue import Catalogue, Place
from tourtrust.domains.earth import EARTH_RADIUS_KM
from tourtrust.scenarios import InputError, Simulation

GATE = (28.6129, 77.2295)


@pytest.fixture
def city():
    sim = Simulation()
    places = [
        ("late", *GATE, "18:00-02:00", 500),
        ("always", 28.6562, 77.2410, "24/7", 2000),
        ("museum", *GATE, "10:00-18:00; Mo off", 100),
        ("mystery", None, None, None, None),
    ]
    sim.import_items(
        pd.DataFrame(places, columns=["item", "lat", "lon", "hours", "cost"]), domain="d"
    )
    sim.join("a")
    return sim


def listed(sim, **context):
    return {pick.item for pick in sim.recommend("a", "d", **context)} - {"mystery"}


@pytest.mark.parametrize(
    ("context", "expected"),
    [
        ({"at": "2025-01-07T01:00"}, {"late", "always"}),
        ({"at": "2025-01-06T12:00"}, {"always"}),
        ({"at": "2025-01-07T12:00"}, {"always", "museum"}),
        ({"at": datetime(2025, 1, 6, 13, tzinfo=UTC)}, {"always", "late"}),
        ({"at": "19:30"}, {"always", "late"}),
        ({"near": GATE, "within_km": 4.9}, {"late", "museum"}),
        ({"near": GATE, "within_km": 5}, {"late", "museum", "always"}),
        ({"budget": 500}, {"late", "museum"}),
        ({"budget": 0}, set()),
    ],
)
def test_filters(city, context, expected):
    assert listed(city, **context) == expected


def test_unknown_facts_pass_and_are_marked_and_a_short_list_says_why(city):
    answer = city.recommend("a", "d", at="2025-01-06T19:00", near=GATE, within_km=1, budget=100)
    assert [(pick.item, pick.unknown) for pick in answer] == [
        ("mystery", ("hours", "position", "cost"))
    ]
    assert answer.notes == ["Only 1 of 4 d items left: 1 closed, 1 too far, 1 too dear."]


def test_the_standing_context_fills_in_what_a_query_leaves_out(city):
    city.join("a", near=GATE, within_km=1)
    city.join("a", budget=100)
    assert listed(city) == {"museum"}
    assert listed(city, budget=5000) == {"late", "museum"}
    assert set(city.recommend_many(pd.DataFrame({"user": ["a"]}))["item"]) == {"museum", "mystery"}
    city.join("a", budget=None, within_km=None, at="now")
    assert listed(city) == {"always"}
    city.advance(hours=10)
    assert listed(city) == {"always", "late"}


@pytest.mark.parametrize(
    ("context", "cause"),
    [
        ({"within_km": 3}, "needs a position"),
        ({"near": (200, 0)}, "not a position"),
        ({"budget": float("nan")}, "at least 0"),
        ({"at": "teatime"}, "not a time"),
        ({"radius": 3}, "within_km"),
        ({"n": 0}, "1 to"),
    ],
)
def test_a_bad_query_names_its_cause(city, context, cause):
    with pytest.raises(InputError, match=cause):
        city.recommend("a", "d", **context)


@given(st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 180)), min_size=2, max_size=5))
def test_distances_are_the_haversines_and_follow_the_catalogue(positions):
    near, catalogue, first = positions.pop(), Catalogue(), np.array([0])
    catalogue.reach(1)
    for position in [*positions, near]:
        catalogue.update([(0, Place("", *position))])
        expected = EARTH_RADIUS_KM * haversine_distances(np.radians([near, position]))[0, 1]
        assert catalogue.distance_km(first, near)[0] == pytest.approx(expected, abs=1e-3)
    assert catalogue.distance_km(first, near)[0] == 0


def test_a_turkish_tag_is_wished_for_and_found_in_any_case():
    sim = Simulation()
    for item, tags in {"a": "BALIK", "b": "balık", "c": "İTALYAN"}.items():
        sim.add_item("d", item, tags=tags)
    sim.join("ana")

    def listed(**wishes):
        return {pick.item for pick in sim.recommend("ana", "d", **wishes)}

    assert listed(only="balık") == listed(only="BALIK") == {"a", "b"}
    assert listed(avoids="balık") == listed(only="italyan") == listed(only="İtalyan") == {"c"}
    assert len(sim.messages(kind="Recommend", text="italyan")) == 2
