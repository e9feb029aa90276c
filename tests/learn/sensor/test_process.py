"""The Gaussian process, against its covariance written out in full."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal

from bedlevel.learn.sensor import process

RNG = np.random.default_rng(0)
Z, TIMES = RNG.normal(size=(40, 2)), np.cumsum(RNG.integers(1, 5, 40))
Y = np.sin(2 * Z[:, 0]) + RNG.normal(0, 0.1, 40)
LOGARITHMS = np.log([2, 0.7, 0.5, 0.3, 0.2, 0.1, 9])
SETTINGS = process.settings_of(LOGARITHMS)
R = cdist(Z * [2, 0.7], Z * [2, 0.7])
SIGNAL = 0.5 * (1 + R) * np.exp(-R) + 0.3 * Z @ Z.T / 2
ERROR = 0.2 * np.exp(-np.abs(TIMES[:, None] - TIMES) / 9) + 0.1 * np.eye(40)


def test_the_surprise_is_the_gaussian_density_and_has_its_gradient():
    value, gradient = process.surprise(LOGARITHMS, Z, Y, TIMES)
    density = multivariate_normal(cov=SIGNAL + ERROR).logpdf(Y)
    assert value + 20 * np.log(2 * np.pi) == pytest.approx(-density)
    slopes = approx_fprime(LOGARITHMS, lambda p: process.surprise(p, Z, Y, TIMES)[0], 1e-7)
    np.testing.assert_allclose(gradient, slopes, atol=1e-5)


def test_the_tridiagonal_solve_inverts_the_errors_covariance():
    np.testing.assert_allclose(ERROR @ process.discounted(Z, TIMES, SETTINGS), Z, atol=1e-12)


def test_with_a_centre_at_every_row_the_posterior_is_the_exact_one(monkeypatch):
    monkeypatch.setattr(process, "LARGEST_WEIGHT", np.inf)
    heights, slopes = process.posterior(Z, Y, TIMES, SETTINGS, Z * SETTINGS.scales)
    kernel = process.Kernel(np.eye(2, 3) * SETTINGS.scales[:, None], Z * SETTINGS.scales, heights)
    exact = SIGNAL @ np.linalg.solve(SIGNAL + ERROR, Y)
    np.testing.assert_allclose(kernel.predict(Z) + Z @ slopes, exact, atol=1e-8)


def test_tuning_finds_the_feature_that_matters():
    scales = process.tune(Z, Y, TIMES).scales
    assert scales[0] > 5 * scales[1]


def test_no_point_is_a_centre_twice():
    points = np.tile(Z[:5], (8, 1))
    assert sorted(process.pick_centres(points, 20) % 5) == list(range(5))
