"""What a few weighted samples say."""

import numpy as np
import pytest

from bedlevel.fem.cases import named_ranges
from bedlevel.fem.profile import named
from bedlevel.learn.probe.belief import Belief

RANGES = named_ranges(np.array([[0.08, 0.15], [0.02, 0.05], [0.3, 0.9], [0.2, 0.5], [0.002, 0.1]]))


def belief(weights, sigma, depth, uniform):
    profiles = named(np.column_stack(np.broadcast_arrays(sigma, 0.03, depth, 0.3)))
    return Belief(np.array(weights), profiles, np.array(uniform, bool), np.ones(1), np.ones(1), 0)


def test_symmetric_samples_have_symmetric_quantiles_and_a_uniform_tank_has_no_say():
    found = belief([0.1, 0.5, 0.3, 0.1], 0.1, [0.7, 2.0, 0.5, 0.3], [0, 1, 0, 0])
    np.testing.assert_allclose(found.depth_quantiles([0.3, 0.5, 0.7]), [0.4, 0.5, 0.6])


def test_a_tank_full_of_the_lower_liquid_has_its_interface_above():
    sigma, depth = [0.03, 0.1, 0.06, 0.1, 0.1, 0.1], [0.5, 0.5, 0.5, 0.2, 1.0, 0.25]
    found = belief([0.4, 0.2, 0.1, 0.01, 0.02, 0.27], sigma, depth, [1, 1, 1, 0, 0, 0])
    assert found.beyond(RANGES, 0.1) == pytest.approx((0.41, 0.22, 0.1))
