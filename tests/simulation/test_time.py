import os
import time
from datetime import UTC, datetime, timedelta

import pytest
from helpers import EXAMPLE, cli, ok, refused, table
from tourtrust.inspector import Debugger
from tourtrust.scenarios import Delhi, Simulation

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
DAY = 86_400


@pytest.fixture
def wait(monkeypatch):
    """Stops the real clock, and gives a function that moves it by some seconds."""
    now = [datetime(2026, 3, 2, 12, 0, 30, tzinfo=UTC).timestamp()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    monkeypatch.setenv("TZ", "America/Mexico_City")
    return lambda seconds: now.append(now.pop() + seconds)


@pytest.fixture
def real(wait):
    ok("import", EXAMPLE / "ratings.csv", "--db", "real.db")
    return "real.db"


def asked_now(db):
    return ok("recommend", "ana", "--domain", "hotel", "--at", "now", "--db", db).splitlines()[0]


def test_a_new_query_in_the_debugger_is_asked_at_the_real_time(real, wait):
    ok("rate", "ana", "hotel", "h1", 2, "--db", real)
    wait(3 * DAY)
    with Debugger(real, at_end=True) as debugger:
        debugger.ask("ana", "hotel", at="now")
        assert debugger.message.content.context.at.startswith("2026-03-05T06:00")


def test_a_new_world_takes_the_computers_zone_and_says_so_but_delhi_keeps_its_own(wait):
    assert "time zone America/Mexico_City" in cli("join", "ana", "--db", "w.db").err
    with Simulation(settings={"clock": "real"}) as sim:
        assert "2026-03-02 06:00 America/Mexico_City" in repr(sim)
    with Simulation() as sim:
        Delhi(sim, residents=0)
        assert "2025-01-06 09:00 Asia/Kolkata" in repr(sim)


@pytest.mark.parametrize("read_only", [False, True])
def test_a_look_from_python_does_not_stop_the_clock(real, wait, read_only):
    wait(30 * DAY)
    with Simulation(real, read_only=read_only) as sim:
        assert sim.now.date().isoformat() == "2026-04-01"
    assert asked_now(real).endswith("open at 2026-04-01 06:00 UTC-06:00")


def test_a_killed_command_does_not_put_the_clock_ahead(real, wait):
    wait(30 * DAY)
    if (child := os.fork()) == 0:
        Simulation(real).rate("ana", "hotel", "h1", 1)
        os._exit(0)
    os.waitpid(child, 0)
    assert "2026-04-01 06:00" in asked_now(real)


def test_a_clock_that_was_ahead_comes_back_and_refreshes_go_on(real, wait):
    with Simulation(real) as sim:
        sim.advance(days=400)
        wait(60)
        assert sim.now == datetime.fromtimestamp(time.time(), UTC) + timedelta(days=400)
    assert "2026-03-02 06:01" in asked_now(real)
    with Simulation(real) as sim:
        sim.rate("ana", "hotel", "h1", 1)
        assert sim.history()["time"].iloc[-1].timestamp() == time.time()
        ticks = len(sim.messages(kind="Tick"))
        wait(3600)
        assert len(sim.messages(kind="Tick")) > ticks


def test_a_long_running_program_on_the_real_clock_has_a_moving_now(wait):
    with Simulation(settings={"clock": "real", "timezone": "UTC"}) as sim:
        sim.add_item("d", "lunch", hours="12:00-14:00")
        sim.join("ana", at="now")
        assert len(sim.recommend("ana", "d")) == 1
        wait(3 * 3600)
        assert sim.recommend_many(table("ana x 1")[["user", "domain"]]).empty
        assert sim.recommend("ana", "d").removed["closed"] == 1


def test_a_simulated_world_moves_only_when_told_to(db, wait):
    for _ in range(2):
        wait(30 * DAY)
        told = cli("recommend", "ana", "--domain", "hotel", "--at", "now", "--db", db)
        assert "2025-01-06 09:00 UTC+05:30" in told.out and "clock=real" in told.err
    ok("refresh", "--set", "clock=real", "--db", db)
    assert "2026-05-01 17:30" in asked_now(db)


def test_now_is_one_moment_and_a_time_of_day_is_each_places_own(wait):
    with Simulation(settings={"clock": "real"}) as sim:  # 06:00 in Mexico, 13:00 in Paris
        sim.add_item("d", "paris", hours="12:00-14:00", latitude=48.86, longitude=2.34)
        sim.add_item("d", "mexico", hours="12:00-14:00", latitude=19.43, longitude=-99.13)
        sim.join("ana")
        for at, expected in {"now": 1, "2026-03-02T12:00Z": 1, "13:00": 2, "06:00": 0}.items():
            assert [pick.item for pick in sim.recommend("ana", "d", at=at)][::-1] == [
                "paris",
                "mexico",
            ][:expected]
        assert "in the place's own zone" in str(sim.recommend("ana", "d", at="13:00").context)


def test_a_setting_for_one_query_does_not_outlast_a_kill(db, monkeypatch):
    if (child := os.fork()) == 0:
        monkeypatch.setattr("tourtrust.simulation.queries.Queries.answer", lambda *_: os._exit(0))
        cli("recommend", "ana", "--domain", "hotel", "--set", "depth=1", "--db", db)
        os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    with Simulation(db) as sim:
        assert sim.settings.depth == 2
    assert "clock cannot be 'wall'" in refused("refresh", "--set", "clock=wall", "--db", db)


def test_a_time_of_day_in_the_hour_that_comes_twice():
    with Simulation(settings={"timezone": "Europe/Paris"}, start="2025-10-26T02:10+01:00") as sim:
        sim.advance(to="02:30")
        assert sim.now.isoformat() == "2025-10-26T02:30:00+01:00"


def test_a_readers_clock_and_settings_follow_the_writer(db):
    with Simulation(db) as writer, Simulation(db, read_only=True) as reader:
        writer.advance(days=2)
        writer.configure(method="cf")
        assert reader.now == writer.now
        writer.configure(depth=3)
        assert reader.settings == writer.settings
