"""When visitors arrive, in hours from now and in rising order."""

import numpy as np


def at_a_rate(
    per_hour: float, hours: float, wave_hours: float | None, luck: np.random.Generator
) -> list[float]:
    """A Poisson process, which is steady or comes in waves."""
    expected = per_hour * hours
    if wave_hours:
        expected *= 2  # the waves below keep half of the times
    times = luck.uniform(0, hours, luck.poisson(expected))
    if wave_hours:
        wave = np.sin(np.pi * times / wave_hours) ** 2
        times = times[luck.random(len(times)) < wave]
    return np.sort(times).tolist()


def in_a_burst(visitors: int, hours: float, luck: np.random.Generator) -> list[float]:
    return np.sort(luck.uniform(0, hours, visitors)).tolist()
