"""Biases and taste factors, fitted by mean-field variational Bayes.

A rating, in standard deviations from its sub-domain's mean, is the product of a user's vector and
an item's, plus the user's bias in that sub-domain. The vectors' columns are the item's bias, the
user's bias and the factors. Every entry has a prior that depends on who rated what, so that a place
or a user with few ratings starts from those with like embeddings. The priors' widths are learned.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...domains.sparse import Packed, Rows
from ..kernels.compiled import kernel, kernel_part
from .domain_biases import DomainBiases, DomainBiasFit
from .priors import learn_slopes, learn_width, share_told

ITEM_BIAS, USER_BIAS, FACTORS = 0, 1, 2
EMBEDDING_SIZE = 16
"""The length of the vector that sums up who rated an item, or what a user rated."""
ITEM_WIDTH, USER_WIDTH, DOMAIN_WIDTH = 0.15, 0.08, 0.02
"""The first prior variances of the biases."""
LEAST_ITEM_WIDTH = 0.04
"""Places do differ, even where a few ratings cannot show it, so their own ratings always count."""
FACTOR_WIDTH = 0.07
"""The fixed prior variance of a factor."""
DOUBT = 0.5
"""The share of the other side's variance that counts. With all of it, weak factors die out."""
NOISE, NOISE_COUNTS = 0.72, 20
"""The first variance of a rating around its fitted value, and how many ratings that is worth."""
SWEEPS, SWEEPS_WITHOUT_FACTORS = 14, 6
BIASES_FIRST = 2
"""How many sweeps come before the factors start, from what the biases leave."""
FIRST_FACTOR_SIZE = 0.3
USUAL_FAME = 3
"""Taken from the log of a number of ratings, to centre it."""
FAME_SQUARED_SCALE = 3
LEAST_ACTIVE = 0.05
"""The least active users, who give this share of the ratings, all count as equally active."""
HALF_TOLD = 5
"""With this many ratings, an embedding has half of its full squared length."""
_USER_PADDING, _ITEM_PADDING, _ERROR_PADDING = 3.0, 10, 20.0
"""Added to numbers of ratings before dividing by them, so that rare rows do not lead."""
_SPARE_DIRECTIONS, _POWER_STEPS = 6, 5
_FEW_DOMAINS = 12
"""With more, the items' features are held as a sparse matrix."""


class Ratings(NamedTuple):
    """Ratings from all sub-domains, sorted by user and then by item."""

    user: np.ndarray
    item: np.ndarray
    value: np.ndarray
    users: int
    domain: np.ndarray
    """The sub-domain of each item."""
    domains: int

    def where(self, keep: np.ndarray) -> Ratings:
        return self._replace(user=self.user[keep], item=self.item[keep], value=self.value[keep])

    @property
    def per_user(self) -> np.ndarray:
        return np.diff(self.user.searchsorted(np.arange(self.users + 1, dtype=np.int32)))

    @property
    def per_item(self) -> np.ndarray:
        return np.bincount(self.item, minlength=len(self.domain))

    def by_user(self) -> Packed:
        return Packed.of(self.per_user, self.item, self.value)

    def by_item(self) -> tuple[Packed, np.ndarray]:
        """Each item's raters, without their ratings, and where to find those."""
        columns = self.matrix(np.arange(len(self.user), dtype=np.int32)).tocsc()
        return Packed.of(np.diff(columns.indptr), columns.indices, np.empty(0)), columns.data

    def matrix(self, values: np.ndarray) -> sparse.csr_array:
        return replace(self.by_user(), value=values).matrix(len(self.domain))

    def scaled(self, values: Any, per_user: np.ndarray, per_item: np.ndarray) -> sparse.csr_array:
        """The matrix of `values`, over the root of a number for the user and one for the item."""
        scale = per_user[self.user]
        scale *= per_item[self.item]
        return self.matrix(np.divide(values, np.sqrt(scale, out=scale), out=scale))


class Side(NamedTuple):
    """The users or the items: (n, columns) means, variances and prior means."""

    mean: np.ndarray
    variance: np.ndarray
    prior: np.ndarray
    width: np.ndarray
    """Each column's prior variance; 0 for a column that is a constant on this side."""
    slopes: np.ndarray
    """From features to prior means."""


class Factors(NamedTuple):
    users: Side
    items: Side
    domain_biases: DomainBiases
    squares: np.ndarray
    """For each user, the sum of the squares of what the fit leaves of their ratings."""
    embeddings: np.ndarray
    """(items, EMBEDDING_SIZE): the sum over a user's items gives that user's embedding."""
    noise: float

    def before_generosity(self, ratings: Ratings) -> np.ndarray:
        """What the items' biases and the factors leave of some ratings."""
        products = self.users.mean[ratings.user] * self.items.mean[ratings.item]
        return ratings.value - products.sum(axis=1) + products[:, USER_BIAS]


