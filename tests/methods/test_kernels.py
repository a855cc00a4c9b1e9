import itertools
import os
import subprocess
import sys

import numba
import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLE, world
from hypothesis import given
from hypothesis import strategies as st
from tourtrust.common.saving import pack
from tourtrust.domains.sparse import Packed
from tourtrust.domains.world import World
from tourtrust.methods.kernels.best import best, in_order, order_of
from tourtrust.methods.kernels.voters import scratch_for, voters
from tourtrust.methods.kernels.webs import paper_graphs
from tourtrust.methods.overlap import Overlap
from tourtrust.methods.paper.ranking import contenders
from tourtrust.methods.registry import TDCDCARS
from tourtrust.scenarios import Simulation


def random_world(seed, users=40, items=150, ratings=900, **settings):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "user": rng.integers(users, size=ratings),
            "item": (items * rng.random(ratings) ** 2).astype(int),
            "rating": rng.integers(1, 6, ratings),
        }
    )
    sim = Simulation(settings={"method": "tdcdcars"} | settings)
    sim.import_ratings(frame, domain="d")
    return sim


@given(
    st.lists(st.sampled_from([-1, 0, 0.3, 0.1 + 0.2, 0.5, 1, 1e9]), max_size=30), st.integers(1, 8)
)
def test_the_k_best_are_those_of_a_plain_sort(values, k):
    users, values = np.arange(len(values), dtype=np.int32), np.array(values, float)
    rank = np.random.default_rng(k).permutation(len(values))
    expected = sorted(users, key=lambda user: (-round(values[user], 9), rank[user]))
    assert in_order(users, values, rank).tolist() == expected
    assert best(users, values, rank, k).tolist() == [u for u in expected if values[u] > 0][:k]
    assert order_of(values, rank).users.tolist() == [u for u in expected if values[u] > 0]


@pytest.mark.parametrize("seed", range(3))
def test_voting_by_neighbour_equals_voting_by_item(seed):
    sim = random_world(seed, neighbours=3)
    for user in sim.users[:5]:
        for pick in sim.recommend(user, "d", 200):
            assert sim.estimate(user, "d", pick.item) == (
                pytest.approx(pick.prediction),
                pick.covered,
            )


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_propagation_finds_the_best_of_all_paths(depth):
    sim = random_world(
        1, users=30, items=60, ratings=90, depth=depth, trust_threshold=0.5, web_size=3
    )
    edges = sim.trust_edges("d").query("relation == 'trust'")
    web = {
        user: dict(zip(rows.other, rows.weight, strict=True))
        for user, rows in edges.groupby("user")
    }
    reached = 0
    for user in sim.users:
        others = sim.neighbours(user, "d").set_index("user")
        direct = others[others["direct_trust"].notna()]
        barred, expected = set(direct.index[direct["distrusted"]]), {}
        paths = [([other], trust) for other, trust in web.get(user, {}).items()]
        for _ in range(depth - 1):
            paths = [
                ([*path, other], trust * more)
                for path, trust in paths
                if path[-1] not in barred | {user}
                for other, more in web.get(path[-1], {}).items()
            ]
            for path, trust in paths:
                if trust >= 0.5 - 1e-9 and path[-1] not in {user, *direct.index}:
                    expected[path[-1]] = max(trust, expected.get(path[-1], 0))
        far = others[others["direct_trust"].isna() & others["trusted_weight"].notna()]
        assert far["trusted_weight"].to_dict() == pytest.approx(expected)
        for other, row in far[~far["distrusted"]].iterrows():
            hops = itertools.pairwise([user, *row["via"].split(" → "), other])
            assert np.prod([web[a][b] for a, b in hops]) == pytest.approx(row["trusted_weight"])
        reached += len(expected)
    assert (reached > 0) == (depth > 1)


def test_a_scale_below_zero_counts_as_shifted():
    low = world("a x -2, a y 2, b x -1, b y 2, b z 1, c x 2, c z -2", scale=(-2, 2))
    high = world("a x 0, a y 4, b x 1, b y 4, b z 3, c x 4, c z 0", scale=(0, 4))
    assert low.estimate("a", "d", "z")[0] == pytest.approx(high.estimate("a", "d", "z")[0] - 2)
    pd.testing.assert_frame_equal(low.neighbours("a", "d"), high.neighbours("a", "d"))


def test_stand_ins_can_be_turned_off(sim):
    assert sim.estimate("newcomer", "hotel", "h1")[1]
    sim.configure(stand_ins=False)
    assert not sim.estimate("newcomer", "hotel", "h1")[1]


