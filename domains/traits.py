"""What places have in common: their tags, their level of prices and their part of town."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from ..common.ids import without_case
from ..common.saving import record
from .catalogue import Catalogue
from .earth import EARTH_RADIUS_KM
from .sparse import Packed

KINDS = "tag", "price", "area"
TAG, PRICE, AREA = range(len(KINDS))
PRICE_LEVELS = "cheap", "mid-priced", "expensive"
NEARER = 0.5
"""A place may lie between two levels of prices. For a wish, it has the one this strong."""
AREA_KM = 2.0
"""The side of the squares into which a town is cut: about half an hour's walk."""

_Entries = tuple[np.ndarray, list[str], np.ndarray]
"""For each entry, its item, the name of its trait, and how strongly the item has it."""


@record
@dataclass(frozen=True, eq=False)
class Traits:
    """The traits of one sub-domain's places."""

    names: tuple[str, ...]
    """Such as `tag:italian`, `price:cheap` or `area:1590,3770`, in text order."""
    of_items: Packed
    """A row for each item, with how strongly it has each of its traits."""

    @classmethod
    def none(cls) -> Traits:
        return cls((), Packed.empty())

    @cached_property
    def kinds(self) -> np.ndarray:
        """For each trait, its position in KINDS."""
        return np.array([KINDS.index(name.partition(":")[0]) for name in self.names], np.int64)

    @cached_property
    def number(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.names)}

    @cached_property
    def matrix(self) -> sparse.csr_array:
        """(items, traits)"""
        return self.of_items.matrix(len(self.names))

    @cached_property
    def shares(self) -> np.ndarray:
        """For each trait, the share of the items that have it."""
        return np.bincount(self.of_items.index, minlength=len(self.names)) / self.of_items.size

    @cached_property
    def tags(self) -> Packed:
        """`of_items`, with the tags alone."""
        rows = self.of_items
        is_tag = self.kinds[rows.index] == TAG
        counts = np.bincount(rows.owner[is_tag], minlength=rows.size)
        return Packed.of(counts, rows.index[is_tag], rows.value[is_tag])

    def aligned(self, names: tuple[str, ...], values: np.ndarray) -> np.ndarray:
        """Values with a row for each of `names`, as rows for these traits. A new trait gets 0."""
        if names == self.names:
            return values
        rows = np.zeros((len(self.names) + 1, *values.shape[1:]))  # the last takes those now gone
        rows[[self.number.get(name, -1) for name in names]] = values
        return rows[:-1]

    def word(self, trait: int) -> str:
        """A trait's name without its kind."""
        return self.names[trait].partition(":")[2]

    @cached_property
    def words(self) -> dict[str, int]:
        """The traits that a user can wish for, by word. A tag goes before a level of prices."""
        rows = self.of_items
        had = np.unique(rows.index[(self.kinds[rows.index] == TAG) | (rows.value >= NEARER)])
        return {self.word(at): at for at in had[self.kinds[had] != AREA].tolist()}

    @cached_property
    def _without_case(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for word, trait in self.words.items():
            found[without_case(word)].append(trait)
        return dict(found)

    def called(self, word: str) -> list[int]:
        """The traits that a word names. Turkish capitals can give one tag two spellings."""
        return self._without_case.get(without_case(word), [])

    def by_kind(self, words: list[str]) -> tuple[list[str], list[str]]:
        """Of some words, the tags and the levels of prices that are known here."""
        kinds = {word: self.kinds[found[0]] for word in words if (found := self.called(word))}
        tags, prices = ([word for word in kinds if kinds[word] == kind] for kind in (TAG, PRICE))
        return tags, prices

    def having(self, words: list[str]) -> np.ndarray:
        """A mask of the items that have any of some tags or levels of prices."""
        wanted = np.zeros(len(self.names))
        wanted[[trait for word in words for trait in self.called(word)]] = 1
        prices = self.kinds == PRICE
        return (self.matrix @ (wanted * ~prices) > 0) | (self.matrix @ (wanted * prices) >= NEARER)


_known: WeakKeyDictionary[Catalogue, tuple[int, Traits]] = WeakKeyDictionary()


def traits_of(catalogue: Catalogue) -> Traits:
    """They are worked out again only when the catalogue has changed."""
    held = _known.get(catalogue)
    if held is None or held[0] != catalogue.version:
        held = _known[catalogue] = catalogue.version, _traits(catalogue)
    return held[1]


def _traits(catalogue: Catalogue) -> Traits:
    size = len(catalogue.columns.listed)
    items, names, strengths = zip(
        _tags(catalogue), _prices(catalogue), _areas(catalogue), strict=True
    )
    named = [name for part in names for name in part]
    number = {name: at for at, name in enumerate(sorted(set(named)))}
    item, strength = np.concatenate(items), np.concatenate(strengths)
    trait = np.array([number[name] for name in named], np.int32)
    order = np.lexsort((trait, item))
    counts = np.bincount(item, minlength=size)
    return Traits(tuple(number), Packed.of(counts, trait[order], strength[order]))


def _tags(catalogue: Catalogue) -> _Entries:
    """A place with many tags has each less strongly, so that all its tags weigh as much as one."""
    items, names = [], []
    for item, place in catalogue.places.items():
        for tag in set(place.tags.split(";")) - {""}:
            items.append(item)
            names.append(f"tag:{tag}")
    item = np.array(items, np.int64)
    return item, names, np.bincount(item)[item] ** -0.5


def _standing(costs: np.ndarray) -> np.ndarray:
    """Each cost's rank among the known ones, from 0 for the lowest to 1 for the highest."""
    known = np.sort(costs[~np.isnan(costs)])
    if not len(known) or known[0] == known[-1]:
        return np.where(np.isnan(costs), np.nan, 0.5)
    lowest, highest, rank = (
        known.searchsorted(some, "left") + known.searchsorted(some, "right")
        for some in (known[0], known[-1], costs)
    )
    return np.where(np.isnan(costs), np.nan, (rank - lowest) / (highest - lowest))


def _prices(catalogue: Catalogue) -> _Entries:
    """A place is cheap by its price band or, without one, by its cost beside the others'."""
    columns = catalogue.columns
    # Each level is at its strongest in the middle of its third of the places.
    by_cost = len(PRICE_LEVELS) * _standing(columns.cost) - 0.5
    level = np.where(np.isnan(columns.price_band), by_cost, columns.price_band - 1)
    level = np.clip(level, 0, len(PRICE_LEVELS) - 1)
    strength = 1 - np.abs(np.subtract.outer(level, np.arange(len(PRICE_LEVELS))))
    items, levels = np.nonzero(strength > 0)
    return items, [f"price:{PRICE_LEVELS[at]}" for at in levels.tolist()], strength[items, levels]


@lru_cache(maxsize=4096)  # many places share each corner
def _area(row: int, column: int) -> str:
    return f"area:{row},{column}"


def _areas(catalogue: Catalogue) -> _Entries:
    """A place belongs to the four corners of its square, and most to the nearest."""
    columns = catalogue.columns
    placed = np.flatnonzero(~np.isnan(columns.latitude + columns.longitude))
    per_radian = EARTH_RADIUS_KM / AREA_KM
    north = columns.latitude[placed] * per_radian
    names, strengths = [], []
    for row in (np.floor(north), np.floor(north) + 1):
        east = columns.longitude[placed] * per_radian * np.cos(row / per_radian)
        for column in (np.floor(east), np.floor(east) + 1):
            names += map(_area, row.astype(int).tolist(), column.astype(int).tolist(), strict=True)
            strengths.append((1 - np.abs(north - row)) * (1 - np.abs(east - column)))
    return np.tile(placed, len(strengths)), names, np.concatenate(strengths)
