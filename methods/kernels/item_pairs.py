"""Visit every pair of items that has a rater in common, for eq. 2 and 3."""

import numpy as np

from ...domains.sparse import Rows
from ..paper.formulas import COUNT, FEWEST_SHARED, PEARSON_COLUMNS, add_pearson, item_similarity
from .compiled import kernel
from .totals import sum_of


@kernel
def sum_item_similarities(
    target: Rows, source: Rows, source_items: int, same: bool
) -> tuple[float, int]:
    """The sum of sim(i,j) over the pairs where it is defined, and the number of those pairs.

    Args:
        target: the ratings of the items i, by item.
        source: the ratings of the items j, by user, each less its item's mean.
        source_items: how many items j there are.
        same: whether both are one sub-domain. As sim is symmetric, the pairs with j < i will do.
    """
    sums = np.zeros((source_items, PEARSON_COLUMNS))
    met = np.empty(source_items + 1, np.uint32)
    total, pairs = 0.0, 0
    for i in range(len(target.start)):
        if target.count[i] < FEWEST_SHARED:
            continue
        span = slice(target.start[i], target.start[i] + target.count[i])
        raters, ratings = target.index[span], target.value[span]
        mean = sum_of(ratings) / len(ratings)
        size = 0
        for own in range(len(raters)):
            user = raters[own]
            if user >= len(source.start):  # raters are sorted, so the rest are unknown there too
                break
            first = source.start[user]
            for at in range(first, first + source.count[user]):
                j = np.uint32(source.index[np.uint64(at)])
                if same and j >= i:
                    break
                met[size] = j
                size += sums[j, COUNT] == 0
                add_pearson(sums, j, ratings[own] - mean, source.value[np.uint64(at)])
        for j in met[:size]:
            similarity = item_similarity(sums, j)
            if not np.isnan(similarity):
                total += similarity
                pairs += 1
            for column in range(PEARSON_COLUMNS):
                sums[j, column] = 0
    return total, pairs
