"""Ways to divide ratings into training and test sets. None tests a rating twice."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from ..common.errors import InputError, count, unknown


class Fold(NamedTuple):
    """One division of the ratings.

    Args:
        name: What tables call it.
        test: A boolean for each rating, true if it is tested. All others are the training set.
    """

    name: str
    test: np.ndarray


class Split(Protocol):
    """Any object with this method can be the `split` of `evaluate`."""

    def divide(self, ratings: pd.DataFrame, rng: np.random.Generator) -> Iterator[Fold]:
        """The folds.

        Args:
            ratings: The `ratings` of a `Dataset`.
            rng: The source of all chance, made from the experiment's seed.
        """
        ...


def _dealt(size: int, folds: int, what: str, rng: np.random.Generator) -> np.ndarray:
    if not 2 <= folds <= size:
        raise InputError(f"Cannot make {count(folds, 'fold')} of {count(size, what)}.")
    return rng.permutation(size) % folds


@dataclass(frozen=True)
class KFold(Split):
    """The ratings are dealt at random into folds of equal size.

    Args:
        folds: The number of folds.
    """

    folds: int = 5

    def divide(self, ratings: pd.DataFrame, rng: np.random.Generator) -> Iterator[Fold]:
        dealt = _dealt(len(ratings), self.folds, "rating", rng)
        return (Fold(str(fold + 1), dealt == fold) for fold in range(self.folds))


@dataclass(frozen=True)
class Given(Split):
    """The folds that came with the data: those of a fold column, or one of a test file."""

    def __str__(self) -> str:
        return "the data's own folds"

    def divide(self, ratings: pd.DataFrame, rng: np.random.Generator) -> Iterator[Fold]:
        if "fold" not in ratings:
            raise InputError("The data has no folds. Name a fold column or a test file.")
        names = sorted(set(ratings["fold"].unique()) - {""}, key=lambda name: (len(name), name))
        if len(names) > 100:
            raise InputError(f"The fold column has {len(names):,} values, and the limit is 100.")
        return (Fold(name, (ratings["fold"] == name).to_numpy()) for name in names)


@dataclass(frozen=True)
class ByTime(Split):
    """The latest ratings are tested. Ratings with equal times stay together.

    Args:
        share: The share of the ratings to test, between 0 and 1.
    """

    share: float = 0.2

    def divide(self, ratings: pd.DataFrame, rng: np.random.Generator) -> Iterator[Fold]:
        time = ratings["time"].to_numpy()
        if not 0 < self.share < 1:
            raise InputError(f"The share to test must lie between 0 and 1, not at {self.share}.")
        lacking = int(np.isnan(time).sum())
        if lacking:
            raise InputError(
                f"Cannot split by time: no time is given for {count(lacking, 'rating')}."
            )
        yield Fold("1", time >= np.sort(time)[-max(round(self.share * len(time)), 1)])


@dataclass(frozen=True)
class ColdStart(Split):
    """Cold users keep a few of their ratings, drawn at random, and the rest are tested.

    Args:
        given: How many ratings a cold user keeps.
        domain: The only sub-domain in which users are cold. They must have ratings elsewhere,
            and keep those.
        folds: The number of folds. Each user is cold in one of them.
        users: If given, there is a single fold, in which this many users are cold.
    """

    given: int = 0
    domain: str | None = None
    folds: int = 5
    users: int | None = None

    def divide(self, ratings: pd.DataFrame, rng: np.random.Generator) -> Iterator[Fold]:
        if self.given < 0:
            raise InputError(f"A cold user cannot be given {self.given} ratings.")
        user, inside = pd.factorize(ratings["user"])[0], np.ones(len(ratings), bool)
        if self.domain is not None:
            inside = (ratings["domain"] == self.domain).to_numpy()
            if not inside.any():
                raise unknown("sub-domain", self.domain, list(ratings["domain"].unique()))
        place = pd.Series(rng.random(len(user))).groupby([user, inside]).rank(method="first")
        spare = inside & (place.to_numpy() > self.given)
        able = np.unique(user[spare])
        if self.domain is not None:
            able = np.intersect1d(able, user[~inside])
        what = "suitable user"
        if self.users is None:
            dealt = _dealt(len(able), self.folds, what, rng)
            groups = [able[dealt == fold] for fold in range(self.folds)]
        elif 1 <= self.users <= len(able):
            groups = [rng.permutation(able)[: self.users]]
        else:
            raise InputError(f"Cannot make {self.users:,} of {count(len(able), what)} cold.")
        return (Fold(str(at), spare & np.isin(user, cold)) for at, cold in enumerate(groups, 1))


def folds_of(ratings: pd.DataFrame, split: Split, seed: int, only: object = None) -> list[Fold]:
    folds = list(split.divide(ratings, np.random.default_rng(seed)))
    if not folds or any(fold.test.all() or not fold.test.any() for fold in folds):
        raise InputError("This split leaves nothing to train on, or nothing to test.")
    if only is None:
        return folds
    chosen = [fold for fold in folds if fold.name == str(only)]
    if not chosen:
        raise unknown("fold", str(only), [fold.name for fold in folds])
    return chosen
