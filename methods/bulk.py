"""Score many users by calling the stages directly, with no messages."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..common.settings import Settings
from ..domains.context import Context
from ..domains.sparse import Graph
from ..domains.world import Domain, World, numbered
from .method import Method, Scorer
from .neighbourhood import Evidence
from .overlap import Overlap
from .paper.similarity import domain_correlation, item_centred
from .training import Screening, TrainingSet
from .weights import NOBODY, Weights

LIST_COLUMNS = ["user", "domain", "rank", "item", "prediction", "score", "covered"]

Progress = Callable[[int, int], None]
"""Called with the work done, and the total."""


@dataclass
class Periodic:
    """What the agents of one sub-domain hold as of the last refresh."""

    correlations: dict[str, float | None] = field(default_factory=dict)
    webs: Graph = field(default_factory=Graph.empty)
    foes: Graph = field(default_factory=Graph.empty)
    reputation: Weights = NOBODY
    screening: Screening = field(default_factory=Screening)
    model: Any = None


def refreshed(world: World, method: Method, settings: Settings) -> dict[str, Periodic]:
    """What a refresh of every sub-domain would give now, as far as the method needs it."""
    periodic = {name: Periodic() for name in world.domains}
    domains = list(world.domains.values())
    if method.domain_weight and len(domains) > 1:
        for at, source in enumerate(domains):
            centred = item_centred(source.ratings)
            for target in domains[: at + 1]:
                cor = domain_correlation(target.ratings, None if target is source else centred)
                periodic[target.name].correlations[source.name] = cor
                periodic[source.name].correlations[target.name] = cor
    if method.refresh:
        graphs = {domain.name: method.refreshed(domain, settings) for domain in domains}
        received = {name: graph.received for name, graph in graphs.items()}
        for name, graph in graphs.items():
            held = periodic[name]
            held.webs, held.foes = graph.webs, graph.foes
            held.reputation = method.reputation(received, name)
    if method.screen:
        for domain in domains:
            periodic[domain.name].screening = method.screened(domain, settings)
    if method.fit and domains:
        flagged = {name: held.screening.flagged for name, held in periodic.items()}
        model = method.fit(
            {d.name: TrainingSet.of(d) for d in domains}, flagged, world.users, settings
        )
        for held in periodic.values():
            held.model = model
    return periodic


@dataclass
class Bulk:
    """A method, ready to answer for any user of a world."""

    world: World
    method: Method
    settings: Settings
    periodic: dict[str, Periodic]

    @classmethod
    def fit(cls, world: World, method: Method, settings: Settings) -> "Bulk":
        return cls(world, method, settings, refreshed(world, method, settings))

    def scorers(self, user: int, targets: list[str]) -> Iterator[Scorer]:
        """The user's scorer in each target. Each sub-domain is passed over once at most."""
        method, settings, domains = self.method, self.settings, self.world.domains
        known = [name for name in targets if name in domains]
        needed = domains if method.cross_domain else known
        compared = needed if method.domain_weight else known
        overlaps = {name: Overlap(domains[name], user, settings.scale) for name in compared}
        similar = {name: method.similar(overlaps[name], settings) for name in compared}
        rated = {name: domains[name].ratings.of(user) for name in needed}
        for target in targets:
            found = domains.get(target) or Domain(target, self.world)
            periodic = self.periodic.get(target) or Periodic()
            evidence = Evidence(found, user, similar, rated=rated if method.cross_domain else {})
            evidence.model, evidence.direct_distrust = periodic.model, periodic.screening.flagged
            if method.domain_weight:
                evidence.domain_weights = method.domain_weight(periodic.correlations, target)
            if target in overlaps and (method.trust or method.distrust):
                overlap = overlaps[target]
                evidence.direct_trust, web = method.trusted(overlap, settings)
                if method.distrust:
                    evidence.direct_distrust = method.distrusted(overlap, settings)
                barred = evidence.direct_distrust
                evidence.propagated_trust = method.trusted_through(
                    overlap, web, periodic.webs, barred, settings
                )
                evidence.propagated_distrust = method.distrusted_through(
                    overlap, web, periodic.foes, barred, settings
                )
            evidence.reputation = periodic.reputation
            yield Scorer(method, evidence, settings)

    def scorer(self, user: str, domain: str) -> Scorer:
        return next(self.scorers(self.world.users.find(user), [domain]))

    def estimate(self, user: str, domain: str, item: str, tags: str = "") -> tuple[float, bool]:
        scorer = self.scorer(user, domain)
        scorer.hood.evidence.tags = tags
        if item not in scorer.domain.items:
            return scorer.hood.base, False
        prediction, support = scorer.estimate(np.array([scorer.domain.items.find(item)]))
        return float(prediction[0]), bool(support[0])

    def _grouped(
        self, rows: pd.DataFrame, progress: Progress | None
    ) -> Iterator[tuple[np.ndarray, Scorer]]:
        """The positions of each (user, domain)'s rows, with its scorer. Strangers share one."""
        users = numbered(rows["user"], self.world.users.find).astype(int)
        domains, names = pd.factorize(rows["domain"])
        keys = users * len(names) + domains
        order = np.argsort(keys, kind="stable")
        firsts = np.flatnonzero(np.diff(keys[order], prepend=keys.min(initial=0) - 1))
        edges = [*firsts.tolist(), len(keys)]
        groups: dict[int, dict[str, np.ndarray]] = {}
        names = names.tolist()
        for at, key in enumerate(keys[order[edges[:-1]]].tolist()):
            user, domain = divmod(key, len(names))
            groups.setdefault(user, {})[names[domain]] = order[edges[at] : edges[at + 1]]
        for done, (user, targets) in enumerate(groups.items(), start=1):
            yield from zip(targets.values(), self.scorers(user, list(targets)), strict=True)
            if progress:
                progress(done, len(groups))

    def predict(
        self, pairs: pd.DataFrame, progress: Progress | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The prediction and the number of neighbours for each row of `user, domain, item`."""
        items = np.full(len(pairs), -1)
        for name, rows in pairs.groupby("domain", observed=True, sort=False).indices.items():
            if domain := self.world.domains.get(str(name)):
                items[rows] = numbered(pairs["item"].iloc[rows], domain.items.find)
        tags = None
        if self.method.fit and "tags" in pairs:
            given = pairs["tags"].astype(object).fillna("")
            tags = given.to_numpy() if given.any() else None
        prediction, support = np.empty(len(pairs)), np.zeros(len(pairs), np.int64)
        for rows, scorer in self._grouped(pairs, progress):
            prediction[rows] = scorer.hood.base
            known = rows[items[rows] >= 0]
            for context in [""] if tags is None else set(tags[known]):
                scorer.hood.evidence.tags = context
                at = known if tags is None else known[tags[known] == context]
                prediction[at], support[at] = scorer.estimate(items[at])
        return prediction, support

    def top(
        self,
        queries: pd.DataFrame,
        n: int,
        context_of: Callable[[str], Context] = lambda user: Context(),
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """The top-n for each row of `user, domain`, in the order of the rows."""
        users, lists = queries["user"].tolist(), [[] for _ in range(len(queries))]
        for rows, scorer in self._grouped(queries, progress):
            for row in rows.tolist():
                items, *numbers = scorer.top(scorer.candidates(context_of(users[row]))[0], n)
                picks = zip(
                    scorer.domain.items.named(items), *(a.tolist() for a in numbers), strict=True
                )
                lists[row] = [
                    (users[row], scorer.domain.name, rank, item, prediction, score, support > 0)
                    for rank, (item, prediction, score, support) in enumerate(picks, start=1)
                ]
        return pd.DataFrame([pick for picks in lists for pick in picks], columns=LIST_COLUMNS)
