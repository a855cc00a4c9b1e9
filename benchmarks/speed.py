"""tourtrust beside the fastest peers, on the same work and one core. Times are warm medians."""

import os

for _name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON", "LK"):  # the peers inherit these
    os.environ[f"{_name}_NUM_THREADS"] = "1"

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from common import Peers, arguments, ratings_of, show, timed
from tourtrust.agents import Agent, Content, handles
from tourtrust.domains.settings import Settings
from tourtrust.domains.world import World
from tourtrust.methods import method_named
from tourtrust.methods.bulk import Bulk
from tourtrust.scenarios import Simulation

SETS = ["100k", "epinions", "sparse", "1m"]
MESSAGES = 100_000


def fit_and_predict(train: pd.DataFrame, test: pd.DataFrame, method: str) -> None:
    world = World()
    world.add_ratings(train)
    Bulk.fit(world, method_named(method), Settings()).predict(test)


def online(train: pd.DataFrame, test: pd.DataFrame, method: str, folder: str) -> dict[str, float]:
    """Through the agents, with the log on and in a file."""
    with Simulation(Path(folder, f"{method}.db"), settings={"method": method}) as sim:
        sim.import_ratings(train)
        asking = iter(
            train.drop_duplicates("user").sample(700, random_state=0)[["user", "domain"]].to_numpy()
        )
        new = iter(
            test[test["user"].isin(train["user"])][["user", "domain", "item", "rating"]].to_numpy()
        )

        def rate_and_ask() -> None:
            user, domain, item, rating = next(new)
            sim.rate(user, domain, item, rating)
            sim.recommend(next(asking)[0], domain)

        return {
            "top": timed(lambda: sim.recommend(*next(asking)), 300),
            "rate": timed(rate_and_ask, 300),
        }


def recommenders(name: str, folder: Path, peers: Peers) -> list[tuple[Any, ...]]:
    frame = ratings_of(folder, name)
    train, test = (
        frame[rows].drop(columns="fold") for rows in (frame["fold"] != 1, frame["fold"] == 1)
    )
    repeats = 5 if len(frame) < 200_000 else 1
    theirs = {"LensKit": peers.run("lenskit_speed", train=train, test=test, repeats=repeats)}
    if train["user"].nunique() < 10_000:  # it builds a users × users matrix
        theirs["Cornac"] = peers.run("cornac_speed", train=train, test=test, repeats=1)

    def row(work: str, method: str, ours: float, task: str) -> tuple[Any, ...]:
        peer = min(
            (peer for peer in theirs if task in theirs[peer]), key=lambda peer: theirs[peer][task]
        )
        return name, work, method, 1000 * ours, peer, 1000 * theirs[peer][task]

    rows = []
    for method in ("cf", "tdcdcars", "adaptive"):
        seconds = timed(lambda method=method: fit_and_predict(train, test, method), repeats)
        if method != "adaptive":
            rows.append(row("fit and predict", method, seconds, "bulk"))
        elif len(frame) < 200_000:
            svdpp = peers.run("svdpp_speed", train=train, test=test)
            rows.append(
                (name, "fit and predict", method, 1000 * seconds, "Surprise SVD++", 1000 * svdpp)
            )
        else:
            rows.append((name, "fit and predict", method, 1000 * seconds, "", None))
    for method in ("tdcdcars", "adaptive"):
        with TemporaryDirectory() as scratch:
            ours = online(train, test, method, scratch)
        rows += [
            row("top 10", method, ours["top"], "top"),
            row("rate, then top 10", method, ours["rate"], "refit"),
        ]
    print(f"{name}: LensKit's peak memory is {theirs['LensKit']['memory']:.0f} MB", flush=True)
    return rows


class Ping(Content):
    text: str


class Echo(Agent):
    def setup(self) -> None:
        self.left = MESSAGES // 2

    @handles(Ping)
    def answer(self, ping: Ping) -> None:
        self.left -= 1
        if self.left > 0:
            self.reply(Ping(ping.text))


def messages(peers: Peers) -> list[tuple[Any, ...]]:
    def exchange(log: bool) -> None:
        with TemporaryDirectory() as folder, Simulation(Path(folder, "a.db"), log=log) as sim:
            sim.add_agent("a", Echo)
            sim.add_agent("b", Echo)
            sim.send("b", Ping("ping"), sender="a")

    with TemporaryDirectory() as folder:
        logged = peers.run("mango_rate", messages=MESSAGES // 5, file=f"{folder}/log")
    plain = peers.run("spade_rate", messages=MESSAGES)
    return [
        (
            "",
            "1,000 messages",
            "no log",
            1e6 * timed(lambda: exchange(False), 3) / MESSAGES,
            "SPADE",
            1e6 / plain,
        ),
        (
            "",
            "1,000 messages",
            "logged",
            1e6 * timed(lambda: exchange(True), 3) / MESSAGES,
            "mango",
            1e6 / logged,
        ),
    ]


if __name__ == "__main__":
    given = arguments(__doc__, [*SETS, "messages"])
    tools = Peers(given.peers)
    for part in given.only:
        found = messages(tools) if part == "messages" else recommenders(part, given.data, tools)
        table = pd.DataFrame(found, columns=["data", "work", "ours", "ms", "peer", "peer's ms"])
        table = table.assign(ratio=table["peer's ms"] / table["ms"])
        show(part, table.drop(columns="data").set_index(["work", "ours"]), 2)
