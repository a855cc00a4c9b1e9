"""The metrics, with their uncertainty over users.

Each is a function of sums over users. Linearising it gives every user's influence on it, and the
spread of those gives a standard error in which one user's ratings count as one observation.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from .cells import Outcome, Ranking, asked, queries_of

NAMES = {
    "mae": "MAE",
    "rmse": "RMSE",
    "mae_covered": "MAE, covered",
    "rmse_covered": "RMSE, covered",
    "coverage": "coverage",
    "precision": "precision",
    "recall": "recall",
    "f_measure": "F-measure",
    "ndcg": "nDCG",
    "catalogue_coverage": "catalogue coverage",
}
_RATIOS = {
    "mae": ("error", "ratings"),
    "rmse": ("square", "ratings"),
    "mae_covered": ("covered error", "covered"),
    "rmse_covered": ("covered square", "covered"),
    "coverage": ("covered", "ratings"),
    "precision": ("precision", "lists"),
    "recall": ("recall", "lists"),
    "ndcg": ("ndcg", "lists"),
}


class Estimate(NamedTuple):
    value: float
    influence: np.ndarray
    """float64 (users,): sums to 0."""
    counted: np.ndarray
    """bool (users,): who takes part."""

    def minus(self, other: "Estimate") -> "Estimate":
        """The paired difference."""
        return Estimate(
            self.value - other.value, self.influence - other.influence, self.counted | other.counted
        )

    @property
    def users(self) -> int:
        return int(self.counted.sum())

    @property
    def error(self) -> float:
        users = self.users
        if users < 2:
            return np.nan
        return float(np.sqrt(users / (users - 1) * (self.influence**2).sum()))

    @property
    def interval(self) -> tuple[float, float]:
        """At 95%, by Student's t."""
        half = float(stdtrit(self.users - 1, 0.975)) * self.error
        return self.value - half, self.value + half

    @property
    def p(self) -> float:
        """Two-sided, for a true value of 0."""
        if self.error < 1e-12:
            return float(abs(self.value) < 1e-12)
        return float(2 * stdtr(self.users - 1, -abs(self.value) / self.error))


def ratio(above: np.ndarray, below: np.ndarray) -> Estimate:
    value = above.sum() / below.sum()
    return Estimate(float(value), (above - value * below) / below.sum(), below > 0)


def _root(mean: Estimate) -> Estimate:
    root = mean.value**0.5
    return Estimate(root, mean.influence / (2 * root or 1), mean.counted)


def _f_measure(precision: Estimate, recall: Estimate) -> Estimate:
    """Eq. 14, of the mean precision and the mean recall."""
    p, r = precision.value, recall.value
    influence = 2 * (r * r * precision.influence + p * p * recall.influence) / ((p + r) ** 2 or 1)
    return Estimate(2 * p * r / (p + r or 1), influence, precision.counted)


def parts(test: pd.DataFrame, outcome: Outcome, ranking: Ranking | None) -> dict[str, np.ndarray]:
    """What each test rating adds to each sum. A list's part stands at its query."""
    found = {}
    if "prediction" in outcome:
        error = np.abs(outcome["prediction"] - test["rating"].to_numpy())
        covered = outcome["covered"]
        found = {"ratings": np.ones(len(test)), "error": error, "square": error**2}
        found |= {"covered": covered, "covered error": error * covered}
        found["covered square"] = error**2 * covered
    if ranking and "lists" in outcome:
        found |= _list_parts(test, outcome["lists"], ranking)
    return found


def _list_parts(test: pd.DataFrame, lists: Outcome, ranking: Ranking) -> dict[str, np.ndarray]:
    size, query, items = len(test), queries_of(test), test["item"].cat
    relevant = test["rating"].to_numpy() >= ranking.relevant
    listed = items.categories.get_indexer(pd.Index(lists["item"], dtype=object))
    hit = np.isin(lists["query"] << 32 | listed, (query << 32 | items.codes.to_numpy())[relevant])
    hits = np.bincount(lists["query"], hit, size)
    gain = np.bincount(lists["query"], hit / np.log2(lists["rank"] + 1), size)
    wanted = np.bincount(query[relevant], minlength=size).clip(1)
    best = np.cumsum(1 / np.log2(np.arange(wanted.max()) + 2))[wanted.clip(max=ranking.n) - 1]
    length = ranking.n
    if ranking.among == "test":
        length = np.bincount(query, minlength=size).clip(1, ranking.n)
    return {
        "lists": np.bincount(asked(test, ranking), minlength=size),
        "precision": hits / length,
        "recall": hits / wanted,
        "ndcg": gain / best,
    }


def estimates(sums: dict[str, np.ndarray]) -> dict[str, Estimate]:
    """Every metric that is defined, from each user's sums."""
    found = {}
    for name, (above, below) in _RATIOS.items():
        if below in sums and sums[below].any():
            mean = ratio(sums[above], sums[below])
            found[name] = _root(mean) if name.startswith("rmse") else mean
    if "recall" in found:
        found["f_measure"] = _f_measure(found["precision"], found["recall"])
    return {name: found[name] for name in NAMES if name in found}
