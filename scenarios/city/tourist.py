"""A tourist: a Mesa agent who chooses places, asks for lists and rates."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import mesa
import numpy as np

from ...common.errors import InputError, NoAnswer, refuse_unknown, unknown
from ...common.ids import as_id
from ...domains.hours.timetables import Position
from .facts import NO_LIMIT
from .measures import NEWCOMER_VISITS, Outing
from .places import LOCALITIES
from .streams import draw
from .truth import FACTORS, SELECTION

TAG_CHANCE = 0.3
"""The chance that each tag in a city's `effects` applies to a visit."""
PICK_CHANCE = 0.4
"""The chance that a tourist who reads down a list stops at each place, if all are as handy."""
TRIES = 50
"""How many hours a visitor tries for an outing, before giving it up as all is closed."""
SPREAD = -0.02, 0.15
"""The mean and standard deviation of the log of a tourist's `spread`."""


class Verdict(NamedTuple):
    rating: float
    tags: str
    lift: float
    """What those tags added to the opinion."""


class Tourist(mesa.Agent):
    """A resident or a visitor. Subclass it, and name your class as a city's `tourist`.

    Args:
        model: The city.
        name: By default, one is made up. The name and the seed decide all the random traits.
        resident: Their number among the residents, if they are one.
        **traits: Values in place of the random ones: `generosity`, `spread`, `tastes`, `means`,
            `interests`, `visits`, `home` or, in Delhi, `locality`.

    Attributes:
        generosity: How much higher than others they rate everything, in standard deviations.
        spread: How far they stray from the middle of their marks. 1 is usual.
        tastes: A vector for each sub-domain.
        means: The price above which they are put off, in standard deviations of the prices.
        interests: The share of their visits that goes to each of the city's `domains`.
        visits: How many visits they make in a stay or, as a resident, have made before.
        home: Where they start, as latitude and longitude. None in a city with no positions.
        position: Where they are. Mesa's `pos` is the same as x and y, so longitude first.
        outings: How many outings they have made.
        asks: Their own, in place of the city's.
        follows: Likewise.
    """

    model: Any  # a City, whose module imports this one
    asks: float | None = None
    follows: float | None = None

    def __init__(
        self, model: Any, name: str | None = None, resident: int | None = None, **traits: Any
    ) -> None:
        self.name = as_id(name, "user") if name else model.new_name("newcomer")
        rng = model.streams.of("traits", self.name)
        drawn = model.plan.traits(rng, resident) | {
            "spread": rng.lognormal(*SPREAD),
            "means": rng.normal(),
            "tastes": invent_tastes(model.domains, model.carry_over, rng),
        }
        refuse_unknown("trait", traits, drawn)
        if "locality" in traits:
            known = LOCALITIES if drawn["locality"] else {}
            refuse_unknown("locality", [traits["locality"]], known)
            drawn["home"] = LOCALITIES[traits["locality"]][:2]
        drawn |= traits
        self.generosity: float = drawn["generosity"]
        self.spread: float = drawn["spread"]
        self.tastes: dict[str, np.ndarray] = drawn["tastes"]
        self.means: float = drawn["means"]
        self.interests = _as_shares(drawn["interests"], model.domains)
        self.visits: int = drawn["visits"]
        self.locality: str | None = drawn["locality"]
        self.home: Position | None = drawn["home"]
        self.is_resident = resident is not None
        self.outings = 0
        self._enjoyment = 0.0
        self._been_to: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._experiences = 0

        super().__init__(model)
        if namesake := model.tourists.get(self.name):
            self._been_to, self._experiences = namesake._been_to, namesake._experiences
            namesake.remove()
        model.tourists[self.name] = self
        self.position: Position | None = None
        self.move_to(self.home)

    # As a Mesa agent

    @cached_property
    def rng(self) -> np.random.Generator:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Their own generator. Drawing from it changes nobody else's luck."""
        return self.model.streams.of("own", self.name)

    @cached_property
    def random(self) -> Random:  # pyright: ignore[reportIncompatibleMethodOverride]
        """Likewise, with the interface of Python's `random`."""
        return Random(self.model.streams.hash("own", self.name))

    @property
    def enjoyment(self) -> float:
        """The mean true enjoyment of their outings, or NaN before the first."""
        return self._enjoyment / self.outings if self.outings else math.nan

    def step(self) -> None:
        """Called at the start of each `city.step()`. It does nothing, as outings are scheduled."""

    def move_to(self, position: Position | None) -> None:
        """Go somewhere, without visiting a place.

        Args:
            position: Latitude and longitude. With None, they stay where they are.
        """
        if position is not None:
            self.position = position
            if self in self.model.agents:
                self.model.space.put(self, position)

    def remove(self) -> None:
        """Take them off the map and out of `city.agents`. They stay in `city.tourists`."""
        if self.pos is not None:
            self.model.space.remove_agent(self)
        super().remove()

    # What they would think

    def affinity(self, domain: str) -> np.ndarray:
        """How well each place suits their taste, in standard deviations.

        Args:
            domain: The sub-domain. The order is that of `city.places[domain].items`.
        """
        taste = np.asarray(self.tastes[domain], np.float32) / FACTORS**0.5
        return self.model.places[domain].character @ taste

    def opinion(self, domain: str) -> np.ndarray:
        """What they think of each place, before crowds, context and the luck of the day.

        Args:
            domain: The sub-domain.
        """
        habits, quality = self.model.plan.habits, self.model.places[domain].quality
        of_place = habits.quality**0.5 * quality + habits.taste**0.5 * self.affinity(domain)
        return habits.generosity**0.5 * self.generosity + self.spread * of_place

    def expected_rating(self, opinion: np.ndarray) -> np.ndarray:
        """The mean rating that follows from each opinion.

        Args:
            opinion: As from `opinion`.
        """
        return self.model.plan.habits.expected_mark(opinion, self._noise)

    @property
    def _noise(self) -> float:
        return self.spread * self.model.plan.habits.noise**0.5

    def report(self, domain: str, item: str, rating: float) -> float | None:
        """The rating that they hand in, or None for a visit with no rating. Here it is the truth.

        Args:
            domain: The place's sub-domain.
            item: Its id.
            rating: What they really thought of the visit.
        """
        return rating

    # Where they go

    def deterrence(self, domain: str) -> np.ndarray:
        """How much each place's distance and price put them off, as the log of a chance.

        Args:
            domain: The sub-domain.
        """
        city = self.model
        places, facts = city.places[domain], city.facts(domain)
        deterrence = facts.expense(self.means)
        deterrence *= city.price if facts.has_prices else 0
        if city.distance and self.position and facts.has_positions:
            deterrence += city.distance * places.decay * facts.remoteness(tuple(self.position))
        return deterrence

    def appeal(self, domain: str) -> np.ndarray:
        """The log of each place's chance, up to a constant, when they choose without a list.

        Args:
            domain: The sub-domain.
        """
        fame = self.model.places[domain].fame
        return fame + SELECTION * self.affinity(domain) - self.deterrence(domain)

    def _ceiling(self, domain: str, now: datetime | None = None) -> np.ndarray:
        """Minus infinity for the places that are ruled out, and infinity for the others.

        Those are the places that they know or, unless that leaves none, that are closed. Taking the
        minimum with this is several times as fast as applying a mask.
        """
        size, known = len(self.model.places_in(domain).items), list(self._been_to[domain])
        if now is not None and self._minds_hours(domain):
            ceiling = self.model.facts(domain).ceiling(now)
            ceiling.put(known, -NO_LIMIT)
            if _highest(ceiling) > 0:
                return ceiling
        ceiling = np.full(size, NO_LIMIT)
        ceiling.put(known, -NO_LIMIT)
        return ceiling

    def _minds_hours(self, domain: str) -> bool:
        return self.model.hours and self.model.facts(domain).has_hours

    def _share_open(self, domain: str, time: datetime) -> float:
        facts = self.model.facts(domain)
        return facts.share_open(time) if self.model.hours and facts.has_hours else 1.0

    def _choose(
        self, domain: str, ceiling: np.ndarray, luck: np.random.Generator, size: int = 1
    ) -> list[int]:
        return draw(np.minimum(self.appeal(domain), ceiling), luck, size)

    def _choose_domain(self, luck: np.random.Generator, now: datetime | None = None) -> str:
        """By their interests and, at a given time, by how much of each sub-domain is open."""
        domains, chances = self.model.domains, self.interests
        if now is not None:
            open_now = chances * [self._share_open(domain, now) for domain in domains]
            chances = open_now if open_now.any() else chances
        return domains[luck.choice(len(domains), p=chances / chances.sum())]

    def _domains_of_visits(self, luck: np.random.Generator) -> list[str]:
        """The sub-domain of each of their `visits`, in shares as close to `interests` as can be."""
        evenly = (np.arange(self.visits) + luck.random()) / max(self.visits, 1)
        domains = self.model.domains
        return [domains[at] for at in self.interests.cumsum()[:-1].searchsorted(evenly, "right")]

    def plan_stay(self) -> list[tuple[float, str]]:
        """The hours from now, and the sub-domain, of each outing of a stay that begins now.

        A time is the likelier, the more places are open then.
        """
        city, plan = self.model, []
        luck, now = city.streams.next("stay", self.name), city.sim.now
        for domain in self._domains_of_visits(luck):
            for _ in range(TRIES):
                hours = city.stay_hours * luck.random()
                if luck.random() < self._share_open(domain, now + timedelta(hours=hours)):
                    plan.append((hours, domain))
                    break
        return plan

    def _from_list(
        self, domain: str, ceiling: np.ndarray, follows: bool, luck: np.random.Generator
    ) -> list[int]:
        """Ask for a list. The place that they pick from it, if they do."""
        city, context = self.model, {}
        if city.distance and self.position:
            context["near"] = self.position
        if self._minds_hours(domain):
            context["at"] = city.sim.now.replace(tzinfo=None)
        try:
            answer = city.sim.recommend(
                self.name, domain, method=city.method, aim=city.aim, **context
            )
        except NoAnswer:  # the log has the failure, and the tourist goes out anyway
            return []
        number = city.places[domain].number
        listed = [number[pick.item] for pick in answer if pick.item in number]
        listed = [at for at in listed if ceiling[at] > 0]
        if not (follows and listed):
            return []
        by_rank = np.arange(len(listed)) * math.log(1 - PICK_CHANCE)
        return [listed[at] for at in draw(by_rank - self.deterrence(domain)[listed], luck)]

    def _named(self, domain: str, item: str) -> list[int]:
        places = self.model.places_in(domain)
        if item not in places.number:
            raise unknown(f"{domain} in the city called", item, places.items)
        return [places.number[item]]

    # What they do

    def _judge(self, domain: str, at: int, opinion: float) -> Verdict:
        """Their first visit to a place has the same luck, whenever and however they come to it."""
        city, been_to = self.model, self._been_to[domain]
        been_to[at] += 1
        self._experiences += 1
        day = self.name, self._experiences
        tags = [tag for tag in city.effects if city.streams.uniform(tag, *day) < TAG_CHANCE]
        lift = sum(city.effects[tag].get(domain, 0) for tag in tags)
        item = city.places[domain].items[at]
        luck = city.streams.normal("opinion", self.name, domain, item, been_to[at])
        rating = city.plan.habits.mark(opinion + lift + self._noise * luck)
        return Verdict(rating, ";".join(tags), lift)

    def experience(
        self, domain: str | None = None, item: str | None = None, size: int = 1
    ) -> list[tuple[str, str, float, str]]:
        """Visits at no particular time: they meet no crowds or closed doors, and nobody is told.

        Args:
            domain: By default, they choose one.
            item: By default, they choose places that are new to them.
            size: How many they choose, if so many are left.

        Returns:
            For each visit the sub-domain, item, rating and context tags.
        """
        city = self.model
        luck = city.streams.next("past", self.name, domain)
        domain = domain or self._choose_domain(luck)
        if item is None:
            chosen = self._choose(domain, self._ceiling(domain), luck, size)
        else:
            chosen = self._named(domain, item)
        items, visits = city.places[domain].items, []
        for at, opinion in zip(chosen, self.opinion(domain)[chosen].tolist(), strict=True):
            rating, tags, _ = self._judge(domain, at, opinion)
            visits.append((domain, items[at], rating, tags))
        return visits

    def history(self) -> list[tuple[str, str, float, str]]:
        """Make all their `visits` by `experience`, and return the ratings that they report."""
        domains = self._domains_of_visits(self.model.streams.next("history", self.name))
        rows = []
        for domain, size in Counter(domains).items():
            for _, item, rating, tags in self.experience(domain, size=size):
                reported = self.report(domain, item, rating)
                if reported is not None:
                    rows.append((domain, item, reported, tags))
        return rows

    def go_out(
        self, domain: str | None = None, item: str | None = None, may_ask: bool = True
    ) -> float | None:
        """Make one outing now: choose a place, go there and rate it.

        Args:
            domain: By default, they choose one.
            item: By default, they choose a place that is open and new to them.
            may_ask: Whether they may ask for a list first, as `asks` and `follows` decide.

        Returns:
            What they really thought of it, as a rating. None if no place is new to them.
        """
        city, now = self.model, self.model.sim.now
        # The first draws are the same whatever happens, so that the later ones stay in step.
        luck = city.streams.next("outing", self.name)
        to_ask, to_follow = luck.random(2).tolist()
        domain = domain or self._choose_domain(luck, now)
        ceiling = self._ceiling(domain, now)
        if self.name not in city.sim.world.users:
            city.sim.join(self.name, near=self.home)

        chosen = [] if item is None else self._named(domain, item)
        followed = False
        asks = to_ask < (city.asks if self.asks is None else self.asks)
        if may_ask and not chosen and asks and city.gives_advice:
            follows = to_follow < (city.follows if self.follows is None else self.follows)
            chosen = self._from_list(domain, ceiling, follows, luck)
            followed = bool(chosen)
        chosen = chosen or self._choose(domain, ceiling, luck)
        return self._visit(domain, chosen[0], ceiling, followed, now) if chosen else None

    def _visit(
        self, domain: str, at: int, ceiling: np.ndarray, followed: bool, now: datetime
    ) -> float:
        city = self.model
        facts, item = city.facts(domain), city.places[domain].items[at]
        crowd = city.diary.crowd(domain, item, now, self.name)
        opinions = self.opinion(domain)
        if_alone = opinions.item(at)
        opinion = if_alone - city.crowding * math.log2(1 + crowd)
        best = max(if_alone, _highest(np.minimum(opinions, ceiling)))
        newcomer = self._experiences < NEWCOMER_VISITS
        rating, tags, lift = self._judge(domain, at, opinion)

        reported = self.report(domain, item, rating)
        if reported is None:
            city.sim.visit(self.name, domain, item)
        else:
            city.sim.rate(self.name, domain, item, reported, tags)

        enjoyment, at_best = self.expected_rating(np.array([opinion + lift, best + lift])).tolist()
        regret = max(at_best - enjoyment, 0.0)
        km = facts.km(self.position, at) if self.position else math.nan
        where = now, self.name, domain, item
        city.diary.add(Outing(*where, rating, enjoyment, regret, km, crowd, followed, newcomer))
        self.outings += 1
        self._enjoyment += enjoyment
        self.move_to(facts.position(at))
        return rating


def invent_tastes(
    domains: list[str], carry_over: float, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    draws = rng.normal(size=(len(domains) + 1, FACTORS))
    mixed = carry_over**0.5 * draws[0] + (1 - carry_over) ** 0.5 * draws[1:]
    return dict(zip(domains, mixed, strict=True))


def _highest(values: np.ndarray) -> float:
    """`max`, in a third of its time."""
    return values.item(values.argmax())


def _as_shares(interests: Any, domains: list[str]) -> np.ndarray:
    if isinstance(interests, Mapping):
        refuse_unknown("sub-domain", interests, domains)
        interests = [interests.get(domain, 0) for domain in domains]
    shares = np.asarray(interests, float)
    if shares.shape != (len(domains),) or not (shares.min() >= 0 and shares.sum() > 0):
        raise InputError(f"interests needs a share for some of {', '.join(domains)}.")
    return shares / shares.sum()
