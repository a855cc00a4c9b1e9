"""Score many users by taking the pipeline's steps in a loop, with no messages."""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from ..common.settings import Settings
from ..domains.context import NO_CONTEXT, Context
from ..domains.world import Domain, World, numbered
from .method import Method
from .neighbourhood import Evidence
from .pipeline import NOTHING_KEPT, RECOMMENDATION, REFRESH, Kept, Query, Step, Task, steps_of
from .ranking import Occasion, Ranked
from .scoring import Scorer
from .weights import Weights

LIST_COLUMNS = ["user", "domain", "rank", "item", "prediction", "score", "covered", "uncertainty"]

Progress = Callable[[int, int], None]
"""Called with the work done, and the total."""


def refreshed(world: World, method: Method, settings: Settings) -> dict[str, Kept]:
    """What a refresh of every sub-domain would give now, as far as the method needs it."""
    tasks = {name: Task(method, domain, settings) for name, domain in world.domains.items()}
    steps, found = dict(steps_of(method)), dict[str, dict[str, Any]]()
    if len(tasks) == 1 and "correlations" in steps:  # its weight would cancel out of eq. 4
        del steps["centred"], steps["correlations"]
    for step in (steps[step.gives] for step in REFRESH if step.gives in steps and tasks):
        needs = {need: found[need] for need in step.needs}
        if step.gives == "model":  # one for all, which the first sub-domain's agent fits
            found["model"] = dict.fromkeys(tasks, step.run(next(iter(tasks.values())), **needs))
        else:
            found[step.gives] = {name: step.run(task, **needs) for name, task in tasks.items()}
    kept = [part for part in Kept._fields if part in found]
    return {name: Kept(**{part: found[part][name] for part in kept}) for name in tasks}


@lru_cache(maxsize=256)
def _recommendation_of(method: Method) -> list[Step]:
    steps = steps_of(method)
    return [steps[step.gives] for step in RECOMMENDATION if step.gives in steps]


