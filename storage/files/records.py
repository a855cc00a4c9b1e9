"""JSON, JSON Lines and GeoJSON. Python's own parser keeps whole numbers of any length exact."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import pandas as pd

from ...common.errors import InputError
from .frames import one_of, read_frame, read_rows
from .grid import HEADER_WITHIN, Request, Table

_TWO_RECORDS = re.compile(r"\s*\{.*\}\s*[\r\n]\s*\{")  # how JSON Lines begin
_FEATURE = {"geometry", "properties"}
_OSM_ID = re.compile(r"(node/|way/|relation/|[nwra])\d+")
_WGS84 = re.compile(r"CRS:?84|\b4326\b")


def read_json(lines: Iterator[str], request: Request) -> Table:
    def parsed(text: str, first_line: int) -> Any:
        try:
            return json.loads(text.rstrip() or "[]")
        except (ValueError, RecursionError) as error:
            line, why = first_line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
            raise InputError(f"{request.name}, line {line}: this is not JSON ({why}).") from None

    top = list(islice(lines, HEADER_WITHIN))
    if _TWO_RECORDS.match("".join(top)):
        numbered = enumerate(chain(top, lines), start=1)
        return _of_records(((n, parsed(text, n)) for n, text in numbered if text.strip()), request)
    document = parsed("".join(chain(top, lines)), 1)
    return one_of(_lists(document, request) or {"": [document]}, _of_list, request, "list")


def _lists(value: Any, request: Request, path: str = "") -> dict[str, list]:
    """The lists in a document that could be the table, by their paths."""
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return {path: value}
    if not isinstance(value, dict):
        return {}
    if value.get("crs") and not _WGS84.search(str(value["crs"])):
        raise InputError(f"{request.name} has the crs {value['crs']}. Export it in WGS 84.")
    if set(value) >= _FEATURE:
        return {path: [value]}
    if _all_lists([value.get("columns"), value.get("data")]) and _all_lists(value["data"]):
        return {path: [value["columns"], *value["data"]]}  # pandas's orient="split"
    kinds = set(map(type, value.values()))
    if not request.lacking(value) and kinds in ({list}, {dict}):  # columns, as pandas's default
        columns = pd.DataFrame({key: pd.Series(part, dtype=object) for key, part in value.items()})
        return {path: [list(value), *columns.to_numpy().tolist()]}
    if kinds == {dict} and not any(map(request.lacking, value.values())):
        return {path: list(value.values())}  # pandas's orient="index"
    found = {}
    for key, part in value.items():
        found |= _lists(part, request, f"{path}.{key}".lstrip("."))
    return found


def _all_lists(values: list) -> bool:
    return all(isinstance(value, list) for value in values)


def _of_list(values: list, request: Request) -> Table:
    if _all_lists(values):
        return read_rows(values, request)
    return _of_records(enumerate(values, start=1), request, "record")


def _of_records(records: Iterable[tuple[int, Any]], request: Request, unit: str = "line") -> Table:
    columns, wanted, lines = {}, {}, []

    def add(name: str, value: Any) -> None:
        if name not in wanted:
            wanted[name] = set(request.match([name]))
        if isinstance(value, dict) and "hours" in wanted[name]:  # Yelp's {"Monday": "8:0-22:0"}
            add(name, re.sub(r":0\b", ":00", "; ".join(f"{d} {h}" for d, h in value.items() if h)))
        elif isinstance(value, dict) and "tags" not in wanted[name]:
            for key, part in value.items():
                add(f"{name}.{key}".lstrip("."), part)
        elif value is not None:  # Reviews' texts would fill the memory, so unused cells are cut.
            cells = columns.setdefault(name, [])
            cells += [None] * (len(lines) + 1 - len(cells))
            cells[-1] = value if wanted[name] or request.options.wide else "…"

    for line, record in records:
        try:
            record = _plain_place(record)
        except Exception as error:  # shapely has many kinds for a geometry that it cannot use
            why = f"the place is malformed ({str(error).strip()})"
            raise InputError(f"{request.name}, {unit} {line}: {why}.") from None
        add("", record)
        lines.append(line)
    frame = pd.DataFrame({name: pd.Series(cells, dtype=object) for name, cells in columns.items()})
    return read_frame(frame.reindex(range(len(lines))).set_axis(lines), request, unit)


def _plain_place(record: Any) -> Any:
    """A GeoJSON feature or an Overpass element as a plain record. Others stay as they are."""
    if not isinstance(record, dict):
        return record
    kind = record.get("type")
    if kind in ("node", "way", "relation") and "id" in record:
        centre = record.get("center", record)
        place = {"latitude": centre.get("lat"), "longitude": centre.get("lon")}
        return record.get("tags", {}) | place | {"item": f"{kind}/{record['id']}"}
    if not set(record) >= _FEATURE:
        return record
    from shapely.geometry import shape

    facts = dict(record.get("properties") or {})
    name = record.get("id", facts.get("@id"))  # only OpenStreetMap's goes before an item column
    facts["item" if _OSM_ID.fullmatch(str(name)) else "feature id"] = name
    if record.get("geometry"):
        point = shape(record["geometry"]).representative_point()  # a centroid can lie outside
        facts = {key: facts[key] for key in facts if key.lower() not in ("latitude", "longitude")}
        facts |= {"latitude": point.y, "longitude": point.x}
    return facts