def leading_directions(matrix: Any, k: int, seed: int) -> np.ndarray:
    """The first k right singular vectors, by subspace iteration; zeros beyond the matrix's rank."""

    def whitened(block: np.ndarray) -> np.ndarray:
        values, vectors = np.linalg.eigh(block.T @ block)
        keep = values > 1e-10 * max(values[-1], 1e-300)
        return block @ (vectors[:, keep] / np.sqrt(values[keep]))[:, ::-1]

    block = np.random.default_rng(seed).normal(size=(matrix.shape[1], k + _SPARE_DIRECTIONS))
    for _ in range(_POWER_STEPS):
        block = whitened(np.asarray(matrix.T @ (matrix @ block)))
        if block.shape[1] == 0:
            break
    block = block[:, :k] * np.sign(block[:, :k].sum(axis=0) + 1e-9)
    return np.pad(block, [(0, 0), (0, k - block.shape[1])])


@kernel
def user_features(embeddings: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """A constant, the activity, and the direction of the embedding as far as it can be told."""
    features = np.ones((len(counts), 2 + embeddings.shape[1]))
    for row in range(len(counts)):
        size = 1e-24  # not 0, as it divides
        for value in embeddings[row]:
            size += value * value
        gain = np.sqrt(embeddings.shape[1] * counts[row] / (counts[row] + HALF_TOLD) / size)
        features[row, 1] = np.log1p(counts[row]) - USUAL_FAME
        for column in range(embeddings.shape[1]):
            features[row, 2 + column] = gain * embeddings[row, column]
    return features


@kernel
def _sweep(
    rows: Rows, places: np.ndarray, errors: np.ndarray, own: Side, other: Side, noise: float,
    first_column: int, columns: int,
) -> None:  # fmt: skip
    """Update one side's entries in turn, from `first_column` up to `columns`, and the errors too.

    `places` finds each entry's error, or is empty if they are in the same order.
    """
    longest = 0
    for count in rows.count:
        longest = max(longest, count)
    theirs, left = np.empty(longest), np.empty(longest)
    # The indices are unsigned, or each would be tested for counting from the end.
    for row in range(len(rows.start)):
        first, count = np.uint64(rows.start[row]), np.uint64(rows.count[row])
        for at in range(count):
            left[at] = errors[places[first + at] if len(places) else np.int64(first + at)]
        for column in range(np.uint64(first_column), np.uint64(columns)):
            if own.width[column] > 0:
                doubt = 0.0
                for at in range(count):
                    partner = np.uint32(rows.index[first + at])
                    theirs[at] = other.mean[partner, column]
                    doubt += other.variance[partner, column]
                pull, size = _dot(left, theirs, int(count)), _dot(theirs, theirs, int(count))
                precision = (size + DOUBT * doubt) / noise + 1 / own.width[column]
                old = own.mean[row, column]
                from_ratings = (pull + size * old) / noise
                from_prior = own.prior[row, column] / own.width[column]
                new = (from_ratings + from_prior) / precision
                own.mean[row, column], own.variance[row, column] = new, 1 / precision
                for at in range(count):
                    left[at] -= (new - old) * theirs[at]
        for at in range(count):
            errors[places[first + at] if len(places) else np.int64(first + at)] = left[at]


@kernel_part
def _dot(a: np.ndarray, b: np.ndarray, count: int) -> float:
    """With four sums under way at once, which is four times as fast."""
    w = x = y = z = 0.0
    at, one = np.uint64(0), np.uint64(1)
    for _ in range(np.uint64(count) // np.uint64(4)):
        w, at = w + a[at] * b[at], at + one
        x, at = x + a[at] * b[at], at + one
        y, at = y + a[at] * b[at], at + one
        z, at = z + a[at] * b[at], at + one
    for rest in range(at, np.uint64(count)):
        w += a[rest] * b[rest]
    return w + x + y + z


@kernel
def _unsure(rows: Rows, users: Side, items: Side) -> float:
    """The sum over all ratings of the variance of their fitted value."""
    total = 0.0
    for user in range(len(rows.start)):
        for item in rows.index[rows.start[user] : rows.start[user] + rows.count[user]]:
            for column in range(len(users.width)):
                ours, theirs = users.variance[user, column], items.variance[item, column]
                total += (
                    ours * (items.mean[item, column] ** 2 + theirs)
                    + users.mean[user, column] ** 2 * theirs
                )
    return total


def _learn_priors(side: Side, features: Any, groups: list[slice]) -> None:
    """Regress each group of columns on the features. What is left sizes the biases' priors."""
    for group in groups:
        told = share_told(side.variance[:, group], side.width[group])
        strayed = side.mean[:, group] - side.prior[:, group]
        pulls = features.T @ (strayed + told * side.prior[:, group])
        side.slopes[:, group] = learn_slopes(features, told.mean(axis=1), pulls)
        side.prior[:, group] = features @ side.slopes[:, group]
        if group.stop <= FACTORS:
            side.width[group] = learn_width(side.width[group].mean(), strayed, told)


def _new_side(features: Any, widths: list[float], k: int) -> Side:
    rows, inputs = features.shape
    mean, variance, prior = np.zeros((3, rows, FACTORS + k))
    slopes = np.zeros((inputs, FACTORS + k))
    return Side(mean, variance, prior, np.array(widths + [0.0] * k), slopes)


def _item_features(ratings: Ratings, common: np.ndarray) -> Any:
    """The sub-domain, the item's fame in it, the square of that, and the item's embedding."""
    fame, items = common[:, 1:2], len(ratings.domain)
    home: Any = sparse.csr_array(
        (np.ones(items), ratings.domain, np.arange(items + 1)), shape=(items, ratings.domains)
    )
    parts = [home, home * fame, fame**2 / FAME_SQUARED_SCALE, common[:, 2:]]
    features: Any = sparse.hstack([sparse.csr_array(part) for part in parts], format="csr")
    return features.toarray() if ratings.domains <= _FEW_DOMAINS else features


def fit_factors(ratings: Ratings, k: int) -> Factors:
    """`ratings.value` is standardised. With k = 0 there are only biases, and no embeddings."""
    embeddings, of_users, of_items = _embedded(ratings, EMBEDDING_SIZE if k else 0)
    of_items = _item_features(ratings, of_items)
    users = _new_side(of_users, [0, USER_WIDTH], k)
    items = _new_side(of_items, [ITEM_WIDTH, 0], k)
    users.mean[:, ITEM_BIAS] = items.mean[:, USER_BIAS] = 1
    local = None
    if ratings.domains > 1:
        homes = ratings.domain[ratings.item]
        local = DomainBiasFit(ratings.user, homes, ratings.domains, of_users, DOMAIN_WIDTH)
    by_user = ratings.by_user().rows
    by_item, order = ratings.by_item()
    same_order = order[:0]
    user_groups, item_groups = [slice(USER_BIAS, FACTORS)], [slice(ITEM_BIAS, USER_BIAS)]
    errors, noise, columns = ratings.value.copy(), NOISE, FACTORS + k
    for sweep in range(SWEEPS if k else SWEEPS_WITHOUT_FACTORS):
        if k and sweep == BIASES_FIRST:
            items.mean[:, FACTORS:] = _first_factors(ratings, errors, k)
            users.width[FACTORS:] = items.width[FACTORS:] = FACTOR_WIDTH
            for groups in (user_groups, item_groups):
                groups.append(slice(FACTORS, columns))
        if local:
            _sweep(by_user, same_order, errors, users, items, noise, 0, FACTORS)
            local.sweep(errors, noise)
        if k or not local:
            first_column = FACTORS if local else 0
            _sweep(by_user, same_order, errors, users, items, noise, first_column, columns)
        _learn_priors(users, of_users, user_groups)
        _sweep(by_item.rows, order, errors, items, users, noise, 0, columns)
        _learn_priors(items, of_items, item_groups)
        items.width[ITEM_BIAS] = max(items.width[ITEM_BIAS], LEAST_ITEM_WIDTH)
        unsure = _unsure(by_user, users, items) + (local.unsure if local else 0)
        scatter = float(errors @ errors + unsure + NOISE_COUNTS * NOISE)
        noise = scatter / (len(errors) + NOISE_COUNTS)
    biases = local.result() if local else DomainBiases.none(of_users.shape[1], ratings.domains)
    squares = np.bincount(ratings.user, errors**2, ratings.users)
    return Factors(users, items, biases, squares, embeddings, float(noise))


def _first_factors(ratings: Ratings, errors: np.ndarray, k: int) -> np.ndarray:
    """(items, k): the main directions of the errors."""
    per_item = ratings.per_item
    matrix = ratings.scaled(errors, ratings.per_user + _ERROR_PADDING, per_item + _ERROR_PADDING)
    directions = leading_directions(matrix, k, seed=1)
    sizes = np.sqrt(per_item @ directions**2 / len(errors) + 1e-12)
    return FIRST_FACTOR_SIZE * directions / sizes


def _embedded(ratings: Ratings, length: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each item, a vector that is alike for items that the same people rate.

    With it come the features of the users and of the items.
    """
    per_user, per_item = ratings.per_user, ratings.per_item
    user_sizes, item_sizes = per_user + _USER_PADDING, per_item + _ITEM_PADDING
    embeddings = np.zeros((len(per_item), 0))
    if length:
        embeddings = leading_directions(ratings.scaled(1, user_sizes, item_sizes), length, seed=0)
        embeddings /= np.sqrt(item_sizes)[:, None]
    visits = ratings.matrix(np.ones(len(ratings.value)))
    of_users = visits @ embeddings
    of_raters = visits.T @ (of_users / user_sizes[:, None])
    item_features = user_features(of_raters, np.maximum(per_item, 1))
    return embeddings, _of_users(of_users, per_user, ratings.user), item_features


def _of_users(embeddings: np.ndarray, counts: np.ndarray, raters: np.ndarray) -> np.ndarray:
    """The users' features, with nothing by which to single out the newcomers at one place.

    Otherwise the fit would take their verdict on the place for a habit of theirs.
    """
    features = user_features(embeddings * (counts >= HALF_TOLD)[:, None], counts)
    if len(raters):
        activity = features[:, 1]
        features[:, 1] = np.maximum(activity, np.quantile(activity[raters], LEAST_ACTIVE))
    return features
