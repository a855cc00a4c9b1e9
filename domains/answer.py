"""A recommendation as its user receives it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from ..common.errors import count
from ..common.saving import record
from .context import Context

if TYPE_CHECKING:
    import pandas as pd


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
    """The facts that a filter needed and the catalogue lacks: hours, position, cost."""


@record
class Standing(NamedTuple):
    """Where one item stands for a query."""

    rank: int | None
    """None if it was not a candidate."""
    candidates: int
    excluded: tuple[str, ...]
    """Why not: already rated, closed, too far, too dear."""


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
        """Why the list is short, and who is missing from it."""
        notes = self.absences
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
        items = tuple(Pick(**pick | {"unknown": tuple(pick["unknown"])}) for pick in saved["items"])
        rest = {key: value for key, value in saved.items() if key != "notes"}
        return cls(**rest | {"items": items, "context": Context.checked(**saved["context"])})

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(list(self.items), columns=list(Pick._fields))
        frame.insert(0, "rank", range(1, len(frame) + 1))
        return frame

    def __repr__(self) -> str:
        return "\n".join([self.to_frame().to_string(index=False), *self.notes])

    def _repr_html_(self) -> str:
        from html import escape

        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        return self.to_frame().to_html(index=False) + notes
