"""The statistics of simulated instrument errors. Tolerances are about four standard errors."""

import numpy as np

from bedlevel.learn.noise import Noise

FRAME = np.array([2.0, -0.5, 0.01, 1.0])
MEASURED_AT = np.array([0, 3, 1, 0])
COUNT = 80_000


def errors(noise):
    return noise.add(np.tile(FRAME, (COUNT, 1)), MEASURED_AT, np.random.default_rng(0)) - FRAME


def test_no_noise_changes_nothing():
    assert not errors(Noise(0)).any()


def test_relative_noise_and_floor_add_in_quadrature_and_independently():
    noise, deviation = Noise(0.01, floor=0.004), np.hypot(0.01 * FRAME, 0.004)
    scores = errors(noise) / deviation
    np.testing.assert_allclose(scores.mean(axis=0), 0, atol=0.015)
    np.testing.assert_allclose(np.cov(scores.T), np.eye(4), atol=0.02)
    np.testing.assert_allclose(noise.variance(FRAME), deviation**2)


def test_gain_is_shared_by_the_voltages_of_one_electrode():
    scores = errors(Noise(0, gain=0.02)) / FRAME / 0.02
    np.testing.assert_allclose(scores.mean(axis=0), 0, atol=0.015)
    np.testing.assert_allclose(np.cov(scores.T), MEASURED_AT[:, None] == MEASURED_AT, atol=0.02)
