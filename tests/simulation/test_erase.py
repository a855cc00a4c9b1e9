"""`erase` leaves no trace of a user, and leaves everyone else whole. All data is simulated."""

import gzip
import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import EXAMPLE, KEY, ROOT, cli, example, log_of, ok, refused, table
from hypothesis import given, settings
from hypothesis import strategies as st
from tourtrust.agents import Agent, Content
from tourtrust.common.errors import InputError
from tourtrust.inspector import Debugger, diff
from tourtrust.inspector.web import conversations, overview, replayed
from tourtrust.methods.registry import STOCK, TDCDCARS, register
from tourtrust.scenarios import Simulation, prune
from tourtrust.storage import scrubbing
from tourtrust.storage.erasing import WITHHELD
from tourtrust.storage.mentions import Mentions
from traces import traces

EVE = "eve.o'hara\"@exämple.org"
NORTH, STARS, TAG = 12.3456789, 4.123456789, "with=her-secret-friend"
SECRETS = EVE, NORTH, STARS, TAG


def live(sim, who, seed=0, others=("ana", "ben", "7", "17", "ana-maria", "p1", "hotel")):
    """A small town. With `who` as None, it is the same town without that one person."""
    rng, places = np.random.default_rng(seed), [f"p{n}" for n in range(10)]
    people = [one for one in others if one != who] + [f"u{n}" for n in range(8)]
    tags = ["museum", "park"] * 5
    sim.import_items(pd.DataFrame({"domain": "hotel", "item": places, "tags": tags, "cost": 9}))
    rows = [
        (user, domain, item, int(rng.integers(1, 6)))
        for user in [people[0], "?", *people[1:]]
        for domain in ("hotel", "food")
        for item in rng.choice(places, 6, replace=False)
    ]
    rows = pd.DataFrame([*rows, ("?", "food", "theirs-alone", 5)], columns=[*KEY, "rating"])
    theirs = rows["user"] == "?"
    sim.import_ratings(rows.assign(user=rows["user"].mask(theirs, who)) if who else rows[~theirs])
    sim.import_visits(table(f"{people[1]} p1 1, {people[2]} p2 1", "hotel")[KEY])
    if who:
        sim.join(who, near=(NORTH, 77), likes="park")
        sim.rate(who, "hotel", "p3", STARS, TAG)
        sim.visit(who, "hotel", "p4")
        sim.trust(who, people[0])
        sim.trust(people[1], who)
        sim.distrust(people[2], who)
        sim.clear(who, people[3])
        sim.recommend(who, "hotel", aim="best")
    sim.clear(people[3])
    sim.join(people[0], budget=100, avoids="park")
    sim.rate(people[1], "hotel", "p5", 2, "rainy")
    sim.trust(people[0], people[4])
    sim.leave(people[-1])
    sim.advance(hours=2)
    for user in people[:6]:
        for method in ("adaptive", "tdcdcars"):
            sim.recommend(user, "hotel", method=method)
    return people[:-1]


def answers(sim, people, methods):
    found = []
    for method in methods:
        for aim in ("best", "spread", "likely") if method == "adaptive" else [None]:
            for user in people:
                for domain in ("hotel", "food"):
                    answer = sim.recommend(user, domain, method=method, aim=aim)
                    assert not answer.missing
                    found += [answer.offered, answer.removed]
                    found += [(p.item, round(p.prediction, 7), round(p.score, 7)) for p in answer]
    return found


@settings(max_examples=4)
@given(st.integers(0, 1000), st.sampled_from(["7", "ana", "p1", "hotel", EVE, "李"]), st.data())
def test_later_answers_are_those_of_a_world_that_never_had_them(seed, who, data):
    others = [one for one in ("ana", "ben", "7", "17", "ana-maria", "p1") if one != who]
    methods = ["adaptive", *data.draw(st.permutations(sorted(STOCK - {"adaptive"})))[:4]]
    with Simulation(seed=seed) as sim, Simulation(seed=seed) as never:
        people = live(sim, who, seed, others)
        live(never, None, seed, others)
        sim.erase(who)
        never.ban(people[0])  # each of these two brings a fit
        never.withdraw_ruling(people[0])
        assert sim.users == never.users
        assert answers(sim, people[:4], methods) == answers(never, people[:4], methods)
        for view in (Simulation.ratings, Simulation.visits, Simulation.suspects):
            pd.testing.assert_frame_equal(view(sim), view(never), check_categorical=False)


