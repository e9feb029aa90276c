"""Static condensation: eliminate the liquid's nodes, block by block, down to the electrodes.

This is Cholesky's method in its multifrontal form, in nested-dissection order. It does the job
of `scipy.sparse.linalg.splu`, the tests' oracle, several times faster on these meshes, because
all its arithmetic is on dense blocks.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, lapack

from ..arrays import Floats, Ints
from .dissection import dissect

STRIP = 128  # rows of a Schur complement that are added at once, so that they stay in the cache

Factors = list[tuple[Floats, Floats]]


@dataclass(frozen=True)
class Front:
    """A dense matrix on the unknowns `inner`, which it eliminates, followed by `outer`.

    It sums the edges `entries`, which go to the flat positions `slots` of its lower
    triangle, and the Schur complements of its `children`: (front, positions of its `outer`).
    """

    inner: Ints
    outer: Ints
    entries: Ints
    slots: Ints
    children: list[tuple[int, Ints]]


def plan(points: Floats, edges: Ints, kept: int) -> list[Front]:
    """The fronts for the matrix of a resistor network with these `edges` (2, M).

    The unknowns are the N `points`, then `kept` more, which make up the last front.
    """
    count = len(points) + kept
    blocks = dissect(points, edges[:, edges.max(axis=0) < len(points)], np.arange(len(points)))
    blocks.append(np.arange(len(points), count))
    order = np.concatenate(blocks)
    stops = np.cumsum([len(block) for block in blocks])
    pairs = np.argsort(order)[edges]
    column, row = pairs.min(axis=0), pairs.max(axis=0)  # in elimination order
    by_column = np.argsort(column, kind="stable")
    entries_by_block = np.split(by_column, np.searchsorted(column[by_column], stops[:-1]))

    fronts: list[Front] = []
    waiting: list[list[tuple[int, Ints]]] = [[] for _ in blocks]
    for block, stop, entries, children in zip(
        blocks, stops, entries_by_block, waiting, strict=True
    ):
        own = np.arange(stop - len(block), stop)
        unknowns = np.unique(np.concatenate([own, row[entries], *(outer for _, outer in children)]))
        i, j = np.searchsorted(unknowns, [row[entries], column[entries]])
        placed = [(child, np.searchsorted(unknowns, outer)) for child, outer in children]
        outer = unknowns[len(block) :]
        if len(outer):
            waiting[np.searchsorted(stops, outer[0], side="right")].append((len(fronts), outer))
        fronts.append(Front(block, order[outer], entries, i * len(unknowns) + j, placed))
    return fronts


def condense(fronts: list[Front], conductances: Floats, keep: bool) -> tuple[Floats, Factors]:
    """The Schur complement (L, L) S on the kept unknowns and, if `keep`, each front's (G, W).

    A front [[A, B], [B', C]] has A = G'G and W = inv(G') B, and passes C - W'W on. Each is again
    a network's matrix, so its diagonal is set to make its rows sum to zero: round-off then leaks
    no current. The arithmetic has the precision of `conductances` (M,) S.
    """
    potrf = lapack.get_lapack_funcs("potrf", [conductances])
    symv, trsm, syrk = blas.get_blas_funcs(["symv", "trsm", "syrk"], [conductances])
    passed: dict[int, Floats] = {}
    factors = []
    for index, front in enumerate(fronts):
        n, size = len(front.inner), len(front.inner) + len(front.outer)
        lower = np.zeros(size * size, conductances.dtype)
        lower[front.slots] = -conductances[front.entries]
        for child, at in front.children:
            _add_triangle(lower, size * at, at, passed.pop(child).T)
        upper = lower.reshape(size, size).T  # LAPACK reads it by columns, with no copy
        lower[:: size + 1] = 0
        lower[:: size + 1] = symv(-1.0, upper, np.ones(size, lower.dtype))
        if index < len(fronts) - 1:
            g, failed = potrf(upper[:n, :n])
            if failed or not len(front.outer):
                raise ValueError("the system is singular: check the mesh and the conductivities")
            w = trsm(1.0, g, upper[:n, n:], trans_a=1)
            passed[index] = syrk(-1.0, w, 1.0, upper[n:, n:], trans=1)
            if keep:
                factors.append((g, w))
    return (np.triu(upper) + np.triu(upper, 1).T).astype(float), factors


def _add_triangle(flat: Floats, rows: Ints, columns: Ints, block: Floats) -> None:
    """flat[rows[i] + columns[j]] += block[i, j], for all j <= i and a few j beyond."""
    for start in range(0, len(rows), STRIP):
        stop = start + STRIP
        places = rows[start:stop, None] + columns[:stop]
        np.add.at(flat, places.ravel(), block[start:stop, :stop].ravel())


def extend(fronts: list[Front], factors: Factors, kept: Floats) -> Floats:
    """All unknowns (N + L, P) from the kept ones (L, P): x_inner = -inv(G) W x_outer."""
    trsm = blas.get_blas_funcs("trsm", factors[0])
    solution = np.empty((fronts[-1].inner[-1] + 1, kept.shape[1]), trsm.dtype)
    solution[fronts[-1].inner] = kept
    for front, (g, w) in zip(fronts[-2::-1], factors[::-1], strict=True):
        load = w @ solution.take(front.outer, axis=0)
        solution[front.inner] = trsm(-1.0, g, load.T, side=1, trans_a=1, overwrite_b=1).T
    return solution.astype(float, copy=False)
