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
"""Each kind of attack, and what its accounts rate besides their targets."""

MOST_SELECTED = 5
"""The most items, besides the targets, to which every account gives top marks."""
FEWEST_FILLERS = 3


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
    """The ratings of some fake accounts in one sub-domain.

    Args:
        ratings: What the attacker sees: that sub-domain's `user`, `item` and `rating`.
        kind: A name in `ATTACKS`.
        targets: The items to push or sink.
        accounts: The names of the fake accounts.
        push: Give the targets the top mark. If false, give them the bottom one.
        fillers: How many other items each account rates. By default, as many as a mean user.
        varied: Let that number differ from account to account, which is harder to catch.
        scale: The lowest and the highest rating.
        rng: The source of random numbers.

    Returns:
        Rows of `user`, `item`, `rating`, and `target`, which is true for a target's rating.
    """
    if kind not in ATTACKS:
        raise unknown("attack", kind, ATTACKS)
    honest = ratings[~ratings["item"].isin(targets)]
    if honest.empty:
        raise InputError("An attack needs ratings of other items to hide among.")

    stats = honest.groupby("item", observed=True)["rating"].agg(["mean", "std", "size"])
    stats = stats.sort_values("size", ascending=False, kind="stable")
    overall, spread = honest["rating"].mean(), np.nan_to_num(honest["rating"].std())
    marks = np.unique(ratings["rating"])
    per_user = round(len(honest) / honest["user"].nunique())
    usual = min(fillers or max(per_user, FEWEST_FILLERS), len(stats))

    selected = _selected(kind, ratings, targets, stats.index.tolist())
    selected = selected[: np.clip(usual // 3, 1, MOST_SELECTED)]
    pool = stats.drop(selected)
    if kind == "popular-filler":
        drawing_half_of_all_ratings = int((pool["size"].cumsum() < len(honest) / 2).sum())
        pool = pool.head(max(drawing_half_of_all_ratings, 2 * usual))
    histories = _histories(honest, usual) if kind == "turncoat" else []

    rows = []
    for account in accounts:
        size = usual
        if varied:
            size = max(round(usual * rng.uniform(0.4, 2)), len(selected) + 1)
        drawn = min(size - len(selected), len(pool))
        chosen = pool.iloc[rng.choice(len(pool), drawn, replace=False)]
        items = chosen.index.tolist()
        if kind == "turncoat":
            history = histories[rng.integers(len(histories))]
            copied = honest.iloc[rng.permutation(history)[:size]]
            items = copied["item"].tolist()
            values = rng.normal(copied["rating"], spread / 2)
        elif kind == "segment":
            values = np.full(len(items), scale.lo)
        elif kind in ("average", "popular-filler"):
            values = rng.normal(chosen["mean"], chosen["std"].fillna(spread))
        else:
            values = rng.normal(overall, spread, len(items))
        nearest = marks[np.abs(np.subtract.outer(values, marks)).argmin(axis=1)]
        rows += [(account, item, mark, False) for item, mark in zip(items, nearest, strict=True)]
        rows += [(account, item, scale.hi, False) for item in selected]
        rows += [(account, item, scale.hi if push else scale.lo, True) for item in targets]
    return pd.DataFrame(rows, columns=["user", "item", "rating", "target"])


def _histories(honest: pd.DataFrame, size: int) -> list[np.ndarray]:
    """The rows of each user with this many ratings or, failing that, with the most."""
    by_user = list(honest.groupby("user", observed=True).indices.values())
    needed = min(size, max(len(rows) for rows in by_user))
    return [np.asarray(rows) for rows in by_user if len(rows) >= needed]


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
