"""Bring tables into a world: which rows count, and what the user is told."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from xxhash import xxh3_128_hexdigest

from ..agents.system import FEW, WORTH_A_FIT
from ..common.clock import DAY
from ..common.errors import count
from ..domains.catalogue import Place
from ..domains.opinions import (
    ALL_THE_SAME,
    has_only_visits,
    share_described_anew,
    too_many_for_chance,
)
from ..domains.precedence import PAIR, not_yet_held, outdated
from ..domains.world import World, spelt_as
from ..methods.registry import METHODS
from ..storage.files.tables import Rows
from .changes import Changes
from .checks import changed_settings, check_domains
from .recording import Run

LIKE = 1
"""What a file of likes has in place of a rating."""
_MOST_PAIRS = 50_000
"""To look up more pairs one by one is slower than to read all that their users have."""
_AS_IF_RATED = "These few ratings count at once. The refresh and the fit follow when they are due."


@dataclass
class ImportSummary:
    """What an import did. Printing it gives the sentences that the command line shows.

    Args:
        ratings: How many were imported.
        users: How many users gave them or, with no table of ratings, made the visits.
        items: How many items the catalogue described.
        repeats: Ratings of a pair that was rated before, in the file or in the world.
        lines: The sentences.
        visits: How many visits were imported.
    """

    ratings: int = 0
    users: int = 0
    items: int = 0
    repeats: int = 0
    lines: list[str] = field(default_factory=list)
    visits: int = 0

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def import_tables(
    changes: Changes,
    ratings: Rows | None,
    places: Rows | None,
    statements: Rows | None,
    visits: Rows | None,
    settings: Mapping[str, Any],
) -> ImportSummary:
    """All or nothing, with the settings that come with them."""
    run, summary = changes.run, ImportSummary()
    changes.refuse_read_only()
    scale = changed_settings(run.system, settings).scale
    world = run.system.world
    places = places and _spelt_like(places, world.domains)
    ratings = ratings and _spelt_like(ratings, [*world.domains, *_domains_in(places)])
    named = [*_domains_in(places), *_domains_in(ratings)]
    visits = visits and _spelt_like(visits, [*world.domains, *named])
    check_domains(world, [*named, *_domains_in(visits)])
    if ratings and scale.lo == LIKE:
        ratings, visits = _likes_as_visits(world, ratings, visits)
    if ratings or visits:
        changes.let_repositories_catch_up()  # the mail came first, and must not overrule these
    changes.clock.follow()
    run.commit()
    is_slow_to_replay = statements or visits or (ratings and not _are_few(run, ratings.frame))
    with run.change(snapshot=bool(is_slow_to_replay)):
        changes.configure(settings)
        if places:
            _import_places(run, places, summary)
        if statements:
            _import_statements(run, statements, summary)
        if ratings:
            _import_ratings(run, ratings, summary)
        if visits:
            _import_visits(run, visits, summary)
        if not run.mode.stepping:
            run.settle()
    run.commit()
    return summary


def _likes_as_visits(
    world: World, ratings: Rows, visits: Rows | None
) -> tuple[Rows | None, Rows | None]:
    """Move a sub-domain's rows to the visits if all are a 1, which here is the worst rating."""
    frame = ratings.frame
    only_ones = (frame["rating"] == LIKE).groupby(frame["domain"], observed=True).all()
    raters = {name: frame["user"][frame["domain"] == name] for name in only_ones.index[only_ones]}
    likes = [
        name
        for name, users in raters.items()
        if not (name in world.domains and len(world.domains[name].ratings))
        and too_many_for_chance(len(users), users.nunique())
    ]
    if not likes:
        return ratings, visits
    moved = frame["domain"].isin(likes)
    rows = frame.loc[moved, [*PAIR, "time"]].drop_duplicates().assign(count=1.0)
    notes = [ALL_THE_SAME.format(name) for name in likes]
    rest = ratings._replace(frame=frame[~moved]) if not moved.all() else None
    if visits:
        both = pd.concat([visits.frame, rows], ignore_index=True)
        return rest, visits._replace(frame=both, notes=[*visits.notes, *notes])
    return rest, ratings._replace(frame=rows, notes=notes if rest else [*notes, *ratings.notes])


def _domains_in(rows: Rows | None) -> list[str]:
    return list(rows.frame["domain"].unique()) if rows else []


def _spelt_like(rows: Rows, domains: Iterable[str]) -> Rows:
    return rows._replace(frame=spelt_as(rows.frame, domains))


