"""Whether a place is open, given where it is."""

from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from tourtrust.domains.catalogue import Catalogue, Place
from tourtrust.domains.hours import timetables
from tourtrust.scenarios import Simulation

PARIS, BERLIN, DELHI, MEXICO = (48.86, 2.34), (52.52, 13.4), (28.593, 77.219), (22.15, -100.98)
SVALBARD, ANTARCTICA, ATLANTIC, NOWHERE = (78.2, 15.6), (-77.8, 166.7), (30, -40), (None, None)
OPEN, CLOSED, UNKNOWN = "open", "closed", "unknown"
MUSEUM = "Mo-Su 10:00-18:00; PH off"


def catalogue_of(*places):
    catalogue = Catalogue()
    catalogue.reach(len(places))
    catalogue.update(enumerate(Place("", *where, hours) for hours, where in places))
    return catalogue


def states(catalogue, at):
    at = datetime.fromisoformat(at) if isinstance(at, str) else at
    values = catalogue.open_at(np.arange(len(catalogue.places)), at)
    return [{1: OPEN, 0: CLOSED}.get(value, UNKNOWN) for value in values.tolist()]


@pytest.mark.parametrize(
    ("hours", "where", "at", "expected"),
    [
        ("sunrise-sunset", DELHI, "2025-12-15T18:30", CLOSED),
        ("sunrise-sunset", DELHI, "2025-06-15T18:30", OPEN),
        ("sunrise-sunset", SVALBARD, "2025-06-21T01:00", OPEN),
        ("sunrise-sunset", SVALBARD, "2025-12-21T12:00", CLOSED),
        ("sunrise-sunset", ANTARCTICA, "2025-06-21T12:00", UNKNOWN),
        ("sunrise-sunset", ATLANTIC, "2025-06-21T21:00", CLOSED),
        ("Sunrise - Sunset", NOWHERE, "2025-12-15T18:30", UNKNOWN),
        ("sunrise+", NOWHERE, "2025-12-15T06:30", UNKNOWN),
        ("Mo-Fr sunrise-sunset", NOWHERE, "2025-12-13T12:00", CLOSED),
        ("9:00-(sunset-01:00)", NOWHERE, "2025-12-15T08:00", CLOSED),
        ("09:00-sunset", NOWHERE, "2025-12-15T00:00", CLOSED),
        ("09:00-sunset; Su 10:00-20:00", NOWHERE, "2025-12-14T19:30", OPEN),
        (MUSEUM, PARIS, "2025-12-25T12:00", CLOSED),
        (MUSEUM, PARIS, "2025-12-23T12:00", OPEN),
        (MUSEUM, PARIS, "2150-12-25T12:00", UNKNOWN),
        (MUSEUM, MEXICO, "1999-09-16T12:00", UNKNOWN),
        (MUSEUM, DELHI, "2025-12-23T12:00", UNKNOWN),
        (MUSEUM, DELHI, "2025-12-23T20:00", CLOSED),
        (MUSEUM, ATLANTIC, "2025-12-23T12:00", UNKNOWN),
        (MUSEUM, NOWHERE, "2025-12-23T12:00", UNKNOWN),
        ("Sa,Su,PH 10:00-18:00", NOWHERE, "2025-12-27T12:00", OPEN),
        ("PH Sa 10:00-18:00", NOWHERE, "2025-12-27T12:00", OPEN),
        ("Mar Su[-1]-Oct Su[-1] Mo-Fr 10:00-18:00", NOWHERE, "2025-07-22T12:00", OPEN),
        ("PH 20:00-02:00", NOWHERE, "2025-12-27T01:00", UNKNOWN),
        ("10:00-18:00; PH +1 day off", NOWHERE, "2025-12-27T12:00", UNKNOWN),
        ("10:00-18:00; PH +1 day off", NOWHERE, "2025-12-27T19:00", CLOSED),
        ("10:00-18:00; SH 10:00-20:00", PARIS, "2025-07-22T12:00", OPEN),
        ("10:00-18:00; SH 10:00-20:00", PARIS, "2025-07-22T19:00", UNKNOWN),
        ("sunrise-sunset; PH off", DELHI, "2025-12-15T18:30", CLOSED),
        ('10:00-18:00 "no PH {tours} at sunset-dusk"', NOWHERE, "2025-12-15T12:00", OPEN),
        ('Mo 10:00-12:00 || "by appointment"', NOWHERE, "2025-12-16T04:00", UNKNOWN),
        ("Mo-Su 09:00-18:00; 13:00-14:00 off", NOWHERE, "2025-12-15T12:00", OPEN),
        ("Mo-Su 09:00-18:00; 13:00-14:00 off", NOWHERE, "2025-12-15T13:30", CLOSED),
        ("01:00-04:00,sunrise-sunset", PARIS, "2025-03-30T02:30", OPEN),  # a time that is skipped
        ("01:00-04:00,sunrise-sunset", PARIS, "2025-10-26T00:59Z", OPEN),  # clocks go back next
        ("10:00-18:00", (-16.8, 180), "2025-12-15T00:00Z", OPEN),
        ("10:00-18:00", PARIS, "1850-01-01T12:00", UNKNOWN),
        ("(sunset+23:00)-25:00", PARIS, "2025-12-15T12:00", UNKNOWN),  # the library panics
        ("", PARIS, "2025-12-15T12:00", UNKNOWN),
    ],
)
def test_a_state(hours, where, at, expected):
    assert states(catalogue_of((hours, where)), at) == [expected]


