"""Turn a content as a user typed it into one that agents can take, or say what is wrong with it."""

import math
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import numpy as np

from ...agents.contents import Recommend
from ...agents.platform.message import INFORM, Content
from ...agents.readable import readable
from ...common.addresses import domain_of
from ...common.errors import InputError, refuse_unknown, unknown
from ...common.events import Event
from ...common.ids import Names, as_id
from ...common.saving import NUMERIC_KINDS, pack
from ...domains.world import World
from ...methods.registry import method_named
from ...methods.weights import Weights
from ...simulation.timeline import Timeline
from ...simulation.vetting import vetted
from .literals import field_types, is_record, literal

_SCALARS: dict[type, tuple[Any, str]] = {
    bool: (bool | np.bool_, "True or False"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text in quotes"),
}
_LONGEST_QUOTE = 60


def checked_content(draft: Any, old: Any, receiver: str, timeline: Timeline) -> Content:
    """A content whose fields have their own types, and name only what the world knows.

    Args:
        draft: A content whose fields may be in the form that `p` prints.
        old: The content in hand. It supplies what `p` leaves out, such as paths of trust.
        receiver: The agent that is to get it.
        timeline: Where it is to be sent.
    """
    if not isinstance(draft, Content):
        raise InputError(f"A message's content is a subclass of Content, not {draft!r}.")
    world = timeline.system.world
    content = _Fitter(world.users).record(draft, type(draft), old, "")
    _check_names(content, world, receiver)
    _check_use(content, receiver, timeline)
    return content


def _check_names(content: Any, world: World, receiver: str) -> None:
    if type(content).__module__ != Recommend.__module__:  # a user's own fields mean what they like
        return
    fields = vars(content)
    if "user" in fields and content.user not in world.users:
        raise unknown("user", content.user, world.users.ids)
    if "method" in fields:
        method_named(content.method)
    domain = world.domains.get(domain_of(receiver))
    if isinstance(content, Recommend) and domain:
        items = [*(content.items or ()), *filter(None, [content.why])]
        refuse_unknown(f"{domain.name} item", items, domain.items.number)


def _check_use(content: Content, receiver: str, timeline: Timeline) -> None:
    """Put it through the checks of a stored event, and see that the log can describe it."""
    data = {"performative": INFORM, "sender": receiver, "receiver": receiver}
    event = Event(0, 0, 0, False, "inject", data | {"content": pack(content)})
    try:
        vetted(event, timeline.repository, timeline.system)
        content.sentence(readable(content, timeline.system.world.users))
    except Exception as error:
        why = error.__cause__ or error
        raise InputError(f"A {type(content).__name__} cannot hold that: {why}.") from None


class _Fitter:
    """Each method takes a typed value, the type it must get, the value before, and its name."""

    def __init__(self, users: Names) -> None:
        self.users = users

    def _wrong(self, name: str, wanted: str, value: Any) -> InputError:
        given = repr(value)
        if len(given) > _LONGEST_QUOTE:
            given = given[:_LONGEST_QUOTE] + "…"
        return InputError(f"{name} takes {wanted}, not {given}.")

    def _unchanged(self, value: Any, old: Any) -> bool:
        return literal(value, self.users) == literal(old, self.users)

    def fit(self, value: Any, kind: Any, old: Any, name: str) -> Any:
        if value is old and old is not None:
            return old
        if kind is Any:
            kind = type(old) if isinstance(old, Weights | np.ndarray) else type(value)
        origin = get_origin(kind) or kind
        if origin in (Union, UnionType):
            return self.either(value, kind, old, name)
        if origin is Weights:
            return self.weights(value, old, name)
        if origin is np.ndarray:
            return self.array(value, old, name)
        if is_record(origin):
            return self.record(value, origin, old, name)
        if origin is dict:
            return self.mapping(value, kind, old, name)
        if origin in (tuple, list, set):
            return self.sequence(value, kind, old, name)
        if origin in _SCALARS:
            accepted, wanted = _SCALARS[origin]
            if not isinstance(value, accepted) or (isinstance(value, bool) and origin is not bool):
                raise self._wrong(name, wanted, value)
            # The log tells 1 from 1.0, so a number that is typed as it was printed stays as it is.
            return old if self._unchanged(value, old) else origin(value)
        return value

    def either(self, value: Any, kind: Any, old: Any, name: str) -> Any:
        if value is None and NoneType in get_args(kind):
            return None
        *others, last = (option for option in get_args(kind) if option is not NoneType)
        for option in others:
            try:
                return self.fit(value, option, old, name)
            except InputError:
                continue
        return self.fit(value, last, old, name)

    def record(self, value: Any, kind: type, old: Any, name: str) -> Any:
        if not isinstance(value, kind):
            raise self._wrong(name, f"{kind.__name__}(…)", value)
        before = old if type(old) is type(value) else None
        fields = {}
        for field, wanted in field_types(type(value)).items():
            path = f"{name}.{field}" if name else field
            was = None if before is None else getattr(before, field)
            fields[field] = self.fit(getattr(value, field), wanted, was, path)
        return type(value)(**fields)

    def mapping(self, value: Any, kind: Any, old: Any, name: str) -> dict[Any, Any]:
        if not isinstance(value, dict):
            raise self._wrong(name, "a dict", value)
        keys, values = get_args(kind) or (Any, Any)
        before = old if isinstance(old, dict) else {}
        fitted = {}
        for key, part in value.items():
            key = self.fit(key, keys, None, f"A key of {name}")
            fitted[key] = self.fit(part, values, before.get(key), f"{name}[{key!r}]")
        return fitted

    def sequence(self, value: Any, kind: Any, old: Any, name: str) -> Any:
        if not isinstance(value, tuple | list | set):
            raise self._wrong(name, "a list or a tuple", value)
        origin, kinds = get_origin(kind) or kind, get_args(kind) or (Any, ...)
        if origin is not tuple or kinds[-1] is Ellipsis:
            kinds = [kinds[0]] * len(value)
        elif len(kinds) != len(value):
            raise self._wrong(name, f"{len(kinds)} values", value)
        before = dict(enumerate(old)) if isinstance(old, tuple | list) else {}
        return origin(
            self.fit(part, kinds[at], before.get(at), f"{name}[{at}]")
            for at, part in enumerate(value)
        )

    def array(self, value: Any, old: Any, name: str) -> np.ndarray:
        known = isinstance(old, np.ndarray)
        if known and isinstance(value, list) and self._unchanged(value, old):
            return old
        try:
            array = np.array(value)
        except ValueError:
            raise self._wrong(name, "rows of one length", value) from None
        if array.dtype.kind not in NUMERIC_KINDS or not array.ndim:
            raise self._wrong(name, "a list of numbers, written out in full", value)
        if not known:
            return array if array.size else array.astype(np.int32)
        if not array.size:
            return old[:0]
        if array.ndim != old.ndim or array.shape[1:] != old.shape[1:]:
            raise self._wrong(name, f"entries of the shape {old.shape[1:]}", value)
        with np.errstate(invalid="ignore"):
            converted = array.astype(old.dtype)
        if old.dtype.kind != "f" and (converted != array).any():
            raise self._wrong(name, "whole numbers", value)
        return converted

    def weights(self, value: Any, old: Any, name: str) -> Weights:
        if isinstance(value, Weights) and isinstance(value.users, np.ndarray):
            return value
        if not isinstance(value, dict):
            raise self._wrong(name, "a dict of weights by user, such as {'ana': 0.5}", value)
        if isinstance(old, Weights) and self._unchanged(value, old):
            return old
        by_name = {as_id(user, "user"): weight for user, weight in value.items()}
        refuse_unknown("user", by_name, self.users.number)
        for user, weight in by_name.items():
            if not (isinstance(weight, Real) and math.isfinite(weight)):
                raise self._wrong(f"{name}[{user!r}]", "a number", weight)
        users = np.array([self.users.find(user) for user in by_name], np.int32)
        values = np.array(list(by_name.values()), float)
        if not (isinstance(old, Weights) and old.via.size):
            return Weights(users, values)
        # Whoever was there keeps their path of trust. A newcomer has none.
        at = old.find(users)
        via = np.where(at[:, None] >= 0, old.via[at], -1).astype(np.int32)
        return Weights(users, values, via)
