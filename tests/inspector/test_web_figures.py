"""The page says what the command line says, whole and readably, in a run where users leave."""

import io
import json
import math
import re
from itertools import combinations
from types import SimpleNamespace

import pandas as pd
import pytest
from browsing import boxes, card, saved, settled, visit
from helpers import ok
from playwright.sync_api import expect
from serving import serving
from tourtrust.inspector.web.people import folded
from tourtrust.scenarios import NoAnswer, Simulation
from tourtrust.scenarios.runner import run_scenario

pytestmark = pytest.mark.filterwarnings("ignore:.*ignores the trust")

CUSTOMERS = [f"customer-{n:04}" for n in range(1, 71)]
ME, FOE, BANNED = CUSTOMERS[0], CUSTOMERS[1], CUSTOMERS[10:]
TOWNS = [(22.15, -100.98), (23.74, -99.15), (18.92, -99.23)]
HOTELS = [f"h{n:02}" for n in range(45)]

DRAWN_AT_ITS_SIZE = """() => {
    const web = document.querySelector(".trust-web");
    return web.viewBox.baseVal.width === web.clientWidth;
}"""


def ratings():
    """All but the foe agree on five hotels. Each gives full marks to a few of the rest."""
    rows = []
    for at, user in enumerate(CUSTOMERS):
        marks = [5, 5, 1, 1, 5] if user != FOE else [1, 1, 5, 5, 1]
        rows += [(user, "hotel", item, mark) for item, mark in zip(HOTELS, marks, strict=False)]
        if user != ME:
            rows += [(user, "hotel", HOTELS[5 + (at * step) % 40], 5) for step in (1, 7)]
        rows += [(user, "travel", f"t{n}", 1 + (at + n) % 5) for n in range(3)]
        rows.append((user, "travel", "trap", 1))
    rows += [(f"fake{n}", "travel", "trap", 5) for n in range(50)]
    frame = pd.DataFrame(rows, columns=["user", "domain", "item", "rating"])
    return frame.drop_duplicates(["user", "domain", "item"])


def resort(sim: Simulation):
    """Who is still here?"""
    places = [(*TOWNS[at % 3], item, "hotel", f"Hotel {item}") for at, item in enumerate(HOTELS)]
    sim.import_items(
        pd.DataFrame(places, columns=["latitude", "longitude", "item", "domain", "name"])
    )
    sim.import_ratings(ratings())
    for other in CUSTOMERS[2:46]:
        sim.trust(ME, other)
    sim.distrust(ME, FOE)
    sim.ban(*BANNED)
    for user in ("Ольга", "ben", "chen", "dara"):
        sim.join(user)
        sim.rate(user, "hotel", "h00", 5)
        sim.advance(hours=1)
    for user in ("ben", "chen", "dara", CUSTOMERS[5]):
        sim.leave(user)
    sim.join("ben")
    sim.mark("the storm")
    sim.suspend("travel")
    sim.recommend("Ольга", "hotel", 3, "tdcdcars")
    with pytest.raises(NoAnswer):
        sim.recommend("ben", "travel", 3, "tdcdcars")
    sim.resume("travel")
    for _ in range(52):
        sim.recommend(CUSTOMERS[3], "hotel", 1, "bias")
    sim.advance(hours=1)
    papers = sim.recommend(ME, "hotel", 30, "tdcdcars")
    return {"papers": papers, "adaptive": sim.recommend(ME, "hotel", 5, "adaptive")}


@pytest.fixture(scope="module")
def run(browser, tmp_path_factory):
    db = tmp_path_factory.mktemp("figures") / "resort.db"
    with run_scenario(resort, db) as results:
        found = SimpleNamespace(db=db, users=len(results.sim.users), **results.figures)
    with serving(db) as found.server:
        yield found


def log(run, *options):
    lines = ok("log", "--db", run.db, "--format", "jsonl", *options).splitlines()
    return pd.DataFrame(map(json.loads, lines))


