"""Erase users. Their rows go from the record, and the agents' state is made anew from the rest.

Nothing that was worked out from their data is kept, so no model has to know how to forget.
"""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field

from ..agents.platform.message import Content
from ..agents.system import ROLES, System
from ..common.addresses import domain_of
from ..common.errors import InputError, count
from ..common.events import LATER, Event, summary
from ..common.ids import as_id
from ..domains.world import World
from ..methods.registry import STOCK
from ..storage import erasing
from ..storage.erasing_lists import clean_lists
from ..storage.erasing_messages import withhold_messages
from ..storage.mentions import Mentions
from ..storage.personal import has_asked
from ..storage.pruning import BASE_SECONDS
from ..storage.repository import Repository
from ..storage.scrubbing import call_for_scrubbing, scrub
from ..storage.snapshots import Snapshot
from .changes import Changes
from .vetting import vetted

_BRING_DATA = "import", "domain", "join", "leave", "rate", "visit", "state", "rule", "likely"
"""The events that made a world's data what it is."""
_NOUNS = {
    "ratings": "rating",
    "visits": "visit",
    "statements": "statement",
    "recommendations": "saved list",
    "messages": "message",
}


@dataclass(repr=False)
class Erased:
    """What `erase` did.

    Args:
        rows: How many of the users' own ratings, visits, statements, recommendations and
            messages went.
        withheld: How many other messages lost their content, as it named one of them.
        unfinished: Why the file still holds old bytes outside its tables, if it does. They are
            overwritten when a writer next opens or closes it.
    """

    rows: dict[str, int] = field(default_factory=dict)
    withheld: int = 0
    unfinished: str = ""

    def __repr__(self) -> str:
        gone = ", ".join(count(number, _NOUNS[table]) for table, number in self.rows.items())
        lines = [f"Erased {gone}.", f"Withheld {count(self.withheld, 'other message')}."]
        if self.unfinished:
            lines.append(f"The old bytes are not overwritten yet. {self.unfinished}")
        return "\n".join(lines)


def refuse_stranger(system: System, record: Repository, user: str) -> None:
    """No rows may wait for a commit."""
    if not (user in system.world.users or has_asked(record, user)):
        raise InputError(f"Nothing is held on a user {user!r}.")


def _mentions_of(users: list[str], world: World) -> Mentions:
    items = (item for domain in world.domains.values() for item in domain.items.ids)
    return Mentions(users, [*world.users.ids, *items])


def erase(changes: Changes, given: Iterable[object]) -> tuple[Erased, Mentions]:
    """All or nothing."""
    changes.refuse_read_only()
    run, record = changes.run, changes.run.repository
    users = list(dict.fromkeys(as_id(user, "user") for user in given))
    if not users:
        raise InputError("Name a user to erase.")
    changes.settle()
    run.commit()
    for user in users:
        refuse_stranger(run.system, record, user)
    if changes.clock.is_real:  # what has fallen due since is part of making the state anew
        changes.clock.skip_to_present()
    with run.rewriting():
        old = run.system
        mentions = _mentions_of(users, old.world)
        done = _clean(record, old, mentions)
        with closing(_rebuilt(old, record, mentions)) as system:
            _start_from(system, record)
    done.unfinished = scrub(record, wait=True)
    return done, mentions


def _clean(record: Repository, old: System, mentions: Mentions) -> Erased:
    users, known = mentions.users, old.world.users
    # Pruning may have dropped a rating whose tags live on in later messages.
    tagged = erasing.has_tagged_ratings(record, users) or bool(record.fact("pruned"))
    erasing.forget_hashes_of_imports(record, users)
    gone = erasing.delete_own_rows(record, users)
    erasing.delete_snapshots(record)
    erasing.renumber_users(record, [name for name in known.ids if name not in users])
    erasing.clean_events(record, mentions)
    erasing.clean_script_results(record, mentions)
    numbers = [known.find(user) for user in users if user in known]
    reworded = clean_lists(record, mentions, numbers, () if old.custom else STOCK)
    withheld = withhold_messages(record, mentions, _stock_kinds(), reworded, tagged)
    return Erased({table: gone[table] for table in _NOUNS}, withheld)


def _stock_kinds(kind: type = Content) -> set[str]:
    ours = [one for one in kind.__subclasses__() if one.__module__.startswith("tourtrust.agents")]
    return {one.__name__ for one in ours}.union(*map(_stock_kinds, ours))


def _rebuilt(old: System, record: Repository, mentions: Mentions) -> System:
    """A system that has had the record's data, and then one refresh and fit."""
    was = old.platform
    world = World(record.user_names())
    world.keeps_details = old.world.keeps_details
    system = System(was.settings, was.seed, was.tickers.start, old.plugins, world)
    system.platform.methods = list(was.methods)
    erased = {f"user:{user}" for user in mentions.users}
    system.custom = {name: kind for name, kind in old.custom.items() if name not in erased}
    for stored in record.events(kinds=_BRING_DATA):
        _take_in(system, vetted(stored, record, system))
    if record.fact("pruned"):
        _keep_tagged(old.world, world)
    system.platform.set_clock(was.now)
    for name, plugin in system.custom.items():
        if domain_of(name):
            system.do("domain", domain=domain_of(name))
        if name not in ROLES and name not in system.platform.agents:
            system.do("agent", name=name, plugin=plugin, source="")
    system.do("refresh", least_change=0, **{LATER: True})
    system.do("advance", until=was.now)  # which does the work that was put off

    platform = system.platform
    platform.delivered, platform.conversations = was.delivered, was.conversations
    platform.last_event, platform.revision = was.last_event, was.revision + 1
    platform.suspended = was.suspended - erased
    platform.faults = [
        fault for fault in was.faults if not mentions.in_value([fault.sender, fault.receiver])
    ]
    return system


def _take_in(system: System, event: Event) -> None:
    """Apply an event at its own time, and put off the periodic work that it would cause."""
    if event.rows is not None and event.rows.empty:
        return
    if event.kind == "likely" and event.data["domain"] not in system.world.domains:
        return
    system.platform.set_clock(event.time)
    system.apply(event._replace(data=event.data | {LATER: True}))
    while system.platform.step():
        pass


def _keep_tagged(old: World, world: World) -> None:
    """A replaced rating still tells of its context, and `prune` may have dropped its event."""
    for name, domain in world.domains.items():
        before = old.domains[name]
        domain.tagged = {}
        for (user, item, tags), rating in before.tagged.items():
            number = world.users.find(old.users.ids[user])
            if number >= 0:
                domain.tagged[number, domain.items.find(before.items.ids[item]), tags] = rating


def _start_from(system: System, record: Repository) -> None:
    """Commit, with this state as the earliest that a replay can reach."""
    platform = system.platform
    platform.last_event += 1
    event = Event(platform.last_event, platform.delivered, platform.now, True, "erase", {})
    record.add_event(event, summary(event.kind, event.data))
    record.set_fact("erased", {"event": event.id, "seq": event.after})
    record.set_fact("pruned", (record.fact("pruned") or {}) | {"snapshot": 1})
    call_for_scrubbing(record)
    record.commit(Snapshot(event.id, event.after, system.state()), BASE_SECONDS)
