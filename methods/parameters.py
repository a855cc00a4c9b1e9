"""A method's own parameters: the keyword-only arguments of its stages, or of its model's class."""

import inspect
import math
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from ..common.arguments import argument_of, signature_of
from ..common.errors import InputError
from ..common.settings import Settings

Parameters = Mapping[str, inspect.Parameter]
PLAIN = bool, int, float, str, type(None)
"""What a world's file can hold as a parameter's value."""


def parameters_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Its keyword-only arguments that have a plain default."""
    try:
        arguments = signature_of(function).parameters.values()
    except TypeError, ValueError:  # compiled code need not have a signature
        return {}
    found = {
        argument.name: argument
        for argument in arguments
        if argument.kind is argument.KEYWORD_ONLY and isinstance(argument.default, PLAIN)
    }
    for name in sorted(found.keys() & Settings.model_fields.keys()):
        del found[name]
        text = f"{name} is the name of a setting, so --set cannot reach a parameter of that name."
        warnings.warn(text, stacklevel=2)
    return found


def checked(parameter: inspect.Parameter, value: Any) -> Any:
    """The value, in the parameter's type and within the bounds of its annotation."""
    value = argument_of(parameter.name, value, parameter)
    if not isinstance(value, PLAIN):
        raise InputError(f"The parameter {parameter.name} is a number, text or truth value.")
    if isinstance(value, float) and not math.isfinite(value):
        raise InputError(f"The parameter {parameter.name} cannot be {value}: it should be finite.")
    return value


class Configured:
    """A function that is called with its own parameters' values, as the settings hold them."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function
        """Under the name at which `inspect` looks for the real code."""
        self.parameters: Parameters = parameters_of(function)

    def values_in(self, settings: Settings) -> dict[str, Any]:
        # Checked again, since a stored value may be older than the code, or another method's.
        own = self.parameters
        return {
            name: checked(own[name], value) for name, value in settings.parameters if name in own
        }


class _ConfiguredStage(Configured):
    def __call__(self, *arguments: Any, **given: Any) -> Any:
        """The settings are the last argument of every stage that gets them."""
        return self.__wrapped__(*arguments, **self.values_in(arguments[-1]) | given)


def configured(stage: Any) -> Any:
    """A stage that gets its parameters from the settings. One that has none stays as it is."""
    if not callable(stage) or isinstance(stage, Configured):
        return stage
    wrapped = _ConfiguredStage(stage)
    return wrapped if wrapped.parameters else stage
