"""Live a ratings file again, rating by rating."""

from typing import Any

import numpy as np

from ..common.clock import HOUR
from ..common.errors import InputError
from ..domains.precedence import in_time_order
from ..domains.world import spelt_as
from ..simulation.checks import checked_options
from ..simulation.simulation import Simulation
from ..storage.files.reader import Source
from ..storage.files.tables import read_ratings

DAYS_WITHOUT_TIMES = 30


def replay_ratings(
    sim: Simulation,
    ratings: Source,
    *,
    known: float = 0.0,
    days: float | None = None,
    **options: Any,
) -> None:
    """Feed in ratings in time order. `sim.track` then predicts each one before it is learned.

    Args:
        sim: The simulation. Its clock moves on to the last rating.
        ratings: A file or a table, as for `sim.import_ratings`.
        known: The share of the ratings, the earliest, that is imported at once.
        days: Spread the rest evenly over so many days. By default they keep the gaps between
            their times, and ratings without times are spread over 30 days.
        **options: How to read the file, as for `sim.import_ratings`: `columns`, `domain` and so on.
    """
    if not 0 <= known < 1:
        raise InputError(f"known must be at least 0 and below 1, not {known}.")
    settings = sim.settings
    rows = read_ratings(ratings, settings.scale, settings.timezone, checked_options(options))
    frame = in_time_order(spelt_as(rows.frame, sim.domains))
    cut = int(known * len(frame))
    for domain in frame["domain"].unique():
        sim.add_domain(domain)
    if cut:
        sim.import_rows(rows._replace(frame=frame[:cut].assign(time=np.nan)))
    frame = frame[cut:]
    hours = (frame["time"] - frame["time"].min()).to_numpy() / HOUR
    if days or np.isnan(hours).any():
        hours = np.linspace(0, 24 * (days or DAYS_WITHOUT_TIMES), len(frame))

    def rate(user: str, domain: str, item: str, rating: float, tags: str) -> None:
        if not sim.is_present(user):
            sim.join(user)
        sim.rate(user, domain, item, rating, tags)

    columns = frame[["user", "domain", "item", "rating", "tags"]].itertuples(index=False)
    for after, row in zip(hours.tolist(), columns, strict=True):
        sim.after(after, rate, *row)
    sim.advance(hours=float(hours.max(initial=0)))
