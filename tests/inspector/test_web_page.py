"""The views of one run in Chromium, on a small simulated town."""

import re

import pytest
from browsing import card, saved_words, settled, visit
from playwright.sync_api import expect
from serving import HOSTILE


@pytest.fixture
def server(town_server):
    return town_server


def test_a_bookmark_asks_for_the_token_once_and_then_leads_to_its_view(page, server):
    bookmark = f"{server.address}#/conversations"
    page.goto(bookmark)
    page.get_by_label("Token").fill(server.token)
    assert "401" in page.complaints.pop(0)
    page.keyboard.press("Enter")
    for _ in range(2):
        expect(page).to_have_title("Conversations · tourtrust")
        settled(page)
        page.goto("about:blank")
        page.goto(bookmark)


def test_a_click_on_the_overview_leads_to_the_conversations_then(page, server):
    visit(page, server, "")
    expect(page.locator("h1")).to_have_text("Does the page show what happened?")
    expect(page.locator(".marks li").first).to_contain_text("6 Jan, 09:00")  # in the run's zone
    expect(page.get_by_role("link", name=HOSTILE, exact=True)).to_be_visible()
    assert "degraded" in saved_words(page, card(page, "What happened when"))
    assert {HOSTILE, "b", "z"} <= set(saved_words(page, card(page, "Own bars")))
    expect(card(page, "Own line").locator("svg")).to_contain_text("12:00")
    chart = card(page, "What happened when").locator(".chart")
    page.mouse.click(700, chart.get_by_text("degraded").bounding_box()["y"] + 6)
    expect(page.locator("#kind")).to_have_value("degraded")
    expect(page.locator(".message.failure").first).to_contain_text("(lost)")
    expect(page.locator(".talk h2").first).to_contain_text(HOSTILE)
    settled(page)
    page.go_back()
    card(page, "Ratings held").locator(".chart").click()
    expect(page.locator(".filters")).to_contain_text("From 6 Jan, 1")


def test_stepping_playing_and_searching_conversations(page, server):
    visit(page, server, "conversations")
    assert {"asha", "overall", "restaurant"} <= set(saved_words(page, page.locator(".talk")))
    expect(card(page, "Neighbourhood")).to_contain_text(re.compile(r"\d+ neighbours in all"))
    page.keyboard.press("Home")
    expect(card(page, "Neighbourhood")).to_contain_text("Nobody has a weight yet")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".sentence")).to_have_text("Who rates like asha?")
    page.reload()  # the address holds the step
    expect(page.locator(".route")).to_contain_text("overall@hotel → local@hotel")
    page.get_by_text("In full").click()
    expect(page.locator("pre")).to_contain_text('"kind": "WhoIsSimilar"')
    page.locator(".causes button").click()
    expect(page.locator(".foot")).to_contain_text("1 of")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".foot")).to_contain_text("3 of")
    page.keyboard.press("End")
    expect(page.locator("#play")).to_have_text("Play")

    page.get_by_role("link", name="Earlier").click()
    expect(page.get_by_role("link", name="Later")).to_be_attached()
    search = page.get_by_label("Search messages")
    for text, found in {"asha gives": "asha gives", "%": "Nothing matches", "#1": "#1 "}.items():
        search.fill(text)
        search.press("Enter")
        expect(page.locator(".rows")).to_contain_text(found)
        settled(page)
        expect(search).to_be_focused()
    expect(page.locator(".rows a")).to_have_count(1)


def test_the_recommendation_adds_up_and_compares(page, server):
    visit(page, server, "conversations")
    page.get_by_role("link", name="See the list").click()
    expect(page.locator(".pin")).to_have_count(5)
    expect(page.locator(".radius")).to_be_visible()
    second = server.ask("list", conversation=server.ask("lists")[0]["conversation"])["items"][1]
    page.locator(".pick").nth(1).press("Enter")
    page.reload()
    settled(page)
    expect(page.locator(".pin.now text")).to_have_text("2")
    words = saved_words(page, card(page, f"Why {second['name']} is predicted"))
    assert {"base", "prediction", f"{second['prediction']:.2f}"} <= set(words)
    assert "N ↑" in saved_words(page, card(page, "Map"))
    used = page.locator(".methods > div", has_text="used")
    assert used.locator(".rank").all_inner_texts() == ["1", "2", "3", "4", "5"]
    for switch in page.get_by_role("checkbox").all():
        switch.check()
    settled(page)
    expect(page.locator(".methods ol")).to_have_count(len(server.ask("replayed/methods")))
    page.get_by_label("User").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator(".picks")).to_contain_text(HOSTILE)
    expect(card(page, "The list")).to_contain_text("Answered without remote@travel")
    settled(page)


def test_the_web_of_trust_over_time_in_the_dark(page, server):
    page.emulate_media(color_scheme="dark")
    visit(page, server, "trust")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    expect(page.locator("h1")).to_have_text("Whom asha trusts in hotel by tdcdcars")
    shapes = [page.locator(f"g.node.{kind} .shape") for kind in ("web", "propagated", "distrusted")]
    assert len({shape.get_attribute("d") for shape in shapes}) == 3
    assert "asha" in saved_words(page, card(page, "the end"))
    assert "shopping" in saved_words(page, card(page, "Domain correlations"))
    page.get_by_label("Switch between light and dark").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    page.keyboard.press("Home")
    expect(page.locator(".trust")).to_contain_text("asha has 0 ratings")
    page.keyboard.press("End")
    expect(page.locator(".trust")).to_contain_text("From 5 ratings, asha")
    friend = page.locator("a.node.web").last
    name = friend.get_attribute("aria-label").partition(":")[0]
    friend.press("Enter")
    expect(page.locator("h1")).to_have_text(f"Whom {name} trusts in hotel by tdcdcars")
    page.get_by_label("User", exact=True).fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text(HOSTILE)
    settled(page)
    card(page, "Suspects").get_by_role("link").first.click()
    expect(page.locator(".ego .suspect")).to_be_visible()


def test_errors_say_what_is_wrong(page, server):
    for view, words in {
        "conversations?id=99999": "There is no conversation 99999",
        "recommendation?conversation=x": "must be a whole number",
        "trust?user=ahsa": "Did you mean 'asha'",
        "city?user=ahsa": "nobody called “ahsa”",
        "what-if?step=x": "must be a whole number",
        "what-if?step=99999": "There is no message 99999",
        "city?domain=hotel&item=x": "no place “x” in “hotel”",
        "two-runs": "Only one run is open",
    }.items():
        page.goto(f"{server.printed}#/{view}")
        expect(page.get_by_role("alert").first).to_contain_text(words)
    page.goto(f"{server.address}#/nowhere")
    expect(page.locator("main")).to_contain_text("There is no such view")
    page.complaints[:] = [text for text in page.complaints if "status of 400" not in text]
