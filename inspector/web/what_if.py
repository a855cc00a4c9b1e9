"""The questions of the what-if view. Each names a fork by its changes, and a step in it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, get_args

import numpy as np

from ...common.errors import InputError
from ...common.settings import Settings
from ...domains.answer import Answer
from ...domains.world import Domain
from ...methods.registry import METHODS
from ...simulation.checks import known_user
from ...storage.log import Log
from ..debugger.points import content_kinds
from ..text import safe
from .changes import Change
from .fields import form_of
from .fork import Fork, Outcome, PageDebugger
from .people import folded
from .scenes import listed, recorded_answer, talk

_MOST_OFFERED = 30
_MOST_DOTS = 5000
_NOT_OFFERED = "method", "scale", "clock", "timezone", "parameters"
"""A query names its method, and the other settings describe the world rather than tune it."""


def scene(fork: Fork, changes: list[Change], step: int) -> dict[str, Any]:
    """As `scenes.recorded`, with the list as it was before the changes."""
    debugger = fork.with_changes(changes, step)
    debugger.goto(fork.origin + step)
    if debugger.message is None:
        debugger.back()
    seq, log = debugger.seq, debugger.timeline.log
    outcome = debugger.finish()
    holding = debugger.timeline.added().keys()
    return {
        "origin": fork.origin,
        "seq": seq,
        "talk": talk(log, outcome.rows, seq),
        "after": listed(outcome.answer),
        "departs": fork.departs,
        "positions": _positions(debugger, outcome.answer),
        "changes": [
            {"words": made.told.words, "holds": made.events <= holding} for made in fork.made
        ],
        # On one line each, so that no name can pass for a command when they are pasted.
        "commands": [safe(line) for line in (fork.opening, *_commands(fork, outcome))],
        **_before(fork, log, outcome.rows[0]),
    }


def _before(fork: Fork, log: Log, request: Any) -> dict[str, Any]:
    """What the same query got in the record or, if a change made it, when it was first asked."""
    if request.kind != "Recommend":
        return {}
    for made in fork.made[:-1]:
        if made.asked and request.event in made.events:
            return {"before": listed(made.asked.answer), "before_is": "asked"}
    event = log.event(request.event)
    if event is None:
        return {}
    # Changes move the numbers of conversations, but not those of recorded events.
    requests = log.rows(log.where(kind="Recommend"), from_seq=event.after + 1)
    recorded = next((row for row in requests if row.event == event.id), None)
    answer = recorded_answer(log, recorded.conversation) if recorded else None
    return {"before": listed(answer), "before_is": "recorded"}


def _positions(debugger: PageDebugger, answer: Answer | None) -> list[Any]:
    if answer is None:
        return []
    domain = debugger.sim.world.domain(answer.domain)
    return [domain.place(domain.items.find(pick.item)).position for pick in answer]


def _commands(fork: Fork, outcome: Outcome) -> Iterator[str]:
    """What makes the same fork at the prompt, and shows the same list."""

    def move(origin: int, step: int) -> list[str]:
        if not origin:
            return [f"goto {step}"]
        return [f"step {step}" if step > 0 else f"back {-step}"] if step else []

    origin = 0
    for made in fork.made:
        yield from move(origin, made.change.step)
        yield made.told.command
        origin = made.origin
    if outcome.answer is not None:
        *earlier, last = outcome.rows
        if last.kind == "Recommended" and origin in {row.seq for row in earlier}:
            yield "next"
        else:
            reply = next(row for row in outcome.rows if row.kind == "Recommended")
            yield from [*move(origin, reply.seq - origin), "answer"]


def seek(
    fork: Fork,
    changes: list[Change],
    step: int,
    backwards: bool = False,
    agent: str = "",
    user: str = "",
    kind: str = "",
) -> int:
    """The step at which `continue` or `reverse-continue` meets a breakpoint."""
    debugger = fork.at(changes, step)
    start, given = debugger.seq, {"agent": agent, "user": user, "kind": kind}
    point = debugger.break_on(None, **{name: value for name, value in given.items() if value})
    try:
        stop = debugger.reverse_continue() if backwards else debugger.continue_()
    finally:
        debugger.points.clear()
    if stop.seq == start or not (debugger.message and point.hit_by(debugger.message)):
        raise InputError(f"No {'earlier' if backwards else 'later'} message matches {point.text}.")
    return stop.seq - fork.origin


def fields(fork: Fork, changes: list[Change], step: int) -> list[dict[str, Any]]:
    """The form that alters the message in hand."""
    debugger = fork.at(changes, step)
    debugger.sim.system.platform.check_exposed()
    assert debugger.message
    return form_of(debugger.message.content, debugger.sim.world.users)


def explanation(fork: Fork, changes: list[Change], step: int, item: str) -> dict[str, Any]:
    """Why an item is or is not on the list whose request is at this step."""
    return fork.at(changes, step).explain(item).to_dict()


def choices(fork: Fork, changes: list[Change], step: int) -> dict[str, Any]:
    """What the view's forms offer."""
    debugger = fork.at(changes, step)
    sim, user = debugger.sim, debugger.message and debugger.message.user
    settings, agents = sim.settings, sim.system.platform.agents
    return {
        "user": user if user and user in sim.world.users else None,  # not an anonymous visitor
        "agents": sorted(name for name in agents if not name.startswith("user:")),
        "kinds": sorted(content_kinds()),
        "domains": sim.domains,
        "methods": list(METHODS),
        "method": settings.method,
        "scale": [settings.scale.lo, settings.scale.hi],
        "settings": list(_settings(settings)),
    }