def _about(rows: Rows, of: str) -> dict[str, object]:
    """An import's event. It keeps the file's name, but not its path."""
    hashes = pd.util.hash_pandas_object(rows.frame, index=False).to_numpy()
    source = PurePath(rows.source).name.replace("The DataFrame", "a DataFrame")
    source = source.encode(errors="backslashreplace").decode()  # a file's name need not be UTF-8
    digest = xxh3_128_hexdigest(hashes.data)
    return {"of": of, "rows": len(rows.frame), "source": source, "hash": digest}


def _import_places(run: Run, rows: Rows, summary: ImportSummary) -> None:
    """A fact that the table has no column for stays as it was."""
    frame, domains = rows.frame.copy(), run.system.world.domains
    known = [
        domain.catalogue.places.get(domain.items.find(item)) if domain else None
        for domain, item in zip(map(domains.get, frame["domain"]), frame["item"], strict=True)
    ]
    for at, name in enumerate(Place._fields):
        if name not in frame:
            values = [(place or Place())[at] for place in known]
            frame[name] = values if Place()[at] == "" else np.array(values, float)
    frame.loc[frame["outside_count"] == 0, ["outside_share", "outside_count"]] = np.nan
    facts = frame[list(Place._fields)].astype(object)
    wanted = list(facts.where(facts.notna(), None).itertuples(index=False, name=None))
    if known and wanted == known:
        summary.lines.append(f"Nothing changed: the catalogue has these {len(frame):,} already.")
        return
    before = {
        name: dict(domains[name].catalogue.places) for name in set(_domains_in(rows)) & set(domains)
    }
    if len(frame):
        run.happen("import", _about(rows, "items"), frame)
        _fit_to_the_catalogue(run, before)
    summary.items = len(frame)
    summary.lines += [f"Imported {count(len(frame), 'item')}{_by_domain(frame)}.", *rows.notes]


def _fit_to_the_catalogue(run: Run, before: dict[str, dict[int, Place]]) -> None:
    """A catalogue that comes after the ratings is learned from as soon as one that came before."""
    system = run.system
    if any(METHODS[name].fit for name in system.platform.methods if name in METHODS):
        shares = {d: share_described_anew(system.world.domain(d), before[d]) for d in before}
        anew = sorted(name for name, share in shares.items() if share > WORTH_A_FIT)
        if anew:
            run.happen("described", {"domains": anew})


def _imports_of(run: Run, of: str) -> list[dict[str, Any]]:
    """The data of the earlier imports of one kind, oldest first."""
    imports = run.repository.events(kinds=["import"])
    return [event.data for event in imports if event.data["of"] == of]


def _new(run: Run, rows: Rows, of: str, summary: ImportSummary) -> dict[str, object] | None:
    """The import's event, or None if the last import of this kind had the same rows."""
    about = _about(rows, of)
    hashes = [earlier["hash"] for earlier in _imports_of(run, of)]
    if hashes[-1:] == [about["hash"]]:
        size = _size(rows.frame)
        summary.lines.append(f"Nothing changed: these {size:,} {of} were imported before.")
        return None
    return about


def _size(frame: pd.DataFrame) -> int:
    """How many things a table holds. One row may stand for several visits."""
    return int(frame["count"].sum()) if "count" in frame else len(frame)


def _without_forgotten(run: Run, frame: pd.DataFrame, noun: str, lines: list[str]) -> pd.DataFrame:
    forgotten = frame["user"].isin(run.repository.forgotten())
    if not forgotten.any():
        return frame
    rows = count(_size(frame[forgotten]), noun)
    lines.append(f"{rows} left out, by users who were forgotten and have not joined again.")
    return frame[~forgotten]


def _held(run: Run, of: str, frame: pd.DataFrame) -> pd.DataFrame:
    """The stored rows that may bear on those of a table."""
    known = [user for user in frame["user"].unique() if user in run.system.world.users]
    if not known:
        return frame[:0]
    by_pair = "item" in frame and len(frame) <= _MOST_PAIRS
    ids = frame.loc[frame["user"].isin(known), ["user", "item"] if by_pair else ["user"]]
    return run.repository.held(of, ids.drop_duplicates())


def _count_known(given: pd.DataFrame, taken: pd.DataFrame, noun: str) -> list[str]:
    known = _size(given) - _size(taken)
    return [f"{count(known, noun)} that the world already has left out."] if known else []


def _import_statements(run: Run, rows: Rows, summary: ImportSummary) -> None:
    about = _new(run, rows, "statements", summary)
    if not about:
        return
    notes = list(rows.notes)
    frame = given = _without_forgotten(run, rows.frame, "statement", notes)
    held = _held(run, "statements", given)
    if len(held):
        held = held.assign(time=np.nan, outdated=False)
        frame = not_yet_held(given.assign(time=np.nan), held, ["user", "other"], ["weight"])
    weight = frame["weight"]
    if len(weight):
        run.happen("import", about | {"rows": len(frame)}, frame)
    trust, distrust = count(int((weight > 0).sum()), "statement"), (weight < 0).sum()
    summary.lines.append(f"Imported {trust} of trust, and {distrust:,} of distrust.")
    summary.lines += _count_known(given, frame, "statement") + notes


