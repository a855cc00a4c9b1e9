"""Rules that drop or delay messages."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from ...common.saving import record
from .message import Message


@record
@dataclass
class Fault:
    sender: str = "*"
    receiver: str = "*"
    kind: str = "*"
    """The content's class name. Like the two above, it may hold wildcards."""
    probability: float = 1.0
    times: int | None = None
    """How many more messages it applies to. None is for all of them."""
    delay: int | None = None
    """In milliseconds. None drops the message."""

    def strikes(self, message: Message, rng: np.random.Generator) -> bool:
        hit = (
            self.times != 0
            and fnmatchcase(message.sender, self.sender)
            and fnmatchcase(message.receiver, self.receiver)
            and fnmatchcase(type(message.content).__name__, self.kind)
            and (self.probability >= 1 or rng.random() < self.probability)
        )
        if hit and self.times:
            self.times -= 1
        return hit
