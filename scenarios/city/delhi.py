"""A simulated Delhi, whose tourists arrive, ask, visit, rate and leave."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError, NoAnswer, unknown
from ...simulation.simulation import Simulation
from .attacks import fake_profiles
from .places import KINDS, LOCALITIES, LOCALITY_SHARES, invent_places
from .tastes import FACTORS, Places, Tourist, visits

_NAMES = (
    "aarav", "aditi", "amir", "ana", "arjun", "ben", "chen", "dev", "diya",
    "eli", "farah", "gita", "hana", "ishaan", "jia", "kabir", "kai", "lena",
    "maya", "meera", "mo", "neha", "nia", "omar", "priya", "rahul", "ravi",
    "rohan", "sana", "sara", "tara", "uma", "vik", "yuki", "zara", "zoe",
)  # fmt: skip
_INTEREST = {"restaurant": 0.52, "hotel": 0.28, "shopping": 0.11, "travel": 0.09}
"""The share of the mean tourist's visits that goes to each sub-domain."""
_TAG_CHANCE = 0.3
"""The chance that each tag in `effects` applies to a visit."""
_PICK_CHANCE = 0.4
"""The chance that a tourist who reads down a list stops at each place."""


class Delhi:
    """Fills a simulation with the paper's 5,134 places, all invented, and with past ratings.

    Args:
        sim: The simulation to fill. Its seed decides the city.
        residents: How many users have rated places already.
        carry_over: The correlation between a tourist's tastes in two sub-domains, from 0 to 1.
        asks: The share of outings before which a tourist asks for a list.
        follows: The share of those lists that the tourist follows.
        stay_hours: How long a visitor stays.
        method: The method that tourists ask for. By default, the world's.
        effects: What a context tag adds to opinions in a sub-domain, in standard deviations,
            as in `{"rain": {"travel": -1}}`.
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
        self.sim = sim
        self.carry_over = carry_over
        self.asks = asks
        self.follows = follows
        self.stay_hours = stay_hours
        self.method = method
        self.effects = effects or {}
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
        """Make up a tourist, who has not joined the simulation yet.

        Args:
            name: By default, one is made up.
            **traits: Values in place of the random ones: `generosity`, `spread`, `tastes`,
                `interests`, `visits` or `locality`.
        """
        rng = self.rng
        drawn = {
            "generosity": rng.normal(),
            "spread": rng.lognormal(-0.02, 0.15),
            "tastes": self._tastes(),
            "interests": rng.dirichlet(1.6 * np.array(list(_INTEREST.values()))),
            "visits": visits(rng),
            "locality": list(LOCALITIES)[rng.choice(len(LOCALITIES), p=LOCALITY_SHARES)],
        }
        tourist = Tourist(name or self._name(), **drawn | traits)
        self.tourists[tourist.name] = tourist
        return tourist

    def _tourist(self, user: str) -> Tourist:
        if user not in self.tourists:
            raise unknown("tourist", user, self.tourists, "Make one with city.join().")
        return self.tourists[user]

    def true_ratings(self, user: str, domain: str) -> pd.Series:
        """The rating that a tourist would give each place, on average.

        Args:
            user: The tourist's name.
            domain: The sub-domain of the places.
        """
        tourist, places = self._tourist(user), self.places[domain]
        opinion = tourist.opinion(domain, places, np.arange(len(places.items)))
        return pd.Series(tourist.expected_stars(opinion), places.items)

    def affinities(self, user: str, domain: str) -> pd.Series:
        """The part of a tourist's opinion of each place that is personal taste.

        Args:
            user: The tourist's name.
            domain: The sub-domain of the places.
        """
        places = self.places[domain]
        everywhere = np.arange(len(places.items))
        return pd.Series(self._tourist(user).affinity(domain, places, everywhere), places.items)

    def change_taste(self, user: str, correlation: float = -1.0) -> None:
        """Give a tourist new tastes.

        Args:
            user: The tourist's name.
            correlation: That of the new tastes with the old. At -1 they are the very opposite.
        """
        tastes, fresh = self._tourist(user).tastes, self._tastes()
        for domain, old in tastes.items():
            tastes[domain] = correlation * old + (1 - correlation**2) ** 0.5 * fresh[domain]

    def experience(
        self, user: str, domain: str | None = None, item: str | None = None
    ) -> tuple[str, str, int, str] | None:
        """Let a tourist visit a place, without telling the agents.

        Args:
            user: The tourist's name.
            domain: By default, the tourist chooses one.
            item: By default, the tourist chooses a place that is new to them.

        Returns:
            The sub-domain, item, stars and context tags, or None if no place is new to them.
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
        tags = [tag for tag in self.effects if rng.random() < _TAG_CHANCE]
        lift = sum(self.effects[tag].get(domain, 0) for tag in tags)
        stars = tourist.stars(tourist.opinion(domain, places, at) + lift, rng)
        return domain, places.items[at], int(stars), ";".join(tags)

    def _domain(self, tourist: Tourist) -> str:
        at = tourist.interests.cumsum().searchsorted(self.rng.random())
        return list(KINDS)[min(at, len(KINDS) - 1)]

    def history(self, tourists: Sequence[Tourist]) -> pd.DataFrame:
        """Let some tourists make all their visits, and return the ratings as a table to import.

        Args:
            tourists: Tourists from `invent`.
        """
        rows = []
        for tourist in tourists:
            for _ in range(tourist.visits):
                rated = self.experience(tourist.name)
                if rated:
                    rows.append((tourist.name, *rated))
        return pd.DataFrame(rows, columns=["user", "domain", "item", "rating", "tags"])

    # Life

    def join(self, name: str | None = None, **traits: Any) -> str:
        """Let a new tourist join, who does nothing more until told to. Returns their name.

        Args:
            name: By default, one is made up.
            **traits: As for `invent`.
        """
        tourist = self.invent(name, **traits)
        self.sim.join(tourist.name, near=LOCALITIES[tourist.locality][:2])
        return tourist.name

    def visit(self, user: str, domain: str | None = None, item: str | None = None) -> int | None:
        """Let a tourist visit a place and rate it.

        Args:
            user: The tourist's name.
            domain: By default, the tourist chooses one.
            item: By default, the tourist chooses a place that is new to them.

        Returns:
            The stars, or None if no place is new to them.
        """
        rated = self.experience(user, domain, item)
        if rated is None:
            return None
        domain, item, stars, tags = rated
        self.sim.rate(user, domain, item, stars, tags)
        return stars

    def outing(self, user: str, domain: str | None = None) -> None:
        """Let a tourist make one visit, which may begin with asking for a list and following it.

        Args:
            user: The tourist's name.
            domain: By default, the tourist chooses one.
        """
        domain = domain or self._domain(self._tourist(user))
        item = None
        if self.rng.random() < self.asks:
            item = self._pick_from_list(user, domain)
        self.visit(user, domain, item)

    def _pick_from_list(self, user: str, domain: str) -> str | None:
        """Ask for a list. None if the tourist gets none, or does not follow it."""
        try:
            answer = self.sim.recommend(user, domain, method=self.method)
        except NoAnswer:  # the log has the failure, and the tourist goes out anyway
            return None
        picks = [pick.item for pick in answer if pick.item in self.places[domain].number]
        if not picks or self.rng.random() >= self.follows:
            return None
        rank = min(self.rng.geometric(_PICK_CHANCE), len(picks))
        return picks[rank - 1]

    def arrive(self, **traits: Any) -> str:
        """Let a visitor join now, go out during their stay, and then leave. Returns their name.

        Args:
            **traits: As for `invent`.
        """
        user = self.join(**traits)
        for hours in self.rng.uniform(0, self.stay_hours, self.tourists[user].visits).tolist():
            self.sim.after(hours, self._if_present, self.outing, user)
        self.sim.after(self.stay_hours, self._if_present, self.sim.leave, user)
        return user

    def _if_present(self, action: Callable[[str], object], user: str) -> None:
        if self.sim.is_present(user):
            action(user)

    def arrivals(self, per_hour: float, hours: float, wave_hours: float | None = None) -> None:
        """Schedule visitors at a mean rate, from now on.

        Args:
            per_hour: How many arrive in an hour, on average.
            hours: For how long they keep coming.
            wave_hours: The period of the waves in which they come. By default they come steadily.
        """
        expected = per_hour * hours
        if wave_hours:
            expected *= 2  # the waves below keep half of the times
        times = self.rng.uniform(0, hours, self.rng.poisson(expected))
        if wave_hours:
            wave = np.sin(np.pi * times / wave_hours) ** 2
            times = times[self.rng.random(len(times)) < wave]
        for time in np.sort(times).tolist():
            self.sim.after(time, self.arrive)

    def burst(self, visitors: int, hours: float = 1.0) -> None:
        """Schedule an exact number of visitors.

        Args:
            visitors: How many arrive.
            hours: They arrive at random times within so many hours from now.
        """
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

        Args:
            kind: A name in `ATTACKS`.
            domain: The sub-domain of the targets.
            targets: The item, or items, to push or sink.
            accounts: How many fake accounts join.
            push: Give the targets the top mark. If false, give them the bottom one.
            fillers: How many other items each account rates. By default, as many as a mean user.
            varied: Let that number differ from account to account, which is harder to catch.
            hours: How long the attack lasts. Turncoats all rate honestly in the first half of
                that time, and rate the targets in the second.
        """
        targets = [targets] if isinstance(targets, str) else list(targets)
        for item in targets:
            if item not in self.sim.world.domain(domain).items:
                raise unknown(f"{domain} item", item, self.sim.world.domain(domain).items.ids)
        names = [self._name() for _ in range(accounts)]
        ratings = self.sim.ratings()
        ratings = ratings[ratings["domain"] == domain]
        profiles = fake_profiles(
            ratings, kind, targets, names, push=push, fillers=fillers, varied=varied, rng=self.rng
        )
        self.attackers.update(names)
        self.sim.mark(f"{kind} attack")
        for user, rows in profiles.groupby("user", sort=False):
            if kind == "turncoat":
                joins = self.rng.uniform(0, hours / 2)
                strikes = self.rng.uniform(hours / 2, hours)
            else:
                joins = strikes = self.rng.uniform(0, hours)
            self.sim.after(joins, self.sim.join, user)
            for _, item, rating, target in rows.itertuples(index=False):
                delay = strikes if target else joins
                self.sim.after(delay, self.sim.rate, user, domain, item, rating)
        return names
