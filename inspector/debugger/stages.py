"""A neighbourhood as each stage of a recommendation changes it."""

import numpy as np
import pandas as pd

from ...agents.contents import Recommend
from ...agents.overall_similarity import OverallSimilarityAgent
from ...agents.platform.message import Failure
from ...agents.system import System
from ...methods.kernels.best import EPSILON
from ...methods.weights import Weights


def stages(system: System, conversation: int) -> pd.DataFrame | None:
    """A row for each user and a column for each stage, from the replies that the overall agent has.

    The message in hand counts as received. `attrs["waiting"]` names who has not replied. None
    means that no overall agent is gathering replies for the conversation.
    """
    platform = system.platform
    leaders = (platform.agents[f"overall@{domain}"] for domain in system.world.domains)
    agent = next((agent for agent in leaders if conversation in agent.waiting), None)
    if not isinstance(agent, OverallSimilarityAgent):
        return None
    replies, message = agent.waiting[conversation], platform.peek()
    if not isinstance(request := replies.request, Recommend):
        return None
    received = dict(replies.received)
    is_reply = message and (message.conversation, message.receiver) == (conversation, agent.name)
    if message and is_reply and not (isinstance(message.content, Failure) or platform.drop_next):
        received[message.sender] = message.content
    scorer = agent.scorer(request, received)
    evidence, final = scorer.evidence, scorer.neighbourhood.weight

    def positive(weight: np.ndarray) -> Weights:
        users = np.flatnonzero(weight > EPSILON).astype(np.int32)
        return Weights(users, weight[users])

    removed = scorer.before_distrust.weight * (final <= EPSILON)
    removed[evidence.user : evidence.user + 1] = 0
    remote = {f"remote {d}": w for d, w in evidence.similarities.items() if d != agent.domain.name}
    columns = {
        "local": evidence.local,
        **remote,
        "overall": evidence.overall,
        "trusted": evidence.direct_trust,
        "propagated": evidence.propagated_trust,
        "removed": positive(removed),
        "final": positive(final),
    }
    users = np.unique(np.concatenate([weights.users for weights in columns.values()]))
    names = pd.Index(system.world.users.named(users), name="user")
    frame = pd.DataFrame({name: weights.of(users) for name, weights in columns.items()}, names)
    order = (
        frame[["final", "removed"]]
        .round(9)
        .sort_values(["final", "removed", "user"], ascending=[False, False, True])
    )
    frame = frame.loc[order.index]
    frame.attrs["waiting"] = [name for name in replies.silent if name not in received]
    return frame
