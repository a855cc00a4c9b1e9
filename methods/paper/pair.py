"""How a method weighs one user for another, with the numbers filled in.

An equation is shown only for a stage that is the paper's own. Any other shows the value it gave.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...common.settings import Settings
from ...domains.world import Domain, World
from ..kernels.best import EPSILON
from ..method import Method
from ..overlap import Overlap
from ..scoring import Scorer
from ..weights import Weights
from . import tdr
from .distrust import cpcc, direct_distrust
from .formulas import AGREEMENT, CPCC, CROSS, MINE, THEIRS, agreement, pearsons
from .prediction import weigh
from .similarity import similarity
from .trust import direct_trust, propagated_trust, web_of_trust

_MOST_TERMS = 6


@dataclass(frozen=True, repr=False)
class PairExplanation:
    user: str
    other: str
    domain: str
    method: str
    values: dict[str, Any]
    lines: list[str]

    def to_dict(self) -> dict[str, Any]:
        return vars(self)

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def _listed(terms: list[str], between: str = " + ") -> str:
    shown = terms[:_MOST_TERMS]
    if len(terms) > _MOST_TERMS:
        shown.append(f"… {len(terms) - _MOST_TERMS} more")
    return between.join(shown)


def _figure(value: float | None) -> str:
    return "undefined" if value is None or np.isnan(value) else f"{value:.3f}"


class _Shared:
    """What the two users have both rated in one sub-domain."""

    def __init__(self, domain: Domain, user: int, other: int, settings: Settings) -> None:
        self.overlap = overlap = Overlap(domain, user, settings.scale)
        self.row = next(iter(np.flatnonzero(overlap.users == other)), -1)
        row, items, mine, theirs = overlap.pairs
        here = row == self.row
        self.items = domain.items.named(items[here])
        self.ratings = list(zip(mine[here].tolist(), theirs[here].tolist(), strict=True))
        self.means = domain.ratings.means[[user, other]] if self.items else (0, 0)

    @property
    def sums(self) -> np.ndarray:
        return self.overlap.sums[self.row]

    def pearson(self, least: int) -> float:
        return float(pearsons(self.overlap.sums, least)[self.row]) if self.items else np.nan

    def pearson_lines(self, title: str, symbol: str, least: int) -> Iterator[str]:
        """Pearson's coefficient, which needs `least` shared items."""
        value = self.pearson(least)
        if np.isnan(value):
            enough = len(self.items) >= least
            why = "a rater does not stray from their mean" if enough else f"it needs {least}"
            yield f"{title}: undefined, with {len(self.items)} shared ({why})"
            return
        sums, (a, b) = self.sums, self.means
        products = _listed([f"({x:g} − {a:.2f})({y:g} − {b:.2f})" for x, y in self.ratings])
        yield f"{title}: {products} = {sums[CROSS]:.3f}"
        root = f"√({sums[MINE]:.3f} × {sums[THEIRS]:.3f})"
        yield f"    {symbol} = {sums[CROSS]:.3f} / {root} = {value:.3f}"


