"""Explanations, of the present and of past conversations."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any, NamedTuple

from ..agents.contents import Recommend, Recommended
from ..agents.off_the_record import post_query, recommended, scratch_copy, warn_of_crash
from ..agents.platform.agent import Agent
from ..agents.system import System
from ..common.errors import InputError, NoAnswer, unknown
from ..common.events import Event
from ..domains.explanation import Explanation
from ..methods.method import Method
from ..storage.explained import explain_listed, saved_list
from ..storage.log import Log
from ..storage.repository import Repository
from ..storage.saved import saved_lists
from .checks import asker, check_distance, checked_context
from .timeline import Timeline

_USUAL_LENGTH = 10


def _reply_about(system: System, item: str, events: Iterable[Event]) -> Recommended:
    """Have the request that is next ask about one item, and go on until its reply is sent."""
    platform, outcomes = system.platform, {}
    request = platform.peek()
    if not (request and isinstance(request.content, Recommend)):
        raise InputError("In a replay, no request for a list comes where the record has one.")
    number = request.conversation
    platform.alter_next(replace(request.content, why=item))
    platform.tell_user = lambda outcome: outcomes.update({platform.conversation: outcome})
    for delivery in system.replay(events):
        warn_of_crash(delivery.message)
        for message in platform.pending():  # before an event can meddle with the reply itself
            if message.conversation == number and isinstance(message.content, Recommended):
                return message.content
        if number in outcomes:
            return recommended(outcomes[number], number)
    raise NoAnswer(f"Conversation {number} ended without a list.")


def explain_next(
    system: System, domain: str, item: str, conversation: int | None, events: Iterable[Event] = ()
) -> Explanation:
    """Explain an item for the request that a scratch system is about to deliver.

    `events` are those still to come. One of them may drop or alter a reply.
    """
    items = system.world.domain(domain).items
    if item not in items:
        raise unknown(f"{domain} item", item, items.ids)
    reply = _reply_about(system, item, events)
    if reply.standing is None:
        raise InputError("The agent that replaced overall does not say where an item stands.")
    users = system.world.users.ids
    return Explanation.of(reply.answer, reply.terms, 0, reply.standing, users, conversation)


class Subject(NamedTuple):
    """What is to be explained."""

    user: str
    domain: str
    item: str


def explain_now(
    system: System,
    record: Repository,
    subject: Subject,
    method: Method,
    context: dict[str, Any],
    aim: str,
) -> Explanation:
    """With the length of the user's latest list here and, if none is given, its context and aim."""
    user, domain, item = subject
    n, wishes = _USUAL_LENGTH, checked_context([system.world.domain(domain)], context)
    check_distance(wishes.over(system.context_of(user)))
    # All visitors without a name ask under one, and must not see each other's context.
    is_unnamed = user == asker(system, None, anonymous=True)
    for latest in () if is_unnamed else saved_lists(record, last=1, user=user, domain=domain):
        n = latest.answer.n
        if not context:
            wishes = latest.answer.context
        if not aim and method.aims:
            aim = latest.answer.aim
    with closing(scratch_copy(system, method)) as scratch:
        post_query(scratch, user, domain, method.name, n, wishes, None, aim)
        return explain_next(scratch, domain, item, None)


def explain_past(
    system: System, record: Repository, subject: Subject, conversation: int
) -> Explanation:
    """As `explain_recorded`, with a running system's plug-ins."""
    return explain_recorded(record, system.plugins, subject, conversation)


def explain_recorded(
    record: Repository, plugins: Mapping[str, type[Agent]], subject: Subject, conversation: int
) -> Explanation:
    """From the saved list if the item is in it, and otherwise by a replay."""
    log = Log(record)
    log.refuse_pruned(conversation)
    listed = explain_listed(record, conversation, *subject)
    if listed:
        return listed
    request = next(log.rows(log.where(conversation=conversation, kind="Recommend")), None)
    if request is None:
        raise InputError("This run keeps no messages, so only listed items can be explained.")
    with closing(Timeline(record, plugins, request.seq)) as past:
        if past.seq != request.seq:
            raise InputError(
                f"Since it {log.cut_short}, this run can be replayed only from message "
                f"{past.first}. Before that, only listed items can be explained."
            )
        then, events = past.scratch()
        with closing(then):
            past.goto(saved_list(record, conversation).seq + 1)  # checks the replay
            return explain_next(then, subject.domain, subject.item, conversation, events)
