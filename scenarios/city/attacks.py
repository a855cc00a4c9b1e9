"""Fake accounts that push or sink items. They work on any ratings, simulated or real."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...common.errors import InputError, unknown
from ...common.scale import Scale

ATTACKS = {
    "random": "random items, with marks around the overall mean",
    "average": "random items, with marks around each item's mean",
    "bandwagon": "top marks for a few of the most popular items, and random ones besides",
    "popular-filler": "popular items only, with marks around each item's mean",
    "segment": "top marks for what the target's raters also like, and bottom marks for the rest",
    "turncoat": "an honest-looking history like a real user's, and the attack only later",
}


def fake_profiles(
    ratings: pd.DataFrame,
    kind: str,
    targets: Sequence[str],
    accounts: Sequence[str],
    *,
    push: bool = True,
    fillers: int | None = None,
    varied: bool = False,
    scale: Scale = Scale(),  # noqa: B008
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Rows of `user, item, rating, target` for one sub-domain, whose `ratings` the attacker sees.

    Each account rates `fillers` items besides the targets: by default as many as a mean user.
    With `varied`, that number differs from account to account, which is harder to catch.
    """
    if kind not in ATTACKS:
        raise unknown("attack", kind, ATTACKS)
    honest = ratings[~ratings["item"].isin(targets)]
    if honest.empty:
        raise InputError("An attack needs ratings of other items to hide among.")
    stats = honest.groupby("item", observed=True)["rating"].agg(["mean", "std", "size"])
    stats = stats.sort_values("size", ascending=False, kind="stable")
    overall, spread = honest["rating"].mean(), np.nan_to_num(honest["rating"].std())
    fillers = min(fillers or max(round(len(honest) / honest["user"].nunique()), 3), len(stats))
    marks = np.unique(ratings["rating"])
    most = min(5, max(fillers // 3, 1))
    selected = _selected(kind, ratings, targets, stats.index.tolist())[:most]
    pool = stats.drop(selected)
    if kind == "popular-filler":  # the items that draw the first half of all ratings
        pool = pool.head(max(int((pool["size"].cumsum() < len(honest) / 2).sum()), 2 * fillers))
    models = honest.groupby("user", observed=True).indices if kind == "turncoat" else {}
    sizes = np.array([len(rows) for rows in models.values()])
    models = [rows for rows in models.values() if len(rows) >= min(fillers, sizes.max())]
    rows, usual = [], fillers
    for account in accounts:
        if varied:
            fillers = max(round(usual * rng.uniform(0.4, 2)), len(selected) + 1)
        chosen = pool.iloc[rng.choice(len(pool), min(fillers - len(selected), len(pool)), False)]
        items = chosen.index.tolist()
        if kind == "turncoat":
            own = honest.iloc[rng.permutation(models[rng.integers(len(models))])[:fillers]]
            items, values = own["item"].tolist(), rng.normal(own["rating"], spread / 2)
        elif kind == "segment":
            values = np.full(len(items), scale.lo)
        elif kind in ("average", "popular-filler"):
            values = rng.normal(chosen["mean"], chosen["std"].fillna(spread))
        else:
            values = rng.normal(overall, spread, len(items))
        values = marks[np.abs(np.subtract.outer(values, marks)).argmin(axis=1)]
        rows += [(account, item, value, False) for item, value in zip(items, values, strict=True)]
        rows += [(account, item, scale.hi, False) for item in selected]
        rows += [(account, item, scale.hi if push else scale.lo, True) for item in targets]
    return pd.DataFrame(rows, columns=["user", "item", "rating", "target"])


def _selected(
    kind: str, ratings: pd.DataFrame, targets: Sequence[str], popular: list[str]
) -> list[str]:
    """The items that every account gives top marks, most useful first."""
    if kind == "bandwagon":
        return popular
    if kind != "segment":
        return []
    on_target = ratings["item"].isin(targets)
    theirs = ratings[ratings["user"].isin(ratings["user"][on_target]) & ~on_target]
    liked = theirs["item"][theirs["rating"] >= ratings["rating"].mean()].astype(str).value_counts()
    return list(dict.fromkeys([*liked.index, *popular]))
