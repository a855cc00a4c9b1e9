"""The metrics, with their uncertainty over users.

Each is a function of sums over users. Linearising it gives every user's influence on it, and the
spread of those gives a standard error in which one user's ratings count as one observation.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from .cells import Outcome, Ranking, asked, has_rivals, is_relevant, queries_of
from .data import KEY
from .marks import HIGHER, LOWER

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
    "enjoyment": "enjoyment",
    "enjoyment_floor": "in random order",
    "concentration": "concentration",
    "novelty": "novelty",
}
BETTER = {
    **dict.fromkeys(("mae", "rmse", "concentration"), LOWER),
    **dict.fromkeys(("coverage", "precision", "recall", "f_measure", "ndcg"), HIGHER),
    **dict.fromkeys(("catalogue_coverage", "enjoyment", "novelty"), HIGHER),
}
"""Errors over the covered ratings have no best, since each method covers other ratings."""
OF_PREDICTIONS = ("mae", "rmse", "mae_covered", "rmse_covered", "coverage")
"""These have no aim. All other metrics are of lists."""
IN_STARS = ("enjoyment", "enjoyment_floor")
MOST_LISTED = 10
"""Concentration is the share of the slots that so many places take."""
_RATIOS = {
    "mae": ("error", "ratings"),
    "rmse": ("square", "ratings"),
    "mae_covered": ("covered error", "covered"),
    "rmse_covered": ("covered square", "covered"),
    "coverage": ("covered", "ratings"),
    "precision": ("precision", "lists"),
    "recall": ("recall", "lists"),
    "ndcg": ("ndcg", "lists"),
    "enjoyment": ("first stars", "orders"),
    "enjoyment_floor": ("mean stars", "orders"),
    "concentration": ("crowded slots", "slots"),
    "novelty": ("bits", "slots"),
}


class Estimate(NamedTuple):
    value: float
    influence: np.ndarray
    """float64 (users,): sums to 0."""
    counted: np.ndarray
    """bool (users,): who takes part."""

    def minus(self, other: Estimate) -> Estimate:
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
    def margin(self) -> float:
        """Half of the interval at 95%, by Student's t."""
        return float(stdtrit(self.users - 1, 0.975)) * self.error

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.margin, self.value + self.margin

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


def parts(
    test: pd.DataFrame, outcome: Outcome, ranking: Ranking | None, audience: Audience | None
) -> dict[str, np.ndarray]:
    """What each test rating adds to each sum. A list's part stands at its query."""
    found = {}
    if "prediction" in outcome:
        rated = test["rating"].notna().to_numpy()
        error = np.nan_to_num(np.abs(outcome["prediction"] - test["rating"].to_numpy()))
        covered = outcome["covered"] & rated
        found = {"ratings": rated, "error": error, "square": error**2}
        found |= {"covered": covered, "covered error": error * covered}
        found["covered square"] = error**2 * covered
    if "order" in outcome:
        found |= _order_parts(test, outcome["order"])
    if ranking and "lists" in outcome:
        found |= _list_parts(test, outcome["lists"], ranking)
        if audience:
            found |= _slot_parts(test, outcome["lists"], ranking, audience)
    return found


class Audience(NamedTuple):
    """How many users have rated or visited something in a fold's training set."""

    of_domain: pd.Series
    of_item: pd.Series

    @classmethod
    def among(cls, *tables: pd.DataFrame | None) -> Audience:
        """From rows of `user, domain, item`."""
        pairs = pd.concat([rows[KEY].astype(object) for rows in tables if rows is not None])
        return cls(*(pairs.groupby(by)["user"].nunique() for by in ("domain", KEY[1:])))

    def bits(self, places: pd.DataFrame) -> np.ndarray:
        """How surprising each `domain, item` is. One more user keeps the unvisited ones finite."""
        users = self.of_domain.reindex(places["domain"], fill_value=0)
        visitors = self.of_item.reindex(pd.MultiIndex.from_frame(places), fill_value=0)
        return np.log2((users.to_numpy() + 1) / (visitors.to_numpy() + 1))


def _order_parts(test: pd.DataFrame, order: np.ndarray) -> dict[str, np.ndarray]:
    query, counts = queries_of(test), has_rivals(test)
    stars = np.where(counts, test["rating"], 0)
    return {
        "orders": counts & (order == 1),
        "first stars": stars * (order == 1),
        "mean stars": stars / np.bincount(query)[query],
    }


def _slot_parts(
    test: pd.DataFrame, lists: Outcome, ranking: Ranking, audience: Audience
) -> dict[str, np.ndarray]:
    """The interval of concentration takes the most listed places as given."""
    judged = np.isin(lists["query"], asked(test, ranking))
    query, items = lists["query"][judged], np.array(lists["item"], object)[judged]
    places = pd.DataFrame({"domain": test["domain"].to_numpy(object)[query], "item": items})
    slots = places.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    most_listed = slots.groupby("domain").head(MOST_LISTED).index
    crowded = pd.MultiIndex.from_frame(places).isin(most_listed)
    return {
        "slots": np.bincount(query, minlength=len(test)),
        "crowded slots": np.bincount(query, crowded, len(test)),
        "bits": np.bincount(query, audience.bits(places), len(test)),
    }


def _list_parts(test: pd.DataFrame, lists: Outcome, ranking: Ranking) -> dict[str, np.ndarray]:
    size, query, items = len(test), queries_of(test), test["item"].cat
    relevant = is_relevant(test, ranking)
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
