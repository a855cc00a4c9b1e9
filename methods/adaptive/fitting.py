"""The periodic fit. It tunes itself on a slice of the ratings, and then learns from all of them."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ...common.ids import Names
from ...common.settings import Settings
from ...domains.matrix import RatingMatrix, last_of_each
from ...domains.sparse import Packed
from ..kernels.best import order_of
from ..kernels.votes import vote_by_item
from ..training import TrainingSet
from ..weights import Weights
from .factors import (
    FACTORS,
    FAME_SQUARED_SCALE,
    ITEM_BIAS,
    USER_BIAS,
    USUAL_FAME,
    Factors,
    Ratings,
    fit_factors,
)
from .model import FIRST_BLEND, UNFITTED, Model
from .neighbours import DAMPING, alike, leanings
from .profile import reach
from .scoring import blend_parts
from .visits import fit_visits

HELD_OUT, MOST_HELD_OUT = 0.1, 30_000
"""The share of the ratings that the fit tunes itself on, and a limit to their number."""
MOST_VOTING = 1000
"""For how many users of a sub-domain the neighbours' vote is worked out while tuning."""
LEAST_TO_TUNE = 1000
DENSE_ENOUGH = 4
"""Ratings per user and item. With fewer, factors are not even tried."""
FEW_FACTORS, MANY_FACTORS, VERY_DENSE = 8, 16, 60
FAVOUR_FACTORS = 0.995
"""The slice is small and factors gain from the rest, so a near tie goes to them."""
UNIFORM_COUNTS = 12
"""The spread starts from this many ratings that scatter evenly, with a variance of span² / 12."""
HUBER_ROUNDS = 6
HUBER = 1.5
"""In standard deviations. Larger errors count linearly, which serves MAE as well as RMSE."""
PULL = 200.0
"""How many held-out ratings FIRST_BLEND is worth."""
TAG_DAMPING = 30.0
"""The fewest neutral ratings that a tag's effect starts with."""
MOST_SOAKED = 0.6


class _Tuning(NamedTuple):
    factors: int
    blend: np.ndarray
    errors: dict[str, float]


def fit(
    training: Mapping[str, TrainingSet],
    flagged: Mapping[str, Weights],
    users: Names,
    settings: Settings,
) -> Model:
    """A model of all ratings but those of flagged accounts. Their order makes no difference."""
    with threadpool_limits(1):  # threads would change the last places, and gain little
        return _Fit(training, flagged, users, settings).model()


