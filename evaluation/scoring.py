"""Bulk predictions from a world, spread over cores or a cluster."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..common.errors import InputError
from ..storage.files.reader import Source
from .workers import Workers

if TYPE_CHECKING:
    from ..scenarios import Simulation

_USERS_A_TASK = 250
_MOST_TASKS = 64


def predict(
    sim: "Simulation",
    pairs: Source,
    method: str | None = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """`sim.predict`, with the users shared out among workers. The numbers are the same.

    Args:
        sim: The world to predict in.
        pairs: A table of `user, domain, item`, as a file or a DataFrame.
        method: A method's name. The default is the setting `method`.
        jobs: The number of processes. By default, the other cores join a long job.
        cluster: The address of a Dask scheduler, whose workers then do the work.
        progress: Called with how much of the work is finished and how much there is.
        **options: How to read the table, as for an import.

    Returns:
        The pairs in their order, each with its prediction.
    """
    workers = Workers(jobs, cluster)
    if sim.system.replaced:
        if cluster or (jobs or 1) > 1:
            raise InputError("A script replaced an agent, so this world predicts in one process.")
        return sim.predict(pairs, method, progress, **options)
    return sim.predict(pairs, method, spread=partial(_spread, workers, progress), **options)


def _spread(
    workers: Workers,
    progress: Callable[[int, int], None] | None,
    score: Callable[[pd.DataFrame], tuple[np.ndarray, np.ndarray]],
    rows: pd.DataFrame,
) -> tuple[np.ndarray, np.ndarray]:
    user, users = pd.factorize(rows["user"])
    tasks = min(max(len(users) // _USERS_A_TASK, workers.jobs or 1), _MOST_TASKS, len(users))
    shares = [np.flatnonzero(user % tasks == at) for at in range(tasks)]
    prediction, support, finished = np.empty(len(rows)), np.zeros(len(rows), int), set()

    def done(at: int, result: tuple[np.ndarray, np.ndarray]) -> None:
        prediction[shares[at]], support[shares[at]] = result
        finished.add(at)
        if progress:
            progress(len(finished), tasks)

    workers.run(score, [rows.iloc[share] for share in shares], done)
    return prediction, support
