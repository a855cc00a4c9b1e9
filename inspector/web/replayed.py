"""The questions that need the agents, answered by replaying the run to the moment asked about."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ...agents.off_the_record import answering, lacks_visit_model
from ...common.errors import InputError, unknown
from ...methods.adaptive.suspects import FLAGGED
from ...methods.reading import STATED_TRUST
from ...methods.registry import METHODS, TDCDCARS, method_named
from ...scenarios.script import agents_in, load_module
from ...simulation.timeline import Timeline
from ...storage.explained import saved_list
from ...storage.log import Log
from ...storage.repository import Repository
from ..debugger.moment import Moment
from ..debugger.stages import stages
from .interruptible import Interruptible
from .lists import recent
from .order import ranking_figure
from .people import named_by
from .relations import relations

_NEIGHBOURS, _REMOVED = 4, 2


class Suspect(NamedTuple):
    user: str
    score: float
    reason: str
    domain: str | None
    """The sub-domain that the reason is about. A ban is about none."""


def _flagged(moment: Moment) -> list[Suspect]:
    found, domains = moment.suspects(), moment.world.domains
    rows = found[found["score"] >= FLAGGED][["user", "score", "reason"]].itertuples(index=False)
    return [
        Suspect(user, score, why, next((d for d in domains if why.startswith(f"{d}: ")), None))
        for user, score, why in rows
    ]


class Replay:
    """One timeline, kept between questions for the sake of its checkpoints."""

    def __init__(self, db: Path, scripts: Sequence[Path], unwanted: Callable[[], bool]) -> None:
        self._unwanted = unwanted
        kinds = [kind for path in scripts for kind in agents_in(load_module(path))]
        self.plugins = {kind.__name__: kind for kind in kinds}
        self._db, self._file = Path(db), Path(db).stat().st_ino
        self.log = Log(Repository.read(db))
        self._timeline: Timeline | None = None
        self._events = 0
        self._suspects: dict[int, list[Suspect]] = {}
        """By the number of the message in hand."""

    def goto(self, seq: int | None) -> Timeline:
        """Stand before a message or, with None, at the end of the record."""
        self.follow_the_file()
        record = self.log.repository
        log = Log(record)
        if (log.pruned, log.erasure) != (self.log.pruned, self.log.erasure):  # with the page open
            self.log = log
            self.forget()
        end, events = self.log.last_seq() + 1, record.last_event()
        seq = end if seq is None else min(seq, end)
        known = self._timeline
        if known and seq > known.recorded and (end - 1, events) != (known.recorded, self._events):
            self.forget()  # the run has gone on since
        if self._timeline is None:
            self._timeline = Interruptible(self._unwanted, record, self.plugins, seq)
            self._events = events
        if seq < self._timeline.first:
            first, why = self._timeline.first, log.cut_short
            raise InputError(f"This run {why}, and can be replayed from message {first} on.")
        self._timeline.goto(seq)
        return self._timeline

    def follow_the_file(self) -> None:
        """Go over to the run that has taken the place of ours, if one has."""
        file = self._db.stat().st_ino if self._db.exists() else self._file
        if file != self._file:
            self.forget()
            self.log.repository.close()
            self._file, self.log = file, Log(Repository.read(self._db))

    def flagged(self, seq: int | None) -> list[Suspect]:
        timeline = self.goto(seq)
        if timeline.seq not in self._suspects:
            self._suspects[timeline.seq] = _flagged(Moment(timeline))
        return self._suspects[timeline.seq]

    def at(self, seq: int | None) -> Moment:
        return Moment(self.goto(seq))

    def forget(self) -> None:
        if self._timeline:
            self._timeline.close()
        self._timeline = None
        self._suspects.clear()

    def rest(self) -> None:
        """End the read, so that a writer can go on folding its journal into the file."""
        self.log.repository.database.look_again()

    def warm_up(self) -> None:
        """Load the compiled kernels while the user is still looking at the first view."""
        try:
            trust(self)
            suspects(self)
        finally:
            self.rest()


def methods(replay: Replay) -> list[dict[str, Any]]:
    return [{"name": m.name, "about": m.about, "trusts": bool(m.trust)} for m in METHODS.values()]


def compare(replay: Replay, conversation: int, method: str) -> dict[str, Any]:
    """Another method's answer to a past query, and its predictions for the items of that list."""
    replay.follow_the_file()
    log = replay.log
    answer = saved_list(log.repository, conversation).answer
    request = next(log.rows(log.where(conversation=conversation, kind="Recommend"), first=1), None)
    if request is None:
        raise InputError("The run was made with log=False, so the query's moment is not known.")
    system = replay.goto(request.seq).system
    chosen = method_named(method)
    # The list's own aim, if the method has aims and that aim's periodic work had been done.
    aim = "best" if lacks_visit_model(system, chosen, answer.domain, answer.aim) else answer.aim
    other, asked = (
        answering(system, chosen, answer.domain),
        {"user": answer.user, "domain": answer.domain},
    )
    top = other.top(pd.DataFrame([asked]), answer.n, lambda _: answer.context, None, aim)
    items = [pick.item for pick in answer]
    predictions = (
        other.predict(pd.DataFrame(asked | {"item": items, "tags": answer.context.tags or ""}))[0]
        if items
        else ()
    )
    domain = system.world.domain(answer.domain)
    top["name"] = [domain.place(domain.items.find(item)).name for item in top["item"]]
    # As in a saved list, an aim that knows no uncertainty goes by visits.
    by_visits = bool(chosen.aims and len(top) and top["uncertainty"].isna().all())
    is_likely = bool(chosen.aims) and (aim or system.platform.settings.aim) == "likely"
    is_scored = bool(chosen.aims) or not top["score"].equals(top["prediction"])
    return {
        "items": top[["item", "name", "prediction", "score", "covered"]].to_dict("records"),
        "ranked_by": ranking_figure(by_visits or is_likely, is_scored),
        "has_predictions": not by_visits,
        "predictions": dict(zip(items, map(float, predictions), strict=True)),
    }


