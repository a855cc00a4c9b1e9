"""Find and load a scenario script, and read its parameters."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from xxhash import xxh3_64_hexdigest

from ..agents.platform.agent import Agent
from ..common.arguments import argument_of, signature_of
from ..common.errors import InputError, unknown
from ..storage.locks import refuse_database

BUNDLED = {
    path.stem.replace("_", "-"): path
    for path in sorted(Path(__file__).with_name("bundled").glob("[a-z]*.py"))
}


def _bundled(name: str) -> ModuleType:
    return import_module(f".bundled.{BUNDLED[name].stem}", __package__)


def load_module(path: str | Path) -> ModuleType:
    """Run a user's file or a bundled one. That registers its methods, and defines its agents."""
    path = Path(path).expanduser()
    if str(path) in BUNDLED and not path.is_file():
        return _bundled(str(path))
    if not path.is_file():
        raise InputError(f"There is no script {path}.")
    refuse_database(path, "a script")
    module = ModuleType("script_" + re.sub(r"\W", "_", path.stem))
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    if str(path.resolve().parent) not in sys.path:  # as Python does, so that its helpers import
        sys.path.append(str(path.resolve().parent))
    # Compiled afresh, since a cached .pyc can miss an edit made within the same second.
    exec(compile(path.read_bytes(), module.__file__, "exec"), vars(module))
    return module


def agents_in(module: ModuleType) -> list[type[Agent]]:
    return [v for v in vars(module).values() if isinstance(v, type) and issubclass(v, Agent)]


@dataclass(frozen=True)
class Script:
    name: str
    function: Callable[..., Any]
    hash: str

    @classmethod
    def load(cls, source: str | Path | Callable[..., Any]) -> Script:
        """A bundled scenario's name, a file's path, or the function itself."""
        if callable(source):
            return cls(source.__name__, source, "")
        name = str(source).replace("_", "-")
        if name in BUNDLED:
            module = _bundled(name)
        elif str(source).endswith(".py") or Path(source).is_file():
            module, name = load_module(source), Path(source).stem
        else:
            raise unknown("scenario", str(source), BUNDLED, "A script's path ends in .py.")
        if not callable(getattr(module, "scenario", None)):
            raise InputError(f"{source} does not define scenario(sim, ...).")
        code = Path(str(module.__file__)).read_bytes()
        return cls(name, module.scenario, xxh3_64_hexdigest(code))

    @property
    def question(self) -> str:
        """The first line of the function's or the file's docstring."""
        text = self.function.__doc__
        if not text and self.hash:  # only a script that was loaded from a file has a hash
            module = sys.modules.get(self.function.__module__)
            text = module.__doc__ if module else None
        return (text or self.name).strip().splitlines()[0]

    @property
    def _arguments(self) -> list[inspect.Parameter]:
        return list(signature_of(self.function).parameters.values())[1:]

    @property
    def names(self) -> dict[str, inspect.Parameter]:
        """Its parameters, by name."""
        return {p.name: p for p in self._arguments if p.kind is not p.VAR_KEYWORD}

    @property
    def takes_any(self) -> bool:
        """Whether it also takes parameters that it does not name."""
        return len(self.names) < len(self._arguments)

    @property
    def defaults(self) -> dict[str, Any]:
        return {p.name: p.default for p in self._arguments if p.default is not p.empty}

    def argument(self, name: str, value: Any) -> Any:
        """One parameter, checked by name. Text is read as the annotated or the default's type."""
        if name not in self.names and not self.takes_any:
            raise unknown(f"parameter of {self.name} called", name, self.names)
        return argument_of(name, value, self.names.get(name)) if isinstance(value, str) else value

    def arguments(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """All the parameters that are given, which must include those without a default."""
        named = {written.replace("-", "_"): value for written, value in given.items()}
        values = {name: self.argument(name, value) for name, value in named.items()}
        for name in self.names:
            if name not in values and name not in self.defaults:
                raise InputError(f"{self.name} needs a value for {name}: -p {name}=VALUE.")
        return values
