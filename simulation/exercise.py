"""Run a method on a tiny simulated world, so that it calls its kernels.

Those that score many users together are left for their first use. No request to the service needs
them, and they are slow to compile.
"""

from contextlib import closing
from functools import cache

import numpy as np
import pandas as pd

from ..agents.sniffer import log_row
from ..agents.system import System
from ..common.events import unrecorded
from ..common.settings import Settings
from ..methods.adaptive.suspects import suspects
from ..methods.registry import method_named

_TOO_FEW_TO_TUNE = 100
"""With more ratings, the fit of the aim `likely` takes a second, and calls no further kernel."""


@cache
def _simulated() -> pd.DataFrame:
    """Just large enough for every branch: factors, long lists, and a bloc of like marks."""
    rng, size = np.random.default_rng(0), 4000
    rows = pd.DataFrame(
        {"user": rng.integers(100, size=size), "item": rng.integers(120, size=size)}
    )
    rows["rating"] = np.where(rows["item"] < 2, 5, rng.integers(1, 6, size))
    return rows.astype({"user": str, "item": str}).assign(
        domain=rng.choice(["a", "b"], size), tags="x"
    )


def exercise(name: str) -> None:
    rows, method = _simulated(), method_named(name)
    with closing(_system_with(name, rows)) as system:
        _ask(system, name)
        user, domain, item = rows.iloc[0][["user", "domain", "item"]]
        system.bulk(method).estimate(user, domain, item)
        if not method.together:
            system.bulk(method).predict(rows[:2])
        if method.aims:
            suspects(system.world)
    if method.aims:
        with closing(_system_with(name, rows[:_TOO_FEW_TO_TUNE])) as system:
            _do(system, "likely", domain="a")
            _ask(system, name, aim="likely")


def _system_with(method: str, ratings: pd.DataFrame) -> System:
    system = System(Settings(method=method), 0, 0, {})
    system.platform.methods = [method]  # another process may be compiling the others
    places = ratings[["domain", "item"]].drop_duplicates().assign(name="", hours="", tags="t")
    _do(system, "import", places.assign(latitude=0.0, longitude=0.0), of="items")
    _do(system, "import", ratings, of="ratings")
    return system


def _ask(system: System, method: str, aim: str = "") -> None:
    user = system.world.users.ids[0]
    _do(system, "query", user=user, domain="a", method=method, n=10, context={}, aim=aim)


def _do(system: System, kind: str, rows: pd.DataFrame | None = None, **data: object) -> None:
    for delivery in system.replay([unrecorded(kind, data, rows)]):
        log_row(delivery, system.world.users)
