"""The periodic fit. It tunes itself on a slice of the ratings, and then learns from all of them."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...common.ids import Names
from ...common.settings import Settings
from ...domains.matrix import RatingMatrix, last_of_each
from ..kernels.best import order_of
from ..kernels.votes import vote_by_item
from ..training import TrainingSet
from ..weights import Weights
from .blend import blend_parts
from .context_effects import ContextEffects, Occasions, fit_context_effects
from .factors import (
    FACTORS,
    FAME_SQUARED_SCALE,
    HALF_TOLD,
    ITEM_BIAS,
    USER_BIAS,
    USUAL_FAME,
    Factors,
    Ratings,
    fit_factors,
)
from .forecast import fit_forecast
from .model import FIRST_BLEND, UNFITTED, Model, anchored_mean
from .neighbours import DAMPING, alike, leanings
from .outside import Agreement, fit_agreement
from .profile import reach
from .threads import one_thread
from .trait_effects import fit_trait_effects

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
    """A model of all the ratings that are heard. Their order makes no difference."""
    with one_thread():
        model = _Fit(training, flagged, users, settings).model()
        if settings.aim == "likely" or any(part.whereabouts.wanted for part in training.values()):
            model = replace(model, forecast=fit_forecast(training, flagged, users, settings.scale))
    return model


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
        user, item, value, heard = self.unflagged()
        home = np.repeat(np.arange(len(training)), np.diff(self.first))
        ranks = self.first[home] + np.concatenate(
            [part.item_rank for part in self.training.values()]
        )
        # Those with no rating share one last row, so that they cannot change the result.
        self.user_row, self.item_row = (
            _rows(user[heard], users.rank),
            _rows(item[heard], ranks, home),
        )
        domain = np.zeros(self.item_row.max(initial=0) + 1, np.int32)
        domain[self.item_row] = home
        order = last_of_each(users.rank[user], ranks[item], len(ranks))
        # Drawn for all, or each rating that is not heard would change the whole held-out slice.
        self.draws = np.random.default_rng(0).random(len(order))[heard[order]]
        order = order[heard[order]]
        user, item, value = self.user_row[user[order]], self.item_row[item[order]], value[order]
        self.means = self.anchored_means(user, domain[item], value)
        value -= self.means[domain][item]
        span = settings.scale.hi - settings.scale.lo
        self.spread = float(np.sqrt((value @ value + span**2) / (len(value) + UNIFORM_COUNTS)))
        value /= self.spread
        size = int(self.user_row.max(initial=0)) + 1
        self.ratings = Ratings(user, item, value, size, domain, len(training))

    def unflagged(self) -> list[np.ndarray]:
        """The user, item and value of each rating by an account with a say, and if it is heard."""
        columns = []
        for (name, part), first in zip(self.training.items(), self.first.tolist(), strict=False):
            ratings, keep = part.ratings, part.unflagged(self.flagged[name])
            rows = (
                ratings.owner,
                first + ratings.index,
                ratings.value,
                part.heard(self.flagged[name]),
            )
            columns.append([column[keep] for column in rows])
        return [np.concatenate(column) for column in zip(*columns, strict=True)]

    def outside_stars(self, part: TrainingSet) -> np.ndarray:
        lo, hi = self.settings.scale
        return lo + part.outside[0] * (hi - lo)

    def anchored_means(self, user: np.ndarray, home: np.ndarray, value: np.ndarray) -> np.ndarray:
        """Each sub-domain's mean. With few raters, it leans on its outside means or the world's."""
        size, nothing = len(self.training), np.zeros(0)
        new_user = np.diff(user, prepend=-1) != 0
        raters = np.bincount(home[new_user | (np.diff(home, prepend=-1) != 0)], minlength=size)
        means = np.bincount(home, value, size) / np.maximum(np.bincount(home, minlength=size), 1)
        overall = value.sum() / max(len(value), 1)
        overall = anchored_mean(overall, int(new_user.sum()), nothing, self.settings.scale.mid)
        outside = map(self.outside_stars, self.training.values())
        parts = zip(means.tolist(), raters.tolist(), outside, strict=True)
        return np.array([anchored_mean(*part, overall) for part in parts])

    def rows_in(self, domain: int) -> np.ndarray:
        """The rows of one sub-domain's items."""
        return self.item_row[self.first[domain] : self.first[domain + 1]]

    def model(self) -> Model:
        ratings = self.ratings
        if not len(ratings.value):
            return UNFITTED
        k, blend, errors = self.tuned()
        factors = fit_factors(ratings, k)
        users, items = factors.users, factors.items
        habits = users.mean.copy()
        habits[ratings.per_user == 1, USER_BIAS:] = 0  # one rating tells of the place alone
        habits[ratings.per_user < HALF_TOLD, FACTORS:] = 0  # and a few tell nothing of taste
        parts = [(at, name, part) for at, (name, part) in enumerate(self.training.items())]
        contexts = {name: self.contexts(at, name, factors) for at, name, part in parts if part.tags}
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
            users=habits[self.user_row],
            items=items.mean[self.item_row],
            item_doubt=items.variance[self.item_row],
            item_prior=items.prior[self.item_row, ITEM_BIAS],
            item_raters=ratings.per_item[self.item_row],
            new_item_prior=_new_item_prior(factors, ratings.domains),
            company=factors.embeddings[self.item_row],
            domain_biases=factors.domain_biases.renumbered(self.user_row),
            blend=blend,
            effects={name: anywhere for name, (anywhere, _) in contexts.items()},
            context_effects={name: further for name, (_, further) in contexts.items()},
            trait_effects={
                name: fit_trait_effects(part.traits, self.rows_in(at), ratings, factors)
                for at, name, part in parts
                if part.traits.names
            },
            outside={
                name: self.agreement(at, part, factors)
                for at, name, part in parts
                if part.outside.size
            },
            held_out=errors,
        )

    def tuned(self) -> _Tuning:
        """The number of factors and the blend that do best on a held-out slice, and how well."""
        ratings, size = self.ratings, len(self.ratings.value)
        if size < LEAST_TO_TUNE:
            return _Tuning(0, FIRST_BLEND.copy(), {})
        held = self.draws < min(HELD_OUT, MOST_HELD_OUT / size)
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

    def agreement(self, domain: int, part: TrainingSet, factors: Factors) -> Agreement:
        rows, outside = self.rows_in(domain), self.outside_stars(part)
        both = np.flatnonzero((self.ratings.per_item[rows] > 0) & ~np.isnan(outside))
        both = both[np.argsort(rows[both])]
        rows, items = rows[both], factors.items
        raters, prior = self.ratings.per_item[rows], items.prior[rows, ITEM_BIAS]
        damping = factors.noise / items.width[ITEM_BIAS]
        unshrunk = prior + (items.mean[rows, ITEM_BIAS] - prior) * (1 + damping / raters)
        outside = (outside[both] - self.means[domain]) / self.spread
        return fit_agreement(outside, part.outside[1, both], unshrunk, raters, factors.noise)

    def contexts(
        self, domain: int, name: str, factors: Factors
    ) -> tuple[dict[str, float], ContextEffects]:
        """The effects of contexts, from what the model leaves of the ratings given in them."""
        part, users, items = self.training[name], factors.users, factors.items
        user, item, _, tag = part.tagged.astype(np.int32).T
        ratings, size = part.ratings, len(part.item_rank)
        heard = (ratings.owner.astype(np.int64) * size + ratings.index)[
            part.heard(self.flagged[name])
        ]
        keep = np.isin(user.astype(np.int64) * size + item, heard)
        occasions = np.arange(len(keep)) if part.occasions is None else part.occasions
        user, row = self.user_row[user[keep]], self.rows_in(domain)[item[keep]]
        local = factors.domain_biases.in_domain(domain, len(users.mean))[user]
        fitted = (users.mean[user] * items.mean[row]).sum(axis=1) + local
        left = (part.tagged[keep, 2] - self.means[domain]) / self.spread - fitted
        # The biases have soaked up this share of each rating's own surprise.
        doubt = users.variance[user, USER_BIAS] + items.variance[row, ITEM_BIAS]
        soaked = np.minimum(doubt / factors.noise, MOST_SOAKED)
        rating = np.unique(occasions[keep], return_inverse=True)[1]
        entries = Occasions(rating, tag[keep], item[keep], 1 - soaked, left)
        return fit_context_effects(
            entries, part.tags, part.traits, part.item_rank, factors.noise, self.spread
        )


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
