"""The map: the server's side, and then the page in Chromium."""

import re
import shutil
from contextlib import chdir
from itertools import accumulate
from urllib.parse import parse_qs, urlencode

import browsing
import pandas as pd
import pytest
from helpers import ok
from PIL import Image
from playwright.sync_api import expect
from serving import HOSTILE, serving
from tourtrust.common.clock import HOUR, instant
from tourtrust.common.errors import InputError
from tourtrust.inspector.web import city
from tourtrust.scenarios import NoAnswer, Simulation
from tourtrust.simulation.pruning import prune
from tourtrust.storage.log import Log
from tourtrust.storage.repository import Repository

PLACES = pd.DataFrame(
    [
        ("hotel", "1", "Harbour Inn", 60.00, 10.00),
        ("hotel", "11", "Hill Inn", 60.02, 10.04),
        ("hotel", "far", "Far Inn", 63.00, 10.00),
        ("hotel", "nowhere", "Lost Inn", None, None),
        ("cafe", "1", HOSTILE, 60.04, 10.00),
        ("cafe", "2", "Corner Cafe", 60.00, 10.08),
    ],
    columns=["domain", "item", "name", "latitude", "longitude"],
)
PAST = pd.DataFrame(
    [("old", "hotel", "1", 4), ("old", "cafe", "2", 3), ("older", "hotel", "11", 5)],
    columns=["user", "domain", "item", "rating"],
)


def scenario(sim):
    """Half past each hour, something happens. The series is sampled on the hour."""

    def unanswered():
        with pytest.raises(NoAnswer):
            sim.recommend("asha", "cafe", 2, "tdcdcars")

    def attack():
        for name in ("fake", "fake*"):
            sim.join(name)
            for item in ("nowhere", "1", "11"):
                sim.rate(name, "hotel", item, 5)

    hours = [
        [(sim.join, "asha"), (sim.join, HOSTILE), (sim.join, "old")],
        [(sim.rate, "asha", "hotel", "1", 5), (sim.visit, HOSTILE, "cafe", "1")],
        [(sim.visit, "asha", "hotel", "1"), (sim.recommend, "older", "hotel", 3, "cf")],
        [(sim.leave, "old"), (sim.leave, "old")],
        [(sim.mark, "an attack"), (attack,)],
        [(sim.suspend, "cafe"), (unanswered,), (sim.recommend, "asha", "hotel", 1, "tdcdcars")],
        [(sim.resume, "cafe"), (sim.leave, HOSTILE, True)],
        [(sim.import_ratings, PAST.assign(user=["old", "new", "newer"], rating=2))],
        [(sim.join, "old"), (sim.leave, "asha")],
    ]
    sim.configure(method="cf")
    sim.run.repository.set_fact("simulated", True)
    sim.import_items(PLACES)
    sim.import_ratings(PAST)
    sim.join("walker", near=(60.02, 10.0))
    sim.recommend("stranger", "cafe", 1, "cf", anonymous=True)
    for actions in hours:
        sim.advance(minutes=30)
        for act, *arguments in actions:
            act(*arguments)
        sim.advance(minutes=30)


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """This file is run as a scenario, to get the command line's own figures."""
    folder = tmp_path_factory.mktemp("city")
    with chdir(folder):
        printed = ok("run", __file__, "--db", "day.db")
    series = pd.read_csv(next(folder.glob("*/series.csv")), parse_dates=["time"])
    users = {instant(row.time): row.users for row in series.itertuples()}
    assert series["users"].diff().min() < 0
    return {"db": folder / "day.db", "start": min(users), "users": users, "printed": printed}


@pytest.fixture
def log(day):
    with Repository.read(day["db"]) as repository:
        yield Log(repository)


def read_all(log):
    rows, after, upto = [], 0, city.outline(log)["events"]
    while after < upto:
        window = city.window(log, after, upto)
        texts = [window[name] for name in ("kind", "user", "domain", "item")]
        columns = [[text["values"][code] for code in text["codes"]] for text in texts]
        rows += zip(accumulate(window["time"].tolist()), *columns, window["value"], strict=True)
        after = window["reached"]
    return rows


