"""`WorldView`: everything that can be read from a world without changing it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from ..agents.off_the_record import answering, lacks_visit_model
from ..agents.system import System
from ..common.clock import local
from ..common.errors import InputError
from ..common.ids import as_id
from ..common.settings import Settings
from ..domains.answer import Answer
from ..domains.explanation import Explanation
from ..domains.world import World
from ..methods.adaptive.suspects import suspects
from ..methods.bulk import Progress
from ..methods.method import Method
from ..methods.paper.pair import PairExplanation, explain_pair
from ..methods.registry import TDCDCARS
from ..storage.explained import saved_list
from ..storage.files.reader import Layout, Source
from ..storage.files.tables import PAIRS, QUERIES, read_queries
from ..storage.log import TOTALS, Log
from ..storage.repository import Repository
from . import tables
from .checks import asker, checked_aim, checked_length, checked_options, chosen_method, known_user
from .explaining import Subject, explain_now, explain_past
from .reading import mention_ignored_trust
from .turns import in_turn


class WorldView(ABC):
    """A `Simulation` is a view of the present, and the debugger has one of a past moment."""

    _lock: AbstractContextManager[Any] = nullcontext()

    @property
    @abstractmethod
    def system(self) -> System:
        """The agents and their platform."""

    @abstractmethod
    def _record(self) -> Repository:
        """The repository, with everything so far committed."""

    def _current(self) -> System:
        """The system, brought up to date."""
        return self.system

    def _following_the_writer(self) -> System:
        """The system, with whatever another process has added to the file."""
        return self.system

    def _method(self, name: str | None) -> Method:
        """The named method or else the world's own, ready to answer."""
        return chosen_method(self.system, name)

    def _prepare_aim(self, method: Method, domains: Iterable[str], aim: str) -> None:
        """Have an aim's periodic work done. A past moment cannot, so it refuses."""
        if any(lacks_visit_model(self.system, method, name, aim) for name in domains):
            raise InputError("The aim likely is not in use here yet. Ask for one list with it.")

    # The world

    @property
    def world(self) -> World:
        """The sub-domains' ratings and catalogues, as arrays."""
        return self.system.world

    @property
    @in_turn
    def settings(self) -> Settings:
        """The settings in force."""
        return self._following_the_writer().platform.settings

    @property
    def now(self) -> datetime:
        """The time on the world's clock, in its zone."""
        return local(self.system.platform.now, self.settings.timezone)

    @property
    @in_turn
    def domains(self) -> list[str]:
        """The names of the sub-domains."""
        return list(self._current().world.domains)

    @property
    @in_turn
    def users(self) -> list[str]:
        """Everyone who has joined or was imported, and has not left."""
        system = self._current()
        away = system.platform.directory.away
        return [user for user in system.world.users.ids if user not in away]

    @in_turn
    def is_present(self, user: object) -> bool:
        """Whether someone is among `users`.

        Args:
            user: Any id.
        """
        return self._current().is_present(as_id(user, "user"))

    @in_turn
    def agent(self, name: str) -> Any:
        """An agent, to look at. Changing it is not recorded.

        Args:
            name: Such as `trust@hotel` or `user:asha`.
        """
        return self.system.platform.agent(name)

    @in_turn
    def items(self, domain: str) -> pd.DataFrame:
        """A sub-domain's items, with the catalogue's facts, and how many `ratings` and `visitors`.

        A visitor is a user with a visit, which is stored apart from any rating.

        Args:
            domain: The sub-domain.
        """
        return tables.items(self._current().world.domain(domain), self.settings.scale)

    @in_turn
    def ratings(self) -> pd.DataFrame:
        """The ratings that count now, in the form that `import_ratings` reads."""
        record = self._record()
        return Log(record).dated(record.current_ratings(), "time")

    @in_turn
    def visits(self) -> pd.DataFrame:
        """The visits that count now, in the form that `import_visits` reads."""
        record = self._record()
        return Log(record).dated(record.current_visits(), "time")

    @in_turn
    def history(self) -> pd.DataFrame:
        """Every rating and retraction (a rating of NaN), in order of arrival."""
        record = self._record()
        return Log(record).dated(record.history(), "time")

    # Many answers at once, off the log

    def _asked(self, source: Source, layout: Layout, options: dict[str, Any]) -> pd.DataFrame:
        domains = self.domains
        only = domains[0] if len(domains) == 1 else None
        rows = read_queries(source, layout, checked_options(options), only).frame
        for domain in rows["domain"].unique():
            self.world.refuse_misspelt(domain)
        return rows

    @in_turn
    def predict(
        self,
        pairs: Source,
        method: str | None = None,
        progress: Progress | None = None,
        spread: Callable[[Any, pd.DataFrame], tuple[np.ndarray, np.ndarray]] | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """The same table in the same order, with the columns `prediction` and `covered` added.

        Args:
            pairs: A file or DataFrame of `user, domain, item`.
            method: By default the world's own.
            progress: Called with the work done, and the total.
            spread: Stands in for `score(rows)` as `spread(score, rows)`, to share out the work.
            **options: How to read the table, as for `import_ratings`.
        """
        rows = self._asked(pairs, PAIRS, options)
        chosen = self._method(method)
        mention_ignored_trust(self.world, chosen)
        score = answering(self.system, chosen).predict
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
        progress: Progress | None = None,
        *,
        aim: str | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """A list for each row, within each user's standing context. The lists are not saved.

        Args:
            queries: A file or DataFrame of `user, domain`.
            n: The length of each list.
            method: By default the world's own.
            progress: Called with the work done, and the total.
            aim: As for `recommend`.
            **options: How to read the table, as for `import_ratings`.
        """
        rows = self._asked(queries, QUERIES, options)
        domains = [self.world.domain(domain).name for domain in rows["domain"].unique()]
        chosen, n = self._method(method), checked_length(n)
        aim = checked_aim(chosen, aim)
        mention_ignored_trust(self.world, chosen)
        self._prepare_aim(chosen, domains, aim)
        system, now = self.system, self.now
        lists = answering(system, chosen).top(
            rows, n, lambda user: system.context_of(user).fixed(now), progress, aim
        )
        if chosen.aims:  # where a list goes by visits, a prediction would say nothing
            lists["prediction"] = lists["prediction"].mask(lists["uncertainty"].isna())
        return lists

    # Explanations

    @in_turn
    def explain(
        self,
        user: object,
        domain: str,
        item: object,
        method: str | None = None,
        *,
        conversation: int | None = None,
        aim: str | None = None,
        anonymous: bool = False,
        **context: Any,
    ) -> Explanation:
        """The terms that add up to a prediction, and why the item is or is not recommended.

        Args:
            user: Whom it is for.
            domain: The item's sub-domain.
            item: The item's id.
            method: By default the world's own.
            conversation: A past query, to explain as things stood then and not as they are now.
            aim: As for `recommend`. By default that of the user's latest query here.
            anonymous: As for `recommend`.
            **context: As for `recommend`. By default that of the user's latest query here.
        """
        record, system = self._record(), self.system
        # A past conversation may have been an anonymous visitor's, and it checks the name itself.
        name = asker(system, user, anonymous or conversation is not None)
        subject = Subject(name, self.world.domain(domain).name, as_id(item, "item"))
        if conversation is None:
            chosen = self._method(method)
            return explain_now(system, record, subject, chosen, context, checked_aim(chosen, aim))
        if method or aim or context:
            raise InputError("A past conversation had its own method, aim and context.")
        return explain_past(system, record, subject, conversation)

    def _pair_method(self, name: str | None) -> Method:
        method = self._method(name)
        # A fitted model has no equations to fill in, so it is shown only when it is asked for.
        return TDCDCARS if method.fit and not name else method

    @in_turn
    def explain_pair(
        self, user: object, domain: str, other: object, method: str | None = None
    ) -> PairExplanation:
        """How a method comes to one user's weight for another, with the numbers filled in.

        Args:
            user: The user whose neighbourhood it is.
            domain: The target sub-domain.
            other: The user who is weighed.
            method: By default the world's own or, in place of `adaptive`, `tdcdcars`.
        """
        system = self._current()
        user, other = known_user(system, user), known_user(system, other)
        domain = self.world.domain(domain).name
        if user == other:
            raise InputError("Nobody is their own neighbour. Name two users.")
        chosen = self._pair_method(method)
        scorer = answering(system, chosen, domain).scorer(user, domain)
        return explain_pair(self.world, chosen, scorer, other, equations=not system.replaced)

    # Trust

    @in_turn
    def neighbours(self, user: str, domain: str, method: str | None = None) -> pd.DataFrame:
        """Everyone who stands in some relation to the user, by falling final weight.

        Args:
            user: The user whose neighbourhood it is.
            domain: The target sub-domain.
            method: By default the world's own.
        """
        system = self._current()
        user, domain = known_user(system, user), self.world.domain(domain).name
        return tables.neighbours(system, self._method(method), user, domain)

    @in_turn
    def trust_edges(self, domain: str, method: str | None = None) -> pd.DataFrame:
        """Every user's web of trust and foes, as of the last refresh.

        Args:
            domain: The sub-domain.
            method: By default `tdcdcars`.
        """
        system = self._current()
        return tables.trust_edges(
            system, self._method(method or TDCDCARS.name), self.world.domain(domain).name
        )

    @in_turn
    def export_trust(self, target: str | Path | IO[str], method: str | None = None) -> None:
        """Write every sub-domain's `trust_edges`.

        Args:
            target: A file. It is GraphML if its name ends in `.graphml`, and otherwise CSV.
            method: By default `tdcdcars`.
        """
        tables.export_trust(self._current(), self._method(method or TDCDCARS.name), target)

    @in_turn
    def reputation(self, method: str | None = None) -> pd.DataFrame:
        """Inter-domain trust, O(u) of eq. 7, as of the last refresh.

        Args:
            method: By default `tdcdcars`.
        """
        return tables.reputation(self._current(), self._method(method or TDCDCARS.name))

    @in_turn
    def domain_correlation(self) -> pd.DataFrame:
        """cor(t,s) of eq. 2 as of the last refresh: a row for each target and source."""
        return tables.correlations(self._current())

    @in_turn
    def suspects(self) -> pd.DataFrame:
        """Every user with a `score` and a `reason`, worst first. From 0.5, take a look."""
        return suspects(self._current().world)

    # The log and the saved lists

    @in_turn
    def messages(self, **filters: Any) -> pd.DataFrame:
        """The log, a row a message.

        Args:
            **filters: `conversation`, `user`, `agent`, `sender`, `receiver`, `domain`,
                `performative`, `kind`, `text`, `since`, `until` and `failures`. Each takes a value
                or a list, and `not_` before its name turns it round.
        """
        return Log(self._record()).frame(**filters)

    @in_turn
    def conversations(self, **filters: Any) -> pd.DataFrame:
        """A row for each conversation that holds a matching message.

        Args:
            **filters: As for `messages`.
        """
        return Log(self._record()).conversation_frame(**filters)

    @in_turn
    def message_totals(self, **filters: Any) -> pd.DataFrame:
        """How many of the matching messages each agent sent and received.

        Args:
            **filters: As for `messages`.
        """
        log = Log(self._record())
        return pd.DataFrame(log.totals(log.where(**filters)), columns=list(TOTALS))

    @in_turn
    def saved_lists(self, user: str | None = None, domain: str | None = None) -> pd.DataFrame:
        """Every saved list, a row an item. `current` is False once anything has changed since.

        Args:
            user: Only this user's.
            domain: Only those of this sub-domain.
        """
        record, system = self._record(), self.system
        user = None if user is None else known_user(system, user)
        domain = None if domain is None else self.world.domain(domain).name
        return tables.lists(system, record, user, domain)

    @in_turn
    def saved(self, conversation: int) -> Answer:
        """The answer of a past conversation, as it was given.

        Args:
            conversation: Its number, as in `answer.conversation`.
        """
        return saved_list(self._record(), conversation).answer
