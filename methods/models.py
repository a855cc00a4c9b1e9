"""Make a method out of a class with `fit` and `score`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.ids import Names
from ..common.settings import Settings
from ..domains.terms import Terms
from .fitted import can_be_saved
from .method import Method, Periodic
from .neighbourhood import Evidence, Neighbourhood
from .paper.prediction import Estimates
from .paper.terms import vote_terms, with_terms
from .relations import one_each
from .scoring import Scoring
from .training import TrainingSet
from .weights import Weights


class RatingModel(Protocol):
    """What `from_model` needs of a model."""

    def fit(self, ratings: pd.DataFrame) -> object:
        """Learn from all ratings.

        Args:
            ratings: A row for each rating, with `user`, `domain`, `item` and `rating`, sorted so.
        """

    def score(self, user: str, domain: str, items: list[str]) -> Any:
        """Predict a rating for each item, with NaN where the model cannot tell.

        Return them in the order of `items`, or as a dict or Series by the items' ids.

        Args:
            user: The user's id. The fit may not have seen it, and for a stranger it is "".
            domain: The sub-domain.
            items: The items' ids. The fit may not have seen them.
        """


def from_model(name: str, model: Callable[[], RatingModel], about: str = "") -> Method:
    """A method that predicts with a model of your own. It is fitted when `adaptive` would be.

    If the fitted model's attributes are numbers, text, arrays, and lists or dicts of those, they
    are saved with the world. Otherwise it is fitted again on reopening, so seed anything random.

    Args:
        name: The method's name.
        model: The model's class, or another function that makes a new one.
        about: One line on what it does.
    """
    if not callable(model) or not all(hasattr(model(), needed) for needed in ("fit", "score")):
        raise InputError(f"A model is a class with the methods fit and score, not {model!r}.")
    scoring = Scoring(weigh=_without_neighbours, predict=_Predict(model), explain=_Explain(model))
    periodic = Periodic(name, fit=_Fit(model))
    return Method(name, about or "A model of your own", scoring=scoring, periodic=periodic)


@dataclass(frozen=True)
class _Stage:
    __wrapped__: Callable[[], RatingModel]
    """The model's class, under the name at which `inspect` looks for a stage's real code."""


class _Fit(_Stage):
    def __call__(
        self,
        training: Mapping[str, TrainingSet],
        flagged: Mapping[str, Weights],
        users: Names,
        settings: Settings,
    ) -> Any:
        model = self.__wrapped__()
        model.fit(_as_table(training, users))
        return vars(model) if _is_its_attributes(model) and can_be_saved(vars(model)) else model


class _Predict(_Stage):
    def __call__(
        self, neighbourhood: Neighbourhood, items: np.ndarray, settings: Settings
    ) -> Estimates:
        evidence, scores = neighbourhood.evidence, np.full(len(items), np.nan)
        if evidence.model is not None and len(items):
            domain = evidence.domain
            user = domain.users.ids[evidence.user] if evidence.user >= 0 else ""
            ids = domain.items.named(items)
            found = self._restored(evidence.model).score(user, domain.name, list(ids))
            scores = one_each("score", _in_order_of(ids, found), items)
        known = ~np.isnan(scores)
        return Estimates(np.where(known, scores, neighbourhood.base), known.astype(np.int64))

    def _restored(self, fitted: Any) -> RatingModel:
        if type(fitted) is not dict:
            return fitted
        model = self.__wrapped__()
        vars(model).update(fitted)
        return model


class _Explain(_Stage):
    def __call__(
        self,
        neighbourhood: Neighbourhood,
        before: Neighbourhood,
        items: np.ndarray,
        settings: Settings,
    ) -> Terms:
        predictions = _Predict(self.__wrapped__)(neighbourhood, items, settings).prediction
        added = {("model", "what the model adds to the base"): predictions - neighbourhood.base}
        return with_terms(vote_terms(neighbourhood, before, items, settings), len(items), added)


def _is_its_attributes(model: object) -> bool:
    """False if it keeps anything elsewhere: in slots, or in a base class such as dict."""
    try:
        _, made_from, state, *contents = model.__reduce_ex__(2)
        same = type(state) is dict and state.keys() == vars(model).keys()
    except (TypeError, ValueError):
        return False
    return same and made_from == (type(model),) and not any(contents)


def _in_order_of(items: list[str], scores: Any) -> Any:
    """Scores that come with their items' ids are matched by those, and others by position."""
    is_labelled = isinstance(scores, pd.Series) and scores.index.inferred_type == "string"
    if is_labelled or isinstance(scores, Mapping):
        return pd.Series(scores, dtype=float).reindex(items)
    return scores


def _without_neighbours(evidence: Evidence, settings: Settings) -> Neighbourhood:
    return Neighbourhood.of(evidence, settings, formula="A fitted model: no neighbour votes.")


def _as_table(training: Mapping[str, TrainingSet], users: Names) -> pd.DataFrame:
    """Sorted by id, so that the order in which ratings arrived makes no difference."""
    parts = [
        pd.DataFrame(
            {
                "user": users.named(part.ratings.owner),
                "domain": domain,
                "item": Names(part.items).named(part.ratings.index),
                "rating": part.ratings.value,
            }
        )
        for domain, part in training.items()
    ]
    return pd.concat(parts).sort_values(["user", "domain", "item"], ignore_index=True)
