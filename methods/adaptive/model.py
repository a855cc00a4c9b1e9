"""What a fit leaves behind."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...common.saving import record
from .blend import FIRST_BEND, PARTS
from .context_effects import ContextEffects
from .domain_biases import DomainBiases
from .factors import FACTORS, ITEM_WIDTH, NOISE, USER_WIDTH
from .forecast import Forecast
from .outside import Agreement
from .trait_effects import TraitEffects

FIRST_BLEND = np.array([1, 1, 0.85, 0.4, 0.04, -0.12, -0.04, -0.03, 0.1, 0.05])
"""The weight of each of PARTS, until there are enough ratings to learn them."""
ANCHOR_RATERS = 3
"""A mean starts from an anchor that is worth this many raters."""


def anchored_mean(mean: float, raters: int, outside: np.ndarray, otherwise: float) -> float:
    """A mean, drawn towards the outside means in stars or, if all are NaN, to another value.

    One user's eight top marks tell more about that user than about the usual place.
    """
    known = outside[~np.isnan(outside)]
    anchor = known.mean() if len(known) else otherwise
    return float((mean * raters + anchor * ANCHOR_RATERS) / (raters + ANCHOR_RATERS))


@record
@dataclass(frozen=True, eq=False)
class Model:
    """Items of all sub-domains share one numbering: `first[d]` plus the item's own number.

    Biases and factors are in standard deviations (`spread`) from the sub-domain's mean.
    """

    ratings: int = 0
    domains: tuple[str, ...] = ()
    first: tuple[int, ...] = (0,)
    means: tuple[float, ...] = ()
    spread: float = 0.0
    noise: float = NOISE
    item_width: float = ITEM_WIDTH
    user_widths: np.ndarray = field(default_factory=lambda: np.array([0, USER_WIDTH]))
    user_slopes: np.ndarray = field(default_factory=lambda: np.zeros((2, 2)))
    users: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    items: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    item_doubt: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    item_prior: np.ndarray = field(default_factory=lambda: np.zeros(0))
    item_raters: np.ndarray = field(default_factory=lambda: np.zeros(0))
    new_item_prior: tuple[float, ...] = ()
    company: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    """The items' embeddings: see `Factors.embeddings`."""
    domain_biases: DomainBiases = field(default_factory=lambda: DomainBiases.none(2, 0))
    blend: np.ndarray = field(
        default_factory=lambda: FIRST_BLEND * (np.arange(len(PARTS)) < FIRST_BEND)
    )
    effects: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each sub-domain, what each context tag adds to a rating anywhere."""
    context_effects: dict[str, ContextEffects] = field(default_factory=dict)
    trait_effects: dict[str, TraitEffects] = field(default_factory=dict)
    outside: dict[str, Agreement] = field(default_factory=dict)
    forecast: Forecast | None = None
    """Only where the aim `likely` is in use."""
    held_out: dict[str, float] = field(default_factory=dict)
    """The errors on the slice that the fit tuned itself on."""

    @property
    def factors(self) -> int:
        return self.items.shape[1] - FACTORS

    def span(self, domain: str) -> tuple[int, int, int]:
        """A sub-domain's position, first item and number of items; (-1, 0, 0) if it is new."""
        if domain not in self.domains:
            return -1, 0, 0
        at = self.domains.index(domain)
        return at, self.first[at], self.first[at + 1] - self.first[at]

    def digest(self) -> dict[str, Any]:
        """For the log. Sums over many numbers differ between machines in their last places."""
        blend = dict(zip(PARTS, self.blend.round(3).tolist(), strict=True))
        errors = {name: round(value, 4) for name, value in self.held_out.items()}
        shown = {"ratings": self.ratings, "factors": self.factors, "blend": blend, **errors}
        return shown | {"likely": self.forecast.model.digest()} if self.forecast else shown


UNFITTED = Model()
