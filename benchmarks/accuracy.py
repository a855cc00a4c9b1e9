"""`adaptive` beside Surprise's and myFM's models, and what each of its parts adds."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from tourtrust.domains.context import Context
from tourtrust.evaluation import evaluate, load, movielens
from tourtrust.methods import method_named
from tourtrust.methods.adaptive.blend import PARTS
from tourtrust.methods.adaptive.fitting import fit
from tourtrust.methods.bulk import Bulk
from tourtrust.scenarios import Simulation

from common import IDS, SCALES, Peers, arguments, ratings_of, show

KEY = ["user", "domain", "item"]
SURPRISE = ["BaselineOnly", "SVD", "SVD, tuned", "SVD++", "KNNBaseline, items"]
MYFM = ["myFM", "myFM, implicit"]
FEW_RATINGS = 5


def dataset(frame: pd.DataFrame, name: str, **more: Any) -> Any:
    return load(frame, fold_column="fold", settings={"scale": SCALES.get(name, (1, 5))}, **more)


def errors(folder: Path, peers: Peers) -> None:
    errors_beside(folder, peers, "surprise_models", SURPRISE)


def myfm(folder: Path, peers: Peers) -> None:
    errors_beside(folder, peers, "myfm_models", MYFM)


def errors_beside(folder: Path, peers: Peers, task: str, models: list[str]) -> None:
    for name in ("100k", "filmtrust", "epinions"):
        frame, scale = ratings_of(folder, name), SCALES.get(name, (1, 5))
        ours = evaluate(dataset(frame, name), ["adaptive", "tdcdcars"], ranking=None).predictions
        found = [ours[["method", *KEY, "prediction"]].astype(dict.fromkeys(KEY, str))]
        cases, able = [], models
        if name == "epinions":  # 36,000² items is 10 GB
            able = [model for model in models if model != "KNNBaseline, items"]
        for fold, test in frame.groupby("fold"):
            train = frame[frame["fold"] != fold]
            theirs = peers.run(task, train=train, test=test, models=able, scale=scale)
            for model, values in theirs.items():
                found.append(test[KEY].assign(method=model, prediction=values))
            history = test["user"].map(train["user"].value_counts()).fillna(0)
            known = pd.MultiIndex.from_frame(test[KEY[:2]]).isin(
                pd.MultiIndex.from_frame(train[KEY[:2]])
            )
            cases.append(test.assign(cold=history < FEW_RATINGS, crossing=(history > 0) & ~known))
        rows = pd.concat(found).merge(pd.concat(cases), on=KEY)
        groups = {
            "fold 1": rows["fold"] == 1,
            "all folds": rows["fold"] > 0,
            "under 5 ratings": rows["cold"],
            "new to the sub-domain": rows["crossing"],
        }
        show(name, errors_of(rows, groups))


def errors_of(rows: pd.DataFrame, groups: dict[str, pd.Series]) -> pd.DataFrame:
    """Each method's errors, in each group of the rows."""
    rows = rows.assign(error=(rows["prediction"] - rows["rating"]).abs())
    tables = {
        title: rows[chosen]
        .groupby("method")["error"]
        .agg(MAE="mean", RMSE=lambda e: np.sqrt((e**2).mean()))
        for title, chosen in groups.items()
        if chosen.any()
    }
    return pd.concat(tables, axis=1)


def genres(folder: Path, peers: Peers) -> None:
    tagged, found = movielens(folder / "movielens-100k"), []
    for title, data in {"genres": tagged, "no genres": replace(tagged, items=None)}.items():
        found.append(evaluate(data, {title: "adaptive"}, ranking=None).predictions)
    rows = pd.concat(found, ignore_index=True)
    everywhere = rows.groupby(["method", "item"], observed=True)["rating"].transform("size")
    tested = rows.groupby(["method", "item", "fold"], observed=True)["rating"].transform("size")
    rare = everywhere - tested < FEW_RATINGS
    groups = {"all folds": everywhere > 0, f"{rare.sum() // 2:,} of films with under 5": rare}
    show("100k: genres as tags", errors_of(rows, groups))


