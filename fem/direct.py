"""The textbook solve of the complete electrode model: one block matrix, handed to SciPy.

This is the definition of the forward model, equations (1) to (6) of the probe paper. The commands
use `cem.solve`, which is several times faster and is tested against this. With the potential
u = Σ u_i φ_i in the liquid and U_l on electrode l, the weak form is

    | K + M   -B | | u |   | 0 |        K[i, j] = ∫ σ ∇φ_i . ∇φ_j dV
    |            | |   | = |   |        M[i, j] = Σ_l (1 / z_l) ∫_l φ_i φ_j dS
    | -B'      D | | U |   | I |        B[i, l] = (1 / z_l) ∫_l φ_i dS,   D[l, l] = area_l / z_l

K is equation (1), M and B bring in (2), and the second row is (3). The insulating boundary, (4),
adds no term. The currents obey ΣI = 0, (5), and the solution is shifted so that ΣU = 0, (6).
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from .arrays import Floats, Ints
from .elements import bulk_stiffness, contact_matrix
from .mesh import Mesh


def system_matrix(mesh: Mesh, conductivity: Floats, impedance: Floats) -> sparse.csc_array:
    """The block matrix (N + L, N + L) S, for σ (E,) S/m and z (L,) ohm m²."""
    size = len(mesh.nodes) + mesh.electrodes
    stiffness = conductivity[:, None, None] * bulk_stiffness(mesh)  # K
    contact = contact_matrix(mesh.nodes[mesh.faces]) / impedance[mesh.owner, None, None]  # M, B, D
    matrix = _summed(stiffness, mesh.elements, size) + _summed(contact, mesh.face_unknowns, size)
    return mesh.copies * matrix


def _summed(matrices: Floats, unknowns: Ints, size: int) -> sparse.csc_array:
    """Add entry (i, j) of each element's matrix (E, 4, 4) at (unknowns[e, i], unknowns[e, j])."""
    rows, columns = np.broadcast_arrays(unknowns[:, :, None], unknowns[:, None, :])
    return sparse.csc_array((matrices.ravel(), (rows.ravel(), columns.ravel())), (size, size))


def solve(mesh: Mesh, conductivity: Floats, impedance: Floats, currents: Floats) -> Floats:
    """The potentials (N + L,) V of the nodes and then the electrodes, for currents (L,) A.

    Adding a constant to all potentials changes no current, so the matrix is singular. Grounding
    the last electrode removes its row and column, and leaves a regular matrix.
    """
    matrix = system_matrix(mesh, conductivity, impedance)
    load = np.append(np.zeros(len(mesh.nodes)), currents)
    potentials = np.append(spsolve(matrix[:-1, :-1], load[:-1]), 0)
    return np.asarray(potentials - potentials[len(mesh.nodes) :].mean())
