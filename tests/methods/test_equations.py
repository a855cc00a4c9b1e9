import os
import pkgutil
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLE
from hypothesis import given, settings
from hypothesis import strategies as st
from tourtrust.common.settings import Settings
from tourtrust.domains.world import World
from tourtrust.methods import Evidence, Weights, paper
from tourtrust.methods.paper.prediction import predict, weigh, without_distrusted
from tourtrust.methods.paper.similarity import domain_correlation, item_centred

TABLE = re.findall(r"^\| (\d+) .*`([\w.]+)`", paper.__doc__, re.MULTILINE)
SEEDS = st.integers(0, 10_000)

FUNCTIONS_CALLED = f"""
import sys
from tourtrust.scenarios import Simulation
sim, called = Simulation(), set()
sys.setprofile(lambda frame, *_: called.add((frame.f_globals["__name__"], frame.f_code.co_name)))
sim.import_ratings({str(EXAMPLE / "ratings.csv")!r})
for method in ("tdcdcars", "literal", "tdr"):
    sim.recommend("ana", "hotel", method=method)
sys.setprofile(None)
print(*map(".".join, called))"""


def random_ratings(rng, users=14, items=6):
    """Users by items, with NaN for no rating. The first user and item have all theirs."""
    ratings = rng.integers(1, 6, (users, items)).astype(float)
    ratings[1:, 1:][rng.random((users - 1, items - 1)) < 0.4] = np.nan
    return ratings


def world_of(**domains):
    world = World()
    for name, ratings in domains.items():
        users, items = np.nonzero(~np.isnan(ratings))
        rows = {"user": [f"{user:02}" for user in users], "item": items.astype(str)}
        world.add_ratings(pd.DataFrame(rows).assign(domain=name, rating=ratings[users, items]))
    return world


def weights_of(users, values):
    return Weights(users.astype(np.int32), values[users])


def test_every_equation_is_listed_with_a_function_that_bears_its_number():
    assert [int(number) for number, _ in TABLE] == [*range(1, 11), *range(1, 8)]
    for number, name in TABLE:
        function = pkgutil.resolve_name(f"{paper.__name__}.{name}")
        assert function.__doc__.startswith(f"Eq. {number}: ")


def test_the_listed_functions_are_the_ones_that_run():
    command, env = [sys.executable, "-c", FUNCTIONS_CALLED], {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    listed = {f"{paper.__name__}.{name}" for _, name in TABLE}
    assert listed - set(done.stdout.split()) == set(), done.stderr


@settings(max_examples=25, deadline=None, derandomize=True)
@given(SEEDS)
def test_eq_2_and_3_as_written_out(seed):
    rng = np.random.default_rng(seed)
    target, source = random_ratings(rng), random_ratings(rng)
    similarities = []
    for i in (target - np.nanmean(target, axis=0)).T:
        for j in (source - np.nanmean(source, axis=0)).T:
            both = ~np.isnan(i + j)
            x, y = i[both], j[both]
            if len(x) >= 2 and min(x @ x, y @ y) > 1e-9:
                similarities.append(x @ y / (np.sqrt(x @ x) * np.sqrt(y @ y)))
    world = world_of(t=target, s=source)
    found = domain_correlation(world.domain("t").ratings, item_centred(world.domain("s").ratings))
    assert found == pytest.approx(np.mean(similarities))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(SEEDS, st.sampled_from([0, 0.3]))
def test_eq_8_and_10_as_written_out(seed, share_distrusted):
    rng = np.random.default_rng(seed)
    ratings = random_ratings(rng)
    others, means = np.arange(1, len(ratings)), np.nanmean(ratings, axis=1)
    t, w = rng.uniform(0.7, 1, len(ratings)), rng.uniform(-1, 1, len(ratings))
    trusted = others[rng.random(len(others)) < 0.4]
    distrusted = others[rng.random(len(others)) < share_distrusted]
    evidence = Evidence(
        world_of(d=ratings).domain("d"),
        user=0,
        similarities={"d": weights_of(others, w)},
        direct_trust=weights_of(trusted, t),
        direct_distrust=weights_of(distrusted, t),
    )
    neighbourhood = without_distrusted(weigh(evidence, Settings()), Settings())
    found = predict(neighbourhood, np.arange(ratings.shape[1]), Settings())
    for item, deviations in enumerate((ratings - means[:, None]).T):
        raters = set(others[~np.isnan(deviations[others])]) - set(distrusted)
        by_trust = [u for u in raters if u in trusted]
        by_similarity = [u for u in raters if u not in trusted and w[u] > 0]
        above = t[by_trust] @ deviations[by_trust] + w[by_similarity] @ deviations[by_similarity]
        below = t[by_trust].sum() + w[by_similarity].sum()
        assert found.prediction[item] == pytest.approx(means[0] + (above / below if below else 0))
        assert found.support[item] == len(by_trust) + len(by_similarity)


def test_stand_ins_that_a_stage_changes_in_place_are_sorted_again():
    ratings = random_ratings(np.random.default_rng(0))
    only_one, stand_ins = Settings(neighbours=1), np.zeros(len(ratings))
    evidence, means = Evidence(world_of(d=ratings).domain("d"), 0), np.nanmean(ratings, axis=1)
    for best in (3, 5):
        stand_ins[best] = best
        everyone = weigh(evidence, only_one)
        everyone.stand_ins = stand_ins
        found = predict(without_distrusted(everyone, only_one), np.array([0]), only_one)
        assert found.prediction[0] == pytest.approx(means[0] + ratings[best, 0] - means[best])
