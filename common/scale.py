"""The rating scale."""

from typing import NamedTuple

WORDS = {"awful": 1.0, "forgettable": 2.0, "good": 3.0, "excellent": 4.0, "awesome": 5.0}
"""The paper's names for the ratings 1 to 5."""


class Scale(NamedTuple):
    lo: float = 1.0
    hi: float = 5.0

    @property
    def mid(self) -> float:
        return (self.lo + self.hi) / 2

    @property
    def shift(self) -> float:
        """What moves a scale that starts below 0 up to 0."""
        return max(-self.lo, 0.0)

    @property
    def top(self) -> float:
        """r_max of eq. 5."""
        return self.hi + self.shift

    def __str__(self) -> str:
        return f"{self.lo:g} to {self.hi:g}"
