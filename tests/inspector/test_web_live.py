"""The page while its run grows, stops, or gives way to another."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import card, hurry, settled, visit
from helpers import example
from playwright.sync_api import expect
from serving import serving
from tourtrust.scenarios import Simulation

HOLD_THE_LOCK = """
import pathlib, sys
from tourtrust.storage.locks import WriterLock
lock = WriterLock(pathlib.Path(sys.argv[1]).resolve())
print(lock.take(9), flush=True)
input()
"""


@pytest.fixture
def page(page):
    return hurry(page)


def scrolled(page):
    return page.locator(".rows").evaluate("rows => rows.scrollTop")


def test_an_empty_world_is_followed_as_it_fills_and_the_list_stays_where_it_is_put(page):
    Simulation("live.db").close()
    with serving("live.db") as server:
        for view, words in {
            "overview": "This run has none",
            "trust": "Nobody has rated anything yet",
            "recommendation": "Nobody has asked for a list yet",
            "conversations": "No messages yet",
        }.items():
            visit(page, server, view)
            expect(page.locator("main")).to_contain_text(words)
        with example("live.db") as sim:

            def join(*users):
                for user in users:
                    sim.join(user)
                sim.run.commit()

            expect(page.locator(".sequence")).to_be_visible()
            expect(page.locator("#status")).to_contain_text("Live")
            join(*(f"a{n}" for n in range(30)))
            expect(page.get_by_role("link", name="a29 joins")).to_be_in_viewport()
            page.locator(".rows").evaluate("rows => rows.scrollTop = 100")
            join("b")
            expect(page.get_by_role("link", name="b joins")).to_be_attached()
            page.get_by_role("link", name="a3 joins").click()
            assert scrolled(page) == 100

            with sim.batch():
                join(*(f"c{n}" for n in range(90)))
                sim.recommend("newcomer", sim.domains[0])
        expect(page.locator("#status")).not_to_contain_text("Live")
        expect(page.locator("#update")).to_be_visible()
        assert scrolled(page) == 100
        page.get_by_role("button", name="Show the latest").click()
        expect(page.locator(".talk h2").first).to_contain_text("for newcomer")
        page.get_by_role("link", name="See the list").click()
        expect(card(page, "Map")).to_contain_text("No positions")
        settled(page)
        page.goto("about:blank")


@pytest.mark.skipif(sys.platform == "win32", reason="replaces a file that is open")
def test_a_killed_run_says_so_and_another_run_takes_over_the_tab(page):
    with example("run.db") as sim:
        sim.run.repository.set_fact("script", {"name": "mine", "question": "Why?"})
        sim.recommend("ana", "hotel")
    with Simulation("long.db", settings={"method": "tdcdcars"}) as sim:
        for domain in range(10):  # its refresh has each sub-domain ask all the others
            sim.add_item(f"d{domain}", "place")
        sim.join("zed")
        for domain in sim.domains:
            sim.rate("zed", domain, "place", 3)
        sim.refresh()
        talks = sim.conversations()
    longest = talks.loc[talks["messages"].idxmax()]
    assert longest["messages"] > 300

    holding = [sys.executable, "-c", HOLD_THE_LOCK, "run.db"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(holding, **pipes) as writer, serving("run.db") as server:
        assert writer.stdout.readline().strip() == b"True"
        visit(page, server, "conversations?user=ana&step=1")
        expect(page.locator("#status")).to_contain_text("Live: following")
        writer.kill()
        expect(page.locator("#status")).to_contain_text(re.compile("^Stopped before its end"))

        expect(page.locator(".talk h2").first).to_contain_text("for ana")
        held = []
        page.route("**/api/run", lambda route: held.append(route), times=1)
        while not held:  # so that no reader is at work while the files move
            page.wait_for_timeout(50)
        for helper in Path().glob("run.db-*"):
            helper.unlink()
        Path("long.db").replace("run.db")
        held[0].continue_()
        expect(page.locator(".rows")).to_contain_text("zed")
        settled(page)
        expect(page.locator("main")).not_to_contain_text("ana")
        assert server.ask("replayed/trust")["user"] == "zed"

        total = longest["messages"]
        visit(page, server, f"conversations?id={longest['conversation']}")
        page.get_by_text("In full").click()
        for key, step in {"Home": 1, "End": total, "ArrowLeft": total - 1}.items():
            page.keyboard.press(key)
            expect(page.locator(".foot")).to_contain_text(re.compile(rf"\D{step} of {total}$"))
            expect(page.locator(".message.now .faint")).to_have_text(str(step))
        expect(page.locator("pre")).to_be_visible()

        page.keyboard.press("Home")
        expect(page.locator(".message.now .faint")).to_have_text("1")
        page.get_by_role("link", name="What if this went otherwise?").click()
        expect(page.locator(".caption", has_text="Messages 1 to ")).to_contain_text(f"of {total}.")
        for key, step in {"End": total, "Home": 1}.items():
            page.keyboard.press(key)
            expect(page.locator(".what-if .foot")).to_contain_text(
                re.compile(rf"\D{step} of {total}$")
            )
        page.goto("about:blank")


def test_two_runs_hear_of_the_second_and_of_a_server_that_has_only_one(page):
    with example("a.db") as sim:
        sim.recommend("ana", "hotel", method="cf")
    shutil.copy("a.db", "b.db")
    with serving("a.db", other="b.db") as server:
        visit(page, server, "two-runs")
        expect(card(page, "Their lists")).to_contain_text("1 the same")
        with Simulation("b.db") as sim:
            sim.recommend("ben", "hotel", method="cf")
        page.get_by_role("button", name="Show the latest").click()
        page.get_by_role("button", name="1 only in B").click()
        expect(card(page, "Their lists")).to_contain_text("ben: hotel")
        card(page, "b.db").get_by_role("link", name="Open").click()
        expect(page.locator("#runs [aria-pressed=true]")).to_contain_text("b.db")
        page.route("**/api/two-runs/names", lambda route: route.fulfill(json=["a.db"]))
        expect(page).to_have_url(f"{server.address}#/overview")
        expect(page.locator("h1")).to_have_text("a.db")
        expect(page.get_by_role("link", name="Two runs")).to_be_hidden()
        page.goto("about:blank")
