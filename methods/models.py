"""Make a method out of a class with `fit` and `score`."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Protocol

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..common.ids import Names
from ..common.settings import Settings
from ..domains.details import cells_of
from ..domains.sparse import Packed
from ..domains.terms import Terms
from .baselines.simple import by_popularity, item_biases
from .fitted import can_be_saved
from .method import Method, Periodic
from .neighbourhood import Evidence, Neighbourhood
from .paper.prediction import Estimates
from .paper.ranking import by_prediction
from .paper.terms import vote_terms, with_terms
from .parameters import Configured
from .reading import STATED_TRUST, TAGS, TIMES, VISITS, checked_reads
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


def from_model(
    name: str,
    model: Callable[..., RatingModel],
    about: str = "",
    *,
    reads: str | Iterable[str] = (),
) -> Method:
    """A method that predicts with a model of your own. It is fitted when `adaptive` would be.

    If the fitted model's attributes are numbers, text, arrays, and lists or dicts of those, they
    are saved with the world. Otherwise it is fitted again on reopening, so seed anything random.

    Args:
        name: The method's name.
        model: The model's class, or another function that makes a new one. Its keyword-only
            arguments become the method's parameters.
        about: One line on what it does.
        reads: With `times` and `tags`, the table that `fit` gets has the columns `time` and
            `tags`. With `stated_trust`, it also gets `trust=`, a table of `user, other, weight`.
            With `visits`, it gets `visits=`, of `user, domain, item, count`.
    """
    if not callable(model) or not all(hasattr(model(), needed) for needed in ("fit", "score")):
        raise InputError(f"A model is a class with the methods fit and score, not {model!r}.")
    return method_of(name, about or "A model of your own", Maker(model), reads)


class Maker(Configured):
    """Makes a new model, with the parameters that the settings hold."""

    def __call__(self, settings: Settings) -> Any:
        return self.__wrapped__(**self.values_in(settings))


def method_of(
    name: str,
    about: str,
    maker: Maker,
    reads: str | Iterable[str],
    predicts: bool = True,
    ranks: bool = False,
) -> Method:
    """If it `predicts`, scores are ratings. If it `ranks`, lists go by them before any clipping."""
    reads, predict = checked_reads(reads), _Predict(maker) if predicts else _only_the_base
    rank = _Rank(maker, predicts) if ranks else by_prediction
    explain = _Explain(maker) if predicts else vote_terms
    scoring = Scoring(_without_neighbours, predict, rank, explain)
    periodic = Periodic(name, fit=_Fit(maker, reads))
    return Method(name, about, scoring=scoring, periodic=periodic, reads=reads)


class _Stage(Configured):
    holds_users_code = True

    def __init__(self, maker: Maker) -> None:
        self._make, self.__wrapped__, self.parameters = maker, maker.__wrapped__, maker.parameters

    def _scores(
        self, neighbourhood: Neighbourhood, items: np.ndarray, settings: Settings
    ) -> np.ndarray:
        """The neighbourhood keeps the last ones, since `rank` asks for those of `predict`."""
        evidence, last = neighbourhood.evidence, neighbourhood.extra
        if last is not None and last[0] is items:
            return last[1]
        scores = np.full(len(items), np.nan)
        if evidence.model is not None and len(items):
            domain = evidence.domain
            user = domain.users.ids[evidence.user] if evidence.user >= 0 else ""
            ids = domain.items.named(items)
            found = self._restored(evidence.model, settings).score(user, domain.name, list(ids))
            scores = one_each("score", _in_order_of(ids, found), items)
        neighbourhood.extra = items, scores
        return scores

    def _restored(self, fitted: Any, settings: Settings) -> RatingModel:
        if type(fitted) is not dict:
            return fitted
        model = self._make(settings)
        vars(model).update(fitted)
        return model


class _Fit(_Stage):
    def __init__(self, maker: Maker, reads: tuple[str, ...]) -> None:
        super().__init__(maker)
        self._reads = reads

    def __call__(
        self,
        training: Mapping[str, TrainingSet],
        flagged: Mapping[str, Weights],
        users: Names,
        settings: Settings,
    ) -> Any:
        model, more = self._make(settings), {}
        if STATED_TRUST in self._reads:
            more["trust"] = _statements(next(iter(training.values())), users)
        if VISITS in self._reads:
            more["visits"] = _joined(training, lambda part: _visits(part, users))
        model.fit(_joined(training, lambda part: _ratings(part, users, self._reads)), **more)
        return vars(model) if _is_its_attributes(model) and can_be_saved(vars(model)) else model


class _Predict(_Stage):
    def __call__(
        self, neighbourhood: Neighbourhood, items: np.ndarray, settings: Settings
    ) -> Estimates:
        scores = self._scores(neighbourhood, items, settings)
        known = ~np.isnan(scores)
        return Estimates(np.where(known, scores, neighbourhood.base), known.astype(np.int64))


class _Rank(_Stage):
    def __init__(self, maker: Maker, predicts: bool) -> None:
        super().__init__(maker)
        self._predicts = predicts

    def __call__(
        self, neighbourhood: Neighbourhood, items: np.ndarray, found: Estimates, settings: Settings
    ) -> np.ndarray:
        """Items that the model cannot score come last, in the order of the like baseline."""
        scores = self._scores(neighbourhood, items, settings)
        if self._predicts:
            plain = neighbourhood.evidence.domain.derived(item_biases)[items]
        else:
            plain = by_popularity(neighbourhood, items, found, settings)
        below_all = np.fmin.reduce(scores, initial=1) - 1 - plain.max(initial=0)
        return np.where(np.isnan(scores), below_all + plain, scores)


class _Explain(_Stage):
    def __call__(
        self,
        neighbourhood: Neighbourhood,
        before: Neighbourhood,
        items: np.ndarray,
        settings: Settings,
    ) -> Terms:
        predictions = _Predict(self._make)(neighbourhood, items, settings).prediction
        added = {("model", "what the model adds to the base"): predictions - neighbourhood.base}
        return with_terms(vote_terms(neighbourhood, before, items, settings), len(items), added)


def _only_the_base(
    neighbourhood: Neighbourhood, items: np.ndarray, settings: Settings
) -> Estimates:
    return Estimates(np.full(len(items), neighbourhood.base), np.zeros(len(items), np.int64))


def _is_its_attributes(model: object) -> bool:
    """False if it keeps anything elsewhere: in slots, or in a base class such as dict."""
    try:
        _, made_from, state, *contents = model.__reduce_ex__(2)
        same = type(state) is dict and state.keys() == vars(model).keys()
    except TypeError, ValueError:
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


def _joined(
    training: Mapping[str, TrainingSet], rows_of: Callable[[TrainingSet], pd.DataFrame]
) -> pd.DataFrame:
    """Sorted by id, so that the order in which things arrived makes no difference."""
    parts = pd.concat(
        {domain: rows_of(part) for domain, part in training.items()}, names=["domain"]
    )
    rows, pair = parts.reset_index("domain"), ["user", "domain", "item"]
    return rows[[*pair, *rows.columns.drop(pair)]].sort_values(pair, ignore_index=True)


def _pairs(packed: Packed, part: TrainingSet, users: Names, value: str) -> pd.DataFrame:
    items = Names(part.items).named(packed.index)
    return pd.DataFrame({"user": users.named(packed.owner), "item": items, value: packed.value})


def _ratings(part: TrainingSet, users: Names, reads: Collection[str]) -> pd.DataFrame:
    rows = _pairs(part.ratings, part, users, "rating")
    if part.details is not None:
        cells = cells_of(part.ratings.owner, part.ratings.index)
        if TIMES in reads:
            rows["time"] = pd.to_datetime(part.details.times_of(cells), unit="ms", utc=True)
        if TAGS in reads:
            rows["tags"] = part.details.tags_of(cells)
    return rows


def _visits(part: TrainingSet, users: Names) -> pd.DataFrame:
    return _pairs(part.whereabouts.visits, part, users, "count")


def _statements(part: TrainingSet, users: Names) -> pd.DataFrame:
    stated = part.stated or Packed.empty()
    ids = {"user": users.named(stated.owner), "other": users.named(stated.index)}
    return pd.DataFrame(ids | {"weight": stated.value}).sort_values([*ids], ignore_index=True)
