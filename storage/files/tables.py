"""The kinds of table that users bring: ratings, a catalogue, stated trust and queries."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...domains.context import as_tags
from ...domains.errors import InputError, count
from ...domains.hours import to_osm
from ...domains.names import as_id
from ...domains.scale import WORDS, Scale
from . import cells
from .reader import Layout, Options, Source, Table, read_table
from .times import times

_USER = ("user id", "uid", "user name", "tourist", "customer", "customer id", "reviewer id")
_ITEM = (
    "item id", "iid", "place", "place id", "movie id", "product id", "business id", "poi id",
    "restaurant id", "hotel id", "asin",
)  # fmt: skip
_DOMAIN = {"domain": ("sub-domain",)}
_RATING = ("ratings", "stars", "score", "overall")
_TIME = ("timestamp", "date", "datetime", "created at", "creation date", "rated at")

PAIRS = Layout({"user": _USER, "item": _ITEM}, {**_DOMAIN, "tags": ("context",)})
QUERIES = Layout({"user": _USER}, _DOMAIN)
RATINGS = Layout(
    {**PAIRS.required, "rating": _RATING}, {**_DOMAIN, "time": _TIME, "tags": ("context",)}
)
STATEMENTS = Layout(
    {
        "user": (*_USER, "truster", "trustor", "source", "from"),
        "other": ("trustee", "target", "to"),
    },
    {"weight": ("trust", "value", "sign", "relation")},
)
PLACES = Layout(
    {"item": (*_ITEM, "id")},
    {
        **_DOMAIN,
        "name": ("title", "place name", "restaurant name", "hotel name", "item name"),
        "latitude": ("lat",),
        "longitude": ("lon", "lng", "long"),
        "hours": ("opening hours", "open hours", "timings"),
        "cost": ("cost per person", "price per person"),
        "tags": ("cuisines", "genres", "categories"),
    },
)


class Rows(NamedTuple):
    frame: pd.DataFrame
    source: str
    notes: list[str]
    """What was left out or reinterpreted, so that nothing happens silently."""


def _keys(table: Table, *names: str) -> dict[str, Any]:
    """The id columns. --domain stands in for a missing domain column."""
    given = table.options.domain and as_id(table.options.domain, "sub-domain")
    if "domain" not in table.columns:
        if not given:
            raise InputError(
                f"{table.name} has no domain column. Name the sub-domain with --domain."
            )
        table.columns["domain"] = pd.Series(_constant(given, len(table.lines)))
    keys = {name: cells.ids(table, name, given if name == "domain" else None) for name in names}
    if given:
        table.complain(np.asarray(keys["domain"] != given), "domain", f"is not --domain {given}")
    return keys


def _constant(text: str, rows: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(rows, np.int8), pd.Index([text], dtype=object))


def _rows(table: Table, columns: dict[str, Any] | pd.DataFrame, notes: Sequence[str] = ()) -> Rows:
    table.finish()
    return Rows(pd.DataFrame(columns, copy=False), table.name, [*notes, *table.notes])


def as_rating(cell: Any, scale: Scale, words: bool = True) -> float:
    """One rating. Raises a ValueError that says what is wrong with it."""
    word = WORDS.get(str(cell).strip().lower())
    if word and not (words and scale == Scale()):
        raise ValueError("is not a number; words count only on the scale 1 to 5, in every row")
    rating = word or cells.number(cell)
    if not scale.lo <= rating <= scale.hi:
        raise ValueError(f"is outside the scale {scale}; a new world takes another with --scale")
    return rating


def read_ratings(
    source: Source,
    scale: Scale,
    zone: str,
    options: Options,
    context: Sequence[str] = (),
    extra: Sequence[str] = (),
) -> Rows:
    """Rows of `user, domain, item, rating, time, tags`.

    The `context` columns are added to the tags as name=value, and the `extra` ones kept as text.
    """
    known = {**RATINGS.required, **RATINGS.optional}
    more = {name: known.get(name, ()) for name in (*context, *extra)}
    table = read_table(source, replace(RATINGS, required={**RATINGS.required, **more}), options)
    columns, rows = _keys(table, "user", "domain", "item"), len(table.lines)
    written = {str(cell).strip().lower() for cell in table.columns["rating"].unique()}
    words = not any(re.search(r"\d", cell) for cell in written)
    columns["rating"] = cells.numbers(table, "rating", lambda c: as_rating(c, scale, words))
    timed = "time" in table.columns
    columns["time"] = times(table, zone) if timed else np.full(rows, np.nan)
    tags = cells.texts(table, "tags", as_tags) if "tags" in table.columns else _constant("", rows)
    for name in context:
        values = cells.texts(
            table, name, lambda v, n=name: "" if cells.is_unknown(v) else f"{n}={v}"
        )
        codes, pairs = pd.MultiIndex.from_arrays([tags, values]).factorize()
        tags = cells.categories(codes, [as_tags(pair) for pair in pairs])
    return _rows(table, columns | {"tags": tags} | {n: cells.ids(table, n) for n in extra})


def read_queries(source: Source, layout: Layout, options: Options, only: str | None) -> Rows:
    """Rows of `user, domain`, and `item` for PAIRS. `only` is a world's sole sub-domain."""
    table = read_table(source, layout, options)
    if "domain" not in table.columns:
        table.options = replace(options, domain=options.domain or only)
    tags = {"tags": cells.texts(table, "tags", as_tags)} if "tags" in table.columns else {}
    return _rows(table, _keys(table, "user", "domain", *list(layout.required)[1:]) | tags)


