"""This checkout beside release 0.1.0. They take turns, on one core unless a row says otherwise.

To add rows, write a task in release_tasks.py, and name it in PARTS with its data.
"""

import os
import subprocess
import sys
import venv
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from shutil import unpack_archive
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from speed import side_by_side

from common import HERE, Peers, arguments, ratings_of, show

RELEASE = "45f520e"
"""The commit of 0.1.0."""
COLUMNS = ["work", "ours, ms", "release, ms", "times as fast", "rounds"]


def all_ratings(data: Path, name: str) -> pd.DataFrame:
    return ratings_of(data, name).drop(columns="fold")


def with_some_held_back(ratings: pd.DataFrame) -> dict[str, pd.DataFrame]:
    more = ratings.sample(1000, random_state=0)
    return {"ratings": ratings.drop(more.index), "more": more}


PARTS: dict[str, tuple[str, Callable[[Path], dict[str, Any]]]] = {
    "first_demo": ("first_demo", lambda data: {}),
    "commands": ("commands", lambda data: {"ratings": all_ratings(data, "100k")}),
    "top_10_epinions": ("top_10", lambda data: {"ratings": all_ratings(data, "epinions")}),
    "top_10_1m": ("top_10", lambda data: {"ratings": all_ratings(data, "1m")}),
    "large_world": ("large_world", lambda data: with_some_held_back(all_ratings(data, "1m"))),
}
"""For each part, its task and that task's arguments."""


def without_our_path() -> dict[str, str]:
    """An environment in which the release cannot find this checkout's code."""
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def installed_release() -> Path:
    """The Python of an environment that has the release. The first call sets it up."""
    home = HERE.parent / ".venv-release"
    python, installed = home / "bin/python", home / f"installed-{RELEASE}"
    if not installed.exists():
        print(f"Installing the release in {home}. This takes a minute or two.", file=sys.stderr)
        venv.create(home, with_pip=True)
        with TemporaryDirectory() as scratch:
            archive, source = f"{scratch}/release.tar", f"{scratch}/release"
            subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=HERE.parent, check=True)
            unpack_archive(archive, source)
            install = [python, "-m", "pip", "install", "--quiet", source]
            subprocess.run(install, env=without_our_path(), check=True)
        installed.touch()
    return python


def compare(task: str, given: dict[str, Any], *versions: Peers) -> Iterator[tuple[Any, ...]]:
    with ExitStack() as stack:
        ours, theirs = (
            stack.enter_context(
                version.timers(task, folder=stack.enter_context(TemporaryDirectory()), **given)
            )
            for version in versions
        )
        for work in ours:
            [row] = side_by_side(work, {"ours": ours[work]}, {"release": theirs[work]})
            _, _, our_time, _, their_time, rounds = row
            yield work, our_time, their_time, their_time / our_time, rounds


if __name__ == "__main__":
    given = arguments(
        __doc__, list(PARTS), release="a Python that has 0.1.0; by default one is set up"
    )
    checkout = Peers(sys.executable, "release_tasks.py")
    release = Peers(
        str(given.release or installed_release()), "release_tasks.py", without_our_path()
    )
    homes = checkout.run("install"), release.run("install")
    if Path(homes[0]).resolve() != HERE.parent.resolve() or homes[0] == homes[1]:
        sys.exit(f"These are not this checkout and the release: {' and '.join(homes)}.")
    for part in given.only:
        task, inputs = PARTS[part]
        rows = compare(task, inputs(given.data), checkout, release)
        show(part, pd.DataFrame(rows, columns=COLUMNS).set_index("work"), 2)
