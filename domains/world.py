"""The users and sub-domains of one world."""

import re
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from ..common.errors import InputError, unknown
from ..common.ids import Names, as_id
from ..common.saving import pack, unpack
from .catalogue import Catalogue, Place
from .details import Details, cells_of
from .matrix import RatingMatrix

MAX_DOMAINS = 200
BANNED, CLEARED = "banned", "cleared"
_UNDESCRIBED = Place()


def numbered(ids: pd.Series, number: Callable[[str], int]) -> np.ndarray:
    """Each id's number. `number` is called once for each, in order of first appearance."""
    codes, distinct = pd.factorize(ids)
    return np.array([number(name) for name in distinct.tolist()], np.int32)[codes]


def _with_none_for_gaps(column: pd.Series) -> list[Any]:
    return np.where(column.isna(), np.array(None), column.to_numpy(object)).tolist()


def spelt_as(rows: pd.DataFrame, known: Iterable[str]) -> pd.DataFrame:
    """The rows, with a sub-domain that differs from a known one only in case spelt like it."""
    spelling = {name.casefold(): name for name in known}
    names = {name: spelling.get(name.casefold(), name) for name in rows["domain"].unique()}
    if all(ours == theirs for theirs, ours in names.items()):
        return rows
    return rows.assign(domain=rows["domain"].map(names).astype("category"))


