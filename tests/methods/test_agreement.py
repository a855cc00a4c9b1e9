"""Every way to an answer gives the same one, for the stock methods and for users' own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import KEY, case, example, log_of
from own_methods import OWN, ItemMeans, ItemMeansInPandas
from tourtrust.agents import TrustAgent
from tourtrust.methods import METHODS, from_model, register
from tourtrust.methods.registry import STOCK
from tourtrust.scenarios import InputError, Simulation
from tourtrust.scenarios.script import load_module

NAMES = [*METHODS, *(method.name for method in OWN)]
USERS = "ana", "ivo", "newcomer"


@pytest.fixture(autouse=True)
def registered(isolated):
    for method in OWN:
        register(method)


def in_use(method, db=None):
    """The worked example, with periodic results that a later rating has left out of date."""
    sim = example(db)
    items = case("ratings")[["domain", "item"]].drop_duplicates().sort_values("item")
    sim.import_items(items.assign(tags=["a;b", "b", "c;a", "c"] * 5))
    sim.recommend("ana", "hotel", method=method)
    sim.rate("ben", "restaurant", "r1", 1)
    return sim


def lists(sim, method, tags=None):
    answers = [sim.recommend(user, "restaurant", 4, method, tags=tags) for user in USERS]
    assert all(len(answer) == 4 and not answer.missing for answer in answers)
    return {(a.user, pick.item): pick.prediction for a in answers for pick in a}


@pytest.mark.parametrize("tags", ["", "weather=rain"])
@pytest.mark.parametrize("method", NAMES)
def test_agents_bulk_scoring_and_explanations_agree(method, tags):
    with in_use(method) as sim:
        expected = lists(sim, method, tags or None)
        for user in USERS:
            sim.join(user, tags=tags or None)
        queries = case("predictions").query("user in @USERS and domain == 'restaurant'")
        many = sim.recommend_many(queries[["user", "domain"]].drop_duplicates(), 4, method)
        assert many.set_index(["user", "item"])["prediction"].to_dict() == pytest.approx(expected)
        table = sim.predict(many[KEY].assign(tags=tags), method)
        assert table["prediction"].tolist() == pytest.approx(many["prediction"].tolist())
        for (user, item), prediction in expected.items():
            assert sim.estimate(user, "restaurant", item, method, tags)[0] == pytest.approx(
                prediction
            )
            why = sim.explain(user, "restaurant", item, method)
            assert why.to_frame()["contribution"].sum() == pytest.approx(prediction)
            assert user not in {term.user for term in why.terms}
            if method in STOCK:  # their terms account for all of it
                assert "other" not in {term.kind for term in why.terms}


@pytest.mark.parametrize("method", ["own weigh", "own predict"])
def test_the_own_stages_do_read_the_tags(method):
    with in_use(method) as sim:
        dry, wet = (sim.estimate("ana", "hotel", "h1", method, t)[0] for t in ("", "weather=rain"))
        assert wet < dry - 0.4


@pytest.mark.parametrize("method", NAMES)
def test_a_fork_a_reopened_file_and_scoring_by_messages_agree(method):
    class Same(TrustAgent):
        pass

    with in_use(method, "world.db") as sim:
        expected = lists(sim, method)
        with sim.fork() as fork:
            assert lists(fork, method) == expected
            fork.replace_agent("trust", Same)
            found = {
                key: fork.estimate(key[0], "restaurant", key[1], method)[0] for key in expected
            }
            assert found == pytest.approx(expected)
    with Simulation("world.db") as sim:
        assert lists(sim, method) == expected


@pytest.mark.parametrize("method", ["own fit", "saved model", "refitted model"])
def test_an_own_model_leaves_the_log_repeatable_and_is_fitted_only_when_due(method):
    with in_use(method) as sim, in_use(method) as again:
        assert log_of(sim) == log_of(again)
        fits = len(sim.messages(kind="Tick", text="fit"))
        sim.advance(hours=5)
        assert len(sim.messages(kind="Tick", text="fit")) == fits > 0
        assert sim.explain("ana", "hotel", "h1", "tdcdcars").terms


@pytest.mark.parametrize(("model", "fits_again"), [(ItemMeans, 0), (ItemMeansInPandas, 1)])
def test_a_model_is_saved_as_plain_values_or_else_fitted_again(model, fits_again):
    fits = []

    class Counted(model):
        def fit(self, ratings):
            fits.append(len(ratings))
            super().fit(ratings)

    register(from_model("counted", Counted))
    in_use("counted", "world.db").close()
    register(from_model("counted", Counted))  # as a new process would
    with Simulation("world.db") as sim:
        expected = case("ratings").query("item == 'r1'")["rating"].mean()
        assert sim.estimate("ana", "restaurant", "r1", "counted") == (pytest.approx(expected), True)
    assert fits == [len(case("ratings"))] * (1 + fits_again)


def test_a_model_that_cannot_tell_or_miscounts(sim):
    class Unsure(ItemMeans):
        def score(self, user, domain, items):
            return np.full(len(items) + (user == "ben"), np.nan)

    register(from_model("unsure", Unsure))
    assert sim.estimate("ana", "hotel", "h1", "unsure")[1] is False
    with pytest.raises(InputError, match="score stage must return an array of shape"):
        sim.estimate("ben", "hotel", "h1", "unsure")
    with pytest.raises(InputError, match="fit and score"):
        from_model("x", dict)


@dataclass
class Weights:
    """It has the name of one of tourtrust's records."""

    means: dict


