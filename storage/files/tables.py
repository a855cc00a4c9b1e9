"""The kinds of table that users bring: ratings, a catalogue, stated trust and queries."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.ids import as_id
from ...common.scale import WORDS, Scale
from ...domains.context import as_tags
from ...domains.hours.reading import to_osm
from . import cells
from .reader import Layout, Options, Source, Table, read_table
from .times import times
from .wide import lengthen

_USER = ("user id, uid, tourist, customer, customer id, reviewer id", "user name")
_ITEM = (
    "item id, iid, place, place id, movie id, product id, business id, poi id, restaurant id, "
    "hotel id, asin"
)
_TIME = ("timestamp, date, datetime, created at, creation date, rated at", "unix review time")
_FOOTER = re.compile(r"(?i)(grand )?totals?:?|```")  # a spreadsheet's sums, or Markdown's fence
_DOMAIN = {"domain": ("sub-domain",)}

QUERIES = Layout({"user": _USER}, _DOMAIN)
PAIRS = Layout({"user": _USER, "item": (_ITEM,)}, _DOMAIN | {"tags": ("context",)})
RATINGS = Layout(
    {**PAIRS.required, "rating": ("ratings, stars, score, overall",)},
    {**PAIRS.optional, "time": _TIME},
)
SURVEY = Layout(
    {"user": (*_USER, "respondent, id", "email, email address", "name")}, RATINGS.optional
)
STATEMENTS = Layout(
    {
        "user": (f"{_USER[0]}, truster, trustor, source, from", "user name, source id"),
        "other": ("trustee, target, to", "target id"),
    },
    {"weight": ("trust, value, sign, relation",)},
)
PLACES = Layout(
    {"item": (f"{_ITEM}, id", "osm id", "feature id")},
    {
        **_DOMAIN,
        "name": ("title, place name, restaurant name, hotel name, item name", "movie title"),
        "latitude": ("lat", "location lat, location latitude"),
        "longitude": ("lon, lng, long", "location lon, location lng, location longitude"),
        "hours": ("opening hours, open hours, timings",),
        "cost": ("cost per person, price per person",),
        "tags": ("cuisines, genres, categories", "cuisine, genre", "class"),
    },
)


class Rows(NamedTuple):
    frame: pd.DataFrame
    source: str
    notes: list[str]  # what was left out or reinterpreted, so that nothing happens silently


def _keys(table: Table, *names: str) -> dict[str, Any]:
    """The id columns. --domain stands in for a missing domain column."""
    given = table.options.domain and as_id(table.options.domain, "sub-domain")
    if "domain" not in table.columns and not given:
        raise InputError(f"{table.name} has no domain column. Name the sub-domain with --domain.")
    table.columns.setdefault("domain", _empty(table))
    keys = {name: cells.ids(table, name, given if name == "domain" else None) for name in names}
    if given:
        table.complain(keys["domain"] != given, "domain", f"is not --domain {given}")
    return keys


def _empty(table: Table) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(np.zeros(len(table.lines), np.int8), pd.Index([""])))


def _rows(table: Table, frame: pd.DataFrame, left_out: Any = False) -> Rows:
    table.finish()
    if table.others:
        table.notes.append(f"Columns not used: {', '.join(title for title, _ in table.others)}.")
    if np.any(left_out):
        frame = frame[~left_out].reset_index(drop=True)
        for name in frame.select_dtypes("category"):
            frame[name] = frame[name].cat.remove_unused_categories()
    return Rows(frame, table.name, table.notes)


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
    """Rows of `user, domain, item, rating, time, tags`, without those whose rating is blank.

    The `context` columns are added to the tags as name=value, and the `extra` ones kept as text.
    """
    layout, rename = SURVEY if options.wide else RATINGS, dict(options.rename)
    for name in context:  # Mapping claims the column, so that one called Time is not our time.
        ours = name in RATINGS.required or name in RATINGS.optional
        rename[f"context {name}"] = name if ours else rename.pop(name, name)
        if name.casefold() == "domain" and not options.domain:
            rename.setdefault("domain", name)
    more = [*extra, *(f"context {name}" for name in context)]
    needed = {name: layout.required.get(name, ()) for name in (*layout.required, *more)}
    layout = layout._replace(required=needed)
    table = read_table(source, layout, replace(options, rename=rename))
    if options.wide:
        lengthen(table)
    words = not any(re.search(r"\d", str(cell)) for cell in table.columns["rating"].unique())

    def rating(cell: Any) -> float:
        unanswered = cells.is_unknown(cell) and str(cell).strip().lower() != "nan"
        return math.nan if unanswered else as_rating(cell, scale, words)

    columns = _keys(table, "user", "domain", "item")
    columns["rating"] = cells.numbers(table, "rating", rating)
    timed = "time" in table.columns
    columns["time"] = times(table, zone) if timed else np.full(len(table.lines), np.nan)
    tags = cells.texts(table, "tags", as_tags) if "tags" in table.columns else _empty(table)
    for name in context:
        values = cells.texts(table, f"context {name}", cells.if_known(lambda v, n=name: f"{n}={v}"))
        codes, pairs = pd.MultiIndex.from_arrays([tags, values]).factorize()
        tags = cells.categories(codes, [as_tags(pair) for pair in pairs])
    columns |= {"tags": tags} | {name: cells.ids(table, name) for name in extra}
    blank = np.isnan(columns["rating"])
    table.note(blank.sum(), "blank rating", "left out")
    return _rows(table, pd.DataFrame(columns, copy=False), blank)


def read_queries(source: Source, layout: Layout, options: Options, only: str | None) -> Rows:
    """Rows of `user, domain`, and `item` for PAIRS. `only` is a world's sole sub-domain."""
    table = read_table(source, layout, options)
    if "domain" not in table.columns:
        table.options = replace(options, domain=options.domain or only)
    frame = pd.DataFrame(_keys(table, "user", "domain", *list(layout.required)[1:]))
    if "tags" in table.columns:
        frame["tags"] = cells.texts(table, "tags", as_tags)
    return _rows(table, frame)


