"""Tables and charts as files: CSV, JSON, Markdown, LaTeX and PNG."""

import json
import os
import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..common.errors import InputError
from ..storage.files.spreadsheet import write_csv
from .workers import code_hash

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..scenarios.charts import Panel

PLACES = 4
_LATEX = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$",
    "[": "{[}", "*": "{*}", **{mark: "\\" + mark for mark in "&%$#_{}"},
}  # fmt: skip


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("tourtrust", "numpy", "pandas", "scipy", "numba")}
    return {"python": platform.python_version(), **packages, "code hash": code_hash()}


def new_folder(folder: str | Path) -> Path:
    """A folder that results can go into without overwriting anything."""
    folder = Path(folder).expanduser()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Choose another.")
    there = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (there.is_dir() and os.access(there, os.W_OK)):
        raise InputError(f"Cannot make {folder}: {there} is not a folder that can be written to.")
    return folder


def chart(panels: Sequence["Panel"], title: str) -> "Figure":
    """The panels with one legend below them, where it hides no bar."""
    from ..scenarios.charts import draw

    def plain(label: Any) -> Any:
        return _one_line(label) if isinstance(label, str) else label

    panels = [p._replace(table=p.table.rename(index=plain, columns=plain)) for p in panels]
    figure, entries = draw(panels, _one_line(title)), {}
    for axes in figure.axes:
        legend = axes.get_legend()
        if legend:
            marks, labels = axes.get_legend_handles_labels()
            entries.update(zip(labels, marks, strict=True))
            legend.remove()
    if entries:
        place = {"loc": "outside lower center", "ncols": 6 if len(entries) <= 6 else 4}
        legend = figure.legend(list(entries.values()), list(entries), frameon=False, **place)
        for text in legend.get_texts():
            text.set_parse_math(False)
    return figure


def _grid(table: pd.DataFrame) -> tuple[list[list[str]], list[bool]]:
    """The header and rows as text, and which columns hold numbers."""

    def text(value: Any) -> str:
        if isinstance(value, float):
            return "" if value != value else f"{value:.{PLACES}f}"
        return str(value)

    rows = [table.columns, *table.itertuples(index=False)]
    return [list(map(text, row)) for row in rows], [kind.kind in "if" for kind in table.dtypes]


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", _one_line(text))


def _latex(text: str) -> str:
    return "".join(_LATEX.get(mark, mark) for mark in _one_line(text))


@dataclass(repr=False)
class Report:
    """Results that can be printed or saved.

    Attributes:
        title: The heading of the whole.
        notes: Sentences that go above the tables.
        tables: Tables for people to read, by heading.
        about: What it takes to repeat the work: the settings, seeds and versions.
        details: Tables at full precision for programs to read, by file name.
        charts: Matplotlib figures, by file name.
    """

    title: str
    notes: list[str]
    tables: dict[str, pd.DataFrame]
    about: dict[str, Any]
    details: dict[str, pd.DataFrame] = field(default_factory=dict)
    charts: dict[str, "Figure"] = field(default_factory=dict)

    def markdown(self) -> str:
        """The title, the notes and the tables as Markdown."""
        blocks = [f"# {_markdown(self.title)}", *map(_markdown, self.notes)]
        for heading, table in self.tables.items():
            rows, numeric = _grid(table)
            lines = [" | ".join(map(_markdown, row)) for row in rows]
            lines.insert(1, " | ".join("---:" if right else "---" for right in numeric))
            blocks += [f"## {_markdown(heading)}", "\n".join(f"| {line} |" for line in lines)]
        return "\n\n".join(blocks) + "\n"

    def latex(self) -> str:
        """The tables as LaTeX, in the style of the booktabs package."""
        lines = [f"% {_one_line(note)}" for note in self.notes]
        for heading, table in self.tables.items():
            rows, numeric = _grid(table)
            head, *body = [" & ".join(map(_latex, row)) + r" \\" for row in rows]
            columns = "".join("r" if right else "l" for right in numeric)
            lines += [r"\begin{table}", rf"\caption{{{_latex(f'{self.title}: {heading}')}}}"]
            lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body]
            lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
        return "\n".join(lines) + "\n"

    def json(self) -> str:
        """`about` and the `details` as one JSON object."""
        records = {
            name: table.astype(object).where(table.notna(), None).to_dict("records")
            for name, table in self.details.items()
        }
        return json.dumps({"about": self.about, **records}, indent=2, default=str) + "\n"

    def save(self, folder: str | Path) -> None:
        """Write the Markdown, LaTeX and JSON, with the details as CSV and the charts as PNG.

        Args:
            folder: A new or empty folder.
        """
        folder = new_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        texts = {
            "tables.md": self.markdown(),
            "tables.tex": self.latex(),
            "results.json": self.json(),
        }
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8")
        for name, table in self.details.items():
            write_csv(table, folder / f"{name}.csv")
        for name, figure in self.charts.items():
            figure.savefig(folder / f"{name}.png")

    def __repr__(self) -> str:
        return self.markdown()
