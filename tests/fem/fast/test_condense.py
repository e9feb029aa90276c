"""The multifrontal solver against SciPy's sparse LU."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from bedlevel.fem import cem, direct
from tests.fem import meshes, oracles


def assert_agrees_with_lu(mesh, sigma, z, currents):
    fields = cem.solve(cem.assemble(mesh), sigma, z).fields
    meshes.assert_close(fields @ currents, direct.solve(mesh, sigma, z, currents), 1e-9)


@given(meshes.bodies(most_cells=8))
def test_drawn_bodies(body):
    assert_agrees_with_lu(*body)


@pytest.mark.parametrize(
    "build",
    [
        lambda rng: meshes.crooked_box((11, 10, 9), 7, rng),
        lambda rng: meshes.crooked_box((300, 1, 1), 3, rng),
        lambda _: meshes.coaxial(0.01, 0.05, 0.04, 48),
        lambda _: meshes.cylinder(**oracles.TANK, segments=3),
    ],
    ids=["block", "needle", "ring", "disc"],
)
def test_many_fronts(build):
    rng = np.random.default_rng(1)
    mesh = build(rng)
    fronts = cem.assemble(mesh).fronts
    assert len(fronts) > 10
    eliminated = np.sort(np.concatenate([front.inner for front in fronts]))
    np.testing.assert_array_equal(eliminated, np.arange(len(mesh.nodes) + mesh.electrodes))
    sigma, z = rng.lognormal(-1, 2, len(mesh.elements)), rng.lognormal(-4, 2, mesh.electrodes)
    currents = rng.normal(size=mesh.electrodes)
    assert_agrees_with_lu(mesh, sigma, z, currents - currents.mean())


def test_singular_systems_are_refused():
    mesh = meshes.cube(2)
    with pytest.raises(ValueError, match="positive and finite"):
        meshes.resistance(mesh, 0.0, 0.01)
    with pytest.raises(ValueError, match="singular"):
        meshes.resistance(replace(mesh, nodes=np.vstack([mesh.nodes, [1, 1, 1]])), 1.0, 0.01)
