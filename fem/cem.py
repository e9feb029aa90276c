"""The complete electrode model of `direct`, arranged so that many cases are solved quickly.

The unknowns are x = (u, U): the potentials of the N nodes, then of the L electrodes. They solve
A x = (0, I). Every element matrix is symmetric with zero row sums, so A is the matrix of a
resistor network: x'Ax = Σ g (x_i - x_j)² over its edges, with g = -A_ij linear in σ and 1 / z.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from .arrays import Floats, Ints
from .elements import bulk_stiffness, contact_matrix
from .fast.condense import Factors, Front, condense, extend, plan
from .mesh import Mesh

CHUNK = 20_000  # The matrices of this many elements are held at once, which bounds the memory.


@dataclass(frozen=True)
class ResistorNetwork:
    """All of the system that depends on the mesh alone: g = bulk σ + contact (1 / z).

    edges    (2, M)         the two unknowns of each edge
    bulk     (M, E) sparse  m
    contact  (M, L) sparse  m²
    fronts   the order of elimination
    """

    edges: Ints
    bulk: sparse.csr_array
    contact: sparse.csr_array
    fronts: list[Front]

    @property
    def unknowns(self) -> int:
        return int(self.edges.max()) + 1

    def conductances(self, conductivity: Floats, impedance: Floats) -> Floats:
        """g (M,) S, from σ (E,) S/m and z (L,) ohm m²."""
        if not all(np.all((x > 0) & (x < np.inf)) for x in (conductivity, impedance)):
            raise ValueError("conductivities and contact impedances must be positive and finite")
        return np.asarray(self.bulk @ conductivity + self.contact @ (1 / impedance))


@dataclass(frozen=True)
class Solution:
    """The answer to all zero-sum currents I (L,) A: U = R I, with `resistance` R (L, L) ohm."""

    resistance: Floats
    fronts: list[Front]
    factors: Factors

    @cached_property
    def fields(self) -> Floats:
        """(N + L, L) ohm: fields @ I gives the nodes' potentials, then the electrodes'."""
        return extend(self.fronts, self.factors, self.resistance)


def assemble(mesh: Mesh) -> ResistorNetwork:
    """Sum the element matrices' off-diagonal entries onto the edges that they share."""
    count = len(mesh.nodes) + mesh.electrodes
    parts = [
        _couplings(bulk_stiffness(mesh, part), mesh.elements[part], count, start)
        for start in range(0, len(mesh.elements), CHUNK)
        for part in [slice(start, start + CHUNK)]
    ]
    key, face, value = _couplings(
        contact_matrix(mesh.nodes[mesh.faces]), mesh.face_unknowns, count, 0
    )
    parts.append((key, len(mesh.elements) + mesh.owner[face], value))
    keys, columns, values = (np.concatenate(part) for part in zip(*parts, strict=True))
    keys, edge = np.unique(keys, return_inverse=True)
    weights = sparse.csr_array((mesh.copies * values, (edge, columns)))
    edges = np.array(np.divmod(keys, count))
    bulk, contact = weights[:, : len(mesh.elements)], weights[:, len(mesh.elements) :]
    return ResistorNetwork(edges, bulk, contact, plan(mesh.nodes, edges, mesh.electrodes))


def _couplings(
    matrices: Floats, unknowns: Ints, count: int, first: int
) -> tuple[Ints, Ints, Floats]:
    """(edge key, element, -K_ij) for i < j, less the entries that a right angle makes zero."""
    i, j = np.triu_indices(4, 1)
    diagonal = np.einsum("eii->ei", matrices)
    values = -matrices[:, i, j]
    element, pair = np.nonzero(values**2 > 1e-24 * diagonal[:, i] * diagonal[:, j])
    a, b = unknowns[element, i[pair]], unknowns[element, j[pair]]
    return np.minimum(a, b) * count + np.maximum(a, b), first + element, values[element, pair]


def half_matrix(edges: Ints, conductances: Floats, count: int) -> sparse.csr_array:
    """H (count, count) S with A = H + H': the upper triangle of A, with half its diagonal."""
    diagonal = np.bincount(edges.ravel(), np.tile(conductances, 2), count)
    upper = sparse.csr_array((-conductances, tuple(edges)), (count, count))
    return upper + sparse.diags_array(diagonal / 2)


def solve(
    network: ResistorNetwork, conductivity: Floats, impedance: Floats, precision: type = np.float64
) -> Solution:
    """One direct solve, for σ (E,) S/m and z (L,) ohm m².

    Eliminating u leaves Y U = I, where the admittance Y is singular for constant U alone.
    R is its pseudo-inverse, which gives ΣU = 0.
    """
    g: Floats = network.conductances(conductivity, impedance).astype(precision)
    admittance, factors = condense(network.fronts, g, keep=True)
    return Solution(zero_sum_inverse(admittance), network.fronts, factors)


def resistance(network: ResistorNetwork, conductivity: Floats, impedance: Floats) -> Floats:
    """The R (L, L) ohm of `solve`, without the memory that its fields need."""
    g = network.conductances(conductivity, impedance)
    return zero_sum_inverse(condense(network.fronts, g, keep=False)[0])


def zero_sum_inverse(matrix: Floats) -> Floats:
    """The pseudo-inverse of a symmetric (L, L) matrix whose null space is the constants."""
    centre = np.eye(len(matrix)) - 1 / len(matrix)
    # Ground the last electrode, invert, and remove the means.
    return np.asarray(centre[:, :-1] @ np.linalg.inv(matrix[:-1, :-1]) @ centre[:-1])
