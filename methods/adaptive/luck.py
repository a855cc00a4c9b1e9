"""Chance that repeats: each item's draw follows from its id and the occasion, and nothing else."""

import numpy as np
from xxhash import xxh3_64_intdigest

_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
"""Those of SplitMix64 (Steele, Lea and Flood, 2014)."""
_FRACTION_BITS = 52


def uniform_draws(keys: np.ndarray, luck: str) -> np.ndarray:
    """Between 0 and 1, for the items with these hashes of their ids."""
    mixed = keys ^ np.uint64(xxh3_64_intdigest(luck.encode()))
    for mixer in _MIXERS:
        mixed = (mixed ^ (mixed >> np.uint64(30))) * mixer
    return ((mixed >> np.uint64(64 - _FRACTION_BITS)) + 0.5) / 2**_FRACTION_BITS


def normal_draws(keys: np.ndarray, luck: str) -> np.ndarray:
    from scipy.special import ndtri  # slow to load, and few commands need it

    return ndtri(uniform_draws(keys, luck))
