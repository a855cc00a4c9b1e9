import json
import multiprocessing
import signal
import sys
from concurrent.futures import BrokenExecutor
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request

import pytest
from helpers import EXAMPLE, example, refused
from serving import serving
from sqlalchemy import update
from tourtrust.agents.contents import Trusted
from tourtrust.common.access import Token
from tourtrust.inspector.debugger.points import relation
from tourtrust.inspector.web import conversations, lists, overview, replayed
from tourtrust.inspector.web.server import listen_here
from tourtrust.inspector.web.worker import Worker
from tourtrust.scenarios import Simulation
from tourtrust.scenarios.script import load_module
from tourtrust.storage import schema
from tourtrust.storage.log import Log
from tourtrust.storage.repository import Repository


@pytest.fixture(scope="module")
def server(town_server):
    return town_server


@pytest.fixture(scope="module")
def town(server):
    with Simulation(server.db, read_only=True) as sim:
        yield sim


def error(server, question, **arguments):
    with pytest.raises(HTTPError) as caught:
        server.ask(question, **arguments)
    assert caught.value.code == 400
    return json.load(caught.value)["error"]


def test_nothing_is_shown_without_the_token(server):
    for path in ("", "?token=wrong", "app.js", "api/run", "api/replayed/methods"):
        with pytest.raises(HTTPError, match="401"):
            server.fetch(Request(server.address + path, headers={"Authorization": "Bearer no"}))


def test_a_chosen_token_is_not_printed_and_a_browser_gets_one_that_works_once(monkeypatch):
    monkeypatch.setenv("TOURTRUST_TOKEN", "chosen")
    token = Token()
    assert token.to_print("here") == "here"
    ticket = token.to_open("").removeprefix("?token=")
    tries = [token.redeem(given) for given in (ticket, ticket, "chosen", "chosen", "")]
    assert tries == [True, False, True, True, False] and not token.is_(ticket)


def test_it_listens_on_loopback_and_refuses_other_hosts_and_writes(server):
    assert server.address.startswith("http://127.0.0.1:")
    fetch = server.fetch
    for path in ("", "api/run"):
        with pytest.raises(HTTPError, match="400"):
            fetch(Request(server.address + path, headers={"Host": "rebound.invalid"}))
        with fetch(Request(server.address + path, headers={"Host": "localhost"})) as response:
            assert "default-src 'self'" in response.headers["Content-Security-Policy"]
        with pytest.raises(HTTPError, match="405"):
            fetch(server.address + path, data=b"")
    with pytest.raises(HTTPError, match="404"):
        fetch(server.address + "%2e%2e/server.py")


def test_bad_questions_name_their_cause(server):
    assert "no conversation 99999" in error(server, "conversation", id=99999)
    assert "whole number" in error(server, "conversation", id="9" * 30)
    assert "lacks" in error(server, "conversation")
    assert "no parameter 'log'" in error(server, "run", log=1)
    assert "did not end in a list" in error(server, "list", conversation=1)
    assert "Did you mean 'asha'" in error(server, "replayed/trust", user="ahsa")
    assert "Did you mean 'hotel'" in error(server, "replayed/trust", domain="hotle", at=9)
    assert "no method" in error(server, "replayed/trust", method="nope")


def test_bad_commands_are_refused(db):
    assert "no run in this folder" in refused("inspect")
    Path("text.db").write_text("not a database, but long enough to be taken for one" * 9)
    assert "not a tourtrust database" in refused("inspect", "--db", "text.db")
    with listen_here(0) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}" in refused("inspect", "--db", db, "--port", port)


def test_the_overview_counts_what_the_log_holds(server, town):
    found = server.ask("overview")
    totals = {lane: sum(point[1] for point in points) for lane, points in found["activity"].items()}
    troubled = town.messages(failures=True)["conversation"].nunique()
    assert totals["degraded"] + totals["failed"] == troubled > 0
    assert totals["joins"] == len(town.messages(kind="Register")) > 0
    assert totals["periodic"] == len(town.conversations(kind="Tick")) > 0
    assert list(found["panels"][0]["lines"]) == ["cf"]
    assert server.ask("run")["users"] == len(town.world.users)


def test_a_scripts_charts_are_kept_with_the_run(server):
    bars, line = server.ask("overview")["charts"]
    assert [values for _, values in bars["table"]] == [[1, None], [2, 2]]
    assert (bars["x"]["values"][1], line["x"]["kind"]) == ("z", "times")


def test_the_run_ends_where_its_clock_stopped():
    with Simulation() as sim:
        sim.advance(hours=3)
        sim.run.commit()
        about = overview.run(Log(sim.run.repository))
    assert about["end"] - about["start"] == 3 * 3600_000


def test_a_list_shows_without_a_log():
    with Simulation("quiet.db", settings={"method": "cf"}, log=False) as sim:
        sim.import_ratings(EXAMPLE / "ratings.csv")
        answer = sim.recommend("ana", "hotel")
    with Repository.read("quiet.db") as repository:
        assert len(lists.recommendation(Log(repository), answer.conversation)["items"]) == len(
            answer
        )


def test_the_trust_view_never_stops_inside_an_import():
    with example("w.db") as sim:
        sim.recommend("ana", "hotel")
        refreshed = sim.messages(kind="Register")["seq"].max()
        sim.run.repository.execute(update(schema.snapshots).values(seconds=9))  # so that it is kept
    with Repository.read("w.db") as repository:
        assert overview.moments(Log(repository), "ana")[0]["seq"] == refreshed


