"""Time a large simulated city, and a sweep of many small ones.

The part `delhi` uses only what release 0.1.0 had, so that release's Python can run it too.
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from tourtrust.scenarios import AgentWarning, Delhi, Simulation

COMMAND = [sys.executable, "-c", "from tourtrust.cli import main; main()"]
WARMING_UP = 200
"""So many tourists come first, untimed, so that the kernels are compiled and loaded."""
STARTS = 9
"""The start of a run is timed so many times, and the median counts."""


def delhi(tourists: int) -> str:
    """They arrive over two days, and each makes ten outings in a day. The log is on, in a file."""
    with TemporaryDirectory() as folder:
        file, began = Path(folder, "delhi.db"), time.process_time()
        with Simulation(file) as sim, sim.batch():
            city = Delhi(sim, residents=0, asks=0.1, stay_hours=24)
            for hours in sim.rng.uniform(0, 48, tourists):
                sim.after(hours, city.arrive, visits=10)
            sim.advance(hours=73)
            last = sim.series().iloc[-1]
        seconds, megabytes = time.process_time() - began, file.stat().st_size / 1e6
    return (
        f"Delhi (simulated), {tourists:,} tourists: {last['ratings']:,} ratings and "
        f"{last['messages']:,} messages in {seconds:.1f} s of CPU and {megabytes:.0f} MB"
    )


def scenario(sim: Simulation, follows: float = 0.5) -> dict[str, float]:
    """A small run, in which five visitors ask for a list before each outing."""
    city = Delhi(sim, residents=30, asks=1, follows=follows, stay_hours=4)
    city.burst(5, hours=1)
    sim.advance(hours=5)
    return {"mean rating": sim.ratings()["rating"].mean()}


def start_of_a_run(with_city: bool) -> float:
    """Milliseconds of CPU to open and close a world, in a process that has done so before."""
    times = []
    for seed in range(STARTS):
        began = time.process_time()
        with Simulation(seed=seed) as sim:
            if with_city:
                Delhi(sim, residents=0)
        times.append(time.process_time() - began)
    return 1000 * sorted(times)[STARTS // 2]


def whole_command(runs: int, cores: list[int]) -> tuple[float, str]:
    """The seconds that `repeat` takes with its default number of jobs, and what it prints."""
    options = ["--seeds", str(runs // 2), "--sweep", "follows=0,1", "--format", "csv"]
    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        printed = subprocess.check_output(
            [*COMMAND, "repeat", __file__, *options],
            cwd=folder,
            text=True,
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
        )
        return time.perf_counter() - began, printed


def sweep(runs: int) -> None:
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        sys.exit("The sweep needs two cores.")
    world, city = start_of_a_run(with_city=False), start_of_a_run(with_city=True)
    print(f"A run starts in {world:.0f} ms of CPU, and in {city:.0f} ms with Delhi's places")
    whole_command(4, cores)  # it may have to compile
    on_one, by_one = whole_command(runs, cores[:1])
    on_two, by_two = whole_command(runs, cores)
    if by_one != by_two:
        sys.exit("The results on one core and on two differ.")
    print(
        f"A sweep of {runs} runs takes {on_one:.1f} s on one core, and {on_two:.1f} s on two: "
        f"{on_one / on_two:.2f} times as fast"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=["delhi", "sweep"], default=["delhi", "sweep"])
    parser.add_argument("--tourists", nargs="+", type=int, default=[10_000], help="for delhi")
    parser.add_argument("--runs", type=int, default=200, help="for sweep; an even number")
    given = parser.parse_args()
    warnings.simplefilter("error", AgentWarning)  # an agent that fails is no fast agent
    if "delhi" in given.only:
        delhi(WARMING_UP)
        for tourists in given.tourists:
            print(delhi(tourists), flush=True)
    if "sweep" in given.only:
        sweep(given.runs)


if __name__ == "__main__":
    main()