class Domain:
    """One sub-domain's items, ratings and visits. This is all the data that its agents can see."""

    def __init__(self, name: str, world: World) -> None:
        self.name = name
        # These three are the same in every sub-domain.
        self.users, self.stated, self.rulings = world.users, world.stated, world.rulings
        self.items = Names()
        self.ratings = RatingMatrix(world.unfolded)
        self.visits = RatingMatrix(world.unfolded_visits)
        """How many times each user has visited each item without rating it.

        A change here also raises `ratings.version`, which is what caches and fits go by.
        """
        self.was_rated = False
        """Whether it has ever held a rating, even one that was retracted."""
        self.likely_in_use = False
        """Whether anyone has asked for the aim `likely` here, which needs a fit of its own."""
        self.catalogue = Catalogue()
        self.tagged: dict[tuple[int, int, str], float] = {}
        """Each user's latest rating of an item under each set of context tags."""
        self.details = Details.empty() if world.keeps_details else None
        """Each rating's time and tags, if some method reads them."""
        self.cache: dict[Any, Any] = {}
        """For methods. Whatever is here can be computed again, and is not saved."""

    def derived[T](self, compute: Callable[..., T], *arguments: Any, slot: str = "") -> T:
        """`compute(self, *arguments)`, kept until the sub-domain's data or the arguments change.

        Only the latest result of a function is kept, or the latest in each `slot`.
        """
        stamp = self.ratings.version, self.stated.version, self.catalogue.version, arguments
        held = self.cache.get((compute, slot))
        if held is None or held[0] != stamp:
            held = self.cache[compute, slot] = stamp, compute(self, *arguments)
        return held[1]

    def add_items(self, ids: Iterable[str]) -> list[int]:
        numbers = [self.items.add(item) for item in ids]
        self.ratings.reach(len(self.items))
        self.visits.reach(len(self.items))
        self.catalogue.reach(len(self.items))
        return numbers

    def add_ratings(self, rows: pd.DataFrame, singly: bool = False) -> None:
        """Take rows whose users are numbered. An `outdated` one only joins the history.

        `singly` has each count as one change, and spares a few rows a rebuild of the matrix.
        """
        rows = rows.assign(item=numbered(rows["item"], self.items.add))
        self.add_items([])
        current = rows[~rows["outdated"]] if "outdated" in rows and rows["outdated"].any() else rows
        if len(current):
            users, items = current["user"].to_numpy(), current["item"].to_numpy()
            put = self.ratings.put_each if singly else self.ratings.put_many
            put(users, items, current["rating"].to_numpy(float))
            self.was_rated = True
            self.add_details(current)
        if "tags" in rows and (tagged := rows["tags"].notna() & (rows["tags"] != "")).any():
            self._add_tagged(rows[tagged])

    def add_details(self, rows: pd.DataFrame) -> None:
        """Take ratings that count, whose users and items are numbered."""
        if self.details is not None:
            rows = rows.reindex(columns=["user", "item", "time", "tags"])
            tags = rows["tags"].astype(object).fillna("").to_numpy()
            cells = cells_of(rows["user"], rows["item"])
            self.details = self.details.with_entries(cells, rows["time"].to_numpy(float), tags)

    def _add_tagged(self, rows: pd.DataFrame) -> None:
        if "outdated" not in rows:
            rows = rows.assign(outdated=False)
        elif rows["outdated"].any():
            rows = rows.sort_values("time", kind="stable", na_position="last")
        before, columns = set(self.tagged), ["user", "item", "tags", "rating", "outdated"]
        for user, item, tags, rating, outdated in rows[columns].itertuples(False, None):
            # An outdated rating still tells of its own context, unless the pair was retracted.
            if outdated and ((user, item, tags) in before or item not in self.ratings.of(user)[0]):
                continue
            self.tagged[user, item, tags] = float(rating)

    def _cell(self, user: str, item: str) -> tuple[int, int]:
        """The numbers of a user and an item, either of which may be new."""
        number = self.items.find(item)
        return self.users.add(user), number if number >= 0 else self.add_items([item])[0]

    def rate(
        self, user: str, item: str, rating: float | None, tags: str, time: float = np.nan
    ) -> None:
        cell = self._cell(user, item)
        self.ratings.put(*cell, rating)
        self.was_rated = True
        if rating is None:
            self.tagged = {key: kept for key, kept in self.tagged.items() if key[:2] != cell}
        elif tags:
            self.tagged[*cell, tags] = rating
        if self.details is not None and rating is None:
            self.details = self.details.without(cells_of(*cell))
        elif self.details is not None:
            entry = cells_of(*cell)[None], np.array([time], float), np.array([tags], object)
            self.details = self.details.with_entries(*entry)

    def add_visits(self, rows: pd.DataFrame) -> None:
        """Take rows whose users are numbered. Their counts add to those that are held."""
        items = numbered(rows["item"], self.items.add)
        self.add_items([])
        held = self.visits.packed()
        pairs = [np.append(held.owner, rows["user"]), np.append(held.index, items)]
        counts = pd.Series(np.append(held.value, rows["count"].to_numpy(float)))
        totals = counts.groupby(pairs).transform("sum")
        self.visits.put_many(pairs[0], pairs[1], totals.to_numpy())
        self.ratings.touch()

    def visit(self, user: str, item: str, count: int | None) -> None:
        """Add to a user's visits to an item, or take them all back with None."""
        cell = self._cell(user, item)
        items, counts = self.visits.of(cell[0])
        before = float(counts[items == cell[1]].sum())
        self.visits.put(*cell, None if count is None else before + count)
        self.ratings.touch()

    def place(self, item: int) -> Place:
        return self.catalogue.places.get(item, _UNDESCRIBED)

    def on_offer(self) -> np.ndarray:
        """A mask of the items that are in the catalogue or have a rating or a visit."""
        known = (self.ratings.by_item.count > 0) | (self.visits.by_item.count > 0)
        return self.catalogue.columns.listed | known

    def rating(self, user: str, item: str) -> float | None:
        items, ratings = self.ratings.of(self.users.find(user))
        found = ratings[items == self.items.find(item)]
        return float(found[0]) if len(found) else None

    def state(self) -> dict[str, Any]:
        state = {
            "items": list(self.items.ids),
            "places": list(self.catalogue.places.items()),
            "ratings": pack(self.ratings.packed()),
            "version": self.ratings.version,
            "tagged": [(*key[:2], rating, key[2]) for key, rating in self.tagged.items()],
        }
        if self.visits.version:
            state |= {"visits": pack(self.visits.packed()), "was_rated": self.was_rated}
        if self.likely_in_use:
            state["likely_in_use"] = True
        if self.details is not None:
            state["details"] = pack(self.details)
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self.add_items(state["items"])
        self.catalogue.update((item, Place(*place)) for item, place in state["places"])
        self.ratings.load(unpack(state["ratings"]), len(self.items))
        self.ratings.version = state["version"]
        self.was_rated = state.get("was_rated", state["version"] > 0)
        self.likely_in_use = bool(state.get("likely_in_use"))
        if "details" in state:
            self.details = unpack(state["details"] | {"$": Details.__name__})
        if "visits" in state:
            self.visits.load(unpack(state["visits"]), len(self.items))
            self.visits.touch()
        self.tagged = {(user, item, tags): rating for user, item, rating, tags in state["tagged"]}


