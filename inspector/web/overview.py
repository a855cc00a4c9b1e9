"""The run as a whole: what it is, and what happened when."""

import math
from collections import defaultdict
from hashlib import sha256
from typing import Any

from ...common.clock import HOUR, SECOND
from ...storage.activity import AVERAGED, Activity, Buckets, event_times, series_names
from ...storage.locks import WriterLock
from ...storage.log import Log
from ...storage.outcomes import DEGRADED, FAILED
from ..text import safe
from . import people

_BUCKETS = 120
_WIDTHS = [SECOND * n for n in (1, 10, 60, 300, 900, 1800)] + [HOUR * n for n in (1, 2, 3, 6, 12)]
_EVENTS = {
    "join": "joins",
    "leave": "departures",
    "rate": "ratings",
    "visit": "visits",
    "query": "queries",
}
_PANELS = {
    "mae_": "Mean absolute error",
    "coverage_": "Coverage",
    "_edges": "Edges in the webs",
}
_TITLES = {
    "users": "Users present",
    "ratings": "Ratings held",
    "messages": "Messages so far",
    "refreshes": "Refreshes so far, summed over the sub-domains",
    "refresh_work": "Pairs of users compared so far",
}
_MOST_MARKS = 100
_MOMENTS = 12
_LONG_RUN = 50_000
"""To replay so many messages takes several seconds."""

users = people.users


def run(log: Log) -> dict[str, Any]:
    """The page asks this every few seconds, so it reads little more than the ends of indexes."""
    record, database = log.repository, log.repository.database
    live = bool(database.path) and WriterLock(database.path.resolve()).is_held()
    if not database.write:
        database.look_again()  # or a run that has just finished would seem to have been killed
    script, identity = record.fact("script") or {}, _identity(log)
    start, end = _span(log)
    return {
        "file": database.path and safe(database.path.name),
        "identity": identity,
        "name": safe(script["name"]) if script else None,
        "question": safe(script["question"]) if script else None,
        "simulated": bool(record.fact("simulated")),
        "unfinished": bool(script) and not record.fact("finished"),
        "live": live,
        "zone": log.zone,
        "method": record.fact("settings")["method"],
        "start": start,
        "end": end,
        "events": record.last_event(),
        "messages": log.last_seq(),
        "pruned": log.pruned,
        "conversations": record.last_conversation(),
        "users": people.present(log, identity),
        "users_ever": record.user_count(),
    }


def _identity(log: Log) -> str | None:
    """It stays the same while a run only grows. A world in memory has none."""
    record, path = log.repository, log.repository.database.path
    if path is None:
        return None
    marks = path.resolve(), path.stat().st_ino, record.fact("start"), record.fact("script")
    return sha256(ascii((marks, log.erasure)).encode()).hexdigest()[:16]


def extent(log: Log) -> tuple[Any, ...]:
    """It changes whenever a run goes on, is pruned, has a user erased, or gives way to another."""
    return _identity(log), log.last_seq(), log.repository.last_event(), log.pruned


def _span(log: Log) -> tuple[int, int]:
    record, end = log.repository, log.last_time()
    start = (record.fact("pruned") or {}).get("time") or record.fact("start")["time"]
    return min(start, end), end  # the clock may have been set back


def overview(log: Log) -> dict[str, Any]:
    """Activity and time series in at most 120 buckets, the marks, and the script's own charts.

    A point is [local time as if it were UTC, value, true time], since charts know no time zones.
    """
    # Where the clock was set back, the earliest and latest times are not at the ends of the run.
    times = [*_span(log), *event_times(log)]
    start, end, day = min(times), max(times), 24 * HOUR
    least = (end - start) // _BUCKETS + 1
    whole_days = math.ceil(least / day) * day
    width = next((width for width in _WIDTHS if width >= least), whole_days)

    def point(time: int, value: Any) -> list[Any]:
        offset = log.when(time).utcoffset()
        return [time + (round(offset.total_seconds() * SECOND) if offset else 0), value, time]

    def line(buckets: Buckets, name: str) -> list[Any]:
        return [point(time, value) for time, value in buckets[name]]

    bucketed = Activity(log, start, width)
    events, talks, series = bucketed.events(_EVENTS), bucketed.conversations(), bucketed.series()
    activity = {name: line(events, kind) for kind, name in _EVENTS.items()}
    activity |= {name: line(talks, name) for name in ("periodic", DEGRADED, FAILED)}
    panels: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    names = series_names(log)
    # What the scenario chose to measure follows the standard series in the table, but leads here.
    own = names.index("refresh_work") + 1 if "refresh_work" in names else 0
    for name in filter(series.get, names[own:] + names[:own]):
        affix = next((a for a in _PANELS if name.startswith(a) or name.endswith(a)), "")
        title = _PANELS.get(affix) or _TITLES.get(name) or name.replace("_", " ").capitalize()
        panels[title][name.replace(affix, "")] = line(series, name)
    marks = log.milestones(log.pruned)
    return {
        "span": [point(time, 0)[0] for time in (start, end)],
        "width": width,
        "activity": activity,
        "charts": log.repository.fact("charts") or [],
        "panels": [
            {"title": title, "lines": lines, "averaged": title in map(_PANELS.get, AVERAGED)}
            for title, lines in panels.items()
        ],
        "marks": [
            {"at": point(mark.time, mark.summary), "kind": mark.kind}
            for mark in sorted(marks, key=lambda mark: mark.kind != "note")[:_MOST_MARKS]
        ],
        "more_marks": max(len(marks) - _MOST_MARKS, 0),
    }


def moments(log: Log, user: str | None = None, at: int | None = None) -> list[dict[str, int]]:
    """A dozen places from a user's first rating to the end, and `at`. Each precedes a message."""
    record = log.repository
    user = user and (people.named_by(log, user) or user)
    rated = record.first_rating_event(user) if user else None
    snapshots = record.snapshots()
    # An import is saved once its refresh is over. Any earlier place would have to redo all of it.
    imported = min((row.seq for row in snapshots if row.event == rated), default=0)
    event = log.event(rated) if rated else None
    base = (record.fact("pruned") or {}).get("snapshot")
    earliest = next((row.seq for row in snapshots if row.id == base), 0)
    first = max(imported or (event.after if event else 0), earliest)
    last = log.last_seq()
    stored = sorted(row.seq for row in snapshots if row.seq >= first)
    places = {first + (last - first) * part // _MOMENTS + 1 for part in range(_MOMENTS)}
    is_long = len(stored) > _MOMENTS // 2 or last - first > _LONG_RUN
    if stored and is_long:  # stop where no replay is needed
        places = {stored[len(stored) * part // _MOMENTS] + 1 for part in range(_MOMENTS)}
    places.discard(1)  # before the first refresh, the agents hold no webs
    rows = filter(None, map(log.message, sorted(places | {at or 0})))
    return [
        *({"seq": row.seq, "time": row.time} for row in rows),
        {"seq": last + 1, "time": log.last_time()},
    ]
