"""The benchmarks' data sets, and the environment in which the peers run."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
PEERS = [
    "lenskit==2026.4.0",
    "torch==2.16.0",  # for LensKit
    "scikit-surprise==1.1.5",
    "implicit==0.7.3",
    "cornac==3.4.0",
    "spade==4.1.2",
    "greenlet",  # which SPADE needs, but does not name
    "mango-agents==2.4.0",
    "irspack==0.5.2",
    "optuna",  # to tune irspack's models
    "myfm==0.5.0",
]
SCALES = {"filmtrust": (0.5, 4.0)}
IDS: Any = {"user": str, "item": str}

Timer = Callable[[], float]
"""Does some work, and returns the seconds that it took."""


def arguments(about: str | None, parts: list[str], **files: str) -> argparse.Namespace:
    """`files` are further options that name a file, each with its help."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("data", type=Path, help="the folder of data sets; see docs/speed.md")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--peers", help="a Python that has the peers; by default one is set up")
    for name, text in files.items():
        parser.add_argument(f"--{name}", type=Path, help=text)
    return parser.parse_args()


def sparse_world(users: int = 50_000, items: int = 15_000, ratings: int = 500_000) -> pd.DataFrame:
    """Simulated: log-normal activity, and popularity that falls as (rank + 20)^-0.9."""
    rng = np.random.default_rng(0)
    activity, popularity = rng.lognormal(0, 1.1, users), (np.arange(items) + 20.0) ** -0.9
    user = rng.choice(users, int(ratings * 1.1), p=activity / activity.sum())
    item = rng.choice(items, len(user), p=popularity / popularity.sum())
    stars = 3.6 + rng.normal(0, 0.4, users)[user] + rng.normal(0, 0.5, items)[item]
    stars = (stars + rng.normal(0, 0.8, len(user))).round().clip(1, 5)
    frame = pd.DataFrame({"user": user, "item": item, "rating": stars})
    return frame.drop_duplicates(["user", "item"]).head(ratings).astype(IDS).assign(domain="place")


def ratings_of(folder: Path, name: str) -> pd.DataFrame:
    """Rows of `user, domain, item, rating, fold`."""
    if name == "epinions":
        return pd.read_csv(folder / "epinions-tourism/ratings.csv", dtype=IDS).drop(
            columns="period"
        )
    columns = ["user", "item", "rating"]
    if name == "100k":
        frame = pd.read_csv(
            folder / "movielens-100k/u.data", sep="\t", names=[*columns, "_"], dtype=IDS
        )
        return frame[columns].assign(domain="movie", fold=frame.index // 20_000 + 1)
    if name == "filmtrust":
        frame = pd.read_csv(folder / "filmtrust/ratings.txt", sep=" ", names=columns, dtype=IDS)
        frame = frame.assign(domain="movie", fold=frame.index % 5 + 1)
        return frame.drop_duplicates(["user", "item"], keep="last")
    if name == "1m":
        frame = pd.read_csv(folder / "movielens-1m/ratings.csv.gz", dtype=IDS)[columns].assign(
            domain="movie"
        )
    else:
        frame = sparse_world()
    return frame.assign(fold=np.random.default_rng(0).integers(1, 6, len(frame)))


class Peers:
    """Runs the functions of a script in another environment. The script ends with `answer`."""

    def __init__(
        self,
        python: str | None,
        script: str = "peer_tasks.py",
        environment: dict[str, str] | None = None,
    ) -> None:
        if python is None:
            home = HERE.parent / ".venv-peers"
            python = str(home / ("Scripts" if sys.platform == "win32" else "bin") / "python")
            installed = home / "installed"
            if not installed.exists() or installed.read_text().split() != PEERS:
                print(f"Installing the peers in {home}. This takes a few minutes.", file=sys.stderr)
                venv.create(home, with_pip=True)
                subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS], check=True)
                installed.write_text("\n".join(PEERS))
        self.python, self.script, self.environment = python, HERE / script, environment

    def run(self, task: str, **given: Any) -> Any:
        with self._started(task, given) as (result, _):
            return result

    @contextmanager
    def timers(self, task: str, **given: Any) -> Iterator[dict[str, Timer]]:
        """For a task that returns timers by name. Its process waits, and runs one when called."""
        with self._started(task, given) as (names, ask):
            yield {name: partial(ask, name) for name in names}

    @contextmanager
    def _started(self, task: str, given: dict[str, Any]) -> Iterator[Any]:
        """DataFrames travel as CSV files, and all else as JSON."""
        with TemporaryDirectory() as folder, Path(folder, "errors").open("w") as errors:
            frames = {name for name, value in given.items() if isinstance(value, pd.DataFrame)}
            for name in frames:
                given.pop(name).to_csv(Path(folder, f"{name}.csv"), index=False)
            Path(folder, "given.json").write_text(json.dumps(given))
            command = [self.python, self.script, task, folder]
            with Popen(
                command, stdin=PIPE, stdout=PIPE, stderr=errors, text=True, env=self.environment
            ) as peer:

                def ask(name: str | None = None) -> Any:
                    if name:
                        print(name, file=peer.stdin, flush=True)
                    if line := peer.stdout.readline():
                        return json.loads(line)
                    why = Path(errors.name).read_text()[-2000:]
                    raise RuntimeError(f"The peers' {task} failed:\n{why}")

                yield ask(), ask


def answer(tasks: dict[str, Any]) -> None:
    """The other end of `Peers`: does the task that the command line names."""
    folder, answers = Path(sys.argv[2]), os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # what the peers print must not mix with the answers
    tables = {file.stem: pd.read_csv(file, dtype=IDS) for file in folder.glob("*.csv")}
    result = tasks[sys.argv[1]](**json.loads((folder / "given.json").read_text()), **tables)
    print(json.dumps(result, default=lambda timer: None), file=answers, flush=True)
    for line in sys.stdin:
        print(json.dumps(result[line.strip()]()), file=answers, flush=True)
    os._exit(0)  # SPADE's behaviours ignore cancellation, and would keep the process alive


def list_quality(lists: pd.DataFrame, wanted: pd.DataFrame) -> pd.DataFrame:
    """nDCG@10 and recall for each user and sub-domain in `wanted`, which has the relevant items."""
    query, gains = ["user", "domain"], 1 / np.log2(np.arange(2, 12))
    sizes = wanted.groupby(query).size()
    hits = lists.merge(wanted[[*query, "item"]])
    hits = hits.assign(gain=gains[hits["rank"].to_numpy(int) - 1]).groupby(query)["gain"]
    ideal = gains.cumsum()[sizes.clip(upper=len(gains)) - 1]
    return pd.DataFrame(
        {
            "nDCG": hits.sum().reindex(sizes.index, fill_value=0) / ideal,
            "recall": hits.size().reindex(sizes.index, fill_value=0) / sizes,
        }
    )


def show(title: str, table: pd.DataFrame, places: int = 4) -> None:
    print(f"\n{title}\n{table.round(places).to_string()}", flush=True)


def peak_megabytes() -> float:
    """Linux's figure for this process. `getrusage` would count the parent's peak too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def once(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """So that the peak of memory is this work's alone."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def median_time(work: Callable[[], Any], repeats: int) -> float:
    return statistics.median(once(work) for _ in range(repeats))


def timed(work: Callable[[], Any], repeats: int) -> float:
    """The median time of some runs, after one more to warm up."""
    work()
    return median_time(work, repeats)
