"""What is known about the places of one sub-domain."""

from collections.abc import Iterable
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..common.scale import Scale
from .earth import great_circle_km, points_at
from .hours.timetables import Position, Timetables

if TYPE_CHECKING:
    import pandas as pd

CLOSED_FOR_GOOD = 'closed "permanently"'
"""A place with these hours is in no list, whether or not the query names a time."""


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
    outside_share: float | None = None
    """A mean rating from elsewhere, as a share of its scale: 0 is the bottom, and 1 the top."""
    outside_count: float | None = None
    """How many ratings that mean rests on."""
    price_band: float | None = None
    """1 is the cheapest."""

    @property
    def position(self) -> Position | None:
        if self.latitude is None or self.longitude is None:
            return None
        return self.latitude, self.longitude


class _Columns(NamedTuple):
    listed: np.ndarray
    latitude: np.ndarray
    longitude: np.ndarray
    cost: np.ndarray
    outside_share: np.ndarray
    outside_count: np.ndarray
    price_band: np.ndarray


_NUMBERS = _Columns._fields[1:]
"""The facts of a `Place` that are numbers."""


def as_shown(places: "pd.DataFrame", scale: Scale) -> "pd.DataFrame":
    """Rows with the fields of `Place`, as users see them: with an `outside_mean` on their scale."""
    places = places.astype(dict.fromkeys(_NUMBERS, float))
    means = scale.lo + places["outside_share"] * (scale.hi - scale.lo)
    places["outside_share"] = means.round(12)  # 4.3, and not 4.300000000000001
    return places.rename(columns={"outside_share": "outside_mean"})


class Catalogue:
    """Places by item number. Every array that it returns has NaN where a fact is unknown."""

    def __init__(self) -> None:
        self.places: dict[int, Place] = {}
        self.closed: list[int] = []
        """The items that are closed for good."""
        self.version = 0
        """Rises with every new item or fact."""
        self._size = 0
        self._columns: _Columns | None = None
        self._timetables: Timetables | None = None
        self._points: np.ndarray | None = None
        self._distances: tuple[Position | None, np.ndarray] = None, np.empty(0)
        """The latest position that was asked about, and every place's distance from it."""

    def update(self, places: Iterable[tuple[int, Place]]) -> None:
        news = dict(places)
        self.places.update(news)
        doubtful = dict.fromkeys([*self.closed, *news])
        self.closed = [item for item in doubtful if self.places[item].hours == CLOSED_FOR_GOOD]
        self._changed()

    def reach(self, items: int) -> None:
        if items > self._size:
            self._size = items
            self._changed()

    def _changed(self) -> None:
        self.version += 1
        self._columns = self._timetables = self._points = None
        self._distances = None, np.empty(0)

    @property
    def is_given(self) -> bool:
        """Whether it lists the sub-domain's places. Closing a place does not begin such a list."""
        only_closed = Place(hours=CLOSED_FOR_GOOD)
        return any(place != only_closed for place in self.places.values())

    @property
    def columns(self) -> _Columns:
        if self._columns is None:
            at, places = list(self.places), self.places.values()
            listed = np.zeros(self._size, bool)
            numbers = np.full((len(_NUMBERS), self._size), np.nan)
            listed[at] = True
            facts = np.array(list(map(attrgetter(*_NUMBERS), places)), float)
            numbers[:, at] = facts.reshape(-1, len(_NUMBERS)).T
            latitude, longitude = np.radians(numbers[:2])
            self._columns = _Columns(listed, latitude, longitude, *numbers[2:])
        return self._columns

    @property
    def points(self) -> np.ndarray:
        """The places' positions, as `earth.points_at` gives them."""
        if self._points is None:
            self._points = points_at(self.columns.latitude, self.columns.longitude)
        return self._points

    def distance_km(self, items: np.ndarray, near: Position) -> np.ndarray:
        """Great-circle distances. One list asks for them several times."""
        origin, distances = self._distances
        if origin != tuple(near):
            distances = great_circle_km(self.points, points_at(*np.radians(near)))
            self._distances = (near[0], near[1]), distances
        return distances[items]

    def open_at(self, items: np.ndarray, at: datetime) -> np.ndarray:
        """1 for open and 0 for closed.

        Args:
            items: Item numbers.
            at: With no zone, the wall-clock time at each place. With one, an instant, which is
                read in each place's own zone, or as it is given if the place has no position.
        """
        if self._timetables is None:
            hours = {item: (p.hours, p.position) for item, p in self.places.items() if p.hours}
            self._timetables = Timetables(self._size, hours)
        return self._timetables.open_at(items, at)
