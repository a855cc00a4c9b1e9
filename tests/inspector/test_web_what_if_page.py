"""What if and Two runs, on a real server and in Chromium."""

import json
import math
from itertools import combinations
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from browsing import boxes, card, settled, visit
from helpers import ok
from playwright.sync_api import expect
from serving import HOSTILE, serving
from tourtrust.common.access import Token
from tourtrust.inspector import Debugger, diff
from tourtrust.scenarios import Simulation, run_scenario


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Two runs with one name, in different zones and of different lengths."""
    dbs = [tmp_path_factory.mktemp(name, numbered=False) / "run.db" for name in ("many", "few")]
    for db, settings in zip(dbs, ({}, {"neighbours": 1, "timezone": "UTC"}), strict=True):
        with run_scenario("classroom", db, settings={"method": "tdcdcars"} | settings).sim as sim:
            sim.add_item("hotel", HOSTILE, name=HOSTILE, latitude=28.6, longitude=77.2)
            sim.add_item("hotel", "haveli", latitude=28.6, longitude=77.2)
            sim.advance(hours=5 * len(settings))
    before = [db.read_bytes() for db in dbs]
    with serving(dbs[0], other=dbs[1]) as server:
        server.other = dbs[1]
        with Simulation(server.db, read_only=True) as sim:
            server.trusted = sim.messages(kind="Trusted", user="ana").iloc[0]
        yield server
    assert [db.read_bytes() for db in dbs] == before


def test_other_sites_and_other_types_are_refused(server, monkeypatch):
    monkeypatch.setenv("TOURTRUST_TOKEN", server.token)
    origin = server.address.rstrip("/")
    cookie = f"tourtrust-{origin.rpartition(':')[2]}={Token().cookie}"
    own = {"Cookie": cookie, "Origin": origin, "Sec-Fetch-Site": "same-origin"}
    own["Content-Type"] = "application/json"

    def status(headers, body=b'{"changes": [], "step": 1}', run=""):
        request = Request(f"{server.address}{run}api/what-if/scene", body, own | headers)
        try:
            with build_opener(ProxyHandler({})).open(request) as response:
                return response.status
        except HTTPError as error:
            return error.code

    assert status({}) == 200
    for run in ("", "b/"):
        assert status({"Origin": "http://127.0.0.1:1"}, run=run) == 401
        assert status({"Sec-Fetch-Site": "same-site"}, run=run) == 401
        assert status({"Cookie": ""}, run=run) == 401
        assert status({"Content-Type": "text/plain"}, run=run) == 415
    assert (status({}, b"{"), status({}, None)) == (400, 404)


def column(page, number):
    cells = page.locator(f".lists tbody td:nth-of-type({number}) .listed").all()
    return [(cell.get_attribute("title"), cell.locator("b").inner_text()) for cell in cells]


def shown(answer):
    return [(pick.item, f"{pick.score:.2f}") for pick in answer]


def expect_changes(page, number):
    expect(page.locator(".changes li")).to_have_count(number)
    settled(page)


def refusal(page, words):
    expect(page.locator(".refusal")).to_contain_text(words)
    assert "status of 400" in page.complaints.pop()


def test_changes_give_the_debuggers_lists_and_the_address_holds_them(page, server):
    trusted = int(server.trusted.seq)
    visit(page, server, f"conversations?id={server.trusted.conversation}&step={trusted - 5}")
    page.get_by_role("link", name="What if this went otherwise?").click()
    expect(page.locator(".in-hand")).to_contain_text(f"Message {trusted - 5} is in hand")
    page.get_by_label("Kind").select_option("Trusted")
    page.get_by_role("button", name="Continue to it").click()
    expect(page.locator(".in-hand")).to_contain_text(f"Message {trusted} is in hand")

    page.get_by_role("button", name="Alter it").click()
    page.get_by_label("Remove chen from propagated").click()
    for name in ("elli", "eli"):
        page.get_by_label("Find or add in propagated").fill(name)
        page.get_by_label(f"propagated: {name}").fill("0.9")
        page.get_by_role("button", name="Apply").click()
        if name == "elli":  # the form keeps what was typed
            refusal(page, "Did you mean 'eli'")
            page.get_by_label("Remove elli from propagated").click()
    expect_changes(page, 1)
    page.get_by_label("Step forward").click()
    page.get_by_role("button", name="Drop it").click()
    expect_changes(page, 2)
    expect(page.locator(".message.now")).to_contain_text("(dropped)")

    with Debugger(server.db, conversation=server.trusted.conversation) as debugger:
        debugger.next()
        before = shown(debugger.answer())
        debugger.goto(trusted)
        debugger.alter(propagated={"eli": 0.9})
        debugger.step()
        debugger.drop()
        debugger.next()
        after = shown(debugger.answer())
    page.reload()
    expect_changes(page, 2)
    assert [column(page, 1), column(page, 2)] == [before, after] and before != after
    commands = page.locator(".commands").inner_text().partition("\n")[2]
    assert "Answered without" in ok("debug", server.db, stdin=commands + "\n")

    page.get_by_role("button", name="A setting").click()
    for value in ("0", "1"):
        page.get_by_label("Value").fill(value)
        page.get_by_role("button", name="Set it").click()
        if value == "0":
            refusal(page, "neighbours cannot be '0'")
    expect_changes(page, 3)
    expect(page.locator(".changes s")).to_have_count(2)
    page.get_by_role("button", name="Undo").click()
    expect_changes(page, 2)
    assert column(page, 2) == after
    page.get_by_role("button", name="Start again").click()
    expect_changes(page, 0)
    page.get_by_role("button", name="A rating").click()
    page.get_by_role("group", name="Rating of").last.wait_for()
    page.locator(f".place:has([title='{before[0][0]}']) button").first.click()
    expect_changes(page, 1)
    page.locator(".listed:has(.gone)").click()
    expect(page.locator(".opened")).to_contain_text("already rated")


def test_a_tourist_rates_points_asks_and_watches_on_a_phone(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, server, "what-if?as=tourist")
    page.get_by_label("Places in").select_option("hotel")
    page.get_by_label("A list in").select_option("hotel")
    for item, rating in (("fort", "5"), ("inn", "1")):
        page.locator(f".place:has([title={item}])").get_by_text(rating, exact=True).click()
    page.get_by_label("Your name").fill(HOSTILE)
    page.locator(".pointer svg").click()
    page.reload()  # nothing that was entered is lost
    expect(page.locator(".chips li")).to_have_count(2)
    near = page.get_by_label("Position", exact=True).input_value()
    assert [float(part) for part in near.split(",")] == pytest.approx([28.6, 77.2], abs=0.2)
    page.emulate_media(reduced_motion="no-preference")
    page.get_by_role("button", name="Ask the agents").click()
    expect(page.locator(".in-hand")).to_contain_text("Recommends")  # it plays to the end by itself
    expect_changes(page, 4)
    with Debugger(server.db, at_end=True) as debugger:
        debugger.join(HOSTILE)
        debugger.ask(HOSTILE, "hotel", near=near)
        debugger.rate(HOSTILE, "hotel", "fort", 5)
        debugger.rate(HOSTILE, "hotel", "inn", 1)
        debugger.next()
        assert column(page, 2) == shown(debugger.answer())
    expect(page.locator(".lists")).to_contain_text("km")
    pins = boxes(page, ".pointer .pin circle")
    assert len(pins) > 1
    assert all(math.dist(a[:2], b[:2]) >= a[2] - a[0] - 1 for a, b in combinations(pins, 2))


def test_a_bad_address_says_why_and_leads_back(page, server):
    page.goto(f"{server.printed}#/what-if?changes=[{{")
    expect(page.get_by_role("alert")).to_contain_text("The address is damaged")
    changes = json.dumps([{"do": "drop", "step": 1}])
    page.goto(f"{server.address}#/what-if?changes={changes}")
    refusal(page, "always arrive")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".in-hand")).to_contain_text("Message 1 is in hand")
    for form in ("A rating", "A new query"):
        page.get_by_role("button", name=form).click()
        settled(page)
        expect(card(page, "Change").first).to_contain_text("There are no places yet")


def test_two_runs_part_where_diff_says_and_the_views_switch(page, server):
    found = diff(server.db, server.other)
    page.goto(server.printed)
    expect(page).to_have_title("Two runs · tourtrust")
    expect(card(page, "Where they part")).to_contain_text(f"at message {found.parting[0].seq}.")
    settled(page)
    for number, items in enumerate(found.changes[0].items, start=1):
        assert column(page, number) == [(item, f"{value:.2f}") for item, value in items]
    expect(card(page, "Running total: ratings").locator("svg")).to_contain_text(
        "since each run's start"
    )
    page.locator(".parted a").last.click()
    expect(page.locator("#runs [aria-pressed=true]")).to_contain_text("few/run.db")
    expect(page.locator(".talk")).to_contain_text("UTC")
    page.get_by_role("button", name="many/run.db").click()
    expect(page.locator(".talk")).to_contain_text(f"Message {found.parting[1].seq} ")
    expect(page.locator(".talk")).to_contain_text("Asia/Kolkata")
