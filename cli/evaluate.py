"""The commands that measure: methods on held-out ratings, and a scenario over seeds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument

from ..domains.errors import InputError, count
from . import options as o
from .options import given, option, pairs
from .output import notice, progress, show, show_csv

if TYPE_CHECKING:
    from ..evaluation import Dataset, Report

UNFINISHED = Path(".tourtrust-unfinished")

Jobs = Annotated[
    int | None,
    option(
        "--jobs", help="Use N processes. Default: every core, on a long job.", metavar="N", min=1
    ),
]
Cluster = Annotated[
    str | None, option("--cluster", help="Use this Dask scheduler's workers.", metavar="ADDRESS")
]
Out = Annotated[
    Path | None, option("--out", help="A new folder for the tables and charts.", metavar="FOLDER")
]
Format = Annotated[
    Literal["table", "csv", "json", "markdown", "latex"],
    option("--format", help="What to print. Default: table."),
]
Folds = Annotated[int | None, option("--folds", help="Random folds. Default: 5.", metavar="K")]
FoldColumn = Annotated[
    str | None, option("--fold-column", help="Take the folds from a column.", metavar="NAME")
]
OnlyFold = Annotated[str | None, option("--fold", help="Test only this fold.", metavar="NAME")]
Protocol = Annotated[
    Literal["unrated", "test", "none"] | None,
    option("--ranking", help="Rank all unrated items (the default), or a user's test items."),
]


def _repeated(flag: str, help: str, metavar: str) -> Any:
    return option(flag, help=f"{help} May be repeated.", metavar=metavar)


def evaluate(
    ratings: Annotated[
        Path | None,
        Argument(help="A table of ratings, or a world's file.", show_default=False),
    ] = None,
    db: o.AnyDb = None,
    methods: Annotated[
        list[str] | None,
        option("--method", "--methods", help="As in cf,tdr,cf:neighbours=20.", metavar="NAMES"),
    ] = None,
    folds: Folds = None,
    fold_column: FoldColumn = None,
    test: Annotated[
        Path | None, option("--test", help="Test on this file.", metavar="FILE")
    ] = None,
    by_time: Annotated[
        float | None, option("--by-time", help="Test on the latest ratings: 0.2.", metavar="SHARE")
    ] = None,
    cold: Annotated[
        int | None, option("--cold-start", help="Test on users given N ratings.", metavar="N")
    ] = None,
    cold_in: Annotated[
        str | None, option("--cold-in", help="Users are cold only here.", metavar="DOMAIN")
    ] = None,
    fold: OnlyFold = None,
    seed: o.Seed = 0,
    ranking: Protocol = None,
    n: Annotated[int, option("-n", help="The length of a list. Default: 10.", metavar="N")] = 10,
    relevant: Annotated[
        float | None,
        option(
            "--relevant",
            help="The least relevant rating. Default: 4, or 3 among test items.",
            metavar="X",
        ),
    ] = None,
    against: Annotated[
        str | None, option("--against", help="Test each method against this one.", metavar="NAME")
    ] = None,
    sweep: Annotated[
        list[str] | None, _repeated("--sweep", "Try each value of a setting.", "NAME=A,B,C")
    ] = None,
    sources: Annotated[
        bool, option("--sources", help="Show which kinds of vote the predictions rest on.")
    ] = False,
    predictions: Annotated[
        list[str] | None, _repeated("--predictions", "Score another tool's.", "NAME=FILE")
    ] = None,
    lists: Annotated[
        list[str] | None, _repeated("--lists", "Score another tool's top-n lists.", "NAME=FILE")
    ] = None,
    form: Format = "table",
    out: Out = None,
    export: Annotated[
        bool, option("--export", help="Also put the splits, predictions and lists in --out.")
    ] = False,
    jobs: Jobs = None,
    cluster: Cluster = None,
    items: Annotated[Path | None, option("--items", help="A catalogue.", metavar="FILE")] = None,
    trust: Annotated[Path | None, option("--trust", help="Stated trust.", metavar="FILE")] = None,
    context: Annotated[
        str, option("--context", help="The ratings' context columns.", metavar="A,B,C")
    ] = "",
    scale: o.Scale = None,
    domain: o.Domain = None,
    columns: o.Columns = None,
    rename: o.Map = None,
    encoding: o.Encoding = "utf-8-sig",
    dates: o.Dates = None,
    sheet: o.Sheet = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Measure methods on held-out ratings. The data is left as it is."""
    from ..evaluation import ByTime, ColdStart, KFold, evaluate

    is_cold = cold is not None or cold_in is not None
    ways = (fold_column, test, by_time, is_cold or None, None if is_cold else folds)
    if sum(way is not None for way in ways) > 1:
        raise InputError(
            "Choose one split: --folds, --fold-column, --test, --by-time or --cold-start."
        )
    if export and not out:
        raise InputError("--export needs a folder: --out FOLDER.")
    split = None
    if is_cold:
        split = ColdStart(**given(given=cold, domain=cold_in, folds=folds))
    elif by_time is not None:
        split = ByTime(by_time)
    elif folds is not None:
        split = KFold(folds)
    theirs = {"predictions": pairs(predictions, "--predictions"), "lists": pairs(lists, "--lists")}
    names = [name.strip() for text in methods or () for name in text.split(",")]
    o.plugins(scripts)
    with experiment(out) as running:
        data = loaded(
            ratings or o.existing(db),
            changes,
            scale,
            rename,
            **given(test=test, items=items, trust=trust, fold_column=fold_column, sheet=sheet),
            **given(domain=domain, columns=columns, encoding=encoding, dates=dates),
            context=context.split(",") if context else (),
        )
        result = evaluate(
            data,
            names if names or any(theirs.values()) else None,
            split,
            sweep={name: text.split(",") for name, text in pairs(sweep, "--sweep").items()},
            **given(fold=fold, seed=seed, ranking=ranking, n=n, relevant=relevant, **theirs),
            **given(against=against, sources=sources, jobs=jobs, cluster=cluster, **running),
        )
    if resumed := result.recipe["resumed cells"]:
        notice(f"Took {count(resumed, 'cell')} from an interrupted run.")
    report = result.report()
    report.details = result.details()
    present(report, form, out, lambda folder: result.save(folder, export))


