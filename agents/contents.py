"""What the seven agents say to each other."""

from dataclasses import field
from typing import Any

import numpy as np

from ..common.errors import count
from ..domains.answer import Answer, Standing
from ..domains.context import Context
from ..domains.sparse import Packed
from ..domains.terms import Terms
from ..methods.graphs import Edges
from ..methods.training import TrainingSet
from ..methods.weights import Weights
from .platform.message import Content

Shown = dict[str, Any]


def _such_as(shown: Shown, values: bool = True) -> str:
    """' (ben 0.92, chen 0.80, …)' for the best of some weights."""
    top = list(shown["top"].items())[:2]
    names = [
        f"{user} {value:{'.1g' if 0 < value < 0.01 else '.2f'}}" if values else user
        for user, value in top
    ]
    return f" ({', '.join(names + ['…'] * (shown['count'] > len(top)))})" if top else ""


def _users(shown: Shown, values: bool = True) -> str:
    return count(shown["count"], "user") + _such_as(shown, values) if shown["count"] else "nobody"


class Rated(Content):
    user: str
    item: str
    rating: float | None
    """None retracts the rating."""
    tags: str = ""

    def sentence(self, shown: Shown) -> str:
        if self.rating is None:
            return f"{self.user} retracts the rating of {self.item}"
        return f"{self.user} gives {self.item} a {self.rating:g}" + f" ({self.tags})" * bool(
            self.tags
        )


class Recommend(Content):
    user: str
    method: str
    n: int
    context: Context
    items: tuple[str, ...] | None = None
    """Score just these, even if they are rated or do not fit the context."""
    why: str | None = None
    """Answer with this item alone, and with where it stands in the full ranking."""

    def sentence(self, shown: Shown) -> str:
        wanted = f"Recommend {count(self.n, 'item')}" if self.items is None else "Score given items"
        context = f", {self.context}" if self.items is None and str(self.context) else ""
        return f"{wanted} for {self.user} by {self.method}{context}"


class Recommended(Content):
    answer: Answer
    terms: Terms
    standing: Standing | None = None

    def sentence(self, shown: Shown) -> str:
        picks = self.answer.items
        names = [f"{pick.name or pick.item} {pick.prediction:.2f}" for pick in picks[:3]]
        listed = ", ".join(names + ["…"] * (len(picks) > 3)) or "nothing"
        return " ".join([f"Recommends {listed}", *(f"[{note}]" for note in self.answer.notes)])


class Question(Content):
    user: str
    method: str


class WhoIsSimilar(Question):
    def sentence(self, shown: Shown) -> str:
        return f"Who rates like {self.user}?"


class Similar(Content):
    user: str
    similarity: Weights
    items: np.ndarray
    ratings: np.ndarray
    """The user's own in the sender's sub-domain, for the base mean or a fitted model."""

    def sentence(self, shown: Shown) -> str:
        if not len(self.ratings):
            return f"{self.user} has rated nothing here"
        rated = count(len(self.ratings), "rating")
        if not len(self.similarity):
            return f"{self.user} has {rated} here"
        return f"From {rated}, a similarity to {_users(shown['similarity'])}"


class WhichDomainsCount(Question):
    def sentence(self, shown: Shown) -> str:
        return "How much does each sub-domain count?"


class DomainWeights(Content):
    weights: dict[str, float]
    model: Any = None
    """The last fit, for a method that has one."""

    def sentence(self, shown: Shown) -> str:
        if not self.weights:
            fitted = getattr(self.model, "ratings", 0)
            return (
                f"Go by the last fit, to {count(fitted, 'rating')}"
                if fitted
                else "There is no fit yet"
            )
        return "Weights: " + ", ".join(f"{name} {c:.2f}" for name, c in self.weights.items())


class FailedFit(Content):
    """Stands in a model's place, from a fit that failed until one that does not."""

    reason: str
    model: Any
    """The fit before, if there was one."""


class OldFit(DomainWeights):
    missing: dict[str, str] = field(default_factory=dict)

    def sentence(self, shown: Shown) -> str:
        return "The last fit failed" + (", so go by the one before" if self.model else "")


class WhoIsTrusted(Question):
    def sentence(self, shown: Shown) -> str:
        return f"Whom does {self.user} trust?"


