"""CSV that is safe to open in a spreadsheet, and that reads back to the same ids."""

import re
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts with one of these, unless an apostrophe comes first.
_FORMULA = re.compile(r"(?!-[\d.]+$)'*[=+\-@＝＋－＠\t\r]")


def guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def write_csv(frame: "pd.DataFrame", target: IO[str] | str | Path) -> None:
    """Write a table at full precision, with 1 and 0 for true and false."""
    safe = frame.copy(deep=False)
    for name, cells in frame.items():
        if cells.dtype.kind == "b":
            safe[name] = cells.astype(int)
        elif cells.dtype.kind == "O":
            texts = [cell for cell in cells.unique().tolist() if isinstance(cell, str)]
            if any(guarded(text) is not text for text in texts):
                safe[name] = cells.astype(object).map(guarded)
    header = [guarded(str(name)) for name in frame.columns]
    safe.to_csv(target, index=False, header=header, lineterminator="\n")
