"""Plain rules as one schedule, and that schedule in OpenStreetMap's syntax.

In that syntax a rule after `;` replaces whole days, even the end of the night before. So rules
are settled against each other here, and written with `,`, which adds them up.
"""

from collections import defaultdict
from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations

from .parser import Rule
from .times import ALL_DAY, DAY, Span, clock_text
from .tokens import HOLIDAY, LEAP_YEAR, WEEK, YEAR

_DAYS = ("Mo", "Tu", "We", "Th", "Fr", "Sa", "Su")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

Week = dict[int, tuple[Span, ...]]
"""The spans that start on each day. It has `HOLIDAY` only if holidays differ from other days."""


def _spelt_out(rules: list[Rule]) -> list[Rule]:
    """The rules with all their days and dates. Times for the very same days make one rule."""
    merged: dict[tuple, Rule] = {}
    for rule in rules:
        holds_on_holidays = rule.closed or rule.is_occasion
        days = rule.days or (WEEK | {HOLIDAY} if holds_on_holidays else WEEK)
        dates = rule.dates or YEAR
        key = days, dates, rule.closed, bool(rule.spans)
        merged.setdefault(key, replace(rule, days=days, dates=dates, spans=[]))
        merged[key].spans.extend(rule.spans)
    return list(merged.values())


def _is_exception(rule: Rule, to: Rule) -> bool:
    """Whether a rule singles out some of the dates or days of another."""
    if rule.dates == to.dates:
        return rule.days < to.days
    if to.closed and not rule.is_occasion:  # "closed Mondays" holds in every season
        return rule.dates < to.dates and rule.days <= to.days
    return rule.dates < to.dates


def _clash(one: Rule, other: Rule) -> bool:
    return any(a.overlaps(b) for a in one.spans for b in other.spans)


def _two_meanings(day: int) -> ValueError:
    name = "holidays" if day == HOLIDAY else _DAYS[day]
    return ValueError(f"gives {name} two sets of hours that disagree; name each day once")


def _opening_rules(rules: list[Rule], day: int) -> list[Rule]:
    """Of one day's rules, those that open it. Separate times add up, and an exception wins."""
    opening = [rule for rule in rules if not rule.closed]
    for closure in (rule for rule in rules if rule.closed and not rule.spans):
        if any((rule.dates, rule.days) == (closure.dates, closure.days) for rule in opening):
            raise _two_meanings(day)
        opening = [rule for rule in opening if _is_exception(rule, closure)]

    clashes = [pair for pair in combinations(opening, 2) if _clash(*pair)]
    if not clashes:
        return opening
    for rule in opening:
        others = [other for other in opening if other is not rule]
        if all(_is_exception(rule, other) and _clash(rule, other) for other in others):
            return [rule]
    if all(one.spans == other.spans for one, other in clashes):
        return opening
    raise _two_meanings(day)


def _without(spans: list[Span], pause: Span) -> list[Span]:
    left = []
    for span in spans:
        if not span.overlaps(pause):
            left.append(span)
            continue
        if span.opens < pause.opens:
            left.append(span._replace(closes=pause.opens))
        if pause.closes < span.closes:
            left.append(span._replace(opens=pause.closes))
    return left


def _spans(rules: list[Rule], day: int) -> tuple[Span, ...]:
    rules = [rule for rule in rules if day in rule.days]
    spans = [span for rule in _opening_rules(rules, day) for span in rule.spans]
    for pause in (span for rule in rules if rule.closed for span in rule.spans):
        in_the_night = any(span.closes.minute > DAY + pause.opens.minute for span in spans)
        if in_the_night or pause.closes.minute >= DAY:
            raise ValueError("has a break at night; give the times that it is open")
        spans = _without(spans, pause)
    return tuple(sorted(set(spans)))


