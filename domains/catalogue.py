"""What is known about the places of one sub-domain."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

import numpy as np

from .hours import is_open

EARTH_RADIUS_KM = 6371.0088


class Place(NamedTuple):
    name: str = ""
    latitude: float | None = None
    longitude: float | None = None
    hours: str = ""
    """In OpenStreetMap's syntax."""
    cost: float | None = None
    """Per person."""
    tags: str = ""
    """Separated by semicolons."""


class _Columns(NamedTuple):
    listed: np.ndarray
    latitude: np.ndarray
    longitude: np.ndarray
    cost: np.ndarray
    timetable: np.ndarray
    timetables: list[str]


class Catalogue:
    """Places by item number. Every array that it returns has NaN where a fact is unknown."""

    def __init__(self) -> None:
        self.places: dict[int, Place] = {}
        self._size = 0
        self._columns: _Columns | None = None

    def update(self, places: Iterable[tuple[int, Place]]) -> None:
        self.places.update(places)
        self._columns = None

    def reach(self, items: int) -> None:
        if items > self._size:
            self._size, self._columns = items, None

    @property
    def columns(self) -> _Columns:
        if self._columns is None:
            at, places = list(self.places), self.places.values()
            listed, timetable = np.zeros(self._size, bool), np.zeros(self._size, np.intp)
            numbers = np.full((3, self._size), np.nan)
            timetables = {"": 0}
            listed[at] = True
            timetable[at] = [timetables.setdefault(p.hours, len(timetables)) for p in places]
            facts = np.array([(p.latitude, p.longitude, p.cost) for p in places], float)
            numbers[:, at] = facts.reshape(-1, 3).T
            latitude, longitude = np.radians(numbers[:2])
            self._columns = _Columns(
                listed, latitude, longitude, numbers[2], timetable, list(timetables)
            )
        return self._columns

    def distance_km(self, items: np.ndarray, near: tuple[float, float]) -> np.ndarray:
        """Great-circle distances, by the haversine formula."""
        latitude, longitude = self.columns.latitude[items], self.columns.longitude[items]
        north, east = np.radians(near)
        across = np.cos(north) * np.cos(latitude) * np.sin((longitude - east) / 2) ** 2
        chord = np.sqrt(np.sin((latitude - north) / 2) ** 2 + across)
        return 2 * EARTH_RADIUS_KM * np.arcsin(np.minimum(chord, 1))

    def open_at(self, items: np.ndarray, at: datetime) -> np.ndarray:
        """1 for open and 0 for closed."""
        states = np.array([is_open(osm, at) for osm in self.columns.timetables], float)
        return states[self.columns.timetable[items]]
