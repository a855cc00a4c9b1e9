"""Plain loops in place of an array's `sum` and `max`, which are slow to compile and to load."""

import numpy as np

from .compiled import kernel_part


@kernel_part
def sum_of(values: np.ndarray) -> float:
    total = 0.0
    for at in range(len(values)):
        total += values[at]
    return total


@kernel_part
def beyond(numbers: np.ndarray) -> int:
    """One more than the highest of some numbers, and at least 0."""
    size = 0
    for number in numbers:
        size = max(size, number + 1)
    return size