def _import_ratings(run: Run, rows: Rows, summary: ImportSummary) -> None:
    about = _new(run, rows, "ratings", summary)
    if not about:
        return
    world, notes = run.system.world, list(rows.notes)
    given = _without_forgotten(run, rows.frame, "rating", notes)
    held = _held(run, "ratings", given)
    if len(held):
        frame = not_yet_held(given, held, PAIR, ["rating", "tags"])
    else:
        frame = given.assign(outdated=outdated(given))
    before = world.size
    if len(frame) and _are_few(run, frame):
        about[FEW] = _share_with_small_imports(run, frame)
        notes.append(_AS_IF_RATED)
    if len(frame):
        run.happen("import", about | {"rows": len(frame)}, frame)
    summary.ratings, summary.users = len(frame), int(frame["user"].nunique())
    summary.repeats = len(frame) - (world.size - before)
    summary.lines.append(_imported(frame, "rating"))
    if summary.repeats:
        repeats = count(summary.repeats, "repeat")
        summary.lines.append(f"{repeats} of a pair: the latest counts, and the history keeps all.")
    for name in frame["domain"].unique():
        if has_only_visits(world.domain(name)):
            notes.append(ALL_THE_SAME.format(name))
    summary.lines += _count_known(given, frame, "rating") + notes + _ahead(run, frame, "rating")


def _are_few(run: Run, frame: pd.DataFrame) -> bool:
    """Whether some ratings can do without a refresh and a fit of their own."""
    return _share_with_small_imports(run, frame) <= run.system.platform.settings.fit_change


def _share_with_small_imports(run: Run, frame: pd.DataFrame) -> float:
    """The most that some ratings add to a sub-domain, plus that of the small imports before."""
    domains, shares = run.system.world.domains, [0.0]
    for name, size in frame.groupby("domain", observed=True).size().items():
        held = len(domains[str(name)].ratings) if name in domains else 0
        shares.append(size / held if held else math.inf)
    earlier = [data.get(FEW, 0.0) for data in _imports_of(run, "ratings")]
    return max(shares) + sum(earlier[-1:])


def _import_visits(run: Run, rows: Rows, summary: ImportSummary) -> None:
    about = _new(run, rows, "visits", summary)
    if not about:
        return
    notes = list(rows.notes)
    frame = given = _without_forgotten(run, rows.frame, "visit", notes)
    held = _held(run, "visits", given)
    if len(held):
        frame = _visits_beyond(given, held)
    summary.visits = _size(frame)
    if len(frame):
        run.happen("import", about | {"rows": len(frame), "visits": summary.visits}, frame)
    summary.users = summary.users or int(frame["user"].nunique())
    summary.lines.append(_imported(frame, "visit"))
    summary.lines += _count_known(given, frame, "visit") + notes + _ahead(run, frame, "visit")


def _visits_beyond(given: pd.DataFrame, held: pd.DataFrame) -> pd.DataFrame:
    """What a table adds to the world's visits of each pair at each time, or with no time.

    Visits that were taken back are held too, so that no import brings them in again.
    """
    key = [*PAIR, "time"]
    owed = held[key].assign(count=-held["count"].fillna(0))
    both = pd.concat([owed, given[[*key, "count"]]], ignore_index=True)
    balance = both.groupby(key, observed=True, dropna=False)["count"].cumsum().to_numpy()
    new = np.minimum(balance[len(held) :], given["count"].to_numpy())
    return given.assign(count=new)[new > 0]


def _imported(frame: pd.DataFrame, noun: str) -> str:
    users = count(int(frame["user"].nunique()), "user")
    return f"Imported {count(_size(frame), noun)} by {users}{_by_domain(frame)}."


def _ahead(run: Run, frame: pd.DataFrame, noun: str) -> list[str]:
    platform = run.system.platform
    ahead = _size(frame[frame["time"] > platform.now + DAY])
    if ahead and platform.settings.clock == "real":
        return [f"{count(ahead, noun)} dated in the future."]
    return []


def _by_domain(frame: pd.DataFrame) -> str:
    parts = frame.groupby("domain", observed=True, sort=False)
    sizes = parts["count"].sum().astype(int) if "count" in frame else parts.size()
    listed = ", ".join(f"{name} {size:,}" for name, size in sizes.items())
    return listed and f": {listed}"
