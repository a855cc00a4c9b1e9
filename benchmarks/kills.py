"""Send SIGKILL to a writer at random moments, and count what is lost. POSIX only.

    python benchmarks/kills.py --kills 200

The ratings are simulated. Each victim is forked from this process, so it has nothing to import.
"""

import argparse
import multiprocessing
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import pandas as pd
from tourtrust import evaluation
from tourtrust.common.settings import Settings
from tourtrust.scenarios import Simulation
from tourtrust.storage import database

Acknowledge = Callable[[str], None]
KEY = ["user", "domain", "item"]
NEXT = f"{int(database.REVISION) + 1:04}"
COPIES = 40
COMMAND = [sys.executable, "-c", "from tourtrust.cli import main; main()"]
MIGRATION = f"""
from alembic import op

revision, down_revision = "{NEXT}", "{database.REVISION}"


def upgrade():
    op.execute("CREATE TABLE copies AS SELECT * FROM ratings")
    for _ in range({COPIES - 1}):
        op.execute("INSERT INTO copies SELECT * FROM ratings")
"""


def invented(prefix: str, size: int) -> pd.DataFrame:
    rng = np.random.default_rng(size)
    columns = {
        "user": [f"{prefix}{n}" for n in rng.integers(size // 15, size=size)],
        "domain": rng.choice(["hotel", "restaurant"], size),
        "item": rng.integers(200, size=size).astype(str),
        "rating": rng.integers(1, 6, size),
    }
    return pd.DataFrame(columns).drop_duplicates(KEY)


BEFORE, IMPORTED = invented("u", 2000), invented("new", 10_000)
UNRATED = sorted({*BEFORE["item"]} - {*BEFORE.query("user == 'u1'")["item"]})


def rating(db: Path, acknowledge: Acknowledge, refresh: bool = False) -> None:
    with Simulation(db) as sim:
        for item in UNRATED[: 8 if refresh else 60]:
            sim.rate("u1", "hotel", item, 2.5)
            acknowledge(item)
            if refresh:
                sim.refresh()


def refreshing(db: Path, acknowledge: Acknowledge) -> None:
    rating(db, acknowledge, refresh=True)


def importing(db: Path, acknowledge: Acknowledge) -> None:
    with Simulation(db) as sim:
        sim.import_ratings(IMPORTED)
        acknowledge("import")


def in_company(db: Path, acknowledge: Acknowledge) -> None:
    """Two threads rate, while others ask, read and evaluate, and another process exports."""
    telling, done = threading.Lock(), threading.Event()

    def rate(items: list[str]) -> None:
        for item in items:
            sim.rate("u1", "hotel", item, 2.5)
            with telling:
                acknowledge(item)
            time.sleep(0.03)

    def ask() -> None:
        assert sim.recommend("u2", "hotel").user == "u2"

    def read() -> None:
        with Simulation(db, read_only=True) as reader:
            reader.ratings()

    def evaluate() -> None:
        evaluation.evaluate(evaluation.load(db), ["bias"], ranking=None, jobs=1)
        subprocess.run([*COMMAND, "export", "--db", db], check=True, capture_output=True)

    def again_and_again(task: Callable[[], None]) -> None:
        while not done.wait(0.01):
            task()

    with Simulation(db) as sim, ThreadPoolExecutor(5) as pool:
        company = [pool.submit(again_and_again, task) for task in (ask, read, evaluate)]
        try:
            list(pool.map(rate, [UNRATED[::2], UNRATED[1::2]]))
        finally:
            done.set()
        for task in company:
            task.result()


def migrating(db: Path, acknowledge: Acknowledge) -> None:
    database.Database(db).close()
    acknowledge("migration")


WORK = {
    "rating": rating,
    "import": importing,
    "refresh": refreshing,
    "company": in_company,
    "migration": migrating,
}


@contextmanager
def next_version(folder: Path) -> Iterator[None]:
    """Inside, tourtrust has one more migration."""
    migrations = shutil.copytree(database.MIGRATIONS, folder / "migrations", dirs_exist_ok=True)
    Path(migrations, "versions", "next.py").write_text(MIGRATION)
    with patch.multiple(database, MIGRATIONS=migrations, REVISION=NEXT):
        yield


def work(kind: str, db: Path, seconds: float | None) -> tuple[bool, list[str]]:
    """Do some work in a child that is killed after a time. Was it, and what did it acknowledge?"""

    def victim(pipe: Connection) -> None:
        os.setpgrp()
        WORK[kind](db, pipe.send)

    context, heard = multiprocessing.get_context("fork"), []
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=victim, args=(theirs,))
    child.start()
    theirs.close()
    child.join(seconds)
    child.kill()
    with suppress(ProcessLookupError):  # a command that it started must not meet the next trial
        os.killpg(child.pid, signal.SIGKILL)
    child.join()
    if child.exitcode not in (0, -signal.SIGKILL):
        raise RuntimeError(f"The {kind} failed by itself.")
    with ours, suppress(EOFError):
        while True:
            heard.append(ours.recv())
    return child.exitcode != 0, heard


def damage(kind: str, db: Path, heard: list[str]) -> Counter[str]:
    found = Counter[str]()
    with closing(sqlite3.connect(db)) as raw:
        found["unsound files"] = raw.execute("PRAGMA integrity_check").fetchone() != ("ok",)
        migrated = raw.execute("SELECT * FROM alembic_version").fetchone() == (NEXT,)
        begun = raw.execute("SELECT 1 FROM sqlite_master WHERE name = 'copies'").fetchone()
        copies = begun and raw.execute("SELECT count(*) FROM copies").fetchone()[0]
    found["half applied"] = copies != (COPIES * len(BEFORE) if migrated else None)
    with Simulation(db) as sim:
        rows = sim.ratings()
        stored = set(rows[[*KEY, "rating"]].itertuples(index=False, name=None))
        # What the agents answer from must be the rows, no more and no fewer.
        counted = sum(len(domain.ratings) for domain in sim.world.domains.values())
        found["half applied"] += counted != len(stored)
        promised = BEFORE
        if kind == "import":
            found["half applied"] += len(stored) - len(BEFORE) not in (0, len(IMPORTED))
            promised = pd.concat([promised, IMPORTED]) if heard else promised
        promises = set(promised.itertuples(index=False, name=None))
        if kind in ("rating", "refresh", "company"):
            promises |= {("u1", "hotel", item, 2.5) for item in heard}
        found["ratings lost"] = sum(
            row not in stored or sim.world.domain(row[1]).rating(row[0], row[2]) != row[3]
            for row in promises
        )
        if kind == "refresh":
            sim.refresh()
            with Simulation(settings=sim.settings) as afresh:
                afresh.import_ratings(rows)
                edges = [world.trust_edges("hotel").round(9) for world in (sim, afresh)]
            ours, theirs = (sorted(map(str, table.to_numpy().tolist())) for table in edges)
            found["half applied"] += ours != theirs
    return found


def trials(kind: str, kills: int, folder: Path, rng: np.random.Generator) -> Counter[str]:
    """A victim that finishes before the signal does not count."""
    totals, db = Counter[str](), folder / "victim.db"
    shutil.copy(folder / "world.db", db)
    WORK[kind](db, lambda _: None)  # loads whatever this work needs
    shutil.copy(folder / "world.db", db)
    began = time.perf_counter()
    work(kind, db, None)
    span = time.perf_counter() - began
    while totals["kills"] < kills:
        shutil.copy(folder / "world.db", db)
        killed, heard = work(kind, db, rng.uniform(0, span))
        totals.update(damage(kind, db, heard), kills=killed, acknowledged=len(heard) * killed)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200, help="shared among the kinds of work")
    parser.add_argument("--method", default=Settings().method)
    arguments, rng, results = parser.parse_args(), np.random.default_rng(0), {}
    with TemporaryDirectory() as name:
        folder = Path(name)
        with Simulation(folder / "world.db", settings={"method": arguments.method}) as sim:
            sim.import_ratings(BEFORE)
        for at, kind in enumerate(WORK):
            kills = len(range(at, arguments.kills, len(WORK)))
            with next_version(folder) if kind == "migration" else nullcontext():
                results[kind] = trials(kind, kills, folder, rng)
    faults = ["ratings lost", "half applied", "unsound files"]
    table = pd.DataFrame(results).T.reindex(columns=["kills", "acknowledged", *faults])
    table = table.fillna(0).astype(int)
    print(table.to_csv(index_label="during"), end="")
    sys.exit(int(table[faults].any(axis=None)))


if __name__ == "__main__":
    main()
