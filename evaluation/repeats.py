"""One scenario over many seeds."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common.errors import InputError, count
from ..common.settings import Settings
from ..methods.method import Method
from ..methods.registry import METHODS
from .data import labelled
from .metrics import ratio
from .report import Report, versions
from .workers import Workers

if TYPE_CHECKING:
    from ..scenarios import Simulation
    from ..scenarios.script import Script


def _silence(sim: "Simulation") -> None:
    sim.narrator = lambda thing: None


def _once(
    script: "Script",
    settings: Mapping[str, Any],
    parameters: Mapping[str, Any],
    methods: dict[str, Method],
    seed: int,
) -> tuple[dict[str, float], bool]:
    from ..scenarios.runner import start

    METHODS.update(methods)  # a worker has not seen those that the caller registered
    try:
        results = start(script, None, seed, settings, parameters, _silence)
    except Exception as error:
        error.add_note(f"The seed was {seed}.")
        raise
    with results:
        figures = results.figures or results.series.iloc[-1].to_dict()
        numbers = {str(k): float(v) for k, v in figures.items() if isinstance(v, Real | np.bool_)}
        return numbers, bool(results.sim.run.repository.fact("simulated"))


def repeat(
    scenario: str | Path | Callable[..., Any],
    seeds: int | Iterable[int] = 10,
    *,
    settings: Mapping[str, Any] | None = None,
    parameters: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Run a scenario in memory, once for each of some seeds.

    Args:
        scenario: A bundled scenario's name, a script's file or a function.
        seeds: The seeds, or how many to take from 0 up.
        settings: Settings by name, for every run.
        parameters: The scenario's parameters by name.
        jobs: The number of processes. By default, the other cores join a long job.
        cluster: The address of a Dask scheduler, whose workers then do the work.
        progress: Called with the number of finished runs and the number of all.

    Returns:
        A report whose `details` are `runs`, with a row for each seed, and `summary`. They hold
        the numbers that the script returns or, if it returns none, the end of its time series.
    """
    from ..scenarios.script import Script

    workers, script = Workers(jobs, cluster), Script.load(scenario)
    arguments, checked = script.arguments(parameters or {}), Settings().changed(settings or {})
    seeds = list(range(seeds) if isinstance(seeds, int) else dict.fromkeys(seeds))
    if not seeds:
        raise InputError("Name at least one seed.")
    found: dict[int, tuple[dict[str, float], bool]] = {}

    def done(at: int, result: tuple[dict[str, float], bool]) -> None:
        found[at] = result
        if progress:
            progress(len(found), len(seeds))

    workers.run(partial(_once, script, dict(settings or {}), arguments, dict(METHODS)), seeds, done)
    runs = pd.DataFrame([found[at][0] for at in sorted(found)], pd.Index(seeds, name="seed"))
    rows = []
    for name, values in runs.dropna(axis=1, how="all").items():
        mean = ratio(values.fillna(0).to_numpy(), values.notna().to_numpy())
        spread = values.std(), values.min(), values.max()
        rows.append((name, mean.value, *mean.interval, *spread, mean.users))
    columns = ["figure", "mean", "low", "high", "sd", "least", "most", "seeds"]
    summary, simulated = pd.DataFrame(rows, columns=columns), any(s for _, s in found.values())
    about = {
        "scenario": script.name,
        "script hash": script.hash,
        "simulated": simulated,
        "parameters": script.defaults | arguments,
        "seeds": seeds,
        "settings": checked.model_dump(),
        "versions": versions(),
    }
    return Report(
        labelled(script.question, simulated),
        ["low to high is a 95% interval for the mean over seeds."],
        {f"Over {count(len(seeds), 'seed')}": summary},
        about,
        {"summary": summary, "runs": runs.reset_index(allow_duplicates=True)},
    )
