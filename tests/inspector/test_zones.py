"""Every local time that is shown names its zone."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pandas as pd
from helpers import ok
from matplotlib.dates import date2num
from tourtrust.scenarios import Simulation
from tourtrust.scenarios.charts import Panel, draw


def test_the_debugger_and_a_message_in_full(classroom):
    out = ok("debug", classroom, stdin="b Recommend\nc\nstep 2\nqueue\n")
    out += ok("log", "--db", classroom, "--message", 5)
    out += ok("log", "--db", classroom, "--conversation", 1)
    zones = re.findall(r"\d\d:\d\d:\d\d( Asia/Kolkata)?", out)
    assert len(zones) >= 7 and all(zones)


def test_the_log_has_a_new_heading_when_summer_time_ends():
    with Simulation("w.db", settings={"timezone": "Europe/Rome"}, start="2025-10-26T02:30") as sim:
        sim.join("ana")
        sim.advance(hours=1)
        sim.join("ben")
    for view in ("table", "conversations"):
        out = ok("log", "--db", "w.db", "--view", view)
        assert re.findall(r"2025, Europe/Rome \(UTC(.*)\)", out) == ["+0200", "+0100"]


def test_a_chart_names_each_panels_zone_and_puts_the_marks_in_it():
    hours = pd.date_range("2025-01-06", periods=24, freq="h")
    panels = [
        Panel(pd.DataFrame({"a": 1}, index), "") for index in (hours, hours.tz_localize("UTC"))
    ]
    noon = datetime(2025, 1, 6, 12, tzinfo=ZoneInfo("Asia/Kolkata"))
    own, universal = draw(panels, "", [(noon, "noon")], "Asia/Kolkata").axes
    assert (own.get_xlabel(), universal.get_xlabel()) == ("time in Asia/Kolkata", "time in UTC")
    assert date2num(universal.lines[-1].get_xdata()[0]) == date2num(noon)
    assert panels[1].plain()["x"]["zone"] == "UTC"
