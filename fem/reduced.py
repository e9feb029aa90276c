"""The reduced basis: Galerkin's method on a few solved fields instead of on all the nodes.

With the fields as the columns of V, and B their rows for the electrodes, R ≈ B inv(V'AV) B'.
A is linear in the slabs' conductivities and in 1 / z, so V'AV is a short sum of stored matrices.
A case is a row (σ0, σ1, D, T, z_1 .. z_L).
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import blas, lapack

from . import cem
from .arrays import Floats, Ints
from .mesh import Mesh
from .profile import Slabs, element_means, slab_means, slice_mesh

BATCH = 64  # cases, or slabs, whose reduced matrices are held at once
WEAKEST = 0.03  # a solve adds the error fields with at least this share of the worst one's power,
ALWAYS = 1e-3  # and all that miss this share of the resistance


@dataclass(frozen=True)
class Discretisation:
    """One mesh, ready to be solved for sigmoid profiles of one steepness."""

    network: cem.Network
    slabs: Slabs
    steepness: float

    def solve(self, case: Floats) -> cem.Solution:
        return cem.solve(self.network, self.conductivity(case), case[4:])

    def conductivity(self, case: Floats) -> Floats:
        return element_means(self.slabs, case[:4], self.steepness)


def discretise(mesh: Mesh, steepness: float) -> Discretisation:
    return Discretisation(cem.assemble(mesh), slice_mesh(mesh), steepness)


@dataclass(frozen=True)
class ReducedModel:
    """V'AV = Σ_k c_k terms[k], where c is the profile's K mode weights, then the L values 1 / z.

    edges  (Q + 1,)       m  of the slabs
    modes  (K, Q)            orthonormal rows that span the profiles' slab means
    terms  (K + L, n, n)
    ports  (n, L)            B'
    scales (n,)              the weight of each field's part of R; ones give plain Galerkin
    """

    steepness: float
    edges: Floats
    modes: Floats
    terms: Floats
    ports: Floats
    scales: Floats

    def resistances(self, cases: Floats) -> Floats:
        """R (C, L, L) ohm for cases (C, 4 + L): with V'AV = G'G and W = inv(G') B', R = W'W.

        G is triangular, so the first m rows of W give the R of the first m fields alone.
        """
        n, count = self.ports.shape
        result = np.empty((len(cases), count, count))
        for start in range(0, len(cases), BATCH):
            batch = cases[start : start + BATCH]
            weights = slab_means(batch[:, :4], self.steepness, self.edges) @ self.modes.T
            matrices = np.hstack([weights, 1 / batch[:, 4:]]) @ self.terms.reshape(-1, n * n)
            for index, matrix in enumerate(matrices.reshape(-1, n, n), start):
                g, failed = lapack.dpotrf(matrix.T, lower=1, clean=0, overwrite_a=1)
                if failed:
                    raise ValueError("the reduced system is not positive definite")
                w = blas.dtrsm(1.0, g, self.ports.T, side=1, lower=1, trans_a=1)
                result[index] = (w * self.scales) @ w.T
        return result


def galerkin_error(grid: Discretisation, basis: Floats, case: Floats) -> tuple[Floats, Floats]:
    """Solve a case directly: R (L, L), and the fields E (N + L, L) that the basis misses.

    By Galerkin orthogonality E'AE = R - R_reduced, which is also E's last L rows.
    """
    solution = grid.solve(case)
    conductances = grid.network.conductances(grid.conductivity(case), case[4:])
    matrix = _project(grid.network.edges, conductances, basis)
    weights = np.linalg.solve(matrix, basis[4 - len(case) :].T)
    return solution.resistance, solution.fields - basis @ weights


def worst_patterns(resistance: Floats, missed: Floats) -> Floats:
    """Current patterns (L, k) for which R - R_reduced, `missed`, is largest relative to R.

    They are scaled so that each error field has unit power.
    """
    # R is singular for constant currents. Adding a constant leaves the other patterns alone.
    shares, patterns = linalg.eigh(missed, resistance + np.trace(resistance) / resistance.size)
    worst = shares > np.clip(WEAKEST * shares.max(), 1e-9, ALWAYS)
    return np.asarray(patterns[:, worst] / np.sqrt(shares[worst]))


def reduce(grid: Discretisation, basis: Floats, profiles: Floats) -> ReducedModel:
    """Project the system on the basis, for profiles like the samples `profiles` (P, 4)."""
    network, n = grid.network, basis.shape[1]
    samples = slab_means(profiles, grid.steepness, grid.slabs.edges)
    samples /= samples.min(axis=1, keepdims=True)  # so that errors are relative to the lower σ
    values, vectors = np.linalg.eigh(samples.T @ samples / len(samples))
    modes = vectors[:, values > max(1e-6, 1e-15 * values[-1])].T

    def projections(weights: sparse.csc_array) -> Floats:
        """V'AV for each column of weights (M, k), which holds few edges."""
        matrices = np.empty((weights.shape[1], n, n))
        for k, (start, stop) in enumerate(pairwise(weights.indptr)):
            ends = network.edges[:, weights.indices[start:stop]]
            nodes, edges = np.unique(ends, return_inverse=True)
            matrices[k] = _project(edges.reshape(2, -1), weights.data[start:stop], basis[nodes])
        return matrices

    by_slab = (network.bulk @ grid.slabs.shares).tocsc()
    terms = np.zeros((len(modes), n, n))
    for start in range(0, by_slab.shape[1], BATCH):
        some = slice(start, start + BATCH)
        terms += np.tensordot(modes[:, some], projections(by_slab[:, some]), 1)
    terms = np.concatenate([terms, projections(network.contact.tocsc())])
    ports = basis[-network.contact.shape[1] :].T.copy()
    return ReducedModel(grid.steepness, grid.slabs.edges, modes, terms, ports, np.ones(n))


def _project(edges: Ints, conductances: Floats, basis: Floats) -> Floats:
    half = basis.T @ (cem.half_matrix(edges, conductances, len(basis)) @ basis)
    return np.asarray(half + half.T)
