"""P1 element matrices of the complete electrode model.

The potential u in the liquid and U on the electrodes minimise P / 2 - I . U, with the power

    P = ∫ σ |∇u|² dV + Σ_l (1 / z_l) ∫_l (u - U_l)² dS.
"""

import numpy as np

from .arrays import Floats
from .mesh import Mesh, areas

# A link of metal conducts this many times as well as the element that it lies on. The voltages are
# then within about 1e-5 of a perfect conductor's, and a stronger link would only add round-off.
METAL = 1e4


def element_stiffness(corners: Floats) -> Floats:
    """K[e, i, j] = V[e] ∇φ_i . ∇φ_j, the first integral for σ = 1.

    φ_i is linear, 1 at corner i and 0 at the other three; V is the volume.

    corners  (E, 4, 3)  m  tetrahedra that are not flat, in either orientation
    returns  (E, 4, 4)  m  symmetric; each row sums to zero
    """
    a, b, c = (corners[:, 1:] - corners[:, :1]).transpose(1, 0, 2)
    # ∇φ_i is the normal of the face opposite corner i, over the determinant 6 V.
    bc, ca, ab = np.cross(b, c), np.cross(c, a), np.cross(a, b)
    normals = np.stack([-(bc + ca + ab), bc, ca, ab], axis=1)
    determinant = np.abs(np.einsum("ek,ek->e", a, bc))
    stiffness: Floats = normals @ normals.transpose(0, 2, 1) / (6 * determinant[:, None, None])
    return stiffness


def bulk_stiffness(mesh: Mesh, part: slice = slice(None)) -> Floats:
    """`element_stiffness` (E, 4, 4) m of a part of the mesh's elements, with the links of metal.

    Each pair of metal corners adds METAL trace(K) (u_i - u_j)² to u'Ku. This penalty holds the
    metal at one potential and lets no current leave. Like K, it is then multiplied by σ.
    """
    elements = mesh.elements[part]
    stiffness = element_stiffness(mesh.nodes[elements])
    if mesh.metal is not None:
        pairs = mesh.metal[elements][:, :, None] & mesh.metal[elements][:, None, :]
        links = np.eye(4) * pairs.sum(axis=2, keepdims=True) - pairs
        stiffness += METAL * np.einsum("eii->e", stiffness)[:, None, None] * links
    return stiffness


def contact_matrix(corners: Floats) -> Floats:
    """C such that x'Cx = ∫ (u - U)² dS on a triangle, for x = (u_1, u_2, u_3, U).

    It follows from ∫ φ_i φ_j = A (1 + δ_ij) / 12 and ∫ φ_i = A / 3, with the area A.

    corners  (F, 3, 3)  m
    returns  (F, 4, 4)  m²  symmetric; each row sums to zero
    """
    unit = np.array([[2, 1, 1, -4], [1, 2, 1, -4], [1, 1, 2, -4], [-4, -4, -4, 12]]) / 12
    return np.asarray(areas(corners)[:, None, None] * unit)
