"""The commands that ask for recommendations and predictions."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from ..domains.errors import InputError
from . import options as o
from .evaluate import Cluster, Jobs
from .options import given, option, pairs, world
from .output import notice, progress, show, show_csv, show_json


def recommend(
    user: Annotated[str | None, Argument(show_default=False)] = None,
    domain: Annotated[
        str | None, option("--domain", help="The sub-domain.", metavar="NAME")
    ] = None,
    n: Annotated[
        int, option("-n", help="The length of the list.", metavar="N", show_default=True)
    ] = 10,
    method: o.MethodName = None,
    near: o.Near = None,
    within: o.Within = None,
    at: o.At = None,
    budget: o.Budget = None,
    tags: Annotated[
        list[str] | None, option("--tag", help="The circumstances: weather=rain.", metavar="TAG")
    ] = None,
    as_json: o.Json = False,
    queries: Annotated[
        Path | None,
        option(
            "--for",
            help="Print CSV lists for a table of user, domain. Logs nothing.",
            metavar="FILE",
        ),
    ] = None,
    columns: o.Columns = None,
    rename: o.Map = None,
    encoding: o.Encoding = "utf-8-sig",
    sheet: o.Sheet = None,
    db: o.AnyDb = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Ask the agents for a user's top-n list."""
    context = given(near=near, within_km=within, at=at, budget=budget, tags=tags or None)
    if (user is None) == (queries is None):
        raise InputError("Name either a user or --for FILE.")
    if queries:
        if context or as_json:
            raise InputError("--for prints CSV, within each user's standing context; see `join`.")
        reading = given(domain=domain, columns=columns, encoding=encoding, sheet=sheet)
        with world(db, changes, scripts, "read") as sim, progress("Recommending") as report:
            lists = sim.recommend_many(
                queries, n, method, report, rename=pairs(rename, "--map"), **reading
            )
            if strangers := sorted(set(lists["user"]) - set(sim.world.users.ids)):
                notice(
                    f"{len(strangers):,} unknown, such as {strangers[0]!r}, got a newcomer's list."
                )
        return show_csv(lists[["user", "domain", "rank", "item", "prediction"]])
    with world(db, None, scripts) as sim:
        if domain is None and len(sim.domains) != 1:
            raise InputError(
                f"Name the sub-domain with --domain: {', '.join(sim.domains) or 'none yet'}."
            )
        before = dict(sim.settings)
        try:
            sim.configure(**pairs(changes, "--set"))
            answer = sim.recommend(user, domain or sim.domains[0], n, method, **context)
        finally:
            sim.configure(**before)
    if as_json:
        return show_json(answer.to_dict())
    from ..inspector.text import answer_table

    show(answer_table(answer))
    return notice(f"See how: tourtrust log --db {sim.path} --conversation {answer.conversation}")


def predict(
    file: Annotated[Path, Argument(help="A table of user, domain, item.", show_default=False)],
    method: o.MethodName = None,
    domain: o.Domain = None,
    columns: o.Columns = None,
    rename: o.Map = None,
    encoding: o.Encoding = "utf-8-sig",
    sheet: o.Sheet = None,
    db: o.AnyDb = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
) -> None:
    """Predict ratings in bulk, as CSV in the same order. Logs nothing."""
    from ..evaluation import predict

    reading = given(domain=domain, columns=columns, encoding=encoding, sheet=sheet)
    with world(db, changes, scripts, "read") as sim, progress("Predicting") as report:
        reading |= given(rename=pairs(rename, "--map"), jobs=jobs, cluster=cluster)
        predictions = predict(sim, file, method, progress=report, **reading)
    show_csv(predictions)


def saved(
    user: Annotated[str | None, Argument(show_default=False)] = None,
    domain: Annotated[
        str | None, option("--domain", help="Only this sub-domain's.", metavar="NAME")
    ] = None,
    db: o.AnyDb = None,
    scripts: o.Scripts = None,
) -> None:
    """Print the saved lists as CSV. `current` is 0 once anything has changed since."""
    with world(db, None, scripts, "read") as sim:
        show_csv(sim.saved_lists(user, domain))


def suspects(db: o.AnyDb = None, scripts: o.Scripts = None) -> None:
    """Rank every account by how fake it looks, as CSV. From 0.5 on, `adaptive` ignores it."""
    with world(db, None, scripts, "read") as sim:
        show_csv(sim.suspects())
