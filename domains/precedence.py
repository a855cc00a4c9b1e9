"""Which of a user's ratings of one item counts. Imports and evaluation both decide it here.

A rating replaces those that arrived before it, unless it has a time and one of them has a later
one. Then it is *outdated*, and only joins the history. A *live* rating, which the user gave and
nobody imported, always counts, and so do the imports that are dated after it.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

PAIR = ("user", "domain", "item")


def _codes(rows: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """A number for each row, which is the same for rows that agree in these columns."""
    return rows.groupby(list(columns), observed=True, sort=False, dropna=False).ngroup().to_numpy()


def _latest_so_far(pairs: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each row, the latest time among it and the earlier rows of its pair."""
    return pd.Series(np.nan_to_num(times, nan=-np.inf)).groupby(pairs).cummax().to_numpy()


def _is_last(pairs: np.ndarray, among: np.ndarray) -> np.ndarray:
    """A mask of each pair's last row among some."""
    last = among.copy()
    last[among] = ~pd.Series(pairs[among]).duplicated(keep="last").to_numpy()
    return last


def outdated(ratings: pd.DataFrame) -> np.ndarray:
    """A mask of the rows that come after a rating of the same pair with a later time."""
    mask = np.zeros(len(ratings), bool)
    if ratings["time"].notna().any():
        again = ratings.duplicated(PAIR, keep=False).to_numpy()
        times = ratings["time"].to_numpy()[again]
        mask[again] = times < _latest_so_far(_codes(ratings[again], PAIR), times)
    return mask


def that_count(ratings: pd.DataFrame) -> pd.DataFrame:
    """The one row of each pair that counts."""
    return ratings[~outdated(ratings)].drop_duplicates(PAIR, keep="last")


def in_time_order(ratings: pd.DataFrame) -> pd.DataFrame:
    """The rows by time, so that each pair's last is the one that counts.

    A row without a time gets that of the row before it, or of its pair's latest if that is later.
    """
    times = ratings["time"].to_numpy()
    filled = ratings["time"].ffill().bfill().to_numpy()
    pairs = _codes(ratings, PAIR)
    timed = ratings.assign(time=np.where(np.isnan(times), _latest_so_far(pairs, filled), times))
    timed = timed.assign(time=timed["time"].replace(-np.inf, np.nan), counts=False)
    timed.loc[that_count(ratings).index, "counts"] = True
    # A time that was filled in must not carry its row past the one that counts.
    deciding = timed["time"].where(timed["counts"]).groupby(pairs).transform("max")
    timed["time"] = np.minimum(timed["time"], deciding)
    return timed.sort_values(["time", "counts"], ignore_index=True).drop(columns="counts")


def not_yet_held(
    rows: pd.DataFrame, held: pd.DataFrame, pair: Sequence[str], values: Sequence[str]
) -> pd.DataFrame:
    """The rows of a table that a world has to take in, with a column `outdated`.

    A row that the world holds already is left out, so overlapping exports add up to the last one.

    Args:
        rows: the table, with a `time` that may be NaN.
        held: the world's history for the same pairs, with `time`, `outdated` and `live`.
        pair: the columns that say who rated what.
        values: the columns that say how.
    """
    columns, old = [*pair, *values, "time"], len(held)
    both = pd.concat([held[columns], rows[columns]], ignore_index=True)
    pairs, contents, times = _codes(both, pair), _codes(both, columns), both["time"].to_numpy(float)
    arriving = np.arange(len(both)) >= old

    # A table may hold one row twice, so the second is known only if the world has two.
    copies_held = np.bincount(contents[:old], minlength=len(both))
    copy_number = pd.Series(contents[old:]).groupby(contents[old:]).cumcount().to_numpy()
    known = copy_number < copies_held[contents[old:]]

    # What a live rating replaced no longer stands in the way of anything.
    live = held["live"].to_numpy(bool)
    replaced = pd.Series(live[::-1]).groupby(pairs[:old][::-1]).cumsum().to_numpy()[::-1] > live
    stood = ~held["outdated"].to_numpy(bool) & ~replaced
    bars = np.where(np.append(stood, ~known), times, np.nan)
    too_old = times[old:] < _latest_so_far(pairs, bars)[old:]

    # Within the table, the row that would count by itself decides its pair.
    in_turn = ~(times[old:] < _latest_so_far(pairs[old:], times[old:]))
    decides = _is_last(pairs[old:], in_turn)
    decided_before = np.isin(pairs[old:], pairs[old:][decides & known])
    overruled = ~in_turn | too_old | (decided_before & ~decides)

    # A known row is taken again only if another import has replaced it since, as when a rating
    # was changed and then changed back. It never undoes what the user did.
    counts_now = _is_last(pairs[:old], stood)
    by_import = np.isin(pairs[old:], pairs[:old][counts_now & ~live])
    changed = ~np.isin(contents[arriving], contents[:old][counts_now])
    taken = ~known | (decides & by_import & changed & ~too_old)
    return rows.assign(outdated=overruled)[taken]
