"""Call the function that answers a question, with arguments from a URL."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, get_args

from ...common.errors import InputError, unknown


def ask(
    questions: Mapping[str, Callable[..., Any]], name: str, source: Any, texts: Mapping[str, str]
) -> Any:
    """The function's first parameter gets `source`. The others are text or whole numbers."""
    if name not in questions:
        raise unknown("question", name, questions)
    parameters = dict(list(inspect.signature(questions[name]).parameters.items())[1:])
    arguments: dict[str, Any] = {}
    for key, text in texts.items():
        if key not in parameters:
            raise unknown("parameter", key, parameters)
        kind = parameters[key].annotation
        arguments[key] = _whole(key, text) if int in (kind, *get_args(kind)) else text
    for key, parameter in parameters.items():
        if key not in arguments and parameter.default is parameter.empty:
            raise InputError(f"The address lacks a {key}.")
    return questions[name](source, **arguments)


def _whole(name: str, text: str) -> int:
    digits = text.removeprefix("-")
    if not (digits.isdecimal() and len(digits) <= 15):
        raise InputError(f"The {name} must be a whole number, not {text!r}.")
    return int(text)
