"""A method of one's own that fails spoils only itself."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import KEY, case, cli, example, ok
from tourtrust.methods import METHODS, Weights, method_named, register
from tourtrust.methods.paper.prediction import weigh
from tourtrust.methods.paper.trust import direct_trust
from tourtrust.scenarios import InputError, NoAnswer, Simulation

pytestmark = pytest.mark.filterwarnings("ignore::tourtrust.scenarios.AgentWarning")


def raises(*_):
    raise ValueError("a slip")


def overwrites_ratings(overlap, settings):
    overlap.domain.ratings.by_user.value[:] = 1


def overwrites_sums(overlap, settings):
    overlap.sums[:] = 1
    return overlap.count


def overwrites_webs(overlap, web, webs, distrusted, settings):
    webs.value[:] = 0


def overwrites_reputation(evidence, settings):
    hood = weigh(evidence, settings)
    evidence.reputation.values[:] = hood.stand_ins[:] = 0
    return hood


FAULTS = {
    **{
        stage: {stage: raises} for stage in ("trust", "distrust", "web", "refresh", "screen", "fit")
    },
    **{stage: {stage: raises} for stage in ("similarity", "weigh", "predict", "explain")},
    "short": {"trust": lambda *_: np.ones(99)},
    "stranger": {"trust": lambda *_: Weights(np.array([10**9]), np.ones(1))},
    "no graphs": {"refresh": lambda *_: None},
    "ratings": {"trust": overwrites_ratings},
    "sums": {"similarity": overwrites_sums},
    "webs": {"propagation": overwrites_webs},
    "reputation": {"weigh": overwrites_reputation},
}


def ask(sim, method):
    try:
        return sim.recommend("ana", "hotel", method=method)
    except NoAnswer:
        return None


def stock_answers(sim):
    lists = [sim.recommend(user, "hotel", method="tdcdcars") for user in ("ana", "newcomer")]
    pairs = case("predictions")[KEY][:200]
    predictions = [sim.predict(pairs, m)["prediction"].tolist() for m in ("tdcdcars", "adaptive")]
    return [(a.items, a.missing) for a in lists], predictions, len(sim.trust_edges("hotel"))


def life(sim):
    answers = [stock_answers(sim)]
    for item in ("h1", "h2", "h3"):
        sim.rate("ben", "hotel", item, 2)
    sim.advance(days=3)
    return [*answers, stock_answers(sim)]


@pytest.fixture(scope="module")
def unspoilt():
    return life(example(method="adaptive"))


@pytest.mark.parametrize("fault", FAULTS)
def test_the_stock_methods_answer_as_if_it_had_never_been_asked(unspoilt, fault):
    register(method_named("tdcdcars").variant("faulty", **FAULTS[fault]))
    sim = example(method="adaptive")
    ask(sim, "faulty")
    assert life(sim) == unspoilt
    assert len(sim.messages()) < 600  # it is not tried again every hour


def fails_for_ben(overlap, settings):
    if overlap.user == overlap.domain.users.find("ben") and overlap.domain.name == "shopping":
        raise ValueError("a slip")
    return direct_trust(overlap, settings)


@pytest.mark.parametrize(
    ("base", "stage", "domain", "why"),
    [
        ("tdcdcars", {"trust": fails_for_ben}, "shopping", "refresh of faulty: it failed.*a slip"),
        ("tdcdcars", {"trust": fails_for_ben}, "hotel", "refresh of faulty: .* in shopping"),
        ("adaptive", {"fit": raises}, "hotel", "fit of faulty: it failed.*a slip"),
        ("adaptive", {"screen": raises}, "hotel", "screening of faulty: it failed.*a slip"),
    ],
)
def test_an_answer_that_rests_on_failed_work_says_so_until_it_is_mended(
    sim, base, stage, domain, why
):
    register(method_named(base).variant("faulty", **stage))
    assert re.search(why, sim.recommend("ana", domain, method="faulty").notes[0])
    with pytest.raises(NoAnswer, match="faulty cannot answer without the last"):
        sim.predict(case("predictions")[KEY], "faulty")
    mended = {name: getattr(method_named(base), name) for name in stage}
    register(
        method_named(base).variant("faulty", predict=lambda *a: METHODS[base].predict(*a), **mended)
    )
    ours, stock = (sim.recommend("ana", domain, method=method) for method in ("faulty", base))
    assert not ours.missing
    assert [pick.prediction for pick in ours] == pytest.approx([pick.prediction for pick in stock])


SCRIPT = """
from tourtrust.methods import method_named, register
register(method_named("tdcdcars").variant("mine", trust=lambda o, s: o.count / (o.count + 0.1)))
"""


def test_stock_methods_need_no_script_and_the_scripts_method_comes_back_fresh(db):
    Path("mine.py").write_text(SCRIPT)
    asking = "recommend", "ana", "--domain", "hotel", "--db", db
    ok(*asking, "--script", "mine.py", "--method", "mine")
    ok("refresh", "--db", db, "--script", "mine.py", "--set", "method=mine")
    del METHODS["mine"]
    assert "by cf" in ok(*asking, "--method", "cf", "--set", "neighbours=3")
    assert "--script" in cli(*asking).err
    ok("rate", "ben", "hotel", "new", 5, "--db", db)
    ok("rate", "chen", "hotel", "new", 5, "--db", db)
    ok("refresh", "--db", db)
    ok(*asking, "--script", "mine.py")
    with Simulation(db) as sim, Simulation(settings={"method": "mine"}) as fresh:
        fresh.import_ratings(sim.ratings())
        assert sim.trust_edges("hotel", "mine").equals(fresh.trust_edges("hotel", "mine"))
        assert sim.messages(failures=True).empty


def test_a_method_cannot_put_its_results_in_a_stock_methods_place():
    with pytest.raises(InputError, match="own methods"):
        register(method_named("tdcdcars").variant("paper", refresh=raises))
    with pytest.raises(InputError, match="periodic stages of its own"):
        stock = method_named("tdcdcars")
        register(replace(stock, name="mine", periodic=replace(stock.periodic, refresh=raises)))


def interrupted(*_):
    raise KeyboardInterrupt


def test_a_query_that_is_cut_short_takes_no_rating_with_it_and_is_never_replayed(db, monkeypatch):
    monkeypatch.setattr("tourtrust.storage.repository._MOST_CELLS", 40)
    register(method_named("cf").variant("endless", predict=interrupted))
    with Simulation(db) as sim, sim.batch():
        sim.ratings()
        sim.rate("ana", "hotel", "new", 2)
        with pytest.raises(KeyboardInterrupt):
            sim.recommend("ana", "hotel", method="endless")
        assert sim.world.domain("hotel").rating("ana", "new") == 2
        assert sim.messages(kind="Recommend").empty
