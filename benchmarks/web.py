"""Time each view of `tourtrust inspect` in Chromium: python benchmarks/web.py RUN.db [OTHER.db]

`opened` is the time until all that comes from the record is on the page, and in the trust view the
web too. `complete` adds the panels that replay or compare runs, and in the city the rest of the
run. Each is one load, in a new tab. Without OTHER.db, the run is compared with itself.

The city then plays for ten seconds. A frame's work is the processor time of the page's main thread,
in which a browser with no graphics card also does the drawing.

--make first writes a simulated run to RUN.db: of about a million `messages`, or with 10,000
`tourists` present at once.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin

import numpy as np
from playwright.sync_api import Page, sync_playwright
from tourtrust.scenarios import Delhi, NoAnswer, Simulation
from tourtrust.scenarios.runner import run_scenario

_OPENING = (
    "[aria-busy]:not(.replayed, .replayed *), .trust > :first-child > :first-child [aria-busy], "
    ".city:not(:has(#present))"
)
_COMPLETING = "[aria-busy], .city .reading"
# Playwright's own waits look only twice a second, and load a large script into the page.
_UNTIL_DRAWN = """(busy) => new Promise((resolve) => {
    function look() {
        if (!document.querySelector("main > *") || document.querySelector(busy)) return;
        requestAnimationFrame(() => setTimeout(resolve));  // after the frame that shows it
    }
    const changes = {subtree: true, childList: true, attributes: true};
    new MutationObserver(look).observe(document, changes);
    look();
})"""
_FRAME_TIMES = """() => new Promise((resolve) => {
    const times = [];
    function note(now) {
        times.push(now);
        if (now - times[0] < 10000) requestAnimationFrame(note);
        else resolve(times);
    }
    requestAnimationFrame(note);
})"""


def busy_city(sim: Simulation) -> None:
    Delhi(sim).arrivals(per_hour=2, hours=240)
    residents = sim.users
    sim.after(100, sim.suspend, "travel")
    sim.after(103, sim.resume, "travel")
    for query in range(48_000):
        with suppress(NoAnswer):
            sim.recommend(residents[query % len(residents)], sim.domains[query % 4], 5, "tdcdcars")
        if query % 200 == 0:
            sim.advance(hours=1)


def make(db: Path, kind: str) -> None:
    if kind == "messages":
        run_scenario(busy_city, db).sim.close()
        return
    with Simulation(db) as sim, sim.batch():  # as a scenario, it would also sample its series
        Delhi(sim, residents=0, asks=0.1, stay_hours=48).burst(10_000, hours=6, visits=10)
        sim.advance(hours=55)


def views(ask: Any) -> dict[str, str]:
    run = ask("run")
    print(f"{run['messages']:,} messages")
    since = (run["start"] + run["end"]) // 2
    listed = ask(f"lists?upto={run['conversations'] // 3}")[:1] or ask("lists")[-1:]
    early = f"conversation={listed[0]['conversation']}" if listed else ""
    change = {"do": "set", "name": "neighbours", "value": "5", "step": ask("scene")["seq"]}
    return {
        "overview, as server and browser start": "overview",
        "conversations, latest": "conversations",
        "conversations, from the middle": f"conversations?since={since}",
        "conversations, failures": "conversations?kind=failures",
        "conversations, a name": f"conversations?text={listed[0]['user'] if listed else 'ana'}",
        "conversations, a text that is nowhere": "conversations?text=no+such+text",
        "recommendation, latest": "recommendation",
        "recommendation, an early one": f"recommendation?{early}",
        "trust": "trust",
        "what if": "what-if",
        "what if, a bookmark with a change": f"what-if?changes={quote(json.dumps([change]))}",
        "two runs": "two-runs",
        "overview": "overview",
        "city, at the end": "city?at=end",
        "city": "city",
    }


def play(page: Page) -> None:
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def worked() -> float:
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

    present, before = page.inner_text("#present"), worked()
    page.keyboard.press("P")
    gaps = np.diff(page.evaluate(_FRAME_TIMES))
    print(
        f"city, playing with {present} present: {1000 / gaps.mean():.0f} frames a second, "
        f"{1000 * (worked() - before) / len(gaps):.1f} ms of work each, "
        f"99% within {np.percentile(gaps, 99):.0f} ms of the last"
    )


def measure(address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        client = playwright.request.new_context(base_url=urljoin(address, "api/"))
        client.get(address)  # which gives it the token
        for name, view in views(lambda path: client.get(path).json()).items():
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            began, seconds = time.perf_counter(), []
            page.goto(f"{address}#/{view}")
            for busy in (_OPENING, _COMPLETING):
                page.evaluate(_UNTIL_DRAWN, busy)
                seconds.append(time.perf_counter() - began)
            errors = page.locator(".error, .refusal").all_inner_texts()
            print(f"{name:40} opened {seconds[0]:5.2f} s, complete {seconds[1]:5.2f} s", *errors)
            if view == "city" and page.is_enabled("#play"):
                play(page)
            page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path)
    parser.add_argument("other", type=Path, nargs="?")
    parser.add_argument("--make", choices=["messages", "tourists"])
    arguments = parser.parse_args()
    if arguments.make:
        make(arguments.db, arguments.make)
    command = [sys.executable, Path(__file__).parents[1] / "run_sim.py", "inspect", "--no-browser"]
    command += [arguments.db, arguments.other or arguments.db, "--port", "0"]
    environment = os.environ | {"TOURTRUST_TOKEN": ""}  # so that it prints one
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            measure(server.stdout.readline().strip() or sys.exit(2))  # pyright: ignore
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
