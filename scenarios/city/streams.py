"""Chance that two runs with one seed share, however differently they go.

With one generator for all, a single extra draw would change everything after it. Here each tourist,
outing and opinion draws from a stream that follows from its name and the seed alone.
"""

from collections import Counter
from statistics import NormalDist

import numpy as np
from xxhash import xxh3_64_intdigest

_FRACTION_BITS = 52
_NORMAL = NormalDist()
_TINY = np.finfo(np.float32).tiny


class Streams:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._taken: Counter[tuple[object, ...]] = Counter()

    def hash(self, *name: object) -> int:
        return xxh3_64_intdigest("\0".join(map(str, (self.seed, *name))).encode(errors="replace"))

    def of(self, *name: object) -> np.random.Generator:
        """The same name always gives the same numbers."""
        return np.random.Generator(np.random.PCG64(self.hash(*name)))

    def count(self, *name: object) -> int:
        """1 on the first call with this name, then 2, and so on."""
        self._taken[name] += 1
        return self._taken[name]

    def next(self, *name: object) -> np.random.Generator:
        """A new stream on each call with this name."""
        return self.of(*name, self.count(*name))

    def uniform(self, *name: object) -> float:
        """One number between 0 and 1, at a tenth of the cost of a generator."""
        return ((self.hash(*name) >> (64 - _FRACTION_BITS)) + 0.5) / 2**_FRACTION_BITS

    def normal(self, *name: object) -> float:
        return _NORMAL.inv_cdf(self.uniform(*name))


def draw(appeal: np.ndarray, rng: np.random.Generator, size: int = 1) -> list[int]:
    """Distinct positions, with chances in proportion to exp(appeal). Those at -inf are never drawn.

    This is the Gumbel-max trick. Each option has luck of its own, so two runs that differ in a few
    options still make the same choice most of the time.
    """
    score = appeal - np.log(rng.standard_exponential(len(appeal), np.float32) + _TINY)
    if size == 1:
        drawn = [int(score.argmax())]
    else:
        size = min(size, len(score))
        drawn = np.sort(np.argpartition(score, -size)[-size:]).tolist()
    return [at for at in drawn if score.item(at) > -np.inf]
