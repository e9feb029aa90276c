"""Static condensation: eliminate the liquid's nodes, block by block, down to the electrodes.

This is Cholesky's method in its multifrontal form, in nested-dissection order. It does the job
of `scipy.sparse.linalg.splu`, the tests' oracle, several times faster on these meshes, because
all its arithmetic is on dense blocks.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from .arrays import Floats, Ints

LEAF = 96  # nodes; a smaller block costs more in Python than it saves in arithmetic


@dataclass(frozen=True)
class Front:
    """A dense matrix on the unknowns `inner`, which it eliminates, followed by `outer`.

    It sums the sparse matrix's `entries`, which go to the flat positions `slots` of its lower
    triangle, and the Schur complements of its `children`: (front, positions of its `outer`).
    """

    inner: Ints
    outer: Ints
    entries: Ints
    slots: Ints
    children: list[tuple[int, Ints]]


def dissect(points: Floats, edges: Ints, names: Ints) -> list[Ints]:
    """Blocks of `names` in elimination order: one half, the other half, the nodes between them.

    Of all cuts across x, y or z, take the least separator for the product of the halves' sizes.

    points  (n, 3), edges (2, M) indices of points, names (n,)
    """
    n = len(names)
    if n <= LEAF:
        return [names] if n else []
    cuts = []
    place = np.arange(n // 10, n - n // 10)  # the cut falls after this rank
    for axis in range(3):
        rank = np.argsort(np.argsort(points[:, axis], kind="stable"))
        reach = np.arange(n)  # by rank: the highest rank among the node's neighbours
        np.maximum.at(reach, rank[edges].min(axis=0), rank[edges].max(axis=0))
        between = place + 1 - np.cumsum(np.bincount(reach, minlength=n))[place]
        cost = between / np.maximum((place + 1 - between) * (n - 1 - place), 0.5)
        best = place[cost.argmin()]
        cuts.append((cost.min(), reach[rank] <= best, rank > best))
    _, before, after = min(cuts, key=lambda cut: cut[0])
    blocks = []
    for half in before, after:
        inside = (np.cumsum(half) - 1)[edges[:, half[edges].all(axis=0)]]
        blocks += dissect(points[half], inside, names[half])
    separator = names[~before & ~after]
    return [*blocks, separator] if len(separator) else blocks


def plan(points: Floats, edges: Ints, kept: int) -> list[Front]:
    """The fronts for a symmetric matrix whose entries are those of `edges`, then its diagonal.

    The unknowns are the N `points`, then `kept` more, which make up the last front.
    """
    count = len(points) + kept
    blocks = dissect(points, edges[:, edges.max(axis=0) < len(points)], np.arange(len(points)))
    blocks.append(np.arange(len(points), count))
    order = np.concatenate(blocks)
    stops = np.cumsum([len(block) for block in blocks])
    pairs = np.argsort(order)[np.hstack([edges, np.tile(np.arange(count), (2, 1))])]
    column, row = pairs.min(axis=0), pairs.max(axis=0)  # in elimination order
    by_column = np.argsort(column, kind="stable")
    entries_by_block = np.split(by_column, np.searchsorted(column[by_column], stops[:-1]))

    fronts: list[Front] = []
    waiting: list[list[tuple[int, Ints]]] = [[] for _ in blocks]
    for block, entries, children in zip(blocks, entries_by_block, waiting, strict=True):
        unknowns = np.unique(np.concatenate([row[entries], *(outer for _, outer in children)]))
        i, j = np.searchsorted(unknowns, [row[entries], column[entries]])
        placed = [(child, np.searchsorted(unknowns, outer)) for child, outer in children]
        outer = unknowns[len(block) :]
        if len(outer):
            waiting[np.searchsorted(stops, outer[0], side="right")].append((len(fronts), outer))
        fronts.append(Front(block, order[outer], entries, i * len(unknowns) + j, placed))
    return fronts


def condense(fronts: list[Front], values: Floats) -> tuple[Floats, list[tuple[Floats, Floats]]]:
    """The Schur complement on the kept unknowns, and each front's factors (G, W).

    A front [[A, B], [B', C]] has A = G'G and W = inv(G') B, and passes C - W'W on.
    """
    passed: dict[int, Floats] = {}
    factors = []
    for index, front in enumerate(fronts):
        n, size = len(front.inner), len(front.inner) + len(front.outer)
        lower = np.zeros(size * size)
        lower[front.slots] = values[front.entries]
        for child, at in front.children:
            np.add.at(lower, (at[:, None] * size + at).ravel(), passed.pop(child).ravel("F"))
        upper = lower.reshape(size, size).T  # LAPACK reads it by columns, with no copy
        if index < len(fronts) - 1:
            g, failed = lapack.dpotrf(upper[:n, :n])
            if failed or not len(front.outer):
                raise ValueError("the system is singular: check the mesh and the conductivities")
            w = blas.dtrsm(1.0, g, upper[:n, n:], trans_a=1)
            passed[index] = blas.dsyrk(-1.0, w, 1.0, upper[n:, n:], trans=1)
            factors.append((g, w))
    return np.triu(upper) + np.triu(upper, 1).T, factors


def extend(fronts: list[Front], factors: list[tuple[Floats, Floats]], kept: Floats) -> Floats:
    """All unknowns (N + L, P) from the kept ones (L, P): x_inner = -inv(G) W x_outer."""
    solution = np.empty((fronts[-1].inner[-1] + 1, kept.shape[1]))
    solution[fronts[-1].inner] = kept
    for front, (g, w) in zip(fronts[-2::-1], factors[::-1], strict=True):
        solution[front.inner] = blas.dtrsm(-1.0, g, w @ solution[front.outer])
    return solution
