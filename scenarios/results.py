"""What a scenario run leaves behind."""

from base64 import b64encode
from dataclasses import dataclass
from html import escape
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ..common.clock import local
from ..simulation.simulation import Simulation
from ..storage.files.spreadsheet import write_csv
from .charts import Panel, draw

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_MARKS = 12
"""More marks than this would hide a chart's lines."""


@dataclass(repr=False)
class Results:
    """What a scenario's run returns. Use it in a `with` block, which closes `sim`.

    Args:
        question: The first line of the script's docstring.
        figures: The numbers that the script returned.
        series: The time series, as from `sim.series()`.
        sim: The simulation, still open for further questions.
    """

    question: str
    figures: dict[str, Any]
    series: pd.DataFrame
    sim: Simulation

    def __enter__(self) -> "Results":
        return self

    def __exit__(self, *error: object) -> None:
        self.sim.close()

    def _standard_panels(self) -> list[Panel]:
        series = self.series.set_index("time")

        def starting(prefix: str) -> pd.DataFrame:
            columns = [name for name in series.columns if name.startswith(prefix)]
            return series[columns].rename(columns=lambda name: name.removeprefix(prefix))

        # What the script measures or tracks comes after the last of the standard columns.
        names = series.columns.tolist()
        added = names[names.index("refresh_work") + 1 :]
        own = [name for name in added if not name.startswith(("mae_", "coverage_"))]
        panels = [
            *(Panel(series[[name]], name.replace("_", " ")) for name in own),
            Panel(starting("mae_"), "Error, predicting each rating first", "MAE"),
            Panel(starting("coverage_"), "Coverage", "share of ratings"),
            Panel(series[["users", "ratings"]], "Users and ratings"),
            Panel(series[["trust_edges", "distrust_edges"]], "Edges in the webs"),
        ]
        return [panel for panel in panels if panel.table.select_dtypes("number").shape[1]]

    def chart(self) -> "Figure":
        """The script's panels or, if it drew none, the time series."""
        sim, record = self.sim, self.sim.run.repository
        marks = [
            (local(event.time, sim.settings.timezone), event.data["text"])
            for event in record.events(kinds=["note"])
        ]
        title = self.question
        if record.fact("simulated"):
            title += "  (simulated data)"
        panels = sim.panels or self._standard_panels()
        return draw(panels, title, marks[:MOST_MARKS], sim.settings.timezone)

    def save(self, folder: str | Path, graphs: bool = False) -> list[Path]:
        """Write `chart.png` and `series.csv`, and return the paths of the files.

        Args:
            folder: Where to write. It is made if need be.
            graphs: Also write the webs of trust, as `trust.csv` and `trust.graphml`.
        """
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        files = [folder / "chart.png", folder / "series.csv"]
        self.chart().savefig(files[0])
        write_csv(self.series, files[1])
        if graphs:
            for name in ("trust.csv", "trust.graphml"):
                files.append(folder / name)
                self.sim.export_trust(folder / name)
        return files

    def __repr__(self) -> str:
        return "\n".join([self.question, *(f"  {k}: {v}" for k, v in self.figures.items())])

    def _repr_html_(self) -> str:
        picture = BytesIO()
        self.chart().savefig(picture, format="png")
        figures = pd.Series(self.figures, dtype=object).to_frame("value").to_html()
        source = f"data:image/png;base64,{b64encode(picture.getvalue()).decode()}"
        return f'<h4>{escape(self.question)}</h4>{figures}<img alt="chart" src="{source}">'