class _Fit:
    """Inside, users and items are numbered in the text order of their ids."""

    def __init__(
        self,
        training: Mapping[str, TrainingSet],
        flagged: Mapping[str, Weights],
        users: Names,
        settings: Settings,
    ) -> None:
        self.training = dict(sorted(training.items()))
        self.flagged, self.settings = flagged, settings
        self.first = np.cumsum([0] + [len(part.item_rank) for part in self.training.values()])
        user, item, value = self.credible()
        home = np.repeat(np.arange(len(training)), np.diff(self.first))
        ranks = self.first[home] + np.concatenate(
            [part.item_rank for part in self.training.values()]
        )
        # Those with no rating share one last row, so that they cannot change the result.
        self.user_row, self.item_row = _rows(user, users.rank), _rows(item, ranks, home)
        domain = np.zeros(self.item_row.max(initial=0) + 1, np.int32)
        domain[self.item_row] = home
        user, item = self.user_row[user], self.item_row[item]
        order = last_of_each(user, item, len(domain))
        user, item, value = user[order], item[order], value[order]
        overall = value.mean() if len(value) else 0  # it counts as one rating in each sub-domain
        totals = np.bincount(domain[item], value, len(training)) + overall
        self.means = totals / (np.bincount(domain[item], minlength=len(training)) + 1)
        value -= self.means[domain][item]
        span = settings.scale.hi - settings.scale.lo
        self.spread = float(np.sqrt((value @ value + span**2) / (len(value) + UNIFORM_COUNTS)))
        value /= self.spread
        size = int(self.user_row.max(initial=0)) + 1
        self.ratings = Ratings(user, item, value, size, domain, len(training))

    def credible(self) -> list[np.ndarray]:
        """The user, item and value of every rating by an account that is not flagged."""
        columns = []
        for (name, part), first in zip(self.training.items(), self.first.tolist(), strict=False):
            _, counts, index, value = part.ratings.rows
            users = np.arange(len(counts), dtype=np.int32)
            keep = np.repeat(self.flagged[name].find(users) < 0, counts)
            columns.append((part.ratings.owner[keep], first + index[keep], value[keep]))
        return [np.concatenate(column) for column in zip(*columns, strict=True)]

    def model(self) -> Model:
        ratings = self.ratings
        if not len(ratings.value):
            return UNFITTED
        k, blend, errors = self.tuned()
        factors = fit_factors(ratings, k)
        users, items = factors.users, factors.items
        return Model(
            ratings=len(ratings.value),
            domains=tuple(self.training),
            first=tuple(self.first.tolist()),
            means=tuple(self.means.tolist()),
            spread=self.spread,
            noise=factors.noise,
            item_width=float(items.width[ITEM_BIAS]),
            user_widths=users.width,
            user_slopes=users.slopes,
            users=users.mean[self.user_row],
            items=items.mean[self.item_row],
            item_doubt=items.variance[self.item_row],
            item_prior=items.prior[self.item_row, ITEM_BIAS],
            new_item_prior=_new_item_prior(factors, ratings.domains),
            company=factors.embeddings[self.item_row],
            domain_biases=factors.domain_biases.renumbered(self.user_row),
            blend=blend,
            visits=self.visits(),
            effects=self.effects(factors),
            held_out=errors,
        )

    def visits(self) -> Packed:
        """The links between items, in the model's numbering."""
        links = fit_visits(self.ratings)
        rows, at = links.rows.entries(self.item_row)
        number = np.zeros(len(self.ratings.domain), np.int32)
        number[self.item_row] = np.arange(len(self.item_row))
        counts = np.bincount(rows, minlength=len(self.item_row))
        return Packed.of(counts, number[links.index[at]], links.value[at])

    def tuned(self) -> _Tuning:
        """The number of factors and the blend that do best on a held-out slice, and how well."""
        ratings, size = self.ratings, len(self.ratings.value)
        if size < LEAST_TO_TUNE:
            return _Tuning(0, FIRST_BLEND.copy(), {})
        held = np.random.default_rng(0).random(size) < min(HELD_OUT, MOST_HELD_OUT / size)
        train, test = ratings.where(~held), ratings.where(held)
        votes = self.votes(train, test)
        tries = []
        for k in _factors_to_try(ratings):
            parts = _parts(fit_factors(train, k), train, test, votes)
            blend = _blend(parts, test.value)
            errors = (parts @ blend - test.value) * self.spread
            mae, rmse = float(np.abs(errors).mean()), float(np.sqrt((errors**2).mean()))
            loss = rmse * FAVOUR_FACTORS if k else rmse
            tries.append((loss, _Tuning(k, blend, {"held-out MAE": mae, "held-out RMSE": rmse})))
        return min(tries, key=lambda tried: tried[0])[1]

    def votes(self, train: Ratings, test: Ratings) -> np.ndarray:
        """The neighbours' vote on each held-out rating, for the first users of each sub-domain."""
        votes = np.zeros(len(test.user))
        rank, everyone = np.arange(train.users), np.ones(0, bool)
        for domain in range(train.domains):
            part = train.where(train.domain[train.item] == domain) if train.domains > 1 else train
            matrix = RatingMatrix()
            matrix.load(part.by_user(), len(train.domain))
            rows = np.flatnonzero(train.domain[test.item] == domain)
            items = test.item[rows].astype(np.int64)
            usual = leanings(np.arange(len(train.domain)), matrix.by_item, matrix.means, everyone)
            edges = [*np.flatnonzero(np.diff(test.user[rows], prepend=-1)).tolist(), len(rows)]
            for start, end in pairwise(edges[: MOST_VOTING + 1]):
                similar = alike(matrix, int(test.user[rows[start]]), usual)
                if not len(similar):
                    continue
                weight, own = similar.dense(train.users), items[start:end]
                voting = weight, order_of(weight, rank), self.settings.neighbours, DAMPING
                votes[rows[start:end]], _ = vote_by_item(
                    own, 0.0, *voting, matrix.by_item, matrix.means, usual[own]
                )
        return votes

    def effects(self, factors: Factors) -> dict[str, dict[str, float]]:
        """What each tag adds: the damped mean of what the model leaves of its ratings."""
        users, items, noise = factors.users, factors.items, factors.noise
        found = {}
        for at, (name, part) in enumerate(self.training.items()):
            user, item, _, tag = part.tagged.astype(np.int32).T
            keep = self.flagged[name].find(user.copy()) < 0
            user, tag = self.user_row[user[keep]], tag[keep]
            item = self.item_row[self.first[at] + item[keep]]
            local = factors.domain_biases.in_domain(at, len(users.mean))[user]
            fitted = self.spread * ((users.mean[user] * items.mean[item]).sum(axis=1) + local)
            left = part.tagged[keep, 2] - self.means[at] - fitted
            # The biases have soaked up this share of each rating's own surprise.
            doubt = users.variance[user, USER_BIAS] + items.variance[item, ITEM_BIAS]
            soaked = np.minimum(doubt / noise, MOST_SOAKED)
            totals = np.bincount(tag, left, len(part.tags))
            counts = np.bincount(tag, 1 - soaked, len(part.tags))
            # Where the tags differ no more than chance would have them, the damping grows.
            chance = noise * self.spread**2
            real = ((totals**2 / np.maximum(counts, 1) - chance).sum()) / max(counts.sum(), 1)
            damping = max(chance / max(real, 1e-9), TAG_DAMPING)
            if part.tags:
                effects = (totals / (counts + damping)).round(9).tolist()
                found[name] = dict(zip(part.tags, effects, strict=True))
        return found


