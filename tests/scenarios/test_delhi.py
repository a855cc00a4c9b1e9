import numpy as np
import pytest
from tourtrust.scenarios import ATTACKS, Delhi, Simulation, fake_profiles


@pytest.fixture(scope="module")
def city():
    return Delhi(Simulation(seed=11, settings={"method": "cf"}))


def test_it_has_the_papers_size_and_readable_distinct_names(city):
    sizes = {domain: city.sim.items(domain)["name"].nunique() for domain in city.sim.domains}
    assert sizes == {"restaurant": 3857, "hotel": 1023, "shopping": 139, "travel": 115}


def test_it_is_within_15_percent_of_epinions(city):
    ratings = city.sim.ratings()
    stars = ratings["rating"]
    shares = stars.value_counts(normalize=True).sort_index()
    assert shares.tolist() == pytest.approx([0.079, 0.084, 0.134, 0.314, 0.390], rel=0.15)
    explained = [
        ratings.groupby(by)["rating"].transform("mean").var() / stars.var()
        for by in ("user", "item")
    ]
    assert explained == pytest.approx([0.218, 0.426], rel=0.15)


@pytest.mark.parametrize("carry_over", [0, 0.6, 1])
def test_carry_over_is_the_correlation_of_tastes(carry_over):
    city = Delhi(Simulation(), 0, carry_over)
    tastes = [city.invent().tastes for _ in range(1500)]
    hotel, restaurant = (
        np.concatenate([t[domain] for t in tastes]) for domain in ("hotel", "restaurant")
    )
    assert np.corrcoef(hotel, restaurant)[0, 1] == pytest.approx(carry_over, abs=0.05)


def test_the_ground_truth_is_the_mean_of_what_a_tourist_gives(city):
    user = next(iter(city.tourists))
    given = [city.experience(user, "hotel", "h0007")[2] for _ in range(3000)]
    assert np.mean(given) == pytest.approx(city.true_ratings(user, "hotel")["h0007"], abs=0.06)


def test_tourists_who_follow_lists_rate_what_was_recommended_and_leave():
    sim = Simulation(settings={"method": "tdcdcars"})
    city = Delhi(sim, 50, asks=1, follows=1, stay_hours=2)
    city.burst(5)
    sim.advance(hours=4)
    visits = sim.history().dropna(subset="time")
    assert (
        len(visits.merge(sim.saved_lists()[["user", "item"]].drop_duplicates())) == len(visits) >= 5
    )
    assert len(sim.users) == 50


def test_waves_keep_the_mean_rate():
    sim = Simulation(settings={"method": "cf"})
    city, hours = Delhi(sim, 0), []
    city.arrive = lambda: hours.append(sim.now.hour)
    city.arrivals(per_hour=20, hours=48, wave_hours=24)
    sim.advance(days=2)
    assert len(hours) == pytest.approx(960, rel=0.1)
    assert hours.count(21) > 5 * hours.count(9)


@pytest.mark.parametrize("kind", ATTACKS)
@pytest.mark.parametrize("push", [True, False])
def test_every_attacker_hits_the_targets_among_its_fillers(city, kind, push):
    ratings = city.sim.ratings().query("domain == 'hotel'")
    targets = ratings["item"].value_counts().index[20:22].tolist()
    rng = np.random.default_rng(0)
    fakes = fake_profiles(ratings, kind, targets, list("abc"), push=push, fillers=6, rng=rng)
    assert fakes[fakes["target"]]["rating"].tolist() == [5 if push else 1] * 6
    assert fakes.groupby("user")["item"].nunique().tolist() == [8, 8, 8]
    assert set(fakes["rating"]) <= {1, 2, 3, 4, 5}


def test_turncoats_are_honest_first_and_known_to_the_script():
    sim = Simulation(settings={"method": "cf"})
    city = Delhi(sim, 60)
    fakes = city.attack("turncoat", "hotel", "h0001", 4, hours=10)
    sim.advance(hours=10)
    theirs = sim.history().loc[lambda rows: rows["user"].isin(fakes)]
    assert city.attackers == set(theirs["user"])
    assert (theirs["item"] == "h0001").tolist() == [False] * (len(theirs) - 4) + [True] * 4
