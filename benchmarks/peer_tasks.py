"""What the other tools are asked to do. It runs in their environment: see common.Peers."""

import asyncio
import json
import time
from collections.abc import Iterator
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from common import Timer, answer, median_time, once, peak_megabytes

Frame = pd.DataFrame


def keyed(ratings: Frame) -> Frame:
    """The peers know no sub-domains, so an item's id takes its sub-domain in."""
    return ratings.assign(item=ratings["domain"] + "/" + ratings["item"])


def surprise_predictions(train: Frame, test: Frame, model: str, scale: list[float]) -> list[float]:
    import surprise as s

    by_item = {"name": "pearson_baseline", "user_based": False}
    algorithm = {
        "BaselineOnly": lambda: s.BaselineOnly({"reg_u": 12, "reg_i": 5}, verbose=False),
        "SVD": lambda: s.SVD(random_state=0),
        "SVD, tuned": lambda: s.SVD(100, 60, lr_all=0.008, reg_all=0.1, random_state=0),
        "SVD++": lambda: s.SVDpp(random_state=0, cache_ratings=True),
        "KNNBaseline, items": lambda: s.KNNBaseline(sim_options=by_item, verbose=False),
        "KNNWithMeans": lambda: s.KNNWithMeans(sim_options={"name": "pearson"}, verbose=False),
    }[model]()
    rows, test = keyed(train)[["user", "item", "rating"]], keyed(test)
    algorithm.fit(s.Dataset.load_from_df(rows, s.Reader(rating_scale=scale)).build_full_trainset())
    return [algorithm.predict(*pair).est for pair in zip(test["user"], test["item"], strict=True)]


def surprise_models(train: Frame, test: Frame, models: list[str], scale: list[float]) -> Any:
    return {model: surprise_predictions(train, test, model, scale) for model in models}


def surprise_attacked(clean: Frame, fakes: Frame, probes: Frame, models: list[str]) -> Any:
    """For each attack in `fakes`, and for none, each model's predictions of `probes`."""
    attacks = {"none": fakes[:0], **dict(list(fakes.groupby("attack")))}
    return {
        name: surprise_models(pd.concat([clean, rows]), probes, models, [1, 5])
        for name, rows in attacks.items()
    }


def myfm_models(train: Frame, test: Frame, models: list[str], scale: list[float]) -> Any:
    """Bayesian factorisation machines, by Gibbs sampling, which leaves nothing to tune but rank."""
    from myfm import MyFMRegressor, RelationBlock

    both, size = keyed(pd.concat([train, test])), len(train)
    users, items = pd.factorize(both["user"])[0], pd.factorize(both["item"])[0]
    shape = users.max() + 1, items.max() + 1
    rated = sparse.csr_matrix((np.ones(size), (users[:size], items[:size])), shape)
    # As in SVD++, a user is also described by the items that they rated in training.
    history = sparse.diags(np.maximum(rated.getnnz(axis=1), 1) ** -0.5) @ rated
    user_ids, item_ids = (sparse.identity(side, format="csr") for side in shape)
    of_users = {"myFM": [user_ids], "myFM, implicit": [user_ids, history]}

    def predictions(groups: list[Any]) -> list[float]:
        described = sparse.hstack(groups, format="csr")
        fitted, asked = (
            [RelationBlock(users[rows], described), RelationBlock(items[rows], item_ids)]
            for rows in (slice(size), slice(size, None))
        )
        shapes = [group.shape[1] for group in (*groups, item_ids)]
        model = MyFMRegressor(rank=10, random_seed=0)
        model.fit(None, train["rating"].to_numpy(float), fitted, n_iter=200, group_shapes=shapes)
        return model.predict(None, asked).clip(*scale).tolist()

    return {model: predictions(of_users[model]) for model in models}


def _lenskit(train: Frame) -> Any:
    from lenskit import topn_pipeline
    from lenskit.data import from_interactions_df
    from lenskit.knn import UserKNNScorer

    pipeline = topn_pipeline(UserKNNScorer(max_nbrs=40), predicts_ratings=True)
    rows = train[["user", "item", "rating"]].rename(columns={"user": "user_id", "item": "item_id"})
    pipeline.train(from_interactions_df(rows))
    return pipeline


def _numbered(*frames: Frame) -> list[Frame]:
    """Whole-number ids, which the peers handle fastest."""
    both = keyed(pd.concat(frames))
    both = both.assign(user=pd.factorize(both["user"])[0], item=pd.factorize(both["item"])[0])
    return [both[: len(frames[0])], both[len(frames[0]) :]]


def _lenskit_predict(pipeline: Any, test: Frame) -> None:
    from lenskit import batch
    from lenskit.data import ItemListCollection

    pairs = test[["user", "item"]].rename(columns={"user": "user_id", "item": "item_id"})
    batch.predict(pipeline, ItemListCollection.from_df(pairs, "user_id"), n_jobs=1)


def _askers(train: Frame) -> Iterator[Any]:
    return iter(train["user"].drop_duplicates().sample(frac=1, random_state=0))


def lenskit_speed(train: Frame, test: Frame) -> dict[str, Timer]:
    from lenskit import recommend

    train, test = _numbered(train, test)
    pipeline, users = _lenskit(train), _askers(train)
    return {
        "top": lambda: median_time(lambda: recommend(pipeline, next(users), 10), 40),
        "refit": lambda: median_time(lambda: _lenskit(train), 3),
        "bulk": lambda: once(lambda: _lenskit_predict(_lenskit(train), test)),
    }


