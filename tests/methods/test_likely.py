"""The model behind the aim `likely`, on simulated visits."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from tourtrust.common.saving import pack, unpack
from tourtrust.domains.earth import EARTH_RADIUS_KM
from tourtrust.domains.sparse import Packed
from tourtrust.methods.adaptive.likely import (
    UNFITTED,
    Here,
    History,
    Places,
    Reason,
    VisitData,
    chances,
    check,
    fit_likely,
)
from tourtrust.methods.adaptive.likely.links import LIKED_PENALTY, gram_of, links_of
from tourtrust.methods.adaptive.likely.model import DISLIKED
from tourtrust.methods.adaptive.likely.softmax import Choice, learn

GROUPS, ITEMS = 4, 120
NOWHERE = np.full(ITEMS, np.nan)


def one_tag_each(tags):
    return Packed.of(np.ones(len(tags), np.int32), np.int32(tags), np.ones(len(tags)))


def history_of(items, ratings=np.nan):
    return History(np.array(items, int), np.ones(len(items)), np.full(len(items), ratings, float))


def data_of(user, item, rating, items=ITEMS, **more):
    nowhere = np.full(items, np.nan)
    ranks = np.arange(max(user, default=0) + 1), np.arange(items)
    plain = VisitData(
        user, item, np.ones(len(user)), rating, (0, items), *ranks, nowhere, nowhere, Packed.empty()
    )
    return plain._replace(**more)


def grouped_world(users=160, **more):
    """User u likes ten items of group u % 4, and dislikes three of the next group."""
    rng, rows = np.random.default_rng(0), []
    for user in range(users):
        for group, visits, rating in ((user, 10, 1.0), (user + 1, 3, 0.0)):
            items = rng.choice(np.arange(group % GROUPS, ITEMS, GROUPS), visits, replace=False)
            rows += [(user, item, rating) for item in items]
    return data_of(*map(np.array, zip(*rows, strict=True)), **more)


def ask(model, data, history, domain=0):
    first, last = data.first[domain : domain + 2]
    inside = (history.item >= first) & (history.item < last)
    own = History(history.item[inside] - first, history.count[inside], history.rating[inside])
    tags = data.tags if len(data.first) == 2 else Packed.empty()
    places = Places(data.latitude[first:last], data.longitude[first:last], tags)
    visitors = np.bincount(data.item, minlength=last)[first:last]
    known = last - first if model.by_item.size else 0
    return chances(model, history, Here(first, known, visitors, places, own))


def top(found, visited=(), n=10):
    order = np.argsort(-found.scores, kind="stable")
    return order[~np.isin(order, visited)][:n]


def alone(own, latitude=NOWHERE, tags=None):
    places = Places(latitude, 0 * latitude, tags or Packed.empty())
    visitors = np.bincount(own.item, minlength=len(latitude))
    return chances(UNFITTED, history_of([]), Here(0, 0, visitors, places, own))


@pytest.fixture(scope="module")
def world():
    data = grouped_world()
    return fit_likely(data), data


def test_a_visit_counts_without_a_refit_and_is_named_as_the_reason(world):
    found = ask(*world, history_of([1, 5, 9], 1))
    listed = top(found, [1, 5, 9])
    assert (listed % GROUPS == 1).all()
    for reason in found.reasons(listed):
        assert reason.kind == "together"
        assert reason.item in (1, 5, 9)


def test_low_ratings_lead_to_what_others_with_those_dislikes_liked(world):
    groups = top(ask(*world, history_of([1, 5, 9], 0)), [1, 5, 9]) % GROUPS
    assert (groups == 0).mean() > 2 / 3


def test_a_newcomer_gets_the_most_visited(world):
    found, visitors = ask(*world, history_of([])), np.bincount(world[1].item)
    assert top(found).tolist() == np.argsort(-visitors, kind="stable")[:10].tolist()
    assert set(found.reasons(top(found))) == {Reason("popular")}


def test_visits_in_one_sub_domain_guide_another():
    data = grouped_world(first=(0, 60, ITEMS))
    found = ask(fit_likely(data), data, history_of([2, 6, 10], 1), domain=1)
    assert (top(found) % GROUPS == 2).all()
    assert found.reasons(top(found))[0].item in (2, 6, 10)


def test_a_lone_user_gets_the_tags_that_they_liked_and_not_those_that_they_did_not():
    found = alone(history_of([3, 7, 0], [1, 1, 0]), tags=one_tag_each(np.arange(ITEMS) % GROUPS))
    order = top(found, [3, 7, 0], ITEMS)
    assert (order[:28] % GROUPS == 3).all()
    assert (order[-29:] % GROUPS == 0).all()
    assert found.reasons(order[[0, -1]]) == [Reason("tag", 3, tag=3), Reason("none")]


def test_a_lone_user_gets_places_near_theirs_and_unknown_positions_last():
    latitude = np.arange(ITEMS) * 0.3 / EARTH_RADIUS_KM
    latitude[0] = np.nan
    found = alone(history_of([70]), latitude)
    assert set(top(found, [70], 4)) == {68, 69, 71, 72}
    assert found.scores[0] == found.scores.min()
    assert found.reasons(np.array([72])) == [Reason("near", 70, km=0.6)]


def test_an_item_added_since_the_fit_is_reached_by_its_tag(world):
    model, data = world
    size = ITEMS + 2
    tags = one_tag_each([*(np.arange(ITEMS) % GROUPS), 1, 2])
    places = Places(np.full(size, np.nan), np.full(size, np.nan), tags)
    own = history_of([1, 5], 1)
    found = chances(model, own, Here(0, ITEMS, np.bincount(data.item, minlength=size), places, own))
    assert found.scores[ITEMS] > found.scores[ITEMS + 1]
    assert found.reasons(np.array([ITEMS]))[0].kind == "tag"


def test_the_slice_decides_how_much_tags_count():
    def weight(tags):
        model = fit_likely(grouped_world(80, tags=one_tag_each(tags)))
        return model.digest()["weights"]["liked tags"]

    assert weight(np.arange(ITEMS) % GROUPS) > weight(np.arange(ITEMS) // 30) + 0.2


def test_items_known_only_through_one_visit_do_not_teach_that_the_unvisited_are_likely():
    rng = np.random.default_rng(0)
    favourites = [rng.choice(20, 4, replace=False) for _ in range(100)]
    item = np.column_stack([favourites, 20 + np.arange(400).reshape(100, 4)]).ravel()
    data = data_of(np.arange(100).repeat(8), item, np.full(800, np.nan), 420)
    model, own = fit_likely(data), history_of([0, 1])
    places = Places(np.full(421, np.nan), np.full(421, np.nan), Packed.empty())
    found = chances(model, own, Here(0, 420, np.bincount(item, minlength=421), places, own))
    assert found.scores[420] < found.scores[2:20].min() - 2


def test_the_rest_of_an_outing_does_not_teach_that_users_stay_near_their_places():
    rng, streets = np.random.default_rng(0), 400
    latitude = (np.arange(streets).repeat(3) * 10 + 0.5) / EARTH_RADIUS_KM
    walked = np.array([rng.choice(streets, 4, replace=False) for _ in range(60)])
    item = (3 * walked[:, :, None] + np.arange(3)).ravel()  # all three places of each street
    data = data_of(np.arange(60).repeat(12), item, np.full(len(item), np.nan), 3 * streets)
    model = fit_likely(data._replace(latitude=latitude, longitude=0 * latitude))
    assert model.digest()["weights"]["around"] < UNFITTED.digest()["weights"]["around"]


def test_the_order_of_rows_users_and_items_changes_nothing():
    rng = np.random.default_rng(1)
    latitude = rng.integers(30, size=ITEMS) * 1e-4  # many places share a position
    tags = rng.integers(6, size=ITEMS)
    data = grouped_world(80, latitude=latitude, longitude=latitude, tags=one_tag_each(tags))
    rows, users, items = (rng.permutation(size) for size in (len(data.user), 80, ITEMS))
    old = items.argsort()
    shuffled = VisitData(
        *(part[rows] for part in (users[data.user], items[data.item], data.count, data.rating)),
        data.first,
        users.argsort(),
        old,
        latitude[old],
        latitude[old],
        one_tag_each(5 - tags[old]),
    )
    before = ask(fit_likely(data), data, history_of([1, 5, 2], [1, 1, 0]))
    after = ask(fit_likely(shuffled), shuffled, history_of(items[[2, 5, 1]], [0, 1, 1]))
    assert after.scores[items].tolist() == before.scores.tolist()


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    users=st.integers(1, 60),
    items=st.integers(1, 30),
    density=st.sampled_from([0, 0.1, 0.6, 1]),
    ratings=st.sampled_from([[np.nan], [0.0], [0, 0.25], [0, 1, np.nan]]),
    seed=st.integers(0, 99),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_world_gives_chances_that_add_up_and_true_reasons(users, items, density, ratings, seed):
    rng = np.random.default_rng(seed)
    visited = rng.random((users, items)) < density
    user, item = visited.nonzero()
    latitude = rng.choice([np.nan, 0, 1e-4, 1], items)
    tags = rng.integers(3, size=items)
    data = data_of(user, item, rng.choice(ratings, len(user)), items)
    data = data._replace(latitude=latitude, longitude=latitude, tags=one_tag_each(tags))
    history = history_of(item[user == 0], data.rating[user == 0])
    found = ask(fit_likely(data), data, history)
    assert np.isfinite(found.scores).all()
    offered = np.flatnonzero(~visited[0])
    assert np.exp(found.scores[offered]).sum() == pytest.approx(min(len(offered), 1), abs=1e-4)
    for listed, reason in zip(offered, found.reasons(offered), strict=True):
        assert reason.item in history.item or reason.kind in ("popular", "none")
        assert {
            "popular": visited[:, listed].any(),
            "together": (visited[:, listed] & visited[:, reason.item]).any(),
            "near": abs(latitude[listed] - latitude[reason.item]) < 1e-3,
            "tag": tags[listed] == tags[reason.item] == reason.tag,
            "none": not visited[:, listed].any(),
        }[reason.kind]


def test_links_are_a_ridge_regression():
    rng = np.random.default_rng(0)
    visited = (rng.random((50, 6)) < 0.5) * 1.0
    liked = visited * (rng.random(visited.shape) < 0.6)
    inputs, target = np.hstack([visited, liked]), DISLIKED * visited + (1 - DISLIKED) * liked
    penalty = 5 * np.sqrt(visited.sum(axis=0) / visited.sum(axis=0).mean())
    ridge = np.diag([*penalty, *(LIKED_PENALTY * penalty)])
    weights = np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ target)
    expected = np.vstack([weights[:6] + weights[6:], weights[:6]]) * np.tile(1 - np.eye(6), (2, 1))
    gram = gram_of(sparse.csr_array(visited), sparse.csr_array(liked), np.ones(50))
    assert links_of(gram, 6, 5) / 32767 == pytest.approx(expected / abs(expected).max(), abs=1e-4)


def test_weights_follow_many_choices_and_stay_near_the_prior_with_few():
    rng, truth, choices = np.random.default_rng(0), np.array([1.0, -0.5]), []
    for terms in rng.normal(size=(3000, 2, 8)):
        chosen = np.argmax(truth @ terms + rng.gumbel(size=8))
        choices.append(Choice(terms, np.eye(8)[chosen], np.ones(8)))
    assert learn(choices, np.zeros(2)) == pytest.approx(truth, abs=0.08)
    assert learn(choices[:2], np.zeros(2)) == pytest.approx([0, 0], abs=0.2)


def require(holds, what):
    if not holds:
        raise ValueError(what)


def test_a_saved_model_passes_the_check_and_scores_the_same(world):
    model, data = world
    check(pack(UNFITTED), require)
    check(pack(model), require)
    again = ask(unpack(pack(model)), data, history_of([1, 2]))
    assert again.scores.tolist() == ask(model, data, history_of([1, 2])).scores.tolist()


@pytest.mark.parametrize("part", ["by_user", "by_item", "linked", "links", "sharp_links", "fine"])
def test_a_damaged_model_is_refused(world, part):
    model, _ = world
    value = getattr(model, part)
    if isinstance(value, Packed):
        value = replace(value, index=value.index + 1)
    else:
        value = value + ITEMS if part == "linked" else value[..., 1:]
    with pytest.raises(ValueError, match=r"out of range|do not fit"):
        check(pack(replace(model, **{part: value})), require)
