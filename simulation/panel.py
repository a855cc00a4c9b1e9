"""A table that a script wants drawn."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd


class Panel(NamedTuple):
    table: pd.DataFrame
    title: str
    y: str = ""
    bars: bool = False

    def plain(self) -> dict[str, Any]:
        """As JSON values, for the web page. A time is local, in milliseconds as if it were UTC."""
        index, kind = self.table.index, "labels"
        x = [str(label) for label in index]
        if not self.bars and isinstance(index, pd.DatetimeIndex):
            kind, x = "times", index.tz_localize(None).as_unit("ms").astype("int64").tolist()
        elif not self.bars and index.dtype.kind in "iuf":
            kind, x = "numbers", _numbers(index.to_series())
        return self._asdict() | {
            "table": [[str(name), _numbers(values)] for name, values in self.table.items()],
            "x": {"kind": kind, "name": str(index.name or ""), "values": x, "zone": self.zone},
        }

    @property
    def zone(self) -> str | None:
        """The time zone of the index, if it has one."""
        zone = getattr(self.table.index, "tz", None)
        return None if zone is None else str(zone)


def _numbers(values: pd.Series) -> list[float | None]:
    numbers = pd.Series(pd.to_numeric(values, errors="coerce")).to_numpy(float, na_value=np.nan)
    return [number if np.isfinite(number) else None for number in numbers.tolist()]
