"""A real `tourtrust serve` process, with simulated data."""

import json
import os
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
import requests
from clients import Tourists, kill_under_load, metrics_of, served, with_clients
from generated_requests import drive
from helpers import cli, ok, refused
from simulated import dense
from tourtrust.scenarios import Simulation
from tourtrust.service import limits
from tourtrust.simulation.timeline import Timeline
from traces import traces

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it sends signals")
RATINGS = dense(users=60, items=40).assign(domain="hotel")


def town(db):
    with Simulation(db) as sim:
        tags = ["old", "new"] * 20
        sim.import_items(pd.DataFrame({"domain": "hotel", "item": range(40), "tags": tags}))
        sim.import_ratings(RATINGS)
        sim.add_domain("food")
    return db


class App:
    def __init__(self, server):
        self.server, self.session = server, requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {server.token}"

    def send(self, method, path, **more):
        return self.session.request(method, self.server.address + path, timeout=100, **more)

    def __call__(self, line, body=None, key=None, status=200, **query):
        method, path = line.split()
        headers = {"Idempotency-Key": key}
        response = self.send(method, f"v1/{path}", json=body, params=query, headers=headers)
        assert response.status_code == status, response.text
        return response.json()

    def listed(self, user, **options):
        answer = self("GET recommendations", user=user, domain="hotel", **options)
        return [pick["item"] for pick in answer["items"]]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return town(tmp_path_factory.mktemp("served") / "town.db")


@pytest.fixture(scope="module")
def app(db):
    with served(db) as server:
        yield App(server)


def rating(user, item, stars=5, **more):
    return {"user": user, "domain": "hotel", "item": item, "rating": stars} | more


def test_one_unnamed_visitor_is_not_told_of_another(app):
    app("GET recommendations", domain="hotel", anonymous=True, near="12.3,65.4", budget=777)
    assert "777" not in app("GET explanations", domain="hotel", anonymous=True, item="1")["context"]


def test_a_batch_is_no_repeat_if_it_brings_a_new_context(app):
    alone, family = (rating("gi", "2", *one[:1], tags=one[1]) for one in [(5, "solo"), (2, "kin")])
    app("POST ratings", alone)
    assert app("POST ratings/batch", [family, alone, alone])["stored"] == 2
    assert app("POST ratings/batch", [family, alone])["stored"] == 0


def test_a_slip_in_a_places_sub_domain_opens_none(app):
    assert app("POST places", {"domain": "hotels", "item": "x"}, status=422)["field"] == "domain"


def test_nothing_is_answered_without_the_token(app):
    assert app.server.address.startswith("http://127.0.0.1:") and "token" not in app.server.address
    paths = [*app.send("GET", "openapi.json").json()["paths"], "/", "/docs", "/openapi.json"]
    for path in paths:
        for given in (None, "Bearer wrong", f"Basic {app.server.token}", "Bearer é"):
            assert app.send("GET", path[1:], headers={"Authorization": given}).status_code == 401


