"""Figures by which two sets of ratings can be compared."""

import numpy as np
import pandas as pd

from ....domains.earth import EARTH_RADIUS_KM
from ..measures import BUSIEST
from .data import PLACE, Data

WELL_RATED = 5
"""The fewest ratings, on each side, by which a place's mean is compared."""


def closeness(data: Data, simulated: pd.DataFrame) -> pd.DataFrame:
    """What the data has no figure for is left out, such as ratings if it has only visits."""
    figures = {}
    for name, pairs in {"your data": data.pairs, "simulated": simulated}.items():
        km = km_between_places(pairs.sample(frac=1, random_state=0), data.catalogue)
        figures[name] = {
            **activity(pairs),
            "correlation with your places' visitors": _same_popularity(pairs, data),
            "km between two places of a user, median": km.median(),
            **rating_habits(pairs.dropna(subset="rating")),
            "correlation with your places' means": _same_means(pairs, data),
        }
    table = pd.DataFrame(figures)
    return table[table["your data"].notna()]


def activity(pairs: pd.DataFrame) -> dict[str, float]:
    by_user, visitors = pairs.groupby("user"), pairs.groupby(PLACE).size()
    busiest = visitors.sort_values(ascending=False).groupby("domain").head(BUSIEST)
    return {
        "users": by_user.ngroups,
        "places per user, mean": by_user.size().mean(),
        "places per user, median": by_user.size().median(),
        "share of users in several sub-domains": (by_user["domain"].nunique() > 1).mean(),
        "places with a visitor": len(visitors),
        "visitors per such place, mean": visitors.mean(),
        "share of those with one visitor": (visitors == 1).mean(),
        "concentration": busiest.sum() / len(pairs),
    }


def rating_habits(ratings: pd.DataFrame) -> dict[str, float]:
    stars = ratings["rating"]
    if stars.nunique() < 2:
        return {}
    by_user, by_place = (ratings.groupby(key)["rating"] for key in ("user", PLACE))
    return {
        "mean rating": stars.mean(),
        "standard deviation": stars.std(),
        "share of the lowest mark": (stars == stars.min()).mean(),
        "share of the highest mark": (stars == stars.max()).mean(),
        "variance explained by user means": by_user.transform("mean").var() / stars.var(),
        "variance explained by place means": by_place.transform("mean").var() / stars.var(),
    }


def km_between_places(visits: pd.DataFrame, catalogue: pd.DataFrame) -> pd.Series:
    """From each row's place to that of the same user's row before it, where both have positions."""
    where = ["latitude", "longitude"]
    located = visits[["user", *PLACE]].join(catalogue.set_index(PLACE)[where], on=PLACE)
    here = located[where] * np.pi / 180
    north, east = (here - here.groupby(located["user"]).shift()).to_numpy().T
    # The Earth is taken to be flat between the two, which is close enough for a median.
    across = east * np.cos(here["latitude"] - north / 2)
    return pd.Series(EARTH_RADIUS_KM * np.hypot(north, across)).dropna()


def _correlation(both: pd.DataFrame) -> float:
    return float(both.corr().to_numpy()[0, 1])


def _same_popularity(pairs: pd.DataFrame, data: Data) -> float:
    counts = [rows.groupby(PLACE).size() for rows in (pairs, data.pairs)]
    return _correlation(pd.concat(counts, axis=1).fillna(0))


def _same_means(pairs: pd.DataFrame, data: Data) -> float:
    means = []
    for rows in (pairs, data.pairs):
        by_place = rows.groupby(PLACE)["rating"]
        means.append(by_place.mean()[by_place.count() >= WELL_RATED])
    return _correlation(pd.concat(means, axis=1))
