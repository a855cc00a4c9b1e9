"""Each run's estimates of the metrics, pooled over the folds, and how the runs differ."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..common.errors import unknown
from .cells import Outcome, Ranking
from .data import KEY, Dataset
from .marks import STARS_MEAN
from .metrics import NAMES, OF_PREDICTIONS, Audience, Estimate, estimates, parts
from .splits import Fold

Estimates = dict[tuple[str, str], Estimate]
"""By sub-domain and metric."""


class Run(NamedTuple):
    """One method with one aim, at one point of the sweep."""

    method: str
    point: dict[str, Any]
    outcomes: list[Outcome]
    """One for each fold."""
    aim: str = ""
    """The one that was asked for. Empty for a method without aims."""

    def aim_in(self, domain: str | None = None) -> str:
        """The aim that applied, in one sub-domain or in all. With only visits, best is likely."""
        applied = {
            aim
            for outcome in self.outcomes
            for name, aim in outcome.get("aims", {}).items()
            if domain in (None, name)
        }
        return " and ".join(sorted(applied)) or self.aim

    @property
    def labels(self) -> dict[str, Any]:
        point = {k: str(v) if isinstance(v, tuple) else v for k, v in self.point.items()}
        return {"method": self.method, **point}


@dataclass(repr=False, eq=False)
class Findings:
    """What an `Evaluation`'s tables, charts and report are all made from."""

    data: Dataset
    folds: list[Fold]
    runs: list[Run]
    ranking: Ranking | None

    @property
    def keys(self) -> list[str]:
        return list(self.runs[0].labels)

    @cached_property
    def tests(self) -> list[pd.DataFrame]:
        return [self.data.tested(fold.test) for fold in self.folds]

    @cached_property
    def _audiences(self) -> list[Audience | None]:
        data = self.data
        if not self.ranking or self.ranking.among != "unrated":
            return [None] * len(self.folds)
        trains = [np.flatnonzero(~fold.test) for fold in self.folds]
        return [Audience.among(data.ratings.iloc[at], data.training_visits(at)) for at in trains]

    def is_first_aim(self, run: Run) -> bool:
        """A method's aims share their predictions, which are shown with the first."""
        return run is next(other for other in self.runs if other.labels == run.labels)

    def aim(self, run: Run, domain: str, metric: str = "") -> str:
        if metric in OF_PREDICTIONS:
            return ""
        return run.aim_in(None if domain == self.domains[0] else domain)

    def own(self, run: Run, found: Estimates) -> Estimates:
        """Without the figures that an earlier aim has shown."""
        if self.is_first_aim(run):
            return found
        return {key: value for key, value in found.items() if key[1] not in OF_PREDICTIONS}

    @cached_property
    def domains(self) -> list[str]:
        names = sorted({name for test in self.tests for name in test["domain"].unique()})
        if len(names) < 2:
            return ["all"]
        total = "(all)" if "all" in names else "all"
        return [total, *names]

    def estimates(self, run: Run, folds: Sequence[int]) -> Estimates:
        tests = pd.concat([self.tests[at][KEY[:2]] for at in folds])
        found = [
            parts(self.tests[at], run.outcomes[at], self.ranking, self._audiences[at])
            for at in folds
        ]
        joined = {name: np.concatenate([each[name] for each in found]) for name in found[0]}
        users, result = tests["user"].cat.codes.to_numpy(np.intp), {}
        for at, domain in enumerate(self.domains):
            here = (tests["domain"] == domain).to_numpy() if at else slice(None)
            sums = {name: np.bincount(users[here], part[here]) for name, part in joined.items()}
            result |= {(domain, metric): value for metric, value in estimates(sums).items()}
            shares = list(self._catalogue_shares(run, folds, domain if at else None))
            if shares:
                nobody = np.zeros(0, bool)  # it is no mean over users, so it has no interval
                result[domain, "catalogue_coverage"] = Estimate(
                    np.mean(shares).item(), np.zeros(0), nobody
                )
        return result

    def _catalogue_shares(
        self, run: Run, folds: Sequence[int], domain: str | None
    ) -> Iterable[float]:
        for at in folds:
            outcome, test = run.outcomes[at], self.tests[at]
            offered = outcome.get("offered")
            if offered:
                homes = test["domain"].iloc[outcome["lists"]["query"]].tolist()
                listed = Counter(
                    home for home, _ in set(zip(homes, outcome["lists"]["item"], strict=True))
                )
                names = [domain] if domain else test["domain"].unique()
                size = sum(offered.get(name, 0) for name in names)
                if size:
                    yield sum(listed[name] for name in names) / size

    @cached_property
    def pooled(self) -> list[Estimates]:
        return [self.estimates(run, range(len(self.folds))) for run in self.runs]

    def table_with_aims(self, domain: str) -> pd.DataFrame:
        rows = [
            run.labels
            | {"aim": self.aim(run, domain)}
            | {metric: e.value for (where, metric), e in pooled.items() if where == domain}
            for run, pooled in zip(self.runs, self.pooled, strict=True)
        ]
        frame = pd.DataFrame(rows).set_index([*self.keys, "aim"])
        return frame[[metric for metric in NAMES if metric in frame]]

    def differences(self, against: str) -> Iterator[tuple[Run, Estimates]]:
        """For each run, the one that it is compared with, and how it differs from that."""
        runs = list(zip(self.runs, self.pooled, strict=True))
        bases = {
            repr(run.point): (run, found) for run, found in runs[::-1] if run.method == against
        }
        if not bases:
            raise unknown("evaluated method", against, {run.method for run in self.runs})
        for run, pooled in runs:
            base, theirs = bases[repr(run.point)]
            ours = {} if run is base else self.own(run, pooled)
            # The floor of enjoyment is the same for all.
            shared = [key for key in theirs if key in ours and key[1] != "enjoyment_floor"]
            yield base, {key: ours[key].minus(theirs[key]) for key in shared}

    def gaps(self, against: str | None) -> list[Estimates]:
        """Each run's differences from a method, if one is named."""
        if not against:
            return [{} for _ in self.runs]
        return [gaps for _, gaps in self.differences(against)]

    def with_aim(self, method: str) -> str:
        """A method's label, with the first of its aims."""
        aim = next(run for run in self.runs if run.method == method).aim_in()
        return f"{method} ({aim})" if aim else method

    def test_in_words(self, against: str | None) -> str:
        if not against:
            return ""
        return f"Against {self.with_aim(against)}, by a t-test paired by user: {STARS_MEAN}."