def test_pages_cover_every_conversation_once_in_both_directions(server, town):
    everything = town.conversations()["conversation"].tolist()
    assert len(everything) > 2 * conversations.PAGE
    seen, page = [], {"earlier": True}
    while page["earlier"]:
        page = server.ask("conversations", **{"before": seen[0]} if seen else {})
        seen = [row["conversation"] for row in page["rows"]] + seen
    assert seen == everything
    seen, page = [0], {"later": True}
    while page["later"]:
        page = server.ask("conversations", after=seen[-1])
        seen += [row["conversation"] for row in page["rows"]]
    assert seen[1:] == everything


def test_a_time_leads_to_the_first_conversation_from_then(server, town):
    starts = town.conversations()
    moment = starts["time"].iloc[len(starts) // 2]
    first = server.ask("conversations", since=round(moment.timestamp() * 1000))["rows"][0]
    assert first["conversation"] == starts.query("time >= @moment")["conversation"].min()


def test_a_conversation_that_was_under_way_is_not_one_from_then_on(server, town):
    late = town.messages(kind="Deadline").iloc[0]
    rows = server.ask("conversations", since=round(late["time"].timestamp() * 1000))["rows"]
    assert rows[0]["conversation"] == late["conversation"] + 1


def test_a_long_conversation_comes_in_parts(server, town, monkeypatch):
    monkeypatch.setattr(conversations, "LONGEST_DIAGRAM", 8)
    number = server.ask("lists")[0]["conversation"]
    seqs = town.messages(conversation=number)["seq"].tolist()
    with Repository.read(server.db) as repository:
        part = conversations.conversation(Log(repository), number, step=seqs[9])
    assert [message["seq"] for message in part["messages"]] == seqs[8:16]
    assert part["steps"] == seqs


def test_replays_agree_with_the_record_and_with_the_library(server, town):
    number = server.ask("lists")[0]["conversation"]
    listed = server.ask("list", conversation=number)["items"]
    again = server.ask("replayed/compare", conversation=number, method="tdcdcars")
    assert again["predictions"] == pytest.approx({p["item"]: p["prediction"] for p in listed})
    assert [pick["item"] for pick in again["items"]] == [pick["item"] for pick in listed]
    why = server.ask("explanation", conversation=number, item=listed[0]["item"])
    total = why["base"] + sum(term["contribution"] for term in why["terms"])
    assert total == pytest.approx(listed[0]["prediction"])

    neighbours = town.neighbours("asha", "hotel", "tdcdcars")
    first, *_, last = server.ask("replayed/neighbourhood", conversation=number).values()
    assert (first, last["kept"]) == (None, (neighbours["weight"] > 0).sum())
    relations = server.ask("replayed/trust", user="asha", domain="hotel")["relations"]
    foes = {user for name in ("distrusted", "foes") for user, *_ in relations[name]["members"]}
    assert foes == set(neighbours.query("distrusted")["user"]) != set()
    assert not server.ask("replayed/trust", user="asha", domain="hotel", at=2)["joined"]


def test_suspects_are_those_flagged_at_that_moment(server, town):
    flagged = town.suspects().query("score >= 0.5")["user"].tolist()
    assert server.ask("replayed/suspects")["flagged"] == flagged != []
    assert server.ask("replayed/suspects", at=2)["flagged"] == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_a_script_adds_its_method_replays_follow_the_run_and_ctrl_c_is_quiet(capfd):
    Path("mine.py").write_text(
        "from tourtrust.methods.registry import TDCDCARS, register\n"
        "register(TDCDCARS.variant('mine', 'My own'))\n"
    )
    with example("live.db") as sim, serving("live.db", "--script", "mine.py") as server:
        domain = sim.domains[0]
        asked = {"user": "newcomer", "domain": domain, "method": "mine"}
        assert server.ask("replayed/trust", **asked)["ratings"] == 0
        sim.rate("newcomer", domain, sim.items(domain)["item"][0], 5)
        assert server.ask("replayed/trust", **asked)["ratings"] == 1
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(10) == 0
    assert capfd.readouterr().err == ""


def test_a_replay_process_that_died_is_replaced(server):
    worker, others = Worker(server.db, []), set(multiprocessing.active_children())
    worker.start()
    try:
        lost = worker.submit("methods", {})
        (process,) = set(multiprocessing.active_children()) - others
        process.kill()
        assert isinstance(lost.exception(60), BrokenExecutor)
        assert "cf" in [method["name"] for method in worker.submit("methods", {}).result(60)]
    finally:
        worker.stop()
    assert set(multiprocessing.active_children()) <= others


PICKY = """
from tourtrust.agents import TrustAgent

class Picky(TrustAgent):
    def direct(self, query):
        trusted, web = super().direct(query)
        return trusted.where(trusted.values > 0.9), web
"""


def test_the_trust_view_and_watchpoints_show_what_a_replaced_agent_sends():
    Path("picky.py").write_text(PICKY)
    picky = load_module(Path("picky.py")).Picky
    with example("picky.db") as sim:
        stock = set(sim.neighbours("ana", "hotel").dropna(subset="trusted_weight")["user"])
        sim.replace_agent("trust", picky)
        sim.ask("ana", "hotel")
        sent = next(d for d in iter(sim.step, None) if type(d.message.content) is Trusted)
        sim.settle()
        content, names = sent.message.content, sim.world.users
        direct, far = (set(names.named(w.users)) for w in (content.direct, content.propagated))
        assert direct | far < stock
        for other in stock:
            trust, _ = relation(sim, "ana", other, "hotel", "tdcdcars")
            assert (trust is not None) == (other in direct | far)
    replay = replayed.Replay(Path("picky.db"), [Path("picky.py")], lambda: False)
    shown = replayed.trust(replay, "ana", "hotel")["relations"]["direct"]
    assert {member[0] for member in shown["members"]} == direct
