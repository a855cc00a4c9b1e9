from pathlib import Path

import numpy as np
import pandas as pd
import pytest

CLOSE = """
import numpy as np
from tourtrust.methods import method_named, register


def near_misses(overlap, settings):
    pairs = overlap.pairs
    return overlap.total(np.abs(pairs.mine - pairs.theirs) <= 1) / (overlap.count + 0.5)


register(method_named("tdcdcars").variant("close", trust=near_misses))
"""


@pytest.fixture
def ratings():
    """Random ratings with some structure, also saved as ratings.csv."""
    rng = np.random.default_rng(3)
    user, item = np.divmod(rng.choice(40 * 50, 700, replace=False), 50)
    taste = rng.normal(size=(40, 2))[user] * rng.normal(size=(50, 2))[item]
    frame = pd.DataFrame(
        {
            "user": [f"u{n}" for n in user],
            "domain": np.where(item % 2, "hotel", "restaurant"),
            "item": [f"i{n // 2}" for n in item],
            "rating": (3.4 + taste.sum(axis=1)).round().clip(1, 5),
            "time": 1_700_000_000 + 3600 * rng.integers(0, 200, 700),
        }
    )
    frame.to_csv("ratings.csv", index=False)
    return frame


@pytest.fixture
def script():
    Path("close.py").write_text(CLOSE)
    return Path("close.py")