@dataclass
class Bulk:
    """A method, ready to answer for any user of a world."""

    world: World
    method: Method
    settings: Settings
    kept: Mapping[str, Kept]
    luck: str = ""
    """The world's seed and the day, from `luck_of`."""

    def __post_init__(self) -> None:
        self._steps = _recommendation_of(self.method)

    @classmethod
    def fit(cls, world: World, method: Method, settings: Settings) -> Bulk:
        return cls(world, method, settings, refreshed(world, method, settings))

    def _query(self, user: int, name: str) -> Query:
        domain = self.world.domains.get(name) or Domain(name, self.world)
        return Query(self.method, domain, self.settings, user, self.kept.get(name, NOTHING_KEPT))

    def _queries(self, user: int, targets: list[str]) -> dict[str, Query]:
        """One for each sub-domain that is asked, so that each is passed over once at most."""
        asked = self.world.domains if self.method.relations.cross_domain else ()
        return {name: self._query(user, name) for name in sorted({*asked, *targets})}

    def _evidence(self, queries: dict[str, Query], target: str) -> Evidence:
        query, found = queries[target], {}
        for gives, agent, run, needs, _ in self._steps:
            if agent == "remote":
                found[gives] = {name: run(queries[name]) for name in queries if name != target}
            elif needs:
                found[gives] = run(query, **{need: found[need] for need in needs})
            else:
                found[gives] = run(query)
        return found["evidence"]

    def _scorer(self, evidence: Evidence, tags: str) -> Scorer:
        evidence.tags = tags
        return Scorer(self.method.scoring, evidence, self.settings)

    def scorer(self, user: str, domain: str, tags: str = "") -> Scorer:
        queries = self._queries(self.world.users.find(user), [domain])
        return self._scorer(self._evidence(queries, domain), tags)

    def web(self, user: str, domain: str) -> Weights:
        """The user's web of trust, from the current ratings."""
        query = self._query(self.world.users.find(user), domain)
        return self.method.relations.trusted(query.overlap, self.settings)[1]

    def estimate(self, user: str, domain: str, item: str, tags: str = "") -> tuple[float, bool]:
        scorer = self.scorer(user, domain, tags)
        if item not in scorer.domain.items:
            return scorer.neighbourhood.base, False
        prediction, support = scorer.estimate(np.array([scorer.domain.items.find(item)]))
        return float(prediction[0]), bool(support[0])

    def _grouped(
        self, users: np.ndarray, domains: pd.Series, tags: np.ndarray, done: Callable[[int], None]
    ) -> Iterator[tuple[np.ndarray, Scorer]]:
        """The rows of each user, sub-domain and tags, with their scorer. Strangers share one."""
        homes, names = pd.factorize(domains)
        contexts, tag_sets = pd.factorize(tags)
        keys = np.stack([users, homes, contexts], axis=1)
        order = np.lexsort(keys.T[::-1])
        starts = np.flatnonzero(np.diff(keys[order], axis=0, prepend=-2).any(axis=1))
        ends = [*starts[1:].tolist(), len(order)]
        groups = zip(keys[order[starts]].tolist(), starts.tolist(), ends, strict=False)
        names, tag_sets = names.tolist(), tag_sets.tolist()
        for count, (user, group) in enumerate(groupby(groups, key=lambda one: one[0][0]), start=1):
            theirs = list(group)
            queries = self._queries(user, [names[key[1]] for key, _, _ in theirs])
            gathered: dict[int, Evidence] = {}
            for (_, home, context), start, end in theirs:
                if home in gathered:
                    evidence = copy(gathered[home])
                else:
                    evidence = gathered[home] = self._evidence(queries, names[home])
                yield order[start:end], self._scorer(evidence, tag_sets[context])
            done(count)

    def _together(self, domains: pd.Series) -> tuple[Any, np.ndarray]:
        """The method's short cut for many users, and each row's sub-domain as that knows it."""
        assert self.method.together
        homes, names = pd.factorize(domains)
        queries = self._queries(-1, names.tolist())
        strangers = [self._scorer(self._evidence(queries, name), "") for name in names.tolist()]
        return self.method.together(self.world, strangers), homes

    def predict(
        self, pairs: pd.DataFrame, progress: Progress | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The prediction and the number of neighbours for each `user, domain, item[, tags]`."""
        users, items = numbered(pairs["user"], self.world.users.find), np.full(len(pairs), -1)
        for name, rows in pairs.groupby("domain", observed=True, sort=False).indices.items():
            if name in self.world.domains:
                known = self.world.domains[str(name)].items
                items[rows] = numbered(pairs["item"].iloc[rows], known.find)
        tags = np.full(len(pairs), "", object)
        if "tags" in pairs:
            tags = pairs["tags"].astype(object).fillna("").to_numpy()
        prediction, support = np.empty(len(pairs)), np.zeros(len(pairs), np.int64)
        together, homes, shared = None, users, np.zeros(len(pairs), bool)
        if self.method.together and len(pairs):
            together, homes = self._together(pairs["domain"])
            shared = together.can_predict(users, homes)
        done_together, done_alone = _counters(users, shared, progress)
        if together and shared.any():
            asked = users[shared], homes[shared], items[shared], tags[shared]
            prediction[shared], support[shared] = together.predict(*asked, done_together)
        alone = np.flatnonzero(~shared)
        asked = users[alone], pairs["domain"].iloc[alone], tags[alone]
        for rows, scorer in self._grouped(*asked, done_alone):
            rows = alone[rows]
            prediction[rows] = scorer.neighbourhood.base
            known = rows[items[rows] >= 0]
            prediction[known], support[known] = scorer.estimate(items[known])
        return prediction, support

    def top(
        self,
        queries: pd.DataFrame,
        n: int,
        context_of: Callable[[str], Context] = lambda user: NO_CONTEXT,
        progress: Progress | None = None,
        aim: str = "",
    ) -> pd.DataFrame:
        """The top-n for each row of `user, domain`, in the order of the rows."""
        names, users = queries["user"].tolist(), numbered(queries["user"], self.world.users.find)
        contexts = [context_of(name) for name in names]
        together, homes, shared = None, users, np.zeros(len(users), bool)
        if self.method.together and len(users):
            together, homes = self._together(queries["domain"])
            plain = [context is NO_CONTEXT or context == NO_CONTEXT for context in contexts]
            shared = together.can_list(users, homes, aim) & plain
        done_together, done_alone = _counters(users, shared, progress)
        lists: list[tuple[np.ndarray, np.ndarray, Ranked]] = []
        """The rows that asked, the length of each one's list, and all those lists end to end."""
        if together and shared.any():
            found = together.top(users[shared], homes[shared], n, done_together)
            lists.append((np.flatnonzero(shared), *found))
        alone = np.flatnonzero(~shared)
        tags = np.array([contexts[row].tags or "" for row in alone.tolist()], object)
        asked = users[alone], queries["domain"].iloc[alone], tags
        for rows, scorer in self._grouped(*asked, done_alone):
            known: dict[Context, Ranked] = {}  # newcomers share a scorer, and so their lists
            for row in alone[rows].tolist():
                ranked = known.get(contexts[row])
                if ranked is None:
                    ranking = scorer.ranking(Occasion(contexts[row], aim, self.luck + names[row]))
                    ranked = ranking.top(ranking.candidates()[0], n)
                    if not ranking.draws_lots:
                        known[contexts[row]] = ranked
                lists.append((np.array([row]), np.array([len(ranked.items)]), ranked))
        return self._table(queries, lists)

    def _table(
        self, queries: pd.DataFrame, lists: list[tuple[np.ndarray, np.ndarray, Ranked]]
    ) -> pd.DataFrame:
        if not lists:
            return pd.DataFrame([], columns=LIST_COLUMNS)
        rows, lengths, ranked = zip(*lists, strict=True)
        row = np.concatenate(rows).repeat(np.concatenate(lengths))
        order = np.argsort(row, kind="stable")
        row = row[order]
        items, prediction, score, support, uncertainty = (
            np.concatenate(column)[order] for column in zip(*ranked, strict=True)
        )
        homes, domains = pd.factorize(queries["domain"])
        ids = np.empty(len(row), object)
        for home in np.unique(homes[row]).tolist():
            there = homes[row] == home
            ids[there] = self.world.domains[str(domains[home])].items.named(items[there])
        asked = (queries[name].to_numpy(object)[row] for name in ("user", "domain"))
        rank = 1 + np.arange(len(row)) - row.searchsorted(row)
        columns = *asked, rank, ids, prediction, score, support > 0, uncertainty
        return pd.DataFrame(dict(zip(LIST_COLUMNS, columns, strict=True)))


def _counters(
    users: np.ndarray, shared: np.ndarray, progress: Progress | None
) -> tuple[Callable[[int], None], Callable[[int], None]]:
    """Each takes a number of users done: first among the `shared` rows, then among the rest."""
    if progress is None:
        return (lambda done: None), (lambda done: None)
    first, rest = len(np.unique(users[shared])), len(np.unique(users[~shared]))
    return (
        lambda done: progress(done, first + rest),
        lambda done: progress(first + done, first + rest),
    )
