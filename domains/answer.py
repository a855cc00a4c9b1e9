"""A recommendation as its user receives it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ..common.errors import count
from ..common.saving import record
from .context import Context

if TYPE_CHECKING:
    import pandas as pd


_SAME = 1e-9
"""Scores that differ by a smaller share than this are tied."""


def are_tied(score: float, other: float) -> bool:
    return math.isclose(score, other, rel_tol=_SAME)


@record
class Pick(NamedTuple):
    """One item of a list."""

    item: str
    name: str
    prediction: float
    score: float
    """What the list is ranked by."""
    covered: bool
    """False if no neighbour took part, so that the prediction is only the base mean."""
    neighbours: int
    distance_km: float | None
    cost: float | None
    unknown: tuple[str, ...]
    """The facts that the context asks about and the catalogue lacks: hours, position, cost."""
    uncertainty: float | None = None
    """One standard deviation, in stars, of what is known of how good the place is."""
    why: str = ""
    """Why it ranks where it does, in a line for the visitor."""
    tie: str = ""
    """If it has the same score as the item before or after it, the rule that put one first."""
    adjustments: tuple[tuple[str, float], ...] = ()
    """What the score adds to the prediction, by name. Under the aim `likely`, they are factors."""
    price_band: float | None = None
    contested: bool = False
    """Whether a group of its raters who act as one contradicts the others."""


@record
class Standing(NamedTuple):
    """Where one item stands for a query."""

    rank: int | None
    """None if it was not a candidate."""
    candidates: int
    excluded: tuple[str, ...]
    """Why not: already rated or visited, closed, too far, too dear, avoided, not wished for."""
    tie: str = ""
    """As in `Pick`."""


@record
@dataclass(frozen=True, repr=False)
class Answer:
    """A list of recommendations. Print it, or go through its picks, best first.

    Args:
        conversation: Its number in the log.
        user: Whom it is for.
        domain: The sub-domain.
        method: The method that made it.
        n: The length that was asked for.
        context: The query's, with the user's standing context filled in.
        items: The picks.
        offered: How many items the sub-domain has.
        removed: How many of them each filter removed.
        missing: The agents that did not contribute, and why.
        aim: What the list is for: best, spread or likely. Empty for a method that has no aims.
        remarks: What the user should know about how their query was read.
    """

    conversation: int
    user: str
    domain: str
    method: str
    n: int
    context: Context
    items: tuple[Pick, ...]
    offered: int
    removed: dict[str, int]
    missing: dict[str, str]
    aim: str = ""
    remarks: tuple[str, ...] = ()

    def __iter__(self) -> Iterator[Pick]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, position: int) -> Pick:
        return self.items[position]

    @property
    def absences(self) -> list[str]:
        return [f"Answered without {agent}: {why}." for agent, why in self.missing.items()]

    @property
    def notes(self) -> list[str]:
        """Who is missing from the list, how the query was read, and why the list is short."""
        notes = [*self.absences, *self.remarks]
        if len(self.items) < self.n:
            cuts = ", ".join(f"{number:,} {why}" for why, number in self.removed.items() if number)
            found = f"Only {len(self.items)}" if self.items else "None"
            offered = count(self.offered, f"{self.domain} item")
            notes.append(
                f"{found} of {offered} left: {cuts}."
                if cuts
                else f"The sub-domain has only {offered}."
            )
        return notes

    def to_dict(self) -> dict[str, Any]:
        items = [pick._asdict() for pick in self.items]
        return vars(self) | {"context": self.context.given(), "items": items, "notes": self.notes}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Answer":
        """The inverse of `to_dict`.

        Args:
            saved: What `to_dict` returned.
        """
        read = {
            "items": tuple(map(_pick, saved["items"])),
            "context": Context.checked(**saved["context"]),
            "remarks": tuple(saved.get("remarks", ())),
        }
        return cls(**{key: value for key, value in saved.items() if key != "notes"} | read)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(list(self.items), columns=list(Pick._fields))
        frame.insert(0, "rank", range(1, len(frame) + 1))
        return frame

    @property
    def has_predictions(self) -> bool:
        """False where there are only visits, so that a prediction says nothing."""
        return not self.aim or all(pick.uncertainty is not None for pick in self.items)

    @property
    def scores_are_chances(self) -> bool:
        """Whether each score is the chance of a visit, in per cent, and not a number of stars."""
        return self.aim == "likely" or not self.has_predictions

    def _shown(self) -> "pd.DataFrame":
        """`to_frame`, without the columns that say nothing here."""
        frame = self.to_frame().drop(columns=["adjustments", "contested"])
        frame["unknown"] = frame["unknown"].map(", ".join)
        if not self.has_predictions:
            frame = frame.drop(columns=["prediction", "covered"])
        filled = frame.notna() & (frame != "")
        return frame.loc[:, filled.any()].round(2) if len(frame) else frame

    def __repr__(self) -> str:
        return "\n".join([self._shown().to_string(index=False), *self.notes])

    def _repr_html_(self) -> str:
        from html import escape

        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return self._shown().to_html(index=False) + notes


def _pick(saved: dict[str, Any]) -> Pick:
    adjustments = tuple((name, value) for name, value in saved.get("adjustments", ()))
    return Pick(**saved | {"unknown": tuple(saved["unknown"]), "adjustments": adjustments})