def repeat(
    scenario: Annotated[
        str, Argument(help="A bundled scenario, or your script's file.", show_default=False)
    ],
    seeds: Annotated[
        int, option("--seeds", help="How many, from --seed on. Default: 10.", metavar="N", min=1)
    ] = 10,
    seed: o.Seed = 0,
    parameters: o.Parameters = None,
    form: Format = "table",
    out: Out = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Run a scenario over many seeds, and sum up its figures."""
    from ..evaluation import repeat
    from ..evaluation.report import new_folder

    out = out and new_folder(out)
    o.plugins(scripts)
    o.trace_into(scenario)
    with progress("Repeating") as bar:
        report = repeat(
            scenario,
            range(seed, seed + seeds),
            settings=pairs(changes, "--set"),
            parameters=pairs(parameters, "-p"),
            jobs=jobs,
            cluster=cluster,
            progress=bar,
        )
    present(report, form, out)


def loaded(
    source: Path, changes: list[str] | None, scale: Any, rename: list[str] | None, **reading: Any
) -> "Dataset":
    from ..evaluation import load

    settings = pairs(changes, "--set") | given(scale=scale)
    data = load(source, settings=settings, rename=pairs(rename, "--map"), **reading)
    for note in data.notes:
        notice(note)
    return data


@contextmanager
def experiment(out: Path | None) -> Iterator[dict[str, Any]]:
    """The options that show an evaluation's progress, and let it be interrupted."""
    import os

    from ..evaluation.report import new_folder

    if out:
        new_folder(out)  # refused now, and not after the work
    keep = UNFINISHED if os.access(".", os.W_OK) else None
    try:
        with progress("Evaluating") as bar:
            yield {"progress": bar, "checkpoints": keep}
    except KeyboardInterrupt:
        if keep:
            notice(f"\nStopped. The same command carries on from the cells in {keep}.")
        raise


def present(
    report: "Report", form: str, out: Path | None, save: Callable[[Path], None] | None = None
) -> None:
    from rich.text import Text

    from ..evaluation.report import PLACES
    from ..inspector.text import lines, safe

    if out:
        (save or report.save)(out.expanduser())
    if form == "csv":
        show_csv(next(iter(report.details.values())))
    elif form != "table":
        print(lines(getattr(report, form)()), end="")
    else:
        show(Text(safe(report.title), "bold underline"), *(Text(safe(n)) for n in report.notes))
        for heading, table in report.tables.items():
            show("", Text(safe(heading), "bold"), *_fitted(table, PLACES))
    if out:
        notice(f"\nThe results are in {out}.")


def _fitted(frame: Any, places: int) -> Iterator[Any]:
    """A table in as many parts as it takes for no figure to be cut short."""
    from ..inspector.text import console, frame_table

    screen, names = console(), list(frame.columns)
    keys = names[: max(frame.dtypes.eq(float).argmax(), 1)]
    rest, wide = names[len(keys) :], screen.options.update(max_width=10_000)
    while True:
        size = len(rest)
        while size > 1 and (
            screen.measure(frame_table(frame[keys + rest[:size]], places), options=wide).maximum
            > screen.width
        ):
            size -= 1
        yield frame_table(frame[keys + rest[:size]], places)
        if not (rest := rest[size:]):
            return
        yield ""
