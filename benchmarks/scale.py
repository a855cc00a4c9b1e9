"""How the cost of each step grows, cheap refreshes, idle agents, memory and whole commands."""

import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from tourtrust.methods.graphs import co_rating_pairs
from tourtrust.scenarios import AgentWarning, Simulation
from tourtrust.simulation.warm_up import warm_up

from common import (
    arguments,
    in_new_process,
    once,
    peak_megabytes,
    ratings_of,
    show,
    sparse_world,
    timed,
)

PAPER = {"method": "tdcdcars"}

warnings.simplefilter("error", AgentWarning)  # an agent that fails is no fast agent


def steps(file: str, method: str) -> dict[str, float]:
    with (
        TemporaryDirectory() as folder,
        Simulation(Path(folder, "a.db"), settings={"method": method}) as sim,
    ):
        with Simulation(settings={"method": method}) as warm:  # loads the kernels
            warm.import_ratings(sparse_world(300, 100, 3000))
            warm.recommend(warm.users[0], "place")
        found = {"import, s": once(lambda: sim.import_ratings(file))}
        domain, users = sim.world.domain(sim.domains[0]), iter(sim.users[::-11] * 5)
        found["pairs, millions"] = co_rating_pairs(domain) / 1e6
        found["top 10, ms"] = 1000 * timed(lambda: sim.recommend(next(users), domain.name), 50)
        if method == "tdcdcars":
            domain.ratings.touch()
            found["full refresh, s"] = once(sim.refresh)
            ratings, times = domain.ratings.packed(), []
            owner = ratings.owner
            for _ in range(3):  # the busy rate more, and the popular are rated more
                with sim.batch():
                    for user, item in sim.rng.integers(len(owner), size=(100, 2)):
                        names = (
                            sim.world.users.ids[owner[user]],
                            domain.items.ids[ratings.index[item]],
                        )
                        sim.rate(names[0], domain.name, names[1], sim.rng.integers(1, 6))
                times.append(once(sim.refresh))
            found["after 100 ratings, s"] = sorted(times)[1]
    return found | {"peak, MB": peak_megabytes()}


def growth(folder: Path) -> None:
    def extremes() -> pd.DataFrame:
        frame = sparse_world()
        rows = [
            frame,
            *(
                frame.drop_duplicates(kept).assign(**{one: "all"})
                for kept, one in (("user", "item"), ("item", "user"))
            ),
        ]
        return pd.concat(rows)

    worlds = {
        "Epinions": lambda: ratings_of(folder, "epinions").drop(columns="fold"),
        "MovieLens 1M": lambda: ratings_of(folder, "1m").drop(columns="fold"),
        "sparse / 10": lambda: sparse_world(5000, 1500, 50_000),
        "sparse": sparse_world,
        "sparse, with extremes": extremes,
        "sparse × 10": lambda: sparse_world(500_000, 150_000, 5_000_000),
    }
    for name, make in worlds.items():
        found = {}
        with TemporaryDirectory() as scratch:
            make().to_csv(file := f"{scratch}/ratings.csv", index=False)
            for method in ("tdcdcars", "adaptive"):
                found[method] = in_new_process(steps, file, method)
        show(name, pd.DataFrame(found).T, 2)


def idle(folder: Path) -> None:
    with Simulation(settings=PAPER) as sim:
        sim.import_ratings(ratings_of(folder, "100k"))
        crowded, users = sim.fork(), sim.users[:600]
        with crowded.batch():
            for number in range(100_000):
                crowded.join(f"idle{number}")
        times = [
            [once(lambda s=one, u=user: s.recommend(u, "movie")) for one in (sim, crowded)]
            for user in users
        ]
    alone, among = pd.DataFrame(times).median() * 1000
    print(f"\nA top 10 takes {alone:.3f} ms, and {among:.3f} ms beside 100,000 idle user agents")


def calls(folder: Path) -> None:
    found = {}
    for name in ("100k", "sparse", "1m"):
        with TemporaryDirectory() as scratch:
            found[name] = _calls(ratings_of(folder, name).drop(columns="fold"), f"{scratch}/a.db")
    show("Calls in Python, in milliseconds", pd.DataFrame(found) * 1000, 1)


def _calls(frame: pd.DataFrame, db: str) -> dict[str, float]:
    (user, domain, item), few = frame.iloc[0][["user", "domain", "item"]], frame.sample(1000)
    with Simulation(db) as sim:
        sim.import_ratings(frame.drop(few.index))
        found = {
            name: timed(call, 3)
            for name, call in {
                "rate": lambda: sim.rate(user, domain, item, 3),
                "recommend": lambda: sim.recommend(user, domain),
                "estimate": lambda: sim.estimate(user, domain, item),
                "predict, 1,000 pairs": lambda: sim.predict(few),
                "recommend_many, 1,000 users": lambda: sim.recommend_many(few),
                "explain": lambda: sim.explain(user, domain, item),
                "neighbours": lambda: sim.neighbours(user, domain),
                "trust_edges": lambda: sim.trust_edges(domain),
                "suspects": sim.suspects,
                "ratings": sim.ratings,
                "fork": lambda: sim.fork().close(),
            }.items()
        }
        found["import_ratings, 1,000 more"] = once(lambda: sim.import_ratings(few))
    return found | {"open and close": timed(lambda: Simulation(db).close(), 3)}


def commands(folder: Path) -> None:
    found = {}
    for name in ("100k", "1m"):
        with TemporaryDirectory() as scratch:
            frame = ratings_of(folder, name)
            frame[frame["fold"] != 1].to_csv(f"{scratch}/train.csv", index=False)
            frame[frame["fold"] == 1].to_csv(f"{scratch}/test.csv", index=False)
            user, item = frame.query("fold == 1").iloc[0][["user", "item"]]
            for line in (
                "--help", "import train.csv --db a.db", f"recommend {user} --db a.db",
                f"explain {user} movie {item} --db a.db", f"rate {user} movie {item} 4 --db a.db",
                "refresh --db a.db", "log --last 20 --db a.db", "predict test.csv --db a.db",
                "export --db a.db", "suspects --db a.db", "diff a.db a.db",
            ):  # fmt: skip
                command = [
                    sys.executable,
                    "-c",
                    "from tourtrust.cli import main; main()",
                    *line.split(),
                ]
                seconds = once(
                    lambda c=command, s=scratch: subprocess.run(
                        c, cwd=s, check=True, capture_output=True
                    )
                )
                found.setdefault(line.split()[0], {})[name] = seconds
    show("Whole commands, in seconds", pd.DataFrame(found).T, 2)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (growth, idle, calls, commands)}
    given = arguments(__doc__, list(parts))
    warm_up()
    for chosen in given.only:
        parts[chosen](given.data)
