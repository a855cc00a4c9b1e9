"""Parquet, JSON, GeoJSON, RecBole's files and workbooks give the rows that were written."""

import gzip
import json
from pathlib import Path
from uuid import UUID

import pandas as pd
import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet
from helpers import ROOT, ok
from hypothesis import example, given
from hypothesis import strategies as st
from tourtrust.common.errors import InputError
from tourtrust.common.scale import Scale
from tourtrust.storage.files.reader import Options
from tourtrust.storage.files.tables import read_places, read_ratings, read_statements

CASES = ROOT / "tests/cases/files"
LONG = 2**63 - 1
RECORDS = [{"user": LONG, "item": "007", "rating": 4.5}, {"user": 2, "item": "é", "rating": 2}]
ROWS = [[str(LONG), "007", 4.5], ["2", "é", 2]]


def written(name, content):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return name


def ratings(source, **options):
    return read_ratings(source, Scale(), "Asia/Kolkata", Options(**{"domain": "d"} | options))


def triples(source, **options):
    return ratings(source, **options).frame[["user", "item", "rating"]].to_numpy().tolist()


def places(source, *columns):
    frame = read_places(source, Options(domain="d")).frame
    return frame[["item", *columns]].to_numpy().tolist()


def test_delta_encoded_parquet():
    expected = pd.read_csv(CASES / "delta_ids.expected.csv", dtype={"user": str})
    assert triples(CASES / "delta_ids.parquet") == expected.iloc[:, :3].to_numpy().tolist()
    assert triples(CASES / "delta_text.parquet") == [["a", "x", 4]]


def test_a_utc_time_in_parquet_is_not_taken_as_local():
    zone = "--set", "timezone=Asia/Kolkata"
    ok("import", CASES / "utc.parquet", "--domain", "d", *zone, "--db", "w.db")
    assert "17:30:00+05:30" in ok("export", "--db", "w.db")


@pytest.mark.parametrize("time", ["time", "paris", "local"])
def test_the_types_and_codecs_of_parquet(time):
    """pyarrow wrote the file, with five codecs and an empty second row. `time` is at +05:30."""
    first, second = (
        ratings(CASES / "types.parquet", rename={"time": time}).frame.to_numpy().tolist()
    )
    assert first == [str(2**64 - 1), "d", "x", 4.5, 1737028800_000, "a;b"]
    assert second[:4] == ["2", "d", "y", 2] and pd.isna(second[4])


def test_uuids_and_maps_in_parquet():
    found = ratings(CASES / "types.parquet", rename={"user": "uuid", "tags": "weather"}).frame
    assert found.loc[0, ["user", "tags"]].tolist() == [str(UUID(int=1)), "sky=rain"]


def test_a_folder_of_parquet_parts():
    parts = ("domain=hotel", LONG, DataType.int64()), ("domain=day%20trip", 7, DataType.uint64())
    for folder, user, kind in parts:
        Path("f", folder).mkdir(parents=True)
        columns = Array([user], kind), Array([1], kind), Array([2.7], DataType.float32())
        table = Table.from_arrays(columns, names=["user", "item", "rating"])
        write_parquet(table, f"f/{folder}/0.parquet")
    Path("f/_SUCCESS").touch()
    found = ratings("f", domain=None).frame[["user", "domain", "rating"]]
    assert found.to_numpy().tolist() == [["7", "day trip", 2.7], [str(LONG), "hotel", 2.7]]
    Path("f/_delta_log").mkdir()
    with pytest.raises(InputError, match="Delta Lake"):
        ratings("f", domain=None)


@pytest.mark.parametrize("name", ["f.parquet", "f.xlsx", "f.json", "f.csv.gz"])
def test_a_file_that_is_not_what_its_name_says(name):
    with pytest.raises(InputError, match=name):
        ratings(written(name, "user,item,rating\na,x,1\n"))


