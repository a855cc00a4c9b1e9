"""An evaluation's metrics as plots."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .charts import Plot, chart
from .findings import Findings
from .marks import label
from .metrics import BETTER, NAMES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CHARTED = ("mae", "rmse", "coverage", "precision", "recall", "ndcg")
CHARTED += ("enjoyment", "concentration", "novelty")
OVER_USERS = "With 95% intervals over users."


def chart_of(
    findings: Findings, metrics: Iterable[str], against: str | None, title: str
) -> "Figure":
    plots = [plot_of(findings, metric, against) for metric in metrics]
    return chart(plots, title, f"{OVER_USERS} {findings.test_in_words(against)}")


def plot_of(findings: Findings, metric: str, against: str | None, by_method: bool = True) -> Plot:
    """With no sweep and one sub-domain, the methods themselves can run along the axis."""
    swept, rows = findings.keys[1:], []
    for run, pooled, gaps in zip(
        findings.runs, findings.pooled, findings.gaps(against), strict=True
    ):
        own = findings.own(run, pooled)
        for domain in findings.domains[:1] if swept else findings.domains:
            if (domain, metric) not in own:
                continue
            found, gap = own[domain, metric], gaps.get((domain, metric))
            aim = findings.aim(run, domain, metric)
            names = [f"{run.method} ({aim})" if aim else run.method]
            names += [f"{name}={label(run.labels[name])}" for name in swept[1:]]
            place = run.labels[swept[0]] if swept else domain
            figures = found.value, found.margin, gap.p if gap else np.nan
            rows.append((place, ", ".join(names), aim, *figures))
    frame = pd.DataFrame(rows, columns=["place", "name", "aim", "value", "margin", "p"])
    title, better = NAMES[metric], BETTER.get(metric, "")
    if by_method and not swept and len(findings.domains) == 1:
        return Plot.of(title, frame, frame["name"].rename(None), "", better=better)
    if frame["name"].nunique() == 1 and frame["aim"].iloc[0]:  # one series gets no legend
        title += f" of {frame['name'].iloc[0]}"
    axis = frame["place"].rename(swept[0] if swept else "domain")
    return Plot.of(title, frame, axis, frame["name"], better=better)
