"""Find a command's world, and open it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..common.errors import InputError, NoAnswer
from .loading import load_simulation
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
    """Open a world. A new one follows the real clock, in this computer's time zone.

    Changed settings last only if a command that creates or writes succeeds.
    """
    settings = pairs(changes, "--set")
    new = db if mode == "create" and db and not db.exists() else None
    path = new or existing(db)
    if mode != "read":
        from ..storage.locks import refuse_served

        refuse_served(path)  # now, and not after seconds of loading
    load_simulation()
    from ..simulation.simulation import Simulation

    first = {"clock": "real"} | settings if new else None
    with Simulation(path, None, first, plugins=plugins(scripts), read_only=mode == "read") as sim:
        try:
            with _configured(sim, {} if new else settings, lasting=mode != "ask"):
                yield sim
        except BaseException:
            if new and not (sim.world.users or sim.world.domains):
                sim.close()
                new.unlink()  # a first command that fails leaves no empty world behind
            raise
        if new:
            zone, clock = sim.settings.timezone, sim.settings.clock
            notice(f"Made a new world in {new}, on the {clock} clock and in the time zone {zone}.")
        elif mode != "read":
            _mention_stopped_clock(sim)


@contextmanager
def _configured(sim: "Simulation", changes: dict[str, str], lasting: bool) -> Iterator[None]:
    """The settings and the command are stored together, so that a kill leaves neither behind."""
    if not changes:
        yield
        return
    before, failure = sim.settings, None
    with sim.run.change():
        sim.configure(**changes)
        try:
            yield
        except (InputError, NoAnswer) as error:  # the log keeps a conversation that failed
            failure = error
        if failure or not lasting:
            sim.configure(**dict(before))
    if failure:
        raise failure


def _mention_stopped_clock(sim: "Simulation") -> None:
    """A world that a Python program made is simulated, which its keeper may not expect."""
    from ..common.clock import with_zone

    if sim.settings.clock == "simulated" and not sim.run.repository.fact("script"):
        notice(
            f"This world's clock is simulated, and stands at {with_zone(sim.now)}. "
            "For the real one, run `refresh --set clock=real`."
        )
