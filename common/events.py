"""Outside events. A run is nothing more than its events, in order."""

from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

LATER = "later"
"""A key in an event's data, which says that the periodic work that it causes is put off."""


class Event(NamedTuple):
    id: int
    after: int
    """How many messages had been delivered when it happened."""
    time: int
    quiet: bool
    """Whether the agents had finished all their work. False if it came between two steps."""
    kind: str
    data: dict[str, Any]
    rows: "pd.DataFrame | None" = None
    """What an import brought. `data["of"]` names them: ratings, visits, items or statements."""


def unrecorded(kind: str, data: dict[str, Any], rows: Any = None) -> Event:
    """An event for a scratch system. It happens once all work under way is finished."""
    return Event(0, 0, 0, True, kind, data, rows)


def summary(kind: str, data: dict[str, Any]) -> str:
    """An event in words, for the log."""
    match kind:
        case "rate" if data["rating"] is None:
            return "{user} retracts the rating of {item} in {domain}".format(**data)
        case "visit" if data["count"] is None:
            return "{user} takes back the visits to {item} in {domain}".format(**data)
        case "import" if data["of"] == "visits":
            return "Import of {visits:,} visits from {source}".format(**data)
        case "state":
            weight = data["weight"]
            verb = "trusts" if weight > 0 else "distrusts" if weight else "lets go of"
            return f"{data['user']} {verb} {data['other']}"
        case "rule":
            verb = {"banned": "bans", "cleared": "clears"}.get(
                data["ruling"], "withdraws any ruling on"
            )
            return f"The operator {verb} {', '.join(data['users'])}"
        case "settings":
            return "Set " + ", ".join(f"{name}={value}" for name, value in data["changes"].items())
        case "fault":
            action = "Drop" if data["delay"] is None else f"Delay by {data['delay'] / 1000:g} s"
            return action + " messages from {sender} to {receiver}".format(**data)
    return _SENTENCES[kind].format_map(data)


_SENTENCES = {
    "import": "Import of {rows:,} {of} from {source}",
    "domain": "The sub-domain {domain} opens",
    "join": "{user} joins",
    "leave": "{user} leaves",
    "rate": "{user} rates {item} in {domain} {rating:g}",
    "visit": "{user} visits {item} in {domain}",
    "query": "{user} asks for a recommendation in {domain}",
    "advance": "The clock moves on",
    "set_clock": "The clock was ahead, and is set back to the real time",
    "refresh": "A refresh is called for",
    "begin_periodic": "Periodic work begins beside the answers, on a copy of the data",
    "finish_periodic": "The results of the periodic work take effect",
    "erase": "Someone's data is erased",
    "use": "The method {method} comes into use",
    "described": "The catalogue has changed enough for a new fit",
    "likely": "The aim likely comes into use in {domain}",
    "retire": "The method {method} goes out of use, as its script is not loaded",
    "details": "The ratings' times and tags come into use",
    "agent": "{plugin} starts as {name}",
    "note": "{text}",
    "suspend": "{name} is suspended",
    "resume": "{name} resumes",
    "mend": "Messages are no longer dropped or delayed",
    "drop": "The next message is dropped",
    "alter": "The next message is altered",
    "inject": "A message from {sender} to {receiver} is injected",
}
