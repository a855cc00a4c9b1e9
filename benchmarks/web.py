"""Time each view of `tourtrust inspect` in Chromium: python benchmarks/web.py RUN.db

`opened` is the time until all that comes from the record is on the page, and in the trust view the
web too. `complete` adds the panels that replay the run. Each is one load, in a new tab.
With --make, it first writes a simulated run of about a million messages to the file.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from playwright.sync_api import sync_playwright
from tourtrust.scenarios import Delhi, NoAnswer, Simulation
from tourtrust.scenarios.runner import run_scenario

_OPENING = (
    "[aria-busy]:not(.replayed, .replayed *), .trust > :first-child > :first-child [aria-busy]"
)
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


def views(ask: Any) -> dict[str, str]:
    run = ask("run")
    print(f"{run['messages']:,} messages")
    since = (run["start"] + run["end"]) // 2
    listed = ask(f"lists?upto={run['conversations'] // 3}")[:1] or ask("lists")[-1:]
    early = f"conversation={listed[0]['conversation']}" if listed else ""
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
        "overview": "overview",
    }


def measure(address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        client = playwright.request.new_context(base_url=urljoin(address, "api/"))
        client.get(address)  # which gives it the token
        for name, view in views(lambda path: client.get(path).json()).items():
            page, began, seconds = browser.new_page(), time.perf_counter(), []
            page.goto(f"{address}#/{view}")
            for busy in (_OPENING, "[aria-busy]"):
                page.evaluate(_UNTIL_DRAWN, busy)
                seconds.append(time.perf_counter() - began)
            errors = page.locator(".error").all_inner_texts()
            print(f"{name:40} opened {seconds[0]:5.2f} s, complete {seconds[1]:5.2f} s", *errors)
            page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path)
    parser.add_argument("--make", action="store_true")
    arguments = parser.parse_args()
    if arguments.make:
        run_scenario(busy_city, arguments.db).sim.close()
    command = [sys.executable, Path(__file__).parents[1] / "run_sim.py", "inspect", "--no-browser"]
    command += ["--db", arguments.db, "--port", "0"]
    environment = os.environ | {"TOURTRUST_TOKEN": ""}  # so that it prints one
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            measure(server.stdout.readline().strip() or sys.exit(2))  # pyright: ignore
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
