"""Ask the agents off the record: for explanations, and where the user's own have replaced ours."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ..common.errors import NoAnswer
from ..common.events import Event
from ..domains.answer import Answer
from ..domains.context import Context
from ..methods.bulk import LIST_COLUMNS, Progress
from ..methods.method import Method, Scorer
from .contents import Recommend, Recommended
from .platform.message import Content
from .system import System


def recommended(outcome: Content, conversation: int) -> Recommended:
    if not isinstance(outcome, Recommended):
        raise NoAnswer(f"{getattr(outcome, 'reason', outcome)} (conversation {conversation}).")
    return outcome


def outcome_of(system: System, why: str | None = None) -> Recommended:
    """Finish the conversation whose request is next. With `why`, ask about that item instead."""
    platform, outcomes = system.platform, {}
    request = platform.peek()
    assert request and isinstance(request.content, Recommend)
    if why is not None:
        platform.alter_next(replace(request.content, why=why))
    platform.outcomes = lambda outcome: outcomes.update({platform.conversation: outcome})
    while request.conversation not in outcomes and platform.step():
        pass
    return recommended(outcomes[request.conversation], request.conversation)


class ByMessages:
    """`Bulk`'s interface, through the conversations of a scratch copy of the system."""

    def __init__(self, system: System, method: Method, copy: bool = True) -> None:
        """Without `copy` it is quicker, but may be asked only about what the world knows."""
        self.method = method
        self.system = System.restored(system.state(), system.plugins) if copy else system.twin()
        if not system.keeps(method):
            self._do("use", method=method.name)

    def mended(self) -> Self:
        """Like bulk scoring, take no notice of faults."""
        self.system.platform.faults.clear()
        self.system.platform.suspended.clear()
        return self

    def _do(self, kind: str, **data: Any) -> None:
        for _ in self.system.replay([Event(0, 0, 0, True, kind, data)]):
            pass

    def close(self) -> None:
        self.system.close()

    def post(self, user: str, domain: str, n: int, context: Context, items: Any = None) -> None:
        """Post a query, for a user, sub-domain or items that may all be unknown."""
        self.system.world.users.add(user)
        for _ in self.system.replay([]):  # the request has to be next
            pass
        if domain not in self.system.world.domains:
            self._do("domain", domain=domain)
        self.system.world.domains[domain].add_items(items or ())
        query = {"user": user, "domain": domain, "n": n, "items": items, "context": context.given()}
        self.system.apply(Event(0, 0, 0, True, "query", query | {"method": self.method.name}))

    def _ask(
        self, user: str, domain: str, n: int, items: list[str] | None = None, tags: str = ""
    ) -> Answer:
        self.post(user, domain, n, Context(tags=tags or None), items)
        answer = outcome_of(self.system).answer
        if answer.missing:  # a table has no place to say so
            raise NoAnswer(" ".join(answer.notes))
        return answer

    def estimate(self, user: str, domain: str, item: str, tags: str) -> tuple[float, bool]:
        with closing(self):
            pick = self._ask(user, domain, 1, [item], tags)[0]
        return pick.prediction, pick.covered

    def scorer(self, user: str, domain: str) -> Scorer:
        with closing(self):
            self._ask(user, domain, 1)
            return self.system.platform.main.shared["scorer"]

    def predict(
        self, pairs: pd.DataFrame, progress: Progress | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        prediction, support = np.empty(len(pairs)), np.zeros(len(pairs), np.int64)
        tagged = pairs if "tags" in pairs else pairs.assign(tags="")
        groups: Any = tagged.groupby(["user", "domain", "tags"], observed=True).indices
        with closing(self):
            for done, ((user, domain, tags), rows) in enumerate(groups.items(), start=1):
                items = pairs["item"].iloc[rows].tolist()
                answer = self._ask(user, domain, len(items), list(dict.fromkeys(items)), tags)
                picks = {pick.item: pick for pick in answer}
                prediction[rows] = [picks[item].prediction for item in items]
                support[rows] = [picks[item].neighbours for item in items]
                if progress:
                    progress(done, len(groups))
        return prediction, support

    def top(
        self,
        queries: pd.DataFrame,
        n: int,
        context_of: Callable[[str], Context] | None = None,  # the user agents know it
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        rows = []
        with closing(self):
            for done, (user, domain) in enumerate(queries[["user", "domain"]].to_numpy(), start=1):
                rows += [
                    (user, domain, rank, pick.item, pick.prediction, pick.score, pick.covered)
                    for rank, pick in enumerate(self._ask(user, domain, n), start=1)
                ]
                if progress:
                    progress(done, len(queries))
        return pd.DataFrame(rows, columns=LIST_COLUMNS)
