"""The commands that run scenarios, and start new ones."""

import shlex
import sys
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from ..domains import errors
from ..domains.errors import InputError, unknown
from . import options as o
from .options import option, pairs
from .output import notice, progress, show

if TYPE_CHECKING:
    from ..scenarios import Results


def narrate(thing: Any) -> None:
    import pandas as pd
    from rich.text import Text

    from ..domains.answer import Answer
    from ..inspector.sequence import Diagram
    from ..inspector.text import answer_table, frame_table, lines

    if isinstance(thing, Answer):
        show(answer_table(thing), "")
    elif isinstance(thing, pd.DataFrame) and {"sender", "status", "summary"} <= set(thing):
        rows = thing.astype(object).where(thing.notna(), None)
        show(Diagram(list(rows.itertuples())), "")
    elif isinstance(thing, pd.DataFrame | pd.Series):
        show(frame_table(pd.DataFrame(thing)), "")
    else:
        show(
            thing
            if hasattr(thing, "__rich_console__") or hasattr(thing, "__rich__")
            else Text(lines(thing))
        )


def _new_file(name: str) -> Path:
    Path("runs").mkdir(exist_ok=True)
    stem = f"runs/{name}-{datetime.now():%m%d-%H%M%S}"
    return next(p for n in count(1) if not (p := Path(stem + f"-{n}" * (n > 1) + ".db")).exists())


def run(
    scenario: Annotated[
        str | None,
        Argument(
            help="A bundled scenario, or your script's file. Default: demo.", show_default=False
        ),
    ] = None,
    parameters: o.Parameters = None,
    seed: o.Seed = 0,
    db: Annotated[
        Path | None,
        option("--db", help="A new file for the run. Default: one in runs/.", metavar="FILE"),
    ] = None,
    changes: o.Set = None,
    graphs: Annotated[
        bool, option("--graphs", help="Also save the webs as CSV and GraphML.")
    ] = False,
    resume: Annotated[bool, option("--resume", help="Finish a run that was cut short.")] = False,
    listing: Annotated[bool, option("--list", help="Describe the bundled scenarios.")] = False,
    scripts: o.Scripts = None,
) -> None:
    """Run a scenario, and save its log, time series and chart."""
    from ..scenarios.runner import resume_scenario, start
    from ..scenarios.script import BUNDLED, Script

    if listing:
        return _describe([Script.load(name) for name in ([scenario] if scenario else BUNDLED)])
    o.plugins(scripts)
    o.trace_into(scenario or "")
    started: list[Path] = []
    with progress("Running") as report:

        def prepare(sim: Any) -> None:
            _heading(sim.run.repository.fact("script")["question"])
            sim.narrator, sim.progress = narrate, report
            o.remember(path)
            started.append(path)

        try:
            if resume:
                if parameters or changes or seed:
                    raise InputError(
                        "--resume takes the seed, parameters and settings from the file."
                    )
                path = o.existing(db)
                results = resume_scenario(path, scenario, prepare)
            else:
                script = Script.load(scenario or "demo")
                arguments, settings = (
                    script.arguments(pairs(parameters, "-p")),
                    pairs(changes, "--set"),
                )
                path = db or _new_file(script.name)
                results = start(script, path, seed, settings, arguments, prepare)
        except KeyboardInterrupt:
            if started:
                again = shlex.join([*filter(None, [scenario]), "--resume", "--db", str(started[0])])
                notice(f"\nStopped. To finish it: {_program()} run {again}")
            raise
    with results:
        folder = path.with_name(f"{path.stem}-results")
        results.save(folder, graphs)
        _summarise(results, path, folder)
    return None


def _heading(text: str) -> None:
    from rich.text import Text

    from ..inspector.text import safe

    show(Text(safe(text), "bold underline"), "")


def _describe(scripts: list[Any]) -> None:
    from rich.text import Text

    for script in scripts:
        show(Text.assemble((f"{script.name:<14}", "bold"), script.question))
        values = {
            k: ",".join(map(str, v)) if isinstance(v, tuple) else v
            for k, v in script.defaults.items()
        }
        if values:
            show(
                Text(
                    " " * 14 + " ".join(f"{name}={value}" for name, value in values.items()), "dim"
                )
            )
    notice(
        "\nRun one with `run NAME -p NAME=VALUE`, or start from a copy with `new FILE --from NAME`."
    )


def _program() -> str:
    """The command as it will work in the user's shell, where the environment may not be active."""
    from shutil import which

    own = Path(sys.executable).with_name("tourtrust")
    if which("tourtrust") or not which(own):
        return "tourtrust"
    return str(own.relative_to(Path.cwd()) if own.is_relative_to(Path.cwd()) else own)


def _summarise(results: "Results", db: Path, folder: Path) -> None:
    from ..inspector.text import cell, safe
    from ..storage.log import Log
    from ..storage.saved import saved_lists

    sim, last = results.sim, results.series.iloc[-1]
    for name, value in results.figures.items():
        show(f"{safe(name)}: {cell(getattr(value, 'item', lambda v=value: v)())}")
    for expectation in sim.expectations:
        show(f"✓ {safe(expectation)}")
    totals = ", ".join(
        errors.count(last[f"{name}s"], name) for name in ("user", "rating", "message")
    )
    kind = "Simulated data" if sim.run.repository.fact("simulated") else "At the end"
    show(f"\n{kind}: {totals}.")
    notice(f"The run is in {db}, and its chart and time series are in {folder}.\n\nTry next:")
    hints = ["log --view conversations --last 20"]
    for saved in saved_lists(sim.run.repository, 1, method="tdcdcars") or saved_lists(
        sim.run.repository, 1
    ):
        answer, user = saved.answer, shlex.quote(saved.answer.user)
        hints.append(f"log --conversation {answer.conversation}")
        for pick in answer.items[:1]:
            item = shlex.join([answer.domain, pick.item])
            hints.append(f"explain {user} {item} --conversation {answer.conversation}")
        hints.append(f"debug --conversation {answer.conversation}")
    log = Log(sim.run.repository)
    hints += ["log --failures"] * any(log.rows(log.where(failures=True), first=1))
    for hint in [*hints, "inspect", "run --list"]:
        notice(f"  {_program()} {hint}")


def new(
    file: Annotated[Path, Argument(help="The script to create.", show_default=False)],
    source: Annotated[
        str,
        option("--from", help="The bundled scenario to copy.", metavar="NAME", show_default=True),
    ] = "growing-city",
) -> None:
    """Start a scenario script of your own, from a copy of a bundled one."""
    from ..scenarios.script import BUNDLED

    if source not in BUNDLED:
        raise unknown("scenario", source, BUNDLED)
    file = file if file.suffix else file.with_suffix(".py")
    if file.exists():
        raise InputError(f"{file} already exists. Choose another name.")
    file.write_bytes(BUNDLED[source].read_bytes())
    notice(f"Wrote {file}. Edit it, and then: {_program()} run {file}")
