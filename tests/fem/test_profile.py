"""Means of the sigmoid profile, against quadrature, sampling and geometry."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.interpolate import BSpline

from bedlevel.fem import cem, profile
from tests.fem import meshes

profiles = st.tuples(
    st.floats(0.001, 10), st.floats(0.001, 10), st.floats(-0.2, 1.2), st.floats(0.02, 2)
).map(np.array)


@given(profiles)
def test_slab_means_match_quadrature(row):
    sigma0, sigma1, depth, width = row
    edges = np.array([0, 0.001, 0.1, 0.35, 0.4, 1])

    def sigma(d):
        return (sigma0 + sigma1 + (sigma1 - sigma0) * np.tanh(4 * (d - depth) / width / 2)) / 2

    means = [quad(sigma, a, b, epsabs=0, epsrel=1e-10)[0] / (b - a) for a, b in pairwise(edges)]
    np.testing.assert_allclose(profile.slab_means(row, 4, edges), means, rtol=1e-8)
    np.testing.assert_allclose(profile.conductivity(row, 4, edges), sigma(edges), rtol=1e-10)


def test_an_upper_interface_makes_three_layers():
    row = np.array([2, 0.5, 3, 0.01, 1.75, 0.02, 4])
    np.testing.assert_allclose(
        profile.slab_means(row, 4, np.arange(5.0)), [8, 3.5, 1.997, 0.503], 2e-3
    )
    edges = np.array([1.24, 1.25, 1.255])
    means = [
        quad(lambda d: profile.conductivity(row, 4, np.array([d]))[0], a, b)[0] / (b - a)
        for a, b in pairwise(edges)
    ]
    np.testing.assert_allclose(profile.slab_means(row, 4, edges), means, rtol=1e-8)
    assert profile.conductivity(row, 4, edges)[1] == pytest.approx((8 + 2) / 2)
    np.testing.assert_array_equal(profile.packed(profile.named(row)), row)


def test_overlapping_steps_stay_positive():
    row = np.array([1, 0.01, 0.5, 0.01, 0.05, 1, 0.1])
    assert profile.conductivity(row, 4, np.linspace(0, 1, 101)).min() > 0


def test_a_jump_is_shared_by_thickness_and_does_not_overflow():
    means = profile.slab_means(np.array([1, 5, 1.25, 1e-9]), 4, np.arange(4.0))
    np.testing.assert_allclose(means, [1, 0.25 * 1 + 0.75 * 5, 5], rtol=1e-12)


@given(st.lists(st.integers(0, 6), min_size=4, max_size=4).filter(np.ptp))
def test_share_above_is_the_integral_of_a_spline(depths):
    """A tetrahedron's cross-section is the quadratic B-spline whose knots are its corners."""
    corners = np.sort(depths).astype(float)
    levels = np.arange(corners[0], corners[3], 0.25)[1:]  # some pass through a corner
    section = BSpline.basis_element(corners, extrapolate=False)
    middles = levels[:, None] - 0.125 + 0.125 * np.array([-1, 1]) / np.sqrt(3)  # Gauss points
    exact = np.cumsum(0.25 * section(middles).mean(axis=1)) * 3 / np.ptp(corners)
    shares = profile.share_above(np.tile(corners, (len(levels), 1)), levels)
    np.testing.assert_allclose(shares, exact, atol=1e-12)


@pytest.mark.parametrize("cells", [(2, 2, 3), (6, 6, 4)], ids=["every depth", "quantiles"])
def test_shares_of_slabs_match_sampling(cells):
    rng = np.random.default_rng(3)
    mesh = meshes.crooked_box(cells, 2, rng)
    slabs = profile.slice_mesh(mesh)
    assert slabs.shares.min() > -1e-12
    np.testing.assert_allclose(slabs.shares.sum(axis=1), 1, rtol=1e-12)
    samples = mesh.depths[mesh.elements[::7]] @ rng.dirichlet(np.ones(4), 40_000).T
    sampled = [np.histogram(depths, slabs.edges)[0] / len(depths) for depths in samples]
    # Four times the largest standard error, 0.5 / √40000.
    np.testing.assert_allclose(slabs.shares.toarray()[::7], sampled, atol=0.01)


@given(profiles)
def test_element_means_keep_the_integral_over_a_layered_body(row):
    mesh = meshes.bar([0, 0.1, 0.15, 0.6, 1])
    means = profile.element_means(profile.slice_mesh(mesh), row, 4)
    exact = quad(lambda d: profile.conductivity(row, 4, np.array([d]))[0], 0, 1, epsabs=0)[0]
    total = means @ meshes.measures(mesh.nodes, mesh.elements)
    assert total == pytest.approx(0.02 * 0.01 * exact, rel=1e-7)


def test_voltage_does_not_snap_to_layers():
    """The interface is a fifth of a layer thick, and crosses two layers."""
    mesh = meshes.bar(np.linspace(0, 0.1, 11))
    network, slabs = cem.assemble(mesh), profile.slice_mesh(mesh)
    depths, step = np.linspace(0.04, 0.06, 101, retstep=True)
    sigmas = [profile.element_means(slabs, np.array([0.5, 1, d, 0.002]), 4) for d in depths]
    voltages = [meshes.between(cem.solve(network, s, np.ones(2)).resistance) for s in sigmas]
    slopes = np.diff(voltages) / step / ((1 / 0.5 - 1 / 1) / (0.02 * 0.01))  # over the exact one
    # Mixing within a layer alters the slope by the contrast at most; snapping would make it 0.
    assert slopes.min() > 1 / 2
    assert slopes.max() < 2
    assert np.abs(np.diff(slopes)).max() < 0.2
