"""A few ratings count at once, as rated ones do, and leave the refresh and the fit for later."""

import pandas as pd
import pytest
from helpers import KEY, log_of, table
from simulated import dense
from tourtrust.scenarios import Simulation


@pytest.fixture(scope="module")
def ratings():
    return dense(users=80, items=60)[[*KEY, "rating"]].astype({"user": str, "item": str})


def begun(ratings, db=None, **settings):
    sim = Simulation(db, settings=settings)
    sim.import_ratings(ratings)
    return sim


def few(ratings, user="new", size=4):
    """By a new user and an old one, of old items and a new one."""
    rows = ratings.drop_duplicates("item").head(size)
    return rows.assign(
        user=[rows["user"].iloc[0], *[user] * (size - 1)],
        item=[*rows["item"][:-1], "unheard-of"],
        rating=1.0,
    )


def fits(sim):
    return len(sim.conversations(kind="SendRatings"))


@pytest.mark.parametrize("method", ["adaptive", "tdcdcars"])
def test_they_give_the_answers_that_rating_them_gives(ratings, method):
    imported, rated, rows = begun(ratings), begun(ratings), few(ratings)
    domain, item = rows.iloc[1][["domain", "item"]]

    def answers(sim):
        pairs = pd.concat([rows, ratings[:40]])
        return sim.predict(pairs, method)["prediction"].tolist()

    before = answers(imported)
    assert "count at once" in str(imported.import_ratings(rows))
    rated.join("new")
    for row in rows.itertuples():
        rated.rate(row.user, row.domain, row.item, row.rating)
    assert answers(imported) == answers(rated) != before
    assert imported.world.domain(domain).rating("new", item) == 1
    for sim in (imported, rated):
        sim.advance(hours=2)
    assert imported.trust_edges(domain).equals(rated.trust_edges(domain))
    assert fits(imported) == 1


def test_small_imports_add_up_to_a_fit(ratings):
    sim = begun(ratings, fit_change=10 / len(ratings))
    counts = []
    for user in "abcd":
        sim.import_ratings(few(ratings, user, 5)[1:])
        counts.append(fits(sim))
    assert counts == [1, 1, 2, 2]


def test_a_new_sub_domain_or_no_patience_brings_a_fit(ratings):
    sim, eager = begun(ratings), begun(ratings, fit_change=0)
    sim.import_ratings(table("a x 5", domain="spa"))
    eager.import_ratings(few(ratings))
    assert fits(sim) == fits(eager) == 2


def test_they_replay_and_outlast_an_erasure(ratings):
    domain = ratings["domain"].iloc[0]
    with begun(ratings, "a.db") as sim:
        sim.import_ratings(few(ratings))
        sim.import_ratings(few(ratings, "gone")[1:])
        answer = sim.recommend("new", domain).to_frame()
        record = sim.run.repository
        record.commit()
        with Simulation("a.db", read_only=True) as reader:  # from the snapshot before them
            assert reader.recommend("new", domain).to_frame().equals(answer)
        again = Simulation()
        with again.run.change():
            for event in record.events():
                again.run.repeat(record.with_rows(event))
            again.run.settle()
        assert log_of(again) == log_of(sim)
        sim.erase("gone")
        assert (sim.ratings()["user"] == "new").sum() == 3 and "gone" not in sim.users
        assert sim.world.size == len(sim.ratings())
