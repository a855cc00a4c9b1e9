import numpy as np
import pytest
from helpers import KEY, PAPER, case, example
from numpy.testing import assert_allclose

CHECKED = [*PAPER, "tdr"]
LIMITS = {"predictions": {}, "predictions-small-limits": {"neighbours": 3, "web_size": 2}}


def close(actual, expected):
    assert_allclose(np.asarray(actual, float), np.asarray(expected, float), atol=1e-6, rtol=0)


@pytest.mark.parametrize("method", CHECKED)
@pytest.mark.parametrize("name", LIMITS)
def test_predictions_in_bulk_and_through_the_agents(name, method):
    expected = case(name).query("method == @method")
    sim = example(**LIMITS[name])
    bulk = sim.predict(expected[KEY], method)
    close(bulk["prediction"], expected["prediction"])
    close(bulk["covered"], expected["covered"])
    for (user, domain), rows in expected.groupby(["user", "domain"]):
        listed = sim.recommend(user, domain, 100, method).to_frame().set_index("item")
        assert set(listed.index) == set(rows["item"])
        close(listed.loc[rows["item"], ["prediction", "covered"]], rows[["prediction", "covered"]])


@pytest.mark.parametrize("method", CHECKED)
def test_top_five(sim, method):
    expected = case("top-5").query("method == @method")
    bulk = sim.recommend_many(expected[["user", "domain"]].drop_duplicates(), 5, method)
    assert bulk["item"].tolist() == expected["item"].tolist()
    close(bulk["prediction"], expected["prediction"])
    for user, rows in expected.groupby("user"):
        assert [p.item for p in sim.recommend(user, "restaurant", 5, method)] == list(rows["item"])


def test_correlations_and_reputation(sim):
    close(sim.domain_correlation()["cor"], case("domain-correlation")["cor"])
    assert sim.reputation()["user"].tolist() == case("reputation")["user"].tolist()
    close(sim.reputation()["inter_domain_trust"], case("reputation")["inter_domain_trust"])


def test_pairs(sim):
    numbers = ["similarity", "overall_similarity", "direct_trust", "trusted_weight"]
    for (domain, user), rows in case("pairs").groupby(["domain", "user"]):
        found = sim.neighbours(user, domain).set_index("user").reindex(rows["other"])
        close(found[numbers], rows[numbers])
        close(found["distrusted"].eq(True), rows["distrusted"])


def test_pairs_as_the_messages_carry_them(sim):
    names = sim.world.users
    for (domain, user), rows in case("pairs").groupby(["domain", "user"]):
        sim.ask(user, domain)
        said = {
            (d.message.sender, type(d.message.content).__name__): d.message.content
            for d in iter(sim.step, None)
        }
        others = np.array([names.find(other) for other in rows["other"]], np.int32)
        trusted, distrusted = (
            said[f"trust@{domain}", "Trusted"],
            said[f"distrust@{domain}", "Distrusted"],
        )
        close(said[f"local@{domain}", "Similar"].similarity.of(others), rows["similarity"])
        close(
            np.fmax(trusted.direct.of(others), trusted.propagated.of(others)),
            rows["trusted_weight"],
        )
        close(
            np.fmax(distrusted.direct.of(others), distrusted.propagated.of(others)) > 0,
            rows["distrusted"],
        )
