"""A real `tourtrust inspect` process, and a small run for it to show."""

import json
import os
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pandas as pd
from helpers import COMMAND
from tourtrust.scenarios import LOCALITIES, Delhi, Simulation
from tourtrust.scenarios.runner import run_scenario

HOSTILE = '<img src=x onerror="console.error(1)">&{a|b}'


def town(sim: Simulation):
    """Does the page show what happened?"""
    city = Delhi(sim, 200)
    sim.track("cf")
    city.arrivals(per_hour=6, hours=8)
    known = sim.items("hotel").nlargest(30, "ratings")["item"]
    city.attack("random", "hotel", known.iloc[-1], 25, fillers=8, hours=6)
    sim.ban(sim.ratings().query("domain == 'hotel'")["user"].mode()[0])  # who has a web to draw
    for user in ("asha", HOSTILE):
        city.join(user, locality="Connaught Place")
        for item in known.head(4):
            city.visit(user, "hotel", item)
            sim.advance(hours=1)
    sim.add_item("hotel", HOSTILE, name=HOSTILE, latitude=10.0, longitude=10.0)
    sim.rate("asha", "hotel", HOSTILE, 5)
    sim.mark(HOSTILE)
    sim.suspend("travel")
    sim.recommend(HOSTILE, "hotel", 3, "tdcdcars", near=(10, 10), within_km=1)
    sim.resume("travel")
    sim.advance(hours=1)
    sim.chart(pd.DataFrame({HOSTILE: [1, None], "b": 2}, [HOSTILE, "z"]), "Own bars", HOSTILE, True)
    sim.chart(sim.series().set_index("time")["users"], "Own line")
    near = LOCALITIES["Connaught Place"][:2]
    sim.recommend("asha", "hotel", 5, "tdcdcars", near=near, within_km=8)


def make_town(folder):
    run_scenario(town, folder / "town.db").sim.close()
    return folder / "town.db"


class Server:
    def __init__(self, process, db):
        self.process, self.db = process, db
        self.printed = process.stdout.readline().strip()
        self.address, _, self.token = self.printed.partition("?token=")
        opener = build_opener(ProxyHandler({}))
        opener.addheaders.append(("Authorization", f"Bearer {self.token}"))
        self.fetch = opener.open

    def ask(self, question, **arguments):
        with self.fetch(f"{self.address}api/{question}?{urlencode(arguments)}") as response:
            return json.load(response)


@contextmanager
def serving(db, *options, other=None):
    runs = [str(db), str(other)] if other else ["--db", str(db)]
    command = [*COMMAND, "inspect", *runs, "--port", "0", "--no-browser", *options]
    environment = os.environ | {"TOURTRUST_TOKEN": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        try:
            yield Server(process, db)
        finally:
            process.terminate()
