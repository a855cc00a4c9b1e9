"""Survey sheets, which have a row for each user and a column for each place."""

import re

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.scale import WORDS
from .cells import is_unknown
from .grid import Table

_RATING = re.compile(rf"(?i)[+-]?[\d.,]*\d(e[+-]?\d+)?|{'|'.join(WORDS)}")
_GRID_QUESTION = re.compile(r"(.+ \[)(.+)\]", re.S)  # Google Forms: "How was it? [Red Fort]"
_SUMS = re.compile(r"(?i)\s*((grand )?totals?|sum|average|avg|mean|median)\s*:?\s*")


def lengthen(table: Table) -> None:
    """Give the table a row for each user and place. Remarks, sums and untitled columns are out."""
    places, others = {}, []
    for title, cells in table.others:
        grid = _GRID_QUESTION.fullmatch(title)
        shared = grid and sum(other.startswith(grid[1]) for other, _ in table.others) > 1
        place = grid[2] if grid and shared else title
        answers = [str(cell).strip() for cell in cells.unique() if not is_unknown(cell)]
        is_remark = answers and not any(map(_RATING.fullmatch, answers))
        if is_remark or re.fullmatch(r"#\d+", title) or _SUMS.fullmatch(title):
            others.append((title, cells))
        elif places.setdefault(place, cells) is not cells:
            raise InputError(f"{table.name} has two columns for {place}. Keep one.")
    if not places or {"rating", "stars"} & set(map(str.lower, places)):
        raise InputError(f"{table.name} does not have a column of ratings for each place (--wide).")
    table.note(len(places), "column", f"taken as places: {', '.join(places)}")
    sums = [bool(_SUMS.fullmatch(str(user))) for user in table.columns["user"]]
    footer = np.logical_and.accumulate(sums[::-1], dtype=bool)[::-1]
    table.complain(footer, "user", "looks like a row of sums; delete it or move it up")
    table.finish()
    rows = np.arange(len(table.lines)).repeat(len(places))
    table.columns = {name: cells.iloc[rows] for name, cells in table.columns.items()}
    table.columns["item"] = pd.Series(list(places) * len(table.lines), dtype=object)
    table.columns["rating"] = pd.Series(np.array(list(places.values()), object).ravel("F"))
    table.lines, table.others = table.lines[rows], others
