"""Find our columns in a grid of cells, whatever kind of file it came from."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal, NamedTuple
from unicodedata import category, normalize

import numpy as np
import pandas as pd

from ...common.errors import InputError, count
from ...common.ids import without_case

HEADER_WITHIN = 50
_ERRORS_SHOWN = 10
_NOT_IN_A_KEY = re.compile(r":(token|float)(_seq)?\s*$|[\W_]")
_WITHOUT_RATINGS = (
    " If it has a column for each place, pass --wide. If its rows are visits or likes, "
    "import it with --visits."
)


@dataclass(frozen=True)
class Options:
    """What a file cannot say about itself. docs/data.md describes each option."""

    columns: Sequence[str] | str | None = None
    rename: Mapping[str, str] = field(default_factory=dict)  # from our name to the file's
    domain: str | None = None
    encoding: str = "utf-8-sig"
    dates: Literal["dmy", "mdy", "serial", "unix"] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    wide: bool = False

    @property
    def header(self) -> list[str]:
        names = self.columns.split(",") if isinstance(self.columns, str) else self.columns
        return list(names or ())


class NoHeader(InputError):
    """No row names the columns that are needed."""


class Layout(NamedTuple):
    """The columns of one kind of table, each with groups of other names, from the best down."""

    required: Mapping[str, Sequence[str]]
    optional: Mapping[str, Sequence[str]]
    guesses: Mapping[str, str] = {}
    """Last resorts, best first: names that may also mean something else. See `Table.trying`."""


def _key(name: Any) -> str:
    """A column's name without case, punctuation or RecBole's type, as in user_id:token.

    A name such as ★ or #, which has nothing else, stays as it is.
    """
    text = without_case(normalize("NFC", str(name)))
    return _NOT_IN_A_KEY.sub(_only_a_mark, text) or text.strip()


def _says_anything(cell: Any) -> bool:
    return any(map(str.isalnum, str(cell)))


def _only_a_mark(found: re.Match[str]) -> str:
    """Marks, such as the vowel signs of Hindi, tell words apart."""
    return found[0] if category(found[0][0]).startswith("M") else ""


@cache
def _keys(names: str) -> frozenset[str]:
    """Of our own names for a column, which every row that might be the header is held against."""
    return frozenset(map(_key, names.split(",")))


def _quoted(value: Any) -> str:
    text = "" if pd.isna(value) is True else str(value)
    return repr(text if len(text) <= 60 else text[:60] + "…")


class Request(NamedTuple):
    """Which source is being read, which columns are wanted, and what the user says about it."""

    name: str
    layout: Layout
    options: Options

    def _choices(self) -> dict[str, list[frozenset[str]]]:
        """For each of our columns, the groups of keys that may name it, from the best down."""
        rename, choices = self.options.rename, {}
        taken = {_key(theirs) for theirs in rename.values()}
        for name, groups in {**self.layout.required, **self.layout.optional}.items():
            guesses = filter(None, self.layout.guesses.get(name, "").split(","))
            choices[name] = [_keys(group) - taken for group in (name, *groups, *guesses)]
            if name in rename:
                choices[name] = [frozenset([_key(rename[name])])]
        return choices

    def match(self, header: Iterable[Any]) -> dict[str, list[int]]:
        """For each of our columns, the positions of the header cells that best name it."""
        keys, found = [_key(cell) for cell in header], {}
        for name, choices in self._choices().items():
            for wanted in choices:
                if not wanted.isdisjoint(keys):
                    found[name] = [at for at, key in enumerate(keys) if key in wanted]
                    break
        return found

    def is_guess(self, ours: str, title: Any) -> bool:
        guesses = self.layout.guesses.get(ours, "").split(",")
        return ours not in self.options.rename and _key(title) in map(_key, guesses)

    def _lacking(self, found: Iterable[str]) -> set[str]:
        return {*self.layout.required, *self.options.rename}.difference(found)

    def lacking(self, header: Iterable[Any]) -> set[str]:
        return self._lacking(self.match(header))

    def find_header(self, rows: Iterable[tuple[Any, list]]) -> tuple[Any, list]:
        """Of the rows that name every required column, the first that names the most of ours."""

        known = {key for choices in self._choices().values() for keys in choices for key in keys}

        def merit(row: tuple[Any, list]) -> tuple[int, int, bool]:
            is_data = known.isdisjoint(map(_key, row[1]))  # as nearly all rows are
            found = {} if is_data else self.match(row[1])
            return -len(self._lacking(found)), len(found), not found and len(row[1]) > 1

        filled = [(place, cells) for place, cells in rows if any(map(_says_anything, cells))]
        if not filled:
            raise NoHeader(f"{self.name} is empty.")
        place, cells = max(filled, key=merit)
        lacking = self.lacking(cells)
        if lacking:
            names = sorted(repr(self.options.rename.get(ours, ours)) for ours in lacking)
            needed = ",".join(self.options.rename.get(ours, ours) for ours in self.layout.required)
            advice = _WITHOUT_RATINGS if "rating" in lacking else ""
            raise NoHeader(
                f"{self.name} has no column {' or '.join(names)} among "
                f"{', '.join(_quoted(cell) for cell in cells[:12])}. Say which it is with "
                "--map NAME=COLUMN or, if the file has no header, name its columns: "
                f"--columns {needed}.{advice}"
            )
        return place, cells


class Table:
    """Our columns of a source, with their cells as they were written, and without empty rows.

    `grid` has the header as its columns, and each row's place in the source as its index.
    `unit` is what messages call a row, and `above` counts the filled rows over the header.
    """

    def __init__(self, request: Request, grid: pd.DataFrame, unit: str, above: int = 0) -> None:
        self.name, self.options, self.unit, self.separator = request.name, request.options, unit, ""
        self.notes: list[str] = []  # what was left out or reinterpreted
        self.problems: list[tuple[int, str]] = []
        self.troubled = 0
        self.note(above, unit, "above the header left out")
        _, header = request.find_header([(None, self.options.header or list(grid))])
        if len(header) > grid.shape[1]:
            raise InputError(f"{self.name} has fewer columns than were named.")
        header += [""] * (grid.shape[1] - len(header))
        found = request.match(header)
        self.titles = {ours: str(header[at]).strip() for ours, (at, *_) in found.items()}
        self.guesses = {ours for ours in found if request.is_guess(ours, self.titles[ours])}
        for ours, positions in list(found.items()):
            if len(positions) > 1 and ours in self.guesses:
                self.guesses.remove(ours)
                del found[ours]
            elif len(positions) > 1:
                both = " and ".join(_quoted(header[at]) for at in positions)
                why = f"both {both} could be the {ours}. Keep one, or use --map."
                raise InputError(f"In {self.name}, {why}")
        given = grid
        grid = self._without_headers(_without_blank_rows(given), header, request)
        self.columns = {ours: grid.iloc[:, at] for ours, (at,) in found.items()}
        self.lines = grid.index.to_numpy()
        self.others = [
            (str(title).strip() or f"#{at + 1}", grid.iloc[:, at])
            for at, title in enumerate(header)
            if [at] not in found.values() and title != "-"
            if _key(title) or _filled(given.iloc[:, at]).any()
        ]

    def _without_headers(self, grid: pd.DataFrame, header: list, request: Request) -> pd.DataFrame:
        """Files that were joined repeat their header, and --columns may stand in for one."""
        found, headers = request.match(header), []
        first = min(found.values())[0]
        suspects = grid.iloc[:, first].isin([header[first]]).to_numpy(copy=True)
        suspects[:1] |= bool(self.options.columns)
        for line, *cells in grid[suspects].itertuples():
            named = request.match(cells)
            if set(request.layout.required) <= set(named) and (len(named) > 1 or self.options.wide):
                headers.append(line)
                moved = [ours for ours in found if named.get(ours, found[ours]) != found[ours]]
                if moved:
                    advice = "; leave out --columns, or use --map" if self.options.columns else ""
                    why = f"this header has the {moved[0]} in another column{advice}"
                    raise InputError(f"{self.name}, {self.unit} {line}: {why}.")
        self.note(len(headers), self.unit, "of column names left out")
        return grid.drop(headers) if headers else grid

    def guessed_from(self, ours: str, title: str) -> bool:
        return ours in self.guesses and _key(self.titles[ours]) == title

    def set_aside(self, ours: str) -> None:
        """Count one of our columns, if the table has it, among those that are not used."""
        if ours in self.columns:
            self.others.append((self.titles[ours], self.columns.pop(ours)))
            self.guesses.discard(ours)

    @contextmanager
    def trying(self, frame: pd.DataFrame, *ours: str) -> Iterator[None]:
        """Inside, some of our columns are read into a catalogue's frame.

        If they were only guessed, and cannot be read or differ between two rows of one place,
        they are taken out again. A note then stands in for the complaints.
        """
        problems, troubled, before = len(self.problems), self.troubled, set(frame)
        yield
        if not self.guesses.issuperset(ours):
            return
        added, place = [name for name in frame if name not in before], ["domain", "item"]
        differing = frame.duplicated(place) & ~frame.duplicated([*place, *added])
        self.complain(differing, ours[0], "differs from an earlier row of the same item")
        if self.troubled == troubled:
            return
        line, why = self.problems[problems]
        self.problems, self.troubled = self.problems[:problems], troubled
        for name in added:
            del frame[name]
        titles = " and ".join(self.titles[name] for name in ours)
        self.notes.append(f"{titles} left out, because in {self.unit} {line}, {why}.")
        for name in ours:
            del self.columns[name]
            self.guesses.remove(name)

    def note(self, number: Any, noun: str, what: str) -> None:
        """Say in the summary what became of some rows or cells, if there are any."""
        if number:
            self.notes.append(f"{count(int(number), noun)} {what}.")

    def complain(self, bad: Any, column: str | None, why: str) -> None:
        rows = np.flatnonzero(bad)
        self.troubled += len(rows)
        for row in rows[:_ERRORS_SHOWN]:
            value = "" if column is None else f"{column} {_quoted(self.columns[column].iloc[row])} "
            if self.options.wide and column == "rating":
                value += f"of {_quoted(self.columns['item'].iloc[row])} "
            self.problems.append((int(self.lines[row]), value + why))

    def finish(self) -> None:
        """Raise one error for all complaints."""
        shown = sorted(set(self.problems))[:_ERRORS_SHOWN]
        lines = [f"{self.name}, {self.unit} {line}: {why}." for line, why in shown]
        if self.troubled > _ERRORS_SHOWN:
            lines.append(f"… and {self.troubled - len(shown):,} more.")
        if lines:
            raise InputError("\n".join(lines))


def _without_blank_rows(grid: pd.DataFrame) -> pd.DataFrame:
    blank = np.ones(len(grid), bool)
    for _, cells in grid.items():  # the first column settles nearly all rows
        blank[blank] = ~_filled(cells[blank])
    return grid.loc[~blank] if blank.any() else grid


def _filled(cells: pd.Series) -> np.ndarray:
    given = cells.notna().to_numpy()
    if isinstance(cells.dtype, pd.CategoricalDtype):
        blank = [cell for cell in cells.cat.categories if not str(cell).strip()]
        return given & ~cells.isin(blank).to_numpy()
    if cells.dtype.kind in "biufmM":
        return given
    texts = map(str, cells.to_numpy())
    return given & np.fromiter(map(bool, map(str.strip, texts)), bool, len(cells))