JSON_LINES = "".join(f"{json.dumps(record)}\r\n\n" for record in RECORDS)
NESTED = [
    {"user": {"id": r["user"], "name": "N"}, "place": {"id": r["item"]}, "stars": r["rating"]}
    for r in RECORDS
]
DOCUMENTS = {
    "records.json": json.dumps(RECORDS, indent=2),
    "one to a line.json": "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
    "marked.json": "\ufeff" + json.dumps(RECORDS, ensure_ascii=False),
    "api.json": {"page": 1, "links": [{"next": "x"}], "data": {"reviews": NESTED}},
    "lists.json": pd.DataFrame(RECORDS).to_dict("list"),
    "lines.jsonl": JSON_LINES,
    "lines.ndjson": JSON_LINES,
    "lines.json": JSON_LINES,
    "no suffix": JSON_LINES,
} | {
    f"{orient}.json": pd.DataFrame(RECORDS).to_json(orient=orient)
    for orient in ("columns", "index", "split", "table")
}


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_form_of_json(name):
    assert triples(written(name, DOCUMENTS[name])) == ROWS
    Path(f"{name}.gz").write_bytes(gzip.compress(Path(name).read_bytes()))
    assert triples(f"{name}.gz") == ROWS


def test_json_with_one_record_no_names_or_two_tables():
    assert triples(written("f.jsonl", RECORDS[0] | {"tags": ["a"]})) == ROWS[:1]
    assert triples(written("f.json", ROWS), columns="user,item,rating") == ROWS
    written("f.json", {"train": RECORDS, "test": RECORDS[1:]})
    with pytest.raises(InputError, match=r"train, test\. Choose one with --sheet"):
        triples("f.json")
    assert triples("f.json", sheet="test") == ROWS[1:]


@given(st.lists(st.integers(0, 10**25), min_size=1, max_size=4))
def test_whole_ids_of_any_length_stay_exact_beside_gaps(ids):
    records = [{}, *({"user": number, "item": "x", "rating": 1} for number in ids)]
    for text in json.dumps(records), "\n".join(map(json.dumps, records)):
        assert [row[0] for row in triples(written("f.json", text))] == list(map(str, ids))


def test_an_id_that_a_spreadsheet_has_rounded_is_refused():
    with pytest.raises(InputError, match=r"line 2: user '1.23457E\+17' is a number too long"):
        triples(written("f.csv", "user,item,rating\n1.23457E+17,x,1\n"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("[]", "is empty"),
        (JSON_LINES + '{"user": \n', "line 5: this is not JSON"),
        (JSON_LINES + '{"user": 1, "rating": 3}', "line 5: item '' is empty"),
        (JSON_LINES + "7", "line 5: item .* is empty"),
        ('\n[\n{"user": 1},\n\n{user}]', "line 5: this is not JSON"),
        (json.dumps([*RECORDS, RECORDS[0] | {"rating": True}]), "record 3: rating 'True'"),
        ('[{"who": 1, "item": 2, "rating": 3}]', "no column 'user' among 'who'"),
        ("[" * 100_000, "this is not JSON"),
    ],
    ids=range(9),
)
def test_bad_json_is_refused_with_its_place(text, cause):
    with pytest.raises(InputError, match=cause):
        ratings(written("f.json", text))


def test_half_of_a_character_in_json_is_refused():
    with pytest.raises(InputError, match=r"record 1: name .* is not valid Unicode"):
        places(written("f.json", [{"item": "x", "name": "Cafe \ud83d"}]))


def test_amazons_reviews_and_yelps_businesses():
    found = ratings(CASES / "reviews.jsonl").frame[["user", "item", "rating", "time"]]
    assert found.to_numpy().tolist() == [["U1", "P1", 5, 14e11], ["U2", "P2", 3, 14000005e5]]
    business = {"business_id": "b", "categories": "Tea, Bars", "hours": {"Monday": "8:0-22:0"}}
    found = places(written("f.json", business), "tags", "hours")
    assert found == [["b", "bars;tea", "Mo 08:00-22:00"]]


def feature(geometry, coordinates, id="way/1", **properties):
    shape = geometry and {"type": geometry, "coordinates": coordinates}
    return {"type": "Feature", "id": id, "geometry": shape, "properties": properties}


def collection(*features, **more):
    return written("f.geojson", {"type": "FeatureCollection", "features": features, **more})


def test_geojson_as_openstreetmap_exports_it():
    facts = "name", "latitude", "longitude"
    assert places(CASES / "places.geojson", *facts) == [["node/1", "Fort", 28.6, 77.2]]
    tags = {"@id": "way/1", "place": "square", "opening_hours": "24/7", "cuisine": "thai;tea"}
    source = collection(feature("Point", [77, 28, 216], **tags), feature(None, None, "way/2"))
    assert places(source, "hours", "tags") == [["way/1", "24/7", "tea;thai"], ["way/2", "", ""]]


