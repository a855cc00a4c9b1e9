"""Ratings as surveys give them: with blanks, a column for each place, or context of any name."""

from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, ok, refused
from tourtrust.evaluation import load
from tourtrust.scenarios import InputError, Simulation

CASES = ROOT / "tests/cases/files"
WIDE = [["a", "Fort", 5], ["a", "Museum", 3], ["b", "Lake", 4], ["b", "Museum", 2]]


def imported(source, *columns, **options):
    if isinstance(source, str):
        Path("f.csv").write_text(source, "utf-8")
        source = "f.csv"
    with Simulation() as sim:
        summary = sim.import_ratings(source, **{"domain": "d"} | options)
        history = sim.history()[list(columns or ["user", "item", "rating"])]
        return history.to_numpy().tolist(), str(summary)


def test_blank_ratings_are_left_out_and_counted():
    rows, summary = imported(CASES / "unanswered.csv")
    assert rows == [["a", "Fort", 5], ["b", "Lake", 3]]
    assert "2 blank ratings left out" in summary
    frame = pd.DataFrame({"user": ["a", "b", "c"], "item": "x", "rating": ["good", None, "N/A"]})
    assert imported(frame)[0] == [["a", "x", 3]]


def test_a_blank_brings_no_user_and_takes_no_rating_away():
    sim = Simulation()
    frame = pd.DataFrame({"user": ["a", "a", "b"], "item": "x", "rating": [4, None, None]})
    sim.import_ratings(frame, domain="d")
    assert (list(sim.users), sim.ratings()["rating"].tolist()) == (["a"], [4])


def test_a_row_with_another_separator_is_not_taken_for_a_blank():
    with pytest.raises(InputError, match="line 3: item '' is empty"):
        imported("user,item,rating\na,x,1\nb;y;2\n")


def test_a_wide_sheet_needs_the_option_that_the_message_names():
    command = "import", CASES / "wide.csv", "--domain", "d", "--db", "w.db"
    assert "--wide" in refused(*command)
    assert "Imported 4 ratings" in ok(*command, "--wide")
    assert imported(CASES / "wide.csv", wide=True)[0] == WIDE
    assert len(load(CASES / "wide.csv", domain="d", wide=True).ratings) == 4
    assert "MAE" in ok("evaluate", *command[1:4], "--wide", "--folds", "2", "--method", "cf")


def test_a_wide_workbook_json_file_or_pivot_table():
    sheet = pd.read_csv(CASES / "wide.csv")
    sheet.to_excel("f.xlsx", startrow=2)
    sheet.to_json("f.json", orient="records")
    for source in Path("f.xlsx"), Path("f.json"), sheet.set_index("user"):
        assert sorted(imported(source, wide=True)[0]) == WIDE


def test_a_sheet_of_google_forms():
    text = (
        "Timestamp,Email Address,Name,Rate these [Fort],Rate these [Lake],Party,Comments\n"
        "2025/01/16 7:30:00 PM GMT+5:30,a@example.org,Asha,5,,2,Lovely\n"
    )
    rows, summary = imported(text, "user", "item", "time", "tags", wide=True, context=["Party"])
    ((user, item, time, tags),) = rows
    assert (user, item, tags) == ("a@example.org", "Fort", "party=2")
    assert time == pd.Timestamp("2025-01-16T14:00Z")
    assert "Columns not used: Name, Comments." in summary


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("user,Fort,Age\na,5,34\n", "line 2: rating '34' of 'Age' is outside the scale"),
        ("user,Fort\na,5\nb,nice\n", "line 3: rating 'nice' of 'Fort' is not a number"),
        ("user,Fort,Fort\na,5,4\n", "two columns for Fort"),
        ("user,item,rating\na,1,5\n", "a column of ratings for each place"),
        ("Fort,Lake\n1,5\n", "no column 'user'"),
    ],
)
def test_a_wide_sheet_is_never_guessed_at(text, cause):
    with pytest.raises(InputError, match=cause):
        imported(text, wide=True)


def test_context_called_time():
    rows, _ = imported(CASES / "context_named_time.csv", "tags", context=["Time", "Companion"])
    assert rows == [["companion=alone;time=weekday"], ["companion=family;time=weekend"], [""]]


@pytest.mark.parametrize("name", ["Time", "time", "Date", "Domain", "tags", "Context", "Score"])
def test_a_context_column_is_only_context_whatever_its_name(name):
    text = f"user,item,rating,{name},timestamp\na,x,4,Weekend,1737036000\n"
    rows, _ = imported(text, "domain", "time", "tags", context=[name])
    assert rows == [["d", pd.Timestamp("2025-01-16T14:00Z"), f"{name.lower()}=weekend"]]


def test_a_context_column_may_be_mapped_or_be_the_only_domain():
    text = "user,item,rating,domain,Sky\na,x,4,spa,Rain\n"
    options = {"domain": None, "context": ["weather", "domain"], "rename": {"weather": "Sky"}}
    assert imported(text, "domain", "tags", **options)[0] == [["spa", "domain=spa;weather=rain"]]


def test_spellings_of_a_sub_domain_that_differ_in_case_are_one():
    text = "user,domain,item,rating\na,Hotel,x,1\nb,hotel,x,2\n"
    assert imported(text, "domain", domain=None)[0] == [["Hotel"]] * 2
    assert imported(text, "domain", domain="HOTEL")[0] == [["HOTEL"]] * 2


def test_brackets_in_the_name_of_a_place_are_no_question_of_a_form():
    assert imported("user,Taj [Agra],Fort\na,5,\n", wide=True)[0] == [["a", "Taj [Agra]", 5]]


def test_a_column_of_ratings_is_known_however_its_numbers_are_written():
    rows, _ = imported("user;A;B;C\na;3.5e0;4,5;２\n", wide=True)
    assert [rating for *_, rating in rows] == [3.5, 4.5, 2]


def test_a_sheets_sums_are_neither_places_nor_users():
    sheet = "name,Fort,Lake,Total\na,2,1,3\n"
    assert imported(sheet, wide=True)[0] == [["a", "Fort", 2], ["a", "Lake", 1]]
    with pytest.raises(InputError, match="line 3: user 'Average' looks like a row of sums"):
        imported(sheet + "Average,2,1,3\n", wide=True)


def test_costs_in_several_currencies_are_refused():
    with Simulation() as sim:
        sim.import_items(pd.DataFrame({"item": [*"abc"], "cost": ["Rs. 5", "₹7", "9"]}), domain="d")
        with pytest.raises(InputError, match=r"'€10' is not in \$"):
            sim.import_items(pd.DataFrame({"item": [*"ab"], "cost": ["$9", "€10"]}), domain="d")
