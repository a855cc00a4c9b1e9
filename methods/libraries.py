"""Run a model of Surprise, implicit, Cornac or LensKit as a method.

A library is imported only once one of its models is handed in, so none is a dependency.
"""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from copy import deepcopy
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..common.errors import InputError
from ..common.scale import Scale
from ..common.settings import Settings
from .method import Method
from .models import Maker, method_of

Scores = Callable[[int, np.ndarray], Any]
"""From a user's number and some items' numbers to a score for each item, or NaN."""


def from_library(name: str, model: Any, about: str = "", *, ratings: bool | None = None) -> Method:
    """A method that runs a model of Surprise, implicit, Cornac or LensKit.

    One model is fitted to all sub-domains, whenever `adaptive` would be, and again on reopening.
    Seed it, so that every fit to the same ratings gives the same answers.

    Args:
        name: The method's name.
        model: A model that has not been fitted, or a function that makes one. The function's
            keyword-only arguments become the method's parameters.
        about: One line on what it does.
        ratings: Whether the model's scores are ratings. If not, as with BPR, they only order the
            lists, and visits train it too. By default they are, except with implicit.
    """
    make = (lambda: deepcopy(model)) if _library_of(model) else model
    sample = make() if callable(make) else make
    library = _library_of(sample)
    if not library:
        raise InputError(
            f"{type(sample).__name__} is no model of Surprise, implicit, Cornac or LensKit. "
            "For any other, write a class with fit and score, and give it to from_model."
        )
    gives_ratings = library != "implicit" if ratings is None else ratings
    about = about or f"{type(sample).__name__}, from {library}"
    reads = () if gives_ratings else ("visits",)
    maker = _LibraryMaker(make, gives_ratings)
    return method_of(name, about, maker, reads, predicts=gives_ratings, ranks=True)


def _library_of(model: object) -> str | None:
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((package for package in packages if package in _FITS), None)


class _LibraryMaker(Maker):
    def __init__(self, make: Callable[..., Any], gives_ratings: bool) -> None:
        super().__init__(make)
        self._gives_ratings = gives_ratings

    def __call__(self, settings: Settings) -> _Adapter:
        return _Adapter(super().__call__(settings), settings.scale, self._gives_ratings)


class _Adapter:
    """A `RatingModel`. The library sees users and items as numbers, in the order of their ids."""

    holds_users_code = True

    def __init__(self, model: Any, scale: Scale, gives_ratings: bool) -> None:
        self._model, self._scale, self._gives_ratings = model, scale, gives_ratings

    def fit(self, ratings: pd.DataFrame, visits: pd.DataFrame | None = None) -> None:
        pair = ["user", "domain", "item"]
        if visits is not None and len(visits):
            both = pd.concat([ratings, visits.rename(columns={"count": "rating"})])
            ratings = both.drop_duplicates(pair).sort_values(pair)
        users = ratings.groupby("user").ngroup().to_numpy()
        items = ratings.groupby(["domain", "item"]).ngroup().to_numpy()
        places = zip(ratings["domain"], ratings["item"], strict=True)
        self._users = dict(zip(ratings["user"], users.tolist(), strict=True))
        self._items = dict(zip(places, items.tolist(), strict=True))
        if len(ratings):
            rows = pd.DataFrame({"user": users, "item": items, "rating": ratings["rating"].values})
            fit = _FITS[str(_library_of(self._model))]
            with redirect_stdout(sys.stderr):  # some print their progress
                self._scores = fit(self._model, rows, self._scale, self._gives_ratings)

    def score(self, user: str, domain: str, items: list[str]) -> np.ndarray:
        numbers = np.array([self._items.get((domain, item), -1) for item in items])
        scores, known = np.full(len(items), np.nan), numbers >= 0
        if user in self._users and known.any():
            scores[known] = self._scores(self._users[user], numbers[known])
        return scores


def _surprise(model: Any, rows: pd.DataFrame, scale: Scale, gives_ratings: bool) -> Scores:
    surprise = import_module("surprise")
    data = surprise.Dataset.load_from_df(rows, surprise.Reader(rating_scale=tuple(scale)))
    model.fit(data.build_full_trainset())

    def scores(user: int, items: np.ndarray) -> list[float]:
        found = (model.predict(user, item, clip=False) for item in items.tolist())
        return [np.nan if one.details["was_impossible"] else one.est for one in found]

    return scores


def _implicit(model: Any, rows: pd.DataFrame, scale: Scale, gives_ratings: bool) -> Scores:
    matrix = sparse.csr_matrix((rows["rating"], (rows["user"], rows["item"])))
    model.fit(matrix, show_progress=False)

    def scores(user: int, items: np.ndarray) -> pd.Series:
        options = {"items": np.unique(items), "filter_already_liked_items": False}
        found, values = model.recommend(user, matrix[user], len(options["items"]), **options)
        scored = (found >= 0) & (values > np.finfo(np.float32).min)  # the rest is padding
        return pd.Series(values[scored], found[scored]).reindex(items)

    return scores


def _cornac(model: Any, rows: pd.DataFrame, scale: Scale, gives_ratings: bool) -> Scores:
    triples = list(rows.itertuples(index=False, name=None))
    data = import_module("cornac.data").Dataset.from_uir(triples, getattr(model, "seed", None))
    model.fit(data)

    def scores(user: int, items: np.ndarray) -> Any:
        theirs = [data.iid_map[item] for item in items.tolist()]
        if gives_ratings:  # some models put only a single score on the ratings' scale
            return np.ravel([model.rate(data.uid_map[user], i, clipping=False) for i in theirs])
        return model.score(data.uid_map[user])[theirs]

    return scores


def _lenskit(model: Any, rows: pd.DataFrame, scale: Scale, gives_ratings: bool) -> Scores:
    lenskit, data = import_module("lenskit"), import_module("lenskit.data")
    pipeline = model if isinstance(model, lenskit.Pipeline) else lenskit.topn_pipeline(model)
    pipeline.train(
        data.from_interactions_df(rows.set_axis(["user_id", "item_id", "rating"], axis=1))
    )
    has_predictor = gives_ratings and pipeline.node("rating-predictor", missing="none")
    ask = lenskit.predict if has_predictor else lenskit.score
    return lambda user, items: ask(pipeline, user, data.ItemList(item_ids=items)).scores()


_FITS = {"surprise": _surprise, "implicit": _implicit, "cornac": _cornac, "lenskit": _lenskit}