def read_statements(source: Source, options: Options) -> Rows:
    """Rows of `user, other, weight`. Without a weight, each row is trust."""
    table = read_table(source, STATEMENTS, options)

    def weight(cell: Any) -> float:
        word = {"trust": 1.0, "distrust": -1.0}.get(str(cell).strip().lower())
        value = word or cells.number(cell)
        if abs(value) > 1:
            raise ValueError("is not between -1 (distrust) and 1 (trust)")
        return value

    frame = pd.DataFrame({name: cells.ids(table, name) for name in ("user", "other")})
    frame["weight"] = cells.numbers(table, "weight", weight) if "weight" in table.columns else 1.0
    own = frame["user"].astype(object) == frame["other"].astype(object)
    again = frame.duplicated(["user", "other"], keep="last") & ~own
    notes = [
        f"{count(int(left.sum()), 'statement')} {why}."
        for left, why in ((own, "about oneself left out"), (again, "replaced by a later one"))
        if left.any()
    ]
    return _rows(table, frame[~own & ~again].reset_index(drop=True), notes)


def read_places(source: Source, options: Options, cost_for: float = 1) -> Rows:
    """Rows of `domain, item` and whichever facts the table gives."""
    if not cost_for >= 1:
        raise InputError(f"Costs are for at least 1 person, not {cost_for}.")
    table = read_table(source, PLACES, options)
    columns, notes = _keys(table, "domain", "item"), []

    def bounded(low: float, high: float, read: Any = cells.number) -> Any:
        def checked(cell: Any) -> float:
            value = math.nan if cells.is_unknown(cell) else read(cell)
            if value < low or value > high:
                raise ValueError("is negative" if low == 0 else f"is not within ±{high:g}")
            return value

        return checked

    if ("latitude" in table.columns) != ("longitude" in table.columns):
        raise InputError(f"{table.name} needs both a latitude and a longitude column, or neither.")
    if "latitude" in table.columns:
        north = cells.numbers(table, "latitude", bounded(-90, 90))
        east = cells.numbers(table, "longitude", bounded(-180, 180))
        if not table.problems:
            table.complain(
                np.isnan(north) != np.isnan(east), None, "half of the position is missing"
            )
        if (nowhere := (north == 0) & (east == 0)).any():
            notes.append(f"{count(int(nowhere.sum()), 'position')} of 0,0 taken as unknown.")
            north[nowhere] = east[nowhere] = np.nan
        columns |= {"latitude": north, "longitude": east}
    if "cost" in table.columns:
        read = bounded(0, math.inf, lambda cell: cells.money(table, cell))
        columns["cost"] = cells.numbers(table, "cost", read) / cost_for
    for name, tidy in {
        "name": str,
        "hours": lambda text: "" if cells.is_unknown(text) else to_osm(text),
        "tags": lambda text: "" if cells.is_unknown(text) else as_tags(text),
    }.items():
        if name in table.columns:
            columns[name] = cells.texts(table, name, tidy)
    frame = pd.DataFrame(columns)
    same, again = frame.duplicated(), frame.duplicated(["domain", "item"])
    table.complain((again & ~same).to_numpy(), "item", "is listed above with other facts")
    if same.any():
        notes.append(f"{count(int(same.sum()), 'repeated row')} left out.")
    return _rows(table, frame[~same].reset_index(drop=True), notes)
