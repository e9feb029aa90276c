"""Laws that hold exactly on any mesh, so that the tolerances cover rounding only."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bedlevel.fem import cem, direct, patterns
from tests.fem import meshes
from tests.fem.meshes import assert_close, bodies, resistance

factors = st.floats(0.1, 10)


@given(bodies(), st.randoms(use_true_random=False))
def test_reciprocity(body, random):
    mesh, sigma, z, _ = body
    r = resistance(mesh, sigma, z)
    assert_close(r, r.T, 1e-10)
    # The solver stores one triangle, so the swapped experiment comes from the full matrix.
    (a, b), (m, n) = (random.sample(range(len(z)), 2) for _ in range(2))
    unit = np.eye(len(z))
    swapped = direct.solve(mesh, sigma, z, unit[m] - unit[n])[-len(z) :]
    voltage = patterns.transfer(r, np.array([[a, b, m, n]]))[0]
    assert voltage == pytest.approx(swapped[a] - swapped[b], abs=1e-10 * r.max())


@given(bodies(), factors)
def test_conductivity_scaling(body, c):
    mesh, sigma, z, _ = body
    assert_close(resistance(mesh, c * sigma, z / c), resistance(mesh, sigma, z) / c, 1e-10)


@given(bodies(), factors)
def test_length_scaling(body, c):
    mesh, sigma, z, _ = body
    larger = replace(mesh, nodes=c * mesh.nodes)
    assert_close(resistance(larger, sigma, c * z), resistance(mesh, sigma, z) / c, 1e-10)


@given(bodies(), st.floats(1.5, 10), st.integers(1, 4), st.booleans())
def test_better_conduction_raises_no_resistance(body, c, stride, in_liquid):
    mesh, sigma, z, _ = body
    old = resistance(mesh, sigma, z)
    if in_liquid:
        sigma[::stride] *= c
    else:
        z[::stride] /= c
    fall = np.linalg.eigvalsh(old - resistance(mesh, sigma, z)) / old.max()
    assert fall.min() > -1e-10
    assert fall.max() > 1e-9


@given(bodies())
def test_network_is_the_textbook_matrix(body):
    mesh, sigma, z, _ = body
    network = cem.assemble(mesh)
    half = cem.half_matrix(network.edges, network.conductances(sigma, z), network.unknowns)
    assert_close((half + half.T).toarray(), direct.system_matrix(mesh, sigma, z).toarray(), 1e-12)


def test_assembly_in_chunks_changes_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    mesh = meshes.crooked_box((3, 3, 3), 4, rng)
    sigma = rng.lognormal(size=len(mesh.elements))
    whole = resistance(mesh, sigma, 0.01)
    monkeypatch.setattr(cem, "CHUNK", 25)
    assert_close(resistance(mesh, sigma, 0.01), whole, 1e-12)
