"""Why one item of a saved list is above the next, from the record alone."""

from typing import Any

from ...common.errors import count
from ...domains.answer import Answer, Pick, are_tied

_MOST_DECIMALS = 9


def comparison(answer: Answer, at: int, top_of_scale: float) -> dict[str, Any]:
    """The item at a position against the next: the rule that decided, and both scores' parts."""
    above, below = answer[at], answer[at + 1]
    names = dict.fromkeys(name for pick in (above, below) for name, _ in pick.adjustments)
    neutral = 1.0 if answer.scores_are_chances else 0.0
    parts = [
        (name, *(dict(pick.adjustments).get(name, neutral) for pick in (above, below)))
        for name in names
    ]
    rule = _before_the_score(answer, above, below)
    if not rule and are_tied(above.score, below.score):
        rule = _tie(answer, above, below, top_of_scale)
    return {"rule": rule or _by_score(answer, above, below, parts), "parts": parts}


def ranking_figure(are_chances: bool, are_scores: bool) -> str:
    """The name of what a list is ordered by."""
    if are_chances:
        return "chance of a visit"
    return "score" if are_scores else "prediction"


def ranked_by(answer: Answer) -> str:
    are_scores = bool(answer.aim) or any(pick.score != pick.prediction for pick in answer)
    return ranking_figure(answer.scores_are_chances, are_scores)


def _name(pick: Pick) -> str:
    return pick.name or pick.item


def _before_the_score(answer: Answer, above: Pick, below: Pick) -> str:
    """The rule that put one item first whatever its score, if any did."""
    if len(above.unknown) < len(below.unknown):
        unknown = " and ".join(below.unknown)
        return f"With its {unknown} unknown, {_name(below)} follows the places known to fit."
    if answer.aim:
        return ""
    if answer.context.likes and above.why and not below.why:
        return f"Places with a liked tag come first, and {_name(above)} is {above.why}."
    if above.covered and not below.covered and above.score < below.score:
        return f"No neighbour has rated {_name(below)}, so it follows the places that some have."
    return ""


def _tie(answer: Answer, above: Pick, below: Pick, top_of_scale: float) -> str:
    figure = f"{above.score:.3g}%" if answer.scores_are_chances else f"{above.score:.2f}"
    tie = f"They tie, with a {ranked_by(answer)} of {figure}"
    if ranked_by(answer) == "prediction" and above.score == top_of_scale:
        tie += ", the top of the scale"
    # Lists of release 0.1.0 do not name their rule.
    by_id = above.tie.endswith("by id") if above.tie else above.neighbours == below.neighbours
    if by_id:
        return f"{tie}. So the id decides: {above.item} comes before {below.item}."
    if answer.aim:  # the list does not hold the numbers of visitors
        return f"{tie}. The one with more visitors comes first."
    voter = "neighbour" if ranked_by(answer) == "prediction" else "rater"
    voters = f"{count(above.neighbours, voter)} against {below.neighbours:,}"
    return f"{tie}. The one with more {voter}s comes first: {voters}."


def _by_score(answer: Answer, above: Pick, below: Pick, parts: list[Any]) -> str:
    unit = "%" if answer.scores_are_chances else ""
    high, low = _told_apart(above.score, below.score)
    rule = f"Its {ranked_by(answer)} is higher: {high}{unit} against {low}{unit}."
    if not answer.aim or answer.scores_are_chances:
        return rule
    gains = {name: ours - theirs for name, ours, theirs in parts}
    gains["prediction"] = above.prediction - below.prediction
    most = max(gains, key=gains.__getitem__)
    if most == "prediction":
        return f"{rule} It gains most by its prediction."
    if most == "beyond the scale":
        return f"{rule} Its prediction is higher before it is cut off at the end of the scale."
    though = ", though its prediction is lower" if gains["prediction"] < 0 else ""
    return f"{rule} It gains most on “{most}”{though}."


def _told_apart(high: float, low: float) -> tuple[str, str]:
    """Two numbers, with as many decimals as it takes to see the difference."""
    differing = (n for n in range(2, _MOST_DECIMALS) if round(high, n) != round(low, n))
    decimals = next(differing, _MOST_DECIMALS)
    return f"{high:.{decimals}f}", f"{low:.{decimals}f}"