class Gossip(Content):
    about: str


class Diarist(Agent):
    def setup(self):
        self.heard = []

    def receive(self, delivery):
        self.heard.append(delivery.message.content)


def test_no_byte_is_left_wherever_a_run_named_them():
    with Simulation("w.db") as sim:
        sim.run.repository.database.outside_transactions("PRAGMA secure_delete=OFF")
        live(sim, EVE)
        sim.mark(f"{EVE} is at {NORTH}")
        sim.mark("all is well")
        sim.chart(pd.Series({EVE: STARS, "ben": 1}), "Stars")
        sim.chart(pd.Series({"ben": 1}), "Kept")
        sim.measure(**{f"stars of {EVE}": lambda: STARS})
        sim.series()
        sim.add_agent("diarist", Diarist)
        sim.send("diarist", Gossip(f"I saw {EVE} at {NORTH}."))
        sim.send(f"user:{EVE}", Gossip("Hello"))
        sim.drop(receiver=f"user:{EVE}", times=0)
        sim.suspend(f"user:{EVE}")

        def failing(*arguments):
            raise KeyError(EVE)

        register(TDCDCARS.variant("failing", similarity=failing))
        with pytest.warns(Warning, match="KeyError"):
            missing = sim.recommend("ben", "hotel", method="failing")
        assert "hara" in str(missing.missing)
        sim.run.commit(snapshot=True)
    assert traces("w.db", *SECRETS) == list(SECRETS)
    with Simulation("w.db", plugins=[Diarist]) as sim:
        sim.run.repository.database.outside_transactions("PRAGMA secure_delete=OFF")
        done = sim.erase(EVE)
        assert (done.unfinished, done.rows["visits"], done.rows["recommendations"]) == ("", 1, 1)
        assert traces("w.db", "hara", *SECRETS) == []
        assert sim.saved(missing.conversation).missing.keys() == missing.missing.keys()
        assert [chart["title"] for chart in sim.run.repository.fact("charts")] == ["Kept"]
        assert sim.agent("diarist").heard == []
    assert traces("w.db", "hara", "all is well", *SECRETS) == ["all is well"]


@pytest.mark.parametrize("who", ["7", "ana", "p1", "hotel"])
def test_everyone_else_stays_whole_when_the_id_is_part_of_other_names(who):
    with Simulation("w.db") as sim:
        live(sim, who)
        history, lists, log = sim.history(), sim.saved_lists(), sim.messages()
        lists = lists[lists["user"] != who].drop(columns="current")
        asked = lists[["conversation", "user", "item"]].to_numpy()

        def explanations():
            return [sim.explain(user, "hotel", item, conversation=n) for n, user, item in asked]

        before = explanations()
        assert any(term.user == who for why in before for term in why.terms)
        sim.erase(who)
        assert sim.history().equals(history[history["user"] != who].reset_index(drop=True))
        assert sim.saved_lists().drop(columns="current").equals(lists.reset_index(drop=True))
        for then, now in zip(before, explanations(), strict=True):
            untouched = [t for t in then.terms + then.removed if who not in (t.user, *t.via)]
            assert [t for t in now.terms + now.removed if "erased" not in t.source] == untouched
            assert now.to_frame()["contribution"].sum() == pytest.approx(then.prediction)
            assert all(t.rating is None for t in now.terms if t.kind == "erased user")
        kept = sim.messages()
        assert kept["seq"].tolist() == log.loc[log["user"] != who, "seq"].tolist()
        withheld = kept["summary"] == WITHHELD
        own_words = kept["kind"].isin(["Rated", "Register", "Recommend", "Recommended", "Tick"])
        assert withheld.any() and not (withheld & own_words).any()
        naming = kept["content"].map(lambda content: f'"{who}"' in json.dumps(content))
        assert not (naming & ~own_words).any()
        assert kept[~withheld]["hash"].tolist() == (
            log.set_index("seq").loc[kept[~withheld]["seq"], "hash"].tolist()
        )


def test_a_mention_is_a_whole_id_that_is_not_part_of_a_longer_one():
    mentions = Mentions(["ana", "o'x\n"], ["ana-maria", "banana"])
    named = ["ana", "user:ana", "ana-maria met ana.", repr(KeyError("o'x\n"))]
    assert all(map(mentions.in_text, named))
    assert not any(map(mentions.in_text, ["banana", "Ana", "ana2", "ana-maria came"]))


