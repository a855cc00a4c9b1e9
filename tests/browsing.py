"""The page in a browser. Any console error, or any request to elsewhere, fails the test.

`conftest.py` in `inspector/` offers the fixtures `browser` and `page` to every test there.
"""

import os
import re
import shutil
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)  # the first replay may have to compile the kernels


@pytest.fixture(scope="module")
def browser():
    """Not for a session: while Playwright runs, no other test can start an event loop."""
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        give_up = pytest.fail if os.environ.get("TOURTRUST_REQUIRE_BROWSER") else pytest.skip
        give_up("The web page's tests need chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    size = {"width": 1366, "height": 768}
    page = browser.new_page(
        viewport=size,
        timezone_id="America/Lima",
        has_touch=True,
        reduced_motion="reduce",  # a turning spinner would take much of the processor's time
    )
    page.complaints = complaints = []
    local = re.compile(r"(blob:)?http://127\.0\.0\.1:")
    page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("request", lambda sent: local.match(sent.url) or complaints.append(sent.url))
    yield page
    if not page.is_closed():  # or luck would decide whether a part that is still loading complains
        page.wait_for_function('() => !document.querySelector("[aria-busy]")', polling=50)
    page.close()
    assert not complaints, complaints


def hurry(page):
    """From its next load, the page asks for news ten times as often."""
    page.add_init_script("""{
        const later = setTimeout;
        window.setTimeout = (action, ms) => later(action, ms === 2000 ? 200 : ms);
    }""")
    return page


def settled(page):
    done = """() => document.querySelector("main h1, main .state:not(.loading)")
        && !document.querySelector("[aria-busy]")"""
    page.wait_for_function(done, timeout=60_000, polling=50)
    assert page.locator(".error").all_inner_texts() == []
    assert page.locator("main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def visit(page, server, view):
    """Load the page, or go to another view in it, which is far quicker."""
    if page.url.startswith(server.address):
        page.evaluate(_GO_AFRESH, f"#/{view}")
    else:
        page.goto("about:blank")
        page.goto(f"{server.printed}#/{view}")
    settled(page)
    assert server.token not in page.url


_GO_AFRESH = """(address) => {
    document.querySelector("main").replaceChildren();
    history.pushState(null, "", address);
    dispatchEvent(new Event("hashchange"));
}"""


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title, level=2))


def saved(page, within):
    """The name of the file that Save SVG gives, and the texts in it."""
    with page.expect_download() as download:
        within.get_by_role("button", name="Save SVG").click()
    root = ElementTree.parse(download.value.path()).getroot()
    assert root.tag == "{http://www.w3.org/2000/svg}svg"
    assert "var(--" not in ElementTree.tostring(root, "unicode")
    return download.value.suggested_filename, list(root.itertext())


def saved_words(page, within):
    _, words = saved(page, within)
    assert "Simulated data" in words
    return words


def boxes(page, selector):
    """Where some elements are on the screen, as left, top, right and bottom."""
    sides = "all => all.map(e => e.getBoundingClientRect()).map(b => [b.x, b.y, b.right, b.bottom])"
    return page.locator(selector).evaluate_all(sides)
