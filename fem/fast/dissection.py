"""Nested dissection: an order of elimination that keeps the Cholesky factor sparse."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from ..arrays import Bools, Floats, Ints

LEAF = 96  # A block of fewer nodes costs more in Python than it saves in arithmetic.
MERGED = 96  # For the same reason, a separator takes in those of its halves up to this size.
BALANCE = 1.4  # This weighs equal halves against a small separator; see `_cut`.
WORTH_THINNING = 1000  # With fewer nodes, thinning a separator costs more time than it saves.
BAND = 3  # Thinning may move a separator this many edges from its plane.


def dissect(points: Floats, edges: Ints, names: Ints) -> list[Ints]:
    """Blocks of `names` in elimination order: one half, the other half, the nodes between them.

    points  (n, 3), edges (2, M) indices of points, names (n,)
    """
    if len(names) <= LEAF:
        return [names] if len(names) else []
    _, before, after = min((_cut(along, edges) for along in points.T), key=lambda cut: cut[0])
    if len(names) > WORTH_THINNING and before.any():
        before, after = thin(edges, before, after)
    blocks, separator = [], names[~before & ~after]
    for half in before, after:
        inside = (np.cumsum(half) - 1)[edges[:, half[edges[0]] & half[edges[1]]]]
        own = dissect(points[half], inside, names[half])
        if len(own) > 1 and len(own[-1]) + len(separator) <= MERGED:
            separator = np.append(own.pop(), separator)
        blocks += own
    return [*blocks, separator] if len(separator) else blocks


def _cut(along: Floats, edges: Ints) -> tuple[float, Bools, Bools]:
    """The best plane across a coordinate (n,): its cost, and the halves (n,) that it parts.

    The cost is the separator's size over the product of the halves' sizes to the power BALANCE.
    """
    n = len(along)
    rank = np.empty(n, dtype=np.intp)
    rank[np.argsort(along, kind="stable")] = np.arange(n)
    a, b = rank[edges]
    reach = np.arange(n)  # by rank: the highest rank among the node's neighbours
    np.maximum.at(reach, np.minimum(a, b), np.maximum(a, b))
    place = np.arange(n // 10, n - n // 10)  # the cut falls after this rank
    between = place + 1 - np.cumsum(np.bincount(reach, minlength=n))[place]
    cost = between / np.maximum((place + 1 - between) * (n - 1 - place), 0.5) ** BALANCE
    best = place[cost.argmin()]
    return cost.min(), reach[rank] <= best, rank > best


def thin(edges: Ints, before: Bools, after: Bools) -> tuple[Bools, Bools]:
    """The halves (n,) that the least separator in a band round the present one leaves.

    A plane cuts an unstructured mesh raggedly. By Menger's theorem, the least separator is where
    the greatest flow from one half to the other is blocked, if each node carries one unit.
    """
    band = ~before & ~after
    for _ in range(BAND):
        wider = band.copy()
        wider[edges[:, band[edges[0]] | band[edges[1]]]] = True
        if max(wider[before].mean(), wider[after].mean()) > 0.5:
            break
        band = wider
    # What is left of each half counts as one node. Flow enters node i at i, and leaves at k + i.
    m = int(band.sum())
    k, inner = m + 2, np.arange(m)
    node = np.where(band, np.cumsum(band) - 1, m + after)
    links = node[edges[:, band[edges[0]] | band[edges[1]]]]
    tails, heads = np.hstack([links, links[::-1]])
    arcs = np.array([np.append(inner, k + tails), np.append(k + inner, heads)], dtype=np.int32)
    limits = np.repeat(np.array([1, 2], dtype=np.int32), [m, len(tails)])
    capacity = sparse.csr_array((limits, tuple(arcs)), (2 * k, 2 * k))
    spare = capacity - maximum_flow(capacity, k + m, m + 1).flow
    reached = np.zeros(2 * k, dtype=bool)
    reached[breadth_first_order(spare > 0, k + m, return_predecessors=False)] = True
    return reached[k + node], ~reached[k + node] & ~reached[node]
