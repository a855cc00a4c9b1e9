"""Everything that can be read from a world without changing it."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ..agents.by_messages import ByMessages
from ..common.clock import local
from ..common.ids import as_id
from ..domains.answer import Answer
from ..domains.catalogue import Place
from ..methods.adaptive.suspects import suspects
from ..methods.bulk import Bulk
from ..methods.paper.similarity import domain_correlation
from ..methods.registry import TDCDCARS, method_named
from ..storage.explained import saved_list
from ..storage.files.reader import Layout, Source
from ..storage.files.spreadsheet import write_csv
from ..storage.files.tables import PAIRS, QUERIES, read_queries
from ..storage.locks import refuse_database
from ..storage.log import TOTALS, Log
from ..storage.saved import SavedList, saved_lists
from .checks import Checks, checked_length, checked_options
from .turns import in_turn


class Views(Checks):
    """The part of `Simulation` that only reads. The debugger offers it too."""

    @property
    @in_turn
    def now(self) -> datetime:
        """The time on the world's clock, in its zone."""
        return local(self._time(), self.settings.timezone)

    def _time(self) -> int:
        return self.system.platform.now

    @property
    @in_turn
    def domains(self) -> list[str]:
        self._keep_up()
        return list(self.world.domains)

    @property
    @in_turn
    def users(self) -> list[str]:
        """Everyone who has joined or was imported, and has not left."""
        self._keep_up()
        away = self.system.platform.directory.away
        return [user for user in self.world.users.ids if user not in away]

    @in_turn
    def is_present(self, user: object) -> bool:
        self._keep_up()
        name = as_id(user, "user")
        return name in self.world.users and name not in self.system.platform.directory.away

    def _bulk(self, method: str | None) -> Bulk:
        return self.system.bulk(self._method(method))

    def _scoring(self, method: str | None) -> Bulk | ByMessages:
        system = self.system
        if system.replaced:
            return ByMessages(system, self._method(method)).mended()
        return self._bulk(method)

    def _queries(self, source: Source, layout: Layout, options: dict[str, Any]) -> pd.DataFrame:
        self._keep_up()
        only = self.domains[0] if len(self.domains) == 1 else None
        rows = read_queries(source, layout, checked_options(options), only).frame
        for domain in rows["domain"].unique():
            self.world.refuse_misspelt(domain)
        return rows

    @in_turn
    def predict(
        self,
        pairs: Source,
        method: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        spread: Callable[[Any, pd.DataFrame], tuple[np.ndarray, np.ndarray]] | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """The table of `user, domain, item`, plus `prediction` and `covered`, in the same order.

        `spread(score, rows)` stands in for `score(rows)`, to share the rows out among workers.
        """
        rows, score = self._queries(pairs, PAIRS, options), self._scoring(method).predict
        prediction, support = spread(score, rows) if spread else score(rows, progress)
        if not (isinstance(pairs, pd.DataFrame) and len(pairs) == len(rows)):
            pairs = rows.astype(str)
        return pairs.assign(prediction=prediction, covered=support > 0)

    @in_turn
    def recommend_many(
        self,
        queries: Source,
        n: int = 10,
        method: str | None = None,
        progress: Callable[[int, int], None] | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """The list for each row of `user, domain`, within each user's standing context."""
        rows = self._queries(queries, QUERIES, options)
        for domain in rows["domain"].unique():
            self.world.domain(domain)
        system, now = self.system, self.now
        return self._scoring(method).top(
            rows, checked_length(n), lambda user: system.context_of(user).fixed(now), progress
        )

    @in_turn
    def messages(self, **filters: Any) -> pd.DataFrame:
        """The log. Filters: conversation, user, agent, domain, performative, text, since, …"""
        return Log(self._record()).frame(**filters)

    @in_turn
    def conversations(self, **filters: Any) -> pd.DataFrame:
        """A row for each conversation that holds a message which matches the filters."""
        log = Log(self._record())
        return log.dated(log.repository.frame(log.conversations(log.where(**filters))), "time")

    @in_turn
    def message_totals(self, **filters: Any) -> pd.DataFrame:
        """How many of the matching messages each agent sent and received."""
        log = Log(self._record())
        return pd.DataFrame(log.totals(log.where(**filters)), columns=list(TOTALS))

    @in_turn
    def neighbours(self, user: str, domain: str, method: str | None = None) -> pd.DataFrame:
        """Everyone who stands in some relation to the user, by falling final weight."""
        self._keep_up()
        scorer = self._scoring(method).scorer(self._known(user), self.world.domain(domain).name)
        evidence, names = scorer.hood.evidence, self.world.users
        overlap = evidence.overlap(self.settings)
        relations = (
            evidence.overall,
            evidence.direct_trust,
            evidence.propagated_trust,
            *evidence.distrust,
            overlap,
        )
        users = np.unique(np.concatenate([relation.users for relation in relations]))
        direct, far = evidence.direct_trust.of(users), evidence.propagated_trust
        paths = {
            other: " → ".join(names.named(path[path >= 0]))
            for relation in (far, evidence.propagated_distrust)
            for other, path in zip(relation.users.tolist(), relation.via, strict=False)
        }
        weight = np.append(scorer.hood.weight, 0)[np.minimum(users, len(scorer.hood.weight))]
        frame = pd.DataFrame(
            {
                "user": names.named(users),
                "weight": np.where(weight > 1e-9, weight, 0),
                "similarity": evidence.local.of(users),
                "overall_similarity": evidence.overall.of(users),
                "direct_trust": scorer.method.raw_trust(overlap, self.settings).of(users),
                "trusted_weight": np.where(np.isnan(direct), far.of(users), direct),
                "distrusted": evidence.distrusts(users),
                "via": [paths.get(other, "") for other in users.tolist()],
            }
        )
        order = np.lexsort((names.rank[users], -frame["weight"].round(9)))
        return frame.iloc[order].reset_index(drop=True)

    def _periodic(self, method: str | None) -> Bulk:
        self._keep_up()
        return self.system.bulk(method_named(method) if method else TDCDCARS)

    @in_turn
    def trust_edges(self, domain: str, method: str | None = None) -> pd.DataFrame:
        """Every user's web of trust and foes, as of the last refresh."""
        periodic = self._periodic(method).periodic[self.world.domain(domain).name]
        names = np.array(self.world.users.ids, object)
        frames = [
            pd.DataFrame(
                {
                    "user": names[graph.owner],
                    "other": names[graph.index],
                    "relation": relation,
                    "weight": graph.value,
                }
            )
            for relation, graph in (("trust", periodic.webs), ("distrust", periodic.foes))
        ]
        return pd.concat(frames, ignore_index=True)

    @in_turn
    def export_trust(self, target: str | Path | IO[str], method: str | None = None) -> None:
        """Write every sub-domain's `trust_edges`: as GraphML if the name ends so, or as CSV."""
        frames = [self.trust_edges(name, method).assign(domain=name) for name in self.domains]
        columns = ["domain", "user", "other", "relation", "weight"]
        edges = pd.concat(frames)[columns] if frames else pd.DataFrame(columns=columns)
        if isinstance(target, str | Path):
            refuse_database(target, "a file to overwrite")
        if isinstance(target, str | Path) and str(target).endswith(".graphml"):
            import networkx as nx

            nx.write_graphml(
                nx.from_pandas_edgelist(edges, "user", "other", True, nx.MultiDiGraph), target
            )
        else:
            write_csv(edges, target)

    @in_turn
    def reputation(self, method: str | None = None) -> pd.DataFrame:
        """Inter-domain trust, O(u) of eq. 7, as of the last refresh."""
        rows = [
            (self.world.users.ids[user], value)
            for periodic in list(self._periodic(method).periodic.values())[:1]
            for user, value in zip(
                periodic.reputation.users, periodic.reputation.values, strict=True
            )
        ]
        return pd.DataFrame(sorted(rows), columns=["user", "inter_domain_trust"])

    @in_turn
    def suspects(self) -> pd.DataFrame:
        """Every user with a `score` and a `reason`, worst first. From 0.5 they are flagged."""
        self._keep_up()
        return suspects(self.world, self.settings.scale)

    @in_turn
    def domain_correlation(self) -> pd.DataFrame:
        """cor(t,s) of eq. 2 as of the last refresh: a row for each target and source."""
        held = {name: p.correlations for name, p in self._periodic(None).periodic.items()}
        if len(held) == 1:  # no method needs it, so no agent keeps it
            held = {n: {n: domain_correlation(d.ratings)} for n, d in self.world.domains.items()}
        rows = [(t, s, held[t].get(s)) for t in sorted(held) for s in sorted(held)]
        return pd.DataFrame(rows, columns=["target", "source", "cor"]).astype({"cor": float})

    @in_turn
    def ratings(self) -> pd.DataFrame:
        """The ratings that count now, in the form that `import_ratings` reads."""
        record = self._record()
        return Log(record).dated(record.current_ratings(), "time")

    @in_turn
    def history(self) -> pd.DataFrame:
        """Every rating and retraction (a rating of NaN), in order of arrival."""
        record = self._record()
        return Log(record).dated(record.history(), "time")

    @in_turn
    def items(self, domain: str) -> pd.DataFrame:
        """A sub-domain's items, with what the catalogue knows and their number of ratings."""
        self._keep_up()
        found = self.world.domain(domain)
        at = np.flatnonzero(found.on_offer())
        places = [found.place(item) for item in at.tolist()]
        frame = pd.DataFrame(places, columns=list(Place._fields))
        frame.insert(0, "item", found.items.named(at))
        frame = frame.astype(dict.fromkeys(("latitude", "longitude", "cost"), float))
        return frame.assign(ratings=found.ratings.by_item.count[at])

    @in_turn
    def saved_lists(self, user: str | None = None, domain: str | None = None) -> pd.DataFrame:
        """Every saved list, a row an item. `current` is False once anything has changed since."""
        record, zone = self._record(), self.settings.timezone
        user = None if user is None else self._known(user)
        domain = None if domain is None else self.world.domain(domain).name
        rows = []
        for saved in saved_lists(record, user=user, domain=domain):
            answer, time, current = saved.answer, local(saved.time, zone), self._is_current(saved)
            head = answer.conversation, time, answer.user, answer.domain, answer.method
            for rank, pick in enumerate(answer, start=1):
                rows.append((*head, rank, pick.item, pick.prediction, pick.covered, current))
        columns = "conversation time user domain method rank item prediction covered current"
        return pd.DataFrame(rows, columns=columns.split())

    def _is_current(self, saved: SavedList) -> bool:
        timeless = not saved.answer.context.at or saved.time == self.system.platform.now
        return saved.revision == self.world.revision and timeless and not saved.answer.missing

    @in_turn
    def saved(self, conversation: int) -> Answer:
        """The answer of a past conversation, as it was given."""
        return saved_list(self._record(), conversation).answer
