"""Write docs/api.md from the docstrings: `python docs/make_api.py`.

Signatures are read from the source, since `inspect.signature` prints types differently in each
version of Python.
"""

import ast
import inspect
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from textwrap import dedent
from typing import Any

PAGE = Path(__file__).with_name("api.md")
PACKAGES = ("scenarios", "methods", "agents", "evaluation", "inspector")
LINE_LENGTH = 100
INTRODUCTION = """# API reference

This page lists what you can import from each package. `python docs/make_api.py` writes it from the
docstrings, so edit those and not this page. The [glossary](glossary.md) explains the words."""
SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises):\n((?:    .*\n?)+)", re.MULTILINE)
"""A section of a docstring in Google's style: its title, and its indented lines."""


@dataclass
class Entry:
    """One name on the page."""

    name: str
    docstring: str
    parameters: list[str] | None = None
    """Each as it stands in the source. None for what is not called."""
    returns: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """What a class's source says beside each of its fields."""
    members: list[Entry] = field(default_factory=list)

    def undocumented(self) -> list[str]:
        """The parameters that neither `Args:` nor a field's own description explains."""
        sections = dict(SECTION.findall(self.docstring))
        arguments = sections.get("Args", "") + sections.get("Attributes", "")
        explained = {*re.findall(r"^    \**(\w+):", arguments, re.MULTILINE), *self.fields}
        names = re.findall(r"^\**(\w+)", "\n".join(self.parameters or ()), re.MULTILINE)
        return [name for name in names if name not in explained]


# Reading the code


def is_ours(thing: Any) -> bool:
    return str(getattr(thing, "__module__", "")).startswith("tourtrust.")


def source_of(thing: Any) -> Any:
    # An indented definition parses inside an `if`, even if a string in it is not indented.
    text = inspect.getsource(thing)
    if text.startswith(" "):
        wrapper: Any = ast.parse("if True:\n" + text).body[0]
        return wrapper.body[0]
    return ast.parse(text).body[0]


def written(name: str, annotation: ast.expr | None, default: ast.expr | None) -> str:
    if annotation:
        name += ": " + type_text(annotation)
    return f"{name} = {ast.unparse(default)}" if default else name


def type_text(annotation: ast.expr) -> str:
    quoted = isinstance(annotation, ast.Constant) and isinstance(annotation.value, str)
    return ast.literal_eval(annotation) if quoted else ast.unparse(annotation)


def parameters_of(function: ast.FunctionDef) -> list[str]:
    spec = function.args
    positional = [*spec.posonlyargs, *spec.args]
    defaults = [None] * (len(positional) - len(spec.defaults)) + spec.defaults
    found = [written(p.arg, p.annotation, d) for p, d in zip(positional, defaults, strict=True)]
    if spec.vararg:
        found.append(written("*" + spec.vararg.arg, spec.vararg.annotation, None))
    elif spec.kwonlyargs:
        found.append("*")
    for parameter, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True):
        found.append(written(parameter.arg, parameter.annotation, default))
    if spec.kwarg:
        found.append(written("**" + spec.kwarg.arg, spec.kwarg.annotation, None))
    return [text for text in found if text not in ("self", "cls")]


def assignments(body: list[ast.stmt]) -> Iterator[tuple[str, Any, str]]:
    """Each public name that a class or module assigns: its statement, and the string below it."""
    for statement, below in pairwise([*body, ast.Pass()]):
        match statement:
            case ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]):
                text = ""
                if isinstance(below, ast.Expr) and isinstance(below.value, ast.Constant):
                    text = inspect.cleandoc(str(below.value.value))
                if not name.startswith("_"):
                    yield name, statement, text


def function_entry(name: str, function: Any) -> Entry:
    source = source_of(function)
    returns = type_text(source.returns) if source.returns else ""
    return Entry(name, inspect.getdoc(function) or "", parameters_of(source), returns)


def add_fields(entry: Entry, kind: type) -> None:
    """The parameters of a dataclass, a named tuple or a pydantic model are its fields."""
    parameters = {}
    for base in filter(is_ours, reversed(kind.__mro__)):
        for name, statement, text in assignments(source_of(base).body):
            if name not in inspect.signature(kind).parameters:
                continue
            default = statement.value
            if isinstance(default, ast.Call) and ast.unparse(default.func) in ("field", "Field"):
                options = {keyword.arg: keyword.value for keyword in default.keywords}
                default = options.get("default")
                if "default_factory" in options:
                    default = ast.Constant(...)
                if "description" in options:
                    text = ast.literal_eval(options["description"]) + "."
            parameters[name] = written(name, getattr(statement, "annotation", None), default)
            if text:
                entry.fields[name] = text
    entry.parameters = list(parameters.values())


