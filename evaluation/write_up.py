"""An evaluation's tables and notes, as people read them in its report."""

from collections.abc import Iterator

import pandas as pd

from ..domains.opinions import ALL_THE_SAME
from .findings import Estimates, Findings
from .marks import BOLD_MEANS, Marks
from .metrics import BETTER, NAMES, OF_PREDICTIONS

_COMPARED = ("mae", "rmse", "coverage", "ndcg", "enjoyment", "concentration", "novelty")
_WHICH_AIM = (
    "nDCG rewards guessing where people went, which is the aim likely (--aim likely). Enjoyment is "
    "the stars they gave to the test item ranked first, which is the aim best."
)


def metric_tables(
    findings: Findings, against: str | None
) -> tuple[dict[str, pd.DataFrame], dict[str, Marks]]:
    """The tables of each sub-domain, and their marks. Both are by heading."""
    tables, marks, gaps = {}, {}, findings.gaps(against)
    for at, domain in enumerate(findings.domains):
        where = f"in {domain}" if at else f"over all test {_tested(findings)}"
        for heading, table, its_marks in _readable(findings, domain, gaps):
            tables[f"{heading} {where}"], marks[f"{heading} {where}"] = table, its_marks
    return tables, marks


def difference_table(findings: Findings, gaps: pd.DataFrame) -> pd.DataFrame:
    """The main rows of what `Evaluation.compare` gives."""
    shown = (gaps["domain"] == findings.domains[0]) & gaps["metric"].isin(_COMPARED)
    columns = [*findings.keys, "aim", "metric", "difference", "low", "high", "p"]
    return _without_empty_aims(gaps.loc[shown, columns].replace({"metric": NAMES}))


def key_to_marks(findings: Findings, against: str | None) -> str:
    test = findings.test_in_words(against)
    return f"± is half of a 95% interval over users. {BOLD_MEANS} {test}".strip()


def notes_on(findings: Findings, split: str) -> list[str]:
    size = f"{sum(map(len, findings.tests)):,} of {len(findings.data.ratings):,}"
    notes = [f"{size} {_tested(findings)} tested, by {split}."]
    if findings.data.agents:
        own = ", ".join(f"{kind.__name__} as {name}" for name, kind in findings.data.agents.items())
        notes.append(f"The agents answered by message, with {own}.")
    if not findings.ranking:
        return notes
    if findings.data.has_only_visits:
        lists = f"Lists: top {findings.ranking.n} among all items that are new to the user."
        why = "There are only visits or equal ratings, so every held-out pair is relevant."
        return [*notes, f"{lists} {why}"]
    notes.append(f"Lists: {findings.ranking}.")
    alike = findings.data.ratings["domain"][findings.data.stars.isna()].unique()
    notes += [ALL_THE_SAME.format(name) for name in alike]
    return [*notes, _WHICH_AIM] if any(run.aim for run in findings.runs) else notes


def _tested(findings: Findings) -> str:
    return "ratings" if findings.data.ratings["rating"].notna().any() else "pairs"


def _readable(
    findings: Findings, domain: str, gaps: list[Estimates]
) -> Iterator[tuple[str, pd.DataFrame, Marks]]:
    """The table of predictions and that of lists, each with its heading and its marks."""
    table = findings.table_with_aims(domain)
    margins, tests = _part(findings.pooled, domain, "margin"), _part(gaps, domain, "p")
    better = {NAMES[metric]: way for metric, way in BETTER.items()}
    errors = [name for name in table if name in OF_PREDICTIONS]
    firsts = list(map(findings.is_first_aim, findings.runs))
    if errors:
        half = table.loc[firsts, errors].droplevel("aim").rename(columns=NAMES)
        yield "Predictions", half.reset_index(), Marks(margins[firsts], tests[firsts], better)
    if len(errors) < table.shape[1]:
        half = table.drop(columns=errors).rename(columns=NAMES)
        yield "Lists", _without_empty_aims(half.reset_index()), Marks(margins, tests, better)


def _part(estimates: list[Estimates], domain: str, part: str) -> pd.DataFrame:
    """One part of each run's estimates in a sub-domain, under the metrics' printed names."""
    rows = [
        {
            NAMES[metric]: getattr(one, part)
            for (where, metric), one in found.items()
            if where == domain
        }
        for found in estimates
    ]
    return pd.DataFrame(rows, range(len(rows)))


def _without_empty_aims(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns="aim") if "aim" in table and (table["aim"] == "").all() else table
