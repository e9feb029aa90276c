"""Adjoint derivatives against their integrals, Euler's identity and finite differences."""

import numpy as np
import pytest
from hypothesis import given

from bedlevel.fem import cem, direct, patterns, profile, sensitivity
from tests.fem import meshes, oracles
from tests.fem.meshes import assert_close, bodies, resistance

CHANNELS = np.array([[0, 1, 0, 1], [0, 2, 3, 1], [3, 0, 1, 0]])


def central_differences(function, x, step=1e-4):
    return np.array(
        [(function(x + h) - function(x - h)) / (2 * h.sum()) for h in np.diag(step * x)]
    )


@given(bodies())
def test_derivatives_are_integrals_of_the_two_fields(body):
    mesh, sigma, z, _ = body
    network, last, unit = cem.assemble(mesh), len(z) - 1, np.eye(len(z))
    solution, channel = cem.solve(network, sigma, z), np.array([[0, 1, last, 0]])
    fields = [direct.solve(mesh, sigma, z, unit[a] - unit[b]) for a, b in [(0, 1), (-1, 0)]]

    du, dv = (np.einsum("eki,ei->ek", oracles.gradients(mesh), x[mesh.elements]) for x in fields)
    bulk = -mesh.copies * meshes.measures(mesh.nodes, mesh.elements) * (du * dv).sum(axis=1)
    assert_close(sensitivity.by_conductivity(network, solution, channel)[0], bulk, 1e-8)

    # The mean over the midpoints of a triangle's sides is exact for quadratics.
    drops = [x[len(mesh.nodes) + mesh.owner, None] - x[mesh.faces] for x in fields]
    p, q = ((drop + np.roll(drop, 1, axis=1)) / 2 for drop in drops)
    integrals = mesh.copies * meshes.measures(mesh.nodes, mesh.faces) * (p * q).mean(axis=1)
    by_z = patterns.transfer(sensitivity.by_impedance(network, solution, z), channel)[:, 0]
    assert_close(by_z, np.bincount(mesh.owner, integrals) / z**2, 1e-8)


@given(bodies())
def test_derivatives_sum_to_the_voltage(body):
    """g = Σ z dg/dz - Σ σ dg/dσ, since g is homogeneous of degree 1 in z and 1 / σ."""
    mesh, sigma, z, _ = body
    network = cem.assemble(mesh)
    solution = cem.solve(network, sigma, z)
    channels = patterns.channels([(0, 1), (len(z) - 1, 0)], range(len(z)))
    by_z = patterns.transfer(sensitivity.by_impedance(network, solution, z), channels)
    total = z @ by_z - sensitivity.by_conductivity(network, solution, channels) @ sigma
    assert_close(total, patterns.transfer(solution.resistance, channels), 1e-10)


@pytest.fixture
def body():
    rng = np.random.default_rng(2)
    mesh = meshes.crooked_box((2, 2, 3), 4, rng)
    return mesh, cem.assemble(mesh), rng.lognormal(size=72), rng.lognormal(-4, 1, 4)


def test_by_conductivity_matches_finite_differences(body):
    _, network, sigma, z = body
    slopes = central_differences(lambda s: cem.solve(network, s, z).resistance, sigma)
    adjoint = sensitivity.by_conductivity(network, cem.solve(network, sigma, z), CHANNELS)
    assert_close(adjoint, patterns.transfer(slopes, CHANNELS).T, 1e-7)


def test_by_impedance_matches_finite_differences(body):
    mesh, network, sigma, z = body
    slopes = central_differences(lambda x: resistance(mesh, sigma, x), z)
    assert_close(sensitivity.by_impedance(network, cem.solve(network, sigma, z), z), slopes, 1e-7)


@pytest.mark.parametrize("shares", [(0.1, 1, 0.4, 0.3), (2, 0.05, 0.6, 0.05)])
def test_by_profile_matches_finite_differences(body, shares):
    mesh, network, _, z = body
    slabs, height = profile.slice_mesh(mesh), mesh.depths.max()
    parameters = np.array(shares) * [1, 1, height, height]

    def solve(p):
        return cem.solve(network, profile.element_means(slabs, p, 4), z)

    slopes = central_differences(lambda p: solve(p).resistance, parameters, 1e-5)
    adjoint = sensitivity.by_profile(network, solve(parameters), slabs, parameters, 4)
    for actual, expected in zip(adjoint, slopes, strict=True):
        assert_close(actual, expected, 1e-6)
