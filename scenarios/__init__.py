"""`Simulation`, the door to a world, with simulated populations and the bundled scenarios."""

from ..domains.answer import Answer
from ..domains.errors import AgentWarning, InputError, NoAnswer
from ..domains.settings import Settings
from .simulation import Simulation

__all__ = ["AgentWarning", "Answer", "InputError", "NoAnswer", "Settings", "Simulation"]
