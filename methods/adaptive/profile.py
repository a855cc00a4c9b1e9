"""Fold one user's current ratings into the last fit."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ...common.settings import Settings
from ...domains.sparse import read_only
from ...domains.world import Domain, World
from ..kernels.compiled import kernel
from ..neighbourhood import Evidence
from .blend import TASTE, Person, uncertainties
from .factors import DOUBT, FACTORS, ITEM_BIAS, USER_BIAS, user_features
from .items import Items
from .trait_effects import likings

USUAL_RATINGS = 8
"""A user's scatter starts from this many ratings that scatter as is usual."""
SOLVER_ROUNDS = 25
"""Of Gauss-Seidel, on a system of a dozen unknowns."""


@kernel
def reach(squares: Any, count: Any, noise: float) -> Any:
    """The log of how much more widely a user's ratings scatter than is usual."""
    return np.log((squares / noise + USUAL_RATINGS) / (count + USUAL_RATINGS))


@kernel
def _fold_in(
    rows: np.ndarray, homes: np.ndarray, left: np.ndarray, target: int,
    items: np.ndarray, doubt: np.ndarray, embeddings: np.ndarray,
    slopes: np.ndarray, user_widths: np.ndarray, domain_slopes: np.ndarray, domain_width: float,
    noise: float,
) -> tuple[float, np.ndarray, float]:  # fmt: skip
    """A user's generosity in the target sub-domain, their tastes, and their reach.

    `left` is each rating less its item's bias. A row, home or target of -1 is new since the fit.
    The unknowns are the two biases, then one for each sub-domain in play, and then the factors.
    """
    column_of = np.zeros(domain_slopes.shape[1] + 1, np.int64)  # the last entry takes -1
    column_of[target] = 1
    for home in homes:
        column_of[home] = 1
    first_factor = FACTORS
    for domain in range(len(column_of) - 1):
        if column_of[domain]:
            column_of[domain] = first_factor
            first_factor += 1
    column_of[-1] = ITEM_BIAS  # which is no unknown on the user's side
    shift = first_factor - FACTORS
    columns = len(user_widths) + shift
    # The normal equations of the user's ratings, with `x` as one rating's row.
    normal, pull, extra = np.zeros((columns, columns)), np.zeros(columns), np.zeros(columns)
    x, embedding = np.zeros(columns), np.zeros((1, embeddings.shape[1]))
    squares = 0.0
    for at, row in enumerate(rows):
        for column in range(columns):
            is_home = column >= FACTORS and column == column_of[homes[at]]
            x[column] = column == USER_BIAS or is_home
        if row >= 0:
            for column in range(first_factor, columns):
                x[column] = items[row, column - shift]
                extra[column] += DOUBT * doubt[row, column - shift]
            for column in range(embeddings.shape[1]):
                embedding[0, column] += embeddings[row, column]
        squares += left[at] ** 2
        for column in range(USER_BIAS, columns):
            pull[column] += x[column] * left[at]
            for other in range(columns):
                normal[column, other] += x[column] * x[other]
    # The prior of each unknown.
    features = user_features(embedding, np.full(1, len(rows), np.int64))[0]
    prior, widths = np.zeros(columns), np.full(columns, domain_width)
    for fitted in range(len(user_widths)):
        column = fitted + shift if fitted >= FACTORS else fitted
        widths[column] = user_widths[fitted]
        for feature in range(len(features)):
            prior[column] += features[feature] * slopes[feature, fitted]
    for domain in range(len(column_of) - 1):
        if column_of[domain]:
            for feature in range(len(features)):
                prior[column_of[domain]] += features[feature] * domain_slopes[feature, domain]
    own = prior.copy()
    for _ in range(SOLVER_ROUNDS):
        for column in range(columns):
            if widths[column] > 0:
                rest = pull[column] + prior[column] * noise / widths[column]
                for other in range(columns):
                    rest -= normal[column, other] * own[other] * (other != column)
                precision = normal[column, column] + extra[column] + noise / widths[column]
                own[column] = rest / precision
    # What the solution leaves of the ratings' squares.
    for column in range(columns):
        squares -= 2 * own[column] * pull[column]
        for other in range(columns):
            squares += own[column] * normal[column, other] * own[other]
    generosity = own[USER_BIAS] + (own[column_of[target]] if target >= 0 else 0.0)
    return generosity, own[first_factor:], reach(max(squares, 0.0), len(rows), noise)


class Profile(NamedTuple):
    """One user, as all their current ratings show them."""

    items: Items
    generosity: float
    tastes: np.ndarray
    reach: float
    likings: np.ndarray
    """For each trait here. Empty if there are none, or if the user has no ratings here."""
    suits: np.ndarray
    """For each item, the sum of the likings for its traits. Empty likewise."""

    @property
    def taste_in_stars(self) -> float:
        """What a unit of taste or liking adds to a prediction."""
        return self.items.spread * self.items.model.blend.item(TASTE)

    @property
    def person(self) -> Person:
        return Person(self.generosity, self.reach, self.tastes, self.suits)

    def uncertainty(self, items: np.ndarray) -> np.ndarray:
        """In stars, one standard deviation of how good each item is for this user."""
        return uncertainties(items, self.items.places, self.person)


class Profiles(NamedTuple):
    """The fields of `Person`, with a row for each of some users."""

    generosity: np.ndarray
    reach: np.ndarray
    tastes: np.ndarray
    suits: np.ndarray


_NOTHING = np.zeros(0)


