"""The data of an experiment, from files, frames or a world's database."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from xxhash import xxh3_128

from ..agents.platform.agent import Agent
from ..agents.system import ROLES
from ..common.addresses import domain_of, role_of
from ..common.errors import InputError, count, refuse_unknown
from ..common.settings import Settings
from ..domains.catalogue import Place
from ..domains.opinions import too_many_for_chance
from ..domains.precedence import that_count
from ..domains.world import World, spelt_as
from ..methods.method import Method
from ..methods.registry import changed_settings
from ..simulation.checks import checked_options
from ..simulation.plugins import check_class, stock_class_of
from ..storage.files.reader import Options, Source
from ..storage.files.tables import read_places, read_ratings, read_statements, read_visits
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
            Where there are only visits, these are the visited pairs, and `rating` is NaN.
        items: The catalogue, if there is one.
        trust: Stated trust, if there is any, as rows of `user, other, weight`.
        settings: The settings that an experiment starts from.
        name: What reports call the data.
        simulated: Whether it comes from a simulated city.
        notes: What was left out or reinterpreted in reading it.
        visits: Visits with no rating, if there are any, as rows of
            `user, domain, item, time, count`.
        agents: Agents of your own, by the role or the name that each takes.
    """

    ratings: pd.DataFrame
    items: pd.DataFrame | None = None
    trust: pd.DataFrame | None = None
    settings: Settings = field(default_factory=Settings)
    name: str = ""
    simulated: bool = False
    notes: tuple[str, ...] = ()
    visits: pd.DataFrame | None = None
    agents: Mapping[str, type[Agent]] = field(default_factory=dict)

    @property
    def title(self) -> str:
        """The name, with a remark if the data is simulated."""
        return labelled(self.name, self.simulated)

    def settings_with(
        self, changes: Mapping[str, Any], methods: Iterable[Method] | None = None
    ) -> Settings:
        """Its settings, with some changed.

        Args:
            changes: New values by name. The scale must stay, as the ratings were checked by it.
            methods: Those whose parameters may be among the changes. By default, all.
        """
        settings = changed_settings(self.settings, changes, methods)
        if settings.scale != self.settings.scale:
            raise InputError(
                f"The ratings of {self.name} are on the scale {self.settings.scale}, "
                f"and not {settings.scale}."
            )
        return settings

    @cached_property
    def hash(self) -> str:
        """Of the ratings, visits, catalogue and stated trust, whatever the order of their rows."""
        digest, ratings = xxh3_128(), self.ratings[[*KEY, "rating", "time", "tags"]]
        for frame in (ratings, self.items, self.trust, self.visits):
            if frame is not None:
                digest.update(np.sort(pd.util.hash_pandas_object(frame, index=False)).tobytes())
        return digest.hexdigest()

    @cached_property
    def stars(self) -> pd.Series:
        """The ratings, with NaN in a sub-domain where they are all the same and count as visits."""
        groups = self.ratings.groupby("domain", observed=True)
        alike = groups["rating"].transform("nunique") == 1
        raters = groups["user"].transform("nunique")
        alike &= too_many_for_chance(groups["rating"].transform("size"), raters)
        return self.ratings["rating"].mask(alike)

    @property
    def has_only_visits(self) -> bool:
        """Whether there are no ratings that tell one place from another."""
        return bool(self.stars.isna().all())

    def tested(self, test: np.ndarray) -> pd.DataFrame:
        """Some rows of `ratings`, with a `rating` of NaN where they count as visits.

        Args:
            test: A boolean for each rating.
        """
        return self.ratings[test].assign(rating=self.stars[test])

    def training_visits(self, train: np.ndarray) -> pd.DataFrame | None:
        """The visits, without those that would give a held-out pair away.

        Args:
            train: The positions of the ratings that are not held out.
        """
        if self.visits is None:
            return None
        held_out = np.ones(len(self.ratings), bool)
        held_out[train] = False
        pairs = pd.MultiIndex.from_frame(self.ratings.loc[held_out, KEY])
        return self.visits[~pd.MultiIndex.from_frame(self.visits[KEY]).isin(pairs)]

    def training_tables(self, train: np.ndarray) -> dict[str, pd.DataFrame]:
        """What a fold may learn from, by the names that an import gives to such tables.

        Args:
            train: The positions of the ratings that are not held out.
        """
        tables = {
            "items": self.items,
            "ratings": self.ratings.iloc[train].dropna(subset="rating"),
            "visits": self.training_visits(train),
            "statements": self.trust,
        }
        return {of: rows for of, rows in tables.items() if rows is not None}

    def world(self, train: np.ndarray, details: bool = False) -> World:
        """A world that has seen only some of the ratings, and no visit of the other pairs.

        Args:
            train: The positions of those ratings.
            details: Whether it keeps their times and tags.
        """
        world = World()
        world.keeps_details = details
        for of, rows in self.training_tables(train).items():
            world.add(of, rows)
        return world


