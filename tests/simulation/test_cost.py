"""Memory, the file and the log grow with what happened."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import KEY, example
from tourtrust.domains import matrix
from tourtrust.inspector import Debugger
from tourtrust.scenarios import Simulation
from tourtrust.storage import snapshots


def ratings(domains, users=6000, size=12_000):
    """Simulated, with the same ratings whatever the number of sub-domains."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"user": rng.integers(users, size=size), "item": rng.integers(4000, size=size)}
    )
    return rows.assign(domain=rows["item"] % domains, rating=rng.integers(1, 6, size))


PEAKS = """
import tracemalloc
from tourtrust.scenarios import Simulation

for db in ("2.db", "3.db", "40.db"):  # the first pays for what a process loads once
    tracemalloc.start()
    with Simulation(db) as sim:
        for domain in sim.domains:
            sim.recommend("1", domain, method="tdcdcars")
            sim.recommend("1", domain)
        print(tracemalloc.get_traced_memory()[1])
    tracemalloc.stop()
"""


def test_memory_follows_the_ratings_and_not_the_sub_domains():
    for domains in (2, 3, 40):
        with Simulation(f"{domains}.db", log=False) as sim:
            sim.import_ratings(ratings(domains))
    # In a process of its own, as the figures change with what this one has done before.
    _, few, many = map(int, subprocess.check_output([sys.executable, "-c", PEAKS]).split())
    assert many < 2 * few


@pytest.mark.parametrize("method", ["tdcdcars", "adaptive"])
def test_folding_changes_no_answer(monkeypatch, method):
    def answers():
        rows = ratings(6, 300, 600).assign(item=lambda rows: rows["item"] % 60)
        with Simulation(settings={"method": method}) as sim:
            sim.import_ratings(rows[:560])
            for user, item, domain, rating in rows[560:].itertuples(index=False):
                sim.join(user)
                sim.rate(user, str(domain), item, rating)
                sim.advance(minutes=20)
            folded = sum(d.ratings._users is None for d in sim.world.domains.values())
            return folded, sim.predict(rows[KEY])["prediction"].tolist()

    unfolded = answers()
    monkeypatch.setattr(matrix, "MOST_UNFOLDED", 1)
    folded = answers()
    assert (unfolded[0], folded[0], folded[1]) == (0, 5, unfolded[1])


def test_a_rating_a_day_refits_nothing_and_keeps_no_pile_of_snapshots(monkeypatch):
    monkeypatch.setattr(snapshots, "SECONDS_APART", 0)  # as in a large world
    with Simulation("w.db") as sim:
        sim.import_ratings(ratings(1))
    before = Path("w.db").stat().st_size
    for day in range(12):
        with Simulation("w.db") as sim:
            sim.rate("1", "0", day, 5)
            sim.advance(days=1)
            fits = len(sim.messages(text="Time to fit"))
    assert fits == 1
    assert Path("w.db").stat().st_size < before + 12 * 20_000


def test_a_long_log_keeps_old_snapshots_spread_over_it_and_each_serves(db, monkeypatch):
    monkeypatch.setattr(snapshots, "BYTES_PER_MESSAGE", 60)
    monkeypatch.setattr(snapshots, "SECONDS_APART", 0)
    for turn in range(20):
        with Simulation(db) as sim:
            sim.rate("ana", "hotel", "h1", 1 + turn % 5)
            sim.recommend("ana", "hotel")
    with closing(sqlite3.connect(db)) as connection:
        kept = [seq for (seq,) in connection.execute("SELECT seq FROM snapshots ORDER BY id")]
    assert 3 < len(kept) < 15
    with Debugger(db) as debugger:
        for seq in kept[-2::-1]:
            assert debugger.goto(seq + 5).seq == seq + 5


@pytest.mark.parametrize("method", ["tdcdcars", "adaptive"])
@pytest.mark.parametrize("fault", ["suspend", "drop"])
def test_an_idle_year_in_an_outage_costs_a_few_messages_and_then_heals(method, fault):
    sizes, edges = [], []
    for down in (False, True):
        sim = example(method=method)
        before = len(sim.messages())
        if down:
            sim.suspend("shopping") if fault == "suspend" else sim.drop(sender="*@shopping")
        sim.rate("ana", "hotel", "h1", 1)
        sim.advance(days=365)
        sizes.append(len(sim.messages()) - before)
        if down:
            sim.resume("shopping") if fault == "suspend" else sim.mend()
        sim.advance(days=1)
        edges.append((sim.reputation().to_dict(), sim.estimate("ben", "shopping", "s1")))
    assert sizes[1] < 3 * sizes[0]
    assert edges[0] == edges[1]
