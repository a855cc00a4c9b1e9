"""The debugger and `explain --other` show the method in hand, and say which it is."""

import json
import re
from itertools import permutations

import pytest
from helpers import example, ok, world
from tourtrust.inspector import Debugger
from tourtrust.inspector.web import replayed
from tourtrust.methods.registry import METHODS, TDCDCARS, register


def test_pair_follows_the_method_of_a_new_query(classroom):
    query = "--user", "ana", "--domain", "hotel", "--method", "tdr"
    typed = "next\nhood\npair ana ben hotel\npair ana ben hotel tdcdcars\n"
    *_, hood, pair, named = ok("debug", classroom, *query, stdin=typed).split("(tourtrust) ")
    assert re.search(r"^ben .* 0\.41 *$", hood, re.MULTILINE)
    assert "ana and ben in hotel, by tdr" in pair and "0.900" not in pair
    # Two shared hotels of four, and both have a mean of 3.5: δ = 1 − 1/5.5.
    assert "β = 2 / (2 + 4 − 2) = 0.500" in pair
    assert "D = 0.500 × (0.818 + 0.818) / 2 = 0.409" in pair
    assert "Weight in TDR's eq. 7: 0.409" in pair
    assert "by tdcdcars" in named and "Weight in eq. 10: 0.900" in named


@pytest.mark.parametrize("method", [*METHODS, "mine"])
def test_pair_agrees_with_the_neighbourhood(sim, method):
    register(TDCDCARS.variant("mine", trust=lambda overlap, _: overlap.count / 4))
    sim.trust("ana", "chen")
    sim.distrust("ben", "ana")
    with Debugger(sim, at_end=True) as debugger:
        for user in ("ana", "ben"):
            debugger.ask(user, "hotel", method=method)
            debugger.next()
            asked_nobody = len(debugger.conversation()) == 2
            final = {} if asked_nobody else debugger.neighbourhood()["final"].dropna()
            for other in set(sim.users) - {user}:
                pair = debugger.sim.explain_pair(user, "hotel", other)
                assert pair.method == method and pair.lines[0].endswith(f"by {method}")
                assert debugger.pair(user, other, "hotel") == pair
                assert "nan" not in repr(pair).split()
                if not asked_nobody:
                    assert pair.values["weight"] == pytest.approx(final.get(other, 0))
            debugger.step()


def test_a_stage_of_ones_own_shows_its_value_and_not_the_papers_equation():
    register(TDCDCARS.variant("mine", trust=lambda overlap, _: overlap.count * 0 + 0.75))
    with world("a x 5, a y 1, b x 4, b y 2") as sim:
        shown = repr(sim.explain_pair("a", "d", "b", "mine"))
    assert "Direct trust: 0.750" in shown and "Eq. 6" not in shown and "Eq. 1" in shown


def test_a_method_shows_no_stage_that_it_lacks(sim):
    for user, other in permutations(["ana", "ben", "chen"], 2):
        shown = repr(sim.explain_pair(user, "hotel", other, "cf"))
        assert not re.search(r"Eq\. [4569]|restaurant", shown)
        shown = repr(sim.explain_pair(user, "hotel", other, "adaptive"))
        assert "Similarity in hotel" in shown and "Eq. " not in shown


def test_pair_tells_of_an_altered_reply(classroom):
    typed = "b Trusted\nc\nclear\nalter direct={'ben': 0.25}\nnext\npair ana ben hotel\n"
    assert "in this conversation, the weight is 0.250" in ok("debug", classroom, stdin=typed)


@pytest.mark.parametrize(("own", "shown"), [("tdr", "tdr"), ("adaptive", "tdcdcars")])
def test_explain_other_takes_the_worlds_method_or_a_named_one(own, shown):
    example("w.db", method=own).close()
    command = "explain", "ana", "hotel", "--other", "ben", "--db", "w.db", "--json"
    assert json.loads(ok(*command))["method"] == shown
    assert json.loads(ok(*command, "--method", "adaptive"))["method"] == "adaptive"


@pytest.mark.parametrize(
    ("by", "shown"),
    [("tdr", "tdr"), ("adaptive", "adaptive"), ("cf", "tdcdcars"), (None, "tdcdcars")],
)
def test_the_pages_web_of_trust_follows_the_list_that_led_to_it(db, by, shown):
    replay = replayed.Replay(db, [], lambda: False)
    with replay.log.repository:
        assert replayed.trust(replay, "ana", "hotel", by=by)["method"] == shown
        replay.forget()


def test_watch_and_ask_follow_the_method_in_hand(classroom):
    query = "--user", "ana", "--domain", "hotel", "--method", "tdr"
    typed = "watch trust ana ben hotel\nclear\nask ben hotel\n"
    out = ok("debug", classroom, *query, stdin=typed)
    assert "by tdr, ana's trust in ben in hotel, now 0.409091" in out
    assert "for ben by tdr" in out