def load(
    source: "Source | Simulation | None" = None,
    *,
    test: Source | None = None,
    visits: Source | None = None,
    items: Source | None = None,
    tags: Sequence[str] = (),
    outside_scale: tuple[float, float] | str | None = None,
    trust: Source | None = None,
    context: Sequence[str] = (),
    fold_column: str | None = None,
    settings: Mapping[str, Any] | None = None,
    agents: Mapping[str, type[Agent]] | None = None,
    plugins: Iterable[type[Agent]] = (),
    **options: Any,
) -> Dataset:
    """Read the data of an experiment.

    Args:
        source: The ratings: a table's file, a DataFrame, a world's file or a `Simulation`.
        test: A table of ratings to test on, or of visits if there are no ratings. Its pairs are
            taken out of the training set.
        visits: A table of `user, item[, domain, time, count]`. With no ratings, visited pairs are
            what is held out. Beside ratings, visits only train.
        items: A catalogue.
        tags: The columns of the catalogue that become tags.
        outside_scale: The lowest and highest of its outside means. By default, the ratings' scale.
        trust: A table of stated trust.
        context: The columns of the ratings that become tags, such as `weather`.
        fold_column: The column that says in which fold each rating is tested.
        settings: Settings by name, such as the `scale` and the `timezone` of the ratings.
        agents: Agents of your own to measure, as in `{"trust": MyTrust}`. By default, those of
            the world, if the source is one. With `{}`, the stock agents are measured.
        plugins: The agent classes of your own that the world's file uses.
        **options: How to read the tables, as for an import: `domain`, `columns`, `rename`,
            `encoding`, `dates`, `decimal`, `sheet` and `wide`.

    Returns:
        The data. With `test` or `fold_column`, the ratings have a column `fold`, which is empty
        for those that only train.
    """
    if source is None and visits is None:
        raise InputError("Name some ratings, some visits or a world.")
    if items is None and (tags or outside_scale is not None):
        raise InputError("Tag columns and an outside scale describe a catalogue. Name one: items.")
    first = checked_options(options)
    later = replace(first, columns=None, rename={}, sheet=None, wide=False)
    data = None if source is None else _of_world(source, plugins, agents is None)
    base = (
        data.settings_with(settings or {}) if data else changed_settings(Settings(), settings or {})
    )
    notes: list[str] = []

    def read(table: Any, extra: Sequence[str] = ()) -> pd.DataFrame:
        rows = read_ratings(table, base.scale, base.timezone, first, context, extra)
        notes.extend(rows.notes)
        return rows.frame

    def read_as_visits(table: Any, how: Options) -> pd.DataFrame:
        rows = read_visits(table, base.timezone, how)
        notes.extend(rows.notes)
        return rows.frame

    visits_come_first = data is not None or source is None
    if source is None:
        if fold_column or context:
            raise InputError("Fold and context columns are read from ratings, and not from visits.")
        data = Dataset(pd.DataFrame(), name=_name_of(visits))
    elif data is None:
        ratings = read(source, [fold_column] if fold_column else ())
        data = Dataset(ratings.rename(columns={fold_column: "fold"}), name=_name_of(source))
    elif fold_column or context:
        raise InputError("A world has no fold or context columns; its ratings carry their tags.")
    visited = data.visits
    if visits is not None:
        visited = read_as_visits(visits, first if visits_come_first else later)
    is_rated = len(data.ratings) > 0
    if is_rated:
        ratings = _latest(data.ratings, notes)
    elif visited is not None and len(visited):
        ratings = _visited_pairs(visited)
    else:
        raise InputError(f"There are no ratings or visits in {data.name}.")
    domains = ratings["domain"].unique()
    if test is not None:
        if is_rated:
            held_out = _latest(spelt_as(read(test), domains), notes)
        else:
            held_out = _visited_pairs(spelt_as(read_as_visits(test, first), domains))
        ratings = _with_test(ratings, held_out, notes)
    if visited is not None:
        visited = spelt_as(visited, domains).sort_values(KEY, key=lambda ids: ids.astype(str))
    places, stated = data.items, data.trust
    if items is not None:
        places, _, more = read_places(items, later, 1, base.scale, outside_scale, tags)
        places, notes = _with_all_facts(spelt_as(places, domains)), notes + more
    if trust is not None:
        stated, _, more = read_statements(trust, later)
        notes += more
    return Dataset(
        _in_order(ratings),
        _if_any(places),
        _if_any(stated),
        settings=base,
        name=data.name,
        simulated=data.simulated,
        notes=tuple(dict.fromkeys(notes)),
        visits=_if_any(visited),
        agents=data.agents if agents is None else _checked_agents(agents, domains),
    )


