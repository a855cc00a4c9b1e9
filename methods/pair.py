"""Eq. 1, 4 to 6 and 9 for one pair of users, with the numbers filled in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..domains.settings import Settings
from ..domains.world import Domain, World
from .best import EPSILON
from .distrust import cpcc
from .overlap import AGREEMENT, CPCC, CROSS, MINE, THEIRS, Overlap, agreement
from .similarity import similarity
from .trust import direct_trust


@dataclass(frozen=True, repr=False)
class PairExplanation:
    user: str
    other: str
    domain: str
    values: dict[str, Any]
    lines: list[str]

    def to_dict(self) -> dict[str, Any]:
        return vars(self)

    def __repr__(self) -> str:
        return "\n".join(self.lines)


def _sum_of(terms: list[str]) -> str:
    return " + ".join(terms[:6] + [f"… {len(terms) - 6} more"] * (len(terms) > 6))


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
        self.similarity = float(similarity(overlap, settings)[self.row]) if self.items else np.nan

    def similarity_lines(self) -> list[str]:
        name = self.overlap.domain.name
        if np.isnan(self.similarity):
            why = "a rater does not stray from their mean" if len(self.items) > 1 else "it needs 2"
            return [f"Eq. 1 in {name}: undefined, with {len(self.items)} shared ({why})"]
        sums, (a, b) = self.overlap.sums[self.row], self.means
        products = _sum_of([f"({x:g} − {a:.2f})({y:g} − {b:.2f})" for x, y in self.ratings])
        return [
            f"Eq. 1 in {name}: {products} = {sums[CROSS]:.3f}",
            f"    sim = {sums[CROSS]:.3f} / √({sums[MINE]:.3f} × {sums[THEIRS]:.3f})"
            f" = {self.similarity:.3f}",
        ]


def explain_pair(
    world: World,
    user: str,
    other: str,
    domain: str,
    weights: Mapping[str, float],
    relation: Mapping[str, Any],
    settings: Settings,
) -> PairExplanation:
    """`weights` is c(t,d), and `relation` the other user's row among the user's neighbours."""
    numbers = world.users.find(user), world.users.find(other)
    shared = {name: _Shared(found, *numbers, settings) for name, found in world.domains.items()}
    here, top, mid = shared[domain], settings.scale.top, settings.scale.mid
    both = [
        f"{item} {x:g} and {y:g}" for item, (x, y) in zip(here.items, here.ratings, strict=True)
    ]
    lines = [
        f"{user} and {other} in {domain}",
        f"Both rated: {_sum_of(both).replace(' + ', '; ') or 'nothing'}",
    ]
    lines += [line for one in shared.values() for line in one.similarity_lines()]
    sims = {name: one.similarity for name, one in shared.items() if not np.isnan(one.similarity)}
    values = {"shared": len(here.items), "similarity": sims, "domain_weights": dict(weights)}
    if counted := {name: sim for name, sim in sims.items() if name in weights}:
        above = " + ".join(f"{weights[name]:.3f} × {sim:.3f}" for name, sim in counted.items())
        below = " + ".join(f"{weights[name]:.3f}" for name in counted)
        lines.append(f"Eq. 4: w = ({above}) / ({below}) = {relation['overall_similarity']:.3f}")
    else:
        lines.append("Eq. 4: undefined, with no similarity in a sub-domain of positive weight")
    if here.items:
        sums, trust = here.overlap.sums[here.row], direct_trust(here.overlap, settings)[here.row]
        each = [
            f"1 − |{x:g} − {y:g}|/{top:g} = {agreement(x, y, top):.2f}" for x, y in here.ratings
        ]
        enough = "trusted" if trust >= settings.trust_threshold - EPSILON else "not trusted"
        products = _sum_of([f"({x:g} − {mid:g})({y:g} − {mid:g})" for x, y in here.ratings])
        coefficient = float(cpcc(here.overlap)[here.row])
        values["cpcc"] = None if np.isnan(coefficient) else coefficient
        lines += [
            f"Eq. 5: {_sum_of(each).replace(' + ', '; ')}",
            f"Eq. 6: t = {sums[AGREEMENT]:.3f} / {len(each)} = {trust:.3f}: "
            f"{enough} at θ = {settings.trust_threshold:g}",
            f"Eq. 9: {products} = {sums[CPCC]:g}",
            f"    CPCC = {coefficient:.3f}: ".replace("nan", "undefined")
            + ("distrusted" if sums[CPCC] < -EPSILON else "not distrusted"),
        ]
    elif relation["distrusted"]:
        lines.append(f"Eq. 9: distrusted as a foe of {relation['via']}, whom {user} trusts")
    elif relation["via"]:
        path = f"{user} → {relation['via']} → {other}"
        lines.append(
            f"Eq. 6, propagated: the product along {path} = {relation['trusted_weight']:.3f}"
        )
    else:
        lines.append("Eq. 5, 6 and 9: undefined, with nothing shared and no path of trust")
    lines.append(f"Weight in eq. 10: {relation['weight']:.3f}")
    known = {name: None if value != value else value for name, value in relation.items()}
    return PairExplanation(user, other, domain, known | values, lines)