def test_the_overview_counts_as_the_command_line_does_and_saves_whole_figures(page, run):
    visit(page, run.server, "overview")
    names, values = (page.locator(f".figures {tag}").all_inner_texts() for tag in ("dt", "dd"))
    shown, messages = dict(zip(names, values, strict=True)), log(run)
    assert (shown["users present"], shown["have left"]) == (str(run.users), "3")
    assert shown["messages"] == f"{len(messages):,}"
    assert shown["conversations"] == str(messages["conversation"].nunique())
    overview = run.server.ask("overview")
    (users,) = (panel for panel in overview["panels"] if panel["title"] == "Users present")
    assert users["lines"]["users"][-1][1] == run.users

    counted = {lane: sum(n for _, n, _ in points) for lane, points in overview["activity"].items()}
    opened = messages.drop_duplicates("conversation")["kind"].value_counts()
    kinds = {"joins": "Register", "departures": "Deregister", "queries": "Recommend"}
    for lane, kind in (kinds | {"ratings": "Rated", "periodic": "Tick"}).items():
        assert counted[lane] == opened[kind]
    assert (messages["kind"] == "Tick").sum() > counted["periodic"]
    assert log(run, "--failures")["conversation"].nunique() == 2
    assert (counted["degraded"], counted["failed"]) == (1, 1)
    lane = card(page, "What happened when").get_by_text("failed", exact=True).bounding_box()
    marks = boxes(page, ".chart >> nth=0 >> path[fill='#c62f3e']")
    page.mouse.move((marks[0][0] + marks[0][2]) / 2, lane["y"] + lane["height"] / 2)
    expect(page.locator(".tip strong")).to_have_text("1 failed conversation")

    files = {}
    for title in ("What happened when", "Users present", "Edges in the webs"):
        name, files[name] = saved(page, card(page, title))
        assert {title, "Who is still here?", "the storm"} <= set(files[name])
    assert {"trust", "distrust"} <= set(files["resort-edges-in-the-webs.svg"])
    assert len(files) == 3


def test_a_list_says_what_orders_it_and_the_menu_reaches_every_list(page, run):
    visit(page, run.server, "recommendation")
    first, second = run.adaptive[:2]
    assert page.locator(".pick > b").all_inner_texts() == [f"{p.score:.2f}" for p in run.adaptive]
    why = card(page, f"Why {first.name} is above {second.name}")
    for name, stars in first.adjustments:
        expect(why.get_by_role("row", name=name)).to_contain_text(f"{abs(stars):.3f}")
    small_print = page.locator(".pick small").all_inner_texts()
    asked = ME, "hotel", first.item, "--conversation", run.adaptive.conversation
    told = json.loads(ok("explain", *asked, "--db", run.db, "--json"))
    _, words = saved(page, card(page, f"Why {first.name} scores"))
    assert {"thin evidence", f"{told['score']:.2f}", f"{told['prediction']:.2f}"} <= set(words)

    def menu():
        return [int(n) for n in re.findall(r"#(\d+)", page.locator("#lists").text_content())]

    seen = menu()
    page.locator("#lists").select_option("earlier")
    expect(page.locator("#lists")).to_contain_text("The latest lists")
    answers = log(run, "--kind", "Recommended")["conversation"]
    assert seen + menu() == sorted(answers, reverse=True)

    visit(page, run.server, "what-if")
    assert page.locator(".listed b").all_inner_texts() == [f"{p.score:.2f}" for p in run.adaptive]
    assert page.locator(".listed small").all_inner_texts() == small_print


def test_a_long_list_of_ties_is_shown_whole_with_every_pin_in_the_clear(page, run):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, run.server, f"recommendation?conversation={run.papers.conversation}&methods=cf")
    first, second = run.papers[:2]
    assert first.score == second.score
    expect(page.locator(".rule-in-words")).to_contain_text(
        re.compile(f"They tie.*({first.neighbours} neighbours against|the id decides)")
    )
    expect(page.locator(".methods li")).to_have_count(30)
    (frame,), pins = boxes(page, ".map"), boxes(page, ".pin circle")
    assert len(pins) == 30
    for left, top, right, bottom in pins:
        assert frame[0] <= left < right <= frame[2] and frame[1] <= top < bottom <= frame[3]
    assert min(math.dist(one[:2], other[:2]) for one, other in combinations(pins, 2)) >= 20

    page.get_by_text("Every term").click()
    page.locator(".pick").nth(4).click()
    expect(card(page, f"Why {run.papers[4].name} is predicted").locator("table")).to_be_visible()