def _settings(settings: Settings) -> Iterator[dict[str, Any]]:
    for name, field in Settings.model_fields.items():
        if name not in _NOT_OFFERED:
            options = get_args(field.annotation)
            value = getattr(settings, name)
            yield {"name": name, "value": value, "about": field.description, "options": options}
    given, owners = dict(settings.parameters), defaultdict(list)
    for method in METHODS.values():
        for name in method.parameters:
            owners[name].append(method)
    for name, methods in owners.items():
        value = given.get(name, methods[0].parameters[name].default)
        about = f"A parameter of {', '.join(method.name for method in methods)}"
        yield {"name": name, "value": value, "about": about, "options": ()}


def places(
    fork: Fork, changes: list[Change], step: int, domain: str, user: str = "", text: str = ""
) -> dict[str, Any]:
    """The places whose name or id has a text's words: the user's own, then the most rated."""
    sim = fork.at(changes, step).sim
    found, wanted = sim.world.domain(domain), folded(text).split()
    number = sim.world.users.find(user and known_user(sim.system, user))
    rated, values = found.ratings.of(number)
    own = dict(zip(rated.tolist(), values.tolist(), strict=True))
    order = dict.fromkeys([*own, *_most_rated_first(found)])
    names = ((found.items.ids[at], found.place(at).name, at) for at in order)
    texts = ((one, folded(f"{one[0]} {one[1]}")) for one in names)
    matching = (one for one, held in texts if all(word in held for word in wanted))
    offered = list(islice(matching, _MOST_OFFERED + 1))
    counts = found.ratings.by_item.count
    return {
        "places": [
            {"item": item, "name": name, "ratings": counts[at], "own": own.get(at)}
            for item, name, at in offered[:_MOST_OFFERED]
        ],
        "more": len(offered) > _MOST_OFFERED,
    }


def dots(fork: Fork, changes: list[Change], step: int, domain: str) -> dict[str, Any]:
    """The positions of a sub-domain's places, for a map to click on."""
    found = fork.at(changes, step).sim.world.domain(domain)
    positions = (found.place(at).position for at in _most_rated_first(found))
    first = list(islice(filter(None, positions), _MOST_DOTS + 1))
    return {"dots": first[:_MOST_DOTS], "more": len(first) > _MOST_DOTS}


def _most_rated_first(domain: Domain) -> list[int]:
    offered = np.flatnonzero(domain.on_offer())
    return offered[np.argsort(-domain.ratings.by_item.count[offered], kind="stable")].tolist()


QUESTIONS: dict[str, Callable[..., Any]] = {
    question.__name__: question
    for question in (scene, seek, fields, explanation, choices, places, dots)
}
