"""The commands that run scenarios, and start new ones."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context

from ..common.errors import InputError, count, is_interrupt, unknown
from . import options as o
from .loading import load_simulation, loading
from .mistakes import trace_into
from .options import argument, option, pairs
from .output import command, notice, progress, show
from .worlds import existing, in_runs, plugins, remember, unused

if TYPE_CHECKING:
    from ..scenarios import Results, Simulation
    from ..scenarios.script import Script


def narrate(thing: Any) -> None:
    import pandas as pd
    from rich.text import Text

    from ..domains.answer import Answer
    from ..inspector.log.sequence import Diagram
    from ..inspector.text import answer_table, frame_table, lines

    if isinstance(thing, Answer):
        show(answer_table(thing), "")
    elif isinstance(thing, pd.DataFrame) and {"sender", "status", "summary"} <= set(thing):
        rows = thing.astype(object).where(thing.notna(), None)
        show(Diagram(list(rows.itertuples())), "")
    elif isinstance(thing, pd.DataFrame | pd.Series):
        show(frame_table(pd.DataFrame(thing)), "")
    elif hasattr(thing, "__rich_console__") or hasattr(thing, "__rich__"):
        show(thing)
    else:
        show(Text(lines(thing)))


def run(
    ctx: Context,
    scenario: Annotated[
        str | None, argument("SCENARIO", "A bundled scenario, or your script's file.", "demo")
    ] = None,
    parameters: o.Parameters = None,
    seed: o.Seed = 0,
    graphs: Annotated[
        bool, option("--graphs", help="Also save the webs of trust as CSV and GraphML.")
    ] = False,
    resume: Annotated[bool, option("--resume", help="Finish a run that was cut short.")] = False,
    listing: Annotated[bool, option("--list", help="Describe the bundled scenarios.")] = False,
    db: Annotated[
        Path | None, o.db_option("A new file for the run.", "one in runs/", envvar=None)
    ] = None,
    changes: o.Set = None,
    scripts: o.Scripts = None,
) -> None:
    """Run a scenario, and save its log, time series and chart."""
    with loading():
        from ..scenarios.runner import resume_scenario, start
        from ..scenarios.script import BUNDLED, Script

    trace_into(scenario or "")
    if listing:
        return _describe([Script.load(name) for name in ([scenario] if scenario else BUNDLED)])
    plugins(scripts)
    if resume:
        o.refuse(ctx, ["--param", "--seed", "--set"], "does not go with --resume.")
        db = existing(db)
        play = partial(resume_scenario, db, scenario)
    else:
        script, settings = Script.load(scenario or "demo"), pairs(changes, "--set")
        arguments = script.arguments(pairs(parameters, "-p"))
        db = db or in_runs(script.name, ".db")
        play = partial(start, script, db, seed, settings, arguments)
    again = ["run", *filter(None, [scenario]), "--resume", "--db", db]
    again += [word for file in scripts or () for word in ("--script", file)]
    load_simulation()
    with _narrated(play, db, command(*again)) as results:
        folder = unused(f"{db.with_suffix('')}-results")  # an earlier run's are kept
        results.save(folder, graphs)
        code = [*(scripts or ()), *([scenario] if scenario and results.sim.system.custom else ())]
        return _summarise(results, db, folder, code)


def _narrated(play: Callable[..., "Results"], db: Path, to_resume: str) -> "Results":
    from rich.text import Text

    from ..inspector.text import safe

    with progress("Running") as report:

        def prepare(sim: "Simulation") -> None:
            remember(db)
            show(Text(safe(sim.run.repository.fact("script")["question"]), "bold underline"), "")
            sim.narrator, sim.progress = narrate, report

        try:
            return play(prepare)
        except BaseException as error:
            if is_interrupt(error) and db.exists():
                notice(f"\nStopped. To finish it: {to_resume}")
            raise


def _describe(scripts: list["Script"]) -> None:
    from rich.text import Text

    def written(value: Any) -> str:
        return ",".join(map(str, value)) if isinstance(value, tuple) else str(value)

    for script in scripts:
        show(Text.assemble((f"{script.name:<13} ", "bold"), script.question))
        values = [f"{name}={written(value)}" for name, value in script.defaults.items()]
        if values:
            show(Text(" " * 14 + " ".join(values), "dim"))
    notice("\nRun one with `run NAME -p NAME=VALUE`, or copy it with `new FILE --from NAME`.")


def _summarise(results: "Results", db: Path, folder: Path, code: list[Any]) -> None:
    """`code` holds the scripts that a replay of the run needs."""
    import numpy as np

    from ..inspector.text import cell, safe

    sim, last = results.sim, results.series.iloc[-1]
    for name, value in results.figures.items():
        show(f"{safe(name)}: {cell(value.item() if isinstance(value, np.generic) else value)}")
    for expectation in sim.expectations:
        show(f"✓ {safe(expectation)}")
    totals = [count(last[f"{name}s"], name) for name in ("user", "rating", "message")]
    kind = "Simulated data" if sim.run.repository.fact("simulated") else "At the end"
    show(f"\n{kind}: {', '.join(totals)}.")
    notice(f"The run is in {db}, and its chart and time series are in {folder}.\n\nTry next:")
    where = ["--db", db] if os.environ.get(o.DB_VARIABLE) else []  # it outranks the latest run
    for hint in _hints(sim):
        needed = [] if hint[0] == "log" else [word for file in code for word in ("--script", file)]
        notice(f"  {command(*hint, *where, *needed)}")
    notice(f"  {command('run', '--list')}")


def _hints(sim: "Simulation") -> Iterator[list[object]]:
    from ..storage.log import Log
    from ..storage.saved import saved_lists

    record = sim.run.repository
    yield ["log", "--view", "conversations", "--last", 20]
    for saved in saved_lists(record, 1, method="tdcdcars") or saved_lists(record, 1):
        answer, which = saved.answer, ["--conversation", saved.answer.conversation]
        yield ["log", *which]
        for pick in answer.items[:1]:
            yield ["explain", answer.user, answer.domain, pick.item, *which]
        yield ["debug", *which]
    log = Log(record)
    if any(log.rows(log.where(failures=True), first=1)):
        yield ["log", "--failures"]
    yield ["inspect"]


def new(
    file: Annotated[Path, argument("FILE", "The script to create.", callback=o.at_home)],
    source: Annotated[
        str, option("--from", help="The bundled scenario to copy.", metavar="NAME")
    ] = "growing-city",
) -> None:
    """Start a script of your own from a bundled scenario."""
    from ..scenarios.script import BUNDLED

    if source not in BUNDLED:
        raise unknown("scenario", source, BUNDLED)
    file = file if file.suffix == ".py" or file.is_dir() else Path(f"{file}.py")
    if file.exists():
        raise InputError(f"{file} already exists. Choose another name.")
    file.write_bytes(BUNDLED[source].read_bytes())
    notice(f"Wrote {file}. Edit it, and then: {command('run', file)}")
