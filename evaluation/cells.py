"""One cell of an experiment: one method, with one choice of settings, on one fold."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import pairwise
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from xxhash import xxh3_128_hexdigest

from ..agents.off_the_record import ByMessages
from ..common.errors import InputError, unknown
from ..common.settings import Settings
from ..domains.terms import KIND, SLOT, WEIGHT
from ..domains.world import World
from ..methods.bulk import Bulk
from ..methods.method import Method
from ..methods.ranking import Occasion
from .by_messages import Lister, asking, staffed
from .checkpoints import fingerprint
from .data import KEY, Dataset
from .splits import Fold

PROTOCOLS = {"unrated": 4.0, "test": 3.0}
"""The items that a list is drawn from, and the least relevant rating on a scale of 1 to 5."""

Listers = Callable[[str, str], Lister]
"""For a user and a sub-domain."""
Outcome = dict[str, Any]
"""What a cell found, as JSON values and arrays. Any part may be missing.

`prediction` and `covered` follow the fold's test ratings. So does `order`, which is each one's rank
among the user's own test items in its sub-domain. `lists` holds the columns `query`, `rank` and
`item`, where a query is the position of one of its test ratings. `aims` names the aim that applied
in each sub-domain. A cell keeps these last three under `by aim`, for each aim that was asked for.
"""


def for_aim(outcome: Outcome, aim: str) -> Outcome:
    """A cell's outcome, with the lists of one aim."""
    return outcome | outcome.get("by aim", {}).get(aim, {})


class Ranking(NamedTuple):
    among: str
    n: int
    relevant: float

    @classmethod
    def checked(cls, among: str, n: int, relevant: float | None, settings: Settings) -> Ranking:
        if among not in PROTOCOLS:
            raise unknown("ranking protocol", among, [*PROTOCOLS, "none"])
        lo, hi = settings.scale
        if relevant is None:
            relevant = lo + (PROTOCOLS[among] - 1) / 4 * (hi - lo)
        if n < 1:
            raise InputError(f"A list holds at least 1 item, not {n}.")
        if not lo <= relevant <= hi:
            raise InputError(f"A list needs relevance from {settings.scale}, not {relevant:g}.")
        return cls(among, n, relevant)

    def __str__(self) -> str:
        among = "all unrated items" if self.among == "unrated" else "the user's test items"
        return f"top {self.n} among {among}, relevant from {self.relevant:g}"


def queries_of(test: pd.DataFrame) -> np.ndarray:
    """For each test rating, the position of the first of the same user and sub-domain."""
    key = test["user"].cat.codes.to_numpy(np.int64) << 32 | test["domain"].cat.codes.to_numpy()
    return key.searchsorted(key)  # the ratings are sorted


def is_relevant(test: pd.DataFrame, ranking: Ranking) -> np.ndarray:
    """Every visit is, and a rating if it is high enough."""
    return (test["rating"].isna() | (test["rating"] >= ranking.relevant)).to_numpy()


def asked(test: pd.DataFrame, ranking: Ranking) -> np.ndarray:
    """The queries that have a relevant test item. No other list could be judged."""
    return np.unique(queries_of(test)[is_relevant(test, ranking)])


def has_rivals(test: pd.DataFrame) -> np.ndarray:
    """For each test rating, whether it has stars and its query has another to put it before."""
    query = queries_of(test)
    return (np.bincount(query)[query] > 1) & test["rating"].notna().to_numpy()


def as_lists(test: pd.DataFrame, picks: pd.DataFrame, n: int) -> dict[str, Any]:
    """Rows of `user, domain, item`, best first, in the form of an outcome."""
    firsts = np.unique(queries_of(test))
    queries = pd.MultiIndex.from_frame(test[KEY[:2]].iloc[firsts].astype(object))
    found = queries.get_indexer(pd.MultiIndex.from_frame(picks[KEY[:2]].astype(object)))
    rank = picks.groupby(found).cumcount().to_numpy() + 1
    keep = (found >= 0) & (rank <= n)
    return {"query": firsts[found[keep]], "rank": rank[keep], "item": picks["item"][keep].tolist()}


class Cell(NamedTuple):
    fold: int
    method: int
    settings: Settings
    aims: tuple[str, ...] = ("",)
    """One fit serves them all. A method without aims has a single empty one."""