def _week(rules: list[Rule]) -> Week:
    week = {day: _spans(rules, day) for day in sorted(WEEK)}
    about_holidays = [rule for rule in rules if HOLIDAY in rule.days and not rule.days > WEEK]
    if any(rule.closed and rule.spans for rule in about_holidays):
        raise ValueError("has a break on holidays; give the times that it is open")
    if about_holidays:
        week[HOLIDAY] = _spans(rules, HOLIDAY)
    return week


def _schedule(rules: list[Rule]) -> dict[frozenset[int], Week]:
    """The parts of the year that have different weeks, each with its week."""
    parts = [YEAR]
    for dates in {rule.dates for rule in rules}:
        parts = [piece for part in parts for piece in (part & dates, part - dates) if piece]
    parts.sort(key=min)
    return {part: _week([rule for rule in rules if part <= rule.dates]) for part in parts}


def _runs(members: frozenset[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive numbers."""
    firsts = sorted(member for member in members if member - 1 not in members)
    lasts = sorted(member for member in members if member + 1 not in members)
    return list(zip(firsts, lasts, strict=True))


def _days_text(days: frozenset[int]) -> str:
    if days == WEEK:
        return ""
    runs = _runs(days)
    return ",".join(_DAYS[a] if a == b else f"{_DAYS[a]}-{_DAYS[b]}" for a, b in runs)


def _dates_text(dates: frozenset[int]) -> str:
    if dates == YEAR:
        return ""
    texts = []
    for run in _runs(dates):
        first, last = (date(LEAP_YEAR, 1, 1) + timedelta(days) for days in run)
        whole_months = first.day == 1 and (last + timedelta(1)).day == 1
        ends = [_MONTHS[end.month - 1] for end in (first, last)]
        if not whole_months:
            ends = [f"{ends[0]} {first.day:02}", f"{ends[1]} {last.day:02}"]
        texts.append(ends[0] if ends[0] == ends[1] else "-".join(ends))
    return ",".join(texts)


def _rule_texts(selector: str, spans: tuple[Span, ...]) -> list[str]:
    texts = []
    for certain, state in ((False, " unknown"), (True, "")):
        times = ",".join(str(span) for span in spans if span.certain == certain)
        if times:
            texts.append(f"{selector} {times}{state}".strip())
    return texts


def _holiday_off(weeks: list[Week]) -> str:
    """What clears a holiday and its own night, but not the end of the night before it."""
    spans = [span for week in weeks for spans in week.values() for span in spans]
    night_ends = max((span.closes.minute - DAY for span in spans), default=0)
    if night_ends <= 0:
        return "PH off"
    if any(span.opens.minute < night_ends or span.closes.sun for span in spans):
        raise ValueError(
            "has holidays, and nights that run into the hours of a day; "
            "write it in OpenStreetMap's syntax"
        )
    return f"PH {clock_text(night_ends)}-{clock_text(night_ends + DAY)} off"


def osm_text(rules: list[Rule]) -> str:
    """Raises ValueError if the rules disagree, or never say when the place is open."""
    if all(rule.closed for rule in rules):
        closed_days = {day for rule in rules if not rule.dates for day in rule.days or WEEK}
        if closed_days >= WEEK and not any(rule.spans for rule in rules):
            return "off"
        raise ValueError("does not say when the place is open; add times, as in 9am-5pm")

    schedule = _schedule(_spelt_out(rules))
    if all(spans == (ALL_DAY,) for week in schedule.values() for spans in week.values()):
        return "24/7"
    ordinary, holidays = [], []
    for dates, week in schedule.items():
        season = _dates_text(dates)
        alike = defaultdict(set)
        for day in sorted(WEEK):
            alike[week[day]].add(day)
        for spans, days in alike.items():
            ordinary += _rule_texts(f"{season} {_days_text(frozenset(days))}".strip(), spans)
        if HOLIDAY in week:
            holidays.append(f"{season} {_holiday_off(list(schedule.values()))}".strip())
            holidays += _rule_texts(f"{season} PH".strip(), week[HOLIDAY])
    return ", ".join(ordinary + holidays) or "off"
