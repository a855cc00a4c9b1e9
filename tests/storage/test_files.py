"""Files as people save them give the same rows as a clean one, or a message that says why not."""

import gzip
import io
from datetime import datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from helpers import ok, refused
from hypothesis import example, given
from hypothesis import strategies as st
from tourtrust.common.errors import InputError
from tourtrust.common.ids import as_id
from tourtrust.common.scale import Scale
from tourtrust.storage.files import tables
from tourtrust.storage.files.reader import Options
from tourtrust.storage.files.spreadsheet import write_csv

CLEAN = 'user,item,rating\n007,"Cafe, Delhi",4.5\nJosé,NA,2\n'
ROWS = [["007", "Cafe, Delhi", 4.5], ["José", "NA", 2]]
FRAME = pd.DataFrame(ROWS, columns=["user", "item", "rating"])
NAMED = {"columns": "user,item,rating"}
LOCAL = "", ZoneInfo("America/New_York")


def saved(content, name="f.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def ratings(source, context=(), **options):
    return tables.read_ratings(source, Scale(), "UTC", Options(domain="d", **options), context)


def rows(source, **options):
    return ratings(source, **options).frame[list(FRAME)].to_numpy().tolist()


FORMS = {
    "clean": (CLEAN, {}),
    "byte-order mark": ("\ufeff" + CLEAN, {}),
    "windows": (CLEAN.replace("\n", "\r\n"), {}),
    "old mac": (CLEAN.replace("\n", "\r"), {}),
    "blank lines": (CLEAN.replace("\n", "\n\n,,\n  \n"), {}),
    "header spelling": (CLEAN.replace("user,item,rating", "userId, placeID , Rating "), {}),
    "semicolons": ("user;item;rating\n007;Cafe, Delhi;4,5\nJosé;NA;2\n", {}),
    "tabs": ("rating\tuser\titem\n4.5\t007\tCafe, Delhi\n2\tJosé\tNA", {}),
    "spaces": ('user item rating\n007  "Cafe, Delhi" 4.5 \nJosé NA 2\n', {}),
    "title": ("Ratings by user and item\nsep=,\n\n" + CLEAN, {}),
    "trailing separators": (CLEAN.replace("\n", ",,,,,\n"), {}),
    "joined files": (CLEAN.replace("José", "user,item,rating\nJosé"), {}),
    "joined, with marks": ("\ufeff" + CLEAN.replace("José", "\ufeffuser,item,rating\nJosé"), {}),
    "padded quotes": (CLEAN.replace('"Cafe, Delhi"', '  "Cafe, Delhi"  '), {}),
    "header over two lines": (CLEAN.replace("rating", 'rating,"why,\nif you like"'), {}),
    "decomposed": (CLEAN.replace("é", "e\u0301"), {}),
    "full width": (CLEAN.replace("4.5", "４．５"), {}),
    "cp1252": (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
    "utf-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "mapped": (CLEAN.replace("rating", "food"), {"rename": {"rating": "Food"}}),
    "no header": ("007::Cafe, Delhi::4.5\nJosé::NA::2\n", NAMED),
    "header and --columns": (CLEAN, NAMED),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_of_text_reads_as_the_clean_file_does(form):
    content, options = FORMS[form]
    assert rows(saved(content), **options) == ROWS


def test_a_header_that_contradicts_the_named_columns_is_refused():
    with pytest.raises(InputError, match="line 1: this header has the user in another column"):
        rows(saved("item,user,rating\nx,a,1\n"), **NAMED)


def test_ids_that_were_saved_as_floats_are_whole_again():
    found = ratings(saved("user,item,rating\n1.0,2.0,3\n20.0,2.1,4\n"))
    assert found.frame[["user", "item"]].to_numpy().tolist() == [["1", "2.0"], ["20", "2.1"]]
    assert found.notes == ["Every user ends in .0, as 1.0 does. That was taken off."]


def test_movielens_titles_keep_their_quotes():
    options = Options(domain="d", columns="item,name")
    found = tables.read_places(saved('1::"Great" Cats (1998)\n'), options).frame
    assert found["name"].tolist() == ['"Great" Cats (1998)']


@pytest.mark.filterwarnings("error:.*merged_cells")
def test_gzip_and_excel_read_as_the_clean_file_does():
    assert rows(saved(gzip.compress(CLEAN.encode()), "f.csv.gz")) == ROWS
    with pd.ExcelWriter("f.xlsx") as book:
        pd.DataFrame({"About": ["a survey"]}).to_excel(book, sheet_name="Notes")
        FRAME.assign(date=datetime(2025, 1, 2)).to_excel(book, sheet_name="2025", startrow=2)
    assert rows("f.xlsx") == ROWS
    found = ratings("f.xlsx")
    assert set(pd.to_datetime(found.frame["time"], unit="ms")) == {datetime(2025, 1, 2)}
    assert "Only the sheet 2025" in " ".join(found.notes)


def test_a_table_on_two_sheets_needs_a_choice():
    with pd.ExcelWriter("f.xlsx") as book:
        FRAME[:1].to_excel(book, sheet_name="May")
        FRAME.to_excel(book, sheet_name="June")
    with pytest.raises(InputError, match=r"May, June\. Choose one with --sheet"):
        rows("f.xlsx")
    assert rows("f.xlsx", sheet="June") == ROWS


def test_a_frame_may_hold_lists_bytes_and_short_floats():
    frame = pd.DataFrame(
        {"user": [b"a"], "item": [1], "rating": np.float32(2.7), "tags": [["y", "x"]]}
    )
    assert ratings(frame).frame.iloc[0][["user", "rating", "tags"]].tolist() == ["a", 2.7, "x;y"]
    with pytest.raises(InputError, match="too long to be exact"):
        ratings(frame.assign(user=2.0**60))
    assert rows(frame.astype({"rating": "Float32"}))[0][2] == 2.7
    with pytest.raises(InputError, match="row 2: rating 'True' is not a number"):
        ratings(FRAME.assign(rating=[1, True]))
    with pytest.raises(InputError, match="a DataFrame or a file's path, not a list"):
        ratings(ROWS)


def test_whatever_is_left_out_is_named():
    found = ratings(saved("A survey\n,user,item,rating,why\n0,a,x,1,\n,user,item,rating,why\n"))
    assert found.notes == [
        "1 line above the header left out.",
        "1 line of column names left out.",
        "Columns not used: #1, why.",
    ]
    assert ratings(saved("a,x,4,5\n"), **NAMED).notes == ["Columns not used: #4."]


def test_words_and_context():
    found = ratings(saved("user,item,rating,Sky\na,x,Awful,Rain\na,y,awesome,NULL\n"), ["sky"])
    assert found.frame[["rating", "tags"]].to_numpy().tolist() == [[1, "sky=rain"], [5, ""]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("a,x,1\n", "--columns user,item,rating"),
        (CLEAN.encode("cp1252"), "line 3: this is not utf-8 .* --encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        ("user,item,rating\na,x,4,5\n", "line 2: the row has too many cells"),
        ("user,item,rating,\na,x,4,5\n", "line 2: the row has too many cells"),
        ('user,item,rating\na,"x,1\nb,y,2\n', "line 2: the row has a quote that does not close"),
        ('user,item,rating\na,"Old" Fort,1\n', "line 2: the row has a quote that does not"),
        (b"user,item,rating\n" + b"a,x,1\n" * 5000 + b"\xe9,x,1\n", "line 5002: this is not utf-8"),
        (
            "user,item,rating\n" + "a,x,1\n" * 700 + "a,x,1,,,,,,5\n",
            "line 702: the row has too many",
        ),
        ("user,item,rating\na,x,1\nuser,rating,item\n", "line 3: this header has the item in"),
        ('user,item,rating\na,"x,1\nb,"y,2\n', "line 2: the row has a quote that does not close"),
        (
            'user,item,rating\na,"x\r\ny",1\nb,,2\nc,z,7\n',
            "line 4: item '' .*\n.*line 5: rating '7'",
        ),
        ("user,item,stars,score\na,x,1,2\n", "both 'stars' and 'score'"),
        ("user,item,rating\n" + "a,x,bad\n" * 25, "and 15 more"),
    ],
    ids=lambda value: repr(value[:40]),
)
def test_a_refusal_names_the_place_and_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        rows(saved(content))


def time_of(cell, **options):
    source = saved(f"user;item;rating;time\na;x;1;{cell}\n")
    found = tables.read_ratings(source, Scale(), "Asia/Kolkata", Options(domain="d", **options))
    return pd.Timestamp(found.frame["time"][0], unit="ms")


@pytest.mark.parametrize(
    ("cell", "dates"),
    [
        ("2025-01-16 19:30", None),
        ("2025-01-16T14:00:00Z", None),
        ("2025/01/16 3:00 PM +0100", None),
        ("Thu Jan 16 14:00:00 +0000 2025", None),
        ("16 January 2025 7:30 PM", None),
        ("16/01/2025 19:30", None),
        ("1/16/25 19:30", None),
        ("16.01.2025 19:30", "dmy"),
        ("Thu 16/01/2025 7:30 PM", None),
        ("19:30 16/01/2025", None),
        ("16-Jan-25 19:30", None),
        ("16-01-25 19:30", "dmy"),
        ("20250116T140000Z", None),
        ("20250116T150000+0100", None),
        ("2025-01-16T14Z", None),
        ("2025-01-16 14:00:00 UTC", None),
        ("2025/01/16 7:30:00 PM GMT+5:30", None),
        ("20250116193000", None),
        ("1737036000", None),
        ("1737036000000", None),
        ("45673,8125", "serial"),
    ],
)
def test_spellings_of_one_time(cell, dates):
    assert time_of(cell, dates=dates) == datetime(2025, 1, 16, 14)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("01/02/2025", "--dates dmy or --dates mdy"),
        ("45673.8125", "--dates serial or --dates unix"),
        ("2025-01-16 19:30 EST", "as an offset"),
        ("Sat 01/02/2025", "--dates dmy or --dates mdy"),
        ("19:30 01/02/2025", "--dates dmy or --dates mdy"),
        ("01 02 2025", "--dates dmy or --dates mdy"),
        ("25-01-16", "could begin with the year"),
        ("19:30", "is not a time"),
        ("2025-01-16 7:30 pm IST", "is not a time"),
        ("2025-01-16 7 PM IST", "is not a time"),
        ("19:30 2025", "is not a time"),
        ("2025-02-30", "is not a time"),
        ("99999999999", "not from 1900 to 2199"),
    ],
)
def test_a_time_is_never_guessed(cell, cause):
    with pytest.raises(InputError, match=f"line 2: time '{cell}' .*{cause}"):
        time_of(cell)


def test_the_option_settles_day_and_month():
    assert [time_of("01/02/2025 12:00", dates=order).month for order in ("dmy", "mdy")] == [2, 1]


def test_one_odd_time_does_not_change_how_the_others_are_read():
    cells = ["20250116", "0", "16/1/2025", "2/1/2025", "2025-01-03", "?"]
    found = ratings(saved("user,item,rating,time\n" + "".join(f"a,x,1,{c}\n" for c in cells)))
    days = pd.to_datetime(found.frame["time"], unit="ms").dt.strftime("%y%m%d").fillna("")
    assert days.tolist() == ["250116", "700101", "250116", "250102", "250103", ""]
    assert found.notes == ["Small numbers count as seconds from 1970: 1 of the times."]


def test_unix_times_may_give_way_to_dates_far_down_a_file():
    text = "user,item,rating,time\n" + "a,x,1,1737036000\n" * 700
    found = ratings(saved(text + "a,x,1,2025-01-16 14:00\n")).frame["time"]
    assert found.tolist() == [1737036000_000] * 701


def test_a_catalogue():
    text = "ID;Title;Lat;Lng;Timings;Cost\nx;X;28,6;77,2;9am-5.30pm;₹1.200,50\ny;;0;0;?;n/a\n"
    found = tables.read_places(saved(text), Options(domain="d"), cost_for=2)
    facts = found.frame[["name", "latitude", "longitude", "hours", "cost"]]
    assert facts.iloc[0].tolist() == ["X", 28.6, 77.2, "09:00-17:30", 600.25]
    assert facts.iloc[1].isna().tolist() == [False, True, True, False, True]
    assert found.notes == ["1 position of 0,0 taken as unknown."]
    with pytest.raises(InputError, match="--decimal"):
        tables.read_places(saved("item;cost\nx;1.200\n"), Options(domain="d"))


def test_the_separator_of_a_file_with_no_header_suits_all_its_lines():
    options = Options(domain="d", columns="item,name")
    found = tables.read_places(saved("1,Bed; breakfast\n2,Inn\n"), options).frame
    assert found["name"].tolist() == ["Bed; breakfast", "Inn"]
    for text in ("a b\nc\n", "a b,x\nc,y\n"):
        found = tables.read_queries(saved(text), tables.QUERIES, Options(columns="user"), "d")
        assert found.frame["user"].tolist() == ["a b", "c"]


def test_stated_trust():
    text = "truster,trustee,sign\na,b,1\na,a,1\na,b,distrust\n"
    for options in (Options(), Options(columns="user,other,weight")):
        found = tables.read_statements(saved(text), options)
        assert found.frame.to_numpy().tolist() == [["a", "b", -1]]
        assert "about oneself left out" in found.notes[-2]


def test_one_bad_file_of_several_imports_nothing():
    files = saved(CLEAN), "--trust", saved("a b 1\n", "trust.txt")
    assert "by itself" in refused("import", *files, "--domain", "d", "--db", "w.db")
    assert not Path("w.db").exists()


def test_a_catalogue_imported_twice_changes_nothing():
    command = "import", "--items", saved("domain,item,cost\nd,x,5\nd,y,\n"), "--db", "w.db"
    assert "Imported 2 items" in ok(*command)
    assert "Nothing changed" in ok(*command)


@given(st.text("=+-@'\",;\t\r\n .1aé\x1b", min_size=1, max_size=6).filter(str.strip))
@example("a\rb")
@example("a\r\nb")
@example("'=1")
def test_exported_ids_are_no_formulas_and_read_back(text):
    name = as_id(text, "user")
    write_csv(FRAME.assign(user=name), out := io.StringIO())
    assert [row[0] for row in rows(saved(out.getvalue()))] == [name, name]
    cell = pd.read_csv("f.csv", dtype=str, na_filter=False)["user"][0]
    assert cell[0] not in "=+-@" or set(cell[1:]) <= set("1.")


@given(
    st.lists(st.datetimes(datetime(1975, 1, 1), datetime(2060, 1, 1)), min_size=1, max_size=5),
    st.sampled_from(["%d/%m/%Y ", "%d %B %Y, ", "%Y-%m-%dT", "%Y/%m/%d "]),
    st.sampled_from(["%H:%M:%S", "%I:%M:%S %p", "%I:%M:%S%p"]),
    st.sampled_from([LOCAL, (" GMT+5:30", timezone(timedelta(hours=5.5)))]),
)
@example([datetime(2025, 3, 9, 2, 30)], "%d/%m/%Y ", "%H:%M:%S", LOCAL)
@example([datetime(2025, 11, 2, 1, 30)], "%d/%m/%Y ", "%I:%M:%S %p", LOCAL)
@example([datetime(2025, 1, 2, 0, 5)], "%d/%m/%Y ", "%I:%M:%S %p", LOCAL)
def test_a_day_and_a_clock_add_up_to_the_moment_that_was_written(moments, day, clock, zone):
    suffix, meant = zone
    cells = [f"{moment:{day}{clock}}{suffix}" for moment in moments]
    frame = pd.DataFrame({"user": "a", "item": "x", "rating": 1, "time": cells})
    rows = tables.read_ratings(frame, Scale(), "America/New_York", Options(domain="d", dates="dmy"))
    seconds = [m.replace(microsecond=0, fold=0, tzinfo=meant).timestamp() for m in moments]
    assert (rows.frame["time"] / 1000).tolist() == seconds


@pytest.mark.parametrize("footer", ["Total,30", "```"])
def test_a_catalogues_footer_is_no_place(footer):
    rows = "item,cost\nTotal,10\nFort,20\n"
    assert len(tables.read_places(saved(rows), Options(domain="d")).frame) == 2
    with pytest.raises(InputError, match=r"line 4: item .* looks like a footer"):
        tables.read_places(saved(rows + footer), Options(domain="d"))


@pytest.mark.parametrize(("title", "other"), [("★", "#"), ("मूल्य", "माल्य")])
def test_a_mapped_name_is_not_taken_for_one_with_other_symbols_or_marks(title, other):
    named = {"rename": {"rating": title}}
    assert rows(saved(f"{other},user,item,{title}\n1,a,x,5\n"), **named) == [["a", "x", 5]]
    with pytest.raises(InputError, match=f"no column '{title}'"):
        rows(saved(f"{other},user,item,stars\n1,a,x,5\n"), **named)


def test_a_turkish_name_is_mapped_in_any_case():
    file = saved("KULLANICI,item,rating\na,x,5\n")
    assert rows(file, rename={"user": "kullanıcı"}) == [["a", "x", 5]]
