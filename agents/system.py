"""The whole multi-agent system of one world: outside events go in, and messages come out."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..common.addresses import domain_of, role_of
from ..common.errors import InputError, NoAnswer
from ..common.events import Event, unrecorded
from ..common.saving import unpack
from ..common.settings import Settings
from ..domains.context import NO_CONTEXT, Context
from ..domains.world import Domain, World
from ..methods.bulk import Bulk
from ..methods.method import Method
from ..methods.pipeline import Kept
from ..methods.ranking import luck_of
from ..methods.reading import STATED_TRUST
from ..methods.registry import METHODS, first_in_use
from .correlation import CorrelationAgent
from .distrust import DistrustAgent
from .local_similarity import LocalSimilarityAgent
from .overall_similarity import OverallSimilarityAgent
from .platform.agent import Agent, restore_agent, save_agent
from .platform.faults import Fault
from .platform.message import Delivery
from .platform.runtime import Platform
from .postponed import Postponed
from .remote_similarity import RemoteSimilarityAgent
from .repository import RepositoryAgent
from .trust import TrustAgent
from .user import UserAgent

ROLES: dict[str, type[Agent]] = {
    "user": UserAgent,
    "repository": RepositoryAgent,
    "local": LocalSimilarityAgent,
    "remote": RemoteSimilarityAgent,
    "correlation": CorrelationAgent,
    "overall": OverallSimilarityAgent,
    "trust": TrustAgent,
    "distrust": DistrustAgent,
}
PERIODIC_SETTINGS = {"trust_threshold", "web_size", "neighbours", "scale", "defence", "parameters"}
"""The settings that a refresh may depend on."""
WORTH_A_FIT = 0.01
"""A refresh that is called for also fits, if more than this share of the ratings has changed."""
FEW = "few"
"""In the event of an import too small for a refresh: the share that such imports in a row add."""
_KEEPERS = "correlation", "trust", "distrust"
"""The roles that hold periodic results."""
_CHANGE_NO_WORK = {"query", "advance", "note", "begin_periodic", "finish_periodic"}
"""After any other event, periodic work that has failed may succeed."""
_CHANGE_NO_ANSWER = _CHANGE_NO_WORK | {"set_clock", "refresh"}


class System:
    """Applying the same events gives the same messages. All state saves between any two."""

    def __init__(
        self,
        settings: Settings,
        seed: int,
        start: int,
        plugins: Mapping[str, type[Agent]],
        world: World | None = None,
    ) -> None:
        self.world = world or World()
        self.platform = Platform(settings, seed, start)
        self.platform.methods = first_in_use(settings.method)
        self.platform.spawn = self._spawn
        self.postponed = Postponed(self.platform)
        self.plugins = plugins
        """The user's own agent classes by name. A run stores only the names."""
        self.custom: dict[str, str] = {}
        """Which of them plays a role (`trust`), or is one agent (`trust@hotel`, `guide`)."""

    # Agents

    def _class_of(self, name: str, role: str) -> type[Agent]:
        plugin = self.custom.get(name) or self.custom.get(role)
        if plugin and plugin not in self.plugins:
            raise InputError(
                f"This run uses an agent class of its own, {plugin}, and code is never loaded from "
                "a database. Name the script that defines it: --script FILE, or plugins=[...]."
            )
        return self.plugins[plugin] if plugin else ROLES[role]

    def _start(self, name: str) -> Agent:
        role, home = role_of(name), domain_of(name)
        container = self.platform.containers[home] if home else self.platform.main
        return self._class_of(name, role)(container, name)

    def _spawn(self, name: str) -> Agent | None:
        known = name.startswith("user:") and name.removeprefix("user:") in self.world.users
        return self._start(name) if known else None

    def _open_containers(self) -> None:
        """Give each new sub-domain its agents, and tell all of them how the ratings stand."""
        for name, domain in self.world.domains.items():
            if name not in self.platform.containers:
                self.platform.add_container(name, domain)
                for role in list(ROLES)[1:]:
                    self._start(f"{role}@{name}")
        for name in self.world.domains:
            self._staff("repository", name).announce()

    def _staff(self, role: str, domain: str) -> Any:
        return self.platform.agents[f"{role}@{domain}"]

    def _user(self, user: str) -> Any:
        """The user's agent, at the start of a new conversation."""
        self.platform.begin(user)
        agent = self.platform.agent(f"user:{user}")
        agent.begin()
        return agent

    @property
    def replaced(self) -> list[str]:
        """The stock agents that the user's own have replaced. Bulk scoring would pass them by."""
        return [name for name in self.custom if role_of(name) in ROLES]

    def context_of(self, user: str) -> Context:
        """A user's standing context."""
        return getattr(self.platform.agents.get(f"user:{user}"), "context", None) or NO_CONTEXT

    def is_present(self, user: str) -> bool:
        return user in self.world.users and user not in self.platform.directory.away

    # Periodic results

    def _in_use(self) -> list[Method]:
        return [METHODS[name] for name in self.platform.methods if name in METHODS]

    def keeps(self, method: Method) -> bool:
        """Whether the periodic work that a method needs is being done."""
        in_use = self._in_use()
        periodic = method.periodic
        has_work = periodic.refresh or periodic.screen or periodic.earn or periodic.fit
        if has_work and all(other.periodic.kept_as != periodic.kept_as for other in in_use):
            return False
        needs_correlations = method.relations.domain_weight
        return not needs_correlations or any(other.relations.domain_weight for other in in_use)

    def kept(self, method: Method, domain: str) -> Kept:
        """What a sub-domain's agents hold for a method."""
        parts = {}
        for role in _KEEPERS:
            parts |= self._staff(role, domain).kept(method)
        return Kept(**parts)

    def lacks(self, method: Method, domains: Iterable[str]) -> dict[str, str]:
        """The periodic work of a method that has failed in some sub-domains, and why."""
        lacking = {}
        for domain in domains:
            for role in _KEEPERS:
                lacking = self._staff(role, domain).lacks(method) | lacking
        return lacking

    def bulk(self, method: Method, target: str | None = None) -> Bulk:
        """Scoring without messages, from what the agents hold: for one sub-domain, or for all."""
        settings = self.platform.settings
        luck = luck_of(self.platform.seed, self.platform.now, settings.timezone)
        if not self.keeps(method):
            return replace(Bulk.fit(self.world, method, settings), luck=luck)
        domains = [name for name in self.world.domains if target in (None, name)]
        for work, why in self.lacks(method, domains).items():  # a table has no place to say so
            raise NoAnswer(f"{method.name} cannot answer without {work}: {why}.")
        kept = {name: self.kept(method, name) for name in domains}
        return Bulk(self.world, method, settings, kept, luck)

    # Events

    def apply(self, event: Event) -> None:
        """Let an event happen. The messages that it causes wait to be delivered."""
        self.platform.last_event = event.id
        data = self.postponed.before(event)
        if event.kind not in _CHANGE_NO_WORK:
            self.platform.tickers.attempts.clear()
        if not self.world.domains:  # periodic work may come before any query asks for these
            self.world.keeps_details |= any(method.reads_details for method in self._in_use())
        if event.kind == "details":
            self.world.keep_details(event.rows)
        elif event.kind == "import" and FEW in event.data:
            self._import_as_if_rated(event.rows)
        elif event.kind == "import":
            self._import(event.data["of"], event.rows)
        else:
            getattr(self, f"_on_{event.kind}")(**data)
        if event.kind not in _CHANGE_NO_ANSWER:
            self.platform.revision += 1

    def is_time_for(self, event: Event) -> bool:
        """Whether a replay has reached the point at which a recorded event happened."""
        platform = self.platform
        if event.quiet or platform.delivered < event.after:
            return not platform.wake()
        if event.time > platform.now:
            platform.wake()
        return True

    def replay(self, events: Iterable[Event]) -> Iterator[Delivery]:
        """Apply recorded events, each in its place, and finish the work that they cause."""
        for event in events:
            yield from self.work_until(event)
            self.apply(event)
        yield from iter(self.platform.step, None)

    def work_until(self, event: Event) -> Iterator[Delivery]:
        """Deliver the messages that came before a recorded event."""
        while not self.is_time_for(event):
            delivery = self.platform.step()
            assert delivery, "it is time for any event when there is no mail"
            yield delivery

    def do(self, kind: str, **data: Any) -> None:
        """Let something happen that is in no record, and finish the work that it causes."""
        for _ in self.replay([unrecorded(kind, data)]):
            pass

    def _import(self, of: str, rows: Any) -> None:
        self.world.add(of, rows)
        self._open_containers()
        if of in ("ratings", "visits"):
            self._on_refresh(0)
        elif of == "statements" and self._has_work_on_stated_trust():
            self._refresh_afresh()

    def _import_as_if_rated(self, ratings: Any) -> None:
        self.world.add_ratings(ratings, singly=True)
        self._open_containers()

    def _has_work_on_stated_trust(self) -> bool:
        """No stock method's periodic work reads it, but a user's own may."""
        return any(
            STATED_TRUST in method.reads and method.is_users_own and method.periodic.kept_as
            for method in self._in_use()
        )

    def _on_described(self, domains: list[str]) -> None:
        self._refresh_afresh([self.world.domain(name) for name in domains])

    def _on_state(self, user: str, other: str, weight: float) -> None:
        users = self.world.users
        self.world.stated.put(users.add(user), users.add(other), weight or None)
        if self._has_work_on_stated_trust():
            self._put_out_of_date(self.world.domains.values())

    def _on_rule(self, users: list[str], ruling: str | None) -> None:
        for number in map(self.world.users.add, users):
            if ruling:
                self.world.rulings[number] = ruling
            else:
                self.world.rulings.pop(number, None)
        self._refresh_afresh()

    def _on_domain(self, domain: str) -> None:
        self.world.add_domain(domain)
        self._open_containers()

    def _on_join(self, user: str, context: dict[str, Any]) -> None:
        self.world.users.add(user)
        self._user(user).join(Context.checked(**context))

    def _on_leave(self, user: str, forget: bool = False) -> None:
        self._user(user).leave()

    def _on_rate(self, user: str, domain: str, item: str, rating: float | None, tags: str) -> None:
        if domain not in self.world.domains:
            self._on_domain(domain)
        self._user(user).rate(domain, item, rating, tags)

    def _on_visit(self, user: str, domain: str, item: str, count: int | None) -> None:
        if domain not in self.world.domains:
            self._on_domain(domain)
        self._user(user).visit(domain, item, count)

    def _on_query(
        self,
        user: str,
        domain: str,
        method: str,
        n: int,
        context: Any,
        items: Any = None,
        anonymous: bool = False,
        aim: str = "",
    ) -> None:
        if anonymous and f"user:{user}" not in self.platform.agents:
            self._start(f"user:{user}")
        items = None if items is None else tuple(items)
        aimed = {"aim": aim} if aim else {}  # a User agent of one's own need not know of aims
        self._user(user).query(domain, method, n, Context.checked(**context), items, **aimed)

    def _on_likely(self, domain: str) -> None:
        self.world.domain(domain).likely_in_use = True
        self._refresh_afresh([self.world.domain(domain)])

    def _on_advance(self, until: int) -> None:
        self.platform.move_on(until)

    def _on_begin_periodic(self) -> None:
        self.postponed.begin(self.world)

    def _on_finish_periodic(self) -> None:
        self.postponed.finish()

    def _on_set_clock(self, time: int) -> None:
        self.platform.set_clock(time)

    def _on_refresh(self, least_change: float = WORTH_A_FIT) -> None:
        """It also fits, if more than a share of the ratings has changed."""
        self.platform.hurry(least_change)

    def _refresh_afresh(self, domains: Iterable[Domain] = ()) -> None:
        """By default in all sub-domains."""
        self._put_out_of_date(domains or self.world.domains.values())
        self._on_refresh(0)

    def _put_out_of_date(self, domains: Iterable[Domain]) -> None:
        for domain in domains:
            if domain.ratings.version:
                domain.ratings.touch()
                self._staff("repository", domain.name).announce()

    def _on_use(self, method: str, source: str = "") -> None:
        if method not in self.platform.methods:
            self.platform.methods.append(method)
        self._refresh_afresh()

    def _on_retire(self, method: str) -> None:
        self.platform.methods.remove(method)

    def _on_settings(self, changes: dict[str, Any]) -> None:
        self.platform.settings = self.platform.settings.changed(changes)
        if PERIODIC_SETTINGS & set(changes):
            self._refresh_afresh()

    def _on_agent(self, name: str, plugin: str, source: str) -> None:
        self.custom[name] = plugin
        holders = [agent for agent in self.platform.agents if role_of(agent) == name]
        for agent in holders if name in ROLES else [name]:
            old, new = self.platform.agents.get(agent), self._start(agent)
            if old:  # the newcomer takes over what it knows how to hold
                for attribute in old.memory().keys() & new.memory():
                    setattr(new, attribute, getattr(old, attribute))

    def _on_note(self, text: str) -> None:
        """A mark on the run's time line. It changes nothing."""

    def _on_suspend(self, name: str) -> None:
        self.platform.suspended.add(name)

    def _on_resume(self, name: str) -> None:
        self.platform.suspended.discard(name)

    def _on_fault(self, **rule: Any) -> None:
        self.platform.faults.append(Fault(**rule))

    def _on_mend(self) -> None:
        self.platform.faults.clear()

    def _on_drop(self) -> None:
        self.platform.drop_next = self.platform.next_is_exposed()

    def _on_alter(self, content: Any) -> None:
        if self.platform.next_is_exposed():
            self.platform.alter_next(unpack(content))

    def _on_inject(self, performative: str, sender: str, receiver: str, content: Any) -> None:
        self.platform.begin()
        self.platform.post(performative, sender, receiver, unpack(content))

    # Snapshots

    def state(self, users: bool = True) -> dict[str, Any]:
        """A copy of all state, as JSON values and arrays. The users' agents may be left out."""
        platform, seen = self.platform, {}
        names = [name for name in platform.agents if users or role_of(name) != "user"]
        return {
            "settings": platform.settings.model_dump(),
            "seed": platform.seed,
            "custom": dict(self.custom),
            "world": self.world.state(),
            "platform": platform.state(),
            "agents": {name: save_agent(platform.agents[name], seen) for name in names},
            "postponed": self.postponed.state(),
        }

    @classmethod
    def restored(cls, state: dict[str, Any], plugins: Mapping[str, type[Agent]]) -> System:
        world = World.restored(state["world"])
        system = cls(Settings(**state["settings"]), state["seed"], 0, plugins, world)
        system._populate(state["custom"], state["agents"])
        system.platform.restore(state["platform"])
        system.postponed.restore(state.get("postponed"))
        return system

    def _populate(self, custom: Mapping[str, str], agents: Mapping[str, Any]) -> None:
        self.custom = dict(custom)
        self._open_containers()
        seen: dict[int, Any] = {}
        for name, saved in agents.items():
            restore_agent(self.platform.agents.get(name) or self._start(name), saved, seen)
            self.platform.agents[name] = self.platform.agents.pop(name)  # in the saved order

    def twin(self) -> System:
        """A copy of the agents, without mail or faults, on the same world. Only ask it."""
        platform = self.platform
        twin = System(platform.settings, platform.seed, platform.now, self.plugins, self.world)
        twin.platform.methods = list(platform.methods)
        seen: dict[int, Any] = {}
        staff = {n: save_agent(a, seen) for n, a in platform.agents.items() if role_of(n) != "user"}
        twin._populate(self.custom, staff)
        for agent in twin.platform.agents.values():
            agent.waiting.clear()
        return twin

    def close(self) -> None:
        for container in self.platform.containers.values():
            container.dismantle()
        self.platform.containers.clear()