def test_a_browser_gives_the_token_once_and_gets_docs_that_need_no_other_host(app):
    browser = App(app.server)
    del browser.session.headers["Authorization"]
    assert browser.send("GET", "?token=wrong").status_code == 401
    page = browser.send("GET", f"?token={app.server.token}")
    assert page.url.endswith("/docs") and "//" not in page.text
    assert app.server.token not in str(browser.session.cookies)
    assert browser.send("GET", "static-offline-docs/swagger-ui-bundle.js").ok
    for foreign in ({"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "same-site"}):
        assert browser.send("GET", "v1/users?user=1", headers=foreign).status_code == 401


def test_a_rating_joins_its_user_is_on_disk_and_counts_in_the_next_list(app, db):
    best = app.listed(None, anonymous=True)[0]
    assert app("POST ratings", rating("a/b ü", best)) == {"stored": 1, "repeats": 0}
    assert f"a/b ü,hotel,{best},5" in ok("export", "--db", db)
    answer = app("GET recommendations", user="a/b ü", domain="hotel", n=3)
    assert len(answer["items"]) == 3 and best not in [pick["item"] for pick in answer["items"]]
    with Simulation(db, read_only=True) as sim:
        assert answer == json.loads(json.dumps(sim.saved(answer["conversation"]).to_dict()))
    assert app("DELETE ratings", user="a/b ü", domain="hotel", item=best)["stored"] == 1
    assert best in app.listed("a/b ü")


def test_users_wishes_trust_and_places(app):
    assert app("POST users", {"user": "wish", "only": ["old"], "near": [1, 2]})["present"]
    assert app("POST users", {"user": "wish", "near": None})["context"] == {"only": "old"}
    first, *others = app.listed("wish")
    assert all(int(item) % 2 == 0 for item in others)
    assert app("DELETE places", domain="hotel", item=first)["closed"]
    assert first not in app.listed("wish") + app.listed("wish", method="tdcdcars", n=99)
    why = app("GET explanations", user="wish", domain="hotel", item=first)
    assert why["verdict"] == "Not recommended: closed for good."
    place = app("POST places", {"domain": "hotel", "item": first, "hours": None, "cost": 7})
    assert (place["closed"], place["tags"], place["cost"]) == (False, "old", 7)
    assert first in app.listed("wish") and first not in app.listed("wish", budget=5)
    assert sorted(app.listed("wish", items=["3", "1"])) == ["1", "3"]
    assert [app("POST trust", {"user": "wish", "other": 1})["stored"] for _ in "12"] == [1, 0]
    assert not app("POST users/leave", {"user": "wish"})["present"]
    assert app("POST ratings", rating("wish", "1"), status=409)["field"] == "user"
    assert app("GET users/data", user="wish")["trust"] == [{"other": "1", "weight": 1}]


def test_a_past_list_is_explained_also_for_a_place_that_is_not_on_it(app):
    long = app("GET recommendations", user="2", domain="hotel", n=2)
    short = app("GET recommendations", user="2", domain="hotel", n=1)
    asked = {"user": "2", "domain": "hotel", "conversation": short["conversation"]}
    for rank, pick in enumerate(long["items"], start=1):
        why = app("GET explanations", item=pick["item"], **asked)
        assert (why["rank"], why["prediction"]) == (rank, pytest.approx(pick["prediction"]))


@pytest.mark.parametrize(
    ("line", "given", "field"),
    [
        ("POST ratings", rating("x", "1", 6), "rating"),
        ("POST ratings", rating("x", "1", True), "rating"),
        ("POST ratings", rating(" ", "1"), "user"),
        ("POST ratings", rating("\ud800", "1"), "user"),
        ("POST ratings", rating("x", "nowhere"), "item"),
        ("POST ratings", rating("x", "1", domain="hotle"), "domain"),
        ("POST ratings", rating("x", "1", colour=1), "colour"),
        ("POST ratings/batch", [rating("x", "1"), rating("x", "2", 0)], "1.rating"),
        ("POST ratings/batch", [rating("x", "1")] * (limits.BATCH + 1), "body"),
        ("POST ratings", rating("x", "1", tags="t" * limits.BODY_BYTES), "body"),
        ("POST users", {"user": "x", "near": [91, 10**400]}, "near"),
        ("POST users", {"user": "x", "likes": "nothing"}, "likes"),
        ("POST users", {"user": "x", "at": "0001-01-01T00:00+09:00"}, "at"),
        ("POST trust", {"user": "1", "other": "x"}, "other"),
        ("POST places", {"domain": "hotel", "item": "x", "hours": "whenever"}, "hours"),
        ("POST places", {"domain": "hotel", "item": "x", "latitude": 1}, "latitude"),
        ("POST places", {"domain": "hotel", "item": "x", "outside_mean": 9}, "outside_mean"),
        ("GET recommendations", {"user": "x", "domain": "hotel"}, "user"),
        ("GET recommendations", {"user": "1"}, "domain"),
        ("GET recommendations", {"user": "1", "domain": "hotel", "n": 0}, "n"),
        ("GET recommendations", {"user": "1", "domain": "hotel", "within_km": 1}, "near"),
        ("GET explanations", {"user": "1", "domain": "hotel", "item": "1", "within_km": 1}, "near"),
        ("GET recommendations", {"user": "1", "domain": "hotel", "method": "x"}, "method"),
        ("DELETE users", {"user": ["1", "x"]}, "user"),
    ],
)
def test_bad_input_names_its_field_and_changes_nothing(app, line, given, field):
    method, path = line.split()
    response = app.send(method, f"v1/{path}", **{"json" if method == "POST" else "params": given})
    assert (response.status_code // 100, response.json()["field"]) == (4, field), response.text
    app("GET users", user="x", status=404)
    app("GET places", domain="hotel", item="x", status=404)


def test_too_many_waiting_requests_are_turned_away(app):
    head = f"POST /v1/users HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {app.server.token}\r\n"
    address, stalled = ("127.0.0.1", urlsplit(app.server.address).port), []
    try:
        for _ in range(limits.WAITING):
            stalled.append(socket.create_connection(address))
            stalled[-1].sendall(f"{head}Content-Length: 9\r\nExpect: 100-continue\r\n\r\n".encode())
            assert b"100" in stalled[-1].recv(100)
        assert app.send("GET", "v1/users?user=1").status_code == 429
        assert app.send("GET", "health").ok
    finally:
        for connection in stalled:
            connection.close()
    while metrics_of(app.server)["tourtrust_waiting_requests"]:
        time.sleep(0.01)


def test_meanwhile_readers_and_backups_work_and_a_writer_is_told_who_holds_it(app, db):
    app("POST ratings", rating("kept", "4"))
    for command in (["rate", "1", "hotel", "1", "3"], ["serve"], ["prune", "--keep-days", "1"]):
        error = refused(*command, "--db", db)
        assert app.server.address in error and str(app.server.process.pid) in error
    assert "kept gives 4 a 5" in ok("log", "--db", db, "--user", "kept")
    ok("backup", "copy.db", "--db", db)
    assert "already exists" in refused("backup", "copy.db", "--db", db)
    assert [path.name for path in Path().iterdir()] == ["copy.db"]
    assert cli("rate", "kept", "hotel", "4", "1", "--db", "copy.db").out.endswith("place of 5.\n")


def test_erasing_while_others_are_served(app, db):
    eve = "eve@example.org"
    app("POST users", {"user": eve, "near": "12.3456789,1"})
    app("POST ratings/batch", [rating(eve, str(item)) for item in range(30)], key=eve)
    app("POST visits", {"user": eve, "domain": "food", "item": "f"})
    assert app.listed(eve) and app.listed("1", method="cf") and traces(db, eve, 12.3456789)
    with ThreadPoolExecutor(1) as pool:
        erased = pool.submit(App(app.server), "DELETE users", user=eve)
        while not erased.done():
            assert app.listed("1")
    assert erased.result()["rows"]["ratings"] == 30
    assert traces(db, eve, 12.3456789) == []
    late = app("POST ratings/batch", [rating(eve, str(item)) for item in range(30)], key=eve)
    assert late["stored"] == 0
    app("GET users/data", user=eve, status=404)
    assert app("POST visits", {"user": eve, "domain": "food", "item": "f"})["stored"] == 1


def test_generated_requests_get_no_5xx(app):
    real = {"domain": ["hotel"], "item": ["1"], "method": ["cf"], "user": ["50"], "other": ["51"]}
    statuses = drive(app.server, real, examples=3)
    assert len(statuses) == 18
    assert max(status for counts in statuses.values() for status in counts) < 500


def test_a_busy_run_is_not_crossed_stops_in_order_and_replays():
    db, users = town("w.db"), RATINGS["user"].unique().tolist()
    visit = {"user": "1", "domain": "food", "item": "f"}
    sent = [
        ("ratings", rating("1", "1", 1.5), None),
        ("visits", visit, None),
        ("visits", visit, "k"),
    ]
    with served(db, "--set", "refresh_hours=0.001", stderr=subprocess.PIPE) as server:
        app = App(server)
        assert [app(f"POST {path}", *rest)["stored"] for path, *rest in sent * 2] == [1] * 3 + [
            0
        ] * 3
        with ThreadPoolExecutor(1) as pool:
            likely = pool.submit(App(server).listed, "1", aim="likely")  # it needs a fit first
            tourists = Tourists(users, ["hotel"], 4, lambda so_far: len(so_far.seconds) < 300)
            with_clients(server, 4, tourists.work)
            assert app.listed("2") and likely.result()
        assert metrics_of(server)["tourtrust_periodic_seconds_count"] >= 1

        body = json.dumps(rating("last", "1")).encode()
        with socket.create_connection(("127.0.0.1", urlsplit(server.address).port)) as slow:
            head = (
                f"POST /v1/ratings HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {server.token}\r\n"
            )
            head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
            slow.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            assert b"100" in slow.recv(100)
            server.process.send_signal(signal.SIGTERM)
            time.sleep(0.3)
            slow.sendall(body)
            assert b"200 OK" in slow.recv(100)
        assert server.process.wait() == 0
        assert server.process.stderr.read().splitlines() == [
            "This world's clock was simulated. From now on it is the real one."
        ]
    assert [path.name for path in Path().iterdir()] == ["w.db"]
    with Simulation(db, read_only=True) as sim, closing(Timeline(sim.run.repository, {})) as replay:
        tourists.check_against(sim)
        assert not tourists.faults.total() and sim.is_present("last")
        while replay.step():  # which raises if a message differs from the record
            pass
        assert replay.seq == len(sim.messages()) + 1
    with served(db) as server:
        app = App(server)
        assert [app(f"POST {path}", *rest)["stored"] for path, *rest in sent] == [0] * 3
        assert app("POST ratings", rating("1", "2"), "k", 409)["field"] == "Idempotency-Key"


def test_no_acknowledged_rating_is_lost_in_a_kill():
    found = kill_under_load(Path(town("w.db")), kills=2, clients=4, longest=0.5)
    assert found["acknowledged"] and not (found["lost"] or found["twice"])
