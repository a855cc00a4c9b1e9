"""A simulated city as a Mesa model, whose tourists arrive, ask, visit, rate and leave."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from inspect import signature
from typing import Any

import mesa
import numpy as np
import pandas as pd

from ...common.errors import InputError, refuse_unknown, unknown
from ...common.settings import AIMS
from ...methods.registry import METHODS
from ...simulation.checks import checked_aim, chosen_method
from ...simulation.simulation import Simulation
from .arrivals import at_a_rate, in_a_burst
from .attacks import fake_profiles
from .campaigns import Campaign, schedule
from .facts import Facts
from .measures import Diary
from .names import invent_name
from .options import check_range, plan_of, world_of
from .own.closeness import closeness
from .own.data import Like
from .own.plan import OwnPlan
from .space import CityMap
from .streams import Streams
from .tourist import Tourist, invent_tastes
from .truth import FACTORS, Places

_AGENT_REPORTERS = {
    "name": "name",
    "position": "position",
    "outings": "outings",
    "own_enjoyment": "enjoyment",  # batch_run puts it in one row with the city's `enjoyment`
}


class City(mesa.Model):
    """A Mesa model that fills a simulation with places, past ratings and tourists, all simulated.

    Args:
        sim: The simulation to fill. Its seed decides the city. By default, a new one in memory.
        residents: How many users have rated places already. By default 1,200, or as many as
            `like` has.
        carry_over: The correlation between a tourist's tastes in two sub-domains, from 0 to 1.
        like: The data to imitate: a world or its file, or a file or table of ratings or visits.
            Without it, the city is Delhi.
        asks: The share of outings before which a tourist asks for a list.
        follows: The share of those lists that the tourist follows.
        stay_hours: How long a visitor stays.
        per_hour: How many visitors arrive in each `step`, on average.
        method: The method that tourists ask for. By default, the world's.
        aim: The aim that they ask for. By default, the world's.
        effects: What a context tag adds to opinions in a sub-domain, in standard deviations,
            as in `{"rain": {"travel": -1}}`.
        distance: How much distance deters. 1 is as calibrated, and 0 not at all.
        price: Likewise, for a price above a tourist's means.
        hours: Whether opening hours count.
        crowding: What an opinion loses, in standard deviations, each time that the number of
            tourists at the place doubles.
        tourist: The class of the tourists.
        rng: Mesa's name for `seed`.
        **kwargs: `seed`, for a city with no `sim`. Without one, each city differs, as in Mesa.
    """

    def __init__(
        self,
        sim: Simulation | None = None,
        residents: int | None = None,
        carry_over: float = 0.6,
        *,
        like: Like | None = None,
        asks: float = 0.2,
        follows: float = 0.5,
        stay_hours: float = 48,
        per_hour: float = 4,
        method: str | None = None,
        aim: str | None = None,
        effects: Mapping[str, Mapping[str, float]] | None = None,
        distance: float = 1,
        price: float = 1,
        hours: bool = True,
        crowding: float = 0.1,
        tourist: type[Tourist] = Tourist,
        rng: int | None = None,
        **kwargs: Any,  # Mesa's batch_run would overwrite a parameter that is called `seed`
    ) -> None:
        refuse_unknown("option of a city called", kwargs, ["seed", *signature(City).parameters])
        check_range(1, carry_over=carry_over, asks=asks, follows=follows)
        check_range(math.inf, distance=distance, price=price, crowding=crowding)
        check_range(math.inf, residents=residents or 0, stay_hours=stay_hours, per_hour=per_hour)
        self.sim = world_of(sim, kwargs.get("seed"), rng)
        checked_aim(chosen_method(self.sim.system, method), aim)
        self.streams = Streams(self.sim.seed)
        super().__init__(rng=self.streams.hash("model"))
        self.carry_over = carry_over
        self.asks = asks
        self.follows = follows
        self.stay_hours = stay_hours
        self.per_hour = per_hour
        self.method = method
        self.aim = aim
        self.gives_advice = True
        self.effects = effects or {}
        self.distance = distance
        self.price = price
        self.hours = hours
        self.crowding = crowding
        self.tourist = tourist

        self.plan = plan_of(self.sim, like, self.streams)
        self.catalogue = self.plan.catalogue
        self.domains = list(self.plan.places)
        """The sub-domains, the busiest first."""
        for by_domain in self.effects.values():
            refuse_unknown("sub-domain", by_domain, self.domains)
        self.places = dict(self.plan.places)
        """Ground truth, as are `tourists` and `attackers`."""
        self.tourists: dict[str, Tourist] = {}
        self.attackers: set[str] = set()
        self.space = CityMap(self.catalogue)
        self.diary = Diary()
        self._facts: dict[str, Facts] = {}
        self._campaigns: list[Campaign] = []

        self.sim.label_simulated()
        self.sim.import_items(self.catalogue)
        self._past = self._settle(self.plan.residents if residents is None else int(residents))
        if sim is not None and residents is None and isinstance(self.plan, OwnPlan):
            self.sim.say("The city is simulated. This is how close it is:", self.closeness())

        reporters = {name: partial(self._measure, name) for name in self.measures()}
        self.datacollector = mesa.DataCollector(reporters, _AGENT_REPORTERS)
        self.datacollector.collect(self)

    def _settle(self, residents: int) -> pd.DataFrame:
        people = [self.invent(self.new_name("resident"), resident=n) for n in range(residents)]
        past = self.history(people)
        if len(past):
            self.sim.import_ratings(past)
        return past

    # As a Mesa model

    def step(self) -> None:
        """Let an hour pass, in which visitors arrive and go out. Then collect the data."""
        with self.sim.batch():
            self.agents.do("step")
            self.arrivals(self.per_hour, hours=1)
            self.sim.advance(hours=1)
        self.datacollector.collect(self)

    # Measuring

    def measures(self) -> dict[str, float]:
        """The measures of all outings so far. docs/city.md defines them.

        Returns:
            `enjoyment`, `regret`, `concentration`, `places_visited`, `newcomer_enjoyment` and
            `attackers_gain`. A mean over no outings is NaN.
        """
        return self._of_outings() | {"attackers_gain": self._attackers_gain()}

    def _of_outings(self) -> dict[str, float]:
        return self.diary.measures(sum(len(places.items) for places in self.places.values()))

    def _attackers_gain(self) -> float:
        gains = [campaign.gain() for campaign in self._campaigns]
        return float(np.mean(gains)) if gains else 0.0

    def _measure(self, name: str, _: mesa.Model) -> float:
        """One measure. The attackers' gain takes predictions, which the others can do without."""
        return self._attackers_gain() if name == "attackers_gain" else self._of_outings()[name]

    def outings(self) -> pd.DataFrame:
        """A row for each outing so far, with its `enjoyment`, `regret`, `km` and `crowd`."""
        return self.diary.frame()

    def closeness(self) -> pd.DataFrame:
        """Figures of the data that the city is `like`, beside those of its residents' ratings."""
        if not isinstance(self.plan, OwnPlan) or self._past.empty:
            raise InputError("Only a city with residents and a `like` has something to compare.")
        return closeness(self.plan.data, self._past)

    # The places

    def places_in(self, domain: str) -> Places:
        """`places[domain]`, or an InputError if the city has no such sub-domain.

        Args:
            domain: Its name.
        """
        if domain not in self.places:
            raise unknown("sub-domain of the city called", domain, self.places)
        return self.places[domain]

    def facts(self, domain: str) -> Facts:
        """Positions, prices and hours. Tourists notice when `sim.add_item` changes them.

        Args:
            domain: The sub-domain.
        """
        held, facts = self.sim.world.domains[domain], self._facts.get(domain)
        if facts is None or not facts.is_of(held.catalogue):
            numbers = np.array([held.items.find(item) for item in self.places[domain].items])
            facts = self._facts[domain] = Facts(held.catalogue, numbers)
        return facts

    def open_place(self, domain: str, item: str, quality: float = 0.0, **facts: Any) -> None:
        """Open a new place. It has no ratings, and is as little known as the median place.

        Args:
            domain: Its sub-domain.
            item: Its id.
            quality: How good it is, in standard deviations above the usual place.
            **facts: As for `sim.add_item`.
        """
        places = self.places_in(domain)
        if item in places.number:
            raise InputError(f"The city has a {domain} called {item!r} already.")
        self.sim.add_item(domain, item, **facts)
        character = self.streams.of("character", domain, item).normal(size=FACTORS)
        popularity = float(np.median(places.popularity))
        self.places[domain] = places.with_one_more(str(item), quality, character, popularity)
        self._facts.pop(domain, None)

    # Ground truth

    def new_name(self, group: str) -> str:
        """Make up a user's name.

        Args:
            group: `resident`, `visitor`, `newcomer` or `attacker`.
        """
        return invent_name(self.streams, group)

    def invent(
        self, name: str | None = None, tourist: type[Tourist] | None = None, **traits: Any
    ) -> Tourist:
        """Make up a tourist, who has not joined the simulation yet.

        Args:
            name: By default, one is made up.
            tourist: Their class. By default the city's.
            **traits: As for `Tourist`.
        """
        return (tourist or self.tourist)(self, name=name, **traits)

    def _tourist(self, user: str) -> Tourist:
        if user not in self.tourists:
            raise unknown("tourist", user, self.tourists, "Make one with city.join().")
        return self.tourists[user]

    def true_ratings(self, user: str, domain: str) -> pd.Series:
        """The rating that a tourist would give each place, on average, with no crowd there.

        Args:
            user: The tourist's name.
            domain: The sub-domain of the places.
        """
        tourist, places = self._tourist(user), self.places_in(domain)
        return pd.Series(tourist.expected_rating(tourist.opinion(domain)), places.items)

    def affinities(self, user: str, domain: str) -> pd.Series:
        """The part of a tourist's opinion of each place that is personal taste.

        Args:
            user: The tourist's name.
            domain: The sub-domain of the places.
        """
        places = self.places_in(domain)
        return pd.Series(self._tourist(user).affinity(domain), places.items, float)

    def change_taste(self, user: str, correlation: float = -1.0) -> None:
        """Give a tourist new tastes.

        Args:
            user: The tourist's name.
            correlation: That of the new tastes with the old. At -1 they are the very opposite.
        """
        if not -1 <= correlation <= 1:
            raise InputError(f"correlation must be a number from -1 to 1, not {correlation!r}.")
        tastes = self._tourist(user).tastes
        fresh = invent_tastes(self.domains, self.carry_over, self.streams.next("tastes", user))
        for domain, old in tastes.items():
            tastes[domain] = correlation * old + (1 - correlation**2) ** 0.5 * fresh[domain]

    def experience(
        self, user: str, domain: str | None = None, item: str | None = None
    ) -> tuple[str, str, float, str] | None:
        """Let a tourist visit a place at no particular time, without telling the agents.

        Args:
            user: The tourist's name.
            domain: By default, the tourist chooses one.
            item: By default, the tourist chooses a place that is new to them.

        Returns:
            The sub-domain, item, stars and context tags, or None if no place is new to them.
        """
        return next(iter(self._tourist(user).experience(domain, item)), None)

    def history(self, tourists: Sequence[Tourist]) -> pd.DataFrame:
        """Let some tourists make all their visits, and return the ratings as a table to import.

        Args:
            tourists: Tourists from `invent`.
        """
        rows = [(tourist.name, *row) for tourist in tourists for row in tourist.history()]
        return pd.DataFrame(rows, columns=["user", "domain", "item", "rating", "tags"])

    # Life

    def advise(self, advice: str) -> None:
        """Say where the tourists' lists come from, from now on.

        Args:
            advice: One of `adaptive`'s aims, the name of a method, `world` for the world's own
                method and aim, or `none` for no lists at all.
        """
        refuse_unknown("advice", [advice], ["none", "world", *AIMS, *METHODS])
        self.method = advice if advice in METHODS else None
        self.aim = None
        if advice in AIMS:
            self.method, self.aim = "adaptive", advice
        self.gives_advice = advice != "none"

    def join(self, name: str | None = None, **traits: Any) -> str:
        """Let a new tourist join, who does nothing more until told to. Returns their name.

        Args:
            name: By default, one is made up.
            **traits: As for `invent`.
        """
        tourist = self.invent(name, **traits)
        self.sim.join(tourist.name, near=tourist.home)
        return tourist.name

    def visit(self, user: str, domain: str | None = None, item: str | None = None) -> float | None:
        """Let a tourist visit a place and rate it, without asking for a list.

        Args:
            user: The tourist's name.
            domain: By default, the tourist chooses one.
            item: By default, the tourist chooses a place that is open and new to them.

        Returns:
            The stars, or None if no place is new to them.
        """
        return self._tourist(user).go_out(domain, item, may_ask=False)

    def outing(self, user: str, domain: str | None = None) -> None:
        """Let a tourist make one visit, which may begin with asking for a list and following it.

        Args:
            user: The tourist's name.
            domain: By default, the tourist chooses one.
        """
        self._tourist(user).go_out(domain)

    def arrive(self, name: str | None = None, **traits: Any) -> str:
        """Let a visitor join now, go out during their stay, and then leave. Returns their name.

        Args:
            name: By default, one is made up.
            **traits: As for `invent`.
        """
        visitor = self.tourists[self.join(name or self.new_name("visitor"), **traits)]
        for hours, domain in visitor.plan_stay():
            self.sim.after(hours, self._planned_outing, visitor, domain)
        self.sim.after(self.stay_hours, self._depart, visitor)
        return visitor.name

    def _planned_outing(self, visitor: Tourist, domain: str) -> None:
        if visitor in self.agents and self.sim.is_present(visitor.name):
            self.outing(visitor.name, domain)

    def _depart(self, visitor: Tourist) -> None:
        if self.sim.is_present(visitor.name):
            self.sim.leave(visitor.name)
        visitor.remove()

    def arrivals(
        self, per_hour: float, hours: float, wave_hours: float | None = None, **traits: Any
    ) -> None:
        """Schedule visitors at a mean rate, from now on.

        Args:
            per_hour: How many arrive in an hour, on average.
            hours: For how long they keep coming.
            wave_hours: The period of the waves in which they come. By default they come steadily.
            **traits: As for `invent`.
        """
        check_range(math.inf, per_hour=per_hour, hours=hours)
        for time in at_a_rate(per_hour, hours, wave_hours, self.streams.next("arrivals")):
            self.sim.after(time, self.arrive, **traits)

    def burst(self, visitors: int, hours: float = 1.0, **traits: Any) -> None:
        """Schedule an exact number of visitors.

        Args:
            visitors: How many arrive.
            hours: They arrive at random times within so many hours from now.
            **traits: As for `invent`.
        """
        check_range(math.inf, visitors=visitors, hours=hours)
        for time in in_a_burst(int(visitors), hours, self.streams.next("burst")):
            self.sim.after(time, self.arrive, **traits)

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
        sim, luck = self.sim, self.streams.next("attack")
        targets = [targets] if isinstance(targets, str) else list(targets)
        for item in targets:
            if item not in sim.world.domain(domain).items:
                raise unknown(f"{domain} item", item, sim.world.domain(domain).items.ids)
        names = [self.new_name("attacker") for _ in range(accounts)]
        ratings = sim.ratings()
        profiles = fake_profiles(
            ratings[ratings["domain"] == domain], kind, targets, names,
            push=push, fillers=fillers, varied=varied, scale=sim.settings.scale, rng=luck,
        )  # fmt: skip
        self.attackers.update(names)
        honest = [user for user in self.tourists if user in sim.world.users]
        self._campaigns.append(Campaign(sim, domain, targets, push, honest, self.method))
        sim.mark(f"{kind} attack")
        schedule(sim, profiles, domain, hours, kind == "turncoat", luck)
        return names


class Delhi(City):
    """The city that you get without `like`: the paper's 5,134 places, all invented."""
