"""The commands that measure: methods on held-out ratings, and a scenario over seeds."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context

from ..common.errors import InputError, count, unknown
from . import options as o
from . import reports as m
from .loading import loading
from .mistakes import trace_into
from .options import argument, given, listed, option, pairs
from .output import notice
from .worlds import existing, plugins

if TYPE_CHECKING:
    from ..evaluation.splits import Split


def evaluate(
    ctx: Context,
    ratings: Annotated[
        Path | None, argument("RATINGS", "A table of ratings, or a world's file.", "that of --db")
    ] = None,
    methods: Annotated[
        list[str] | None,
        option(
            "--method",
            help="Such as cf,tdr,cf:neighbours=20.",
            default="the setting",
            metavar="A,B,C",
        ),
    ] = None,
    folds: Annotated[
        int | None, option("--folds", help="Random folds.", default="5", metavar="N")
    ] = None,
    fold_column: m.FoldColumn = None,
    test: Annotated[
        Path | None, option("--test", help="Test on this file.", metavar="FILE")
    ] = None,
    by_time: Annotated[
        float | None, option("--by-time", help="Test on the latest ratings: 0.2.", metavar="SHARE")
    ] = None,
    cold: Annotated[
        int | None, option("--cold-start", help="Test on users who keep N ratings.", metavar="N")
    ] = None,
    cold_in: Annotated[
        str | None,
        option("--cold-in", help="Test on users who are new to a sub-domain.", metavar="NAME"),
    ] = None,
    fold: m.OnlyFold = None,
    seed: o.Seed = 0,
    ranking: m.Ranking = "unrated",
    aims: Annotated[
        list[str] | None,
        option(
            "--aim",
            help="What adaptive's lists are for: best, spread, likely or several.",
            default="the setting",
            metavar="A,B,C",
        ),
    ] = None,
    n: o.Length = 10,
    relevant: Annotated[
        float | None,
        option(
            "--relevant",
            help="The least relevant rating.",
            default="4, or 3 among test items",
            metavar="X",
        ),
    ] = None,
    against: Annotated[
        str | None, option("--against", help="Test each method against this one.", metavar="NAME")
    ] = None,
    sweep: m.Sweep = None,
    sources: Annotated[
        bool, option("--sources", help="Show which kinds of vote the predictions rest on.")
    ] = False,
    predictions: Annotated[
        list[str] | None,
        option("--predictions", help="Score another tool's predictions.", metavar="NAME=FILE"),
    ] = None,
    lists: Annotated[
        list[str] | None,
        option("--lists", help="Score another tool's top-n lists.", metavar="NAME=FILE"),
    ] = None,
    agents: Annotated[
        list[str] | None,
        option(
            "--agent", help="Put a class of --script in an agent's place.", metavar="ROLE=CLASS"
        ),
    ] = None,
    form: m.Format = "table",
    out: m.Out = None,
    title: m.Title = None,
    export: Annotated[
        bool, option("--export", help="Also put the splits, predictions and lists in --out.")
    ] = False,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    visits: o.Visits = None,
    items: o.Items = None,
    tags: o.TagColumns = None,
    outside_scale: o.OutsideScale = None,
    trust: o.Trust = None,
    context: o.ContextColumns = None,
    scale: o.Scale = None,
    domain: o.Domain = None,
    columns: o.Columns = None,
    rename: o.Map = None,
    encoding: o.Encoding = None,
    dates: o.Dates = None,
    decimal: o.Decimal = None,
    sheet: o.Sheet = None,
    wide: o.Wide = False,
    db: o.AnyDb = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Measure methods on held-out ratings or visits. The data is left as it is."""
    with loading():
        from ..evaluation import evaluate

    if ratings:
        o.refuse(ctx, ["--db"], f"does not go with {ratings}: name one source of ratings.")
    if not items:
        o.refuse(ctx, ["--tags", "--outside-scale"], "describes a catalogue. Name one: --items.")
    if export and not out:
        raise InputError("--export needs a folder: --out FOLDER.")
    split = _split(folds, by_time, cold, cold_in, own=[fold_column, test])
    theirs = {"predictions": pairs(predictions, "--predictions"), "lists": pairs(lists, "--lists")}
    names = listed(*methods or ())
    grid = m.swept(sweep)
    reading = o.reading(rename, domain=domain, columns=columns, encoding=encoding, sheet=sheet)
    reading |= given(dates=dates, decimal=decimal, wide=wide, context=listed(context))
    reading |= given(test=test, items=items, trust=trust, fold_column=fold_column)
    reading |= given(visits=visits, tags=listed(tags), outside_scale=outside_scale)
    reading |= _agents(agents, plugins(scripts))
    source = ratings
    # Visits stand alone unless --db is typed, whatever world the environment names.
    if not ratings and (not visits or _is_typed(ctx, "db")):
        source = existing(db)
    data = m.loaded(source, changes, scale, **reading)
    with m.experiment(jobs, cluster) as running:
        result = evaluate(
            replace(data, name=title or data.name),
            names if names or any(theirs.values()) else None,
            split,
            **given(seed=seed, fold=fold, sweep=grid, ranking=ranking, n=n, relevant=relevant),
            aim=listed(*aims) if aims else None,
            **given(against=against, sources=sources, **theirs, **running),
        )
    resumed = result.recipe["resumed cells"]
    if resumed:
        notice(f"Took {count(resumed, 'cell')} from an interrupted run.")
    if out:
        result.save(out, export)
    m.present(result.report(), form, out)


