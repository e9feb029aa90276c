"""The factor that the prior of the contact impedances puts on a profile."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from bedlevel.learn.probe.impedances import ImpedanceFactor
from bedlevel.learn.probe.prior import contact_moments

RANGES = {"contact_impedance": np.array([0.002, 0.1])}
AREAS = np.array([0.01, 0.02])
MEAN, SPREAD = contact_moments(RANGES)


def factor(errors, correlation):
    """For errors (2,) ohm m² of z."""
    covariance = np.outer(errors / AREAS, errors / AREAS) * [[1, correlation], [correlation, 1]]
    return ImpedanceFactor(RANGES, AREAS, covariance, (1.3 * SPREAD / AREAS) ** 2)


@pytest.mark.parametrize(
    ("errors", "correlation", "tolerance"),
    [([0.001, 0.002], 0, 0.02), ([0.001, 0.002], 0.9, 0.1), ([0.3, 0.3], 0.5, 0.2)],
)
def test_the_factor_is_the_likelihood_averaged_over_the_prior(errors, correlation, tolerance):
    """Errors that are small or large beside the range are the two limits in which it is close."""
    errors, means = np.array(errors), np.array([[0.01, 0.02], [0.06, 0.015], [0.03, 0.08]])
    series = np.geomspace(*RANGES["contact_impedance"], 600)
    grid = np.stack(np.meshgrid(series, series), axis=-1).reshape(-1, 2)
    covariance = np.outer(errors, errors) * [[1, correlation], [correlation, 1]]
    exact = [multivariate_normal.pdf(grid, mean, covariance).mean() for mean in means]
    found = factor(errors, correlation)(means)[0]
    # The factor spreads each error evenly, which lowers the peak of a wide one by √(2π) / 4.
    lowered = 2 * np.log(np.sqrt(2 * np.pi) / 4) * (errors[0] > 0.1)
    np.testing.assert_allclose(found, np.log(exact) + lowered, atol=tolerance)


def test_each_estimate_is_that_of_least_squares_with_the_prior_of_the_other_alone():
    found, means = factor(np.array([0.02, 0.03]), 0.8), np.array([0.05, -0.01])
    for own, other in (0, 1), (1, 0):
        information = np.linalg.inv(found.covariance)
        pull = np.diag(np.eye(2)[other] / found.variances)
        covariance = np.linalg.inv(information + pull)
        best = covariance @ (information @ (means / AREAS) + pull @ (MEAN / AREAS)) * AREAS
        assert found(means[None])[1][0, own] == pytest.approx(best[own])
        assert found.blur[own] == pytest.approx(2 * AREAS[own] * covariance[own, own] ** 0.5)