def test_the_past_is_read_and_what_follows_is_replayed(db):
    with Simulation(db) as sim:
        old = sim.recommend("ana", "hotel", 1)
        last = sim.recommend("ben", "hotel")
    assert "Erased" in ok("erase", "ben", "chen", "--db", db)
    assert "Nothing is held" in refused("erase", "ben", "--db", db)
    assert "predicts" in ok(
        "explain", "ana", "hotel", old[0].item, "--conversation", old.conversation, "--db", db
    )
    unlisted = "explain", "ana", "hotel", "h1", "--conversation", old.conversation, "--db", db
    assert "erased" in refused(*unlisted)
    replay = replayed.Replay(Path(db), [], lambda: False)
    with replay.log.repository:
        assert overview.overview(replay.log) and overview.moments(replay.log, "ana")
        assert conversations.conversation(replay.log, old.conversation)
        assert replayed.trust(replay, user="ana", domain="hotel")
        with pytest.raises(InputError, match="erased"):
            replayed.compare(replay, old.conversation, "cf")
    assert "erased" in refused("debug", "--db", db, "--conversation", old.conversation)
    with Simulation(db) as sim:
        assert "ben" not in sim.users
        sim.join("ben")
        assert sim.personal_data("ben")["ratings"] == []
        sim.rate("ben", "hotel", "h1", 5)
        sim.advance(hours=2)
        assert sim.recommend("ben", "hotel").conversation > last.conversation
        end = log_of(sim)[-1][0]
        sim.fork("copy.db").close()
    with Debugger(db) as debugger:
        while debugger.message:
            debugger.step()
        assert debugger.seq == int(end) + 1
    assert diff(db, "copy.db").same
    assert WITHHELD in ok("log", "--db", db, "--format", "csv")
    prune(db, keep_days=0)
    ok("erase", "ben", "--db", db)
    ok("recommend", "ana", "--domain", "hotel", "--db", db)


def test_a_pruned_world_keeps_what_replaced_ratings_told_of_their_context():
    with example("w.db") as sim:
        sim.rate("ana", "hotel", "h1", 1, "rainy")
        sim.rate("ana", "hotel", "h1", 5, "sunny")
        sim.advance(hours=1)
        sim.mark("later")
    assert prune("w.db", "2026-01-01", history=True).rows["ratings"]
    with Simulation("w.db") as sim:
        sim.erase("ben")
        assert sorted(sim.world.domain("hotel").tagged.values()) == [1, 5]


def test_an_anonymous_visitor_and_the_last_user_can_be_erased():
    with Simulation("w.db") as sim:
        sim.join(EVE)
        sim.rate(EVE, "hotel", "h", 3)
        sim.recommend("guest-4711", "hotel", anonymous=True, near=(NORTH, 1))
        assert len(sim.personal_data("guest-4711")["lists"]) == 1
        sim.erase("guest-4711")
        assert traces("w.db", "guest-4711", NORTH, EVE) == [EVE]
        sim.erase(EVE)
        assert (sim.users, sim.domains, traces("w.db", EVE)) == ([], [], [])


@pytest.mark.parametrize("name", ["board", "crashed", "midway"])
def test_a_file_of_0_1_0(name):
    for file in (ROOT / "tests/cases/databases/0.1.0").glob(f"{name}.db*.gz"):
        Path(file.stem).write_bytes(gzip.decompress(file.read_bytes()))
    with Simulation(f"{name}.db") as sim:
        history, quoted = sim.history(), ['"u12"', "user:u12 ", "u12 0."]
        assert traces(f"{name}.db", *quoted)
        sim.erase("u12")
        assert sim.history().equals(history.query("user != 'u12'").reset_index(drop=True))
        assert len(sim.recommend("u3", "sight")) == 10
    assert traces(f"{name}.db", *quoted) == []


def test_a_reader_follows_and_one_in_the_way_is_told_of(monkeypatch):
    monkeypatch.setattr(scrubbing, "READER_WAIT_SECONDS", 0.05)
    with Simulation("w.db") as sim:
        live(sim, EVE)
    with Simulation("w.db", read_only=True) as reader, closing(sqlite3.connect("w.db")) as other:
        assert EVE in reader.users
        other.execute("BEGIN").execute("SELECT * FROM users").fetchone()
        result = cli("erase", EVE, "--db", "w.db")
        assert (result.status, "still reading" in result.out) == (1, True)
        assert EVE not in reader.users
        other.rollback()
        ok("refresh", "--db", "w.db")
        assert traces("w.db", *SECRETS) == []