def neighbourhood(replay: Replay, conversation: int) -> dict[str, Any]:
    """For each message of a query, the best neighbours once it has arrived, stage by stage."""
    replay.follow_the_file()
    log, steps, shown = replay.log, {}, None
    for row in list(log.rows(log.where(conversation=conversation))):
        frame = stages(replay.goto(row.seq).system, conversation)
        if frame is not None:
            kept, removed = (frame[frame[name].notna()] for name in ("final", "removed"))
            best = pd.concat([kept.head(_NEIGHBOURS), removed.head(_REMOVED)])
            shown = {
                "columns": list(frame.columns),
                "rows": list(best.itertuples(name=None)),
                "kept": len(kept),
                "removed": len(removed),
            }
        steps[str(row.seq)] = shown
    replay.goto(max(map(int, steps), default=0) + 1)  # so that the last one is checked too
    return steps


def trust(
    replay: Replay,
    user: str | None = None,
    domain: str | None = None,
    method: str | None = None,
    at: int | None = None,
    by: str | None = None,
) -> dict[str, Any]:
    """One user's relations. By default, those of the latest asker who has rated something.

    `by` is the method of the list that the reader comes from.
    """
    moment = replay.at(at)
    world, chosen = moment.world, method_named(method or _with_trust(moment, by))
    # A name may be unknown at this moment, but it must be known by the end of the run.
    if user is not None and user not in world.users:
        given, user = user, named_by(replay.log, user)
        if user is None:
            raise unknown("user", given, replay.log.repository.user_names())
    if domain is not None and domain not in world.domains:
        replay.at(None).world.domain(domain)
        moment = replay.at(at)
        world = moment.world
    rated = {name: found for name, found in world.domains.items() if len(found.ratings)}
    if not rated:
        return {"domains": []}
    if user is None and domain is None:
        for asked in recent(replay.log):
            found, number = rated.get(asked["domain"]), world.users.find(asked["user"])
            if found and found.ratings.total(number)[1]:
                user, domain = asked["user"], asked["domain"]
                break
    if domain is None:
        number = world.users.find(user or "")
        domain = max(rated, key=lambda name: rated[name].ratings.total(number)[1])
    if user is None:
        ratings = rated.get(domain, next(iter(rated.values()))).ratings
        user = world.users.ids[int(ratings.by_user.count.argmax())]
    about = {
        "user": user,
        "domain": domain,
        "method": chosen.name,
        "domains": sorted({*rated, domain}),
    }
    return about | relations(moment.system, chosen, user, domain)


def _with_trust(moment: Moment, by: str | None) -> str:
    """The method of the list, or else the world's. For one without trust, tdcdcars stands in."""
    own = METHODS.get(by or moment.settings.method)
    if not (own and own.trust):
        return TDCDCARS.name
    has_nothing_to_show = STATED_TRUST in own.reads and not moment.world.has_stated_trust
    return TDCDCARS.name if has_nothing_to_show and not by else own.name


def suspects(replay: Replay, at: int | None = None) -> dict[str, Any]:
    """Everyone who is flagged, the most suspect first."""
    found = replay.flagged(at)
    return {"flagged": [one.user for one in found], "suspects": [one._asdict() for one in found]}


def correlation(replay: Replay, at: int | None = None) -> list[Any]:
    """Rows of target, source and cor."""
    return list(replay.at(at).domain_correlation().itertuples(index=False, name=None))


QUESTIONS: dict[str, Callable[..., Any]] = {
    question.__name__: question
    for question in (methods, compare, neighbourhood, trust, suspects, correlation)
}
