"""The search box: a message matches if each term is somewhere in what the page shows of it.

The log searches its own texts. The page adds words of its own, such as an outcome or a date.
"""

import re
from datetime import datetime, time, timedelta
from functools import reduce
from operator import or_

from ...common.clock import HOUR, MINUTE, instant
from ...storage import outcomes
from ...storage.activity import event_times
from ...storage.log import Condition, Log
from ..log.views import PERIODIC_WORK
from .people import folded

# The page's dates are English, whatever the server's locale.
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_DATE = rf"(?:(\d\d?) )?({'|'.join(_MONTHS)})t?,?"
_CLOCK = r"([01]?\d|2[0-3]):([0-5]\d)"
_LENGTH = r"(\d{1,9}) messages?"
_NUMBER = r"#\d{1,14}"
_TERM = re.compile(rf"(?:{_DATE}|{_LENGTH}|went wrong)(?!\S)|[^\s·✕△↳]+", re.IGNORECASE)
_QUARTER = HOUR // 4
"""Every time zone's days begin at a multiple of this."""


def terms(text: str) -> list[str]:
    """The words of a search. A date such as `6 Jan`, or `20 messages`, stays in one piece."""
    return [found[0] for found in _TERM.finditer(" ".join(text.split()))]


def matching(log: Log, text: str) -> Condition:
    where, plain = log.where(), list[str]()
    for term in terms(text):
        if re.fullmatch(_NUMBER, term, re.ASCII):
            where &= log.where(conversation=term)
        elif (own := _as_the_page_means_it(log, folded(term))) is not None:
            where &= own | log.where(text=term)
        else:
            plain.append(term)
    if plain:  # all together, as the log is much quicker that way
        where &= log.where(text=" ".join(plain))
    if re.fullmatch(r" *[A-Za-z][A-Za-z ]*\?? *", text):  # an arrow's label: "who is barred?"
        labelled = outcomes.of_kind_spelled(re.sub(r"[ ?]", "", text))
        if any(log.rows(labelled, first=1)):  # or else it would only slow the search down
            where |= labelled
    return where


def _as_the_page_means_it(log: Log, term: str) -> Condition | None:
    if term in (outcomes.DEGRADED, outcomes.FAILED):
        return outcomes.with_outcome(term)
    if term in ("went wrong", "wrong"):
        return log.where(failures=True)
    if works := [name for name, noun in PERIODIC_WORK.items() if term in noun.split()]:
        return reduce(or_, (log.where(kind="Tick", text=name) for name in works))
    if length := re.fullmatch(_LENGTH, term):
        return outcomes.with_length(int(length[1]))
    if date := re.fullmatch(_DATE, term):
        month = _MONTHS.index(date[2]) + 1
        days = (day for day in _days(log) if day.month == month)
        chosen = [day for day in days if not date[1] or day.day == int(date[1])]
        spans = (range(instant(day), instant(day + timedelta(1)), _QUARTER) for day in chosen)
        return outcomes.in_periods((start for span in spans for start in span), _QUARTER)
    if clock := re.fullmatch(_CLOCK, term):
        moments = (day.replace(hour=int(clock[1]), minute=int(clock[2])) for day in _days(log))
        return outcomes.in_periods(map(instant, moments), MINUTE)
    return None


def _days(log: Log) -> list[datetime]:
    """The local midnight that begins each day of the run."""
    times = [log.last_time(), *event_times(log)]
    first, last = log.when(min(times)), log.when(max(times))
    midnight = datetime.combine(first.date(), time(), first.tzinfo)
    return [midnight + timedelta(days) for days in range((last.date() - first.date()).days + 1)]
