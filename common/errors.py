"""The errors and warnings that users are meant to read."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake in a file, name or option. The message names the cause, and nothing changed."""


class NoAnswer(RuntimeError):
    """The agents could not answer a query at all. The message says who failed."""


class AgentWarning(UserWarning):
    """An agent raised an exception. The log holds the `failure` message and its traceback."""


def unknown(kind: str, name: object, known: Collection[str], advice: str = "") -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    name, lowered = str(name), {other.lower(): other for other in known}
    # Among equally close names, one with the same letters is the likeliest slip.
    close = get_close_matches(name.lower(), lowered, n=5)
    close.sort(key=lambda other: sorted(other) != sorted(name.lower()))
    if close:
        hint = f" Did you mean {lowered[close[0]]!r}?"
    elif 0 < len(known) <= 15:
        hint = f" Choose from: {', '.join(sorted(known))}."
    else:
        hint = ""
    return InputError(f"There is no {kind} {name!r}.{hint} {advice}".rstrip())


def refuse_unknown(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(kind, name, known)


def count(number: int, noun: str) -> str:
    """'1 rating', '1,200 ratings'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C during a kernel arrives wrapped in SystemErrors."""
    while isinstance(error, SystemError):
        error = error.__cause__
    return isinstance(error, KeyboardInterrupt)
