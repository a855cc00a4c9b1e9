"""The work that release.py times. It runs under both versions, so it uses only what both have.

Each task gets a scratch `folder`, prepares its work, and returns a timer for each row of the table.
"""

import compileall
import os
import shutil
import subprocess
import sys
import warnings
from itertools import cycle
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pandas as pd
from tourtrust import scenarios
from tourtrust.scenarios import AgentWarning, Simulation

from common import Timer, answer, median_time, once

CORES = os.sched_getaffinity(0)
ONE_CORE = {min(CORES)}


def command(folder: str, *words: str, cores: set[int] = ONE_CORE, **environment: str) -> float:
    """The seconds that a whole command takes."""
    line = [sys.executable, "-c", "from tourtrust.cli import main; main()", *words]
    options: Any = {"cwd": folder, "env": os.environ | environment, "stdout": subprocess.DEVNULL}
    os.sched_setaffinity(0, cores)  # which the command inherits
    try:
        return once(lambda: subprocess.run(line, check=True, **options))
    finally:
        os.sched_setaffinity(0, ONE_CORE)


def install() -> str:
    """Where this version is. Its files get their bytecode, as an installer would give them."""
    home = Path(scenarios.__file__).parents[1]
    for package in home.glob("*/__init__.py"):
        compileall.compile_dir(package.parent, quiet=1)
    return str(home)


def first_demo(folder: str) -> dict[str, Timer]:
    def demo(cores: set[int]) -> float:
        return command(folder, "run", "demo", cores=cores, NUMBA_CACHE_DIR=mkdtemp(dir=folder))

    return {
        f"The first demo, on {len(CORES)} cores": lambda: demo(CORES),
        "The first demo": lambda: demo(ONE_CORE),
    }


def commands(folder: str, ratings: pd.DataFrame) -> dict[str, Timer]:
    with Simulation(Path(folder, "a.db")) as sim:
        sim.import_ratings(ratings)
    user, domain, item = ratings.iloc[0][["user", "domain", "item"]]

    def timer(*words: str) -> Timer:
        return lambda: command(folder, *words, "--db", "a.db")

    return {
        "`recommend`, as a command": timer("recommend", user),
        "`rate`, as a command": timer("rate", user, domain, item, "4"),
    }


def top_10(folder: str, ratings: pd.DataFrame) -> dict[str, Timer]:
    """Through the agents, with the log on and in a file. Each query is another user's."""
    sim = Simulation(Path(folder, "a.db"))
    sim.import_ratings(ratings)
    askers = ratings.drop_duplicates("user").sample(frac=1, random_state=0)[["user", "domain"]]
    asking = cycle(askers.to_numpy())
    return {"One top 10": lambda: median_time(lambda: sim.recommend(*next(asking)), 200)}


def large_world(folder: str, ratings: pd.DataFrame, more: pd.DataFrame) -> dict[str, Timer]:
    original, copy = Path(folder, "a.db"), Path(folder, "b.db")
    with Simulation(original) as sim:
        sim.import_ratings(ratings)
    user, domain = more.iloc[0][["user", "domain"]]

    def in_a_copy(work: Any) -> Timer:
        """Each round has a world that was just opened, so that none gains from the one before."""

        def timer() -> float:
            with Simulation(shutil.copy(original, copy)) as sim:
                return once(lambda: work(sim))

        return timer

    return {
        f"Importing {len(more):,} more ratings": in_a_copy(lambda sim: sim.import_ratings(more)),
        "That, and the next top 10": in_a_copy(
            lambda sim: (sim.import_ratings(more), sim.recommend(user, domain))
        ),
        "`ratings()`": in_a_copy(Simulation.ratings),
    }


if __name__ == "__main__":
    warnings.simplefilter("error", AgentWarning)  # an agent that fails is no fast agent
    os.sched_setaffinity(0, ONE_CORE)
    answer(globals())
