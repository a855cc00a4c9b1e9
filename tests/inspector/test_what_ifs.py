"""`alter` and `inject` take what `p` prints, and a what-if that is refused changes nothing."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import example, ok
from hypothesis import given
from hypothesis import strategies as st
from tourtrust.agents import contents
from tourtrust.common.errors import InputError
from tourtrust.common.saving import pack
from tourtrust.inspector import Debugger
from tourtrust.inspector.debugger import literals
from tourtrust.inspector.debugger.editing import checked_content
from tourtrust.inspector.debugger.prompt import Prompt
from tourtrust.scenarios import Simulation
from tourtrust.simulation.timeline import Timeline
from tourtrust.storage.arrays import to_json


class Typist:
    def __init__(self, debugger):
        self.prompt = Prompt(debugger)

    def __call__(self, *lines):
        printed = []
        self.prompt.print = lambda *things, **_: printed.extend(map(str, things))
        for line in lines:
            self.prompt.obey(line)
        return "\n".join(printed)


def stored(content):
    return to_json(pack(content))


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """A run with nearly every kind of content."""
    file = tmp_path_factory.mktemp("varied") / "varied.db"
    with example(file, method="adaptive") as sim:
        sim.rate("ana", "hotel", "h3", 4, "rain")
        sim.advance(days=2)
        for method in ("adaptive", "tdcdcars", "tdr"):
            sim.recommend("ana", "hotel", 3, method, near=(28.6, 77.2), at="now", tags="rain")
        sim.recommend("newcomer", "hotel", items=["h1", "h2"])
        sim.suspend("trust@hotel")
        sim.recommend("ben", "hotel", method="tdcdcars")
    return file


@pytest.mark.parametrize("longest", [1000, 4])
def test_what_p_prints_gives_every_field_of_every_content_back(varied, monkeypatch, longest):
    monkeypatch.setattr(literals, "_LONGEST_ARRAY", longest)
    kinds = set()
    with Debugger(varied) as debugger:
        typed = Typist(debugger)
        while message := debugger.message:
            content = message.content
            fields = ", ".join(f"{name}={typed(f'p {name}')}" for name in vars(content))
            draft = typed.prompt._built(f"{type(content).__name__}({fields})", "")
            again = checked_content(draft, content, message.receiver, debugger.timeline)
            assert stored(again) == stored(content)
            kinds.add(type(content).__name__)
            debugger.step()
    assert {"Trusted", "Similar", "Recommended", "DomainWeights", "CentredRatings"} <= kinds
    assert len(kinds) >= 20


@given(st.integers(0, 10_000), st.integers(0, 10))
def test_altering_a_field_to_what_p_prints_changes_no_later_message(varied, place, field):
    with Debugger(varied) as debugger:
        typed, log = Typist(debugger), debugger.timeline.log
        recorded = [row.hash for row in log.rows(log.where())]
        debugger.goto(place % len(recorded) + 1)
        names = list(vars(debugger.message.content))
        if names:
            name = names[field % len(names)]
            out = typed(f"alter {name}={typed(f'p {name}')}")
            assert "is altered" in out or "always arrive as sent" in out, out
        end = debugger.continue_().seq
        assert [debugger.timeline.row(seq).hash for seq in range(1, end)] == recorded


def test_trust_can_be_altered_by_name():
    typed = "break Trusted", "c", 'alter propagated={"dev": 1.0}', "p propagated", "clear", "next"
    typed += "hood", "explain palace", "back", "back"
    out = ok("debug", "classroom", stdin="\n".join(typed) + "\n")
    assert "***" not in out and "{'dev': 1.0}" in out
    assert re.search(r"^dev .* 1\.00 +1\.00 *$", out, re.MULTILINE)  # propagated, and removed


@pytest.fixture
def at_trusted(classroom):
    with Debugger(classroom) as debugger:
        Typist(debugger)("break Trusted", "continue", "clear")
        yield debugger


def test_a_changed_weight_keeps_its_path(at_trusted):
    Typist(at_trusted)("alter propagated=propagated | {'chen': 0.75}", "next")
    (term,) = (term for term in at_trusted.explain("palace").terms if term.user == "chen")
    assert term.weight == 0.75 and "ana → ben → chen" in term.source


def test_an_explanation_takes_in_a_dropped_reply_also_once_it_is_saved(at_trusted):
    Typist(at_trusted)("drop", "next", "save fork.db")
    answer = at_trusted.answer()
    for pick in answer:
        assert at_trusted.explain(pick.item).prediction == pytest.approx(pick.prediction)
    with Simulation("fork.db", read_only=True) as saved:
        rated = saved.explain("ana", "hotel", "fort", conversation=answer.conversation)
    assert [term.kind for term in rated.terms if term.user] == ["similarity"] * 2


def test_inject_takes_what_p_prints(at_trusted):
    typed = Typist(at_trusted)
    assert "is injected" in typed(f"inject inform directory {typed('p content')}")
    assert "is injected" in typed("inject inform directory Barred({'dev': 1})")
    copy, barred = (message.content for message in at_trusted.queue()[-2:])
    assert stored(copy) == stored(at_trusted.message.content)
    assert at_trusted.sim.world.users.named(barred.users.users) == ["dev"]


def spelt_out(text):
    """Which equal parts of a state are one object depends on when it was last restored."""
    shared = {}

    def resolve(part):
        if part.get("$") == "same":
            return shared[part["as"]]
        shared[part.pop("$as", None)] = part
        return part

    return json.dumps(json.loads(text, object_hook=resolve))


def everything(debugger):
    timeline = debugger.timeline
    state = spelt_out(to_json(timeline.system.state()))
    return repr(debugger.here()), state, timeline.forked, timeline.recorded, repr(timeline.what_ifs)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("alter propagated={'dve': 1}", "no user 'dve'. Did you mean 'dev'"),
        ("alter propagated={'dev': 'high'}", "propagated['dev'] takes a number, not 'high'"),
        ("alter propagated={'dev': nan}", "takes a number"),
        ("alter propagated=['dev']", "takes a dict of weights by user"),
        ("alter propagated=None", "takes a dict of weights by user"),
        ("alter missing={'a': 1}", "missing['a'] takes text"),
        ("alter user=7", "user takes text"),
        ("alter user='zoe'", "no user 'zoe'"),
        ("alter user=zoe", "'zoe' is not defined"),
        ("alter propagated={", "not Python"),
        ("alter", "Usage"),
        ("inject query local@hotel WhoIsSimilar('ana')", "missing 1 required"),
        ("inject query local@hotel WhoIsSimilar('ana', 'fc')", "no method 'fc'"),
        ("inject qurey local@hotel WhoIsSimilar('ana', 'cf')", "Did you mean 'query'"),
        ("inject query local@hotle WhoIsSimilar('ana', 'cf')", "no agent"),
        ("inject query local@hotel 5", "subclass of Content"),
        ("inject request overall@hotel Recommend('ana', 'cf', 0, Context())", "cannot hold"),
        ("inject request overall@hotel Recommend('ana', 'cf', 1, Context(), ['x'])", "item 'x'"),
        ("inject request overall@hotel Recommend('ana', 'cf', 1, {})", "takes Context(…)"),
        ("inject inform directory Similar('ana', {}, [0, 1], [5])", "do not match"),
        ("rate ana hotel fort 9", "outside the scale"),
        ("set depth=0", "depth cannot be"),
        ("ask ana hotel fc", "no method 'fc'"),
        ("save nowhere/fork.db", "no folder"),
    ],
)
def test_a_refused_what_if_names_its_cause_and_changes_nothing(at_trusted, command, cause):
    typed, before = Typist(at_trusted), everything(at_trusted)
    assert cause in typed(command)
    assert everything(at_trusted) == before
    out = typed("next", "back", "continue")
    assert "Recommends palace" in out and "***" not in out and "[fork]" not in out


WHAT_IFS = {
    "alter": lambda debugger: debugger.alter(propagated={}),
    "inject": lambda debugger: debugger.inject("local@hotel", contents.WhoIsSimilar("ana", "cf")),
    "rate": lambda debugger: debugger.rate("ana", "hotel", "inn", 1),
    "set": lambda debugger: debugger.configure(depth=1),
    "refresh": lambda debugger: debugger.refresh(),
    "ask": lambda debugger: debugger.ask("ben", "hotel", method="tdr"),
    "drop": lambda debugger: debugger.drop(),
}


@pytest.mark.parametrize("forked", [False, True])
@pytest.mark.parametrize("what_if", WHAT_IFS)
def test_a_what_if_that_fails_halfway_changes_nothing(at_trusted, monkeypatch, what_if, forked):
    if forked:
        at_trusted.alter(direct={"ben": 0.5})
    before, branch = everything(at_trusted), Timeline.branch

    def branch_and_fail(*arguments):
        branch(*arguments)
        raise InputError("Refused.")

    monkeypatch.setattr(Timeline, "branch", branch_and_fail)
    with pytest.raises(InputError, match="Refused"):
        WHAT_IFS[what_if](at_trusted)
    assert everything(at_trusted) == before


def test_a_save_that_fails_leaves_no_file(at_trusted, monkeypatch):
    def fail(*_):
        raise InputError("The disk is full.")

    before = set(Path().iterdir())
    monkeypatch.setattr("tourtrust.inspector.debugger.debugger.vetted", fail)
    assert "disk is full" in Typist(at_trusted)("save fork.db")
    assert set(Path().iterdir()) == before


def test_an_array_keeps_its_type(classroom):
    with Debugger(classroom) as debugger:
        typed = Typist(debugger)
        typed("break Similar", "continue")
        assert "whole numbers" in typed("alter items=[0.5, 1]")
        assert "is altered" in typed("alter ratings=[1, 1]")
        assert debugger.message.content.ratings.dtype == np.float64


@pytest.fixture
def asking(db):
    """Stands at ana's request."""
    with Simulation(db) as sim:
        sim.rate("ana", "hotel", "h1", 1)
        conversation = sim.recommend("ana", "hotel").conversation
        sim.rate("ana", "hotel", "h1", 2)
        sim.visit("ana", "hotel", "h2")
    with Debugger(db, conversation=conversation) as debugger:
        yield debugger


