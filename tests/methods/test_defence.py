"""The defence as users and operators meet it, and each agent's part in an answer. All simulated."""

import numpy as np
import pandas as pd
import pytest
from helpers import csv, ok, refused
from simulated import PROBES, RATINGS, STRANGERS, TARGET, dense
from tourtrust.common.errors import NoAnswer
from tourtrust.inspector import Debugger
from tourtrust.scenarios import Simulation

GUESTS = [f"guest{n}" for n in range(300)]
MEANS = RATINGS.groupby("item")["rating"].agg(["mean", "size"])
GOOD = MEANS.query("size < 45")["mean"].idxmax()


def crowd(users, item, marks):
    return pd.DataFrame({"user": users, "domain": "d", "item": item, "rating": marks})


def town(*added, ratings=RATINGS, db=None, **settings):
    sim = Simulation(db, settings=settings)
    sim.import_ratings(pd.concat([ratings, *added]))
    return sim


def predicted(sim, item):
    return sim.predict(PROBES.assign(item=item))["prediction"].mean()


@pytest.fixture(scope="module")
def clean():
    return town()


def test_first_timers_warnings_and_unopposed_praise_count():
    awful = crowd(GUESTS[:32], "awful", [1] * 25 + [2, 2, 3, 3, 5, 5, 5])
    loved = crowd(GUESTS[40:64], "loved", 5)
    sim = town(awful, loved)
    assert predicted(sim, "awful") < 2.3 and predicted(sim, "loved") > 4.3
    assert sim.suspects()["score"].max() < 0.5


def test_a_warning_counts_against_a_good_name_and_marks_the_place_contested(clean):
    sim = town(crowd(GUESTS[:40], GOOD, 1))
    assert predicted(sim, GOOD) < predicted(clean, GOOD) - 1
    pick = sim.recommend(STRANGERS[0], "d", items=[GOOD])[0]
    assert pick.contested and pick.why.startswith("contested")
    assert not any(pick.contested for pick in clean.recommend(STRANGERS[0], "d", 200))


def with_one_more_rating(guests, domain):
    others = RATINGS[RATINGS["item"] != GOOD].sample(len(guests), random_state=0)
    return others.assign(user=guests, domain=domain)


@pytest.mark.parametrize("defence", [True, False])
@pytest.mark.parametrize("domain", ["d", "e"])
def test_a_warning_still_counts_if_the_guests_have_rated_one_more_place(clean, domain, defence):
    guests = GUESTS[:30]
    sim = town(crowd(guests, GOOD, 1), with_one_more_rating(guests, domain), defence=defence)
    assert predicted(sim, GOOD) < predicted(clean, GOOD) - 0.8
    assert sim.suspects()["score"].max() < 0.5


@pytest.mark.parametrize("marks", [[1], [3, 4, 4]], ids=str)
def test_a_few_raters_cannot_sink_a_loved_new_place_or_get_its_guests_flagged(marks):
    sim = town(crowd(GUESTS[:24], "loved", 5), crowd(STRANGERS[-len(marks) :], "loved", marks))
    assert predicted(sim, "loved") > 3.7 and sim.suspects()["score"].max() < 0.5


def test_a_banned_accounts_visits_do_not_count(clean):
    sim = clean.fork()
    sim.import_visits(crowd(GUESTS, TARGET, 1).drop(columns="rating"))
    sim.ban(*GUESTS)
    answer = sim.recommend(None, "d", 200, aim="likely", anonymous=True)
    visitors = {pick.item: pick.neighbours for pick in answer}
    assert visitors[TARGET] == MEANS.loc[TARGET, "size"] and answer[0].item != TARGET


def test_a_tour_groups_other_ratings_keep_counting(clean):
    tour = RATINGS["user"].value_counts().index[20:30]
    sim = town(crowd(tour, "inn", 5), crowd(tour, "lodge", 5))
    theirs = RATINGS.loc[RATINGS["user"].isin(tour), "item"].unique()
    voters = (one.recommend(None, "d", items=theirs, anonymous=True) for one in (sim, clean))
    after, before = ({pick.item: pick.neighbours for pick in answer} for answer in voters)
    assert after == before and predicted(sim, "inn") > 4
    assert sim.suspects()["score"].max() < 0.5


@pytest.mark.parametrize("marks", [[1, 2, 3, 4, 5], [0, 0, 1, 1, 2], [0, 0, 0, 1, 1]], ids=str)
def test_a_push_is_held_on_any_scale_before_and_after_a_refresh(marks):
    ratings = RATINGS.assign(rating=np.take(marks, RATINGS["rating"].astype(int) - 1))
    scale = marks[0], marks[-1]
    sim, open_ = (town(ratings=ratings, scale=scale, defence=on) for on in (True, False))
    before = predicted(sim, TARGET)
    sim.recommend(STRANGERS[0], "d", aim="likely")
    for one in (sim, open_):
        with one.batch():
            for guest in GUESTS[:150]:
                one.join(guest)
                one.rate(guest, "d", TARGET, marks[-1])
    for _ in ("before", "after"):
        assert predicted(sim, TARGET) - before < (predicted(open_, TARGET) - before) / 4
        for aim in ("best", "spread", "likely"):
            assert (sim.recommend_many(PROBES, aim=aim)["item"] == TARGET).mean() < 0.05
        sim.refresh()
        open_.refresh()


