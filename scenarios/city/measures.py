"""The record of a city's outings, and what is measured from it."""

import math
from collections import Counter, OrderedDict, defaultdict
from datetime import datetime, timedelta
from heapq import nlargest
from typing import NamedTuple

import pandas as pd

CROWD_TIME = timedelta(hours=3)
"""How long a visitor adds to the crowd at a place."""
NEWCOMER_VISITS = 3
"""A tourist is a newcomer on so many of their first visits."""
BUSIEST = 10


class Outing(NamedTuple):
    time: datetime
    user: str
    domain: str
    item: str
    rating: float
    enjoyment: float
    regret: float
    km: float
    crowd: int
    followed: bool
    newcomer: bool


def _mean(total: float, count: float) -> float:
    return total / count if count else math.nan


class _Crowd:
    """Who is at one place."""

    def __init__(self) -> None:
        self._leaving: OrderedDict[str, datetime] = OrderedDict()
        """When each stops counting, the earliest first."""

    def add(self, user: str, now: datetime) -> None:
        self._leaving[user] = now + CROWD_TIME
        self._leaving.move_to_end(user)

    def besides(self, user: str, now: datetime) -> int:
        leaving = self._leaving
        while leaving and next(iter(leaving.values())) <= now:
            leaving.popitem(last=False)
        return len(leaving) - (user in leaving)


class Diary:
    """It keeps running totals, so that measuring every hour costs little."""

    def __init__(self) -> None:
        self.outings: list[Outing] = []
        self._visits: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._crowds: defaultdict[tuple[str, str], _Crowd] = defaultdict(_Crowd)
        self._enjoyment = self._regret = self._newcomers_enjoyment = 0.0
        self._by_newcomers = 0

    def add(self, outing: Outing) -> None:
        self.outings.append(outing)
        self._visits[outing.domain][outing.item] += 1
        self._crowds[outing.domain, outing.item].add(outing.user, outing.time)
        self._enjoyment += outing.enjoyment
        self._regret += outing.regret
        if outing.newcomer:
            self._newcomers_enjoyment += outing.enjoyment
            self._by_newcomers += 1

    def crowd(self, domain: str, item: str, now: datetime, user: str) -> int:
        """How many tourists besides this user are at a place."""
        return self._crowds[domain, item].besides(user, now)

    def measures(self, places: int) -> dict[str, float]:
        """`places` is how many the city has."""
        outings, by_domain = len(self.outings), self._visits.values()
        at_busiest = sum(sum(nlargest(BUSIEST, visits.values())) for visits in by_domain)
        return {
            "enjoyment": _mean(self._enjoyment, outings),
            "regret": _mean(self._regret, outings),
            "concentration": _mean(at_busiest, outings),
            "places_visited": sum(map(len, by_domain)) / places,
            "newcomer_enjoyment": _mean(self._newcomers_enjoyment, self._by_newcomers),
        }

    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.outings, columns=list(Outing._fields))
