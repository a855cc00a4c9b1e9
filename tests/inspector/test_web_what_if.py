"""The questions of the what-if view, put as the replay process puts them."""

import json
import sys
from pathlib import Path

import pytest
from helpers import example
from tourtrust.common.errors import InputError
from tourtrust.inspector import Debugger
from tourtrust.inspector.debugger import debugger as debugger_module
from tourtrust.inspector.debugger.prompt import Prompt
from tourtrust.inspector.web import scenes, what_if
from tourtrust.inspector.web.asking import ask_in_json
from tourtrust.inspector.web.fork import Fork
from tourtrust.scenarios import Simulation, run_scenario
from tourtrust.storage.log import Log
from tourtrust.storage.repository import Repository

DROP = {"do": "drop"}
SET = {"do": "set", "name": "neighbours", "value": "1"}
RATE = {"do": "rate", "user": "ana", "domain": "hotel", "item": "palace", "rating": "1"}


class Page:
    def __init__(self, db):
        self.db, self.left = Path(db), False
        self.fork = Fork(self.db, [], [], lambda: self.left)

    def ask(self, name, changes=(), step=0, **more):
        body = json.dumps({"changes": changes, "step": step, **more}).encode()
        try:
            return ask_in_json(what_if.QUESTIONS, name, self.fork, body)
        finally:
            self.fork.rest()

    def first(self, kind, user="ana"):
        with Repository.read(self.db) as repository:
            log = Log(repository)
            return next(log.rows(log.where(kind=kind, user=user))).seq

    def recorded(self, step=None):
        with Repository.read(self.db) as repository:
            return scenes.recorded(Log(repository), step)


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    db = tmp_path_factory.mktemp("what-if") / "class.db"
    run_scenario("classroom", db, settings={"method": "tdcdcars"}).sim.close()
    before, page = db.read_bytes(), Page(db)
    yield page
    page.fork.forget()
    assert db.read_bytes() == before


def figures(listed):
    return [(pick["item"], pick["prediction"]) for pick in listed["items"]]


def at_the_prompt(db, commands, capsys):
    with Debugger(db) as debugger:
        prompt = Prompt(debugger)
        for command in commands:
            prompt.obey(command)
        assert "***" not in capsys.readouterr().out
        return debugger.answer().to_dict()


def altering(**fields):
    return {"do": "alter", "fields": fields}


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("WhoIsTrusted", [DROP]),
        ("Trusted", [altering(propagated={"entries": {"chen": None, "eli": 0.9}})]),
        ("Trusted", [altering(direct={"clear": True}), DROP | {"step": 1}]),
        ("Recommend", [altering(n=2, context={"entries": {"budget": "90000"}})]),
        ("Recommend", [altering(method="cf")]),
        ("Trusted", [RATE]),
        ("Recommended", [RATE | {"item": "fort", "rating": None}, {"do": "refresh"}]),
        ("Similar", [SET, RATE | {"step": 3}]),
    ],
)
def test_before_and_after_are_the_terminal_debuggers(page, capsys, kind, changes):
    changes = [changes[0] | {"step": page.first(kind)}, *changes[1:]]
    scene = page.ask("scene", changes)
    opening, *commands = scene["commands"]
    assert opening == f"tourtrust debug --db {page.db}"
    before = at_the_prompt(page.db, [f"goto {page.first('Recommend')}", "next"], capsys)
    after = at_the_prompt(page.db, commands, capsys)
    assert figures(scene["before"]) == figures(before)
    assert scene["after"]["items"] == after["items"]
    assert figures(before) != figures(after) and not scene["departs"]


def test_a_list_that_the_code_alone_would_move_says_so(page, change_code):
    changes = [RATE | {"step": page.first("Recommend")}]
    page.fork.forget()
    change_code()
    assert page.ask("scene", changes)["departs"]
    page.fork.forget()


