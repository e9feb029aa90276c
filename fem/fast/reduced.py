"""The reduced basis: Galerkin's method on a few solved fields instead of on all the nodes.

With the fields as the columns of V, and B their rows for the electrodes, R ≈ B inv(V'AV) B'.
A is linear in the slabs' conductivities and in 1 / z, so V'AV is a short sum of stored matrices.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import blas, lapack

from .. import cem
from ..arrays import Floats, Ints
from ..cases import split
from ..mesh import Mesh
from ..profile import Slabs, element_means, slab_means, slice_mesh

BATCH = 64  # The reduced matrices of this many cases, or slabs, fit in the cache together.
# A mode of the profile is dropped if it typically changes the slabs' σ by a smaller relative norm.
FAINTEST = 4e-3
# A solved case has L error fields, the parts of its fields that the basis misses. One joins the
# basis if it has at least the first share of the largest one's power, or accounts for more than
# the second share of R. The others would lengthen the basis and hardly improve it.
WEAKEST, ALWAYS = 0.03, 1e-3
ONE_PASS = 1e-7  # Gram-Schmidt that leaves this share of the fields' power loses few digits.
SINGLE_FROM = 25_000  # A mesh with fewer unknowns gains little from single precision.
SINGLE_ERROR = 2e-3  # If single precision errs by a larger share of R, double precision takes over.


@dataclass(frozen=True)
class Discretisation:
    """One mesh, ready to be solved for sigmoid profiles of one steepness."""

    network: cem.ResistorNetwork
    slabs: Slabs
    steepness: float

    @property
    def electrodes(self) -> int:
        return int(self.network.contact.shape[1])

    def materials(self, case: Floats) -> tuple[Floats, Floats]:
        """The case's σ (E,) S/m in each element, and its z (L,) ohm m²."""
        profile, impedance = split(case, self.electrodes)
        return element_means(self.slabs, profile, self.steepness), impedance

    def solve(self, case: Floats, precision: type = np.float64) -> cem.Solution:
        return cem.solve(self.network, *self.materials(case), precision)

    def resistance(self, case: Floats) -> Floats:
        return cem.resistance(self.network, *self.materials(case))

    def power(self, case: Floats, fields: Floats) -> Floats:
        """V'AV (n, n) for any fields V (N + L, n).

        A constant added to a field changes no power. Each is made zero where σ is great, since
        the round-off of a high potential there would swamp the power in an insulating layer.
        """
        conductances = self.network.conductances(*self.materials(case))
        matrix = cem.half_matrix(self.network.edges, conductances, len(fields))
        fields = fields - fields[matrix.diagonal()[: -self.electrodes].argmax()]
        half = fields.T @ (matrix @ fields)
        return np.asarray(half + half.T)

    def inner_product(self, case: Floats) -> sparse.csr_array:
        """The matrix A (N + L, N + L) S in which a basis for cases like this is orthonormal.

        Its σ is the geometric mean of the case's and of the uniform tank of the case's greatest σ.
        Either alone would leave V'AV too ill-conditioned for the other, at a contrast of 1e9.
        """
        sigma, impedance = self.materials(case)
        conductances = self.network.conductances(np.sqrt(sigma * sigma.max()), impedance)
        half = cem.half_matrix(self.network.edges, conductances, self.network.unknowns)
        return half + half.T

    @cached_property
    def parts(self) -> list[tuple[Ints, sparse.csr_array]]:
        """The unknowns and the matrix A of σ = 1 in each slab, then of each z = 1."""
        network, parts = self.network, []
        weights = sparse.hstack([network.bulk @ self.slabs.shares, network.contact]).tocsc()
        for start, stop in pairwise(weights.indptr):
            ends = network.edges[:, weights.indices[start:stop]]
            nodes, edges = np.unique(ends, return_inverse=True)
            half = cem.half_matrix(edges.reshape(2, -1), weights.data[start:stop], len(nodes))
            parts.append((nodes, half + half.T))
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

    A case is solved in the precision of the `terms`.
    """

    steepness: float
    edges: Floats
    modes: Floats
    terms: Floats
    ports: Floats
    scales: Floats

    def leading(self, size: int) -> ReducedModel:
        """The model of the first `size` fields."""
        terms = self.terms[:, np.triu_indices(len(self.ports))[1] < size]
        return replace(self, terms=terms, ports=self.ports[:size], scales=self.scales[:size])

    def factors(self, cases: Floats) -> Iterator[Floats]:
        """W (L, n) for each case (C, P + L): with V'AV = G G' and W = B inv(G'), R = W W'.

        G is triangular, so the first m columns of W give the R of the first m fields alone.
        """
        ports = self.ports.astype(self.terms.dtype)
        tpttr, potrf = lapack.get_lapack_funcs(["tpttr", "potrf"], [ports])
        trsm = blas.get_blas_funcs("trsm", [ports])
        for start in range(0, len(cases), BATCH):
            profiles, impedances = split(cases[start : start + BATCH], ports.shape[1])
            weights = slab_means(profiles, self.steepness, self.edges) @ self.modes.T
            for matrix in np.hstack([weights, 1 / impedances], dtype=ports.dtype) @ self.terms:
                unpacked = tpttr(len(ports), matrix, uplo="L")[0]
                g, failed = potrf(unpacked, lower=1, clean=0, overwrite_a=1)
                if failed:
                    raise ValueError("the reduced system is not positive definite")
                yield trsm(1.0, g, ports.T, side=1, lower=1, trans_a=1).astype(float, copy=False)

    def resistances(self, cases: Floats) -> Floats:
        """R (C, L, L) ohm for cases (C, P + L)."""
        return np.array([(w * self.scales) @ w.T for w in self.factors(cases)])


def galerkin(grid: Discretisation, basis: Floats, case: Floats) -> Floats:
    """inv(V'AV) B' (n, L), for which V times it is nearest in power to the case's fields."""
    return np.asarray(np.linalg.solve(grid.power(case, basis), basis[-grid.electrodes :].T))


def orthonormal(fields: Floats, basis: Floats, matrix: sparse.csr_array) -> Floats:
    """Gram-Schmidt: the columns (N + L, k) by which the fields extend a basis with V'AV = I.

    If the fields nearly lie in the basis, a second pass removes the round-off of the first.
    """
    weights = basis.T @ (matrix @ fields)
    fields = fields - basis @ weights
    gram = fields.T @ (matrix @ fields)
    power = gram.trace() + (weights**2).sum()
    if (np.linalg.eigvalsh(gram) < ONE_PASS * power).any():
        fields = np.linalg.qr(fields).Q
        fields = fields - basis @ (basis.T @ (matrix @ fields))
        gram = fields.T @ (matrix @ fields)
    return np.asarray(fields @ np.linalg.inv(np.linalg.cholesky(gram)).T)


def snapshot_fields(grid: Discretisation, case: Floats) -> Floats:
    """The case's fields (N + L, L) ohm, exact enough for a basis. The last L rows are R.

    A large mesh is solved in single precision. Galerkin's method on those fields, in double
    precision, leaves an error of second order in R, and its correction measures the first order.
    """
    if grid.network.unknowns >= SINGLE_FROM:
        with suppress(ValueError):  # single precision can find a sound system singular
            rough = grid.solve(case, np.float32).fields
            before = rough[-grid.electrodes :].copy()
            rough = rough[:, :-1].copy()  # The fields sum to zero, so the last adds nothing.
            fields: Floats = rough @ galerkin(grid, rough, case)
            after = fields[-grid.electrodes :]
            if np.abs(_shares(after, after - before)[0]).max() < SINGLE_ERROR:
                return fields
    return grid.solve(case).fields


def _shares(resistance: Floats, part: Floats) -> tuple[Floats, Floats]:
    """The shares s (L,) and current patterns p (L, L) with part p = s R p, and p'Rp = 1."""
    # R is singular for constant currents. Adding a constant leaves the other patterns alone.
    shares, patterns = linalg.eigh(part, resistance + np.trace(resistance) / resistance.size)
    return shares, patterns


def worst_patterns(resistance: Floats, missed: Floats) -> Floats:
    """Current patterns (L, k) for which R - R_reduced, `missed`, is largest relative to R.

    By Galerkin orthogonality, `missed` is also E'AE for the error fields E. The patterns are
    scaled so that each error field has unit power.
    """
    shares, patterns = _shares(resistance, missed)
    worst = shares > np.clip(WEAKEST * shares.max(), 1e-9, ALWAYS)
    return np.asarray(patterns[:, worst] / np.sqrt(shares[worst]))


def profile_modes(grid: Discretisation, profiles: Floats) -> Floats:
    """Orthonormal rows (K, Q) that span the slab means of profiles like these (C, P)."""
    samples = slab_means(profiles, grid.steepness, grid.slabs.edges)
    samples /= samples.min(axis=1, keepdims=True)  # so that errors are relative to the lower σ
    _, sizes, modes = np.linalg.svd(np.linalg.qr(samples, mode="r"), full_matrices=False)
    return np.asarray(modes[sizes > FAINTEST * np.sqrt(len(samples))])


def reduce(
    grid: Discretisation, basis: Floats, modes: Floats, begun: ReducedModel | None = None
) -> ReducedModel:
    """Project the system on the basis (N + L, n), for each of the profile's modes and each z.

    `begun` is the model of the basis's first fields, whose terms are then not computed again.
    """
    n, count = basis.shape[1], grid.electrodes
    known = len(begun.ports) if begun else 0
    triangle, new = np.tri(n, dtype=bool).T[:, known:], np.triu_indices(n)[1] >= known

    def projections(parts: list[tuple[Ints, sparse.csr_array]]) -> Floats:
        return np.array([
            (fields.T @ (matrix @ fields[:, known:]))[triangle]
            for nodes, matrix in parts
            for fields in [basis.take(nodes, axis=0) - basis[nodes[0]]]  # shifted as in `power`
        ])  # fmt: skip

    slabs, contacts = grid.parts[:-count], grid.parts[-count:]
    bulk = sum(
        modes[:, start : start + BATCH] @ projections(slabs[start : start + BATCH])
        for start in range(0, len(slabs), BATCH)
    )
    terms = np.empty((len(modes) + count, len(new)))
    terms[:, new] = np.vstack([bulk, projections(contacts)])
    if begun:
        terms[:, ~new] = begun.terms
    ports = basis[-count:].T.copy()
    return ReducedModel(grid.steepness, grid.slabs.edges, modes, terms, ports, np.ones(n))
