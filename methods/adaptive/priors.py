"""Learn a prior from the entries that it governs: its mean from their features, and its width."""

from typing import Any

import numpy as np

RIDGE = 40.0
OLD_WIDTH_COUNTS = 5
"""How many entries' worth of evidence the width so far is."""
NARROWEST = 1e-3


def share_told(variance: np.ndarray, width: Any) -> np.ndarray:
    """From 0 to 1: how much of what is known of each entry comes from ratings, not the prior."""
    return np.clip(1 - variance / width, 0, 1)


def learn_slopes(features: Any, told: np.ndarray, pulls: np.ndarray) -> np.ndarray:
    """A ridge regression, in which each row of the features counts as far as it was `told`."""
    normal = (features * told[:, None]).T @ features + RIDGE * np.eye(features.shape[1])
    return np.linalg.solve(normal, pulls)


def learn_width(width: float, strayed: np.ndarray, told: np.ndarray) -> float:
    """The prior's variance, from how far the entries strayed from its mean."""
    squares = (strayed**2).sum() + OLD_WIDTH_COUNTS * width
    return float(max(squares / (told.sum() + OLD_WIDTH_COUNTS), NARROWEST))
