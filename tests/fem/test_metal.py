"""A tank of bare metal, against a closed form and against one unknown for all the metal."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

from bedlevel.fem import cem, direct
from bedlevel.fem.mesh import TRIANGLES, areas
from bedlevel.fem.shapes import Rod, Tee
from tests.fem import meshes

ROD = Rod(0.3, 1, 0.06, 0.8, 0.05, np.array([0.2, 0.7]))
TEE = Tee(0.3, 1, 0.08, 0.06, 0.8, 0.4, np.array([0, 0.15]), np.array([0.3, 0.8]))


def test_metal_shorts_a_length_of_a_bar():
    mesh = meshes.bar([0, 0.02, 0.05, 0.07, 0.1])
    mesh = replace(mesh, metal=np.abs(mesh.depths - 0.045) < 0.026)
    exact = (0.01 + 0.03 + 0.05 / 0.5) / (0.02 * 0.01)
    found = meshes.between(meshes.resistance(mesh, 0.5, np.array([0.01, 0.03])))
    assert found == pytest.approx(exact, rel=1e-5)


@pytest.mark.parametrize("shape", [ROD, TEE], ids=["rod", "tee"])
def test_the_wall_and_the_floor_float_at_one_potential(shape):
    plain, mesh = (replace(shape, conducting=c).mesh(2, lambda _: 0.3) for c in (False, True))
    np.testing.assert_array_equal(mesh.nodes, plain.nodes)
    faces = mesh.elements[:, TRIANGLES].reshape(-1, 3)
    sides = mesh.copies * areas(mesh.nodes[faces[mesh.metal[faces].all(axis=1)]]).sum()
    # Faces that cut across the corner of wall and floor are counted too.
    assert 0.98 < sides / (np.pi * 0.3 * (2 + 0.3)) < 1.5

    sigma, z = 0.1 + mesh.depths[mesh.elements].mean(axis=1), np.array([0.01, 0.03])
    unknown = np.cumsum(np.append(~mesh.metal, [True, True]))
    unknown[:-2][mesh.metal] = 0
    merge = sparse.csc_array((np.ones(len(unknown)), (np.arange(len(unknown)), unknown)))
    matrix = (merge.T @ direct.system_matrix(plain, sigma, z) @ merge)[:-1, :-1].tocsc()
    exact = spsolve(matrix, np.eye(1, matrix.shape[0], matrix.shape[0] - 1)[0])[-1]
    found = meshes.between(cem.resistance(cem.assemble(mesh), sigma, z))
    assert found == pytest.approx(exact, rel=1e-5)
    assert found < 0.99 * meshes.between(cem.resistance(cem.assemble(plain), sigma, z))
