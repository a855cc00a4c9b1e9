"""The Overall Similarity agent: it leads a recommendation, and merges, predicts and ranks."""

import math

import numpy as np

from ..common.addresses import domain_of
from ..domains.answer import Answer, Pick
from ..domains.context import Context
from ..methods.method import Ranked, Scorer
from ..methods.neighbourhood import Evidence
from ..methods.registry import method_named
from .contents import (
    Distrusted,
    DomainWeights,
    Recommend,
    Recommended,
    Similar,
    Trusted,
    WhichDomainsCount,
    WhoIsDistrusted,
    WhoIsSimilar,
    WhoIsTrusted,
)
from .domain_agent import DomainAgent
from .platform.agent import Replies, handles
from .platform.message import Content


class OverallSimilarityAgent(DomainAgent):
    @handles(Recommend)
    def consult(self, request: Recommend) -> None:
        method, about = method_named(request.method), (request.user, request.method)
        questions: dict[str, Content] = {}
        if method.similarity:
            questions[self.colleague("local")] = WhoIsSimilar(*about)
        if method.cross_domain:
            questions |= dict.fromkeys(self.elsewhere("remote"), WhoIsSimilar(*about))
        if method.domain_weight or method.fit:
            questions[self.colleague("correlation")] = WhichDomainsCount(*about)
        if method.trust or method.refresh:
            questions[self.colleague("trust")] = WhoIsTrusted(*about)
        if method.distrust or method.screen:
            questions[self.colleague("distrust")] = WhoIsDistrusted(*about)
        self.ask(questions, self.recommend)

    def evidence(self, replies: Replies) -> Evidence:
        evidence = Evidence(self.domain, self.domain.users.find(replies.request.user))
        evidence.tags = replies.request.context.tags or ""
        for agent, reply in replies.received.items():
            match reply:
                case Similar():
                    evidence.similarities[domain_of(agent)] = reply.similarity
                    evidence.rated[domain_of(agent)] = reply.items, reply.ratings
                case DomainWeights():
                    evidence.domain_weights, evidence.model = reply.weights, reply.model
                case Trusted():
                    evidence.direct_trust = reply.direct
                    evidence.propagated_trust = reply.propagated
                    evidence.reputation = reply.reputation
                case Distrusted():
                    evidence.direct_distrust = reply.direct
                    evidence.propagated_distrust = reply.propagated
        return evidence

    def recommend(self, replies: Replies) -> None:
        request: Recommend = replies.request
        scorer = Scorer(method_named(request.method), self.evidence(replies), self.settings)
        self.platform.main.shared["scorer"] = scorer  # for those who look in afterwards
        if request.items is None:
            items, removed = scorer.candidates(request.context)
        else:
            items, removed = np.array([self.domain.items.number[i] for i in request.items], int), {}
        if request.why is None:
            ranked, standing = scorer.top(items, request.n), None
        else:
            item = self.domain.items.number[request.why]
            ranked = scorer.top(np.array([item]), 1)
            standing = scorer.standing(item, items, request.context)
        missing: dict[str, str] = {}
        for agent, reply in replies.received.items():
            for other, why in getattr(reply, "missing", {}).items():
                missing[other] = f"{why} when {agent} asked" if "@" in other else why
        answer = Answer(
            conversation=self.platform.conversation,
            user=request.user,
            domain=self.domain.name,
            method=request.method,
            n=request.n,
            context=request.context,
            items=self._picks(ranked, request.context),
            offered=len(items) + sum(removed.values()),
            removed=removed,
            missing=missing | replies.missing,
        )
        self.reply(Recommended(answer, scorer.terms(ranked.items), standing))

    def _picks(self, ranked: Ranked, context: Context) -> tuple[Pick, ...]:
        domain, items = self.domain, ranked.items
        distances = [math.nan] * len(items)
        if context.near:
            distances = domain.catalogue.distance_km(items, context.near).tolist()
        columns = *(column.tolist() for column in ranked), distances
        rows = zip(*columns, context.unchecked(items, domain.catalogue), strict=True)
        return tuple(
            Pick(
                domain.items.ids[item],
                (place := domain.place(item)).name,
                prediction,
                score,
                support > 0,
                support,
                None if math.isnan(distance) else distance,
                place.cost,
                unknown,
            )
            for item, prediction, score, support, distance, unknown in rows
        )