def test_windows_of_any_width_tell_the_same_story(log, day, monkeypatch):
    whole, start = read_all(log), day["start"]
    assert [row[0] for row in whole] == sorted(row[0] for row in whole)
    assert (start, "join", "walker", None, None, [60.02, 10.0]) in whole
    assert (start, "past", None, "hotel", "11", 1) in whole
    assert (start + 1.5 * HOUR, "rate", "asha", "hotel", "1", 5) in whole
    # Neither what was imported nor what was taken back is a visit.
    assert [row[2] for row in whole if row[1] == "visit"] == [HOSTILE, "asha"]
    assert {row[2] for row in whole if row[1] == "rate"} == {"asha", "fake", "fake*"}
    monkeypatch.setattr(city, "WINDOW_EVENTS", 1)
    assert read_all(log) == whole


def test_the_outline_gives_only_what_is_new(log):
    first = city.outline(log)
    assert [row[4] for row in first["catalogue"]] == list(PLACES["name"])
    assert [mark["name"] for mark in first["marks"] if mark["lasts"]] == ["cafe"]
    again = city.outline(log, first["events"])
    assert again["catalogue"] == again["marks"] == [] and again["edition"] == first["edition"]


def test_a_query_with_no_answer_differs_from_one_answered_despite_a_failure(log):
    rows = city.troubles(log, 0, log.last_seq())["rows"]
    assert [row[3:] for row in rows] == [["asha", "cafe", False], ["asha", "hotel", True]]


def test_a_place_has_the_conversations_that_rated_visited_or_listed_it(log, day, monkeypatch):
    def told(**whose):
        return [(row["kind"], row["user"]) for row in city.conversations(log, **whose)["rows"]]

    inn = {"domain": "hotel", "item": "1"}  # which is neither hotel 11 nor cafe 1
    early = [("Recommend", "older"), ("Visited", "asha"), ("Rated", "asha")]
    assert told(**inn) == [("Rated", "fake*"), ("Rated", "fake"), *early]
    assert told(**inn, until=day["start"] + 3 * HOUR) == early
    assert told(**inn, until=day["start"]) == told(domain="hotel", item="none") == []
    assert {user for _, user in told(user="fake*")} == {"fake*"}

    monkeypatch.setattr(city, "PAGE", 2)
    first = city.conversations(log, **inn)
    assert first["earlier"] and told(**inn, before=first["rows"][-1]["conversation"]) == early[:2]
    with pytest.raises(InputError, match="lacks a user"):
        city.conversations(log, item="1")


# The page


@pytest.fixture(scope="module")
def running(browser, day, tmp_path_factory):
    with serving(shutil.copy(day["db"], tmp_path_factory.mktemp("shown") / "shown.db")) as server:
        yield server


@pytest.fixture
def server(running, day):
    """Each request opens the file anew, so one server can show a fresh copy to every test."""
    for file in running.db.parent.glob("shown.db*"):
        file.unlink()
    shutil.copy(day["db"], running.db)
    return running


def visit(page, server, **values):
    """Open the map, and wait until it has read the whole run."""
    browsing.visit(page, server, f"city?{urlencode(values)}")
    expect(page.locator("#unanswered")).to_have_text(re.compile(r"\d"))


def in_address(page, name):
    return parse_qs(page.evaluate("location.hash").partition("?")[2])[name][0]


