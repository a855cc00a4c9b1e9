"""The search box: a message matches if each term is somewhere in what the page shows of it.

The log searches its own texts. The page adds words of its own, such as a status or a date.
"""

import re
from collections.abc import Iterator
from datetime import datetime, time, timedelta

from ...common.clock import HOUR, MINUTE, instant
from ...storage import outcomes
from ...storage.activity import event_times
from ...storage.log import Condition, Log
from ..log.sequence import COLOURS, FATES
from .people import folded

# The page's dates are English, whatever the server's locale.
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_DATE = rf"(?:(\d\d?) )?({'|'.join(_MONTHS)})t?,?"
_CLOCK = r"([01]?\d|2[0-3]):([0-5]\d)"
_LENGTH = r"(\d{1,9}) messages?"
_NUMBER = r"#\d{1,14}"
_TERM = re.compile(rf"(?:{_DATE}|{_LENGTH}|went wrong)(?!\S)|[^\s·]+", re.IGNORECASE)
_QUARTER = HOUR // 4
"""Every time zone's days begin at a multiple of this."""


def terms(text: str) -> list[str]:
    """The words of a search. A date such as `6 Jan`, or `20 messages`, stays in one piece."""
    return [found[0] for found in _TERM.finditer(" ".join(text.split()))]


def matching(log: Log, text: str) -> Condition:
    where = log.where()
    for term in terms(text):
        where &= outcomes.any_of(_readings(log, term))
    return where


def _readings(log: Log, term: str) -> Iterator[Condition]:
    """Each way in which a message may match a term."""
    if re.fullmatch(_NUMBER, term, re.ASCII):
        yield log.where(conversation=term)
        return
    word = folded(term)
    yield from _as_a_status(log, word)
    yield from _as_a_time(log, word)
    if length := re.fullmatch(_LENGTH, word):
        yield outcomes.with_length(int(length[1]))
    if word in "periodic":
        yield log.where(kind="Tick")
    if re.fullmatch(r"[a-z]+\??", word):  # an arrow's label, such as "who is barred?"
        yield outcomes.with_kind_holding(word.rstrip("?"))
    if domain := re.fullmatch(r"\[(.+)\]", term):
        yield log.where(domain=domain[1])
    yield log.where(text=term)


def _as_a_status(log: Log, word: str) -> Iterator[Condition]:
    for status, words in FATES.items():
        if word.strip("[]()") in words.replace(":", "").split() or word in words:
            yield outcomes.with_status(status)
    for outcome in (outcomes.DEGRADED, outcomes.FAILED):
        if word == outcome:
            yield outcomes.with_outcome(outcome)
    if word in ("went wrong", "wrong"):
        yield log.where(failures=True)
    if word in COLOURS:
        yield log.where(performative=word)


def _as_a_time(log: Log, word: str) -> Iterator[Condition]:
    if date := re.fullmatch(_DATE, word):
        month = _MONTHS.index(date[2]) + 1
        days = (day for day in _days(log) if day.month == month)
        chosen = [day for day in days if not date[1] or day.day == int(date[1])]
        spans = (range(instant(day), instant(day + timedelta(1)), _QUARTER) for day in chosen)
        yield outcomes.in_periods((start for span in spans for start in span), _QUARTER)
    elif clock := re.fullmatch(_CLOCK, word):
        moments = (day.replace(hour=int(clock[1]), minute=int(clock[2])) for day in _days(log))
        yield outcomes.in_periods(map(instant, moments), MINUTE)


def _days(log: Log) -> list[datetime]:
    """The local midnight that begins each day of the run."""
    times = [log.last_time(), *event_times(log)]
    first, last = log.when(min(times)), log.when(max(times))
    midnight = datetime.combine(first.date(), time(), first.tzinfo)
    return [midnight + timedelta(days) for days in range((last.date() - first.date()).days + 1)]