class WithANamesake(ItemMeans):
    def fit(self, ratings):
        super().fit(ratings)
        self.weights = Weights(self.means)


class WithNumpyScalars(ItemMeans):
    def fit(self, ratings):
        super().fit(ratings)
        self.mean = ratings["rating"].mean()

    def score(self, user, domain, items):
        return np.array(super().score(user, domain, items)) + 0 * self.mean.round(1)


class WithOddValues(ItemMeans):
    def fit(self, ratings):
        super().fit(ratings)
        self.odd = np.datetime64("2025-01-01"), {1, "a"}


class ThatCachesAndSorts(ItemMeans):
    def fit(self, ratings):
        super().fit(ratings)
        self.cache = {}

    def score(self, user, domain, items):
        self.cache[user] = pd.Series(super().score(user, domain, items), items).sort_values()
        return self.cache[user]


class ThatIsADict(dict):
    def fit(self, ratings):
        self.update(ratings.groupby(["domain", "item"])["rating"].mean().to_dict())
        self.fitted = True

    def score(self, user, domain, items):
        return {item: self[domain, item] for item in sorted(items, reverse=True)}


@pytest.mark.parametrize(
    "model", [WithANamesake, WithNumpyScalars, WithOddValues, ThatCachesAndSorts, ThatIsADict]
)
def test_however_a_model_keeps_its_state_it_gives_the_same_lists(model):
    register(from_model("mine", model))
    with in_use("saved model") as plain, in_use("mine", "world.db") as sim:
        expected = lists(plain, "saved model")
        assert lists(sim, "mine") == expected
        with sim.fork() as fork:
            assert lists(fork, "mine") == expected
    with Simulation("world.db") as sim:
        assert lists(sim, "mine") == expected


def test_answers_off_the_log_follow_an_edit_to_the_models_file(db):
    script = (
        "from tourtrust.methods import from_model, register\n"
        "GUESS = {}\n"
        "class Flat:\n"
        "    def fit(self, ratings): self.guess = GUESS\n"
        "    def score(self, user, domain, items): return [self.guess] * len(items)\n"
        "register(from_model('flat', Flat))\n"
    )
    for guess in (2, 4.5):
        Path("flat.py").write_text(script.format(guess))
        load_module(Path("flat.py"))
        with Simulation(db) as sim:
            assert sim.predict(case("ratings")[KEY], "flat")["prediction"].eq(guess).all()
            assert sim.recommend("ana", "hotel", method="flat")[0].prediction == guess


def test_a_stage_that_writes_to_what_it_is_given_spoils_no_other_method():
    adaptive = METHODS["adaptive"]

    def sorting_fit(training, flagged, users, settings):
        users.ids.sort(reverse=True)
        for part in training.values():
            part.item_rank[:] = 0

    def doubling_weigh(evidence, settings):
        evidence.model.blend[:] *= 2
        return adaptive.weigh(evidence, settings)

    register(METHODS["cf"].variant("sorting", fit=sorting_fit))
    register(adaptive.variant("doubling", weigh=doubling_weigh))
    with example(method="adaptive") as sim:
        before = sim.users, lists(sim, "adaptive")
        assert lists(sim, "doubling") != before[1]
        lists(sim, "sorting")
        assert (sim.users, lists(sim, "adaptive")) == before