@kernel
def _placed(
    rated: np.ndarray,
    ratings: np.ndarray,
    biases: np.ndarray,
    first: int,
    known: int,
    mean: float,
    spread: float,
    new: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Some ratings' rows in the model, and what their items' biases leave of them."""
    rows, left = np.empty(len(rated), np.int64), np.empty(len(rated))
    for at, item in enumerate(rated):
        rows[at] = first + item if 0 <= item < known else -1
        bias = biases[item] if 0 <= item < len(biases) else new
        left[at] = (ratings[at] - mean) / spread - bias
    return rows, left


def _in_the_model(
    items: Items, target: str, rated: Mapping[str, tuple[np.ndarray, np.ndarray]]
) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """Each sub-domain's name, and `_fold_in`'s rows, homes and left. The target comes first."""
    model, spread = items.model, items.spread
    here = items.bias, items.first, items.known, items.mean, spread, items.new
    rows, left = _placed(*rated[target], *here)
    yield target, rows, np.full(len(rows), items.position), left
    for name in sorted(rated):
        if name == target or not len(rated[name][0]) or name not in model.domains:
            continue
        at, first, known = model.span(name)
        mean, new = model.means[at], model.new_item_prior[at]
        biases = model.items[first : first + known, ITEM_BIAS]  # as they were fitted
        rows, left = _placed(*rated[name], biases, first, known, mean, spread, new)
        yield name, rows, np.full(len(rows), at), left


def _priors(items: Items) -> tuple[Any, ...]:
    """The arguments of `_fold_in` that are the same for all users."""
    model, local = items.model, items.model.domain_biases
    return (
        items.position, model.items, model.item_doubt, model.company,
        model.user_slopes, model.user_widths, local.slopes, local.width, model.noise,
    )  # fmt: skip


def _likings(
    items: Items,
    own: tuple[np.ndarray, np.ndarray],
    left: np.ndarray,
    generosity: float,
    tastes: np.ndarray,
    settings: Settings,
) -> np.ndarray:
    """`own` is the user's items and ratings here, and `left` starts with what the biases leave."""
    rated, ratings = own
    left = left[: len(rated)] - generosity - items.vectors[rated, FACTORS:] @ tastes
    middle, widths = settings.scale.mid, items.trait_effects.taste_widths
    praise = np.maximum(ratings - middle, 0) / (settings.scale.hi - middle)
    return likings(items.traits, rated, praise, left, widths, items.model.noise)


def profile(evidence: Evidence, settings: Settings) -> Profile:
    items, domain = Items.of(evidence, settings), evidence.domain
    own = domain.ratings.by_user.row(evidence.user)
    parts = list(_in_the_model(items, domain.name, evidence.rated | {domain.name: own}))
    _, rows, homes, left = parts[0]
    if len(parts) > 1:
        rows, homes, left = map(np.concatenate, list(zip(*parts, strict=True))[1:])
    generosity, tastes, scatter = _fold_in(rows, homes, left, *_priors(items))
    if not (len(own[0]) and items.tastes_go_by_traits):
        return Profile(items, generosity, tastes, scatter, _NOTHING, _NOTHING)
    liked = _likings(items, own, left, generosity, tastes, settings)
    return Profile(items, generosity, tastes, scatter, liked, items.traits.matrix @ liked)


def rated_by(users: np.ndarray, world: World) -> dict[str, tuple[np.ndarray, ...]]:
    """By sub-domain, some users' ratings: the user's position among them, the item, the rating."""
    found = {}
    for name, domain in world.domains.items():
        by_user = domain.ratings.by_user
        owner, at = by_user.entries(users)
        found[name] = owner, by_user.index[at], by_user.value[at]
    return found


def profiles(
    users: np.ndarray,
    asks: np.ndarray,
    ratings: Mapping[str, tuple[np.ndarray, ...]],
    items: Items,
    target: Domain,
    settings: Settings,
) -> Profiles:
    """`profile` for the users whom the mask `asks` picks. `ratings` is `rated_by(users)`."""
    users, place, owners, rated = users[asks], asks.cumsum() - 1, {}, {}
    for name, (owner, their_items, marks) in ratings.items():
        kept = asks[owner]
        owners[name] = place[owner[kept]]
        rated[name] = read_only(their_items[kept]), read_only(marks[kept])
    names, *columns = zip(*_in_the_model(items, target.name, rated), strict=True)
    owner = np.concatenate([owners[name] for name in names])
    by_owner = np.argsort(owner, kind="stable")
    edges = np.append(0, np.bincount(owner, minlength=len(users)).cumsum())
    rows, homes, left = (np.concatenate(column)[by_owner] for column in columns)
    generosity, reach, tastes = _fold_in_each(edges, rows, homes, left, _priors(items))
    if not items.tastes_go_by_traits:
        return Profiles(generosity, reach, tastes, np.zeros((len(users), 0)))
    suits = np.zeros((len(users), len(items.bias)))
    for who in np.unique(owners[target.name]).tolist():
        own, theirs = target.ratings.by_user.row(users.item(who)), left[edges[who] :]
        liked = _likings(items, own, theirs, generosity.item(who), tastes[who], settings)
        suits[who] = items.traits.matrix @ liked
    return Profiles(generosity, reach, tastes, suits)


@kernel
def _fold_in_each(
    edges: np.ndarray, rows: np.ndarray, homes: np.ndarray, left: np.ndarray, priors: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each user's ratings lie between two `edges`."""
    users, factors = len(edges) - 1, priors[1].shape[1] - FACTORS
    generosity, reach, tastes = np.empty(users), np.empty(users), np.empty((users, factors))
    for who in range(users):
        own = slice(edges[who], edges[who + 1])
        generosity[who], theirs, reach[who] = _fold_in(rows[own], homes[own], left[own], *priors)
        for factor in range(factors):
            tastes[who, factor] = theirs[factor]
    return generosity, reach, tastes
