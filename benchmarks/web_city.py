"""Time the map of `tourtrust inspect` in Chromium: python benchmarks/web_city.py RUN.db

`opened` is the time from a new tab to the first picture, and `read` until the page holds the whole
run. It then plays for ten seconds from there. A frame's work is the processor time of the page's
main thread, in which a browser with no graphics card also does the drawing.
With --make, it first writes a simulated run in which 10,000 tourists are present at once.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright
from tourtrust.scenarios import Delhi, Simulation

_READ = "() => /\\d/.test(document.getElementById('unanswered').textContent)"
_FRAME_TIMES = """() => new Promise((done) => {
  const times = [];
  const note = (now) => (times.push(now) && now - times[0] < 10000
    ? requestAnimationFrame(note) : done(times));
  requestAnimationFrame(note);
})"""


def make(db: Path) -> None:
    with Simulation(db) as sim, sim.batch():
        Delhi(sim, residents=0, asks=0.1, stay_hours=48).burst(10_000, hours=6, visits=10)
        sim.advance(hours=55)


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
        f"{present} present: {1000 / gaps.mean():.0f} frames a second, "
        f"{1000 * (worked() - before) / len(gaps):.1f} ms of work each, "
        f"99% within {np.percentile(gaps, 99):.0f} ms of the last"
    )


def measure(address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name in ("as server and browser start", "at the end", "as usual"):
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            began = time.perf_counter()
            page.goto(f"{address}#/city{'?at=end' if name == 'at the end' else ''}")
            page.wait_for_selector("#present", timeout=300_000)
            opened = time.perf_counter() - began
            page.wait_for_function(_READ, timeout=300_000)
            print(f"{name:30} opened {opened:5.2f} s, read {time.perf_counter() - began:5.2f} s")
            if name == "as usual" and page.is_enabled("#play"):
                play(page)
            page.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path)
    parser.add_argument("--make", action="store_true")
    arguments = parser.parse_args()
    if arguments.make:
        make(arguments.db)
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