class World:
    def __init__(self, users: Iterable[str] = ()) -> None:
        self.users = Names(users)
        self.domains: dict[str, Domain] = {}
        self.stated = RatingMatrix()
        """What users say of each other, as users by users: above 0 is trust, and below distrust."""
        self.rulings: dict[int, str] = {}
        """The accounts that the operator has BANNED or CLEARED."""
        self.keeps_details = False
        """Whether the sub-domains keep each rating's time and tags."""
        self.told_of_trust: set[str] = set()
        """The methods that were said to ignore the stated trust. It is not saved."""
        self.unfolded: list[RatingMatrix] = []
        self.unfolded_visits: list[RatingMatrix] = []

    @property
    def size(self) -> int:
        """How many ratings count now."""
        return sum(len(domain.ratings) for domain in self.domains.values())

    @property
    def visit_count(self) -> int:
        """How many visits count now."""
        return sum(int(domain.visits.packed().value.sum()) for domain in self.domains.values())

    @property
    def has_stated_trust(self) -> bool:
        """Whether anyone has stated trust, and not only distrust."""
        return len(self.stated) > 0 and bool((self.stated.packed().value > 0).any())

    def keep_details(self, ratings: Any) -> None:
        """From now on, starting with these rows of `user, domain, item, time, tags`."""
        self.keeps_details = True
        for name, domain in self.domains.items():
            rows = ratings[ratings["domain"] == name]
            users, items = numbered(rows["user"], self.users.find), domain.items.find
            rows = rows.assign(user=users, item=numbered(rows["item"], items))
            domain.details = Details.empty()
            # A rating that is still in the mail brings its own.
            domain.add_details(rows[(rows["user"] >= 0) & (rows["item"] >= 0)])

    def domain(self, name: object) -> Domain:
        if (name := as_id(name, "sub-domain")) not in self.domains:
            raise unknown("sub-domain", name, self.domains)
        return self.domains[name]

    def add_domain(self, name: str) -> Domain:
        if name not in self.domains:
            self.domains[name] = Domain(name, self)
        return self.domains[name]

    def check_room(self, names: Iterable[str]) -> None:
        total = len({*self.domains, *names})
        if total > MAX_DOMAINS:
            raise InputError(f"That makes {total:,} sub-domains, and the limit is {MAX_DOMAINS}.")

    def refuse_misspelt(self, domain: str, advice: str = "") -> None:
        """Refuse a new sub-domain that looks like a slip: hotle, but not zone2 beside zone1."""
        if domain not in self.domains:
            letters = re.sub(r"\d", "", domain)
            others = [name.lower() for name in self.domains if re.sub(r"\d", "", name) != letters]
            if get_close_matches(domain.lower(), others, cutoff=0.8):
                raise unknown("sub-domain", domain, self.domains, advice)

    def add(self, of: str, rows: pd.DataFrame) -> None:
        """Take a table of `items`, `statements`, `visits` or `ratings`."""
        adders = {"items": self.add_places, "statements": self.add_statements}
        (adders | {"visits": self.add_visits, "ratings": self.add_ratings})[of](rows)

    def add_places(self, places: pd.DataFrame) -> None:
        """Take rows of `domain, item` and the fields of `Place`. Its numbers may be left out."""
        for name, rows in places.groupby("domain", observed=True, sort=False):
            domain = self.add_domain(str(name))
            columns = rows.reindex(columns=Place._fields).items()
            facts = zip(*(_with_none_for_gaps(column) for _, column in columns), strict=True)
            items = domain.add_items(rows["item"].tolist())
            domain.catalogue.update(zip(items, map(Place._make, facts), strict=True))

    def add_statements(self, stated: pd.DataFrame) -> None:
        """Take rows of `user, other, weight`."""
        users, others = (numbered(stated[name], self.users.add) for name in ("user", "other"))
        self.stated.put_many(users, others, stated["weight"].to_numpy(float))

    def add_ratings(self, ratings: pd.DataFrame, singly: bool = False) -> None:
        """Take rows of `user, domain, item, rating[, tags]`. Of several, the last counts."""
        for domain, rows in self._by_domain(ratings):
            domain.add_ratings(rows, singly)

    def add_visits(self, visits: pd.DataFrame) -> None:
        """Take rows of `user, domain, item, count`. Several for one pair add up."""
        for domain, rows in self._by_domain(visits):
            domain.add_visits(rows)

    def _by_domain(self, rows: pd.DataFrame) -> Iterator[tuple[Domain, pd.DataFrame]]:
        """Each sub-domain with its rows, whose users are numbered. New ones are added."""
        rows = rows.assign(user=numbered(rows["user"], self.users.add))
        domains = Names()
        homes = numbered(rows["domain"], domains.add)
        for at, name in enumerate(domains.ids):
            yield self.add_domain(name), (rows[homes == at] if len(domains) > 1 else rows)

    def state(self) -> dict[str, Any]:
        domains = [[name, domain.state()] for name, domain in self.domains.items()]
        users, stated = list(self.users.ids), pack(self.stated.packed())
        rulings = [list(ruling) for ruling in self.rulings.items()]
        state = {"users": users, "stated": stated, "rulings": rulings, "domains": domains}
        return state | {"keeps_details": True} if self.keeps_details else state

    @classmethod
    def restored(cls, state: dict[str, Any]) -> World:
        world = cls(state["users"])
        world.stated.load(unpack(state["stated"]), len(world.users))
        world.keeps_details = bool(state.get("keeps_details"))
        world.rulings.update(state.get("rulings", ()))
        for name, saved in state["domains"]:
            world.add_domain(name).restore(saved)
        return world
