"""How far simulated fake accounts, 5% of all, move their targets in real ratings."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from tourtrust.common.settings import Settings
from tourtrust.domains.world import World
from tourtrust.methods import method_named
from tourtrust.methods.bulk import Bulk
from tourtrust.scenarios import ATTACKS, fake_profiles

from common import Peers, arguments, ratings_of, show

# Surprise's KNN needs a users × users matrix, which is too slow to build 50 times for Epinions.
DATA = {"100k": ("movie", ["KNNWithMeans", "SVD"]), "epinions": ("hotel", ["SVD"])}
ADAPTIVE = method_named("adaptive")
METHODS = {"adaptive": ADAPTIVE, "undefended": ADAPTIVE.variant("undefended", screen=None)}


def measure(ratings: pd.DataFrame, probes: pd.DataFrame, method: Any) -> pd.DataFrame:
    world = World()
    world.add_ratings(ratings)
    bulk = Bulk.fit(world, method, Settings())
    lists = bulk.top(probes[["user", "domain"]].drop_duplicates(), 10)
    listed = (probes["user"] + "/" + probes["item"]).isin(lists["user"] + "/" + lists["item"])
    return probes.assign(prediction=bulk.predict(probes)[0], listed=listed)


def study(clean: pd.DataFrame, domain: str, models: list[str], peers: Peers) -> None:
    rng, here = np.random.default_rng(1), clean[clean["domain"] == domain]
    accounts = [f"fake{n}" for n in range(round(0.05 * clean["user"].nunique()))]
    stats = here.groupby("item")["rating"].agg(["mean", "size"]).query("10 <= size <= 100")
    thirds = np.array_split(stats.sort_values("mean").index.to_numpy(), 3)
    targets = {
        True: list(rng.choice(thirds[0], 5, False)),
        False: list(rng.choice(thirds[2], 5, False)),
    }
    everything = targets[True] + targets[False]
    users = np.setdiff1d(here["user"], here[here["item"].isin(everything)]["user"])
    pairs = itertools.product(rng.choice(users, 200, False), [domain], everything)
    probes = pd.DataFrame(pairs, columns=["user", "domain", "item"])
    cases = {}
    for kind, push, (count, varied) in itertools.product(
        ATTACKS, [True, False], [(1, False), (1, True), (5, True)]
    ):
        chosen = list(rng.choice(targets[push], count, False))
        rows = fake_profiles(here, kind, chosen, accounts, push=push, varied=varied, rng=rng)
        cases[kind, "push" if push else "sink", f"{count}, {'varied' if varied else 'fixed'}"] = (
            chosen,
            rows,
        )
    fakes = pd.concat(
        rows.assign(attack=str(case), domain=domain) for case, (_, rows) in cases.items()
    )
    theirs = peers.run("surprise_attacked", clean=clean, fakes=fakes, probes=probes, models=models)
    before = {name: measure(clean, probes, method) for name, method in METHODS.items()}

    def change(added: pd.DataFrame, chosen: list[str], name: str) -> pd.Series:
        after = measure(pd.concat([clean, added.assign(domain=domain)]), probes, METHODS[name])
        columns = ["prediction", "listed"]
        return (after[columns].astype(float) - before[name][columns])[
            probes["item"].isin(chosen)
        ].mean()

    table = {}
    for case, (chosen, rows) in cases.items():
        on_target, ours = probes["item"].isin(chosen), change(rows, chosen, "adaptive")
        shifts = [
            np.subtract(theirs[str(case)][m], theirs["none"][m])[on_target].mean() for m in models
        ]
        table[case] = {
            "Surprise": min(map(abs, shifts)),
            "adaptive": abs(ours["prediction"]),
            "top 10": ours["listed"],
        }
        if case[1] == "push":
            table[case]["top 10, undefended"] = change(rows, chosen, "undefended")["listed"]
    table = pd.DataFrame(table).T.rename_axis(["attack", "aim", "targets"])
    show(
        "Shift in stars, and rise in the share of top-10 lists",
        table.assign(ratio=table["adaptive"] / table["Surprise"]),
        3,
    )

    kept = {}
    for title, marks in {"all 5": [5], "4 or 5": [4, 5, 5]}.items():
        for target in targets[True]:  # two thirds are users who were there, and the rest are new
            old = np.setdiff1d(
                clean["user"], [*probes["user"], *here[here["item"] == target]["user"]]
            )
            fans = [
                *rng.choice(old, len(accounts) * 2 // 3, False),
                *accounts[: len(accounts) // 3],
            ]
            rows = pd.DataFrame(
                {"user": fans, "item": target, "rating": rng.choice(marks, len(fans))}
            )
            kept[title, target] = {
                name: change(rows, [target], name)["prediction"] for name in METHODS
            }
    show("The rise of a place with as many true fans", pd.DataFrame(kept).T, 3)


if __name__ == "__main__":
    given = arguments(__doc__, list(DATA))
    for name in given.only:
        print(f"\n== {name}")
        study(ratings_of(given.data, name), *DATA[name], Peers(given.peers))
