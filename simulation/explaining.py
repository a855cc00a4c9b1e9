"""Explanations, of the present and of past conversations."""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from typing import Any

from ..agents.by_messages import ByMessages, recommended
from ..agents.contents import Recommend, Recommended
from ..agents.system import System
from ..common.errors import InputError, NoAnswer, unknown
from ..common.events import Event
from ..common.ids import as_id
from ..domains.context import Context
from ..domains.explanation import Explanation
from ..methods.method import Method
from ..methods.paper.pair import PairExplanation, explain_pair
from ..methods.registry import TDCDCARS
from ..storage.explained import explain_listed, saved_list
from ..storage.log import Log
from ..storage.saved import saved_lists
from .timeline import Timeline
from .turns import in_turn
from .views import Views


def _reply_about(system: System, item: str, events: Iterable[Event]) -> Recommended:
    """Have the request that is next ask about one item, and go on until its reply is sent."""
    platform, outcomes = system.platform, {}
    request = platform.peek()
    if not (request and isinstance(request.content, Recommend)):
        raise InputError("In a replay, no request for a list comes where the record has one.")
    number = request.conversation
    platform.alter_next(replace(request.content, why=item))
    platform.outcomes = lambda outcome: outcomes.update({platform.conversation: outcome})
    for _ in system.replay(events):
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


class Explaining(Views):
    @in_turn
    def explain(
        self,
        user: object,
        domain: str,
        item: object,
        method: str | None = None,
        *,
        conversation: int | None = None,
        **context: Any,
    ) -> Explanation:
        """The terms that add up to a prediction, and why the item is or is not recommended.

        It is about the present, with the length and context of the user's latest query here
        unless a context is given. With `conversation`, it is about that one, as things stood then.
        """
        record, name, item = self._record(), self._known(user), as_id(item, "item")
        domain = self.world.domain(domain).name
        if conversation is None:
            n, wishes = 10, Context.checked(**context)
            for saved in saved_lists(record, last=1, user=name, domain=domain):
                n, wishes = saved.answer.n, wishes if context else saved.answer.context
            with closing(ByMessages(self.system, self._method(method))) as scratch:
                scratch.post(name, domain, n, wishes)
                return explain_next(scratch.system, domain, item, None)
        if method or context:
            raise InputError("A past conversation had its own method and context.")
        log = Log(record)
        log.refuse_pruned(conversation)
        if listed := explain_listed(record, conversation, name, domain, item):
            return listed
        request = next(log.rows(log.where(conversation=conversation, kind="Recommend")), None)
        if request is None:
            raise InputError("This run keeps no messages, so only listed items can be explained.")
        with closing(Timeline(record, self.system.plugins, request.seq)) as past:
            if past.seq != request.seq:
                raise InputError(
                    f"Since it was pruned, this run can be replayed only from message {past.first}."
                    " Before that, only listed items can be explained."
                )
            then, events = past.scratch()
            with closing(then):
                past.goto(saved_list(record, conversation).seq + 1)  # checks the replay
                return explain_next(then, domain, item, conversation, events)

    def _pair_method(self, name: str | None) -> Method:
        method = self._method(name)
        # A fitted model has no equations to fill in, so it is shown only when it is asked for.
        return TDCDCARS if method.fit and not name else method

    @in_turn
    def explain_pair(
        self, user: object, domain: str, other: object, method: str | None = None
    ) -> PairExplanation:
        """How a method comes to one user's weight for another, with the numbers filled in.

        Args:
            user: The user whose neighbourhood it is.
            domain: The target sub-domain.
            other: The user who is weighed.
            method: By default the world's own or, in place of `adaptive`, `tdcdcars`.
        """
        self._keep_up()
        user, other, domain = self._known(user), self._known(other), self.world.domain(domain).name
        if user == other:
            raise InputError("Nobody is their own neighbour. Name two users.")
        scorer = self._scoring(self._pair_method(method).name).scorer(user, domain)
        return explain_pair(self.world, scorer, other, equations=not self.system.replaced)
