"""Many small effects, each shrunk towards zero as far as its evidence is thin.

This is a Bayesian ridge regression on a sparse design. The effects come in a few kinds, and each
kind's prior width is learned from the data (MacKay, 1992). Where a kind of effect does not exist,
its width falls, and the effects with it.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.compiled import kernel, kernel_part
from .priors import learn_width

SOLVING_SWEEPS, LEARNING_SWEEPS = 6, 20
STRONG_WIDTH = 1.5
"""The prior variance of the rare effect that is strong, in that of a rating."""
NOISE_COUNTS = 20
"""How many observations the first guess at the noise is worth."""


class Learned(NamedTuple):
    effects: np.ndarray
    widths: np.ndarray
    """For each kind."""
    noise: float


class Design:
    """Which effects bear on each observation. `keys` names the effects, in rising order.

    Args:
        rows, keys, values: for each entry, its observation, its effect, and how strongly that acts.
    """

    def __init__(self, rows: np.ndarray, keys: np.ndarray, values: np.ndarray) -> None:
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        is_edge = np.ones(len(keys) + 1, bool)
        is_edge[1:-1] = keys[1:] != keys[:-1]
        self._edges = is_edge.nonzero()[0]
        self._rows, self._values = rows[order].astype(np.int64, copy=False), values[order]
        self.keys = keys[self._edges[:-1]]

    def solve(
        self, targets: np.ndarray, widths: np.ndarray, noise: float, strong: np.ndarray
    ) -> np.ndarray:
        """The effects, given each one's prior width and its chance of being a strong one."""
        effects, entries = np.zeros(len(self.keys)), (self._edges, self._rows, self._values)
        _sweep(*entries, targets.copy(), effects, widths, strong, noise, SOLVING_SWEEPS)
        return effects

    def learn(
        self, targets: np.ndarray, kinds: np.ndarray, widths: np.ndarray, noise: float
    ) -> Learned:
        """The effects, with the widths and noise that suit the data, from first guesses at them."""
        effects, entries = np.zeros(len(self.keys)), (self._edges, self._rows, self._values)
        errors, none_strong = targets.copy(), np.zeros(len(effects))
        first_widths, first_noise, widths = widths, noise, widths.copy()
        members = [np.flatnonzero(kinds == kind) for kind in range(len(widths))]
        for _ in range(LEARNING_SWEEPS):
            told = _sweep(*entries, errors, effects, widths[kinds], none_strong, noise, 1)
            for kind, own in enumerate(members):
                widths[kind] = learn_width(first_widths[kind], effects[own], told[own])
            unexplained = max(len(errors) - told.sum(), 0)
            noise = (errors @ errors + NOISE_COUNTS * first_noise) / (unexplained + NOISE_COUNTS)
        return Learned(effects, widths, float(noise))


@kernel
def _sweep(
    edges: np.ndarray, rows: np.ndarray, values: np.ndarray, errors: np.ndarray,
    effects: np.ndarray, widths: np.ndarray, strong: np.ndarray, noise: float, sweeps: int,
) -> np.ndarray:  # fmt: skip
    """Update each effect in turn, and the errors. Returns the share of each that the data told."""
    told = np.zeros(len(effects))
    for _ in range(sweeps):
        for column in range(len(effects)):
            size, pull = 1e-12, 0.0  # not 0, as it divides
            entries = range(np.uint64(edges[column]), np.uint64(edges[column + 1]))
            for at in entries:
                size += values[at] ** 2
                pull += values[at] * errors[np.uint64(rows[at])]
            measured, doubt = effects[column] + pull / size, noise / size
            told[column] = share_believed(measured, doubt, widths[column], strong[column])
            step = told[column] * measured - effects[column]
            effects[column] += step
            for at in entries:
                errors[np.uint64(rows[at])] -= step * values[at]
    return told


@kernel_part
def share_believed(measured: float, doubt: float, width: float, strong: float) -> float:
    """How much of a measured effect to believe, if most effects are mild and a few are strong."""
    if strong == 0:
        return width / (width + doubt)
    if_mild, if_strong = width + doubt, width + STRONG_WIDTH + doubt
    fit = np.sqrt(if_strong / if_mild) * np.exp(measured**2 * (1 / if_strong - 1 / if_mild) / 2)
    chance = strong / (strong + (1 - strong) * fit)
    return 1 - doubt * (chance / if_strong + (1 - chance) / if_mild)
