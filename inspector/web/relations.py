"""Whom one user trusts and distrusts, as the trust view draws it."""

from typing import Any

import numpy as np

from ...agents.off_the_record import answering
from ...agents.system import System
from ...methods.kernels.best import in_order
from ...methods.method import Method
from ...methods.reading import STATED_TRUST
from ...methods.weights import NOBODY, Weights


def _people(*relations: Weights) -> int:
    """How many stand in at least one of some relations."""
    return len(np.unique(np.concatenate([weights.users for weights in relations])))


def relations(system: System, method: Method, user: str, domain: str) -> dict[str, Any]:
    """For each relation, how many stand in it, and who, the strongest first.

    A member is [user, value, path]. In `counts`, nobody is both direct and indirect.
    """
    agents = answering(system, method, domain)
    evidence, names = agents.scorer(user, domain).evidence, system.world.users

    def listed(weights: Weights) -> dict[str, Any]:
        best = weights.where(in_order(weights.users, weights.values, names.rank))
        paths = [names.named(path[path >= 0]) for path in best.via] or [[]] * len(best)
        members = zip(names.named(best.users), best.values.tolist(), paths, strict=True)
        return {"count": len(weights), "members": list(members)}

    # A method with no measure of distrust sends the accounts that have no say for anyone.
    is_personal = bool(method.relations.distrust)
    found = {
        "web": agents.web(user, domain),
        "direct": evidence.direct_trust,
        "propagated": evidence.propagated_trust,
        "distrusted": evidence.direct_distrust if is_personal else NOBODY,
        "stated": evidence.stated_distrust,
        "foes": evidence.propagated_distrust,
    }
    trusted, distrusted = [found["direct"]], [found["distrusted"], found["stated"]]
    return {
        "joined": user in names,
        "ratings": int(evidence.domain.ratings.total(evidence.user)[1]),
        "by_statement": STATED_TRUST in method.reads,
        "silenced": 0 if is_personal else len(evidence.direct_distrust),
        "counts": {
            "direct": _people(*trusted),
            "propagated": _people(*trusted, found["propagated"]) - _people(*trusted),
            "distrusted": _people(*distrusted),
            "foes": _people(*distrusted, found["foes"]) - _people(*distrusted),
        },
        "relations": {name: listed(weights) for name, weights in found.items()},
    }
