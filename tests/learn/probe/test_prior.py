"""The prior of a uniform tank, and that of the contact impedances."""

import numpy as np
import pytest

from bedlevel.fem.cases import named_ranges
from bedlevel.fem.profile import named
from bedlevel.learn.probe import prior

RANGES = named_ranges(np.array([[0.08, 0.15], [0.02, 0.05], [0.3, 0.9], [0.2, 0.5], [0.002, 0.1]]))


def test_a_uniform_tanks_density_in_the_scale_sums_to_one():
    scales, step = np.linspace(4, 80, 5000, retstep=True)
    profiles, none = prior.to_profiles(np.zeros((5000, 3)), scales), np.empty((5000, 0))
    density = np.exp(prior.log_density(profiles, np.ones(5000, bool), none, none, RANGES))
    assert density.sum() * step == pytest.approx(1, abs=0.01)


def test_a_sharp_impedance_counts_as_one_over_z_whatever_its_blur():
    z, blur = np.array([[0.01], [0.01], [0.04]]), np.array([[1e-5], [1e-4], [1e-5]])
    profiles = named(np.tile([0.1, 0.03, 0.6, 0.3], (3, 1)))
    density = np.exp(prior.log_density(profiles, np.zeros(3, bool), z, blur, RANGES))
    np.testing.assert_allclose(density / density[0], [1, 1, 1 / 4], rtol=0.01)


def test_contact_moments_are_those_of_a_geometric_series():
    z = np.geomspace(*RANGES["contact_impedance"], 10_000)
    np.testing.assert_allclose(prior.contact_moments(RANGES), [z.mean(), z.std()], rtol=1e-3)