def _factors_to_try(ratings: Ratings) -> list[int]:
    density = len(ratings.value) / (ratings.users + len(ratings.domain))
    if density < DENSE_ENOUGH:
        return [0]
    return [0, FEW_FACTORS if density < VERY_DENSE else MANY_FACTORS]


def _new_item_prior(factors: Factors, domains: int) -> tuple[float, ...]:
    """For each sub-domain, the prior bias of an item with one rating."""
    slopes, fame = factors.items.slopes[:, ITEM_BIAS], np.log(2) - USUAL_FAME
    level, per_fame, per_square = (
        slopes[:domains],
        slopes[domains : 2 * domains],
        slopes[2 * domains],
    )
    prior = level + fame * per_fame + fame**2 / FAME_SQUARED_SCALE * per_square
    return tuple(prior.tolist())


def _rows(used: np.ndarray, rank: np.ndarray, kind: np.ndarray | int = 0) -> np.ndarray:
    """Row numbers in order of rank for those in use, and a row for each kind of the others."""
    active = np.zeros(len(rank), bool)
    active[used] = True
    rows = np.full(len(rank), active.sum()) + kind
    rows[active] = np.argsort(np.argsort(rank[active]))
    return rows.astype(np.int32)


def _parts(factors: Factors, train: Ratings, test: Ratings, votes: np.ndarray) -> np.ndarray:
    users, items = factors.users.mean, factors.items.mean
    products, homes = users[test.user] * items[test.item], train.domain[test.item]
    generosity, taste = products[:, USER_BIAS].copy(), products[:, FACTORS:].sum(axis=1)
    for domain in range(train.domains):
        local, here = factors.domain_biases.in_domain(domain, train.users), homes == domain
        generosity[here] += local[test.user[here]]
    reaches = reach(factors.squares, train.per_user, factors.noise)[test.user]
    return blend_parts(products[:, ITEM_BIAS].copy(), generosity, taste, votes, reaches)


def _blend(parts: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """A Huber regression, held near FIRST_BLEND where the slice says little."""
    blend, pull = FIRST_BLEND, PULL * np.eye(len(FIRST_BLEND))
    for _ in range(HUBER_ROUNDS):
        weighted = parts.T / np.maximum(np.abs(truth - parts @ blend) / HUBER, 1)
        blend = np.linalg.solve(weighted @ parts + pull, weighted @ truth + pull @ FIRST_BLEND)
    return blend