def look_at(page, server, latitude, longitude, **values):
    """Open the map close up on a position, and return the pixel at its middle."""
    visit(page, server)
    script = "async (at) => (await import('./figures/city/layout.js')).project(...at)"
    point = page.evaluate(script, [latitude, longitude])
    visit(page, server, view=f"{point['x']},{point['y']},2", **values)
    box = page.locator("#map").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_it_counts_the_people_as_the_series_and_the_command_line_do(page, server, day):
    visit(page, server)
    for time, users in day["users"].items():
        page.locator("#slider").fill(str(time))
        expect(page.locator("#present")).to_have_text(str(users))
    assert f": {page.inner_text('#present')} users" in day["printed"]
    page.locator("#slider").fill(str(day["start"] + 3 * HOUR))
    expect(page.locator("#visits")).to_have_text("3")
    expect(page.locator("#arrived")).to_have_text("2")  # old was there already
    expect(page.locator(".busiest li").first).to_have_text("Harbour Inn1")  # asha, twice
    expect(page.locator(".busiest")).to_contain_text(HOSTILE[:30])
    assert page.locator("main img").count() == 0


def test_keys_play_it_and_the_address_holds_the_moment(page, server, day):
    visit(page, server, speed=HOUR)
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page).to_have_url(re.compile(f"at={day['start'] + 2 * HOUR}"))
    clock = page.locator("#clock").inner_text()
    page.reload()
    expect(page.locator("#clock")).to_have_text(clock)
    page.get_by_label("Speed").select_option(label="1 day a second")
    page.get_by_role("button", name="Play").click()
    expect(page).to_have_url(re.compile("at=end"))
    expect(page.locator("#play")).to_have_text("Play")


RED_PIXELS = """(map) => {
  const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
  return data.filter((red, at) => at % 4 === 0 && red > 170 && data[at + 1] < 70).length;
}"""


def test_an_attack_and_an_outage_show_and_a_saved_picture_says_it_is_simulated(page, server, day):
    page.add_init_script("""
        const { prototype } = CanvasRenderingContext2D, { fillText } = prototype;
        prototype.fillText = function (...given) {
          (this.canvas.written ??= []).push(given[0]);
          if (!this.canvas.isConnected) window.saved = this.canvas.written;
          fillText.apply(this, given);
        };""")
    visit(page, server, at=day["start"] + 4 * HOUR)
    assert page.locator("#map").evaluate(RED_PIXELS) == 0
    page.get_by_role("button", name="an attack").click()
    expect(page.locator(".banners")).to_contain_text("an attack · now")
    assert page.locator("#map").evaluate(RED_PIXELS) > 20
    page.get_by_role("button", name="cafe is suspended").click()
    expect(page.locator(".banners .down")).to_contain_text("cafe is suspended")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#unanswered")).to_have_text("1")
    expect(page.locator(".legend")).to_contain_text("cafe (down)")
    assert page.locator("#map").evaluate(RED_PIXELS) > 2000
    with page.expect_download() as download:
        page.get_by_role("button", name="Save PNG").click()
    assert Image.open(download.value.path()).height > page.locator("#map").bounding_box()["height"]
    words = " ".join(map(str, page.evaluate("saved")))
    assert all(part in words for part in ("(simulated data)", "is suspended", "not geography"))
    assert "Simulated data" in page.locator("#map").evaluate("map => map.written")
    page.keyboard.press("End")
    expect(page.locator(".banners .down")).to_have_count(0)


def test_a_click_on_a_place_or_a_tourist_leads_to_their_conversations(page, server):
    page.mouse.click(*look_at(page, server, 60.0, 10.0, at="end"))
    expect(page.locator(".chosen h2")).to_have_text("Harbour Inn")
    page.locator(".chosen a", has_text="asha gives").click()
    expect(page.locator(".talk")).to_contain_text("asha gives 1 a 5")
    page.go_back()
    expect(page.locator(".chosen h2")).to_have_text("Harbour Inn")
    page.touchscreen.tap(*look_at(page, server, 60.02, 10.0))
    expect(page.locator(".chosen")).to_contain_text("Gave this position")
    expect(page.locator(".chosen a")).to_contain_text(["walker joins"])
    visit(page, server, user="older")
    expect(page.locator(".facts")).to_have_text("Present, with no known position.")
    visit(page, server, user="asha", at="end")
    expect(page.locator(".chosen .tag")).to_have_text(["△ degraded", "✕ failed"])


