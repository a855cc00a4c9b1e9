"""Remake docs/city.webp, a simulated day on the inspector's map: python docs/make_city_animation.py

It needs the `dev` extra, and `chromium` on the PATH.
"""

import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright
from tourtrust.common.clock import HOUR, instant
from tourtrust.scenarios import Delhi, Simulation

DOCS = Path(__file__).parent
FRAMES, FRAME_MS = 96, 100
"""At an hour a second, these show nearly ten hours."""
QUALITY = 52


def simulate(db: Path) -> int:
    """Visitors come and go, fake accounts push a hotel, and the restaurants' agents go down.

    Returns:
        The time at which the animation begins.
    """
    with Simulation(db, seed=1) as sim, sim.batch():
        city = Delhi(sim, residents=0, asks=0.4, stay_hours=6)
        city.arrivals(per_hour=32, hours=13, visits=3)
        sim.advance(hours=3)
        begins = instant(sim.now)
        sim.advance(hours=2)
        target = sim.items("hotel").nlargest(12, "ratings").nsmallest(1, "longitude")["item"]
        city.attack("popular-filler", "hotel", list(target), 24, fillers=3, hours=1.5)
        sim.advance(hours=4.25)
        sim.mark("outage")
        sim.suspend("restaurant")
        sim.advance(hours=2)
        sim.resume("restaurant")
        sim.mark("mended")
        sim.advance(hours=1.5)
    return begins


def film(address: str, begins: int) -> list[Image.Image]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 860, "height": 1000}, color_scheme="dark")
        page.clock.install()  # so that each frame is exactly as far from the last
        page.goto(f"{address}#/city?at={begins}&speed={HOUR}")
        expect(page.locator("#unanswered")).to_have_text("0", timeout=60_000)
        page.clock.pause_at(time.time() + 60)
        page.keyboard.press("P")
        box, frames = page.locator(".stage").bounding_box(), []
        for _ in range(FRAMES):
            page.clock.run_for(FRAME_MS)
            frames.append(Image.open(io.BytesIO(page.screenshot(clip=box))))
        return frames


def save(frames: list[Image.Image], path: Path) -> None:
    # With no key frame but the first, each of the others holds only what has changed.
    rest = {"save_all": True, "append_images": frames[1:], "kmin": FRAMES, "kmax": FRAMES + 1}
    frames[0].save(path, duration=FRAME_MS, loop=0, quality=QUALITY, method=4, **rest)
    print(f"{path}: {path.stat().st_size / 1e6:.2f} MB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        db = Path(folder, "delhi.db")
        begins = simulate(db)
        command = [sys.executable, DOCS.parent / "run_sim.py", "inspect", "--no-browser"]
        command += ["--db", db, "--port", "0"]
        env = os.environ | {"TOURTRUST_TOKEN": ""}  # so that it prints one
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as server:
            try:
                frames = film(server.stdout.readline().strip(), begins)
            finally:
                server.terminate()
    save(frames, DOCS / "city.webp")


if __name__ == "__main__":
    main()
