"""Several worlds with one seed, for a script that compares treatments."""

from collections.abc import Iterator, Sequence

from ..simulation.simulation import Simulation


def twins[T](sim: Simulation, arms: Sequence[T]) -> Iterator[tuple[T, Simulation]]:
    """Each arm of an experiment, with a world to run it in.

    The last arm gets `sim`, so the run's log is that arm's. The others get a silent copy of `sim`
    in memory, with its seed, settings and agents. A city in each has the same tourists and luck.

    Args:
        sim: The script's simulation, before anything has been scheduled in it.
        arms: The treatments, such as the names of methods.
    """
    for arm in arms[:-1]:
        with sim.fork() as twin, twin.batch():
            twin.narrator, twin.progress = lambda thing: None, sim.progress
            yield arm, twin
    for arm in arms[-1:]:
        yield arm, sim
