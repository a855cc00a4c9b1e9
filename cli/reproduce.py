"""The commands that repeat the papers' experiments."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from ..domains.errors import InputError
from . import evaluate as e
from . import options as o
from .options import given, option

app = typer.Typer(
    help="Make a paper's tables and figures.", no_args_is_help=True, rich_markup_mode=None
)


def _folder(out: Path | None, paper: str) -> Path:
    return out or Path(f"runs/{paper}-{datetime.now():%m%d-%H%M%S}")


def _numbers(text: str | None, flag: str) -> list[int] | None:
    try:
        return None if text is None else [int(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"{flag} takes whole numbers, as in 10,20,30, not {text!r}.") from None


@app.command()
def tdcdcars(
    ratings: Annotated[
        Path | None,
        Argument(
            help="Ratings in several sub-domains. Default: the simulated Delhi.", show_default=False
        ),
    ] = None,
    fold_column: e.FoldColumn = None,
    fold: e.OnlyFold = None,
    ranking: e.Protocol = None,
    seed: o.Seed = 0,
    out: e.Out = None,
    form: e.Format = "table",
    jobs: e.Jobs = None,
    cluster: e.Cluster = None,
    columns: o.Columns = None,
    rename: o.Map = None,
    scale: o.Scale = None,
    encoding: o.Encoding = "utf-8-sig",
    changes: o.SetOnce = None,
) -> None:
    """Tables 1 and 2 and Figures 4 and 5 of the trust and distrust paper."""
    from ..evaluation import reproduce_tdcdcars

    reading = given(fold_column=fold_column, columns=columns)
    if not ratings and (reading or scale or rename):
        raise InputError("Name the ratings file that these options describe.")
    with e.experiment(out := _folder(out, "tdcdcars")) as running:
        data = ratings and e.loaded(ratings, changes, scale, rename, encoding=encoding, **reading)
        more = given(fold=fold, ranking=ranking, jobs=jobs, cluster=cluster, **running)
        report = reproduce_tdcdcars(data, seed, settings=o.pairs(changes, "--set"), **more)
    e.present(report, form, out)


@app.command()
def tdr(
    folder: Annotated[Path, Argument(help="MovieLens 100K, unzipped.", show_default=False)],
    neighbours: Annotated[
        str | None, option("--neighbours", help="Default: 10,30,50,70,90.", metavar="A,B,C")
    ] = None,
    cold_users: Annotated[
        str | None, option("--cold-users", help="Default: 50,100,150,200,250.", metavar="A,B,C")
    ] = None,
    kept: Annotated[
        int, option("--given", help="The ratings that a cold user keeps. Default: 5.", metavar="N")
    ] = 5,
    fold: e.OnlyFold = None,
    out: e.Out = None,
    form: e.Format = "table",
    seed: o.Seed = 0,
    changes: o.SetOnce = None,
    jobs: e.Jobs = None,
    cluster: e.Cluster = None,
) -> None:
    """Figures 3 to 6 of the trust-delivery paper."""
    from ..evaluation import movielens, reproduce_tdr

    axes = given(
        neighbours=_numbers(neighbours, "--neighbours"),
        cold_users=_numbers(cold_users, "--cold-users"),
    )
    with e.experiment(out := _folder(out, "tdr")) as running:
        more = given(given=kept, fold=fold, seed=seed, jobs=jobs, cluster=cluster, **running)
        report = reproduce_tdr(
            movielens(folder), settings=o.pairs(changes, "--set"), **axes, **more
        )
    e.present(report, form, out)
