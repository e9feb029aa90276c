"""Departures from the sigmoid: their kernels, their priors, and the half-way depth."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from bedlevel.learn.probe import departures
from tests.learn.probe.worlds import INSTRUMENT, MIDDLES, NODES, forward, view

PROFILE = {"sigma0": 0.12, "sigma1": 0.03, "depth": 0.6, "width": 0.4}
ONE = {name: np.array([value]) for name, value in PROFILE.items()}
EVEN = departures.Departures(np.linspace(0, 1.35, 28), np.ones((1, 28)), np.ones((1, 30, 1)))


def sigma(depths):
    return 0.12 - 0.09 * expit(7 * (depths - 0.6) / 0.4)


def test_the_kernels_give_the_change_of_a_frame_between_the_anchors():
    table, delta, z = view(0.5).table, 0.1 * np.sin(9 * NODES), np.full((1, 7), 0.01)
    changed = forward(ONE, z, 1 + np.interp(MIDDLES, NODES, delta))
    exact = INSTRUMENT.voltages(changed - forward(ONE, z))[0]
    found = delta @ view(0.5).linearised(ONE)[1] @ INSTRUMENT.voltages(table.basis)
    np.testing.assert_allclose(found, exact, atol=0.01 * np.abs(exact).max())


def test_the_walk_has_a_variance_that_grows_with_distance():
    walk = EVEN.walk[:, :28]
    variances = ((walk - walk[:, :1]) ** 2).sum(axis=0)
    np.testing.assert_allclose(variances, departures.WALK**2 * np.linspace(0, 1, 28), atol=1e-15)
    np.testing.assert_allclose(walk.sum(axis=1), 0, atol=1e-14)


def test_mild_departures_hold_even_ripples_a_bed_and_the_changes_of_the_tank():
    ripples, (bed,), _, tank = np.split(EVEN.mild(ONE, 1 / sigma(EVEN.depths)), [14, 15, 17])
    np.testing.assert_allclose(np.linalg.norm(ripples[:, :28], axis=0), departures.RIPPLES)
    assert not bed[:12].any()
    assert bed[27] == pytest.approx(departures.COMPACTION * 0.75 / 1.35)
    np.testing.assert_array_equal(tank, departures.TANK * np.eye(30)[28:])


def test_the_changes_of_shape_are_those_of_reading_the_profile_at_shifted_depths():
    depths = np.linspace(0, 1.35, 500)
    fine = departures.Departures(depths, np.ones((1, 500)), np.ones((1, 500, 1)))
    u = ((depths - 0.6) / 0.4).clip(-0.5, 0.5)
    moves = 0.4 * np.array([departures.LOPSIDED * u**2, departures.SQUARE * u**3])
    exact = (sigma(depths) / sigma(depths + 1e-6 * moves) - 1) / 1e-6
    np.testing.assert_allclose(fine.mild(ONE, 1 / sigma(depths))[-2:], exact, atol=1e-4)


def test_a_second_step_comes_with_its_derivatives_by_place_and_width():
    def step(place, log_width=0.0):
        return expit(1.5 * (place - EVEN.depths) / 0.05 / np.exp(log_width))

    (depths, steps), h = EVEN.steps(), 1e-7
    assert np.isnan(depths[0])
    assert not steps[0].any()
    for depth, found in zip(depths[1:], steps[1:], strict=True):
        moved = np.array([step(depth + 0.05 * h), step(depth, -0.7 * h)])
        np.testing.assert_allclose(found, [step(depth), *(moved - step(depth)) / h], atol=1e-6)


@pytest.mark.parametrize(
    "delta",
    [lambda d: 0.3 + 0 * d, lambda d: 0.4 * np.exp(-(((d - 0.6) / 0.2) ** 2)), lambda d: 0.6 * d],
)
def test_the_shift_is_that_of_the_depth_at_which_the_conductivity_is_half_way(delta):
    def departed(d):
        return sigma(d) / (1 + delta(d))

    middle = (0.12 / (1 + delta(0.1)) + 0.03 / (1 + delta(1.2))) / 2
    exact = brentq(lambda d: departed(d) - middle, 0.1, 1.2) - 0.6
    depths, seen = EVEN.depths, np.eye(28)[:, [2, 10, 24]]
    found = EVEN.shift(ONE, sigma(depths)[None], delta(depths)[None], seen)
    assert found[0] == pytest.approx(exact, abs=0.001)
