"""Orders of calls, and slips, that a user of `Simulation` may well make."""

import math
from contextlib import closing
from datetime import timedelta

import pandas as pd
import pytest
from helpers import EXAMPLE, log_of, table
from tourtrust.agents.platform.agent import Agent
from tourtrust.common.errors import InputError
from tourtrust.common.settings import Settings
from tourtrust.scenarios import Simulation
from tourtrust.simulation.timeline import Timeline

SLIPS = {
    "holds 1 to": lambda sim: sim.recommend("ana", "hotel", items=[]),
    "list of ids": lambda sim: sim.recommend("ana", "hotel", items="h1"),
    "sub-domain '7'": lambda sim: sim.neighbours("ana", 7),
    "method '7'": lambda sim: sim.recommend("ana", "hotel", method=7),
    "mean 'hotel'": lambda sim: sim.saved_lists(domain="hotle"),
    "mean 'hours'": lambda sim: sim.advance(hour=1),
    "hours=nan": lambda sim: sim.advance(hours=math.nan),
    "hours='1'": lambda sim: sim.every("1", print),
    "hours=inf": lambda sim: sim.after(math.inf, print),
    "year 9000": lambda sim: sim.advance(days=4e6),
    "not both": lambda sim: sim.advance(to="19:30", days=2),
    "period": lambda sim: sim.track("cf", every_hours=-1),
    "weight": lambda sim: sim.trust("ana", "newcomer", "yes"),
    "Tags are": lambda sim: sim.rate("ana", "hotel", "h1", 5, tags=7),
    "item.*Unicode": lambda sim: sim.rate("ana", "hotel", "caf\udce9", 5),
    "tag.*Unicode": lambda sim: sim.rate("ana", "hotel", "h1", 5, tags="caf\udce9"),
    "mark.*Unicode": lambda sim: sim.mark("caf\udce9"),
    "mean 'sender'": lambda sim: sim.drop(senders="trust@hotel"),
    "times": lambda sim: sim.drop(times=-1),
    "probability": lambda sim: sim.delay(1, probability="half"),
    "function": lambda sim: sim.measure(size=3),
    "mean 'encoding'": lambda sim: sim.import_ratings(table("a x 1"), encodng="utf-8"),
}


@pytest.mark.parametrize("cause", SLIPS)
def test_a_slip_is_named_and_changes_nothing(sim, cause):
    before = log_of(sim), sim.system.platform.last_event
    with pytest.raises(InputError, match=cause):
        SLIPS[cause](sim)
    assert (log_of(sim), sim.system.platform.last_event) == before


def test_a_number_is_an_id_everywhere(sim):
    sim.join(1)
    sim.rate(1, 2, 3, 5)
    assert sim.is_present(1)
    assert sim.estimate(1, 2, 3) == sim.estimate("1", "2", "3")
    assert sim.explain(1, 2, 3) == sim.explain("1", "2", "3")
    sim.retract(1, 2, 3)
    assert len(sim.world.domain("2").ratings) == 0


def test_reopening_with_a_settings_object_changes_only_what_it_names(db):
    with Simulation(db, settings=Settings(depth=3)) as sim:
        assert (sim.settings.depth, sim.settings.method) == (3, "tdcdcars")


VIEWS = {
    "users": lambda sim: sim.users,
    "is_present": lambda sim: sim.is_present("zoe"),
    "domains": lambda sim: sim.domains,
    "ratings": lambda sim: sim.ratings(),
    "items": lambda sim: sim.items("hotel"),
    "neighbours": lambda sim: sim.neighbours("zoe", "hotel"),
    "trust_edges": lambda sim: sim.trust_edges("hotel"),
    "suspects": lambda sim: sim.suspects(),
}


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_of_a_reader_follows_the_writer(db, view):
    with Simulation(db) as writer, Simulation(db, read_only=True) as reader:
        writer.import_ratings(pd.concat([table("zoe h1 5", "hotel"), table("zoe x 1")]))
        assert str(VIEWS[view](reader)) == str(VIEWS[view](writer))


def test_a_reader_keeps_its_own_settings_and_never_takes_the_writers_list(db):
    with Simulation(db) as writer, Simulation(db, read_only=True) as reader:
        reader.configure(method="cf")
        asked = reader.ask("ana", "hotel")
        assert writer.recommend("newcomer", "hotel").conversation == asked
        writer.join("zoe")
        assert "zoe" in reader.users
        with pytest.raises(InputError, match="Ask again"):
            reader.answer(asked)
        assert reader.recommend("ana", "hotel").method == "cf"
    with pytest.raises(InputError, match="closed"):
        reader.ratings()