def read_statements(source: Source, options: Options) -> Rows:
    """Rows of `user, other, weight`. Without a weight, each row is trust."""

    def weight(cell: Any) -> float:
        value = {"trust": 1, "distrust": -1}.get(str(cell).strip().lower()) or cells.number(cell)
        if abs(value) > 1:
            raise ValueError("is not between -1 (distrust) and 1 (trust)")
        return value

    table = read_table(source, STATEMENTS, options)
    frame = pd.DataFrame({name: cells.ids(table, name) for name in ("user", "other")})
    frame["weight"] = cells.numbers(table, "weight", weight) if "weight" in table.columns else 1.0
    own = frame["user"].astype(object) == frame["other"].astype(object)
    again = frame.duplicated(["user", "other"], keep="last") & ~own
    table.note(own.sum(), "statement", "about oneself left out")
    table.note(again.sum(), "statement", "replaced by a later one")
    return _rows(table, frame, own | again)


def _refuse_mixed_currencies(table: Table) -> None:
    named = pd.Series([cells.currency(cell) for cell in table.columns["cost"]], dtype=object)
    for first in named.dropna()[:1]:
        why = f"is not in {first}, as the costs above it are; convert them to one currency"
        table.complain(named.notna() & (named != first), "cost", why)


def read_places(source: Source, options: Options, cost_for: float = 1) -> Rows:
    """Rows of `domain, item` and whichever facts the table gives."""
    if not cost_for >= 1:
        raise InputError(f"Costs are for at least 1 person, not {cost_for}.")
    table = read_table(source, PLACES, options)
    frame = pd.DataFrame(_keys(table, "domain", "item"))
    if "latitude" in table.columns or "longitude" in table.columns:
        frame["latitude"], frame["longitude"] = _positions(table)
    if "cost" in table.columns:
        costs = cells.numbers(table, "cost", cells.if_known(partial(cells.money, table), math.nan))
        table.complain(costs < 0, "cost", "is negative")
        _refuse_mixed_currencies(table)
        frame["cost"] = costs / cost_for
    tidiers = {"name": str, "hours": cells.if_known(to_osm), "tags": cells.if_known(as_tags)}
    for name, tidy in tidiers.items():
        if name in table.columns:
            frame[name] = cells.texts(table, name, tidy)
    if len(frame) > 1 and _FOOTER.fullmatch(frame["item"].iloc[-1]):
        why = "looks like a footer; delete the row or, if it is a place, move it up"
        table.complain(frame.index == frame.index[-1], "item", why)
    same, again = frame.duplicated(), frame.duplicated(["domain", "item"])
    table.complain(again & ~same, "item", "is listed above with other facts")
    table.note(same.sum(), "repeated row", "left out")
    return _rows(table, frame, same)


def _positions(table: Table) -> tuple[np.ndarray, np.ndarray]:
    if not {"latitude", "longitude"} <= set(table.columns):
        raise InputError(f"{table.name} needs both a latitude and a longitude column, or neither.")
    north = cells.numbers(table, "latitude", cells.if_known(cells.number, math.nan))
    east = cells.numbers(table, "longitude", cells.if_known(cells.number, math.nan))
    table.complain(abs(north) > 90, "latitude", "is not within ±90")
    table.complain(abs(east) > 180, "longitude", "is not within ±180")
    if not table.problems:
        table.complain(np.isnan(north) != np.isnan(east), None, "half of the position is missing")
    nowhere = (north == 0) & (east == 0)
    table.note(nowhere.sum(), "position", "of 0,0 taken as unknown")
    north[nowhere] = east[nowhere] = np.nan
    return north, east
