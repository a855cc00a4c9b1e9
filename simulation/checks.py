"""Check what users ask of a world. Each check returns what an event needs, and changes nothing."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from inspect import signature
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..agents.contents import Rated, Visited
from ..agents.platform.faults import Fault
from ..agents.platform.message import Content
from ..agents.system import System
from ..common.errors import InputError, refuse_unknown, unknown
from ..common.ids import as_id
from ..common.saving import pack
from ..common.settings import AIMS, Settings
from ..domains.context import WISHES, Context, split_tags
from ..domains.traits import traits_of
from ..domains.world import Domain, World
from ..methods import registry
from ..methods.method import Method
from ..methods.registry import method_named
from ..storage.files.reader import Options
from ..storage.files.tables import as_rating

MAX_LIST_LENGTH = 100_000
_WILDCARDS = set("*?[")


def checked_length(n: Any) -> int:
    if not isinstance(n, int | np.integer) or not 1 <= n <= MAX_LIST_LENGTH:
        raise InputError(f"A list holds 1 to {MAX_LIST_LENGTH:,} items, not {n!r}.")
    return int(n)


def checked_options(options: Mapping[str, Any]) -> Options:
    refuse_unknown("option", options, signature(Options).parameters)
    return Options(**options)


def known_user(system: System, user: object) -> str:
    name, users = as_id(user, "user"), system.world.users
    if name not in users:
        raise unknown("user", name, users.ids, "A new user has to join first.")
    return name


def asker(system: System, user: object, anonymous: bool) -> str:
    """The name that a query goes under. Only an anonymous one may be unknown, or None."""
    if user is None and not anonymous:
        raise InputError("Name a user, or ask for a visitor who has not joined: anonymous=True.")
    if user is not None:
        return as_id(user, "user") if anonymous else known_user(system, user)
    name = "anonymous"
    while name in system.world.users:
        name += " visitor"
    return name


def checked_aim(method: Method, aim: str | None) -> str:
    """The aim, or an empty text for the world's own."""
    if aim is None:
        return ""
    refuse_unknown("aim", [aim], AIMS)
    if not method.aims:
        raise InputError(f"{method.name} has one order of its own. Only adaptive has aims.")
    return aim


def checked_context(domains: Iterable[Domain], given: Mapping[str, Any]) -> Context:
    """A context whose wishes are about tags that some place in these sub-domains has."""
    context = Context.checked(**given)
    wished = [tag for wish in WISHES for tag in split_tags(getattr(context, wish))]
    traits = [traits_of(domain.catalogue) for domain in domains if wished]
    for tag in wished:
        if not any(one.called(tag) for one in traits):
            known = {word for one in traits for word in one.words}
            advice = "" if known else "No place has tags yet: import a catalogue with them."
            raise unknown("place with the tag", tag, known, advice)
    return context


def chosen_method(system: System, name: str | None) -> Method:
    """The named method, or else the world's own."""
    return method_named(name or system.platform.settings.method)


def checked_rating(system: System, rating: Any) -> float:
    try:
        return as_rating(rating, system.platform.settings.scale)
    except ValueError as why:
        raise InputError(f"The rating {rating!r} {why}.") from None


def has_in_the_mail(system: System, *kinds: type[Content]) -> bool:
    return any(type(message.content) in kinds for message in system.platform.pending())


def changed_settings(system: System, changes: Mapping[str, Any]) -> Settings:
    old = system.platform.settings
    new = registry.changed_settings(old, changes)
    if new.method != old.method:
        method_named(new.method)
    rated = any(domain.was_rated for domain in system.world.domains.values())
    if new.scale != old.scale and (rated or has_in_the_mail(system, Rated)):
        raise InputError(
            f"This world's ratings are on the scale {old.scale}. "
            f"Ratings from {new.scale} need a database of their own."
        )
    return new


def check_domains(world: World, names: list[str]) -> None:
    world.check_room(names)
    spelling: dict[str, str] = {}
    for name in [*world.domains, *names]:
        if (other := spelling.setdefault(name.casefold(), name)) != name:
            raise InputError(f"The sub-domains {other!r} and {name!r} differ only in case.")
    if "main container" in spelling:
        raise InputError("The name 'main container' is kept for the platform.")


def check_new_domain(world: World, name: str) -> None:
    """For one that a rating or a visit would open."""
    world.refuse_misspelt(name, "Import its items first, if it is new.")
    check_domains(world, [name])


def check_distance(context: Context) -> None:
    if context.within_km is not None and context.near is None:
        raise InputError("A distance needs a position to measure from: --near LAT,LON, or near=.")


def checked_query(
    system: System,
    user: object,
    domain: str,
    n: int,
    method: str | None,
    items: Iterable[object] | None,
    context: Mapping[str, Any],
    aim: str | None = None,
    *,
    anonymous: bool = False,
) -> dict[str, Any]:
    name, target = asker(system, user, anonymous), system.world.domain(domain)
    chosen, wishes = chosen_method(system, method), checked_context([target], context)
    check_distance(wishes.over(system.context_of(name)))
    query = {"user": name, "domain": target.name, "method": chosen.name, "n": checked_length(n)}
    if checked_aim(chosen, aim):
        query["aim"] = aim
    if name not in system.world.users:
        query["anonymous"] = True
    if items is not None:
        if isinstance(items, str) or not isinstance(items, Iterable):
            raise InputError(f"items is a list of ids, not {items!r}.")
        ids = list(dict.fromkeys(as_id(item, "item") for item in items))
        query |= {"items": ids, "n": checked_length(len(ids))}
        refuse_unknown(f"{domain} item", ids, target.items.number)
    return query | {"context": wishes.given()}


def checked_injection(
    system: System, receiver: str, content: Content, performative: str, sender: str
) -> dict[str, Any]:
    if not isinstance(content, Content):
        raise InputError(f"A message's content is a subclass of Content, not {content!r}.")
    if receiver.startswith("repository@"):
        call, noun = ("visit", "visit") if isinstance(content, Visited) else ("rate", "rating")
        raise InputError(f"Use {call}, so that the {noun} is stored too.")
    agent = system.platform.agent
    names = {"sender": agent(sender).name, "receiver": agent(receiver).name}
    return {"performative": performative, **names, "content": pack(content)}


def suspendable(system: System, name: str) -> str:
    if name not in system.world.domains and system.platform.agent(name).reliable:
        raise InputError(f"{name} is part of the platform, and cannot be suspended.")
    return name


def checked_fault(system: System, delay: int | None, given: Mapping[str, Any]) -> dict[str, Any]:
    rule = asdict(Fault())
    refuse_unknown("part of a rule", given, rule.keys() - {"delay"})
    rule |= {**given, "delay": delay}
    for name in ("sender", "receiver", "kind"):
        if not isinstance(rule[name], str):
            raise InputError(f"A rule's {name} is a name, not {rule[name]!r}.")
    for name in (rule["sender"], rule["receiver"]):
        if not set(name) & _WILDCARDS:
            system.platform.agent(name)
    probability, times = rule["probability"], rule["times"]
    if not isinstance(probability, Real) or not 0 <= float(probability) <= 1:
        raise InputError(f"A probability lies between 0 and 1, not at {probability!r}.")
    if times is not None and (not isinstance(times, Integral) or int(times) < 0):
        raise InputError(f"A rule applies a whole number of times, not {times!r}.")
    return rule | {"probability": float(probability), "times": times and int(times)}
