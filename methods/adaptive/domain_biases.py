"""How much more generous each user is in one sub-domain than overall.

A bias is kept only where the user has rated. Elsewhere it is guessed from the user's features, so
the cost follows the ratings, and not users × sub-domains.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...common.saving import record
from ...domains.sparse import Packed
from .priors import learn_slopes, learn_width, share_told


@record
@dataclass(frozen=True, eq=False)
class DomainBiases:
    fitted: Packed
    """A row for each sub-domain, with its raters and their biases."""
    features: np.ndarray
    """(users, features)"""
    guesses: np.ndarray
    """(features, sub-domains): from a user's features to their bias where they have not rated."""
    slopes: np.ndarray
    """(features, sub-domains): the same for the prior, once the fitted biases are known."""
    width: float

    @classmethod
    def none(cls, features: int, domains: int) -> DomainBiases:
        """For a world with one sub-domain, where the overall bias says it all."""
        slopes = np.zeros((features, domains))
        return cls(Packed.empty(), np.zeros((0, features)), slopes, slopes, 0.0)

    def in_domain(self, domain: int, users: int) -> np.ndarray:
        """The bias of each of the first `users`. In a new sub-domain, -1, it is 0."""
        if domain < 0 or not len(self.features):
            return np.zeros(users)
        biases = self.features @ self.guesses[:, domain]
        raters, fitted = self.fitted.row(domain)
        biases[raters] = fitted
        return biases

    def renumbered(self, rows: np.ndarray) -> DomainBiases:
        """The same for users whose present numbers are `rows`."""
        if not len(self.features):
            return self
        number = np.zeros(len(self.features), np.int32)
        number[rows] = np.arange(len(rows))
        fitted = replace(self.fitted, index=number[self.fitted.index])
        return replace(self, fitted=fitted, features=self.features[rows])


class DomainBiasFit:
    """The biases while they are being fitted. A *cell* is one user's ratings in one sub-domain.

    Args:
        users, homes: each rating's user and sub-domain. A cell's ratings stand together.
        domains: how many sub-domains there are.
        features: (users, features)
        width: the prior's first variance.
    """

    def __init__(
        self, users: np.ndarray, homes: np.ndarray, domains: int, features: np.ndarray, width: float
    ) -> None:
        new_cell = (np.diff(users, prepend=-1) != 0) | (np.diff(homes, prepend=-1) != 0)
        self._starts = np.flatnonzero(new_cell)
        self._sizes = np.diff(self._starts, append=len(users))
        self._users, homes = users[self._starts], homes[self._starts]
        self._raters = np.bincount(homes, minlength=domains)
        self._cells_of = np.split(np.argsort(homes, kind="stable"), self._raters.cumsum()[:-1])
        self._features, self._width = features, width
        self._mean, self._prior = np.zeros((2, len(self._starts)))
        self._slopes = self._guesses = np.zeros((features.shape[1], domains))
        self.unsure = 0.0
        """The sum over all ratings of the variance of their cell's bias."""

    def sweep(self, errors: np.ndarray, noise: float) -> None:
        """Update every bias, the errors with them, and then the prior."""
        left = np.add.reduceat(errors, self._starts) + self._sizes * self._mean
        variance = 1 / (self._sizes / noise + 1 / self._width)
        mean = (left / noise + self._prior / self._width) * variance
        errors -= np.repeat(mean - self._mean, self._sizes)
        self._mean, self.unsure = mean, float(self._sizes @ variance)
        self._learn_prior(share_told(variance, self._width))

    def _learn_prior(self, told: np.ndarray) -> None:
        features, users = self._features, self._users
        strayed = self._mean - self._prior
        targets = strayed + told * self._prior
        self._guesses, self._slopes = self._slopes, np.empty_like(self._slopes)
        for domain, cells in enumerate(self._cells_of):
            of_raters = features[users[cells]]
            self._slopes[:, domain] = learn_slopes(
                of_raters, told[cells], targets[cells] @ of_raters
            )
            self._prior[cells] = of_raters @ self._slopes[:, domain]
        self._width = learn_width(self._width, strayed, told)

    def result(self) -> DomainBiases:
        order = np.concatenate(self._cells_of)
        fitted = Packed.of(self._raters, self._users[order], self._mean[order])
        slopes = np.ascontiguousarray(self._slopes)
        return DomainBiases(fitted, self._features, self._guesses, slopes, self._width)
