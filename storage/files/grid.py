"""Find our columns in a grid of cells, whatever kind of file it came from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...domains.errors import InputError, count

HEADER_WITHIN = 50
_ERRORS_SHOWN = 10


@dataclass(frozen=True)
class Options:
    """What a file cannot say about itself."""

    columns: Sequence[str] | str | None = None
    """The names of the columns of a file with no header."""
    rename: Mapping[str, str] = field(default_factory=dict)
    """Our name for a column, and the file's."""
    domain: str | None = None
    encoding: str = "utf-8-sig"
    dates: Literal["dmy", "mdy", "serial", "unix"] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None

    @property
    def header(self) -> list[str]:
        names = self.columns.split(",") if isinstance(self.columns, str) else self.columns
        return list(names or ())


class NoHeader(InputError):
    """No row names the columns that are needed."""


@dataclass(frozen=True)
class Layout:
    """The columns of one kind of table, each with the other names that it goes by."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]]

    def match(self, header: Sequence[Any], rename: Mapping[str, str]) -> dict[str, list[int]]:
        """For each of our columns, the positions of the header cells that best name it."""
        keys, found = [_key(cell) for cell in header], {}
        taken = {_key(theirs) for theirs in rename.values()}
        for name, aliases in {**self.required, **self.optional}.items():
            known = [[name], aliases] if name not in rename else [[rename[name]]]
            for spellings in known:
                wanted = {_key(s) for s in spellings} - (set() if name in rename else taken)
                if positions := [at for at, key in enumerate(keys) if key in wanted]:
                    found[name] = positions
                    break
        return found


def _key(name: Any) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


@dataclass
class Table:
    name: str
    columns: dict[str, pd.Series]
    lines: np.ndarray
    """Where each row stands in the source."""
    unit: str
    notes: list[str]
    """What was left out or reinterpreted."""
    options: Options
    separator: str = ""
    problems: list[tuple[int, str]] = field(default_factory=list)
    troubled: int = 0

    def complain(self, bad: np.ndarray, column: str | None, why: str) -> None:
        rows = np.flatnonzero(bad)
        self.troubled += len(rows)
        for row in rows[:_ERRORS_SHOWN]:
            value = "" if column is None else f"{column} {_quoted(self.columns[column].iloc[row])} "
            self.problems.append((int(self.lines[row]), value + why))

    def finish(self) -> None:
        """Raise one error for all complaints."""
        if self.problems:
            shown = sorted(self.problems)[:_ERRORS_SHOWN]
            lines = [f"{self.name}, {self.unit} {line}: {why}." for line, why in shown]
            if self.troubled > len(shown):
                lines.append(f"… and {self.troubled - len(shown):,} more.")
            raise InputError("\n".join(lines))


def _quoted(value: Any) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


def find_header(
    candidates: Iterable[tuple[Any, Sequence[Any]]], name: str, layout: Layout, options: Options
) -> tuple[Any, list[Any]]:
    """Of the candidates that name every required column, the first that names the most of ours."""
    needed = {*layout.required, *options.rename}

    def merit(candidate: tuple[Any, Sequence[Any]]) -> tuple[int, int, bool]:
        found = layout.match(candidate[1], options.rename)
        return len(needed & set(found)), len(found), not found and len(candidate[1]) > 1

    filled = [(place, cells) for place, cells in candidates if any(map(_key, cells))]
    if not filled:
        raise InputError(f"{name} is empty.")
    place, cells = max(filled, key=merit)
    if lacking := needed - set(layout.match(cells, options.rename)):
        names = sorted(repr(options.rename.get(ours, ours)) for ours in lacking)
        raise NoHeader(
            f"{name} has no column {' or '.join(names)} among "
            f"{', '.join(_quoted(cell) for cell in cells[:12])}. Say which it is with "
            "--map NAME=COLUMN or, if the file has no header, name its columns: "
            f"--columns {','.join(layout.required)}."
        )
    return place, list(cells)


def _blank(cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind in "biufmM":
        return cells.isna().to_numpy()
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return np.append(_blank(pd.Series(cells.cat.categories)), True)[cells.cat.codes]
    spaces = (isinstance(cell, str) and not cell.strip() for cell in np.asarray(cells))
    return np.fromiter(spaces, bool, len(cells)) | cells.isna().to_numpy()


def table_of(
    cells: Sequence[pd.Series],
    header: Sequence[Any],
    lines: np.ndarray,
    name: str,
    unit: str,
    layout: Layout,
    options: Options,
    above: int = 0,
) -> Table:
    """`above` counts the filled rows over the header. Cells beyond the header must be empty."""
    found = layout.match(header, options.rename)
    for ours, positions in found.items():
        if len(positions) > 1:
            names = " and ".join(_quoted(header[at]) for at in positions)
            raise InputError(
                f"In {name}, both {names} could be the {ours}. Keep one, or use --map."
            )
    used = {at: ours for ours, (at,) in found.items()}
    blank = [_blank(column) for column in cells]
    kept = ~np.all(blank, axis=0)
    notes = [f"{count(above, unit)} above the header left out."] if above else []

    def is_header(row: int) -> bool:
        named = layout.match([column.iloc[row] for column in cells], options.rename)
        if len(named) < 2 or not set(layout.required) <= set(named):
            return False
        if moved := [ours for ours in found if named.get(ours, found[ours]) != found[ours]]:
            raise InputError(
                f"{name}, {unit} {lines[row]}: this header has the {moved[0]} in another column"
                + (". Leave out --columns, or use --map." if options.columns else ".")
            )
        return True

    # Files that were joined end to end repeat their header, and --columns may stand in for one.
    first = min(used)
    suspects = np.flatnonzero(cells[first].isin([header[first]])).tolist()
    suspects += [int(kept.argmax())] if options.columns and kept.any() else []
    if headers := [row for row in sorted(set(suspects)) if is_header(row)]:
        kept[headers] = False
        notes.append(f"{count(len(headers), unit)} of column names left out.")
    if unused := [
        str(cell).strip() or f"#{at + 1}"
        for at, cell in enumerate(header)
        if at not in used and cell != "-" and (_key(cell) or not blank[at].all())
    ]:
        notes.append(f"Columns not used: {', '.join(unused)}.")
    columns = {ours: cells[at] for at, ours in used.items()}
    if not kept.all():
        columns = {ours: column[kept].reset_index(drop=True) for ours, column in columns.items()}
    table = Table(name, columns, lines[kept], unit, notes, options)
    surplus = ~np.all([np.ones_like(kept), *blank[len(header) :]], axis=0)[kept]
    table.complain(surplus, None, "the row has too many cells; quote any that holds the separator")
    return table
