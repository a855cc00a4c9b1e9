"""Small inputs of the kinds that trip other recommenders."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import table, world
from tourtrust.methods.registry import METHODS
from tourtrust.scenarios import InputError, Simulation


def imported(text, **options):
    Path("r.csv").write_text(text, "utf-8")
    sim = Simulation()
    return sim, sim.import_ratings("r.csv", domain="d", **options)


@pytest.mark.parametrize(
    ("ratings", "settings", "expected"),
    [
        ("a x 4.5, a y 4, b x 3.5, b y 3, b z 4", {}, (4.75, True)),
        ("a x 0, a y 2, b x 0, b y 1, b z 2", {"scale": (0, 2)}, (2, True)),
        ("a p 2.7, a q 2.7, a r 2.7, b p 1, b q 2, b r 4, b z 5", {}, (2.7, False)),
        ("a p 3.3, a q 3.3, a r 3.3, b p 1, b q 2, b r 4, b z 5", {}, (3.3, False)),
        ("a x 1, a y 3, b x 5, b z 2", {}, (2, False)),
        ("a x 5, a y 3, b x 3, b y 1, b z 5", {}, (5, True)),
        ("a x 1, a y 3, a z 5", {}, (3, False)),
    ],
    ids=[
        "half stars",
        "zero",
        "constant",
        "constant again",
        "one shared",
        "beyond",
        "own neighbour",
    ],
)
def test_small_worlds(ratings, settings, expected):
    sim = world(ratings, **settings)
    assert sim.estimate("a", "d", "z", "cf") == pytest.approx(expected)
    for method in METHODS:
        assert (
            sim.settings.scale.lo <= sim.estimate("a", "d", "z", method)[0] <= sim.settings.scale.hi
        )


def test_ids_are_text():
    sim = Simulation()
    sim.import_ratings(pd.DataFrame({"user": [1, 2], "item": [3.0, 4.0], "rating": 5}), domain="d")
    assert sim.recommend("1", "d").items == sim.recommend(1, "d").items
    assert [pick.item for pick in sim.recommend(1, "d")] == ["4"]
    sim, _ = imported("user,item,rating\n007,NA,1\n7,null,2\nNone,nan,3\n")
    assert sim.ratings()[["user", "item"]].to_numpy().tolist() == [
        ["007", "NA"],
        ["7", "null"],
        ["None", "nan"],
    ]


def test_rating_again():
    sim, summary = imported("user,item,rating\na,x,1\na,x,5\n")
    assert (list(sim.ratings()["rating"]), len(sim.history()), summary.repeats) == ([5], 2, 1)
    sim, _ = imported("user,item,rating,time\na,x,5,2020-02-01\na,x,1,2020-01-01\n")
    assert sim.world.domain("d").rating("a", "x") == 5


def test_importing_twice_changes_nothing_even_after_a_later_rating():
    sim, _ = imported("user,item,rating\na,x,1\n")
    sim.rate("a", "d", "x", 4)
    assert "imported before" in str(sim.import_ratings("r.csv", domain="d"))
    assert (list(sim.ratings()["rating"]), len(sim.history())) == ([4], 2)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("9", "--scale"),
        ("nan", "not a number"),
        ("inf", "not a number"),
        ("good", "not a number"),
        ("#N/A", "error of a spreadsheet"),
    ],
)
def test_a_bad_rating_is_refused_with_its_line_and_nothing_is_imported(cell, cause):
    Path("r.csv").write_text(f"user,item,rating\nb,x,3\n\na,x,{cell}\n")
    sim = Simulation()
    with pytest.raises(InputError, match=f"r.csv, line 4: rating '{cell}' .*{cause}"):
        sim.import_ratings("r.csv", domain="d")
    assert sim.history().empty and not sim.users


def test_unseen_users_items_and_sub_domains_keep_their_rows():
    sim = world("a x 1, a y 2, b x 5")
    pairs = pd.concat([table("a new 0, new x 0, new new 0"), table("a x 0", "spa")])
    found = sim.predict(pairs, "cf")
    assert found["prediction"].tolist() == pytest.approx([1.5, 8 / 3, 8 / 3, 3])
    assert not found["covered"].any()


def test_a_mistyped_name_gets_the_near_match(sim):
    sim.join("asha")
    for call, match in [
        (lambda: sim.recommend("ahsa", "hotel"), "'asha'"),
        (lambda: sim.recommend("asha", "hotle"), "'hotel'"),
        (lambda: sim.rate("asha", "hotle", "h1", 3), "'hotel'"),
        (lambda: sim.predict(table("asha h1 0", "hotle")), "'hotel'"),
        (lambda: sim.recommend("asha", "hotel", method="tdcdcar"), "'tdcdcars'"),
        (lambda: sim.configure(neighbors=3), "'neighbours'"),
    ]:
        with pytest.raises(InputError, match=f"Did you mean {match}"):
            call()
    assert len(sim.recommend("asha", "restaurant")) == 10


def test_no_method_predicts_beyond_the_scale_or_lets_a_user_vote_for_themselves():
    sim = world("a x 5, a y 3, a w 4, b x 3, b y 1, b w 2, b z 5")
    for method in METHODS:
        assert sim.estimate("a", "d", "z", method)[0] <= 5
        assert "a" not in {term.user for term in sim.explain("a", "d", "x", method).terms}


@pytest.mark.parametrize(
    ("hours", "at", "note"),
    [
        ("18:00-02:00", "2025-01-07T01:00", ()),
        ("18:00-02:00", "2025-01-07T03:00", None),
        ("6pm to 2am", "2025-01-07T01:00", ()),
        ("24/7", "2025-01-07T04:00", ()),
        ("09:00-17:00; Mo off", "2025-01-06T12:00", None),
        ("09:00-17:00; Mo off", "2025-01-07T12:00", ()),
        ("Tue-Sun 9am-5pm", "2025-01-06T12:00", None),
        ("9am-5pm; closed on Mondays", "2025-01-06T12:00", None),
        ("9am-5pm, Monday closed", "2025-01-07T12:00", ()),
        ("Mon to Fri: 12 noon - midnight", "2025-01-07T23:00", ()),
        ("Daily 11-3pm; 7-11pm", "2025-01-07T12:00", ()),
        ("Open 24 hours", "2025-01-07T04:00", ()),
        ("", "2025-01-06T12:00", ("hours",)),
    ],
)
def test_opening_hours(hours, at, note):
    """`note` is what the list says is unknown, or None if the place is filtered out."""
    sim = world("a x 3")
    sim.add_item("d", "z", hours=hours)
    assert {pick.item: pick.unknown for pick in sim.recommend("a", "d", at=at)}.get("z") == note


@pytest.mark.parametrize("hours", ["9-5", "whenever", "13pm-14pm"])
def test_hours_are_never_guessed(hours):
    with pytest.raises(InputError, match=f"hours '{hours}'"):
        Simulation().add_item("d", "z", hours=hours)
