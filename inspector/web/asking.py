"""Call the function that answers a question, with arguments from a URL or from JSON."""

from collections.abc import Callable, Mapping
from functools import cache
from inspect import signature
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from ...common.errors import InputError, refuse_unknown

_LIMITS = Field(gt=-(10**15), lt=10**15)  # exact in JavaScript and in SQLite
Whole = Annotated[int, _LIMITS]
_BOUNDED = {int: Whole, int | None: Annotated[int | None, _LIMITS]}


@cache
def _parameters(question: Callable[..., Any]) -> type[BaseModel]:
    _, *asked = signature(question).parameters.values()
    fields: dict[str, Any] = {}
    for parameter in asked:
        kind = _BOUNDED.get(parameter.annotation, parameter.annotation)
        required = parameter.default is parameter.empty
        fields[parameter.name] = kind, (... if required else parameter.default)
    return create_model(question.__name__, __config__=ConfigDict(extra="forbid"), **fields)


def ask(
    questions: Mapping[str, Callable[..., Any]], name: str, source: Any, texts: Mapping[str, str]
) -> Any:
    """The function's first parameter gets `source`. The others are text or whole numbers."""
    refuse_unknown("question", [name], questions)
    parameters = _parameters(questions[name])
    refuse_unknown("parameter", texts, parameters.model_fields)
    try:
        arguments = parameters.model_validate(texts)
    except ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        if key not in texts:
            raise InputError(f"The address lacks a {key}.") from None
        why = f"In the address, {key} must be a whole number, not {texts[key]!r}."
        raise InputError(why) from None
    return questions[name](source, **dict(arguments))


def ask_in_json(
    questions: Mapping[str, Callable[..., Any]], name: str, source: Any, body: bytes
) -> Any:
    """Likewise, for a function whose other parameters are the members of a JSON object."""
    refuse_unknown("question", [name], questions)
    try:
        arguments = _parameters(questions[name]).model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        where = " › ".join(
            str(part + 1 if isinstance(part, int) else part) for part in first["loc"]
        )
        why = first["msg"].partition(", unable")[0].replace("Input should", "it should")
        raise InputError(f"The what-if cannot be read{where and ' at '}{where}: {why}.") from None
    return questions[name](source, **dict(arguments))
