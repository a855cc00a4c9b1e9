"""The experiments of the two papers, with a control beside their methods."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.settings import Settings
from ..storage.files.reader import Options
from ..storage.files.tables import read_ratings
from .charts import Plot, chart
from .data import Dataset, load
from .experiment import evaluate
from .metrics import BETTER, NAMES
from .plots import OVER_USERS
from .report import Report
from .results import Evaluation
from .splits import ColdStart

CONTROL = "everyone"
TDCDCARS = ("cf", "cdcars", "tcdcars", "tdcdcars", CONTROL)
# The paper does not say whether its comparators chose their neighbours per user or per item.
TDR = {
    "tdr": "tdr",
    "Zhao-UCF": "cf:neighbours_per=user",
    "odonovan per user": "odonovan:neighbours_per=user",
    "tsf per user": "tsf:neighbours_per=user",
    **{name: name for name in ("cf", "odonovan", "tsf", CONTROL)},
}
_LIST_METRICS = ("precision", "recall", "f_measure")


def simulated_delhi(seed: int = 0) -> Dataset:
    from ..scenarios import Delhi, Simulation

    with Simulation(seed=seed) as sim:
        Delhi(sim)
        return replace(load(sim), name="Delhi")


def movielens(folder: str | Path) -> Dataset:
    """MovieLens 100K as GroupLens ships it, with its genres as tags and its folds u1 to u5.

    Args:
        folder: The folder that holds `u.data` and `u.item`.
    """
    files = [Path(folder, name).expanduser() for name in ("u.data", "u.item")]
    if not all(path.is_file() for path in files):
        raise InputError(f"{folder} is not the MovieLens 100K folder, with u.data and u.item.")
    base = Settings()
    options = Options("user,item,rating,time", domain="movie")
    ratings = read_ratings(files[0], base.scale, base.timezone, options).frame
    ratings["fold"] = np.arange(len(ratings)) * 5 // len(ratings) + 1
    ratings["time"] = pd.to_datetime(ratings["time"], unit="ms", utc=True)
    films = [line.split("|") for line in files[1].read_text("latin-1").split("\n") if line.strip()]
    if not films or any(len(film) < 6 for film in films):
        raise InputError(
            f"{files[1]} does not hold an id, four facts and genre flags on each line."
        )
    # The first flag is for an unknown genre.
    genres = [";".join(f"genre {at}" for at, on in enumerate(f[6:], 1) if on == "1") for f in films]
    items = pd.DataFrame({"domain": "movie", "item": [film[0] for film in films], "tags": genres})
    return replace(load(ratings, items=items, fold_column="fold"), name="MovieLens 100K")


def _gaps(
    result: Evaluation, pairs: Sequence[tuple[str, str]], metrics: Sequence[str]
) -> pd.DataFrame:
    """The paired differences of some methods from others."""
    gaps = pd.concat(
        [result.compare(b).query("method == @a", local_dict={"a": a}) for a, b in pairs]
    )
    return gaps[gaps["metric"].isin(metrics)].reset_index(drop=True)


def reproduce_tdcdcars(data: Dataset | None = None, seed: int = 0, **options: Any) -> Report:
    """Tables 1 and 2 and Figures 4 and 5 of Richa and Bedi (2021).

    Args:
        data: Ratings in at least two sub-domains. The default is a simulated Delhi.
        seed: The seed of the split, and of the simulated city.
        **options: Passed to `evaluate`, such as `split`, `ranking` or `jobs`.

    Returns:
        The tables and the figures.
    """
    data = data or simulated_delhi(seed)
    if data.ratings["domain"].nunique() < 2:
        raise InputError(f"The paper compares across sub-domains, and {data.name} has only one.")
    result = evaluate(data, TDCDCARS, seed=seed, sources=True, **options)
    if "precision" not in result.table():
        raise InputError("Table 2 needs a ranking protocol, and some relevant test ratings.")
    panels = {metric: result.panel(metric) for metric in ("mae", "coverage", *_LIST_METRICS)}
    lists = [result.table(d).reindex(columns=_LIST_METRICS) for d in result.domains]
    second = pd.concat(lists, keys=result.domains, names=["domain"]).rename(columns=NAMES)
    steps = [*zip(TDCDCARS[1:4], TDCDCARS, strict=False), ("tdcdcars", "cf"), ("tdcdcars", CONTROL)]
    gaps = _gaps(result, steps, list(panels))
    overall = gaps[gaps["domain"] == result.domains[0]].drop(columns="domain")
    tables = {
        "Table 1. MAE": panels["mae"].table.T.reset_index(allow_duplicates=True),
        "Table 2. Precision, recall and F-measure": second.reset_index(),
        "Share of the test ratings covered": panels["coverage"].table.T.reset_index(
            allow_duplicates=True
        ),
        "What each step changes, paired by user": overall.replace({"metric": NAMES}),
        "What the predictions rest on": result.sources.reset_index(),
    }
    return Report(
        f"The TDCDCARS experiments on {data.title}",
        [f"Lists: {result.ranking}.", f"{CONTROL} is a control, in which all raters vote equally."],
        tables,
        result.about,
        {"metrics": result.metrics, "comparison": gaps, "sources": result.sources.reset_index()},
        {
            "figure-4": result.chart("mae", "coverage", title=f"Figure 4 on {data.title}"),
            "figure-5": result.chart(*_LIST_METRICS, title=f"Figure 5 on {data.title}"),
        },
    )


def reproduce_tdr(
    data: Dataset,
    neighbours: Sequence[int] = (10, 30, 50, 70, 90),
    cold_users: Sequence[int] = (50, 100, 150, 200, 250),
    given: int = 5,
    fold: str | int | None = None,
    **options: Any,
) -> Report:
    """Figures 3 to 6 of the trust-delivery paper.

    The paper's text gives neither axis, nor what makes a user cold, so these are parameters.

    Args:
        data: The ratings. The paper's are what `movielens` returns.
        neighbours: The numbers of neighbours along the axis of Figures 3, 5 and 6.
        cold_users: The numbers of cold-start users along the axis of Figure 4.
        given: How many ratings a cold-start user keeps.
        fold: The name of the only fold to run for Figures 3, 5 and 6.
        **options: Passed to `evaluate`, such as `seed` or `jobs`.

    Returns:
        The figures, and a table for each.
    """
    # What can be refused is tried before the long sweep.
    sweep = {"neighbours": [data.settings_with({"neighbours": k}).neighbours for k in neighbours]}
    sources = evaluate(data, "tdr", fold=fold, ranking=None, sources=True, **options).sources
    colds = {
        users: evaluate(data, TDR, ColdStart(given, users=users), ranking=None, **options)
        for users in sorted(cold_users, reverse=True)
    }
    swept = evaluate(data, TDR, fold=fold, sweep=sweep, ranking="test", **options)

    def of_cold(frames: dict[int, pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(frames, names=["cold_users"]).reset_index(0)

    cold = of_cold({users: result.metrics for users, result in colds.items()})

    def cold_plot(metric: str) -> Plot:
        rows = cold[(cold["metric"] == metric) & (cold["domain"] == swept.domains[0])]
        margin = np.maximum(rows["high"] - rows["value"], rows["value"] - rows["low"])
        rows, axis = rows.assign(margin=margin, p=np.nan), rows["cold_users"]
        series = rows["method"].to_numpy()
        return Plot.of(
            NAMES[metric], rows, axis.rename("cold-start users"), series, better=BETTER[metric]
        )

    figures = {3: ["mae", "coverage"], 4: ["mae", "coverage"], 5: ["precision", "recall"]}
    figures[6] = ["f_measure"]
    tables, charts = {}, {}
    for number, metrics in figures.items():
        title = f"Figure {number} on {data.title}"
        if number == 4:
            plots = [cold_plot(metric) for metric in metrics]
            frames, drawn = [plot.values for plot in plots], chart(plots, title, OVER_USERS)
        else:
            frames = [swept.panel(metric).table for metric in metrics]
            drawn = swept.chart(*metrics, title=title)
        charts[f"figure-{number}"] = drawn
        for metric, frame in zip(metrics, frames, strict=True):
            tables[f"Figure {number}. {NAMES[metric]}"] = frame.reset_index()
    pairs = [("tdr", other) for other in TDR if other != "tdr"]
    return Report(
        f"The TDR experiments on {data.title}",
        [
            f"Lists: {swept.ranking}. A cold-start user is given {given} ratings.",
            "Zhao-UCF is cf with its neighbours chosen once per user, and not for each item. "
            f"{CONTROL} is a control, in which all raters vote equally.",
        ],
        tables | {"What the predictions rest on": sources.reset_index()},
        swept.about | {"cold start": [result.recipe["split"] for result in colds.values()]},
        {
            "metrics": swept.metrics,
            "comparison": _gaps(swept, pairs, list(NAMES)),
            "cold-start": cold,
            "cold-start-comparison": of_cold(
                {n: _gaps(r, pairs, list(NAMES)) for n, r in colds.items()}
            ),
        },
        charts,
    )
