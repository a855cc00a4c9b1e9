"""The Overall Similarity agent: it leads a recommendation, and merges, predicts and ranks."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..domains.answer import Answer, Pick
from ..domains.context import Context
from ..methods.registry import method_named
from ..methods.scoring import Ranked, Scorer
from .contents import Recommend, Recommended, results_of
from .domain_agent import DomainAgent
from .platform.agent import Replies, handles


class OverallSimilarityAgent(DomainAgent):
    """Asks the other agents, and makes the list from their replies (eq. 4, 8 and 10)."""

    @handles(Recommend)
    def consult(self, request: Recommend) -> None:
        """Ask the agents whose steps the method has, and then `recommend`.

        Args:
            request: From a User agent.
        """
        self._ask_for_needs("evidence", request, self.recommend, self.settings.reply_seconds)

    def scorer(self, request: Recommend, received: Mapping[str, Any]) -> Scorer:
        """The user's neighbourhood, ready to score items.

        Args:
            request: From a User agent.
            received: The replies so far, by sender.
        """
        evidence = self._take_step("evidence", request, **results_of(received))
        evidence.tags = request.context.tags or ""
        return Scorer(method_named(request.method).scoring, evidence, self.settings)

    def recommend(self, replies: Replies) -> None:
        """Reply with the list, and the terms that explain it.

        Args:
            replies: Those that came in time.
        """
        request: Recommend = replies.request
        scorer, numbers = self.scorer(request, replies.received), self.domain.items.number
        if request.items is None:
            items, removed = scorer.candidates(request.context)
        else:
            items, removed = np.array([numbers[item] for item in request.items], int), {}
        if request.why is None:
            ranked, standing = scorer.top(items, request.n), None
        else:
            ranked = scorer.top(np.array([numbers[request.why]]), 1)
            standing = scorer.standing(numbers[request.why], items, request.context)
        answer = Answer(
            conversation=self.conversation,
            user=request.user,
            domain=self.domain.name,
            method=request.method,
            n=request.n,
            context=request.context,
            items=self._picks(ranked, request.context),
            offered=len(items) + sum(removed.values()),
            removed=removed,
            missing=_missing(replies),
        )
        self.reply(Recommended(answer, scorer.terms(ranked.items), standing))

    def _picks(self, ranked: Ranked, context: Context) -> tuple[Pick, ...]:
        domain, items = self.domain, ranked.items
        distances = [math.nan] * len(items)
        if context.near:
            distances = domain.catalogue.distance_km(items, context.near).tolist()
        columns = *(column.tolist() for column in ranked), distances
        rows = zip(*columns, context.unchecked(items, domain.catalogue), strict=True)
        picks = []
        for item, prediction, score, voters, distance, unknown in rows:
            place, km = domain.place(item), None if math.isnan(distance) else distance
            about = voters > 0, voters, km, place.cost, unknown
            picks.append(Pick(domain.items.ids[item], place.name, prediction, score, *about))
        return tuple(picks)


def _missing(replies: Replies) -> dict[str, str]:
    """Who gave no reply, to this agent or to another, and the periodic work that has failed."""
    missing = {}
    for agent, reply in replies.received.items():
        for absent, why in getattr(reply, "missing", {}).items():
            is_agent = "@" in absent
            missing[absent] = f"{why} when {agent} asked" if is_agent else why
    return missing | replies.missing
