import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tourtrust.common.ids import Names
from tourtrust.domains.matrix import RatingMatrix
from tourtrust.domains.opinions import ratings_are_alike
from tourtrust.domains.world import World

changes = st.tuples(
    st.integers(0, 5), st.integers(0, 9), st.sampled_from([None, 0.0, 2.7, 3.3, 5.0])
)


@given(st.lists(changes, min_size=1, max_size=120))
def test_a_matrix_built_rating_by_rating_equals_a_dict_and_its_own_reload(changes):
    matrix, expected = RatingMatrix(), {}
    for user, item, rating in changes:
        matrix.put(user, item, rating)
        expected[user, item] = rating
    expected = sorted((*cell, rating) for cell, rating in expected.items() if rating is not None)
    reloaded = RatingMatrix()
    reloaded.load(matrix.packed(), 10)
    for one in (matrix, reloaded):
        assert [
            (u, *c) for u in range(6) for c in zip(*one.by_user.row(u), strict=True)
        ] == expected
        by_item = [(u, i, r) for i in range(10) for u, r in zip(*one.by_item.row(i), strict=True)]
        assert sorted(by_item) == expected and len(one) == len(expected)
    assert np.array_equal(matrix.means, reloaded.means)


@given(st.lists(st.lists(st.text(max_size=3), max_size=70), max_size=4))
def test_ranks_follow_text_order_however_names_arrive(batches):
    names = Names()
    for batch in batches:
        for name in batch:
            names.add(name)
        assert names.named(np.argsort(names.rank)) == sorted(names.ids)


@given(st.lists(changes, min_size=1, max_size=40), st.lists(changes, max_size=10))
def test_of_many_ratings_the_last_counts_and_later_changes_leave_its_copy_alone(rows, later):
    matrix, rows = RatingMatrix(), [(user, item, rating or 1.0) for user, item, rating in rows]
    for part in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
        if part:
            matrix.put_many(*map(np.array, zip(*part, strict=True)))
    packed = matrix.packed()
    for change in later:
        matrix.put(*change)
    expected = sorted((*cell, rating) for cell, rating in {r[:2]: r[2] for r in rows}.items())
    assert list(zip(packed.owner, packed.index, packed.value, strict=True)) == expected


def test_a_matrix_that_grows_user_by_user_shows_no_spare_rows():
    matrix = RatingMatrix()
    for user in range(40):
        matrix.put(user, user, user + 1.0)
        assert matrix.means.tolist() == list(range(1, user + 2))
        assert matrix.by_user.count.tolist() == matrix.by_item.count.tolist() == [1] * (user + 1)


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("uvwxyz"))), st.integers(0, 12))
def test_ratings_are_alike_if_several_users_gave_enough_and_all_the_same(cells, odd_one):
    domain = World().add_domain("d")
    ratings = {cell: 1.0 + (at == odd_one) for at, cell in enumerate(cells)}
    for (user, item), rating in ratings.items():
        domain.rate(user, item, rating, "")
    enough = len(ratings) >= 5 and len({user for user, _ in ratings}) == 2
    assert ratings_are_alike(domain) == (enough and len(set(ratings.values())) == 1)
