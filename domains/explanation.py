"""Why an item got its prediction, in terms that add up to it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

from .answer import Answer, Pick, Standing
from .context import Context, split_tags
from .terms import SLOT, VIA, Terms

if TYPE_CHECKING:
    import pandas as pd


class Term(NamedTuple):
    kind: str
    user: str | None
    rating: float | None
    mean: float | None
    """The neighbour's own mean, or what else their rating is measured against."""
    weight: float | None
    contribution: float
    source: str
    """Where the weight came from, in words."""
    via: tuple[str, ...] = ()
    similarities: dict[str, float] | None = None


def ordinal(number: int) -> str:
    last = 0 if number % 100 in (11, 12, 13) else number % 10
    return f"{number:,}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(last, 'th') }"


@dataclass(frozen=True, repr=False)
class Explanation:
    user: str
    domain: str
    item: str
    name: str
    method: str
    conversation: int | None
    """The past conversation that this is about; None for the present."""
    context: str
    prediction: float
    score: float
    covered: bool
    base: float
    base_is: str
    terms: tuple[Term, ...]
    """`base` plus their contributions is the prediction."""
    removed: tuple[Term, ...]
    """The raters who would have voted, but for distrust."""
    rank: int | None
    excluded: tuple[str, ...]
    verdict: str
    notes: tuple[str, ...]
    aim: str = ""
    why: str = ""
    """Why it ranks where it does, in a line for the visitor."""
    order: str = ""
    """How its score comes about, in figures."""
    has_prediction: bool = True
    """False where there are only visits, so that the prediction and its terms say nothing."""
    contested: bool = False
    """Whether a group of its raters who act as one contradicts the others."""

    @classmethod
    def of(
        cls,
        answer: Answer,
        terms: Terms,
        slot: int,
        standing: Standing,
        users: Sequence[str],
        conversation: int | None,
    ) -> "Explanation":
        """The explanation of the item at a position of an answer."""
        pick, rows = answer[slot], terms.table[terms.table[:, SLOT] == slot].tolist()
        found = [_term(row, terms, users, answer.user) for row in rows]
        found.sort(key=lambda t: (t.user is not None, -abs(round(t.contribution, 9)), t.user or ""))
        votes = [term for term in found if "distrust" not in term.kind]
        rest = pick.prediction - terms.base - math.fsum(term.contribution for term in votes)
        if abs(rest) > 1e-9:
            clipped = pick.prediction in terms.scale
            kind = "clipping" if clipped else "other"
            why = "to stay on the scale" if clipped else "what a custom predict stage changed"
            votes.append(Term(kind, None, None, None, None, rest, why))
        # With an aim, neighbours are only one part, and need no formula where there are none.
        has_formula = not answer.aim or any(term.user for term in votes)
        formula = [terms.formula] if answer.has_predictions and has_formula else []
        return cls(
            answer.user, answer.domain, pick.item, pick.name, answer.method, conversation,
            str(answer.context), pick.prediction, pick.score, pick.covered, terms.base,
            terms.base_is, tuple(votes), tuple(term for term in found if "distrust" in term.kind),
            standing.rank, standing.excluded, _verdict(answer, slot, standing),
            (*formula, *answer.absences, *answer.remarks), answer.aim,
            "; ".join(filter(None, [pick.why, pick.tie or standing.tie])), _order(answer, pick),
            answer.has_predictions, pick.contested,
        )  # fmt: skip

    def to_dict(self) -> dict[str, Any]:
        lists = {name: [t._asdict() for t in getattr(self, name)] for name in ("terms", "removed")}
        return vars(self) | lists

    def to_frame(self) -> "pd.DataFrame":
        """The base and the terms. The `contribution` column sums to the prediction."""
        import pandas as pd

        base = Term("base", None, None, None, None, self.base, self.base_is)
        return pd.DataFrame([base, *self.terms], columns=list(Term._fields)).iloc[:, :7]

    @property
    def headline(self) -> str:
        item = f"{self.name} ({self.item})" if self.name else self.item
        then = f" in conversation {self.conversation}" if self.conversation else ""
        if not self.has_prediction:
            return f"{self.method} goes by visits for {self.user} and {item}{then}."
        return f"{self.method} predicts {self.prediction:.3f} for {self.user} and {item}{then}."

    @property
    def on_the_order(self) -> list[str]:
        """The sentences that say why it ranks where it does."""
        lead = "Evidence" if self.excluded else "Why"  # which is not why it was left out
        return list(filter(None, [self.why and f"{lead}: {self.why}.", self.order]))

    def _removals(self) -> list[str]:
        return [f"Removed: {t.user}, who gave {t.rating:g}: {t.source}." for t in self.removed]

    def __repr__(self) -> str:
        table = self.to_frame().to_string(index=False, na_rep="", float_format="{:.3f}".format)
        tables = [table] if self.has_prediction else []
        lead = self.headline, self.verdict, *self.on_the_order
        return "\n".join([*lead, *tables, *self._removals(), *self.notes])

    def _repr_html_(self) -> str:
        before, after = (
            "".join(f"<p>{escape(line)}</p>" for line in lines)
            for lines in (
                [self.headline, self.verdict, *self.on_the_order],
                [*self._removals(), *self.notes],
            )
        )
        table = self.to_frame().to_html(index=False, na_rep="") if self.has_prediction else ""
        return before + table + after


