"""The reduced basis: Galerkin's method on a few solved fields instead of on all the nodes.

With the fields as the columns of V, and B their rows for the electrodes, R ≈ B inv(V'AV) B'.
A is linear in the slabs' conductivities and in 1 / z, so V'AV is a short sum of stored matrices.
A case is a row (σ0, σ1, D, T, z_1 .. z_L).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import blas, lapack

from . import cem
from .arrays import Floats, Ints
from .mesh import Mesh
from .profile import Slabs, element_means, slab_means, slice_mesh

BATCH = 64  # cases, or slabs, whose reduced matrices are held at once
FAINTEST = 4e-3  # a mode's typical size, as a norm over all slabs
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

    @cached_property
    def parts(self) -> list[tuple[Ints, sparse.csr_array]]:
        """The unknowns and `half_matrix` of σ = 1 in each slab, then of each z = 1."""
        network, parts = self.network, []
        weights = sparse.hstack([network.bulk @ self.slabs.shares, network.contact]).tocsc()
        for start, stop in pairwise(weights.indptr):
            ends = network.edges[:, weights.indices[start:stop]]
            nodes, edges = np.unique(ends, return_inverse=True)
            half = cem.half_matrix(edges.reshape(2, -1), weights.data[start:stop], len(nodes))
            parts.append((nodes, half))
        return parts


def discretise(mesh: Mesh, steepness: float) -> Discretisation:
    return Discretisation(cem.assemble(mesh), slice_mesh(mesh), steepness)


@dataclass(frozen=True)
class ReducedModel:
    """V'AV = Σ_k c_k terms[k], where c is the profile's K mode weights, then the L values 1 / z.

    edges  (Q + 1,)       m  of the slabs
    modes  (K, Q)            orthonormal rows that span the profiles' slab means
    terms  (K + L, n (n + 1) / 2)  each one's upper triangle, row after row
    ports  (n, L)            B'
    scales (n,)              the weight of each field's part of R; ones give plain Galerkin
    """

    steepness: float
    edges: Floats
    modes: Floats
    terms: Floats
    ports: Floats
    scales: Floats

    def leading(self, size: int) -> "ReducedModel":
        """The model of the first `size` fields."""
        terms = self.terms[:, np.triu_indices(len(self.ports))[1] < size]
        return replace(self, terms=terms, ports=self.ports[:size], scales=self.scales[:size])

    def factors(self, cases: Floats) -> Iterator[Floats]:
        """W (L, n) for each case (C, 4 + L): with V'AV = G G' and W = B inv(G'), R = W W'.

        G is triangular, so the first m columns of W give the R of the first m fields alone.
        """
        for start in range(0, len(cases), BATCH):
            batch = cases[start : start + BATCH]
            weights = slab_means(batch[:, :4], self.steepness, self.edges) @ self.modes.T
            for matrix in np.hstack([weights, 1 / batch[:, 4:]]) @ self.terms:
                unpacked = lapack.dtpttr(len(self.ports), matrix, uplo="L")[0]
                g, failed = lapack.dpotrf(unpacked, lower=1, clean=0, overwrite_a=1)
                if failed:
                    raise ValueError("the reduced system is not positive definite")
                yield blas.dtrsm(1.0, g, self.ports.T, side=1, lower=1, trans_a=1)

    def resistances(self, cases: Floats) -> Floats:
        """R (C, L, L) ohm for cases (C, 4 + L)."""
        return np.array([(w * self.scales) @ w.T for w in self.factors(cases)])


def galerkin(grid: Discretisation, basis: Floats, case: Floats) -> Floats:
    """inv(V'AV) B' (n, L), for which V times it is nearest in power to the case's fields."""
    conductances = grid.network.conductances(grid.conductivity(case), case[4:])
    matrix = _project(cem.half_matrix(grid.network.edges, conductances, len(basis)), basis)
    return np.asarray(np.linalg.solve(matrix, basis[4 - len(case) :].T))


def worst_patterns(resistance: Floats, missed: Floats) -> Floats:
    """Current patterns (L, k) for which R - R_reduced, `missed`, is largest relative to R.

    By Galerkin orthogonality, `missed` is also E'AE for the error fields E. The patterns are
    scaled so that each error field has unit power.
    """
    # R is singular for constant currents. Adding a constant leaves the other patterns alone.
    shares, patterns = linalg.eigh(missed, resistance + np.trace(resistance) / resistance.size)
    worst = shares > np.clip(WEAKEST * shares.max(), 1e-9, ALWAYS)
    return np.asarray(patterns[:, worst] / np.sqrt(shares[worst]))


def profile_modes(grid: Discretisation, profiles: Floats) -> Floats:
    """Orthonormal rows (K, Q) that span the slab means of profiles like these (P, 4)."""
    samples = slab_means(profiles, grid.steepness, grid.slabs.edges)
    samples /= samples.min(axis=1, keepdims=True)  # so that errors are relative to the lower σ
    _, sizes, modes = np.linalg.svd(np.linalg.qr(samples, mode="r"), full_matrices=False)
    return np.asarray(modes[sizes > FAINTEST * np.sqrt(len(samples))])


def reduce(grid: Discretisation, basis: Floats, modes: Floats) -> ReducedModel:
    """Project the system on the basis (N + L, n), for each of the profile's modes and each z."""
    n, count = basis.shape[1], grid.network.contact.shape[1]
    triangle = np.tri(n, dtype=bool).T

    def projections(parts: list[tuple[Ints, sparse.csr_array]]) -> Floats:
        return np.array([_project(half, basis[nodes])[triangle] for nodes, half in parts])

    slabs, contacts = grid.parts[:-count], grid.parts[-count:]
    terms = np.zeros((len(modes), triangle.sum()))
    for start in range(0, len(slabs), BATCH):
        terms += modes[:, start : start + BATCH] @ projections(slabs[start : start + BATCH])
    terms, ports = np.vstack([terms, projections(contacts)]), basis[-count:].T.copy()
    return ReducedModel(grid.steepness, grid.slabs.edges, modes, terms, ports, np.ones(n))


def _project(half: sparse.csr_array, basis: Floats) -> Floats:
    """V'AV for A = half + half'."""
    product = basis.T @ (half @ basis)
    return np.asarray(product + product.T)
