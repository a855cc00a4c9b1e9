"""The options that several commands share, and opening a world with them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from ..domains.errors import InputError
from .output import SCRIPTS, notice

if TYPE_CHECKING:
    from ..scenarios import Simulation

LATEST = Path(".tourtrust-latest")


def option(*names: str, help: str, metavar: str | None = None, **more: Any) -> Any:
    more.setdefault("show_default", False)
    return Option(*names, help=help, metavar=metavar, **more)


Db = Annotated[
    Path, option("--db", help="The world's file.", metavar="FILE", envvar="TOURTRUST_DB")
]
AnyDb = Annotated[
    Path | None,
    option(
        "--db",
        help="The world's file. Default: the latest run's.",
        metavar="FILE",
        envvar="TOURTRUST_DB",
    ),
]
Set = Annotated[
    list[str] | None,
    option("--set", help="Change a setting; see `settings`.", metavar="NAME=VALUE"),
]
SetOnce = Annotated[
    list[str] | None,
    option("--set", help="Change a setting for this command.", metavar="NAME=VALUE"),
]
Scripts = Annotated[
    list[Path] | None,
    option("--script", help="Load your own methods and agents from a Python file.", metavar="FILE"),
]
Parameters = Annotated[
    list[str] | None,
    option("-p", "--param", help="A parameter of the scenario.", metavar="NAME=VALUE"),
]
Seed = Annotated[
    int, option("--seed", help="The seed of all chance.", metavar="N", min=0, show_default=True)
]
Json = Annotated[bool, option("--json", help="Print JSON.")]
MethodName = Annotated[
    str | None, option("--method", help="Default: the world's `method` setting.", metavar="NAME")
]
Near = Annotated[str | None, option("--near", help="The user's position.", metavar="LAT,LON")]
Within = Annotated[float | None, option("--within", help="The greatest distance.", metavar="KM")]
At = Annotated[
    str | None,
    option("--at", help="Open at this local time: 2025-01-06T19:30, 19:30 or now.", metavar="TIME"),
]
Budget = Annotated[
    float | None, option("--budget", help="The greatest cost per person.", metavar="X")
]

# How to read a table.
Domain = Annotated[
    str | None,
    option("--domain", help="The sub-domain, for a file with no such column.", metavar="NAME"),
]
Columns = Annotated[
    str | None,
    option("--columns", help="The columns of a file with no header; - skips one.", metavar="A,B,C"),
]
Map = Annotated[
    list[str] | None,
    option("--map", help="Say which column is which: rating=food_rating.", metavar="NAME=COLUMN"),
]
Encoding = Annotated[
    str, option("--encoding", help="The text encoding. Default: UTF-8.", metavar="NAME")
]
Dates = Annotated[
    Literal["dmy", "mdy", "serial", "unix"] | None,
    option("--dates", help="How to read 01/02/2025, or 45673: a spreadsheet's day, or seconds."),
]
Sheet = Annotated[str | None, option("--sheet", help="The sheet of a workbook.", metavar="NAME")]
Scale = Annotated[
    tuple[float, float] | None,
    option("--scale", help="The lowest and highest rating. Default: 1 5.", metavar="LO HI"),
]


def pairs(texts: list[str] | None, flag: str) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise InputError(f"{flag} takes NAME=VALUE, not {text!r}.")
    return {text.partition("=")[0].strip(): text.partition("=")[2] for text in texts or ()}


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def remember(db: Path) -> None:
    with suppress(OSError):  # a folder that cannot be written has no latest run
        LATEST.write_text(str(db), "utf-8")


def existing(db: Path | None) -> Path:
    """The named file or the latest run's, which must be there."""
    if db is None:
        if not LATEST.exists():
            raise InputError("There has been no run in this folder. Name a file with --db.")
        db = Path(LATEST.read_text("utf-8"))
        notice(f"Using the latest run, {db}")
    if not db.exists():
        raise InputError(f"There is no database {db}.")
    return db


def trace_into(script: str | Path) -> None:
    """Have errors show the lines of this script."""
    if Path(script).is_file():
        SCRIPTS.add(Path(script).resolve().parent)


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
    mode: Literal["create", "write", "read"] = "write",
) -> Iterator["Simulation"]:
    """Open a world, and let the real time pass that has passed since the last command."""
    settings = pairs(changes, "--set")
    new = mode == "create" and db is not None and not db.exists()
    path = db if new else existing(db)
    from ..scenarios import Simulation

    options = {"start": datetime.now(UTC), "plugins": plugins(scripts), "read_only": mode == "read"}
    with Simulation(path, settings=settings, **options) as sim:
        try:
            sim.catch_up()
            yield sim
        except InputError:
            if new and path and not (sim.world.users or sim.world.domains):
                sim.close()
                path.unlink()  # a first command that fails leaves no empty world behind
            raise
