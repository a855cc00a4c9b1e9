"""Check a city's options, and turn them into its simulation and its plan."""

import math
import secrets
from numbers import Real
from typing import Any

from ...common.errors import InputError
from ...simulation.simulation import Simulation
from .delhi import DelhiPlan
from .own.data import Like, read_data
from .own.plan import OwnPlan
from .plan import Plan
from .streams import Streams


def check_range(most: float, **values: Any) -> None:
    for name, value in values.items():
        if not (isinstance(value, Real) and math.isfinite(value) and 0 <= float(value) <= most):
            allowed = f"from 0 to {most}" if math.isfinite(most) else "of at least 0"
            raise InputError(f"{name} must be a number {allowed}, not {value!r}.")


def world_of(sim: Simulation | None, *seeds: int | None) -> Simulation:
    if not isinstance(sim, Simulation | None):
        raise InputError("A city's first argument is a Simulation. Name `like` and `residents`.")
    given = {seed for seed in (*seeds, sim and sim.seed) if seed is not None}
    if len(given) > 1:
        raise InputError("A city has one seed: that of its simulation, or `seed`, or `rng`.")
    return sim or Simulation(seed=given.pop() if given else secrets.randbits(32))


def plan_of(sim: Simulation, like: Like | None, streams: Streams) -> Plan:
    if like is None or (isinstance(like, str) and not like):
        return DelhiPlan(streams)
    plan = OwnPlan(read_data(like, sim.settings), streams)
    sim.configure(scale=plan.scale)
    return plan