@dataclass
class Bench:
    """All that a worker needs to compute any cell."""

    data: Dataset
    folds: list[Fold]
    methods: list[Method]
    ranking: Ranking | None
    sources: bool
    seed: int = 0
    _last: tuple[int, World] | None = field(default=None, repr=False)

    def __call__(self, cell: Cell) -> Outcome:
        train, method = np.flatnonzero(~self.folds[cell.fold].test), self.methods[cell.method]
        if self.data.agents:
            start = perf_counter()
            with staffed(self.data, train, method, cell.settings, self.seed) as system:
                agents = ByMessages(system, method)
                return self._measured(
                    cell, agents, partial(asking, agents, system), system.world, start
                )
        if self._last is None or self._last[0] != cell.fold:
            details = any(method.reads_details for method in self.methods)
            self._last = cell.fold, self.data.world(train, details)
        world, start = self._last[1], perf_counter()
        bulk = Bulk.fit(world, method, cell.settings)
        return self._measured(cell, bulk, partial(_listing, bulk, self.seed), world, start)

    def _measured(
        self, cell: Cell, answers: Bulk | ByMessages, lister_of: Listers, world: World, start: float
    ) -> Outcome:
        test = self.data.tested(self.folds[cell.fold].test)
        pairs = test[[*KEY, "tags"]]  # no method is ever handed a test rating
        outcome = {} if self.data.has_only_visits else _predicted(answers, pairs)
        outcome["seconds"] = perf_counter() - start
        if self.ranking:
            outcome["by aim"] = _ranked(lister_of, world, test, self.ranking, cell.aims)
            if self.ranking.among == "unrated":
                outcome["offered"] = {n: int(d.on_offer().sum()) for n, d in world.domains.items()}
        if self.sources:
            outcome["sources"] = _sources(answers, pairs[outcome["covered"]])
        return outcome

    def keys(self, cells: list[Cell]) -> list[object]:
        """All that each cell depends on."""
        common = (
            self.data.hash,
            self.ranking,
            self.sources,
            self.seed,
            fingerprint(self.data.agents),
        )
        folds = [xxh3_128_hexdigest(fold.test.tobytes()) for fold in self.folds]
        methods = [fingerprint(method) for method in self.methods]
        return [(common, folds[c.fold], methods[c.method], c.settings, c.aims) for c in cells]


def _listing(bulk: Bulk, seed: int, user: str, domain: str) -> Lister:
    """One user's lists, which share one neighbourhood."""
    scorer = bulk.scorer(user, domain)
    names, ranker_for = scorer.domain.items, cache(scorer.ranking)

    def best(aim: str, n: int, items: list[str] | None) -> tuple[list[str], str]:
        ranker = ranker_for(Occasion(aim=aim, luck=f"{seed} {user}"))
        if items is None:
            numbers = ranker.candidates()[0]
        else:
            numbers = np.array([names.find(item) for item in items], np.int64)
        return names.named(ranker.top(numbers, n).items), ranker.aim

    return best


def _ranked(
    lister_of: Listers, world: World, test: pd.DataFrame, ranking: Ranking, aims: tuple[str, ...]
) -> dict[str, Outcome]:
    """For each aim, the lists and the order of each user's own test items."""
    judged, rivals = set(asked(test, ranking).tolist()), has_rivals(test)
    orders = {aim: np.ones(len(test), np.int64) for aim in aims}
    picks: dict[str, list[tuple[str, str, str]]] = {aim: [] for aim in aims}
    applied: dict[str, dict[str, str]] = {aim: {} for aim in aims}
    seen = {name: set(domain.items.ids) for name, domain in world.domains.items()}
    firsts = np.unique(queries_of(test)).tolist()
    for query, (user, domain, items) in zip(firsts, _by_query(test), strict=True):
        if query not in judged and not rivals[query]:
            continue
        lister = lister_of(user, domain)
        known = [item for item in items if item in seen.get(domain, ())]
        unseen = [item for item in items if item not in seen.get(domain, ())]
        for aim in aims:
            best = items
            if known and (rivals[query] or ranking.among == "test"):
                best, applied[aim][domain] = lister(aim, len(known), known)
                best = best + unseen  # what training never saw comes last
                ranks = {item: rank for rank, item in enumerate(best, start=1)}
                orders[aim][query : query + len(items)] = [ranks[item] for item in items]
            elif not known:
                orders[aim][query : query + len(items)] = np.arange(len(items)) + 1
            if query in judged:
                if ranking.among == "unrated":
                    best, applied[aim][domain] = lister(aim, ranking.n, None)
                picks[aim] += [(user, domain, item) for item in best[: ranking.n]]
    return {
        aim: {
            "lists": as_lists(test, pd.DataFrame(picks[aim], columns=KEY), ranking.n),
            "order": orders[aim],
            "aims": applied[aim],
        }
        for aim in aims
    }


def _predicted(bulk: Bulk | ByMessages, pairs: pd.DataFrame) -> Outcome:
    prediction, support = bulk.predict(pairs)
    if not np.isfinite(prediction).all():
        raise InputError(f"The method {bulk.method.name} predicted something that is no number.")
    return {"prediction": prediction, "covered": support > 0}


def _by_query(pairs: pd.DataFrame) -> list[tuple[str, str, list[str]]]:
    users, domains, items = (pairs[name].tolist() for name in KEY)
    edges = [*np.unique(queries_of(pairs)).tolist(), len(pairs)]
    return [(users[a], domains[a], items[a:b]) for a, b in pairwise(edges)]


def _sources(bulk: Bulk | ByMessages, covered: pd.DataFrame) -> dict[str, float]:
    """How many predictions rest on each kind of vote. Each is shared out by the votes' weights."""
    totals: Counter[str] = Counter()
    for user, domain, items in _by_query(covered):
        scorer = bulk.scorer(user, domain)
        terms = scorer.terms(np.array([scorer.domain.items.find(item) for item in items]))
        slot, kind = terms.table[:, SLOT].astype(int), terms.table[:, KIND].astype(int)
        votes = np.array(["distrust" not in name for name in terms.kinds])[kind]
        weight = np.abs(np.nan_to_num(terms.table[:, WEIGHT])) * votes
        share = weight / np.maximum(np.bincount(slot, weight)[slot], 1e-300)
        totals.update(dict(zip(terms.kinds, np.bincount(kind, share).tolist(), strict=False)))
    return dict(+totals)
