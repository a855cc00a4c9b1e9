"""Time `log`, `explain`, `diff`, `erase` and the debugger on a simulated run of a million messages.

python benchmarks/long_log.py million.db    # made if it is not there: a minute, and 0.2 GB
"""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tourtrust.inspector import Debugger
from tourtrust.scenarios import Delhi, Simulation

from common import once

PROGRAM = [sys.executable, "-c", "from tourtrust.cli import main; main()"]


def make(db: str) -> None:
    with Simulation(db, seed=1, settings={"method": "tdcdcars"}) as sim, sim.batch():
        Delhi(sim)
        users = sim.users
        for at in range(50_000):
            sim.recommend(users[at % len(users)], "hotel" if at % 2 else "restaurant")


def timed(label: str, work: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    print(f"{once(partial(work, *arguments, **options)):6.2f} s  {label}")


def main(db: str) -> None:
    if not Path(db).exists():
        make(db)
    with Debugger(db) as debugger:
        for goal in (300_000, 500_000, 700_000):
            timed(f"goto {goal}", debugger.goto, goal)
            timed("back", debugger.back)
            timed("back 1000", debugger.back, 1000)
        debugger.next()
        answer = debugger.answer()
        timed("explain, in the debugger", debugger.explain, answer[0].item)
    file = shlex.quote(db)
    listed = f"{answer.user} {answer.domain} {answer[0].item} --conversation {answer.conversation}"
    for command in (
        f"log --db {file} --agent 'trust@*' -n 40",
        f"log --db {file} --failures -n 40",
        f"log --db {file} --text nowhere -n 40",
        f"log --db {file} --text 'hotel trusts' -n 40",
        f"log --db {file} --view totals",
        *(f"log --db {file} --format {form}" for form in ("jsonl", "csv", "trace")),
        f"explain --db {file} {listed}",
        f"diff {file} {file}",
    ):
        words = PROGRAM + shlex.split(command)
        timed(command, subprocess.run, words, stdout=subprocess.DEVNULL, check=True)
    with TemporaryDirectory() as scratch, Simulation(shutil.copy(db, scratch)) as sim:
        timed("erase, in a copy", sim.erase, answer.user)


if __name__ == "__main__":
    main(*sys.argv[1:])