KILLED_AT_EACH_STATEMENT = """
import os, shutil, signal, sys
from tourtrust.scenarios import Simulation

def erase(db, last):
    with Simulation(db) as sim:
        def trace(sql):
            words.append(sql.split()[0])
            if len(words) == last:
                os.kill(os.getpid(), signal.SIGKILL)
        words, driver = [], sim.run.repository.database.driver
        driver.execute("PRAGMA secure_delete=OFF")
        driver.execute("PRAGMA cache_size=1")  # so that unfinished changes reach the disk
        driver.set_trace_callback(trace)
        sim.erase(sys.argv[1])
        driver.set_trace_callback(None)
    return words

words = erase(shutil.copy("w.db", "whole.db"), None)
ends = [at + 1 for at, word in enumerate(words) if word in ("COMMIT", "VACUUM")]
for last in {*range(1, len(words), len(words) // 4), *ends, *(at + 1 for at in ends)}:
    if not os.fork():
        erase(shutil.copy("w.db", f"killed-{last}.db"), last)
        os._exit(0)
    os.wait()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it forks")
def test_a_kill_leaves_all_or_nothing():
    with Simulation("w.db") as sim:
        live(sim, EVE)
        history, log = sim.history(), log_of(sim)
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STATEMENT, EVE], check=True)
    outcomes = set()
    for db in Path().glob("killed-*.db"):
        was_cut_short = bool(traces(db, *SECRETS))
        with Simulation(db) as sim:
            outcomes.add((EVE in sim.users, was_cut_short))
            if EVE in sim.users:
                assert sim.history().equals(history) and log_of(sim) == log
            else:
                assert len(sim.history()) == (history["user"] != EVE).sum()
                assert traces(db, *SECRETS) == []
    assert outcomes == {(True, True), (False, True), (False, False)}


def test_a_mistake_changes_nothing(db):
    with Simulation(db) as sim:
        for users in ((), ("ana", "nobody")):
            with pytest.raises(InputError):
                sim.erase(*users)
        assert "ana" in sim.users
    with Simulation(db, read_only=True) as sim, pytest.raises(InputError, match="read-only"):
        sim.erase("ana")


def test_the_commands_to_leave_and_to_copy_what_is_held(db):
    ok("join", "ana", "--near", "1.5,2.5", "--db", db)
    ok("recommend", "ana", "--domain", "hotel", "--db", db)
    ok("ban", "ana", "ben", "--db", db)
    ok("leave", "ana", "--db", db)
    assert "has left" in refused("rate", "ana", "hotel", "h1", "3", "--db", db)
    text = ok("export", "--user", "ana", "--db", db)
    held = json.loads(text)
    assert [event["kind"] for event in held["events"]] == ["join", "query", "rule", "leave"]
    assert held["lists"][0]["context"] == {"near": [1.5, 2.5]} and '"ben"' not in text
    assert len(held["ratings"]) == ok("export", "--db", db).count("\nana,") > 0
    ok("leave", "ana", "--forget", "--db", db)
    assert "\nana," not in ok("export", "--db", db)


def test_tags_that_outlived_a_pruning_go_too():
    with example("w.db", method="adaptive") as sim:
        sim.join("zed")
        sim.rate("zed", "hotel", "h1", 5, "company=secret")
        sim.rate("zed", "hotel", "h1", 4)
        sim.advance(days=3)
    prune("w.db", keep_days=1, history=True)
    with Simulation("w.db") as sim:
        sim.rate("newcomer", "hotel", "h1", 3)
        sim.refresh()
        sim.erase("zed")
    assert b"secret" not in Path("w.db").read_bytes()


def test_the_same_file_brings_an_erased_user_back(sim):
    before, user = len(sim.ratings()), sim.users[0]
    sim.erase(user)
    sim.import_ratings(EXAMPLE / "ratings.csv")
    assert len(sim.ratings()) == before


def test_closing_a_place_does_not_shut_out_new_ones(sim):
    sim.close_item("hotel", "h1")
    sim.rate("newcomer", "hotel", "brand new", 5)
    assert "brand new" in set(sim.ratings()["item"])