def test_the_fork_of_a_reader_has_a_record_that_replays(db):
    with Simulation(db, read_only=True, settings={"depth": 3}) as reader:
        reader.recommend("ana", "hotel")
        reader.advance(hours=2)
        with reader.fork() as fork:
            fork.recommend("newcomer", "hotel")
            assert (fork.now, fork.settings.depth) == (reader.now, 3)
            seqs = fork.messages()["seq"].tolist()
            assert seqs == list(range(1, len(seqs) + 1))
            with closing(Timeline(fork.run.repository, {}, len(seqs) + 1)) as replay:
                assert replay.seq == len(seqs) + 1


@pytest.mark.filterwarnings("ignore::tourtrust.common.errors.AgentWarning")
def test_a_fork_that_is_refused_leaves_no_file(sim, tmp_path):
    class Hoarder(Agent):
        def setup(self):
            self.thing = object()

    sim.add_agent("hoarder", Hoarder)
    with pytest.raises(InputError, match="cannot be saved"):
        sim.fork("fork.db")
    assert not list(tmp_path.iterdir())


def test_an_agent_that_fails_to_start_takes_nothing_else_with_it(sim):
    class Broken(Agent):
        def setup(self):
            raise ZeroDivisionError

    later = sim.now + timedelta(minutes=1)
    with sim.batch():
        sim.rate("newcomer", "hotel", "h1", 4)
        sim.advance(minutes=1)
        with pytest.raises(ZeroDivisionError):
            sim.add_agent("broken", Broken)
    assert (sim.world.domain("hotel").rating("newcomer", "h1"), sim.now) == (4, later)


def test_a_rating_still_in_the_mail_counts_before_an_import_and_fixes_the_scale():
    with Simulation() as sim:
        sim.join("a")
        with sim.paused():
            sim.rate("a", "d", "x", 5)
        with pytest.raises(InputError, match="scale 1 to 5"):
            sim.configure(scale=(0, 1))
        sim.import_ratings(table("a x 2"))
        assert sim.ratings()["rating"].tolist() == [sim.world.domain("d").rating("a", "x")] == [2]


def test_an_estimate_before_the_scale_is_set_leaves_no_trace():
    with Simulation() as early, Simulation() as plain:
        for sim in (early, plain):
            sim.add_item("d", "x"), sim.add_item("d", "y")
            sim.join("a"), sim.join("b")
        early.estimate("a", "d", "x")
        for sim in (early, plain):
            sim.configure(scale=(0, 100))
            sim.rate("a", "d", "x", 90), sim.rate("b", "d", "x", 10), sim.rate("b", "d", "y", 30)
        assert early.recommend("a", "d").items == plain.recommend("a", "d").items


def test_mending_ends_a_fault(sim):
    sim.drop(sender="trust@hotel", times=None)
    assert sim.recommend("ana", "hotel").missing
    sim.mend()
    assert not sim.recommend("ana", "hotel").missing


def test_leaving_forgets_a_rating_that_is_still_in_the_mail(sim):
    with sim.paused():
        sim.rate("newcomer", "hotel", "h1", 5)
    sim.leave("newcomer", forget=True)
    assert sim.world.domain("hotel").rating("newcomer", "h1") is None


def test_a_run_without_a_log_says_why_it_cannot_explain_the_past():
    with Simulation(log=False) as sim:
        sim.import_ratings(EXAMPLE / "ratings.csv")
        sim.join("newcomer")
        answer = sim.recommend("newcomer", "hotel", n=1)
        other = next(item for item in ("h1", "h2") if item != answer[0].item)
        with pytest.raises(InputError, match="no messages"):
            sim.explain("newcomer", "hotel", other, conversation=answer.conversation)


def test_a_sample_comes_after_the_actions_of_its_moment(sim):
    done = []
    sim.every(1, done.append, "action")
    sim.measure(actions=lambda: len(done))
    sim.advance(hours=3)
    assert sim.series()["actions"].tolist() == [0, 1, 2, 3]


def test_a_measure_is_called_once_a_sample_and_its_failure_spoils_no_other(sim):
    values = iter([1, 0, 2])
    sim.measure(inverse=lambda: 1 / next(values))
    assert sim.series()["inverse"].tolist() == [1]
    with pytest.raises(ZeroDivisionError):
        sim.advance(hours=1)
    assert sim.series()["inverse"].tolist() == [1, 0.5]
