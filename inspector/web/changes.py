"""The changes that a page can ask for, as data. Each is one call of the debugger."""

import shlex
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from ...common.errors import InputError, refuse_unknown
from ...methods.registry import settable
from ..debugger.debugger import Debugger
from .asking import Whole
from .fields import Patch, Plain, altered


class Told(NamedTuple):
    words: str
    command: str
    """What does the same at the debugger's prompt."""


def _typed(*words: str | None) -> str:
    return shlex.join(word for word in words if word is not None)


def _message(debugger: Debugger) -> str:
    row = debugger.here().row
    if row is None:
        raise InputError("The run has ended there, so no message is in hand.")
    return f"{row.kind} from {row.sender} to {row.receiver}"


class _Change(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    step: Whole = 0
    """Where it is made: so many messages on from where the change before it left the debugger.

    The first counts from 0. Plain numbers would not last, because in a world on the real clock a
    new query follows more periodic work tomorrow than today.
    """


class Drop(_Change):
    do: Literal["drop"]

    def make(self, debugger: Debugger) -> Told:
        words = f"Drop {_message(debugger)}"
        debugger.drop()
        return Told(words, "drop")


class Alter(_Change):
    do: Literal["alter"]
    fields: dict[str, Patch | Plain] = Field(min_length=1)

    def make(self, debugger: Debugger) -> Told:
        words = f"Alter {' and '.join(self.fields)} in {_message(debugger)}"
        assert debugger.message
        content, users = debugger.message.content, debugger.sim.world.users
        new = {name: altered(content, name, given, users) for name, given in self.fields.items()}
        debugger.alter(**{name: value for name, (value, _) in new.items()})
        typed = ", ".join(f"{name}={text}" for name, (_, text) in new.items())
        return Told(words, f"alter {typed}")


class Rate(_Change):
    do: Literal["rate"]
    user: str
    domain: str
    item: str
    rating: str | None
    """As it was typed. None takes a rating back."""

    def make(self, debugger: Debugger) -> Told:
        debugger.rate(self.user, self.domain, self.item, self.rating)
        domain = debugger.sim.world.domain(self.domain)
        number = domain.items.find(self.item)
        place = (number >= 0 and domain.place(number).name) or self.item
        words = f"{self.user} gives {place} a {self.rating}"
        if self.rating is None:
            words = f"{self.user} takes back the rating of {place}"
        return Told(words, _typed("rate", self.user, self.domain, self.item, self.rating or "none"))


class Set(_Change):
    do: Literal["set"]
    name: str
    value: str

    def make(self, debugger: Debugger) -> Told:
        refuse_unknown("setting", [self.name], settable())
        debugger.configure(**{self.name: self.value})
        return Told(f"Set {self.name} to {self.value}", _typed("set", f"{self.name}={self.value}"))


class Refresh(_Change):
    do: Literal["refresh"]

    def make(self, debugger: Debugger) -> Told:
        debugger.refresh()
        return Told("Refresh the webs of trust", "refresh")


class Join(_Change):
    do: Literal["join"]
    user: str

    def make(self, debugger: Debugger) -> Told:
        debugger.join(self.user)
        return Told(f"{self.user} joins", _typed("join", self.user))


class Ask(_Change):
    do: Literal["ask"]
    user: str
    domain: str
    method: str | None = None
    options: dict[Literal["aim", "near", "within_km", "budget", "likes", "avoids"], str] = {}
    """As they were typed."""

    def make(self, debugger: Debugger) -> Told:
        options: dict[str, Any] = {**self.options}
        debugger.ask(self.user, self.domain, method=self.method, **options)
        typed = (f"{name}={value}" for name, value in options.items())
        words = f"{self.user} asks for a list in {self.domain}"
        return Told(words, _typed("ask", self.user, self.domain, self.method, *typed))


Change = Annotated[Drop | Alter | Rate | Set | Refresh | Join | Ask, Field(discriminator="do")]
