"""Mesa's own tools work on the city."""

import gc
import runpy
import weakref
from datetime import timedelta

import mesa
import pandas as pd
import pytest
from helpers import ROOT
from tourtrust.scenarios import Delhi, InputError, Simulation, Tourist

MEASURES = [
    "enjoyment", "regret", "concentration", "places_visited", "newcomer_enjoyment", "attackers_gain"
]  # fmt: skip


def small(seed=1, **options):
    return Delhi(Simulation(seed=seed, settings={"method": "popular"}), 30, **options)


def test_batch_run_gives_paired_arms_with_the_seed_that_it_was_given():
    parameters = {"follows": [0, 1], "seed": 1, "residents": 30, "asks": 1}
    rows = pd.DataFrame(mesa.batch_run(Delhi, parameters, max_steps=8, display_progress=False))
    alone, following = (arm.set_index("name") for _, arm in rows.groupby("follows"))
    assert alone["outings"].equals(following["outings"]) and alone["outings"].sum() > 0
    assert alone["enjoyment"].iloc[0] != following["enjoyment"].iloc[0]

    by_hand = Delhi(seed=1, residents=30, asks=1, follows=0)
    for _ in range(8):
        by_hand.step()
    assert alone[MEASURES].iloc[0].to_dict() == by_hand.measures()


def test_a_step_is_an_hour_and_the_collector_follows_the_tourists():
    city = small(per_hour=10, stay_hours=3)
    start = city.sim.now
    for _ in range(6):
        city.step()
    assert (city.steps, city.sim.now - start) == (6, timedelta(hours=6))
    by_hour = city.datacollector.get_model_vars_dataframe()
    assert list(by_hour) == MEASURES and len(by_hour) == 7
    assert by_hour.iloc[-1].to_dict() == city.measures()

    assert set(city.agents.get("name")) == set(city.sim.users) < set(city.tourists)
    assert set(city.space.agents) == set(city.agents)
    assert len(city.agents.select(lambda tourist: tourist.is_resident)) == 30
    latest = city.datacollector.get_agent_vars_dataframe().loc[6].set_index("name")
    outings = city.outings().merge(city.catalogue)
    user = latest["outings"].idxmax()
    theirs = outings[outings["user"] == user]
    assert latest.loc[user, "own_enjoyment"] == pytest.approx(theirs["enjoyment"].mean())
    assert latest.loc[user, "position"] == tuple(theirs[["latitude", "longitude"]].iloc[-1])
    assert city.tourists[user].pos == city.tourists[user].position[::-1]


def test_a_subclass_decides_what_its_tourists_do():
    class Grump(Tourist):
        follows = 1

        def step(self):
            if self.is_resident and self.random.random() < 0.5:
                self.go_out("hotel")

        def report(self, domain, item, rating):
            return 1

    city = small(tourist=Grump, per_hour=0, asks=1, follows=0)
    city.step()
    outings = city.outings()
    assert 5 < len(outings) < 25 and outings["followed"].all() and outings["rating"].max() > 1
    assert set(city.sim.ratings()["rating"]) == {1}


def test_agents_made_in_mesas_way_join_when_they_first_go_out():
    class Silent(Tourist):
        def report(self, domain, item, rating):
            return None

    city = small()
    party = Silent.create_agents(city, 3, home=(10.0, 10.0))
    assert set(city.space.get_neighbors((10.0, 10.0), 0.1)) == set(party)
    party.do("go_out")
    assert sorted(city.sim.visits()["user"]) == sorted(party.get("name"))


def test_a_removed_visitor_goes_out_no_more():
    city = small(per_hour=0, stay_hours=2)
    city.tourists[city.arrive(visits=5)].remove()
    city.sim.advance(hours=3)
    assert city.outings().empty and len(city.sim.users) == 30


def test_a_city_whose_simulation_is_closed_does_not_stay_in_memory():
    city = small()
    city.sim.close()
    held, city = weakref.ref(city), small()
    gc.collect()
    assert held() is None
    assert len(set(city.agents.get("unique_id"))) == 30


def test_a_city_has_one_seed():
    assert Delhi(rng=3, residents=0).sim.seed == 3
    with pytest.raises(InputError, match="one seed"):
        Delhi(Simulation(seed=1), seed=2)
    with pytest.raises(InputError, match="Did you mean 'follows'"):
        Delhi(folows=1)


def test_the_browser_example_draws_its_page():
    solara = pytest.importorskip("solara", reason="it is in the extra viz")
    app = runpy.run_path(str(ROOT / "docs/city_app.py"))
    app["city"].step()
    _, context = solara.render(app["page"], handle_error=False)
    context.close()
    assert app["renderer"].canvas.get_xlabel() == "longitude"
