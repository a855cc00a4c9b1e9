"""`adaptive` beside Surprise's models, a popularity list and implicit's ALS, and its ablation."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from tourtrust.evaluation import evaluate, load
from tourtrust.methods import method_named
from tourtrust.methods.adaptive.fitting import fit
from tourtrust.methods.adaptive.model import PARTS
from tourtrust.scenarios import Simulation

from common import IDS, SCALES, Peers, arguments, ratings_of, show

KEY = ["user", "domain", "item"]
SURPRISE = ["BaselineOnly", "SVD", "SVD, tuned", "SVD++", "KNNBaseline, items"]


def dataset(frame: pd.DataFrame, name: str, **more: Any) -> Any:
    return load(frame, fold_column="fold", settings={"scale": SCALES.get(name, (1, 5))}, **more)


def errors(folder: Path, peers: Peers) -> None:
    for name in ("100k", "filmtrust", "epinions"):
        frame, scale = ratings_of(folder, name), SCALES.get(name, (1, 5))
        ours = evaluate(dataset(frame, name), ["adaptive", "tdcdcars"], ranking=None).predictions
        found = [ours[["method", *KEY, "prediction"]].astype(dict.fromkeys(KEY, str))]
        cases = []
        for fold, test in frame.groupby("fold"):
            train = frame[frame["fold"] != fold]
            models = SURPRISE[:-1] if name == "epinions" else SURPRISE  # 36,000² items is 10 GB
            for model, values in peers.run(
                "surprise_models", train=train, test=test, models=models, scale=scale
            ).items():
                found.append(test[KEY].assign(method=model, prediction=values))
            history = test["user"].map(train["user"].value_counts()).fillna(0)
            known = pd.MultiIndex.from_frame(test[KEY[:2]]).isin(
                pd.MultiIndex.from_frame(train[KEY[:2]])
            )
            cases.append(test.assign(cold=history < 5, crossing=(history > 0) & ~known))
        rows = pd.concat(found).merge(pd.concat(cases), on=KEY)
        rows["error"] = (rows["prediction"] - rows["rating"]).abs()
        groups = {
            "fold 1": rows["fold"] == 1,
            "all folds": rows["fold"] > 0,
            "under 5 ratings": rows["cold"],
            "new to the sub-domain": rows["crossing"],
        }
        tables = {
            title: rows[chosen]
            .groupby("method")["error"]
            .agg(MAE="mean", RMSE=lambda e: np.sqrt((e**2).mean()))
            for title, chosen in groups.items()
            if chosen.any()
        }
        show(name, pd.concat(tables, axis=1))


def ranking(folder: Path, peers: Peers) -> None:
    for name in ("100k", "epinions"):
        frame, lists, tuned = ratings_of(folder, name), [], None
        for fold, test in frame.groupby("fold"):
            queries = test[test["rating"] >= 4][KEY[:2]].drop_duplicates()
            als = peers.run(
                "als_lists", train=frame[frame["fold"] != fold], queries=queries, tuned=tuned
            )
            tuned = als["tuned"]
            lists.append(
                pd.DataFrame(als["lists"], columns=[*KEY[:2], "rank", "item"]).assign(fold=fold)
            )
        result = evaluate(
            dataset(frame, name),
            ["adaptive", "popular", "tdcdcars"],
            lists={"ALS": pd.concat(lists)},
        )
        by_fold = result.by_fold().query("metric == 'ndcg' and domain == 'all'")
        table = by_fold.pivot(index="method", columns="fold", values="value")
        show(f"{name}: nDCG@10; ALS with {tuned}", table.assign(mean=table.mean(axis=1)))


def without_part(*parts: str, visits: bool = True) -> Any:
    def fitted(*given: Any) -> Any:
        model = fit(*given)
        links = model.visits if visits else type(model.visits).empty()
        return replace(model, blend=model.blend * ~np.isin(PARTS, parts), visits=links)

    return method_named("adaptive").variant("ablated", fit=fitted)


def fit_without_factors(*given: Any) -> Any:
    with patch("tourtrust.methods.adaptive.fitting.DENSE_ENOUGH", np.inf):
        return fit(*given)


def ablation(folder: Path, peers: Peers) -> None:
    adaptive = method_named("adaptive")
    methods = {
        "adaptive": adaptive,
        "no neighbours": without_part("neighbours"),
        "no factors": adaptive.variant("ablated", fit=fit_without_factors),
        "no calibration": without_part(*PARTS[4:]),
        "no visit model": without_part(visits=False),
        "no screening": adaptive.variant("ablated", screen=None),
    }
    trust = {
        "epinions": pd.read_csv(folder / "epinions-tourism/trust.csv", dtype=str),
        "filmtrust": pd.read_csv(
            folder / "filmtrust/trust.txt", sep=" ", names=["user", "other", "weight"], dtype=IDS
        ),
    }
    columns = ["mae", "rmse", "ndcg"]
    for name in ("100k", "filmtrust", "epinions"):
        frame = ratings_of(folder, name)
        tables = [evaluate(dataset(frame, name), methods).table()[columns]]
        others = (
            {"with stated trust": dataset(frame, name, trust=trust[name])} if name in trust else {}
        )
        if name == "epinions":  # a user is then a stranger in each sub-domain
            others["no other sub-domains"] = dataset(
                frame.assign(user=frame["user"] + frame["domain"]), name
            )
        tables += [
            evaluate(data, {title: adaptive}).table()[columns] for title, data in others.items()
        ]
        show(f"{name}: ablation over all folds", pd.concat(tables))
    context(folder)


def context(folder: Path) -> None:
    """A place may be rated again in another context, so whole (user, place) pairs are held out."""
    frame = pd.read_csv(
        folder / "south-tyrol/ratings.tsv", sep="\t", dtype=str, keep_default_na=False
    )
    fields = list(frame.columns[4:18])
    with Simulation(settings={"method": "bias"}) as sim:
        sim.import_ratings(frame.drop(columns="creationDate"), domain="sight", context=fields)
        rows = sim.history()[[*KEY, "rating", "tags"]]
    rng, found = np.random.default_rng(0), {}
    pair = rows.groupby(["user", "item"]).ngroup()
    fold = rng.integers(5, size=pair.max() + 1)[pair]
    for title, tags in {
        "real": rows["tags"],
        "shuffled": rng.permutation(rows["tags"]),
        "none": "",
    }.items():
        tagged, misses = rows.assign(tags=tags), []
        for number in range(5):
            with Simulation() as sim:
                sim.import_ratings(tagged[fold != number])
                test = sim.predict(tagged[fold == number])
                misses += (test["prediction"] - test["rating"]).tolist()
        found[title] = {"MAE": np.abs(misses).mean(), "RMSE": np.sqrt(np.square(misses).mean())}
    show("south-tyrol: context", pd.DataFrame(found).T)


def spam(folder: Path, peers: Peers) -> None:
    with Simulation(settings={"method": "bias"}) as sim:
        sim.import_ratings(
            folder / "amazon-spam/profiles.txt", columns="user,item,rating", domain="shop"
        )
        found = sim.suspects()
    labels = pd.read_csv(folder / "amazon-spam/labels.txt", sep="\t", names=["user", "spammer"])
    rows = found.merge(labels)
    ranks, spammers = rankdata(rows["score"]), rows["spammer"].sum()
    auc = (ranks[rows["spammer"] == 1].mean() - (spammers + 1) / 2) / (len(rows) - spammers)
    flagged = rows[rows["score"] >= 0.5]
    print(
        f"\namazon-spam: AUC {auc:.3f}; {len(flagged)} flagged, "
        f"{flagged['spammer'].sum()} of them spammers"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (errors, ranking, ablation, spam)}
    given = arguments(__doc__, list(parts))
    for chosen in given.only:
        parts[chosen](given.data, Peers(given.peers))
