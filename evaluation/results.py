"""What an experiment found."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common.errors import InputError, refuse_unknown, unknown
from ..storage.files.spreadsheet import write_csv
from .cells import Outcome, Ranking, has_rivals
from .charts import Charts
from .data import KEY, Dataset
from .findings import Findings, Run
from .metrics import IN_STARS
from .plots import CHARTED, chart_of, plot_of
from .report import Report, new_folder, versions
from .splits import Fold
from .write_up import difference_table, key_to_marks, metric_tables, notes_on

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..scenarios.charts import Panel


@dataclass(repr=False, eq=False)
class Evaluation:
    """What `evaluate` found. Each table has a column for the method and for each swept setting.

    Tables with figures of lists also have a column `aim`, which is empty for methods without aims.

    Attributes:
        data: The data, with the settings that were used.
        folds: How its ratings were divided.
        runs: What each method gave at each point of the sweep.
        ranking: How lists were drawn and judged, or None if there are none.
        against: The label of the method that the report compares the others with.
        recipe: The methods, the split and the seed.
    """

    data: Dataset
    folds: list[Fold]
    runs: list[Run]
    ranking: Ranking | None
    against: str | None
    recipe: dict[str, Any]

    @property
    def keys(self) -> list[str]:
        """The columns that tell runs apart: `method`, and then the swept settings."""
        return self._findings.keys

    @cached_property
    def _findings(self) -> Findings:
        return Findings(self.data, self.folds, self.runs, self.ranking)

    @property
    def domains(self) -> list[str]:
        """The name of the total, `all`, and then the tested sub-domains if there are several."""
        return self._findings.domains

    @cached_property
    def metrics(self) -> pd.DataFrame:
        """A row for each `domain` and `metric`: `value`, and a 95% interval, `low` to `high`."""
        rows = [
            (
                *run.labels.values(),
                *key,
                each.value,
                *each.interval,
                each.users,
                self._findings.aim(run, *key),
            )
            for run, pooled in zip(self.runs, self._findings.pooled, strict=True)
            for key, each in self._findings.own(run, pooled).items()
        ]
        columns = [*self.keys, "domain", "metric", "value", "low", "high", "users", "aim"]
        frame, (lo, hi) = pd.DataFrame(rows, columns=columns), self.data.settings.scale
        stars, unbounded = frame["metric"].isin(IN_STARS), frame["metric"].str.match("mae|rmse|nov")
        least, most = np.where(stars, lo, 0), np.select([stars, unbounded], [hi, np.inf], 1)
        return frame.assign(low=frame["low"].clip(lower=least), high=frame["high"].clip(upper=most))

    def by_fold(self) -> pd.DataFrame:
        """Each metric's `value` in each `fold`."""
        rows = [
            (*run.labels.values(), fold.name, *key, found.value, self._findings.aim(run, *key))
            for run in self.runs
            for at, fold in enumerate(self.folds)
            for key, found in self._findings.own(run, self._findings.estimates(run, [at])).items()
        ]
        return pd.DataFrame(rows, columns=[*self.keys, "fold", "domain", "metric", "value", "aim"])

    def table(self, domain: str | None = None) -> pd.DataFrame:
        """A row for each method and swept value, and a column for each metric.

        With several aims there is a row for each, and `aim` is the last level of the index.

        Args:
            domain: One sub-domain. By default, the figures are over all.
        """
        domain = domain or self.domains[0]
        if domain not in self.domains:
            raise unknown("tested sub-domain", domain, self.domains)
        table = self._findings.table_with_aims(domain)
        has_several = not all(map(self._findings.is_first_aim, self.runs))
        return table if has_several else table.droplevel("aim")

    def compare(self, against: str) -> pd.DataFrame:
        """Each other method's `difference` from one, with its interval and a paired test's `p`.

        Args:
            against: That method's label. If it has several aims, all is compared with the first.
        """
        rows = []
        for run, (base, gaps) in zip(self.runs, self._findings.differences(against), strict=True):
            for key, gap in gaps.items():
                aims = self._findings.aim(run, *key), self._findings.aim(base, *key)
                figures = gap.value, *gap.interval, gap.p
                rows.append((*run.labels.values(), against, *key, *figures, *aims))
        columns = ["against", "domain", "metric", "difference", "low", "high", "p"]
        return pd.DataFrame(rows, columns=[*self.keys, *columns, "aim", "against_aim"])

    def _stacked(self, part: str) -> Iterable[tuple[dict[str, Any], pd.DataFrame, Outcome]]:
        has_aim = part in ("lists", "order")
        for run in self.runs if has_aim else filter(self._findings.is_first_aim, self.runs):
            for fold, test, outcome in zip(
                self.folds, self._findings.tests, run.outcomes, strict=True
            ):
                if part in outcome:
                    aims = {name: run.aim_in(name) for name in test["domain"].unique()}
                    labelled = test.assign(aim=test["domain"].astype(object).map(aims))
                    yield run.labels | {"fold": fold.name}, labelled, outcome

    def _joined(self, frames: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
        columns = [*self.keys, "fold", *columns]
        return pd.concat(frames or [pd.DataFrame(columns=columns)], ignore_index=True)[columns]

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each test rating, with its `fold`, `prediction` and `covered`."""
        frames = [
            test.assign(**labels, prediction=outcome["prediction"], covered=outcome["covered"])
            for labels, test, outcome in self._stacked("prediction")
        ]
        return self._joined(frames, [*KEY, "rating", "prediction", "covered"])

    @cached_property
    def lists(self) -> pd.DataFrame:
        """Each top-n list, a row an item."""
        frames = []
        for labels, test, outcome in self._stacked("lists"):
            query, rank, item = (outcome["lists"][name] for name in ("query", "rank", "item"))
            frames.append(test.iloc[query].assign(**labels, rank=rank, item=item))
        return self._joined(frames, ["user", "domain", "rank", "item", "aim"])

    @cached_property
    def orders(self) -> pd.DataFrame:
        """What enjoyment rests on: each test rating's `rank` among the user's own, if several."""
        frames = [
            test.assign(**labels, rank=outcome["order"])[has_rivals(test)]
            for labels, test, outcome in self._stacked("order")
        ]
        return self._joined(frames, [*KEY, "rating", "rank", "aim"])

    @property
    def seconds(self) -> pd.DataFrame:
        """How long each cell took to train and to predict."""
        cells = self._stacked("seconds")
        return pd.DataFrame([labels | {"seconds": found["seconds"]} for labels, _, found in cells])

    @property
    def sources(self) -> pd.DataFrame:
        """The share of the test predictions that rests on each kind of vote, and on `no vote`."""
        size = sum(map(len, self._findings.tests))
        runs = [run for run in self.runs if "sources" in run.outcomes[0]]
        runs = list(filter(self._findings.is_first_aim, runs))
        if not runs:
            raise InputError("Ask for the sources when evaluating: sources=True.")
        totals = [sum((Counter(o["sources"]) for o in run.outcomes), Counter()) for run in runs]
        shares = pd.DataFrame(map(dict, totals)).fillna(0) / size
        shares["no vote"] = (1 - shares.sum(axis=1)).clip(lower=0)
        return pd.DataFrame([run.labels for run in runs]).join(shares).set_index(self.keys)

    @property
    def about(self) -> dict[str, Any]:
        """What it takes to repeat the experiment."""
        data = self.data
        return {
            "data": data.name,
            "simulated": data.simulated,
            "data hash": data.hash,
            "ratings": len(data.ratings),
            "test ratings": {fold.name: int(fold.test.sum()) for fold in self.folds},
            "agents": {name: kind.__name__ for name, kind in data.agents.items()},
            **self.recipe,
            "sweep": {k: list(dict.fromkeys(r.point[k] for r in self.runs)) for k in self.keys[1:]},
            "ranking": self.ranking and self.ranking._asdict(),
            "settings": data.settings.model_dump(),
            "versions": versions(),
        }

    def panel(self, metric: str) -> "Panel":
        """Lines along the first swept setting or, with no sweep, bars for each sub-domain.

        Args:
            metric: One of the columns of `table`, such as `mae`.
        """
        from ..scenarios.charts import Panel

        plot = plot_of(self._findings, metric, self.against, by_method=False)
        return Panel(plot.values, plot.title, bars=plot.values.index.dtype.kind not in "if")

    def chart(self, *metrics: str, title: str | None = None) -> "Figure":
        """A Matplotlib figure of some metrics, with their intervals.

        Args:
            *metrics: Columns of `table`. By default, the main ones.
            title: By default, the name of the data.
        """
        measured = [str(metric) for metric in self.table()]
        refuse_unknown("measured metric", metrics, measured)
        shown = metrics or [metric for metric in measured if metric in CHARTED]
        return chart_of(self._findings, shown, self.against, title or self.data.title)

    def report(self) -> Report:
        """The tables as people read them and, as its `details`, at full precision."""
        findings, details = self._findings, {"metrics": self.metrics}
        tables, marks = metric_tables(findings, self.against)
        if self.against:
            gaps = details["comparison"] = self.compare(self.against)
            heading = f"Difference from {findings.with_aim(self.against)}, paired by user"
            tables[heading] = difference_table(findings, gaps)
        if any(self._stacked("sources")):
            tables["What the predictions rest on"] = self.sources.reset_index()
        notes, charts = notes_on(findings, self.recipe["split"]), Charts(chart=self.chart)
        key = key_to_marks(findings, self.against)
        return Report(self.data.title, notes, tables, self.about, details, charts, marks, key)

    def save(self, folder: str | Path, export: bool = False) -> None:
        """Write the tables and the chart.

        Args:
            folder: A new or empty folder.
            export: Whether to write every prediction, list and split as well.
        """
        folder = new_folder(folder)
        self.report().save(folder)
        if export:
            if not self.data.has_only_visits:
                write_csv(self.predictions, folder / "predictions.csv")
            if self.ranking:
                write_csv(self.lists, folder / "lists.csv")
            self.save_splits(folder / "splits")

    def save_splits(self, folder: str | Path) -> None:
        """Write `train-N.csv` and `test-N.csv` for each fold, for another tool to use.

        If there are visits, `visits-N.csv` holds those that the fold trained on.

        Args:
            folder: A new or empty folder.
        """
        folder, ratings = new_folder(folder), self.data.ratings
        ratings = _as_written(ratings, ["rating", "time", "tags"])
        folder.mkdir(parents=True, exist_ok=True)
        numbered = all(re.fullmatch("[0-9]{1,9}", fold.name) for fold in self.folds)
        for place, fold in enumerate(self.folds, start=1):
            number = fold.name if numbered else place  # any other name might be a path
            write_csv(ratings[~fold.test], folder / f"train-{number}.csv")
            write_csv(ratings[fold.test].assign(fold=fold.name), folder / f"test-{number}.csv")
            visits = self.data.training_visits(np.flatnonzero(~fold.test))
            if visits is not None:
                write_csv(_as_written(visits, ["time", "count"]), folder / f"visits-{number}.csv")

    def __repr__(self) -> str:
        has_aims = any(run.aim for run in self.runs)
        table = self._findings.table_with_aims(self.domains[0]) if has_aims else self.table()
        return f"{self.data.title}\n{table.round(4).to_string()}"


def _as_written(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """The pairs, with those of the columns that hold anything."""
    used = [name for name in columns if (rows[name].notna() & (rows[name] != "")).any()]
    return rows.assign(time=pd.to_datetime(rows["time"], unit="ms", utc=True))[[*KEY, *used]]
