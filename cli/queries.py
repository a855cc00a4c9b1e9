"""The commands that ask for recommendations and predictions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context

from ..common.errors import InputError, count
from . import options as o
from .loading import loading
from .options import argument, option
from .output import command, notice, progress, show, show_csv, show_json
from .worlds import world

if TYPE_CHECKING:
    import pandas as pd

    from ..scenarios import Simulation


def recommend(
    ctx: Context,
    user: Annotated[str | None, argument("USER", "A user's id.")] = None,
    domain: Annotated[
        str | None, option("--domain", help="The sub-domain.", metavar="NAME")
    ] = None,
    n: o.Length = 10,
    method: o.MethodName = None,
    near: o.Near = None,
    within: o.Within = None,
    at: o.At = None,
    budget: o.Budget = None,
    tags: o.Tags = None,
    likes: o.Likes = None,
    avoids: o.Avoids = None,
    only: o.Only = None,
    aim: o.Aim = None,
    anonymous: o.Anonymous = False,
    as_json: o.Json = False,
    queries: Annotated[
        Path | None,
        option(
            "--for",
            help="In place of a user: print CSV for a table of user, domain. Logs nothing.",
            metavar="FILE",
        ),
    ] = None,
    columns: o.Columns = None,
    rename: o.Map = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    db: o.AnyDb = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Ask the agents for a user's top-n list, and save it."""
    if (user is not None or anonymous) == (queries is not None):
        raise InputError("Name either a user, or --anonymous, or --for FILE.")
    if queries:
        o.refuse(ctx, ["--json"], "does not go with --for, which prints CSV.")
        o.refuse(ctx, o.CONTEXT, "does not go with --for, which uses the contexts set by `join`.")
        reading = o.reading(rename, domain=domain, columns=columns, encoding=encoding, sheet=sheet)
        with world(db, changes, scripts, "read") as sim, progress("Recommending") as report:
            lists = sim.recommend_many(queries, n, method, report, aim=aim, **reading)
            _mention_strangers(sim, lists)
        chances = lists["score"].where(lists["prediction"].isna())
        lists = lists[["user", "domain", "rank", "item", "prediction"]]
        return show_csv(lists.assign(chance=chances) if chances.notna().any() else lists)
    o.refuse(ctx, ["--columns", "--map", "--encoding", "--sheet"], "describes the file of --for.")
    with world(db, changes, scripts, "ask") as sim:
        if domain is None and len(sim.domains) != 1:
            known = ", ".join(sim.domains) or "none yet"
            raise InputError(f"Name the sub-domain with --domain: {known}.")
        context = o.wishes(
            near, within, at, budget, tags=tags, likes=likes, avoids=avoids, only=only
        )
        answer = sim.recommend(
            user, domain or sim.domains[0], n, method, aim=aim, anonymous=anonymous, **context
        )
    if as_json:
        return show_json(answer.to_dict())
    from ..inspector.text import answer_table

    show(answer_table(answer))
    how = command("log", "--db", sim.path, "--conversation", answer.conversation)
    return notice(f"See how: {how}")


def _mention_strangers(sim: "Simulation", rows: "pd.DataFrame") -> None:
    strangers = [user for user in rows["user"].unique() if user not in sim.world.users]
    if strangers:
        who = count(len(strangers), "unknown user")
        notice(f"Answered as for a newcomer: {who}, such as {strangers[0]!r}.")


def predict(
    file: Annotated[Path, argument("FILE", "A table of user, domain, item.")],
    method: o.MethodName = None,
    jobs: o.Jobs = None,
    cluster: o.Cluster = None,
    domain: o.Domain = None,
    columns: o.Columns = None,
    rename: o.Map = None,
    encoding: o.Encoding = None,
    sheet: o.Sheet = None,
    db: o.AnyDb = None,
    changes: o.SetOnce = None,
    scripts: o.Scripts = None,
) -> None:
    """Predict ratings in bulk, as CSV in the same order. Logs nothing."""
    with loading():
        from ..evaluation import predict

    reading = o.reading(rename, domain=domain, columns=columns, encoding=encoding, sheet=sheet)
    with world(db, changes, scripts, "read") as sim, progress("Predicting") as report:
        rows = predict(sim, file, method, jobs=jobs, cluster=cluster, progress=report, **reading)
        _mention_strangers(sim, rows)
    show_csv(rows.drop(columns="tags", errors="ignore"))


def saved(
    user: Annotated[str | None, argument("USER", "Only this user's.")] = None,
    domain: Annotated[
        str | None, option("--domain", help="Only this sub-domain's.", metavar="NAME")
    ] = None,
    db: o.AnyDb = None,
    scripts: o.Scripts = None,
) -> None:
    """Print the saved lists as CSV. `current` is 0 once anything has changed since."""
    with world(db, None, scripts, "read") as sim:
        show_csv(sim.saved_lists(user, domain and sim.world.domain(domain).name))