@pytest.mark.parametrize("in_a_new_query", [False, True])
def test_a_user_who_joins_outlasts_later_what_ifs_on_the_conversation(asking, in_a_new_query):
    if in_a_new_query:
        asking.next()
        asking.ask("ana", "hotel")
    stops = [
        asking.join("zed"),
        asking.rate("zed", "hotel", "h1", 1),
        asking.refresh(),
        asking.configure(depth=1),
    ]
    assert [(stop.row.kind, len(stop.reasons)) for stop in stops] == [("Recommend", 1)] * 4
    assert asking.sim.world.domain("hotel").rating("zed", "h1") == 1


def test_a_what_if_names_those_that_it_discards(asking):
    asking.step()
    asking.drop()
    _, discarded = asking.refresh().reasons
    assert discarded == "Discarded, as it came later in the run: The next message is dropped"


def test_the_ratings_and_visits_are_those_of_the_moment_with_its_what_ifs(asking):
    def stars():
        rows = asking.sim.ratings()
        assert len(rows) == asking.sim.world.size
        return rows.query("user == 'ana' and item == 'h1'")["rating"].tolist()

    assert stars() == [1] and asking.sim.visits().empty
    asking.rate("ana", "hotel", "h1", None)
    assert stars() == []
    asking.rate("ana", "hotel", "h1", 5)
    asking.visit("ana", "hotel", "h3")
    assert stars() == [5] and asking.sim.visits()["item"].tolist() == ["h3"]
    asking.continue_()
    assert stars() == [2] and asking.sim.visits()["item"].tolist() == ["h3", "h2"]
    assert asking.sim.history()["rating"].fillna(0).tolist()[-4:] == [1, 0, 5, 2]
    asking.goto(1)
    assert len(asking.sim.history()) == 95