def test_the_kernels_give_the_same_log_as_plain_python(sim):
    code = f"""
from tourtrust.scenarios import Simulation
sim = Simulation(settings={{"method": "tdcdcars"}})
sim.import_ratings({str(EXAMPLE / "ratings.csv")!r})
sim.join("newcomer")
sim.recommend("ana", "hotel")
print(*sim.messages()["hash"])"""
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    plain = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    sim.recommend("ana", "hotel")
    assert (plain.stdout.split(), plain.stderr) == (sim.messages()["hash"].tolist(), "")


@pytest.mark.parametrize("seed", range(4))
def test_a_refresh_pair_by_pair_equals_a_full_one_to_the_last_bit(seed):
    sim = random_world(seed, users=150, items=40, ratings=1200, web_size=3)
    rng, domain, partial = np.random.default_rng(seed), sim.world.domain("d"), 0
    for _ in range(25):
        for _ in range(rng.integers(1, 15)):
            rating = rng.choice([None, 1, 2.7, 3.3, 5])
            domain.rate(str(rng.integers(170)), str(rng.integers(15)), rating, "")
        quick = paper_graphs(None, domain, sim.settings)
        full = paper_graphs(None, World.restored(sim.world.state()).domain("d"), sim.settings)
        partial += quick.work < full.work
        for name in ("webs", "foes", "received"):
            np.testing.assert_equal(pack(getattr(quick, name)), pack(getattr(full, name)))
    assert partial > 20


def test_the_webs_of_a_world_with_several_tiles_of_users_are_those_of_the_stages():
    sim = random_world(0, users=12_000, items=4000, ratings=30_000, web_size=4)
    domain, settings = sim.world.domain("d"), sim.settings
    graphs = paper_graphs(None, domain, settings)
    assert len(sim.users) > 8192
    for user in range(0, len(sim.users), 97):
        overlap = Overlap(domain, user, settings.scale)
        web, foes = (
            TDCDCARS.relations.trusted(overlap, settings)[1],
            TDCDCARS.relations.distrusted(overlap, settings),
        )
        np.testing.assert_equal(graphs.webs.rows.row(user), (web.users, web.values))
        worst = foes.users[in_order(foes.users, foes.values, domain.users.rank)[:4]]
        np.testing.assert_equal(graphs.foes.rows.row(user)[0], worst)
        if len(trust := TDCDCARS.relations.raw_trust(overlap, settings).values):
            assert graphs.received.of(np.array([user])) == pytest.approx(trust.mean())


@pytest.mark.parametrize("seed", range(3))
def test_the_short_cut_to_a_list_gives_the_list_of_scoring_every_item(seed):
    sim = random_world(seed, users=400, items=900, ratings=2500, neighbours=3, web_size=3)
    rng, skipped = np.random.default_rng(seed), 0
    for user in sim.users[:60]:
        sim.rate(rng.choice(sim.users), "d", rng.integers(920), rng.integers(1, 6))
        quick, n = sim.system.bulk(TDCDCARS).scorer(user, "d"), int(rng.choice([1, 3, 10, 60]))
        plain = sim.system.bulk(TDCDCARS.variant("plain", contenders=None)).scorer(user, "d")
        neighbourhood, quick, plain = quick.neighbourhood, quick.ranking(), plain.ranking()
        items = quick.candidates()[0]
        np.testing.assert_equal(tuple(quick.top(items, n)), tuple(plain.top(items, n)))
        skipped += len(contenders(neighbourhood, items, n, sim.settings)[0]) < len(items) / 2
    assert skipped > 20


@pytest.mark.parametrize("method", ["tdr", "everyone"])
def test_neighbours_per_user_does_not_cut_a_method_in_which_all_vote(method):
    sim = random_world(0, users=200, items=100, ratings=700, neighbours=2)
    pairs = sim.ratings()[["user", "domain"]].assign(item="0")
    per_item = sim.predict(pairs, method)
    sim.configure(neighbours_per="user")
    pd.testing.assert_frame_equal(sim.predict(pairs, method), per_item)


compiled_voters = numba.njit(voters)


@pytest.mark.parametrize("raters", [12, 3000])  # far fewer than the neighbours, and not
def test_an_items_voters_are_its_best_raters_among_very_many_neighbours(raters):
    rng = np.random.default_rng(raters)
    weight, rank = rng.choice([0, 0.5, 0.9], 60_000), rng.permutation(60_000)
    users = np.sort(rng.choice(60_000, raters, replace=False)).astype(np.int32)
    by_item = Packed.of(np.array([raters], np.int32), users, np.ones(raters)).rows
    order, found = order_of(weight, rank), np.empty(5, np.int64)
    size = compiled_voters(0, weight, order, by_item, scratch_for(order), found)
    expected = sorted(users[weight[users] > 0], key=lambda user: (-weight[user], rank[user]))
    assert users[found[:size]].tolist() == expected[:5]
