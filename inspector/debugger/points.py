"""Breakpoints and watchpoints."""

import ast
import builtins
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
import pandas as pd

from ...agents.off_the_record import answering
from ...agents.platform.message import FAILURE, INFORM, QUERY, REQUEST, Content, Message
from ...common.addresses import domain_of
from ...common.errors import InputError, unknown
from ...common.ids import Names
from ...methods.registry import method_named
from ...methods.weights import Weights
from ...simulation.tables import direct_trust
from ...simulation.view import WorldView

PERFORMATIVES = (REQUEST, QUERY, INFORM, FAILURE)

# The same filters as the log's, on a message that has not been logged yet.
FILTERS: dict[str, Callable[[Message], list[Any]]] = {
    "agent": lambda m: [m.sender, m.receiver],
    "sender": lambda m: [m.sender],
    "receiver": lambda m: [m.receiver],
    "performative": lambda m: [m.performative],
    "user": lambda m: [m.user or ""],
    "domain": lambda m: [domain_of(m.sender), domain_of(m.receiver)],
    "kind": lambda m: [type(m.content).__name__],
    "conversation": lambda m: [m.conversation],
}


def content_kinds(kind: type = Content) -> dict[str, type]:
    found = {}
    for child in kind.__subclasses__():
        found |= {child.__name__: child} | content_kinds(child)
    return found


def by_user(weights: Weights, users: Names) -> dict[str, float]:
    return dict(zip(users.named(weights.users), weights.values.tolist(), strict=True))


def variables(message: Message | None, users: Names) -> dict[str, Any]:
    """What a condition can name: the message's fields and its content's, with users by name."""
    if message is None:
        return {}
    own = {
        name: by_user(value, users) if isinstance(value, Weights) else value
        for name, value in vars(message.content).items()
    }
    return message._asdict() | {"kind": type(message.content).__name__} | own


def compiled(expression: str, known: set[str]) -> Any:
    """An expression whose names are all known, so that a slip cannot pass for a false condition."""
    try:
        tree = ast.parse(expression.strip(), mode="eval")
    except SyntaxError as error:
        raise InputError(f"{expression!r} is not a Python expression: {error.msg}.") from None
    contents = [kind for kind in content_kinds().values() if is_dataclass(kind)]
    known = {*known, "kind", *Message._fields, *(f.name for kind in contents for f in fields(kind))}
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store)}
    bound |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for name in {node.id for node in names} - known - bound - set(vars(builtins)):
        raise unknown("variable", name, known)
    return compile(tree, "<condition>", "eval")


def frozen(value: Any) -> Any:
    """A copy that `!=` can compare, whether the value is an array, NaN, or changed in place."""
    if isinstance(value, pd.DataFrame | pd.Series):
        value = value.to_dict()
    elif isinstance(value, np.ndarray | np.generic | pd.Index):
        value = value.tolist()
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, dict):
        return {key: frozen(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [frozen(part) for part in value]
    if isinstance(value, set):
        return set(value)
    return None if value is pd.NA or value != value else value


@dataclass
class Breakpoint:
    number: int
    filters: dict[str, Any]
    condition: Callable[[Message], Any] | None
    text: str

    def hit_by(self, message: Message) -> bool:
        return all(
            any(
                fnmatchcase(str(value), str(wanted).replace("[", "[[]"))
                for value in FILTERS[name](message)
            )
            for name, wanted in self.filters.items()
        ) and (self.condition is None or bool(self.condition(message)))


@dataclass
class Watchpoint:
    number: int
    look: Callable[[], Any]
    text: str
    every_step: bool
    """False if only a rating, a refresh or an event can change it."""
    value: Any = None


def relation(
    sim: WorldView, user: str, other: str, domain: str, method: str
) -> tuple[float | None, bool]:
    """A user's trust in another, direct or propagated, and whether they distrust them."""
    if (
        user not in sim.world.users
        or other not in sim.world.users
        or domain not in sim.world.domains
    ):
        return None, False
    chosen, them = method_named(method), np.array([sim.world.users.find(other)], np.int32)
    evidence = answering(sim.system, chosen, domain).scorer(user, domain).evidence
    direct = direct_trust(sim.system, chosen, evidence).of(them)
    trust = float(np.fmax(direct, evidence.propagated_trust.of(them))[0])
    return None if np.isnan(trust) else round(trust, 9), bool(evidence.distrusts(them)[0])