def lenskit_memory(train: str, test: str) -> float:
    """The work of speed.py's `memory`, from the same two files."""
    from lenskit import recommend

    pipeline = _lenskit(rows := pd.read_csv(train))
    for user in rows["user"].unique()[:300]:
        recommend(pipeline, user, 10)
    del rows
    _lenskit_predict(pipeline, pd.read_csv(test))
    return peak_megabytes()


def cornac_speed(train: Frame, test: Frame) -> dict[str, Timer]:
    from cornac.data import Dataset
    from cornac.models import UserKNN

    def fit() -> Any:
        data = Dataset.from_uir(
            list(keyed(train)[["user", "item", "rating"]].itertuples(index=False))
        )
        return UserKNN(k=40, similarity="pearson", num_threads=1, verbose=False).fit(data)

    def fit_and_predict() -> None:
        model = fit()
        for user, item in keyed(test)[["user", "item"]].itertuples(index=False):
            model.rate(model.uid_map.get(user, -1), model.iid_map.get(item, -1))

    model, users = fit(), _askers(train)
    return {
        "top": lambda: median_time(
            lambda: model.recommend(next(users), 10, True, model.train_set), 40
        ),
        "bulk": lambda: once(fit_and_predict),
    }


def svdpp_speed(train: Frame, test: Frame) -> dict[str, Timer]:
    return {"bulk": lambda: once(lambda: surprise_predictions(train, test, "SVD++", [1, 5]))}


def implicit_speed(train: Frame, askers: Frame) -> dict[str, Timer]:
    """A model for each sub-domain, so that it ranks the same items as we do."""
    from implicit.als import AlternatingLeastSquares

    users, models = pd.Index(train["user"].unique()), {}
    for domain, rows in train.groupby("domain"):
        items = pd.factorize(rows["item"])[0]
        cells = users.get_indexer(rows["user"]), items
        seen = sparse.csr_matrix(
            (np.ones(len(rows), np.float32), cells), (len(users), items.max() + 1)
        )
        model = AlternatingLeastSquares(64, num_threads=1, random_state=0)
        model.fit(seen, show_progress=False)
        models[domain] = model, seen
    askers = askers.assign(user=users.get_indexer(askers["user"]))
    groups = [(domain, rows["user"].to_numpy()) for domain, rows in askers.groupby("domain")]
    singly = cycle(askers[["domain", "user"]].to_numpy().tolist())

    def ask(domain: str, who: Any) -> None:
        model, seen = models[domain]
        model.recommend(who, seen[who], 10)

    return {
        "lists": lambda: once(lambda: [ask(*group) for group in groups]),
        "one": lambda: median_time(lambda: ask(*next(singly)), 100),
    }


def svd_speed(train: Frame, test: Frame) -> dict[str, Timer]:
    import surprise as s

    rows, test = keyed(train)[["user", "item", "rating"]], keyed(test)
    model = s.SVD(random_state=0)
    model.fit(s.Dataset.load_from_df(rows, s.Reader(rating_scale=(1, 5))).build_full_trainset())
    pairs = test[["user", "item"]].to_numpy().tolist()
    return {"predict": lambda: once(lambda: [model.predict(*pair).est for pair in pairs])}


def message_speed(messages: int, file: str) -> dict[str, Timer]:
    return {"SPADE": lambda: _spade(messages), "mango": lambda: _mango(messages, file)}


def _spade(messages: int) -> float:
    """Request and reply inside one SPADE container, which needs no XMPP server."""
    from spade.agent import Agent
    from spade.behaviour import CyclicBehaviour
    from spade.message import Message

    async def main() -> float:
        done, left = asyncio.Event(), [messages]

        class Echo(CyclicBehaviour):
            async def run(self) -> None:
                if message := await self.receive(timeout=1):
                    left[0] -= 1
                    await self.send(message.make_reply()) if left[0] > 0 else done.set()

        agents, behaviours = [Agent(f"{name}@localhost", "") for name in "ab"], [Echo(), Echo()]
        for agent, behaviour in zip(agents, behaviours, strict=True):
            agent.loop = asyncio.get_running_loop()
            agent._alive.set()
            agent.add_behaviour(behaviour)
        start = time.perf_counter()
        await behaviours[0].send(Message(to="b@localhost", body="ping"))
        await done.wait()
        return (time.perf_counter() - start) / messages

    return asyncio.new_event_loop().run_until_complete(asyncio.wait_for(main(), 60))


def _mango(messages: int, file: str) -> float:
    """Request and reply inside one mango container, with each message logged to a file."""
    import logging

    import mango

    log = logging.getLogger("messages")
    log.handlers = [logging.FileHandler(file)]
    log.setLevel(logging.INFO)

    async def main() -> float:
        done, left = asyncio.Event(), [messages]

        class Echo(mango.Agent):
            def handle_message(self, content: Any, meta: Any) -> None:
                log.info(json.dumps({"content": content, **meta}, default=str))
                left[0] -= 1
                if left[0] > 0:
                    self.schedule_instant_message(content, mango.sender_addr(meta))
                else:
                    done.set()

        container = mango.create_ec_container()
        first, second = container.register(Echo()), container.register(Echo())
        async with mango.activate(container):
            start = time.perf_counter()
            await first.send_message("ping", second.addr)
            await done.wait()
            return (time.perf_counter() - start) / messages

    return asyncio.new_event_loop().run_until_complete(asyncio.wait_for(main(), 60))


if __name__ == "__main__":
    answer(globals())
