"""Whom one user trusts and distrusts, as the trust view draws it."""

from typing import Any

from ...methods.bulk import Bulk
from ...methods.kernels.best import in_order
from ...methods.weights import Weights

_MOST = 1000
"""Of each relation. No web of trust is larger."""


def relations(bulk: Bulk, user: str, domain: str) -> dict[str, Any]:
    """For each relation, how many stand in it, and the strongest as [user, value, path]."""
    evidence, names = bulk.scorer(user, domain).hood.evidence, bulk.world.users

    def listed(weights: Weights) -> dict[str, Any]:
        best = weights.where(in_order(weights.users, weights.values, names.rank)[:_MOST])
        paths = [names.named(path[path >= 0]) for path in best.via] or [[]] * len(best)
        members = zip(names.named(best.users), best.values.tolist(), paths, strict=True)
        return {"count": len(weights), "members": list(members)}

    found = {
        "web": bulk.method.trusted(evidence.overlap(bulk.settings), bulk.settings)[1],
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
