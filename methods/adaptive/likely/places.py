"""What the catalogue says about which places are alike: their positions and their tags."""

from functools import cached_property

import numpy as np
import scipy  # which loads `spatial` only when it is used
from scipy import sparse

from ....domains.earth import EARTH_RADIUS_KM, points_at
from ....domains.sparse import Packed
from .sums import row_sum

NEIGHBOURS = 48
"""How many places count as the surroundings of a place, in a city centre or in the country."""
DISTRICT_KM = 4.0
"""Over a whole catalogue, distances are taken between cubes with sides of this length."""
_CUBES = int(EARTH_RADIUS_KM / DISTRICT_KM) + 1


class Places:
    """A sub-domain's catalogue. It holds no visits, so keep it until the catalogue changes.

    Args:
        latitude: For every item, in radians, or NaN.
        longitude: Likewise.
        tags: For each item, the numbers of its tags. It may have fewer rows than there are items.
    """

    def __init__(self, latitude: np.ndarray, longitude: np.ndarray, tags: Packed) -> None:
        self.size = len(latitude)
        self._points = np.ascontiguousarray(points_at(latitude, longitude).T)
        self.located: np.ndarray = np.isfinite(latitude) & np.isfinite(longitude)
        self._neighbours = np.zeros((self.located.any() * self.size, NEIGHBOURS), np.int32)
        self._closeness = np.zeros(self._neighbours.shape, np.float32)
        self._looked_up = ~self.located

        cubes = np.floor(self._points[self.located] / DISTRICT_KM).astype(np.int64)
        keys = np.ravel_multi_index(tuple((cubes + _CUBES).T), (2 * _CUBES + 1,) * 3)
        _, samples, districts = np.unique(keys, return_index=True, return_inverse=True)
        self._centres = DISTRICT_KM * cubes[samples]
        self._district = np.full(self.size, len(samples))
        self._district[self.located] = districts

        self._tag_count = int(tags.index.max(initial=-1)) + 1
        carriers = np.bincount(tags.index, minlength=self._tag_count)
        rarity = np.log((self.size + 1) / (carriers + 1))[tags.index]
        length = np.sqrt(np.bincount(tags.owner, rarity**2))[tags.owner]
        values = np.divide(rarity, length, out=np.zeros(len(rarity)), where=length > 0)
        vectors = sparse.csr_array((values, (tags.owner, tags.index)), (self.size, self._tag_count))
        self.tags, self._carriers = packed(vectors), packed(vectors.T.tocsr())

    @cached_property
    def _tree(self) -> scipy.spatial.KDTree:
        return scipy.spatial.KDTree(self._points[self.located])

    def _look_up(self, items: np.ndarray) -> None:
        """Neighbours are found on first use, so that a change to the catalogue costs little."""
        km, found = self._tree.query(self._points[items], NEIGHBOURS)
        km = np.round(km, 6)
        # Places at one distance share a rank. Those at the last distance may be only some of
        # their kind, picked by the order of the input, so they count for nothing.
        rank = (km[:, :, None] >= km[:, None, :]).sum(axis=2)
        self._closeness[items] = 1 / rank - 1 / NEIGHBOURS
        self._neighbours[items] = np.append(np.flatnonzero(self.located), 0)[found]
        self._looked_up[items] = True

    def around(self, items: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For every place, how high it stands among the nearest neighbours of these items."""
        if not self.located[items].any():
            return np.zeros(self.size)
        if not self._looked_up[items].all():
            self._look_up(items[~self._looked_up[items]])
        closeness = weights[:, None] * self._closeness[items]
        return np.bincount(self._neighbours[items].ravel(), closeness.ravel(), self.size)

    def district_closeness(self, items: np.ndarray) -> np.ndarray:
        """For every place, the log of these items' density in its district, above the lowest."""
        districts, counts = np.unique(
            self._district[items[self.located[items]]], return_counts=True
        )
        squares = _squared_distances(self._centres[districts], self._centres)
        density = np.log(counts @ (1 / (squares + DISTRICT_KM**2))) / 2
        return np.append(density - density.min(), 0)[self._district]

    def squared_km(self, items: np.ndarray, others: np.ndarray) -> np.ndarray:
        """(items, others): along the straight line, or NaN where a position is unknown."""
        return _squared_distances(self._points[items], self._points[others])

    def tagged_like(self, items: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For every place, the weighted sum of its tags' cosines with these items' tags."""
        taste = row_sum(self.tags.rows, items, weights, self._tag_count)
        shared = np.flatnonzero(taste)
        return row_sum(self._carriers.rows, shared, taste[shared], self.size)


def packed(matrix: sparse.csr_array) -> Packed:
    """With the one pair of types that `row_sum` is compiled for."""
    index, value = matrix.indices.astype(np.int32), matrix.data.astype(np.float32)
    return Packed.of(np.diff(matrix.indptr), index, value)


def _squared_distances(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    return scipy.spatial.distance.cdist(points, others, "sqeuclidean")
