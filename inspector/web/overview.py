"""The run as a whole: what it is, and what happened when."""

from collections import defaultdict
from typing import Any

from sqlalchemy import case, func, or_, select

from ...common.clock import HOUR, SECOND
from ...storage import schema
from ...storage.log import TROUBLE, Log
from ..text import safe

_m, _e, _s = schema.messages.c, schema.events.c, schema.series.c

_BUCKETS = 120
_WIDTHS = [SECOND * n for n in (1, 10, 60, 300, 900, 1800)] + [HOUR * n for n in (1, 2, 3, 6, 12)]
_EVENTS = {"join": "joins", "rate": "ratings", "query": "queries"}
_PANELS = {
    "mae_": "Mean absolute error",
    "coverage_": "Coverage",
    "_edges": "Edges in the webs",
}
_MOST_MARKS = 100
_MOMENTS = 12


def run(log: Log) -> dict[str, Any]:
    """The page asks this every few seconds, so it reads no more than the ends of indexes."""
    record = log.repository
    script, path = record.fact("script") or {}, record.database.path
    start = (record.fact("pruned") or {}).get("time") or record.fact("start")["time"]
    end = log.last_time()
    return {
        "file": path and safe(path.name),
        "name": safe(script["name"]) if script else None,
        "question": safe(script["question"]) if script else None,
        "simulated": bool(record.fact("simulated")),
        "unfinished": bool(script) and not record.fact("finished"),
        "zone": log.zone,
        "method": record.fact("settings")["method"],
        "start": min(start, end),  # the clock may have been set back
        "end": end,
        "events": record.highest(_e.id),
        "messages": log.last_seq(),
        "pruned": log.pruned,
        "conversations": record.highest(_m.conversation),
        "users": record.execute(select(func.max(schema.users.c.number) + 1)).scalar() or 0,
    }


def overview(log: Log) -> dict[str, Any]:
    """Activity and time series in at most 120 buckets, the marks, and the script's own charts.

    A point is [local time as if it were UTC, value, true time], since charts know no time zones.
    """
    about, execute = run(log), log.repository.execute
    kept_events = _e.after >= log.pruned
    # Where the clock was set back, the earliest and latest times are not at the ends of the run.
    extremes = execute(select(func.min(_e.time), func.max(_e.time)).where(kept_events)).one()
    times = [about["start"], about["end"], *(time for time in extremes if time is not None)]
    start, end, day = min(times), max(times), 24 * HOUR
    least = (end - start) // _BUCKETS + 1
    width = next((width for width in _WIDTHS if width >= least), -(-least // day) * day)

    def point(time: int, value: Any) -> list[Any]:
        offset = log.when(time).utcoffset()
        return [time + (round(offset.total_seconds() * SECOND) if offset else 0), value, time]

    def bucketed(name: Any, time: Any, value: Any, *where: Any) -> dict[str, list[Any]]:
        query = select(name, func.min(time), value).where(*where)
        found = defaultdict(list)
        for key, first, number in execute(query.group_by((time - start) // width, name)):
            found[key].append(point(first, number))
        return found

    events = bucketed(_e.kind, _e.time, func.count(), _e.kind.in_(_EVENTS), kept_events)
    lane = case((TROUBLE, "failures"), else_="refreshes")
    messages = bucketed(lane, _m.time, func.count(), or_(TROUBLE, _m.kind == "Tick"))
    activity = {name: events[kind] for kind, name in _EVENTS.items()}
    panels: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    # Error and coverage are averaged over a bucket. Any other series shows its last sample there.
    last = select(func.max(_s.id)).group_by((_s.time - start) // width, _s.name)
    kept = or_(_s.id.in_(last), _s.name.startswith("mae_"), _s.name.startswith("coverage_"))
    series = bucketed(_s.name, _s.time, func.avg(_s.value), kept, _s.value.is_not(None))
    names = list(execute(select(_s.name).group_by(_s.name).order_by(func.min(_s.id))).scalars())
    # What the scenario chose to measure follows the standard series in the table, but leads here.
    own = names.index("refresh_work") + 1 if "refresh_work" in names else 0
    for name in filter(series.get, names[own:] + names[:own]):
        affix = next((a for a in _PANELS if name.startswith(a) or name.endswith(a)), "")
        title = _PANELS.get(affix) or name.replace("_", " ").capitalize()
        panels[title][name.replace(affix, "")] = series[name]
    marks = log.milestones(log.pruned)
    return {
        "span": [point(time, 0)[0] for time in (start, end)],
        "width": width,
        "activity": activity | {name: messages[name] for name in ("refreshes", "failures")},
        "charts": log.repository.fact("charts") or [],
        "panels": [{"title": title, "lines": lines} for title, lines in panels.items()],
        "marks": [
            {"at": point(mark.time, mark.summary), "kind": mark.kind}
            for mark in sorted(marks, key=lambda mark: mark.kind != "note")[:_MOST_MARKS]
        ],
        "more_marks": max(len(marks) - _MOST_MARKS, 0),
    }


def moments(log: Log, user: str | None = None, at: int | None = None) -> list[dict[str, int]]:
    """A dozen places from a user's first rating to the end, and `at`. Each precedes a message."""
    about, execute, ratings = run(log), log.repository.execute, schema.ratings.c
    rated = user and execute(select(ratings.event).where(ratings.user == user).limit(1)).scalar()
    snapshots = schema.snapshots.c
    # An import is saved once its refresh is over. Any earlier place would have to redo all of it.
    imported = execute(select(func.min(snapshots.seq)).where(snapshots.event == rated)).scalar()
    event = log.event(rated) if rated else None
    base = (log.repository.fact("pruned") or {}).get("snapshot")
    earliest = execute(select(snapshots.seq).where(snapshots.id == base)).scalar() or 0
    first = max(imported or (event.after if event else 0), earliest)
    last = about["messages"]
    query = select(snapshots.seq).where(snapshots.seq >= first).order_by(snapshots.seq)
    stored = execute(query).scalars().all()
    places = {first + (last - first) * part // _MOMENTS + 1 for part in range(_MOMENTS)}
    if len(stored) > _MOMENTS // 2:  # a long run: stop where no replay is needed
        places = {stored[len(stored) * part // _MOMENTS] + 1 for part in range(_MOMENTS)}
    places.discard(1)  # before the first refresh, the agents hold no webs
    rows = filter(None, map(log.message, sorted(places | {at or 0})))
    return [
        *({"seq": row.seq, "time": row.time} for row in rows),
        {"seq": last + 1, "time": about["end"]},
    ]


def users(log: Log, text: str = "") -> list[str]:
    """Some names that hold a text, to complete a field."""
    name = schema.users.c.name
    query = select(name).where(name.contains(text, autoescape=True)).limit(20)
    return list(log.repository.execute(query).scalars())
