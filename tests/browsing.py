"""Chromium, for the tests of the page. Any console error, or request to elsewhere, fails a test."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)  # the first replay may have to compile the kernels


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        give_up = pytest.fail if os.environ.get("TOURTRUST_REQUIRE_BROWSER") else pytest.skip
        give_up("The web page's tests need chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768}, timezone_id="America/Lima")
    page.complaints = complaints = []
    local = re.compile(r"(blob:)?http://127\.0\.0\.1:")
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda sent: local.match(sent.url) or complaints.append(sent.url))
    yield page
    page.close()
    assert complaints == []


def settled(page):
    expect(page.locator("main h1, main .state:not(.loading)").first).to_be_attached()
    expect(page.locator("[aria-busy]")).to_have_count(0)
    assert page.locator(".error").all_inner_texts() == []
    assert page.locator("main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def visit(page, server, view):
    page.goto("about:blank")
    page.goto(f"{server.printed}#/{view}")
    settled(page)
    assert server.token not in page.url


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, level=2))
