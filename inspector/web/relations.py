"""Whom one user trusts and distrusts, as the trust view draws it."""

from typing import Any

from ...agents.off_the_record import answering
from ...agents.system import System
from ...methods.kernels.best import in_order
from ...methods.method import Method
from ...methods.weights import Weights

_MOST = 1000
"""Of each relation. No web of trust is larger."""


def relations(system: System, method: Method, user: str, domain: str) -> dict[str, Any]:
    """For each relation, how many stand in it, and the strongest as [user, value, path]."""
    agents = answering(system, method, domain)
    evidence, names = agents.scorer(user, domain).evidence, system.world.users

    def listed(weights: Weights) -> dict[str, Any]:
        best = weights.where(in_order(weights.users, weights.values, names.rank)[:_MOST])
        paths = [names.named(path[path >= 0]) for path in best.via] or [[]] * len(best)
        members = zip(names.named(best.users), best.values.tolist(), paths, strict=True)
        return {"count": len(weights), "members": list(members)}

    found = {
        "web": agents.web(user, domain),
        "direct": evidence.direct_trust,
        "propagated": evidence.propagated_trust,
        "distrusted": evidence.direct_distrust,
        "stated": evidence.stated_distrust,
        "foes": evidence.propagated_distrust,
    }
    return {
        "joined": user in names,
        "ratings": int(evidence.domain.ratings.total(evidence.user)[1]),
        "relations": {name: listed(weights) for name, weights in found.items()},
    }