class _Pair:
    """Two users as a scorer has them. Each `…_lines` tells of one stage of its method."""

    def __init__(
        self, world: World, method: Method, scorer: Scorer, other: str, equations: bool
    ) -> None:
        self.world, self.equations = world, equations
        self.method, self.settings = method, scorer.settings
        self.neighbourhood = scorer.neighbourhood
        self.evidence = evidence = scorer.evidence
        self.user, self.other = world.users.ids[evidence.user], other
        self.them = np.array([world.users.find(other)], np.int32)
        self.here = self.shared(evidence.domain.name)
        self.raw_trust = self.value_in(method.relations.raw_trust(self.here.overlap, self.settings))
        self.trusted = self.value_in(evidence.direct_trust)
        self.propagated = self.value_in(evidence.propagated_trust)
        self.weight = self.entry_in(self.neighbourhood.weight)
        self.similarities = {
            name: self.value_in(evidence.similarities[name])
            for name in world.domains
            if name == evidence.domain.name or self.method.domain_weight
            if name in evidence.similarities
        }

    def shared(self, domain: str) -> _Shared:
        found = self.world.domains[domain]
        return _Shared(found, self.evidence.user, int(self.them[0]), self.settings)

    def runs(self, stage: str, function: Any) -> bool:
        return self.equations and getattr(self.method, stage) is function

    def value_in(self, weights: Weights) -> float | None:
        value = float(weights.of(self.them)[0])
        return None if np.isnan(value) else value

    def entry_in(self, weights: np.ndarray | None) -> float:
        """The other's weight in an array by user. Only a positive one counts."""
        if weights is None or self.them[0] >= len(weights):
            return 0.0
        weight = float(weights[self.them[0]])
        return weight if weight > EPSILON else 0.0

    def path_in(self, weights: Weights) -> list[str]:
        """The users between the two."""
        at = weights.find(self.them)[0]
        if at < 0 or not weights.via.size:
            return []
        path = weights.via[at]
        return self.world.users.named(path[path >= 0])

    def opening_lines(self) -> Iterator[str]:
        yield f"{self.user} and {self.other} in {self.evidence.domain.name}, by {self.method.name}"
        rated = zip(self.here.items, self.here.ratings, strict=True)
        both = [f"{item} {x:g} and {y:g}" for item, (x, y) in rated]
        yield f"Both rated: {_listed(both, '; ') or 'nothing'}"

    def similarity_lines(self) -> Iterator[str]:
        if not self.method.similarity:
            return
        for name, value in self.similarities.items():
            if self.runs("similarity", similarity):
                yield from self.shared(name).pearson_lines(f"Eq. 1 in {name}", "sim", 2)
            elif value is None and self.method.aims:
                yield f"Similarity in {name}: none that is positive"
            else:
                yield f"Similarity in {name}: {_figure(value)}"
        if self.method.aims or not self.method.domain_weight:  # adaptive adds them up
            return
        weights = self.evidence.domain_weights or {self.evidence.domain.name: 1.0}
        counted = [
            (weights[name], value)
            for name, value in self.similarities.items()
            if name in weights and value is not None
        ]
        if counted:
            above = " + ".join(f"{weight:.3f} × {value:.3f}" for weight, value in counted)
            below = " + ".join(f"{weight:.3f}" for weight, _ in counted)
            overall = _figure(self.value_in(self.evidence.overall))
            yield f"Eq. 4: w = ({above}) / ({below}) = {overall}"
        else:
            yield "Eq. 4: undefined, with no similarity in a sub-domain of positive weight"

    def trust_lines(self) -> Iterator[str]:
        if self.runs("trust", direct_trust):
            yield from self._agreement_lines()
        elif self.runs("trust", tdr.delivered_trust):
            yield from self._delivery_lines()
        elif self.method.trust:
            yield f"Direct trust: {_figure(self.trusted)}"

    def _agreement_lines(self) -> Iterator[str]:
        here, top = self.here, self.settings.scale.top
        if not here.items:
            yield "Eq. 5 and 6: undefined, with nothing shared"
            return
        each = [
            f"1 − |{x:g} − {y:g}|/{top:g} = {agreement(x, y, top):.2f}" for x, y in here.ratings
        ]
        verdict = "not trusted" if self.trusted is None else "trusted"
        if self.runs("web", web_of_trust):
            verdict += f" at θ = {self.settings.trust_threshold:g}"
        yield f"Eq. 5: {_listed(each, '; ')}"
        mean = f"{here.sums[AGREEMENT]:.3f} / {len(each)} = {_figure(self.raw_trust)}"
        yield f"Eq. 6: t = {mean}: {verdict}"

    def _delta(self, user: int, shared: int) -> float:
        return float(tdr.delta(self.here.overlap, np.array([user]), np.array([shared]))[0])

    def _delivery_lines(self) -> Iterator[str]:
        here, shared = self.here, len(self.here.items)
        if not shared:
            yield "TDR's eq. 1 to 5: undefined, with nothing shared"
            return
        yield from here.pearson_lines("TDR's eq. 1", "ρ", 1)
        numbers = self.evidence.user, int(self.them[0])
        mine, theirs = self.evidence.domain.ratings.by_user.count[list(numbers)]
        beta = float(tdr.jaccard(here.overlap)[here.row])
        yield f"TDR's eq. 2: β = {shared} / ({mine} + {theirs} − {shared}) = {beta:.3f}"
        corrected = _figure(tdr.corrected_similarity(here.overlap)[here.row])
        yield f"TDR's eq. 3: ρ′ = β × ρ = {corrected}"
        if self.raw_trust is None:
            most = self.settings.neighbours
            yield f"TDR's eq. 4: undefined, as only the best {most} with a positive ρ′ get trust"
            return
        deltas = [self._delta(number, shared) for number in numbers]
        for name, mean, delta in zip((self.user, self.other), here.means, deltas, strict=True):
            shifted = mean + self.settings.scale.shift
            yield f"TDR's eq. 5: δ({name}) = 1 − 1/({shifted:.2f} + {shared}) = {delta:.3f}"
        product = f"{beta:.3f} × ({deltas[0]:.3f} + {deltas[1]:.3f}) / 2"
        yield f"TDR's eq. 4: D = {product} = {self.raw_trust:.3f}"

    def propagation_lines(self) -> Iterator[str]:
        if self.propagated is None:
            if self.method.propagation and not self.here.items:
                yield "No path of trust leads there"
            return
        between = self.path_in(self.evidence.propagated_trust)
        path = " → ".join([self.user, *between, self.other])
        if self.runs("propagation", propagated_trust):
            yield f"Eq. 6, propagated: the product along {path} = {self.propagated:.3f}"
        elif self.runs("propagation", tdr.delivered_on):
            user, friend = self.evidence.user, self.world.users.find(between[0])
            shared = _Shared(self.evidence.domain, user, friend, self.settings)
            delta = self._delta(user, len(shared.items))
            product = f"{self.propagated / delta:.3f} × {delta:.3f} = {self.propagated:.3f}"
            yield f"TDR's eq. 6: the least D along {path} × δ({self.user}) = {product}"
        else:
            yield f"Propagated trust, along {path}: {self.propagated:.3f}"

    def cpcc(self) -> float | None:
        value = float(cpcc(self.here.overlap)[self.here.row]) if self.here.items else np.nan
        return None if np.isnan(value) else value

    def distrust_lines(self) -> Iterator[str]:
        here, mid = self.here, self.settings.scale.mid
        distrusted = self.value_in(self.evidence.direct_distrust) is not None
        verdict = "distrusted" if distrusted else "not distrusted"
        if self.runs("distrust", direct_distrust) and here.items:
            products = _listed([f"({x:g} − {mid:g})({y:g} − {mid:g})" for x, y in here.ratings])
            yield f"Eq. 9: {products} = {here.sums[CPCC]:g}"
            yield f"    CPCC = {_figure(self.cpcc())}: {verdict}"
        elif distrusted:
            yield (
                "Distrusted directly"
                if self.method.distrust
                else f"Distrusted: {self.neighbourhood.foe}"
            )
        if friends := self.path_in(self.evidence.propagated_distrust):
            yield f"Distrusted as a foe of {' → '.join(friends)}, whom {self.user} trusts"
        if self.value_in(self.evidence.stated_distrust) is not None:
            yield f"Distrusted, because {self.user} has said so"

    def weight_lines(self) -> Iterator[str]:
        where = "the vote"
        if self.runs("weigh", weigh):
            where = "eq. 10"
        elif self.runs("weigh", tdr.weigh_delivered):
            where = "TDR's eq. 7"
        yield f"Weight in {where}: {self.weight:.3f}"

    def values(self) -> dict[str, Any]:
        evidence = self.evidence
        via = self.path_in(evidence.propagated_distrust) or self.path_in(evidence.propagated_trust)
        values = {
            "weight": self.weight,
            "similarity": {name: v for name, v in self.similarities.items() if v is not None},
            "overall_similarity": self.value_in(evidence.overall),
            "direct_trust": self.raw_trust,
            "trusted_weight": self.propagated if self.trusted is None else self.trusted,
            "distrusted": bool(evidence.distrusts(self.them)[0]),
            "via": " → ".join(via),
            "shared": len(self.here.items),
            "domain_weights": dict(evidence.domain_weights),
        }
        if self.runs("distrust", direct_distrust) and self.here.items:
            values["cpcc"] = self.cpcc()
        return values


def explain_pair(
    world: World, method: Method, scorer: Scorer, other: str, equations: bool
) -> PairExplanation:
    """Each stage's part in the weight that the scorer's user gives to another.

    Without `equations` only the values show, for agents that may not follow the method's stages.
    """
    pair = _Pair(world, method, scorer, other, equations)
    lines = [
        *pair.opening_lines(),
        *pair.similarity_lines(),
        *pair.trust_lines(),
        *pair.propagation_lines(),
        *pair.distrust_lines(),
        *pair.weight_lines(),
    ]
    return PairExplanation(pair.user, other, scorer.domain.name, method.name, pair.values(), lines)