def _agents(texts: list[str] | None, classes: list[Any]) -> dict[str, Any]:
    """The arguments of `load` that say whose agents are measured."""
    by_name, named = {kind.__name__: kind for kind in classes}, pairs(texts, "--agent")
    for name in named.values():
        if name not in by_name:
            raise unknown("agent class", name, by_name, "Name its file with --script.")
    return {
        "agents": {role: by_name[name] for role, name in named.items()} or None,
        "plugins": classes,
    }


def _is_typed(ctx: Context, parameter: str) -> bool:
    source = ctx.get_parameter_source(parameter)
    return source is not None and source.name == "COMMANDLINE"


def _split(
    folds: int | None,
    by_time: float | None,
    cold: int | None,
    cold_in: str | None,
    own: list[object],
) -> "Split | None":
    """None leaves it to the data, which may have folds of its `own`."""
    from ..evaluation import ByTime, ColdStart, KFold

    splits: list[Split] = [] if by_time is None else [ByTime(by_time)]
    if cold is not None or cold_in is not None:
        splits.append(ColdStart(**given(given=cold, domain=cold_in, folds=folds)))
    elif folds is not None:
        splits.append(KFold(folds))
    if len(splits) + sum(map(bool, own)) > 1:
        raise InputError(
            "Choose one split: --folds, --fold-column, --test, --by-time or --cold-start."
        )
    return splits[0] if splits else None


def repeat(
    scenario: Annotated[str, argument("SCENARIO", "A bundled scenario, or your script's file.")],
    parameters: o.Parameters = None,
    seed: o.Seed = 0,
    seeds: Annotated[
        int, option("--seeds", help="How many seeds, from --seed on.", metavar="N", min=1)
    ] = 10,
    sweep: m.Sweep = None,
    against: Annotated[
        list[str] | None,
        option("--against", help="Test each arm against this one, by seed.", metavar="NAME=A"),
    ] = None,
    higher: Annotated[
        list[str] | None,
        option("--higher", help="Your own figures of which more is better.", metavar="A,B,C"),
    ] = None,
    lower: Annotated[
        list[str] | None,
        option("--lower", help="Your own figures of which less is better.", metavar="A,B,C"),
    ] = None,
    form: m.Format = "table",
    out: m.Out = None,
    title: m.Title = None,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Run a scenario over many seeds, and compare the arms of a sweep.

    A sweep can name the scenario's parameters, the settings, method, and a method's parameters.
    """
    with loading():
        from ..evaluation import repeat

    plugins(scripts)
    trace_into(scenario)
    with m.experiment(jobs, cluster, "Repeating") as running:
        report = repeat(
            scenario,
            range(seed, seed + seeds),
            settings=pairs(changes, "--set"),
            parameters=pairs(parameters, "-p"),
            sweep=m.swept(sweep),
            against=pairs(against, "--against"),
            higher=listed(*higher or ()),
            lower=listed(*lower or ()),
            title=title,
            **running,
        )
    resumed = report.about["resumed runs"]
    if resumed:
        notice(f"Took {count(resumed, 'run')} from an interrupted experiment.")
    if out:
        report.save(out)
    m.present(report, form, out)
