"""tourtrust beside the fastest peers, on the same work and one core."""

import os

for _name in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON", "LK"):  # the peers inherit these
    os.environ[f"{_name}_NUM_THREADS"] = "1"

import time
import warnings
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd
from tourtrust.agents import Agent, Content, handles
from tourtrust.common.settings import Settings
from tourtrust.domains.world import World
from tourtrust.methods import method_named
from tourtrust.methods.bulk import Bulk
from tourtrust.scenarios import AgentWarning, Simulation
from tourtrust.simulation.warm_up import warm_up

from common import (
    Peers,
    Timer,
    arguments,
    in_new_process,
    median_time,
    once,
    peak_megabytes,
    ratings_of,
    show,
)

SETS = ["100k", "epinions", "sparse", "1m"]
MESSAGES = 100_000
COLUMNS = ["work", "method", "ours", "peer", "theirs", "rounds"]
ROUNDS, PATIENCE = 9, 90
"""A comparison ends after so many rounds or seconds."""

warnings.simplefilter("error", AgentWarning)  # an agent that fails is no fast agent

Row = tuple[str, str, float, str, float, int]


def fit_and_predict(train: pd.DataFrame, test: pd.DataFrame, method: str) -> None:
    world = World()
    world.add_ratings(train)
    Bulk.fit(world, method_named(method), Settings()).predict(test)