def test_the_position_of_an_area_or_a_line_lies_on_it():
    bend = [[1, 1], [9, 1], [9, 2], [2, 2], [2, 9], [1, 9], [1, 1]]  # its centroid is outside
    shapes = ("Polygon", [bend]), ("MultiPolygon", [[bend]]), ("LineString", bend[:3])
    source = collection(*(feature(*shape, id=at) for at, shape in enumerate(shapes)))
    found = places(source, "latitude", "longitude")
    assert len(found) == 3 and all(1 <= min(position) <= 2 for _, *position in found)


def test_a_features_own_id_column_goes_before_its_number():
    for key in "item", "place_id":
        assert places(written("f.geojson", feature("Point", [1, 2], "0", **{key: "x"}))) == [["x"]]


def test_geojson_that_cannot_be_placed_is_refused():
    def crs(name):
        return {"type": "name", "properties": {"name": f"urn:ogc:def:crs:{name}"}}

    point = feature("Point", [77, 28])
    assert places(collection(point, crs=crs("OGC:1.3:CRS84"))) == [["way/1"]]
    with pytest.raises(InputError, match=r"3857.*WGS 84"):
        places(collection(point, crs=crs("EPSG::3857")))
    with pytest.raises(InputError, match="record 2: the place is malformed"):
        places(collection(point, feature("Polygon", [[1]])))


def test_overpass_json_and_tsv():
    way = {"type": "way", "id": 1, "center": {"lat": 2, "lon": 3}, "tags": {"name": "Park"}}
    found = places(written("f.json", {"version": 0.6, "elements": [way]}), "name", "latitude")
    assert found == [["way/1", "Park", 2]]
    assert places(CASES / "overpass_quote.tsv", "name") == [["1", '"Blue" Cafe']]


@pytest.mark.parametrize("name", ['"Blue" Cafe', '"Blue Cafe', '"A" and "B"', 'Pizza 12"'])
def test_quotes_between_tabs_are_kept_whether_or_not_the_writer_quoted_them(name):
    expected = [["1", name], ["2", name]]
    assert (
        places(written("f.tsv", f"@id\tname\tx\n1\t{name}\t0\n2\t{name}\t0\n"), "name") == expected
    )
    pd.DataFrame(expected, columns=["@id", "name"]).to_csv("f.tsv", sep="\t", index=False)
    assert places("f.tsv", "name") == expected


@example("a\t\na")
@given(st.text('"\t\na', min_size=1, max_size=8).filter(lambda text: "a" in text))
def test_any_properly_quoted_cell_between_tabs_reads_back(name):
    pd.DataFrame({"id": [1], "name": name, "x": name}).to_csv("f.tsv", sep="\t", index=False)
    assert places("f.tsv", "name") == [["1", name.strip()]]


def test_recboles_atomic_files():
    found = ratings(CASES / "atomic.inter").frame[["user", "item", "rating", "time"]]
    assert found.to_numpy().tolist() == [["1", "10", 4, 17e11], ["2", "10", 3, 17000009e5]]
    text = "item_id:token\tmovie_title:token_seq\tclass:token_seq\n1\tToy Story\tKids Comedy\n"
    assert places(written("f.item", text), "name", "tags") == [["1", "Toy Story", "comedy;kids"]]
    text = "item_id:token\tcategories:token_seq\n1\tActive Life, Golf\n"
    assert places(written("f.item", text), "tags") == [["1", "active life;golf"]]
    net = written("f.net", "source_id:token\ttarget_id:token\n1\t2\n")
    assert read_statements(net, Options()).frame.to_numpy().tolist() == [["1", "2", 1]]


def test_the_errors_of_formulas_are_refused():
    with pytest.raises(InputError, match=r"row 2: cost '#DIV/0!' is the error.*\n.*hours '#REF!'"):
        places(CASES / "error_cells.xlsx")
    with pytest.raises(InputError, match="line 2: name '#N/A' is the error"):
        places(written("f.csv", "item,name\nx,#N/A\n"))
    assert places(written("f.csv", "item,unused\nx,#REF!\n")) == [["x"]]


def test_a_formula_that_was_never_worked_out_is_named():
    pd.DataFrame({"item": ["x", "y"], "cost": ["=100*2", 5]}).to_excel("f.xlsx", index=False)
    found = read_places("f.xlsx", Options(domain="d"))
    assert found.notes == ["1 formula with no saved result taken as empty."]