def without_part(*parts: str) -> Any:
    def fitted(*given: Any) -> Any:
        model = fit(*given)
        return replace(model, blend=model.blend * ~np.isin(PARTS, parts))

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
    }
    trust = {
        "epinions": pd.read_csv(folder / "epinions-tourism/trust.csv", dtype=str),
        "filmtrust": pd.read_csv(
            folder / "filmtrust/trust.txt", sep=" ", names=["user", "other", "weight"], dtype=IDS
        ),
    }
    columns = ["mae", "rmse", "enjoyment"]
    for name in ("100k", "filmtrust", "epinions"):
        frame = ratings_of(folder, name)
        tables = [evaluate(dataset(frame, name), methods, ranking="test").table()[columns]]
        others = (
            {"with stated trust": dataset(frame, name, trust=trust[name])} if name in trust else {}
        )
        if name == "epinions":  # a user is then a stranger in each sub-domain
            others["no other sub-domains"] = dataset(
                frame.assign(user=frame["user"] + frame["domain"]), name
            )
        tables += [
            evaluate(data, {title: adaptive}, ranking="test").table()[columns]
            for title, data in others.items()
        ]
        show(f"{name}: ablation over all folds", pd.concat(tables))


def context(folder: Path, peers: Peers) -> None:
    """A place may be rated again in another context, so whole (user, place) pairs are held out."""
    frame = pd.read_csv(
        folder / "south-tyrol/ratings.tsv", sep="\t", dtype=str, keep_default_na=False
    )
    fields = list(frame.columns[4:18])
    with Simulation(settings={"method": "bias"}) as sim:
        sim.import_ratings(frame.drop(columns="creationDate"), domain="sight", context=fields)
        rows = sim.history()[[*KEY, "rating", "tags"]]
    categories = frame.melt("itemID", ["category1", "category2", "category3"])
    categories = categories[categories["value"] != "NULL"].groupby("itemID")["value"]
    listed = categories.agg(lambda codes: ";".join(f"category {c}" for c in sorted(set(codes))))
    catalogue = pd.DataFrame({"domain": "sight", "item": listed.index, "tags": listed.to_numpy()})
    rng, found = np.random.default_rng(0), {}
    pair = rows.groupby(["user", "item"]).ngroup()
    fold = rng.integers(5, size=pair.max() + 1)[pair]
    contexts = {"real": rows["tags"], "shuffled": rng.permutation(rows["tags"]), "none": ""}
    for places, (title, tags) in product((None, catalogue), contexts.items()):
        tagged, misses = rows.assign(tags=tags), []
        for number in range(5):
            with world_of(tagged[fold != number], places) as sim:
                test = sim.predict(tagged[fold == number])
                misses += (test["prediction"] - test["rating"]).tolist()
        with world_of(tagged, places) as sim:
            found["no categories" if places is None else "categories", title] = {
                "MAE": np.abs(misses).mean(),
                "RMSE": np.sqrt(np.square(misses).mean()),
                **changed_lists(sim, tagged),
            }
    show("south-tyrol: context", pd.DataFrame(found).T)


def world_of(ratings: pd.DataFrame, places: pd.DataFrame | None) -> Simulation:
    sim = Simulation()
    if places is not None:
        sim.import_items(places)
    sim.import_ratings(ratings)
    return sim


def changed_lists(sim: Simulation, ratings: pd.DataFrame) -> dict[str, float]:
    """The shares of users whose top 5 changes under at least one single context tag."""
    bulk = Bulk.fit(sim.world, method_named("adaptive"), sim.settings)
    queries = ratings[KEY[:2]].drop_duplicates()

    def lists(tag: str) -> np.ndarray:
        picks = bulk.top(queries, 5, lambda user: Context(tags=tag))
        return picks["item"].to_numpy().reshape(len(queries), 5)

    tags = {tag for text in ratings["tags"] for tag in text.split(";")}
    usual, under_tags = lists(""), np.array([lists(tag) for tag in sorted(tags)])
    return {
        "other order": (under_tags != usual).any(axis=(0, 2)).mean(),
        "other places": (np.sort(under_tags) != np.sort(usual)).any(axis=(0, 2)).mean(),
    }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (errors, myfm, genres, context, ablation)}
    given = arguments(__doc__, list(parts))
    for chosen in given.only:
        parts[chosen](given.data, Peers(given.peers))
