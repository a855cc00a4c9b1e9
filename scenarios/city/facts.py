"""What anyone can see of a sub-domain's places: where they are, how dear, and when open."""

import math
from datetime import date, datetime
from functools import lru_cache

import numpy as np

from ...domains.catalogue import Catalogue
from ...domains.earth import points_at, straight_km
from ...domains.hours.timetables import Position
from ...domains.sparse import read_only

NEAR_KM = 0.5
"""Within about this distance, one place is as near as another."""
THRIFT = 0.7
"""The log of the chance that a place loses for each standard deviation above a tourist's means."""
PLANNING_MINUTES = 15
"""Tourists plan by the quarter of an hour, so that they can share what they look up."""
NO_LIMIT = np.float32(np.inf)
_MOST_ORIGINS, _MOST_REMEMBERED = 5000, 4_000_000
"""For how many origins the distances are kept, and how many distances at most: 16 MB."""


@lru_cache(maxsize=_MOST_ORIGINS)
def _point(latitude: float, longitude: float) -> np.ndarray:
    return points_at(*np.radians([latitude, longitude])).astype(np.float32)


def _standard(values: np.ndarray) -> np.ndarray:
    known = values[~np.isnan(values)]
    return (values - known.mean()) / (known.std() or 1) if len(known) else values


class Facts:
    """One version of a catalogue, in the form that a tourist's choice needs.

    Args:
        catalogue: That of the sub-domain.
        numbers: The catalogue's number for each of the city's places.
    """

    def __init__(self, catalogue: Catalogue, numbers: np.ndarray) -> None:
        self.catalogue, self.version, self._numbers = catalogue, catalogue.version, numbers
        columns = catalogue.columns
        self._points = np.ascontiguousarray(catalogue.points[:, numbers], np.float32)
        self.located: np.ndarray = ~np.isnan(self._points.sum(axis=0))
        self.has_positions = bool(self.located.any())
        self._unlocated = np.flatnonzero(~self.located)
        by_cost = _standard(np.log1p(columns.cost[numbers]))
        dearness = np.where(np.isnan(by_cost), _standard(columns.price_band[numbers]), by_cost)
        self.has_prices = not np.isnan(dearness).all()
        self._dearness = np.nan_to_num(dearness).astype(np.float32)
        self.has_hours = any(place.hours not in ("", "24/7") for place in catalogue.places.values())
        self._shares_open: dict[tuple[date, int, int], float] = {}
        self._ceiling: tuple[object, np.ndarray] = None, np.empty(0)
        """That of the latest minute."""
        # Most tourists set out from one of the few famous places.
        origins = _MOST_REMEMBERED // max(len(numbers), 1)
        self.remoteness = lru_cache(maxsize=min(origins, _MOST_ORIGINS))(self._remoteness)

    def is_of(self, catalogue: Catalogue) -> bool:
        return catalogue is self.catalogue and catalogue.version == self.version

    def position(self, at: int) -> Position | None:
        place = self.catalogue.places.get(self._numbers.item(at))
        return place.position if place else None

    def km(self, origin: Position, at: int) -> float:
        """To one place, in a straight line."""
        return math.dist(self._points[:, at].tolist(), _point(*origin).tolist())

    def _remoteness(self, origin: Position) -> np.ndarray:
        """The log of each distance. A place with no position is as remote as the average one."""
        remoteness = np.log(1 + straight_km(self._points, _point(*origin)) / NEAR_KM)
        if len(self._unlocated):
            remoteness[self._unlocated] = remoteness[self.located].mean()
        return read_only(remoteness)

    def expense(self, means: float) -> np.ndarray:
        """How much each price deters. `means` is in standard deviations of the places' prices."""
        return THRIFT * np.maximum(self._dearness - np.float32(means), 0)

    def closed(self, now: datetime) -> np.ndarray:
        """A mask, by the wall clock. A place whose hours are unknown is open."""
        return self.catalogue.open_at(self._numbers, now.replace(tzinfo=None)) == 0

    def ceiling(self, now: datetime) -> np.ndarray:
        """Minus infinity for each closed place, and infinity for the others. It is a new array."""
        minute = now.date(), now.hour, now.minute
        if self._ceiling[0] != minute:
            self._ceiling = minute, np.where(self.closed(now), -NO_LIMIT, NO_LIMIT)
        return self._ceiling[1].copy()

    def share_open(self, time: datetime) -> float:
        minute = time.minute - time.minute % PLANNING_MINUTES
        slot = time.date(), time.hour, minute
        if slot not in self._shares_open:
            self._shares_open[slot] = 1 - float(self.closed(time.replace(minute=minute)).mean())
        return self._shares_open[slot]
