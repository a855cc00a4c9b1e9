"""Bring tables into a world: which rows count, and what the user is told."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from xxhash import xxh3_128_hexdigest

from ..common.clock import DAY
from ..common.errors import count
from ..domains.catalogue import Place
from ..domains.precedence import PAIR, not_yet_held, outdated
from ..domains.world import spelt_as
from ..storage.files.tables import Rows
from .changes import Changes
from .checks import changed_settings, check_domains, has_ratings_in_the_mail
from .recording import Run


@dataclass
class ImportSummary:
    """What an import did. Printing it gives the sentences that the command line shows.

    Args:
        ratings: How many were imported.
        users: How many users gave them.
        items: How many items the catalogue described.
        repeats: Ratings of a pair that was rated before, in the file or in the world.
        lines: The sentences.
    """

    ratings: int = 0
    users: int = 0
    items: int = 0
    repeats: int = 0
    lines: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def import_tables(
    changes: Changes,
    ratings: Rows | None,
    places: Rows | None,
    statements: Rows | None,
    settings: Mapping[str, Any],
) -> ImportSummary:
    """All or nothing, with the settings that come with them."""
    run, summary = changes.run, ImportSummary()
    changes.refuse_read_only()
    changed_settings(run.system, settings)
    world = run.system.world
    places = places and _spelt_like(places, world.domains)
    ratings = ratings and _spelt_like(ratings, [*world.domains, *_domains_in(places)])
    check_domains(world, [*_domains_in(places), *_domains_in(ratings)])
    if ratings and has_ratings_in_the_mail(run.system):
        changes.settle()  # they came first, and must not overrule these
    changes.clock.follow()
    run.commit()
    with run.change(snapshot=bool(ratings or statements)):
        changes.configure(settings)
        if places:
            _import_places(run, places, summary)
        if statements:
            _import_statements(run, statements, summary)
        if ratings:
            _import_ratings(run, ratings, summary)
        if not run.mode.stepping:
            run.settle()
    run.commit()
    return summary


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
    facts = frame[list(Place._fields)].astype(object)
    wanted = list(facts.where(facts.notna(), None).itertuples(index=False, name=None))
    if known and wanted == known:
        summary.lines.append(f"Nothing changed: the catalogue has these {len(frame):,} already.")
        return
    if len(frame):
        run.happen("import", _about(rows, "items"), frame)
    summary.items = len(frame)
    summary.lines += [f"Imported {count(len(frame), 'item')}{_by_domain(frame)}.", *rows.notes]


def _new(run: Run, rows: Rows, of: str, summary: ImportSummary) -> dict[str, object] | None:
    """The import's event, or None if the last import of this kind had the same rows."""
    about = _about(rows, of)
    imports = [event.data for event in run.repository.events(kinds=["import"])]
    hashes = [earlier["hash"] for earlier in imports if earlier["of"] == of]
    if hashes[-1:] == [about["hash"]]:
        summary.lines.append(f"Nothing changed: these {about['rows']:,} {of} were imported before.")
        return None
    return about


def _without_forgotten(run: Run, frame: pd.DataFrame, noun: str, lines: list[str]) -> pd.DataFrame:
    forgotten = frame["user"].isin(run.repository.forgotten())
    if not forgotten.any():
        return frame
    rows = count(int(forgotten.sum()), noun)
    lines.append(f"{rows} left out, by users who were forgotten and have not joined again.")
    return frame[~forgotten]


def _held(run: Run, of: str, frame: pd.DataFrame) -> pd.DataFrame:
    known = run.system.world.users
    return run.repository.held(of, [user for user in frame["user"].unique() if user in known])


def _count_known(given: pd.DataFrame, taken: pd.DataFrame, noun: str) -> list[str]:
    known = len(given) - len(taken)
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
    if len(frame):
        run.happen("import", about | {"rows": len(frame)}, frame)
    summary.ratings, summary.users = len(frame), int(frame["user"].nunique())
    summary.repeats = len(frame) - (world.size - before)
    by = f"by {count(summary.users, 'user')}{_by_domain(frame)}"
    summary.lines.append(f"Imported {count(len(frame), 'rating')} {by}.")
    if summary.repeats:
        repeats = count(summary.repeats, "repeat")
        summary.lines.append(f"{repeats} of a pair: the latest counts, and the history keeps all.")
    platform = run.system.platform
    ahead = (frame["time"] > platform.now + DAY).sum()
    if ahead and platform.settings.clock == "real":
        notes.append(f"{count(int(ahead), 'rating')} dated in the future.")
    summary.lines += _count_known(given, frame, "rating") + notes


def _by_domain(frame: pd.DataFrame) -> str:
    sizes = frame.groupby("domain", observed=True, sort=False).size()
    listed = ", ".join(f"{name} {size:,}" for name, size in sizes.items())
    return listed and f": {listed}"