def _term(row: list[float], terms: Terms, users: Sequence[str], asker: str) -> Term:
    _, code, number, rating, mean, weight, contribution = row[:VIA]
    kind, user = terms.kinds[int(code)], users[int(number)] if number >= 0 else None
    via = tuple(users[int(hop)] for hop in row[VIA : VIA + terms.hops] if hop >= 0)
    found = zip(terms.domain_weights, row[VIA + terms.hops :], strict=True)
    similarities = {domain: value for domain, value in found if not math.isnan(value)}
    parts = [f"{d} {sim:.2f}" for d, sim in similarities.items()]
    if len(parts) > 1:
        parts = [
            f"{p} × {terms.domain_weights[d]:.2f}" for p, d in zip(parts, similarities, strict=True)
        ]
    source = terms.sources[int(code)]
    if user is not None:  # not with `format`, since the text may come from anyone's database
        path = " → ".join([asker, *via, user])
        fields = {"{path}": path, "{via}": ", ".join(via), "{domains}": ", ".join(parts)}
        source = re.sub("|".join(fields), lambda field: fields[field[0]], source)
    numbers = [None if math.isnan(value) else value for value in (rating, mean, weight)]
    return Term._make((kind, user, *numbers, contribution, source, via, similarities))


def _order(answer: Answer, pick: Pick) -> str:
    if not answer.aim:
        return ""
    start = f"For the aim {answer.aim}, its score"
    if answer.scores_are_chances:
        factors = ", ".join(f"× {factor:.3g} for {name}" for name, factor in pick.adjustments)
        chance = f"{start} is the chance of a visit, {pick.score:.3g}%"
        return (
            f"{chance}. Beside the other places, that includes {factors}."
            if factors
            else f"{chance}."
        )
    parts = "".join(
        f" {'−' if stars < 0 else '+'} {abs(stars):.3f} ({name})"
        for name, stars in pick.adjustments
    )
    return f"{start} is {pick.score:.3f}: the prediction {pick.prediction:.3f}{parts}."


def _verdict(answer: Answer, slot: int, standing: Standing) -> str:
    if standing.rank is None:
        pick, context = answer[slot], answer.context
        details = {
            "closed": lambda: f" {context.when}",
            "too far": lambda: f" ({pick.distance_km:.1f} km, beyond {context.within_km:g})",
            "too dear": lambda: f" ({pick.cost:,g}, above {context.budget:,g})",
            "avoided": lambda: f" ({' or '.join(split_tags(context.avoids))})",
            "not wished for": lambda: f" ({Context(only=context.only, only_too=context.only_too)})",
        }
        reasons = [why + details.get(why, str)() for why in standing.excluded]
        return f"Not recommended: {'; '.join(reasons)}."
    place = f"{ordinal(standing.rank)} of {standing.candidates:,}"
    if standing.rank <= answer.n:
        return f"Recommended: ranked {place}."
    verdict, pick = f"Not recommended: ranked {place}, and the list holds {answer.n}.", answer[slot]
    if pick.unknown:
        unknown = " and ".join(pick.unknown)
        return f"{verdict} With its {unknown} unknown, it follows those that are known to fit."
    if not (pick.covered or answer.aim):
        return f"{verdict} No neighbour has rated it, so it follows those that some have."
    return verdict
