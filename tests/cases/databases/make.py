"""Make the worlds in the folder of the installed release, once. All data is simulated.

`board` was kept by commands, and closed. `crashed` is a Python program's world, with the `-wal`
file and the events after its last snapshot that a crash left. `midway` was closed in the middle
of a fit. `paper` uses the papers' methods alone. Each `.json` holds what the release itself
read from a copy of the file.
"""

import gzip
import json
import os
import shutil
import sys
from importlib.metadata import version
from pathlib import Path
from subprocess import run
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from tourtrust.scenarios import Simulation

SCRIPT = Path(__file__).resolve()
HERE = SCRIPT.parent / version("tourtrust")
DOMAINS = ["hotel", "restaurant", "sight"]
USERS, ITEMS = 70, 45


def write_tables():
    rng = np.random.default_rng(0)
    tastes, traits = rng.normal(size=(USERS, 2)), rng.normal(size=(ITEMS, 2))
    user, item = np.nonzero(rng.random((USERS, ITEMS)) < 0.5)
    rain = rng.random(len(user)) < 0.2
    stars = 3.4 + 0.8 * (tastes[user] * traits[item]).sum(axis=1) - rain
    ratings = {
        "user": [f"u{n}" for n in user],
        "domain": [DOMAINS[n % 3] for n in item],
        "item": [f"p{n}" for n in item],
        "rating": (stars + rng.normal(0, 0.3, len(user))).round().clip(1, 5),
        "time": 1_700_000_000 + 600 * np.arange(len(user)),
        "tags": np.where(rain, "weather=rain", ""),
    }
    pd.DataFrame(ratings).query("user != 'u3' or domain != 'sight'").to_csv("r.csv", index=False)
    places = {
        "domain": [DOMAINS[n % 3] for n in range(ITEMS)],
        "item": [f"p{n}" for n in range(ITEMS)],
        "name": [f"Place {n}" for n in range(ITEMS)],
        "latitude": rng.normal(28.6, 0.03, ITEMS).round(4),
        "longitude": rng.normal(77.2, 0.03, ITEMS).round(4),
        "hours": rng.choice(["9am-5pm", "18:00-02:00", "24/7"], ITEMS),
        "cost": rng.integers(1, 20, ITEMS) * 100,
    }
    pd.DataFrame(places).to_csv("p.csv", index=False)
    Path("t.csv").write_text("user,other,weight\nu1,u2,1\nu1,u5,-1\n")


def command(text):
    program = Path(sys.executable).with_name("tourtrust")
    run([program, *text.split(), "--db", "board.db"], check=True, capture_output=True)


def board():
    command("import r.csv --items p.csv --trust t.csv")
    command("join ana --near 28.6,77.2 --within 8 --budget 1500")
    command("rate ana hotel p0 5 --tag weather=rain")
    command("recommend ana --domain hotel --at 19:30")
    command("recommend u1 --domain restaurant --method tdr")
    with Simulation("board.db") as sim:
        sim.leave("u9", forget=True)
    command("rate u3 sight p2 2")
    command("recommend u1 --domain sight --tag weather=rain")
    command("recommend u1 --domain hotel --method tdcdcars")


def begin(name):
    sim = Simulation(name, seed=3, settings={"fit_change": 0})
    sim.import_items("p.csv")
    sim.import_ratings("r.csv")
    sim.join("ana", budget=1500)
    sim.rate("ana", "hotel", "p0", 5)
    sim.recommend("u1", "hotel")
    return sim


def crash():
    sim = begin("crashed.db")
    sim.rate("u3", "sight", "p2", 2, tags="weather=rain")
    sim.advance(days=2)
    sim.retract("ana", "hotel", "p0")
    sim.recommend("u1", "sight", method="tdcdcars", at="19:30")
    sim.recommend("u3", "sight", tags="weather=rain")
    sim.rate("ana", "restaurant", "p1", 4)
    os._exit(0)


def midway():
    with begin("midway.db") as sim, sim.paused():
        sim.advance(days=2)
        while type(sim.step().message.content).__name__ != "Ratings":
            pass


def paper():
    with Simulation("paper.db", settings={"method": "tdcdcars"}) as sim:
        sim.import_ratings("r.csv")
        sim.import_items("p.csv")
        sim.join("ana", near=(28.6, 77.2), budget=1500)
        sim.rate("ana", "hotel", "p0", 5)
        sim.advance(hours=2)
        sim.recommend("ana", "hotel", at="19:30", tags="weather=rain")
        sim.recommend("u1", "sight", method="tdr")


def describe(name):
    with TemporaryDirectory() as folder:
        for file in filter(Path.exists, [Path(f"{name}.db"), Path(f"{name}.db-wal")]):
            shutil.copy(file, folder)
            (HERE / f"{file}.gz").write_bytes(gzip.compress(file.read_bytes(), mtime=0))
        with Simulation(f"{folder}/{name}.db", read_only=True) as sim:
            lists = sim.saved_lists()[["conversation", "user", "domain", "item", "prediction"]]
            pairs = [
                (user, DOMAINS[n % 3], f"p{n}", "weather=rain" * (n % 2))
                for user in ("ana", "u1", "u3")
                for n in range(12)
            ]
            facts = {
                "history": sim.history().to_csv(index=False),
                "hashes": sim.messages()["hash"].tolist(),
                "lists": lists.to_numpy().tolist(),
                "predictions": {
                    method: [[*pair, sim.estimate(*pair[:3], method, pair[3])[0]] for pair in pairs]
                    for method in ("adaptive", "tdcdcars")
                },
            }
    (HERE / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(facts).encode(), mtime=0))


if sys.argv[1:] == ["crash"]:
    crash()
HERE.mkdir()  # it fails if the release has its worlds, which must never be made again
with TemporaryDirectory() as scratch:
    os.chdir(scratch)
    write_tables()
    board()
    run([sys.executable, SCRIPT, "crash"], check=True)
    midway()
    paper()
    for world in "board", "crashed", "midway", "paper":
        describe(world)