class Trusted(Content):
    user: str
    direct: Weights
    propagated: Weights
    reputation: Weights
    """O(u), for the stand-ins."""
    missing: dict[str, str]
    """The agents that the sender had to do without."""

    def sentence(self, shown: Shown) -> str:
        if not (len(self.direct) or len(self.propagated)):
            standing = f"; a reputation is known for {count(len(self.reputation), 'user')}"
            return f"{self.user} trusts nobody here yet" + standing * bool(len(self.reputation))
        direct, propagated = _users(shown["direct"]), _users(shown["propagated"])
        return f"{self.user} trusts {direct} directly, and {propagated} through them"


class WhoIsDistrusted(Question):
    def sentence(self, shown: Shown) -> str:
        return f"Whom does {self.user} distrust?"


class Distrusted(Content):
    user: str
    direct: Weights
    propagated: Weights
    missing: dict[str, str]

    def sentence(self, shown: Shown) -> str:
        if not (len(self.direct) or len(self.propagated)):
            return f"{self.user} distrusts nobody here"
        direct, propagated = _users(shown["direct"], False), _users(shown["propagated"], False)
        return f"{self.user} distrusts {direct} directly, and {propagated} as foes of friends"


class WhoIsBarred(Question):
    def sentence(self, shown: Shown) -> str:
        return f"Whom must {self.user}'s trust not pass through?"


class Barred(Content):
    users: Weights

    def sentence(self, shown: Shown) -> str:
        return f"Avoid {_users(shown['users'], False)}"


class WhoIsInTheWeb(Question):
    def sentence(self, shown: Shown) -> str:
        return f"Who is in {self.user}'s web of trust?"


class Web(Content):
    members: Weights

    def sentence(self, shown: Shown) -> str:
        return f"The web holds {_users(shown['members'])}"


class SendCentredRatings(Content):
    def sentence(self, shown: Shown) -> str:
        return "Send your centred ratings, for eq. 2 and 3"


class CentredRatings(Content):
    version: int
    ratings: Packed

    def sentence(self, shown: Shown) -> str:
        return f"{count(len(self.ratings.index), 'rating')}, each less its item's mean"


class SendTrustReceived(Content):
    def sentence(self, shown: Shown) -> str:
        return "How trusted is each of your users? (eq. 7)"


class TrustReceived(Content):
    version: int
    received: dict[str, Weights]
    """O_d(u), for each set of graphs that is kept."""

    def sentence(self, shown: Shown) -> str:
        parts = [_users(weights) for weights in shown["received"].values()]
        return f"The mean trust received by {'; '.join(parts) or 'nobody'}"


class SendRatings(Content):
    def sentence(self, shown: Shown) -> str:
        return "Send your ratings, for the fit"


class Ratings(Content):
    lent: TrainingSet

    def sentence(self, shown: Shown) -> str:
        tags = f", and {count(len(self.lent.tags), 'context tag')}" * bool(self.lent.tags)
        return count(len(self.lent.ratings.index), "rating") + tags


class WhoIsFake(Content):
    def sentence(self, shown: Shown) -> str:
        return "Whose ratings should the fit leave out?"


class Flagged(Content):
    """Sent in reply, and to the subscribers when it changes."""

    accounts: dict[str, Weights]
    reasons: tuple[str, ...]

    def sentence(self, shown: Shown) -> str:
        flagged = "; ".join(_users(accounts, False) for accounts in shown["accounts"].values())
        return f"Flagged as fake: {flagged}" + "".join(
            f", such as {why}" for why in self.reasons[:1]
        )


class NewModel(Content):
    models: dict[str, Any]

    def sentence(self, shown: Shown) -> str:
        return "A new fit for " + ", ".join(self.models)


class Taken(Content):
    def sentence(self, shown: Shown) -> str:
        return "The new fit serves from now on"


class EdgesChanged(Content):
    relation: str
    """trust or distrust"""
    graphs: str
    edges: int
    gained: Edges
    lost: Edges

    def sentence(self, shown: Shown) -> str:
        def changes(verb: str, edges: Shown) -> str:
            names = [f"{source}→{target}" for source, target in edges["first"][:3]]
            more = ", …" * (edges["count"] > 3)
            return f"{edges['count']:,} {verb}" + (f" ({', '.join(names)}{more})" if names else "")

        whose = "" if self.graphs == "paper" else f" of {self.graphs}"
        gained, lost = changes("gained", shown["gained"]), changes("lost", shown["lost"])
        return f"{count(self.edges, f'{self.relation} edge')}{whose}: {gained}, {lost}"
