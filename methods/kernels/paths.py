"""Walk from one user's web of trust to the webs and foes of its members."""

import numpy as np

from ...domains.sparse import Rows
from .compiled import kernel, kernel_part


def two_hops(web: np.ndarray, webs: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For every path a → b → c: b's position in `web`, c, and b's trust in c. All are (paths,)."""
    first, at = webs.entries(web)
    return first, webs.index[at], webs.value[at]


@kernel_part
def _entries_of(users: np.ndarray, graph: Rows) -> int:
    total = 0
    for user in users:
        if 0 <= user < len(graph.start):
            total += int(graph.count[user])
    return total


@kernel
def best_paths(
    user: int,
    web: np.ndarray,
    trust: np.ndarray,
    webs: Rows,
    distrusted: np.ndarray,
    size: int,
    depth: int,
    floor: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Everyone below `size` whom a path of 2 to `depth` hops reaches with a product of `floor`.

    A path starts in `web`, with its `trust`, and passes through none of the `distrusted`.

    Returns:
        The users (n,), their best products (n,), and the users on each one's path (n, depth − 1),
        padded with -1.
    """
    blocked = np.zeros(size, np.bool_)
    for other in distrusted:
        if 0 <= other < size:
            blocked[other] = True
    room = min(size, _entries_of(web, webs) if depth == 2 else len(webs.index))
    users, values = np.empty(room, np.int32), np.empty(room)
    via = np.empty((room, depth - 1), np.int32)
    row_of = np.zeros(size, np.int32)  # counted from 1
    count = 0
    # The paths so far, which each round makes one hop longer.
    ends, products = web.copy(), trust.copy()
    paths = np.empty((len(web), depth - 1), np.int32)
    for hop in range(depth - 1):
        for path in range(len(ends)):
            end = ends[path]
            if not 0 <= end < len(webs.start) or blocked[end] or end == user:
                continue
            for at in range(webs.start[end], webs.start[end] + webs.count[end]):
                other = webs.index[at]
                if other >= size:  # trusted, but with no rating here
                    continue
                product = products[path] * webs.value[at]
                row = row_of[other] - 1
                if product < floor or (row >= 0 and product <= values[row]):
                    continue
                if row < 0:
                    row = count
                    users[row] = other
                    count += 1
                    row_of[other] = count
                values[row] = product
                for step in range(depth - 1):
                    via[row, step] = paths[path, step] if step < hop else -1
                via[row, hop] = end
        ends, products, paths = users[:count].copy(), values[:count].copy(), via[:count].copy()
    return users[:count], values[:count], via[:count]


@kernel
def foes_of(
    friends: np.ndarray, foes: Rows, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each foe of the friends once, if below `size`.

    Returns:
        The foes (n,), the strength of the distrust (n,), and the first friend who has it (n, 1).
    """
    room = min(size, _entries_of(friends, foes))
    users, values = np.empty(room, np.int32), np.empty(room)
    via = np.empty((room, 1), np.int32)
    seen = np.zeros(size, np.bool_)
    count = 0
    for friend in friends:
        if not 0 <= friend < len(foes.start):
            continue
        for at in range(foes.start[friend], foes.start[friend] + foes.count[friend]):
            foe = foes.index[at]
            if foe < size and not seen[foe]:
                seen[foe] = True
                users[count] = foe
                values[count] = foes.value[at]
                via[count, 0] = friend
                count += 1
    return users[:count], values[:count], via[:count]