def test_it_zooms_and_pans_by_buttons_mouse_and_touch(page, server):
    def view_after(action):
        before = in_address(page, "view")
        action()
        page.wait_for_function(
            "old => !decodeURIComponent(location.hash).includes(old)", arg=before
        )
        page.clock.run_for(1000)  # the address lags behind a gesture
        return [float(part) for part in in_address(page, "view").split(",")]

    def drag():
        page.mouse.down()
        page.mouse.move(left + 100, top)
        page.mouse.up()

    def pinch():
        touch = page.context.new_cdp_session(page)
        for kind, apart in (("touchStart", 40), ("touchMove", 80), ("touchEnd", 0)):
            fingers = [{"x": left + side * apart, "y": top} for side in (-1, 1) if apart]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    page.clock.install()
    left, top = look_at(page, server, 60.0, 10.0)
    x, y, span = view_after(page.get_by_label("Zoom in").click)
    assert span == 1.25
    page.mouse.move(left, top)
    assert view_after(lambda: page.mouse.wheel(0, 200)) == pytest.approx([x, y, 2], abs=0.01)
    width = page.locator("#map").bounding_box()["width"]
    assert view_after(drag) == pytest.approx([x - 200 / width, y, 2], abs=0.01)
    assert view_after(pinch)[2] == pytest.approx(1, abs=0.01)
    # Three degrees north, where Mercator's projection more than doubles a distance.
    assert y - view_after(page.get_by_role("button", name="Town 2").click)[1] == pytest.approx(
        700, abs=5
    )
    expect(page.locator(".areas button")).to_have_text(
        ["Town 1 · 4 places", "Town 2 · 1 place", "No position · 1 place", "Everything"]
    )


def test_a_pruned_run_with_an_erased_user_says_so_and_counts_right(page, server):
    prune(server.db, keep_days=4 / 24)
    with Simulation(server.db) as sim:
        sim.import_trust(pd.DataFrame({"user": ["fake"], "other": ["friend"], "weight": [1]}))
        sim.erase("fake")
        users = sim.users
    assert "friend" in users
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, server, at="end", user="fake")
    expect(page.locator("#present")).to_have_text(str(len(users)))
    expect(page.locator(".caveats")).to_contain_text(re.compile("was pruned.*was erased"))
    expect(page.locator(".chosen h2").first).not_to_have_text("fake")
    assert int(page.locator("#slider").get_attribute("min")) == server.ask("run")["start"]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_what_happened_while_the_clock_was_ahead_is_put_where_it_was_set_back(page, server, day):
    back = day["start"] + 2 * HOUR
    with Simulation(server.db) as sim:
        with sim.run.change():
            sim.run.happen("set_clock", {"time": back})
        present = len(sim.users)
        sim.advance(hours=1)
        sim.join("late")
    visit(page, server, at=back)
    expect(page.locator("#present")).to_have_text(str(present))
    expect(page.locator(".caveats")).to_contain_text("The clock was set back")
    page.keyboard.press("End")
    expect(page.locator("#present")).to_have_text(str(present + 1))


def test_an_empty_world_is_followed_as_it_fills_with_places_that_have_no_position(page, server):
    server.db.unlink()
    with Simulation(server.db, settings={"method": "cf"}) as sim:
        sim.join("asha", near=(60, 10))
        page.clock.install()
        visit(page, server)
        expect(page.locator(".banners")).to_have_text("There are no places yet.")
        sim.import_ratings(PAST)
        sim.advance(hours=5)
        sim.rate("asha", "cafe", "2", 4)
        page.clock.fast_forward(2000)
        expect(page.locator("#visits")).to_have_text("1")
    expect(page.locator("#present")).to_have_text("3")
    expect(page.locator(".caveats")).to_contain_text("This is not geography")
    expect(page.locator(".busiest li")).to_have_text(["cafe 21"])
