"""Find a command's world, and open it."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..domains.errors import InputError
from .mistakes import trace_into
from .options import pairs
from .output import notice

if TYPE_CHECKING:
    from ..scenarios import Simulation

LATEST = Path(".tourtrust-latest")


def remember(db: Path) -> None:
    with suppress(OSError):  # a folder that cannot be written has no latest run
        LATEST.write_bytes(os.fsencode(db))


def unused(stem: str, suffix: str = "") -> Path:
    """The name, with a number if it is taken."""
    names = (Path(f"{stem}-{n}{suffix}" if n > 1 else stem + suffix) for n in count(1))
    return next(path for path in names if not path.exists())


def in_runs(name: str, suffix: str = "") -> Path:
    """A new name in runs/. The process id keeps apart commands that start in the same second."""
    Path("runs").mkdir(exist_ok=True)
    return unused(f"runs/{name}-{datetime.now():%m%d-%H%M%S}-{os.getpid()}", suffix)


def existing(db: Path | None) -> Path:
    """The named file or the latest run's, which must be there."""
    if db is None:
        if not LATEST.exists():
            raise InputError("There has been no run in this folder. Name a file with --db.")
        db = Path(os.fsdecode(LATEST.read_bytes()))
        notice(f"Using the latest run, {db}")
    if not db.exists():
        raise InputError(f"There is no database {db}.")
    return db


def plugins(scripts: list[Path] | None) -> list[Any]:
    """Load scripts, and return their agent classes."""
    agents = []
    for path in scripts or ():
        from ..scenarios.script import agents_in, load_module

        trace_into(path)
        agents += agents_in(load_module(path))
    return agents


@contextmanager
def world(
    db: Path | None,
    changes: list[str] | None = None,
    scripts: list[Path] | None = None,
    mode: Literal["create", "write", "ask", "read"] = "write",
) -> Iterator["Simulation"]:
    """Open a world, and let the real time pass that has passed since the last command.

    Changed settings last only if a command that creates or writes succeeds.
    """
    settings = pairs(changes, "--set")
    new = db if mode == "create" and db and not db.exists() else None
    path = new or existing(db)
    from ..scenarios import Simulation

    gc.freeze()  # or Python spends half a second on the libraries' objects when it exits
    options = {"start": datetime.now(UTC), "plugins": plugins(scripts), "read_only": mode == "read"}
    with Simulation(path, settings=settings if new or mode == "read" else None, **options) as sim:
        before, lasting = sim.settings, mode != "ask"
        try:
            sim.catch_up()
            if settings:
                sim.configure(**settings)
            yield sim
        except InputError:
            lasting = False
            if new and not (sim.world.users or sim.world.domains):
                sim.close()
                new.unlink()  # a first command that fails leaves no empty world behind
            raise
        finally:
            if not (lasting or new or sim.settings == before):
                sim.configure(**dict(before))
    if new:
        notice(f"Made a new world in {new}.")