def test_trust_shows_every_suspect_and_the_lists_own_method(page, run):
    visit(page, run.server, "recommendation?methods=cf")
    page.get_by_role("link", name="Web of trust").click()
    expect(page.locator("h1")).to_have_text(f"Whom {ME} trusts in hotel by adaptive")
    settled(page)
    expect(page.locator(".trust")).to_contain_text("stated trust in 44 users, and distrusts 1.")
    expect(page.locator("a.node.web")).to_have_count(32)
    expect(page.locator(".trust")).to_contain_text("Drawn: 33 of these 45")
    page.get_by_text("All of them").click()
    expect(page.locator("details tbody tr")).to_have_count(45)

    flagged = pd.read_csv(io.StringIO(ok("suspects", "--db", run.db))).query("score >= 0.5")
    assert sorted(page.locator(".suspects a").all_inner_texts()) == sorted(flagged["user"])
    assert len(flagged) >= 60
    for reason in set(flagged["reason"]):
        expect(page.locator(".suspects p", has_text=reason)).to_be_visible()
    page.get_by_role("link", name="fake7", exact=True).click()
    expect(page.locator("h1")).to_have_text("Whom fake7 trusts in travel by adaptive")

    visit(page, run.server, f"trust?user={ME}&domain=hotel&method=tdcdcars")
    relations = run.server.ask("replayed/trust", user=ME, domain="hotel", method="tdcdcars")
    assert [relations["relations"][way]["count"] for way in ("stated", "distrusted")] == [1, 1]
    expect(page.locator(".trust")).to_contain_text(re.compile(r"and distrusts 1\b"))
    page.keyboard.press("ArrowLeft")
    settled(page)
    expect(page.locator("details table")).to_be_visible()  # it was opened above

    for width in (390, 960):
        page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(DRAWN_AT_ITS_SIZE)
        settled(page)
        names, places = page.locator("a.node .halo"), boxes(page, "a.node .halo")
        assert len(set(names.all_text_contents())) == len(places) > 10
        assert all(re.search(r"\d{4}$", name) for name in names.all_text_contents())
        for one, other in combinations(places, 2):
            assert one[2] <= other[0] or other[2] <= one[0] or abs(one[1] - other[1]) >= 12
        assert min(bottom - top for _, top, _, bottom in places) >= 11
        assert page.locator(".trust h2").first.bounding_box()["height"] < 45


def test_failed_and_degraded_differ_and_the_message_stays_in_view_on_a_phone(page, run):
    page.set_viewport_size({"width": 390, "height": 700})
    visit(page, run.server, "conversations?kind=failures")
    assert page.locator(".rows .tag").all_inner_texts() == ["△ degraded", "✕ failed"]
    page.locator(".rows a.degraded").click()
    settled(page)
    for key in ("Home", "ArrowRight", "End"):
        page.keyboard.press(key)
        expect(page.locator(".sentence")).to_be_in_viewport(ratio=0.5)
        expect(page.locator(".message.now")).to_be_in_viewport()
    assert page.evaluate(
        "(d => d.scrollWidth <= d.clientWidth)(document.querySelector('.diagram'))"
    )
    page.go_back()
    expect(page.locator(".talk h2").first).to_contain_text("for ben")


def found(run, text):
    return run.server.ask("conversations", text=text)


def test_what_a_row_shows_can_be_searched_for(run):
    def users(text):
        return [row["user"] for row in found(run, text)["rows"]]

    assert (users("degraded"), users("FAILED")) == (["Ольга"], ["ben"])
    assert (users("went wrong"), users("ben failed")) == (["Ольга", "ben"], ["ben"])
    (row,) = found(run, "degraded")["rows"]
    when = pd.Timestamp(row["time"], unit="ms", tz="Asia/Kolkata")
    shown = f"#{row['conversation']} · {when.day} {when:%b, %H:%M} · {row['messages']} messages"
    assert users(shown) == ["Ольга"]
    for wrong in ("7 Jan", "03:33", "1 message"):
        assert users(f"#{row['conversation']} {wrong}") == []
    assert users("who is barred?") == ["Ольга", ME]
    topics = {row["topic"] for row in found(run, "update of earned trust")["rows"]}
    assert topics == {"Periodic update of earned trust"}


def test_the_logs_own_words_are_found_in_any_order_case_and_script(run):
    for text in ("ольга hotel", "HOTEL ОЛЬГА recommend", "suspended ольга"):
        assert found(run, text)["opens"] == found(run, "degraded")["opens"]
    assert {row["kind"] for row in found(run, "periodic")["rows"]} == {"Tick"}
    assert found(run, "chen [hotel]")["rows"][0]["kind"] == "Rated"


def test_a_search_for_a_name_opens_nobody_elses_request(page, run):
    mentioned = found(run, FOE)
    assert {row["user"] for row in mentioned["rows"]} >= {ME} and mentioned["opens"] is None
    assert run.server.ask("conversation", id=found(run, "BEN")["opens"])["user"] == "ben"
    assert run.server.ask("users", text="оЛЬ") == ["Ольга"]
    assert folded("İZMİR") == folded("ızmır") == folded("Ｉzmir")
    assert {row["user"] for row in run.server.ask("conversations", user="ольга")["rows"]} == {
        "Ольга"
    }
    visit(page, run.server, f"conversations?text={FOE}")
    expect(page.locator(".conversations")).to_contain_text(f"None of these is {FOE}'s own")
    expect(page.locator(".match").last).to_contain_text(FOE)
    visit(page, run.server, f"conversations?since={run.server.ask('run')['end'] + 1}")
    expect(page.locator(".rows")).to_have_text(re.compile("^None from then on"))