def test_an_instant_is_read_in_each_zone_and_a_wall_clock_time_everywhere_alike():
    shops = catalogue_of(*(("09:00-17:00", where) for where in (DELHI, PARIS, MEXICO, NOWHERE)))
    instant = datetime(2025, 1, 6, 15, 30, tzinfo=UTC)
    assert states(shops, instant) == [CLOSED, OPEN, OPEN, OPEN]
    in_tokyo = instant.astimezone(timezone(timedelta(hours=9)))
    assert states(shops, in_tokyo) == [CLOSED, OPEN, OPEN, CLOSED]
    assert states(shops, "2025-01-06T15:30") == [OPEN] * 4


def test_countries_in_one_zone_keep_their_own_holidays():
    museums = catalogue_of((MUSEUM, PARIS), (MUSEUM, BERLIN), (MUSEUM, (45.76, 4.84)))
    assert states(museums, "2025-07-14T12:00") == [CLOSED, OPEN, CLOSED]
    assert states(museums, "2026-10-03T12:00") == [OPEN, CLOSED, OPEN]


def test_a_changed_place_is_judged_afresh():
    shops = catalogue_of(("09:00-17:00", PARIS))
    assert states(shops, "2025-01-06T10:00Z") == [OPEN]
    shops.update([(0, Place("", *MEXICO, "09:00-17:00"))])
    assert states(shops, "2025-01-06T10:00Z") == [CLOSED]


def test_places_that_are_alike_are_judged_once_and_no_map_is_read_without_need(monkeypatch):
    calls = []
    monkeypatch.setattr(timetables, "library_state", lambda *call: calls.append(call))
    monkeypatch.setattr(timetables, "_zone", pytest.fail)
    monkeypatch.setattr(timetables, "_calendar", pytest.fail)
    states(catalogue_of(*(("09:00-17:00", (48, n / 100)) for n in range(500))), "2025-01-06T10:00")
    assert calls == [("09:00-17:00", datetime(2025, 1, 6, 10), None)]


def test_a_list_on_a_public_holiday_has_the_market_and_marks_what_it_cannot_know():
    places = [
        ("museum", *PARIS, MUSEUM),
        ("market", *PARIS, "Sa,Su,PH 10:00-18:00"),
        ("fort", *DELHI, MUSEUM),
    ]
    sim = Simulation()
    sim.import_items(pd.DataFrame(places, columns=["item", "lat", "lon", "hours"]), domain="d")
    sim.join("a")
    answer = sim.recommend("a", "d", at="2025-12-25T12:00")
    assert {pick.item: pick.unknown for pick in answer} == {"market": (), "fort": ("hours",)}