def test_a_tourist_gets_the_list_that_a_real_one_would(page, capsys):
    user, ratings = "a tourist", {"fort": "5", "haveli": "1", "inn": "4"}
    end = page.recorded(10**9)["seq"] + 1
    changes = [
        {"do": "join", "step": end, "user": user},
        {"do": "ask", "user": user, "domain": "hotel", "options": {"near": "28.6,77.2"}},
        *(RATE | {"user": user, "item": item, "rating": r} for item, r in ratings.items()),
    ]
    scene = page.ask("scene", changes)
    assert scene["after"]["items"] == at_the_prompt(page.db, scene["commands"][1:], capsys)["items"]
    Path("real.db").write_bytes(page.db.read_bytes())
    with Simulation("real.db") as sim:
        sim.join(user)
        newcomer = sim.recommend(user, "hotel", near=(28.6, 77.2)).to_dict()
        for item, rating in ratings.items():
            sim.rate(user, "hotel", item, rating)
        rated = sim.recommend(user, "hotel", near=(28.6, 77.2)).to_dict()
    assert figures(scene["before"]) == figures(newcomer)
    assert figures(scene["after"]) == figures(rated) != figures(newcomer)
    offered = page.ask("places", changes, domain="hotel", user=user, text="HAV")["places"]
    assert [(place["item"], place["own"]) for place in offered] == [("haveli", 1)]
    assert "already rated" in page.ask("explanation", changes, item="fort")["verdict"]


@pytest.mark.parametrize("start", ["Trusted", None])
def test_at_the_prompt_a_newcomer_may_rate_before_asking(page, capsys, start):
    start = f"goto {page.first(start)}" if start else "continue"
    with Debugger(page.db) as debugger:
        prompt = Prompt(debugger)
        for command in (start, "join me", "rate me hotel fort 5", "rate me hotel inn 1"):
            prompt.obey(command)
        for command in ("ask me hotel cf n=20", "next", "save fork.db"):
            prompt.obey(command)
        assert "***" not in capsys.readouterr().out
        assert (debugger.answer().n, debugger.answer().removed["already rated"]) == (20, 2)
        prompt.obey("ask me hotel user=ana")
        assert "no option 'user'" in capsys.readouterr().out
    with Simulation("fork.db", read_only=True) as sim:
        assert sim.ratings().query("user == 'me'")["rating"].tolist() == [5, 1]


def test_the_kept_fork_is_only_a_cache(page):
    one = [DROP | {"step": page.first("Trusted")}]
    two, other = [*one, SET], [RATE | {"step": page.first("Recommend")}]
    seen = {}
    for changes in (two, one, other, one, two, other):
        scene = page.ask("scene", changes)
        assert seen.setdefault(str(changes), scene) == scene
    assert [change["holds"] for change in seen[str(two)]["changes"]] == [False, True]
    unchanged, recorded = page.ask("scene", step=one[0]["step"]), page.recorded(one[0]["step"])
    assert (unchanged["talk"], unchanged["after"]) == (recorded["talk"], recorded["after"])


@pytest.mark.skipif(sys.platform == "win32", reason="replaces a file that is open")
def test_another_run_of_the_same_length_gets_a_fork_of_its_own():
    for db, neighbours in (("a.db", 30), ("b.db", 1)):
        with example(db) as sim:
            sim.configure(neighbours=neighbours)
            sim.recommend("ana", "hotel", method="cf")
    page = Page("a.db")
    step = page.first("Recommend")
    first = figures(page.ask("scene", step=step)["after"])
    Path("b.db").replace("a.db")
    for helper in Path().glob("a.db-*"):
        helper.unlink()
    assert figures(page.ask("scene", step=step)["after"]) == figures(page.recorded()["after"])
    assert figures(page.recorded()["after"]) != first
    page.fork.forget()


def test_a_dropped_list_reaches_nobody(page):
    scene = page.ask("scene", [DROP | {"step": page.first("Recommended")}], -1)
    assert scene["after"] is None and scene["before"]["items"]


def test_a_breakpoint_is_met_forwards_and_backwards(page):
    trusted, asked = page.first("Trusted"), page.first("WhoIsTrusted")
    assert page.ask("seek", step=1, kind="Trusted", user="ana") == trusted
    changes = [altering(direct={"clear": True}) | {"step": trusted}]
    back = page.ask("seek", changes, agent="trust@hotel", kind="WhoIsTrusted", backwards=True)
    assert back == asked - trusted
    with pytest.raises(InputError, match="No earlier message matches kind=Trusted"):
        page.ask("seek", step=asked, kind="Trusted", backwards=True)
    with pytest.raises(InputError, match="Did you mean 'ana'"):
        page.ask("seek", step=1, user="anna")


