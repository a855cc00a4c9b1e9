"""What sub-domains cost in memory, and what a quiet year costs on disk. Linux only.

python benchmarks/cost.py DATA [--only memory|year]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from tourtrust.scenarios import Simulation

MB = 1e6
COMMAND = [sys.executable, "-c", "from tourtrust.cli import main; main()"]


def peak(*arguments: object) -> tuple[float, float]:
    """A whole command's peak memory in MB, and its seconds."""
    began, quiet = time.perf_counter(), subprocess.DEVNULL
    child = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed.")
    return usage.ru_maxrss * 1024 / MB, time.perf_counter() - began


def memory(data: Path, folder: Path) -> None:
    """Epinions tourism, with its places dealt at random into sub-domains."""
    ratings = pd.read_csv(data / "epinions-tourism/ratings.csv", dtype=str)
    places, distinct = pd.factorize(ratings["domain"] + "/" + ratings["item"])
    user = ratings["user"].value_counts().index[100]
    print("sub-domains,import MB,import s,recommend MB,recommend s,tdcdcars MB,file MB")
    for domains in (3, 40, 200):
        homes = np.random.default_rng(0).integers(domains, size=len(distinct))[places]
        table, db = folder / f"{domains}.csv", folder / f"{domains}.db"
        dealt = ratings.assign(domain=[f"d{home}" for home in homes], item=places)
        dealt[["user", "domain", "item", "rating"]].to_csv(table, index=False)
        asking = "recommend", user, "--domain", "d1", "--db", db
        figures = [*peak("import", table, "--db", db), *peak(*asking)]
        figures += [peak(*asking, "--method", "tdcdcars")[0], db.stat().st_size / MB]
        print(domains, *(f"{figure:.1f}" for figure in figures), sep=",", flush=True)


def year(data: Path, folder: Path) -> None:
    """One rating and one query a day in MovieLens 1M. The file is opened again every month."""
    db, rng = folder / "year.db", np.random.default_rng(0)
    with Simulation(db) as sim:
        sim.import_ratings(data / "movielens-1m/ratings.csv.gz", domain="film")
        users, films = sim.users, sim.items("film")["item"].tolist()
    before, began = db.stat().st_size, time.perf_counter()
    print("days,MB added,seconds a day")
    for days in np.array_split(np.arange(1, 366), 12):
        with Simulation(db) as sim:
            for _ in days:
                sim.rate(rng.choice(users), "film", rng.choice(films), int(rng.integers(1, 6)))
                sim.recommend(rng.choice(users), "film")
                sim.advance(days=1)
        added, each = (db.stat().st_size - before) / MB, (time.perf_counter() - began) / days[-1]
        print(f"{days[-1]},{added:.1f},{each:.2f}", flush=True)


def main() -> None:
    parts = {"memory": memory, "year": year}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        with TemporaryDirectory() as folder:
            parts[name](arguments.data, Path(folder))


if __name__ == "__main__":
    main()
