"""A simulated Delhi, whose tourists arrive, ask, visit, rate and leave."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError, NoAnswer, unknown
from ...simulation.simulation import Simulation
from .attacks import fake_profiles
from .places import KINDS, LOCALITIES, invent_places
from .tastes import FACTORS, Places, Tourist, visits

_NAMES = (
    "aarav", "aditi", "amir", "ana", "arjun", "ben", "chen", "dev", "diya",
    "eli", "farah", "gita", "hana", "ishaan", "jia", "kabir", "kai", "lena",
    "maya", "meera", "mo", "neha", "nia", "omar", "priya", "rahul", "ravi",
    "rohan", "sana", "sara", "tara", "uma", "vik", "yuki", "zara", "zoe",
)  # fmt: skip
_INTEREST = {"restaurant": 0.52, "hotel": 0.28, "shopping": 0.11, "travel": 0.09}
_CENTRES = np.array(list(LOCALITIES.values()))


class Delhi:
    """Fills a simulation with the paper's 5,134 places and the past ratings of `residents`.

    `carry_over` is the correlation between a tourist's tastes in two sub-domains. A visitor stays
    for `stay_hours`, `asks` for a list before that share of visits, and `follows` that share of
    the lists. `effects` plants what a context tag adds to an opinion: {"rain": {"travel": -1}}.
    """

    def __init__(
        self,
        sim: Simulation,
        residents: int = 1200,
        carry_over: float = 0.6,
        *,
        asks: float = 0.2,
        follows: float = 0.5,
        stay_hours: float = 48,
        method: str | None = None,
        effects: Mapping[str, Mapping[str, float]] | None = None,
    ) -> None:
        for name, share in {"carry_over": carry_over, "asks": asks, "follows": follows}.items():
            if not 0 <= share <= 1:
                raise InputError(f"{name} must lie between 0 and 1, not at {share}.")
        self.sim, self.carry_over, self.asks, self.follows = sim, carry_over, asks, follows
        self.stay_hours, self.method, self.effects = stay_hours, method, effects or {}
        self.rng = np.random.default_rng([sim.seed, 1])
        self.tourists: dict[str, Tourist] = {}
        """Ground truth, as are `places` and `attackers`."""
        self.places: dict[str, Places] = {}
        self.attackers: set[str] = set()
        self._seen: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
        self._names = 0
        self.catalogue = pd.concat([invent_places(d, self.rng) for d in KINDS], ignore_index=True)
        for domain, rows in self.catalogue.groupby("domain", sort=False):
            items, tags = rows["item"].tolist(), rows["tags"].tolist()
            self.places[str(domain)] = Places.invent(items, tags, self.rng)
        sim.label_simulated()
        sim.import_items(self.catalogue)
        if residents:
            sim.import_ratings(self.history([self.invent() for _ in range(residents)]))

    # Ground truth

    def _name(self) -> str:
        self._names += 1
        return f"{_NAMES[self.rng.integers(len(_NAMES))]}{self._names}"

    def _tastes(self) -> dict[str, np.ndarray]:
        shared, *own = self.rng.normal(size=(len(KINDS) + 1, FACTORS))
        mixed = self.carry_over**0.5 * shared + (1 - self.carry_over) ** 0.5 * np.array(own)
        return dict(zip(KINDS, mixed, strict=True))

    def invent(self, name: str | None = None, **traits: Any) -> Tourist:
        """A tourist who has not joined yet. `traits` override fields of `Tourist`."""
        rng = self.rng
        drawn = {
            "generosity": rng.normal(),
            "spread": rng.lognormal(-0.02, 0.15),
            "tastes": self._tastes(),
            "interests": rng.dirichlet(1.6 * np.array(list(_INTEREST.values()))),
            "visits": visits(rng),
            "locality": list(LOCALITIES)[
                rng.choice(len(_CENTRES), p=_CENTRES[:, 2] / _CENTRES[:, 2].sum())
            ],
        }
        tourist = Tourist(name or self._name(), **drawn | traits)
        self.tourists[tourist.name] = tourist
        return tourist

    def _tourist(self, user: str) -> Tourist:
        if user not in self.tourists:
            raise unknown("tourist", user, self.tourists, "Make one with city.join().")
        return self.tourists[user]

    def true_ratings(self, user: str, domain: str) -> pd.Series:
        """The rating that a tourist would give each place, on average."""
        tourist, places = self._tourist(user), self.places[domain]
        opinion = tourist.opinion(domain, places, np.arange(len(places.items)))
        return pd.Series(tourist.expected_stars(opinion), places.items)

    def affinities(self, user: str, domain: str) -> pd.Series:
        """The part of a tourist's opinion of each place that is personal taste."""
        places = self.places[domain]
        everywhere = np.arange(len(places.items))
        return pd.Series(self._tourist(user).affinity(domain, places, everywhere), places.items)

    def change_taste(self, user: str, correlation: float = -1.0) -> None:
        """Give a tourist new tastes with this correlation to the old: -1 is the very opposite."""
        tastes, fresh = self._tourist(user).tastes, self._tastes()
        for domain, old in tastes.items():
            tastes[domain] = correlation * old + (1 - correlation**2) ** 0.5 * fresh[domain]

    def experience(
        self, user: str, domain: str | None = None, item: str | None = None
    ) -> tuple[str, str, int, str] | None:
        """Let a tourist visit a place, by default of their own choice, without telling the agents.

        Returns the sub-domain, the item, the stars and the context, or None if all are seen.
        """
        tourist, rng = self._tourist(user), self.rng
        domain = domain or self._domain(tourist)
        if domain not in self.places:
            raise unknown("sub-domain of Delhi called", domain, self.places)
        places, seen = self.places[domain], self._seen[user, domain]
        if item is not None and item not in places.number:
            raise unknown(f"{domain} in Delhi called", item, places.items)
        at = tourist.choose(domain, places, seen, rng) if item is None else places.number[item]
        if at is None:
            return None
        seen.add(at)
        tags = [tag for tag in self.effects if rng.random() < 0.3]
        lift = sum(self.effects[tag].get(domain, 0) for tag in tags)
        stars = tourist.stars(tourist.opinion(domain, places, at) + lift, rng)
        return domain, places.items[at], int(stars), ";".join(tags)

    def _domain(self, tourist: Tourist) -> str:
        at = tourist.interests.cumsum().searchsorted(self.rng.random())
        return list(KINDS)[min(at, len(KINDS) - 1)]

    def history(self, tourists: Sequence[Tourist]) -> pd.DataFrame:
        """All the ratings of some tourists, as a table to import."""
        rows = [(t.name, self.experience(t.name)) for t in tourists for _ in range(t.visits)]
        columns = ["user", "domain", "item", "rating", "tags"]
        return pd.DataFrame([(user, *seen) for user, seen in rows if seen], columns=columns)

    # Life

    def join(self, name: str | None = None, **traits: Any) -> str:
        """A new tourist joins, and does nothing more until told to."""
        tourist = self.invent(name, **traits)
        self.sim.join(tourist.name, near=LOCALITIES[tourist.locality][:2])
        return tourist.name

    def visit(self, user: str, domain: str | None = None, item: str | None = None) -> int | None:
        """A tourist visits a place, by default of their own choice, and rates it."""
        if seen := self.experience(user, domain, item):
            self.sim.rate(user, *seen)
            return seen[2]
        return None

    def outing(self, user: str, domain: str | None = None) -> None:
        """One visit, which may begin with asking for a list and following it."""
        domain, item = domain or self._domain(self._tourist(user)), None
        if self.rng.random() < self.asks:
            with suppress(NoAnswer):  # the log has the failure, and the tourist goes out anyway
                answer = self.sim.recommend(user, domain, method=self.method)
                picks = [pick.item for pick in answer if pick.item in self.places[domain].number]
                if picks and self.rng.random() < self.follows:
                    item = picks[min(self.rng.geometric(0.4), len(picks)) - 1]
        self.visit(user, domain, item)

    def arrive(self, **traits: Any) -> str:
        """A visitor joins now, goes out during the stay, and then leaves."""
        user = self.join(**traits)
        for hours in self.rng.uniform(0, self.stay_hours, self.tourists[user].visits).tolist():
            self.sim.after(hours, self._if_present, self.outing, user)
        self.sim.after(self.stay_hours, self._if_present, self.sim.leave, user)
        return user

    def _if_present(self, action: Any, user: str) -> None:
        if self.sim.is_present(user):
            action(user)

    def arrivals(self, per_hour: float, hours: float, wave_hours: float | None = None) -> None:
        """Schedule visitors at a mean rate: steadily, or in waves with a period of `wave_hours`."""
        times = self.rng.uniform(
            0, hours, self.rng.poisson(per_hour * hours * (2 if wave_hours else 1))
        )
        if wave_hours:
            times = times[self.rng.random(len(times)) < np.sin(np.pi * times / wave_hours) ** 2]
        for time in np.sort(times).tolist():
            self.sim.after(time, self.arrive)

    def burst(self, visitors: int, hours: float = 1.0) -> None:
        """Schedule exactly this many visitors within some hours from now."""
        for time in np.sort(self.rng.uniform(0, hours, visitors)).tolist():
            self.sim.after(time, self.arrive)

    def attack(
        self,
        kind: str,
        domain: str,
        targets: str | Sequence[str],
        accounts: int,
        *,
        push: bool = True,
        fillers: int | None = None,
        varied: bool = False,
        hours: float = 6.0,
    ) -> list[str]:
        """Schedule fake accounts over some hours from now, and return their names.

        Turncoats all rate honestly in the first half of that time, and strike in the second.
        """
        targets = [targets] if isinstance(targets, str) else list(targets)
        for item in targets:
            if item not in self.sim.world.domain(domain).items:
                raise unknown(f"{domain} item", item, self.sim.world.domain(domain).items.ids)
        names, ratings = [self._name() for _ in range(accounts)], self.sim.ratings()
        ratings = ratings[ratings["domain"] == domain]
        profiles = fake_profiles(
            ratings, kind, targets, names, push=push, fillers=fillers, varied=varied, rng=self.rng
        )
        self.attackers.update(names)
        self.sim.mark(f"{kind} attack")
        turncoat = kind == "turncoat"
        for user, rows in profiles.groupby("user", sort=False):
            joins = self.rng.uniform(0, hours / 2 if turncoat else hours)
            strikes = self.rng.uniform(hours / 2, hours) if turncoat else joins
            self.sim.after(joins, self.sim.join, user)
            for _, item, rating, target in rows.itertuples(index=False):
                self.sim.after(
                    strikes if target else joins, self.sim.rate, user, domain, item, rating
                )
        return names
