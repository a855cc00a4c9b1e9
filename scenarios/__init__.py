"""`Simulation`, the door to a world, with simulated populations and the bundled scenarios."""

from ..domains.answer import Answer
from ..domains.errors import AgentWarning, InputError, NoAnswer
from ..domains.settings import Settings
from .attacks import ATTACKS, fake_profiles
from .delhi import Delhi
from .history import replay_ratings
from .places import LOCALITIES
from .pruning import prune
from .results import Results
from .runner import resume_scenario, run_scenario
from .simulation import ExpectationFailed, Simulation

__all__ = [
    "ATTACKS",
    "LOCALITIES",
    "AgentWarning",
    "Answer",
    "Delhi",
    "ExpectationFailed",
    "InputError",
    "NoAnswer",
    "Results",
    "Settings",
    "Simulation",
    "fake_profiles",
    "prune",
    "replay_ratings",
    "resume_scenario",
    "run_scenario",
]