def test_a_crowd_does_not_silence_honest_raters_whose_records_are_like_its_own():
    by_activity = RATINGS["user"].value_counts().index
    heavy, light = by_activity[:2], by_activity[-80:]
    honest = crowd([*heavy, *light[::10]], "bad", 1)
    pushed = town(honest, crowd(light.difference(light[::10]), "bad", 5))
    assert predicted(pushed, "bad") < predicted(town(honest), "bad") + 0.5


def test_someone_whom_a_user_distrusts_has_no_say_in_the_items_bias(clean):
    foe, (user, other) = RATINGS["user"].value_counts().index[0], STRANGERS[:2]
    found = []
    for mark in (1, 5):
        sim = clean.fork()
        sim.distrust(user, foe)
        sim.rate(foe, "d", "new", mark)
        found.append([sim.estimate(one, "d", "new")[0] for one in (user, other)])
    assert found[0][0] == pytest.approx(found[1][0]) and found[1][1] > found[0][1] + 0.2


def test_an_operator_can_ban_clear_undo_and_turn_the_defence_off(clean):
    fans = GUESTS[:60]
    with town(crowd(fans, TARGET, 5), db="a.db") as sim:
        held, honest = predicted(sim, TARGET), predicted(clean, TARGET)
        sim.clear(*fans)
        assert predicted(sim, TARGET) > held + 1
        assert not sim.explain(STRANGERS[0], "d", TARGET).contested
        assert set(sim.suspects().set_index("user").loc[fans, "score"]) == {0}
        sim.withdraw_ruling(*fans)
        assert predicted(sim, TARGET) == pytest.approx(held)
        sim.configure(defence=False)
        assert predicted(sim, TARGET) > held + 1
        sim.ban(*fans)  # which holds with the defence off
        assert predicted(sim, TARGET) == pytest.approx(honest, abs=0.05)
        assert len(sim.ratings()) == len(RATINGS) + len(fans)
        banned = predicted(sim, TARGET)
    with Simulation("a.db") as sim:
        assert predicted(sim, TARGET) == banned
    with Debugger("a.db") as debugger:
        while debugger.message:  # a replay that departed from the record would raise
            debugger.step()


def test_the_commands_for_rulings():
    town(db="a.db").close()
    db = "--db", "a.db"
    assert "no user 'nobody'" in refused("ban", "1", "nobody", *db)
    assert ok("ban", "1", "2", *db) == "Banned: 1, 2.\n"
    ok("clear", "3", *db)
    reasons = csv(ok("suspects", *db)).set_index("user")["reason"]
    assert list(reasons[["1", "3"]]) == ["banned by the operator", "cleared by the operator"]
    ok("ban", "1", "--undo", *db)
    assert list(csv(ok("suspects", *db)).query("score == 1")["user"]) == ["2"]


# Each agent's reply matters


@pytest.fixture(scope="module")
def two():
    """Two sub-domains with the same tastes, a push by first-timers, and a banned account."""
    ratings = dense(items=160)
    ratings["domain"] = np.where(ratings["item"].astype(int) % 2, "d", "e")
    sim = town(crowd(GUESTS[:60], "1", 5), crowd(["liar"], "3", 1), ratings=ratings)
    sim.ban("liar")
    return sim, ratings["user"].value_counts().index[30]


def view(sim, user):
    answer = sim.recommend(user, "d", items=[str(n) for n in range(1, 40, 2)])
    terms = sim.explain(user, "d", "5", conversation=answer.conversation).terms
    similar = {domain for term in terms for domain in term.similarities or ()}
    return answer, {pick.item: pick for pick in answer}, similar


@pytest.mark.parametrize("agent", ["local@d", "remote@e", "correlation@d", "trust@d", "distrust@d"])
def test_without_an_agents_reply_the_answer_changes_as_documented(two, agent):
    sim, user = two[0].fork(), two[1]
    _, whole, similar = view(sim, user)
    sim.drop(sender=agent, receiver="overall@d")
    answer, without, still_similar = view(sim, user)
    assert list(answer.missing) == [agent] and similar == {"d", "e"}
    assert any(abs(without[item].prediction - whole[item].prediction) > 1e-3 for item in whole)
    if agent == "local@d":
        assert still_similar == {"e"}
    elif agent in ("remote@e", "correlation@d"):
        assert still_similar == {"d"}
    elif agent == "trust@d":
        assert whole["1"].contested and not without["1"].contested
        assert without["1"].prediction > whole["1"].prediction + 0.2
    else:
        assert without["3"].neighbours == whole["3"].neighbours + 1


@pytest.mark.parametrize("route", [{"sender": "user:*"}, {"sender": "overall@d"}], ids=str)
def test_without_the_user_or_overall_agent_there_is_no_answer(two, route):
    sim = two[0].fork()
    sim.drop(**route)
    with pytest.raises(NoAnswer, match="overall@d"):
        sim.recommend(two[1], "d")


def test_trust_that_was_earned_elsewhere_counts_here():
    elsewhere = RATINGS.assign(domain="e", user="e" + RATINGS["user"])
    sim = town(elsewhere, crowd(["e0", "newcomer"], "0", 4))
    known = sim.agent("trust@d").records["adaptive"].trust
    assert {"e0", "newcomer"} & set(sim.world.users.named(known.users)) == {"e0"}