CODE = "__import__('pathlib').Path('ran').touch()"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (RATE | {"rating": "9"}, "The rating '9'"),
        (RATE | {"rating": CODE}, "The rating"),
        (RATE | {"item": "palce"}, "Did you mean 'palace'"),
        (SET | {"value": CODE}, "The setting neighbours cannot be"),
        (SET | {"name": "self"}, "no setting 'self'"),
        ({"do": "join", "user": "ana"}, "already a user 'ana'"),
        ({"do": "ask", "user": "ana", "domain": "hotel", "method": "mine.py"}, "no method"),
        ({"do": "ask", "user": "ana", "domain": "hotel", "options": {"near": "x"}}, "position"),
        (altering(direct=CODE), "direct takes changes to its entries"),
        (altering(direct={"entries": {"ben": CODE}}), "takes a number"),
        (altering(direct={"entries": {"nobody": 1}}), "no user 'nobody'"),
        (altering(user=CODE), "no user"),
        (altering(records=1), "The page cannot alter records"),
        (altering(__class__=1), "no field '__class__'"),
        (DROP | {"step": 10**6}, "There is no message"),
        (DROP | {"when": CODE}, "cannot be read at changes › 2 › drop › when"),
        ({"do": "save", "db": "ran"}, "cannot be read at changes › 2"),
    ],
)
def test_a_bad_change_names_its_cause_runs_nothing_and_loses_nothing(page, change, cause):
    Path("mine.py").write_text(CODE)
    good = [altering(propagated={"clear": True}) | {"step": page.first("Trusted")}]
    before = page.ask("scene", good)
    with pytest.raises(InputError) as refusal:
        page.ask("scene", [*good, change])
    assert cause in str(refusal.value)
    assert page.ask("scene", good) == before
    assert not Path("ran").exists()


def test_no_condition_or_protected_message_can_be_reached(page):
    with pytest.raises(InputError, match="cannot be read at when"):
        page.ask("seek", step=1, when=CODE)
    with pytest.raises(InputError, match="always arrive"):
        page.ask("fields", step=page.first("Rated"))
    with pytest.raises(InputError, match="no question 'evaluate'"):
        page.ask("evaluate")


def test_a_name_cannot_add_a_line_to_the_commands(page):
    commands = page.ask("scene", [{"do": "join", "step": 5, "user": f"x\np {CODE}"}])["commands"]
    assert CODE[:10] in commands[2] and "\n" not in "".join(commands)


def test_a_question_that_was_given_up_leaves_no_half_made_change(page):
    changes = [SET | {"step": page.first("Recommend")}]
    whole = page.ask("scene", changes)
    page.ask("scene", step=changes[0]["step"])
    page.left = True
    with pytest.raises(InputError, match="given up"):
        page.ask("scene", changes)
    page.left = False
    assert page.ask("scene", changes) == whole


def test_a_run_without_messages_says_why():
    Simulation("empty.db").close()
    Simulation("quiet.db", log=False).close()
    assert Page("empty.db").recorded() == {"talk": None}
    for question in (Page("quiet.db").recorded, lambda: Page("quiet.db").ask("choices", step=1)):
        with pytest.raises(InputError, match="log=False"):
            question()


def test_the_forms_offer_the_user_in_hand_unless_they_have_not_joined():
    with example("w.db") as sim:
        sim.recommend("ana", "hotel")
        sim.recommend("guest", "hotel", anonymous=True)
    page = Page("w.db")
    steps = [page.first("Recommend", user) for user in ("ana", "guest")]
    assert [page.ask("choices", step=step)["user"] for step in steps] == ["ana", None]


def test_an_address_lasts_on_the_real_clock_and_an_erasure_is_named(monkeypatch):
    with example("w.db") as sim:
        old = sim.recommend("ana", "hotel").conversation
        sim.configure(clock="real")
        now = sim.system.platform.now
    page = Page("w.db")
    changes = [
        {"do": "join", "step": page.recorded(10**9)["seq"] + 1, "user": "me"},
        RATE | {"user": "ben", "item": page.recorded()["after"]["items"][0]["item"]},
        {"do": "ask", "user": "me", "domain": "hotel", "method": "tdcdcars"},
        DROP | {"step": 1},
    ]
    found = []
    for later in (now, now + 3 * 3600_000):
        monkeypatch.setattr(debugger_module, "real_time", lambda later=later: later)
        page.fork.forget()
        found.append(page.ask("scene", changes))
    assert found[0]["origin"] < found[1]["origin"]
    assert found[0]["changes"] == found[1]["changes"]

    request = page.first("Recommend")
    page.fork.forget()
    with Simulation("w.db") as sim:
        sim.erase("ben")
    with pytest.raises(InputError, match=f"Message {request} cannot be replayed.*erased"):
        page.ask("scene", [DROP | {"step": request}])
    page.fork.forget()
    with Debugger("w.db") as debugger, pytest.raises(InputError, match="erased"):
        debugger.first_of(old)
