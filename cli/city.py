"""The command that builds a simulated city from a user's data."""

from pathlib import Path
from typing import Annotated

from . import options as o
from .loading import load_simulation
from .options import argument
from .output import command, notice, progress, show


def city(
    data: Annotated[Path, argument("FILE", "A world's file, or a table of ratings or visits.")],
    seed: o.Seed = 0,
) -> None:
    """Build a simulated city that is like your data, and show how close it is."""
    load_simulation()
    from ..inspector.text import frame_table
    from ..scenarios import City, Simulation

    # Nobody asks for a list here, so the world has a method that needs no fit.
    with Simulation(seed=seed, settings={"method": "cf"}) as sim:
        sim.narrator = lambda thing: None
        with progress("Building", unknown=True):
            table = City(sim, like=data).closeness()
    show(frame_table(table))
    notice(f"\nRun a scenario in it: {command('run', 'feedback-loop', '-p', f'city={data}')}")
