"""Refinement keeps the body and its electrodes, and leaves no hanging node."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bedlevel.fem.imported import Imported, bisect, subdivide
from bedlevel.fem.mesh import check
from tests.fem import meshes
from tests.fem.meshes import between, bodies, resistance

seeds = st.integers(0, 2**32).map(np.random.default_rng)


def assert_same_body(fine, coarse):
    check(fine)
    for measure in meshes.volume, meshes.surface, meshes.electrode_areas:
        np.testing.assert_allclose(measure(fine), measure(coarse), rtol=1e-10)


@given(bodies(most_cells=3), seeds, st.floats(0, 1))
def test_bisecting_any_edges_in_any_order(body, rng, share):
    mesh = body[0]
    edges = sorted({edge for row in np.sort(mesh.elements) for edge in combinations(row, 2)})
    chosen = rng.permutation(edges)[: round(share * len(edges))]
    fine = bisect(mesh, chosen)
    assert len(fine.nodes) == len(mesh.nodes) + len(chosen)
    assert_same_body(fine, mesh)
    # The meshes are nested, so no resistance falls.
    old, new = (resistance(m, 1.0, body[2]) for m in (mesh, fine))
    assert np.linalg.eigvalsh(new - old).min() > -1e-10 * old.max()


@given(bodies(most_cells=2), seeds, st.integers(1, 3), st.floats(0, 1))
def test_subdividing_towards_any_nodes(body, rng, level, share):
    mesh = body[0]
    fine = subdivide(mesh, level, np.flatnonzero(rng.random(len(mesh.nodes)) < share))
    assert len(fine.elements) == level**3 * len(mesh.elements)
    assert_same_body(fine, mesh)


def test_levels_of_an_imported_cube():
    shape = Imported(meshes.cube(2))
    assert shape.depth == pytest.approx(0.1)
    assert shape.depths == pytest.approx([0.05, 0.05])
    assert shape.electrode_length == pytest.approx(4 * 0.1 * 0.05 / 0.3)
    levels = [shape.mesh(level, lambda d: np.full_like(d, 0.05)) for level in (1, 2)]
    for mesh in levels:
        assert_same_body(mesh, shape.base)
    coarse, fine = (between(resistance(mesh, 1.0, 0.01)) for mesh in levels)
    assert between(resistance(shape.base, 1.0, 0.01)) < coarse < fine < 19.35
