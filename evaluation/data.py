"""The data of an experiment, from files, frames or a world's database."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from xxhash import xxh3_128

from ..common.errors import InputError, count
from ..common.settings import Settings
from ..domains.catalogue import Place
from ..domains.precedence import that_count
from ..domains.world import World, spelt_as
from ..storage.files.reader import Options, Source
from ..storage.files.tables import read_places, read_ratings, read_statements
from ..storage.locks import is_database

if TYPE_CHECKING:
    from ..scenarios import Simulation
    from ..storage.repository import Repository

KEY = ["user", "domain", "item"]


def labelled(title: str, simulated: bool) -> str:
    """Figures from simulated data always say so."""
    return f"{title} (simulated data)" if simulated else title


@dataclass(frozen=True, eq=False)
class Dataset:
    """The data of an experiment. `load` makes it.

    Attributes:
        ratings: One row for each `user, domain, item`, sorted so, with `rating, time, tags`.
        items: The catalogue, if there is one.
        trust: Stated trust, if there is any, as rows of `user, other, weight`.
        settings: The settings that an experiment starts from.
        name: What reports call the data.
        simulated: Whether it comes from a simulated city.
        notes: What was left out or reinterpreted in reading it.
    """

    ratings: pd.DataFrame
    items: pd.DataFrame | None = None
    trust: pd.DataFrame | None = None
    settings: Settings = field(default_factory=Settings)
    name: str = ""
    simulated: bool = False
    notes: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        """The name, with a remark if the data is simulated."""
        return labelled(self.name, self.simulated)

    def settings_with(self, changes: Mapping[str, Any]) -> Settings:
        """Its settings, with some changed.

        Args:
            changes: New values by name. The scale must stay, as the ratings were checked by it.
        """
        settings = self.settings.changed(changes)
        if settings.scale != self.settings.scale:
            raise InputError(
                f"The ratings of {self.name} are on the scale {self.settings.scale}, "
                f"and not {settings.scale}."
            )
        return settings

    @cached_property
    def hash(self) -> str:
        """Of the ratings, catalogue and stated trust, whatever the order of their rows."""
        digest = xxh3_128()
        for frame in (self.ratings[[*KEY, "rating", "time", "tags"]], self.items, self.trust):
            if frame is not None:
                digest.update(np.sort(pd.util.hash_pandas_object(frame, index=False)).tobytes())
        return digest.hexdigest()

    def world(self, train: np.ndarray) -> World:
        """A world that has seen only some of the ratings.

        Args:
            train: The positions of those ratings.
        """
        world = World()
        if self.items is not None:
            world.add_places(self.items)
        world.add_ratings(self.ratings.iloc[train])
        if self.trust is not None:
            world.add_statements(self.trust)
        return world


def load(
    source: "Source | Simulation",
    *,
    test: Source | None = None,
    items: Source | None = None,
    trust: Source | None = None,
    context: Sequence[str] = (),
    fold_column: str | None = None,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> Dataset:
    """Read the data of an experiment.

    Args:
        source: The ratings: a table's file, a DataFrame, a world's file or a `Simulation`.
        test: A table of ratings to test on. Its pairs are taken out of the training set.
        items: A catalogue.
        trust: A table of stated trust.
        context: The columns of the ratings that become tags, such as `weather`.
        fold_column: The column that says in which fold each rating is tested.
        settings: Settings by name, such as the `scale` and the `timezone` of the ratings.
        **options: How to read the tables, as for an import: `domain`, `columns`, `rename`,
            `encoding`, `dates`, `decimal`, `sheet` and `wide`.

    Returns:
        The data. With `test` or `fold_column`, the ratings have a column `fold`, which is empty
        for those that only train.
    """
    first = Options(**options)
    later = replace(first, columns=None, rename={}, sheet=None)
    data = _of_world(source)
    base = data.settings_with(settings or {}) if data else Settings().changed(settings or {})
    notes: list[str] = []

    def read(table: Any, extra: Sequence[str] = ()) -> pd.DataFrame:
        rows = read_ratings(table, base.scale, base.timezone, first, context, extra)
        notes.extend(rows.notes)
        return rows.frame

    if data is None:
        ratings = read(source, [fold_column] if fold_column else ())
        ratings = ratings.rename(columns={fold_column: "fold"})
        name = Path(source).name if isinstance(source, str | Path) else "a DataFrame"
        data = Dataset(ratings, name=name)
    elif fold_column or context:
        raise InputError("A world has no fold or context columns; its ratings carry their tags.")
    ratings = _latest(data.ratings, notes)
    domains = ratings["domain"].unique()
    if test is not None:
        held_out = _latest(spelt_as(read(test), domains), notes).assign(fold="test")
        both = pd.concat([ratings.assign(fold=""), held_out], ignore_index=True)
        leaks = both.duplicated(KEY, keep="last")
        if leaks.any():
            notes.append(f"{count(int(leaks.sum()), 'test pair')} taken out of the training set.")
        ratings = both[~leaks]
    if not len(ratings):
        raise InputError(f"There are no ratings in {data.name}.")
    places, stated = data.items, data.trust
    if items is not None:
        places, _, more = read_places(items, later)
        lacking = {f: v for f, v in Place()._asdict().items() if f not in places}
        places, notes = spelt_as(places, domains).assign(**lacking), notes + more
    if trust is not None:
        stated, _, more = read_statements(trust, later)
        notes += more
    return Dataset(
        _in_order(ratings),
        *(frame if frame is not None and len(frame) else None for frame in (places, stated)),
        settings=base,
        name=data.name,
        simulated=data.simulated,
        notes=tuple(dict.fromkeys(notes)),
    )


def _latest(ratings: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """One rating for each pair, or a repeat could be both trained on and tested."""
    repeats = int(ratings.duplicated(KEY).sum())
    if not repeats:
        return ratings
    notes.append(f"{count(repeats, 'repeat')} of a pair: only the latest rating is used.")
    return that_count(ratings)


def _in_order(ratings: pd.DataFrame) -> pd.DataFrame:
    """Sorted by id, so that a seed gives the same split whatever the order of the source."""
    texts = {
        name: ratings[name].astype("category").cat.remove_unused_categories()
        for name in (*KEY, "tags", "fold")
        if name in ratings
    }
    texts = {n: c.cat.reorder_categories(sorted(c.cat.categories)) for n, c in texts.items()}
    return ratings.assign(**texts).sort_values(KEY, ignore_index=True)


def _of_world(source: "Source | Simulation") -> Dataset | None:
    """What a simulation or its file holds now, or None if the source is a table."""
    if isinstance(source, pd.DataFrame):
        return None
    if not isinstance(source, str | Path):
        with source.run.lock:
            source.run.commit()
            name = getattr(source.path, "name", "a simulation")
            return _of_repository(source.run.repository, name)
    path = Path(source).expanduser()
    if not is_database(path):
        return None
    from ..storage.repository import Repository

    with Repository.read(path) as repository:
        return _of_repository(repository, path.name)


def _of_repository(repository: "Repository", name: str) -> Dataset:
    from ..agents.system import ROLES

    for event in repository.events(kinds=["agent"]):
        agent = event.data["name"]
        if agent.startswith("user:") or agent.partition("@")[0] in ROLES:
            raise InputError(
                f"A script replaced the agent {agent} in {name}. Evaluation runs methods and not "
                "agents, so its figures would not be that agent's. Register the change as a "
                "method, or `export` the ratings to evaluate the stock methods."
            )
    return Dataset(
        repository.current_ratings(),
        repository.current_places(),
        repository.current_statements(),
        Settings(**repository.fact("settings")),
        name,
        bool(repository.fact("simulated")),
    )