def _name_of(table: object) -> str:
    return Path(table).name if isinstance(table, str | Path) else "a DataFrame"


def _if_any(frame: pd.DataFrame | None) -> pd.DataFrame | None:
    return frame if frame is not None and len(frame) else None


def _with_all_facts(places: pd.DataFrame) -> pd.DataFrame:
    """As an import stores them. A mean of no ratings is no mean."""
    blank = {name: np.nan if value is None else value for name, value in Place()._asdict().items()}
    places = places.assign(**{name: value for name, value in blank.items() if name not in places})
    places.loc[places["outside_count"] == 0, ["outside_share", "outside_count"]] = np.nan
    return places


def _visited_pairs(visits: pd.DataFrame) -> pd.DataFrame:
    """Rows like those of ratings, each with the time of the pair's first visit."""
    pairs = visits.groupby(KEY, observed=True, as_index=False).agg(time=("time", "min"))
    return pairs.assign(rating=np.nan, tags="")


def _with_test(ratings: pd.DataFrame, held_out: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    both = pd.concat([ratings.assign(fold=""), held_out.assign(fold="test")], ignore_index=True)
    leaks = both.duplicated(KEY, keep="last")
    if leaks.any():
        notes.append(f"{count(int(leaks.sum()), 'test pair')} taken out of the training set.")
    return both[~leaks]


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


def _of_world(
    source: "Source | Simulation", plugins: Iterable[type[Agent]], with_agents: bool
) -> Dataset | None:
    """What a simulation or its file holds now, or None if the source is a table."""
    if isinstance(source, pd.DataFrame):
        return None
    if not isinstance(source, str | Path):
        with source.run.lock:
            source.run.commit()
            name = getattr(source.path, "name", "a simulation")
            classes = source.run.plugins if with_agents else None
            return _of_repository(source.run.repository, name, classes)
    path = Path(source).expanduser()
    if not is_database(path):
        return None
    from ..storage.repository import Repository

    with Repository.read(path) as repository:
        classes = {kind.__name__: kind for kind in plugins} if with_agents else None
        return _of_repository(repository, path.name, classes)


def _checked_agents(
    agents: Mapping[str, type[Agent]], domains: Collection[str]
) -> dict[str, type[Agent]]:
    for name, kind in agents.items():
        check_class(name, kind, stock_class_of(name))
        refuse_unknown("sub-domain", filter(None, [domain_of(name)]), list(domains))
    return dict(agents)


def _agents_in(
    repository: "Repository", name: str, classes: Mapping[str, type[Agent]]
) -> dict[str, type[Agent]]:
    """Agents that were only added change no answer, unless one that replaces ours asks them."""
    events = repository.events(kinds=["agent"])
    plugins = {event.data["name"]: event.data["plugin"] for event in events}
    if not any(role_of(agent) in ROLES for agent in plugins):
        return {}
    for agent, plugin in plugins.items():
        if plugin not in classes:
            raise InputError(
                f"In {name}, {plugin} plays the agent {agent}, and code is never loaded from a "
                "database. Name the script that defines it: --script FILE, or plugins=[...]."
            )
    return {agent: classes[plugin] for agent, plugin in plugins.items()}


def _of_repository(
    repository: "Repository", name: str, classes: Mapping[str, type[Agent]] | None
) -> Dataset:
    """With no `classes`, the world's own agents are left out."""
    return Dataset(
        repository.current_ratings(),
        repository.current_places(),
        repository.current_statements(),
        Settings(**repository.fact("settings")),
        name,
        bool(repository.fact("simulated")),
        visits=repository.current_visits(),
        agents={} if classes is None else _agents_in(repository, name, classes),
    )
