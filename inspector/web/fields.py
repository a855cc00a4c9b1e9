"""A message's content as the fields of a form, and the form's values as arguments of `alter`.

The values are data. The Python text that is made here is only shown, and never run.
"""

from typing import Any

from pydantic import BaseModel, ConfigDict

from ...agents.platform.message import Content
from ...common.errors import InputError, refuse_unknown
from ...common.ids import Names
from ...domains.context import Context
from ...methods.weights import Weights
from ..debugger.literals import field_types, literal
from ..debugger.points import by_user

_MOST_ENTRIES = 2000
_PLAIN = {bool: "truth", int: "number", float: "number", str: "text"}

Plain = bool | int | float | str


class Patch(BaseModel):
    """Changes to some entries of a field that has many."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    entries: dict[str, float | str | None] = {}
    """None removes an entry."""
    clear: bool = False
    """Whether to remove all others."""


def _kind(content: Content, name: str) -> str | None:
    """The kind of form that can alter a field, if any can."""
    value = getattr(content, name)
    if isinstance(value, Weights) or field_types(type(content))[name] == dict[str, float]:
        return "weights"
    return "context" if isinstance(value, Context) else _PLAIN.get(type(value))


def _entries(value: Weights | dict[str, float], users: Names) -> dict[str, float]:
    return by_user(value, users) if isinstance(value, Weights) else value


def form_of(content: Content, users: Names) -> list[dict[str, Any]]:
    """Each field's name, kind and value. Of many weights, only the heaviest are given."""
    form = []
    for name, value in vars(content).items():
        kind = _kind(content, name)
        field: dict[str, Any] = {"name": name, "kind": kind}
        if kind == "weights":
            entries = sorted(_entries(value, users).items(), key=lambda e: (-abs(e[1]), e[0]))
            field |= {"count": len(entries), "value": entries[:_MOST_ENTRIES]}
        elif kind == "context":
            field["value"] = {
                part: held for part, held in vars(value).items() if part != "only_too"
            }
        elif kind:
            field["value"] = value
        form.append(field)
    return form


def altered(content: Content, name: str, given: Plain | Patch, users: Names) -> tuple[Any, str]:
    """A field's new value for `Debugger.alter`, and what to type for it at the prompt."""
    refuse_unknown("field", [name], vars(content))
    kind, old = _kind(content, name), getattr(content, name)
    if kind is None:
        raise InputError(f"The page cannot alter {name}. `alter` in `tourtrust debug` can.")
    if isinstance(given, Patch) != (kind in ("weights", "context")):
        wanted = "one value" if isinstance(given, Patch) else "changes to its entries"
        raise InputError(f"{name} takes {wanted}.")
    if not isinstance(given, Patch):
        return given, repr(given)
    if kind == "context":
        refuse_unknown("context option", given.entries, vars(old))
        context = Context.checked(**({} if given.clear else old.given()) | given.entries)
        return context, literal(context, users)
    return _patched(name, _entries(old, users), given)


def _patched(name: str, old: dict[str, float], patch: Patch) -> tuple[dict[str, Any], str]:
    given = {key: value for key, value in patch.entries.items() if value is not None}
    if patch.clear:
        return given, repr(given)
    removed = [key for key in patch.entries if key not in given]
    refuse_unknown(f"entry of {name} called", removed, old)
    kept = {key: value for key, value in old.items() if key not in removed}
    text = f"{{k: v for k, v in {name}.items() if k not in {removed!r}}}" if removed else name
    return kept | given, f"{text} | {given!r}" if given else text
