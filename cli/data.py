"""The commands that put data into a world, and take it out."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument

from ..domains.errors import InputError, count
from . import options as o
from .options import given, option, pairs, world
from .output import notice, progress, show, show_csv


def import_(
    db: o.Db,
    ratings: Annotated[
        Path | None,
        Argument(help="A table of user, domain, item, rating[, time].", show_default=False),
    ] = None,
    items: Annotated[Path | None, option("--items", help="A catalogue.", metavar="FILE")] = None,
    trust: Annotated[
        Path | None, option("--trust", help="Stated trust: user, other[, weight].", metavar="FILE")
    ] = None,
    scale: o.Scale = None,
    domain: o.Domain = None,
    columns: o.Columns = None,
    rename: o.Map = None,
    context: Annotated[
        str, option("--context", help="Columns of the ratings that are context.", metavar="A,B,C")
    ] = "",
    cost_for: Annotated[
        float,
        option("--cost-for", help="The catalogue's costs are for N people.", metavar="N", min=1),
    ] = 1,
    encoding: o.Encoding = "utf-8-sig",
    dates: o.Dates = None,
    decimal: Annotated[
        Literal[".", ","] | None,
        option("--decimal", help="The decimal mark of costs such as 1.200."),
    ] = None,
    sheet: o.Sheet = None,
    changes: o.Set = None,
    scripts: o.Scripts = None,
) -> None:
    """Import ratings, a catalogue or stated trust, all or nothing.

    Files may be CSV or other delimited text, gzip, Excel or Parquet. --columns, --map and --sheet
    describe the first of them.
    """
    if not (ratings or items or trust):
        raise InputError("Name something to import: a ratings file, --items FILE or --trust FILE.")
    # An existing world's settings change only once the files have been read.
    at_once = None if db.exists() else changes
    with world(db, at_once, scripts, "create") as sim, progress("Importing", unknown=True):
        from ..storage.grid import NoHeader, Options
        from ..storage.tables import read_places, read_ratings, read_statements

        settings = sim.settings.changed(pairs(changes, "--set") | given(scale=scale))
        later = Options(domain=domain, encoding=encoding, dates=dates, decimal=decimal)
        first = replace(later, columns=columns, rename=pairs(rename, "--map"), sheet=sheet)
        tags = [name.strip() for name in context.split(",") if name.strip()]
        rated = ratings and read_ratings(ratings, settings.scale, settings.timezone, first, tags)
        try:
            places = items and read_places(items, later if ratings else first, cost_for)
            stated = trust and read_statements(trust, later if ratings or items else first)
        except NoHeader as error:
            if not (ratings or (items and trust)):
                raise
            advice = "Those options describe only the first file, so import this one by itself."
            raise InputError(f"{error} {advice}") from None
        sim.configure(**pairs(changes, "--set"))
        summary = sim.import_rows(rated, places, stated, settings.scale)
    _say(summary)


def _say(text: object) -> None:
    from ..inspector.text import lines

    print(lines(text))


def join(
    user: str,
    db: o.Db,
    near: o.Near = None,
    within: o.Within = None,
    at: o.At = None,
    budget: o.Budget = None,
    clear: Annotated[bool, option("--clear", help="Forget the standing context first.")] = False,
    changes: o.Set = None,
    scripts: o.Scripts = None,
) -> None:
    """Let a user join, or change the context that fills in what their queries leave out."""
    context = {"near": near, "within_km": within, "at": at, "budget": budget}
    with world(db, changes, scripts, "create") as sim:
        verb = "is here" if sim.is_present(user) else "has joined"
        sim.join(user, **(context if clear else given(**context)))
        standing = str(sim.run.system.context_of(user.strip()))
    _say(f"{user} {verb}" + (f", and looks for places {standing}." if standing else "."))


def rate(
    user: str,
    domain: str,
    item: str,
    rating: str,
    db: o.Db,
    tags: Annotated[
        list[str] | None,
        option("--tag", help="The context of the visit: weather=rain.", metavar="TAG"),
    ] = None,
    changes: o.Set = None,
    scripts: o.Scripts = None,
) -> None:
    """Store a rating. It counts in the very next answer."""
    with world(db, changes, scripts) as sim:
        known = sim.world.domains.get(domain)
        new = known is None or item not in known.items
        before = known and known.rating(user, item)
        sim.rate(user, domain, item, rating, tags)
    if new:
        notice(f"{item} is a new item, in {domain if known else 'the new sub-domain ' + domain}.")
    _say(
        f"{user} rated {item} {rating}" + ("." if before is None else f", in place of {before:g}.")
    )


def refresh(db: o.Db, changes: o.Set = None, scripts: o.Scripts = None) -> None:
    """Recompute webs of trust, foes and correlations now, where ratings have changed."""
    from ..storage.log import Log

    with world(db, None, scripts) as sim, progress("Refreshing", unknown=True):
        first = sim.run.system.platform.conversations + 1
        sim.configure(**pairs(changes, "--set"))
        sim.refresh()
        sim.run.commit()
        log = Log(sim.run.repository)
        since = list(range(first, sim.run.system.platform.conversations + 1))
        rows = list(log.rows(log.where(conversation=since))) if since else []
    news = [f"{row.sender}: {row.summary}" for row in rows if row.kind == "EdgesChanged"]
    done = f"Refreshed, in {count(len(rows), 'message')}."
    _say("\n".join([*news, done]) if rows else "Nothing has changed since the last refresh.")


def export(
    db: o.AnyDb = None,
    history: Annotated[bool, option("--history", help="Every rating and retraction.")] = False,
    graph: Annotated[
        Path | None,
        option(
            "--graph",
            help="Write the webs of trust and foes to a .csv or .graphml file.",
            metavar="FILE",
        ),
    ] = None,
    scripts: o.Scripts = None,
) -> None:
    """Print the current ratings as CSV that `import` reads back."""
    if graph:
        if graph.exists():
            raise InputError(f"{graph} already exists. Choose another name.")
        with world(db, None, scripts, "read") as sim:
            return sim.export_trust(graph)
    from ..storage.log import Log
    from ..storage.repository import Repository

    with Repository.read(o.existing(db)) as repository:
        rows = repository.history() if history else repository.current_ratings()
        unused = [
            name
            for name, blank in (("time", rows["time"].isna()), ("tags", rows["tags"] == ""))
            if blank.all()
        ]
        return show_csv(Log(repository).dated(rows, "time").drop(columns=unused))


def settings(
    db: Annotated[Path | None, option("--db", help="Show this world's.", metavar="FILE")] = None,
) -> None:
    """List the settings that --set can change."""
    from ..domains.settings import Settings
    from ..inspector.text import table
    from ..storage.repository import Repository

    values = Settings()
    if db:
        with Repository.read(db) as repository:
            values = Settings(**repository.fact("settings"))
    rows = [(name, str(value), Settings.model_fields[name].description) for name, value in values]
    show(table(["setting", "value", "meaning"], rows))