def class_entry(kind: type, on_page: list[Any]) -> Entry:
    entry = Entry(kind.__name__, ast.get_docstring(source_of(kind)) or "")
    # What a base class with an entry of its own provides is linked to, and not repeated.
    linked = next((base for base in kind.__mro__[1:] if base in on_page), object)
    bases = [base for base in kind.__mro__ if is_ours(base) and base not in linked.__mro__]

    constructor = kind.__init__
    if hasattr(kind, "__match_args__") or hasattr(kind, "model_fields"):
        add_fields(entry, kind)
    elif is_ours(constructor) and constructor is not linked.__init__:
        entry.parameters = parameters_of(source_of(constructor))
        entry.docstring += "\n\n" + (ast.get_docstring(source_of(constructor)) or "")
    if linked is not object:
        link = f"[`{linked.__name__}`](#{linked.__name__.lower()})"
        entry.docstring += f"\n\nIt also has everything that {link} has."

    for name in dict.fromkeys(name for base in reversed(bases) for name in vars(base)):
        member = inspect.getattr_static(kind, name)
        title = f"{kind.__name__}.{name}"
        if name.startswith("_") or name in getattr(kind, "__match_args__", ()):
            continue  # a field is listed as a parameter, even if its default is a function
        if isinstance(member, property | cached_property):
            entry.members.append(Entry(title, inspect.getdoc(member) or ""))
        elif inspect.isroutine(member) and is_ours(getattr(kind, name)):
            entry.members.append(function_entry(title, getattr(kind, name)))
    return entry


def constant_entry(name: str, value: Any) -> Entry:
    for module_name, module in sorted(sys.modules.items()):
        if module_name.startswith("tourtrust.") and vars(module).get(name) is value:
            for assigned, _, text in assignments(ast.parse(inspect.getsource(module)).body):
                if assigned == name:
                    return Entry(name, text)
    raise LookupError(f"No module assigns {name}.")


def entries() -> dict[Any, list[Entry]]:
    """The entries of each package, by its module."""
    modules = [import_module(f"tourtrust.{package}") for package in PACKAGES]
    on_page = [getattr(module, name) for module in modules for name in module.__all__]

    def entry(name: str, thing: Any) -> Entry:
        if inspect.isclass(thing):
            return class_entry(thing, on_page)
        if callable(thing):
            return function_entry(name, thing)
        return constant_entry(name, thing)

    return {m: [entry(name, getattr(m, name)) for name in m.__all__] for m in modules}


# Writing the page


def section(match: re.Match[str]) -> str:
    title, lines = match[1], dedent(match[2])
    if title in ("Returns", "Yields"):
        return f"**{title}:** {lines}"
    bullets = re.sub(r"^(\**\w+):", r"- `\1`:", lines, flags=re.MULTILINE)
    return bullets if title == "Args" else f"**{title}:**\n\n{bullets}"


def signature(entry: Entry, parameters: list[str]) -> str:
    name = entry.name.rpartition(".")[2]
    returns = f" -> {entry.returns}" if entry.returns else ""
    text = f"{name}({', '.join(parameters)}){returns}"
    if len(text) > LINE_LENGTH:
        lines = "".join(f"    {parameter},\n" for parameter in parameters)
        text = f"{name}(\n{lines}){returns}"
    return f"```text\n{text}\n```"


def paragraphs(entry: Entry, heading: str = "###") -> Iterator[str]:
    yield f"{heading} `{entry.name}`"
    if entry.parameters is not None:
        yield signature(entry, entry.parameters)
    yield SECTION.sub(section, entry.docstring).strip()
    yield "\n".join(f"- `{name}`: {' '.join(text.split())}" for name, text in entry.fields.items())
    for member in entry.members:
        yield from paragraphs(member, "####")


def page() -> str:
    packages = entries()
    contents = ["| Package | Names |", "|---|---|"]
    body = []
    for module, found in packages.items():
        links = ", ".join(f"[`{entry.name}`](#{entry.name.lower()})" for entry in found)
        contents.append(f"| `{module.__name__}` | {links} |")
        body += [f"## `{module.__name__}`", inspect.getdoc(module)]
        for entry in found:
            body += paragraphs(entry)
    return "\n\n".join(filter(None, [INTRODUCTION, "\n".join(contents), *body])) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