def side_by_side(work: str, ours: dict[str, Timer], theirs: dict[str, Timer]) -> list[Row]:
    """Take turns, because a shared machine's speed drifts, and report the median round's times."""

    def round_() -> dict[str, float]:
        return {name: timer() for name, timer in (ours | theirs).items()}

    began, first, rounds = time.monotonic(), round_(), []
    while len(rounds) < ROUNDS and time.monotonic() - began < PATIENCE:
        rounds.append(round_())
    # Where one round uses up the time, only our side runs again, now that it is warm.
    rounds = rounds or [first | {name: timer() for name, timer in ours.items()}]
    peer = min(theirs, key=lambda name: median(times[name] for times in rounds))
    rows = []
    for name in ours:
        by_ratio = sorted(rounds, key=lambda times, name=name: times[peer] / times[name])
        times = by_ratio[(len(rounds) - 1) // 2]
        rows.append((work, name, 1000 * times[name], peer, 1000 * times[peer], len(rounds)))
    return rows


def online(sim: Simulation, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, Timer]:
    """Through the agents, with the log on and in a file. Each query is another user's."""
    sim.import_ratings(train)
    askers = train.drop_duplicates("user").sample(frac=1, random_state=0)[["user", "domain"]]
    known = test[test["user"].isin(train["user"])][["user", "domain", "item", "rating"]]
    asking, new = iter(askers.to_numpy()), iter(known.sample(frac=1, random_state=0).to_numpy())

    def rate_and_ask() -> None:
        user, domain, item, rating = next(new)
        sim.rate(user, domain, item, rating)
        sim.recommend(next(asking)[0], domain)

    return {
        "top": lambda: median_time(lambda: sim.recommend(*next(asking)), 40),
        "refit": lambda: median_time(rate_and_ask, 40),
    }


def halves(name: str, folder: Path) -> list[pd.DataFrame]:
    frame = ratings_of(folder, name)
    return [frame[rows].drop(columns="fold") for rows in (frame["fold"] != 1, frame["fold"] == 1)]


def recommenders(name: str, folder: Path, peers: Peers) -> list[Row]:
    train, test = halves(name, folder)

    def fitting(*methods: str) -> dict[str, Timer]:
        return {m: partial(once, partial(fit_and_predict, train, test, m)) for m in methods}

    def of(task: str, sides: dict[str, dict[str, Timer]]) -> dict[str, Timer]:
        return {side: timers[task] for side, timers in sides.items() if task in timers}

    with ExitStack() as stack:
        scratch, knn, ours = stack.enter_context(TemporaryDirectory()), {}, {}
        # Cornac builds a users × users matrix.
        for peer in ["LensKit", "Cornac"] if train["user"].nunique() < 10_000 else ["LensKit"]:
            task = f"{peer.lower()}_speed"
            knn[peer] = stack.enter_context(peers.timers(task, train=train, test=test))
        for method in ("tdcdcars", "adaptive"):
            sim = stack.enter_context(
                Simulation(f"{scratch}/{method}", settings={"method": method})
            )
            ours[method] = online(sim, train, test)
        rows = side_by_side("top 10, ms", of("top", ours), of("top", knn))
        rows += side_by_side("rate, then top 10, ms", of("refit", ours), of("refit", knn))
        rows += side_by_side("fit and predict, ms", fitting("cf", "tdcdcars"), of("bulk", knn))
    with peers.timers("svdpp_speed", train=train, test=test) as svdpp:
        return rows + side_by_side(
            "fit and predict, ms", fitting("adaptive"), {"SVD++": svdpp["bulk"]}
        )


def factorisations(name: str, folder: Path, peers: Peers) -> list[Row]:
    """`adaptive` once it is fitted, beside models that are only a product of two vectors."""
    train, test = halves(name, folder)
    askers = train.drop_duplicates("user").sample(frac=1, random_state=0)[["user", "domain"]][:1000]
    asking, pairs = cycle(askers.to_numpy()), cycle(test[["user", "domain", "item"]].to_numpy())
    with (
        Simulation(log=False) as sim,
        peers.timers("implicit_speed", train=train, askers=askers) as als,
        peers.timers("svd_speed", train=train, test=test) as svd,
    ):
        sim.import_ratings(train)
        lists = {"adaptive": lambda: once(lambda: sim.recommend_many(askers))}
        predictions = {"adaptive": lambda: once(lambda: sim.predict(test))}
        singly = {
            "estimate": lambda: median_time(lambda: sim.estimate(*next(pairs)), 100),
            "top 10, no log": lambda: median_time(lambda: sim.recommend(*next(asking)), 100),
        }
        return [
            *side_by_side("1,000 lists, ms", lists, {"implicit": als["lists"]}),
            *side_by_side("predict, ms", predictions, {"SVD": svd["predict"]}),
            *side_by_side("one call, ms", singly, {"implicit": als["one"]}),
        ]


def our_memory(method: str, train: str, test: str) -> float:
    with Simulation(f"{train}.{method}.db", settings={"method": method}) as sim:
        sim.import_ratings(train)
        for user in sim.users[:300]:
            sim.recommend(user, "movie")
        sim.predict(test)
    return peak_megabytes()


def memory(folder: Path, peers: Peers) -> list[Row]:
    """A whole process that reads MovieLens 1M's two files, fits, lists and predicts."""
    with TemporaryDirectory() as scratch:
        files = {name: f"{scratch}/{name}.csv" for name in ("train", "test")}
        for frame, file in zip(halves("1m", folder), files.values(), strict=True):
            frame.to_csv(file, index=False)
        theirs = peers.run("lenskit_memory", **files)
        ours = {m: in_new_process(our_memory, m, *files.values()) for m in ("tdcdcars", "adaptive")}
    return [("peak, MB", method, peak, "LensKit", theirs, 1) for method, peak in ours.items()]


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


def messages(folder: Path, peers: Peers) -> list[Row]:
    def exchange(log: bool) -> None:
        with TemporaryDirectory() as scratch, Simulation(Path(scratch, "a.db"), log=log) as sim:
            sim.add_agent("a", Echo)
            sim.add_agent("b", Echo)
            sim.send("b", Ping("ping"), sender="a")

    with (
        TemporaryDirectory() as scratch,
        peers.timers("message_speed", messages=MESSAGES // 5, file=f"{scratch}/log") as theirs,
    ):
        rows = []
        for log, peer in ((False, "SPADE"), (True, "mango")):
            ours = {f"log={log}": lambda log=log: once(lambda: exchange(log)) * 1000 / MESSAGES}
            rows += side_by_side("a message, µs", ours, {peer: lambda p=peer: theirs[p]() * 1000})
    return rows


if __name__ == "__main__":
    parts = {name: partial(recommenders, name) for name in SETS}
    parts |= {f"{name}-fitted": partial(factorisations, name) for name in SETS}
    parts |= {"memory": memory, "messages": messages}
    given = arguments(__doc__, list(parts))
    tools = Peers(given.peers)
    warm_up()
    for part in given.only:
        table = pd.DataFrame(parts[part](given.data, tools), columns=COLUMNS)
        show(part, table.assign(ratio=table["theirs"] / table["ours"]).set_index(COLUMNS[:2]), 2)
