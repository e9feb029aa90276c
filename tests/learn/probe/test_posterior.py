"""The cells' evidence, and each voltage's error as the others predict it."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from bedlevel.learn.probe import posterior


def test_chi_square_is_that_of_the_best_nuisances():
    normal = np.random.default_rng(0).standard_normal
    basis, pieces, c = normal((5, 9)), normal((2, 4, 5)), normal(4)
    nuisances = normal((3, 9)) * [[1e6], [1], [0.1]]
    frame = normal(9) + normal(3) @ nuisances
    reduced = posterior.integrate_nuisances(basis, nuisances, frame)
    residual = np.append(frame - c @ pieces[1] @ basis, np.zeros(3))
    best, least = np.linalg.lstsq(np.vstack([nuisances.T, np.eye(3)]), residual)[:2]
    chi = posterior.chi_square(pieces, reduced.gram)
    np.testing.assert_allclose(chi(np.array([1]), c[None]), least, rtol=1e-7)
    np.testing.assert_allclose(-reduced.gain @ np.append(c @ pieces[1], -1), best, atol=1e-7)


def test_the_likelihood_is_the_normal_density_of_the_residual():
    normal = np.random.default_rng(0).standard_normal
    basis, nuisances, frame, a = normal((2, 6)), 3 * normal((3, 6)), normal(6), normal(2)
    reduced, ends = posterior.integrate_nuisances(basis, nuisances, frame), np.append(a, -1)
    exact = multivariate_normal.logpdf(frame, a @ basis, np.eye(6) + nuisances.T @ nuisances)
    found = reduced.log_volume - ends @ reduced.gram @ ends / 2 - 3 * np.log(2 * np.pi)
    assert found == pytest.approx(exact)


def test_a_wild_stand_in_is_dropped_and_a_sound_one_is_one_more_reading():
    """The frame reads s as 10 ± 1. The stand-ins say 11 ± 1 and 40 ± 1."""
    chi = posterior.chi_square(np.ones((1, 1, 1)), np.outer([1, 10], [1, 10]).astype(float))
    mixture, kept = posterior.guided_fit(
        chi, 0, np.ones((1, 1, 2)), np.array([11.0, 40]), np.eye(2)
    )
    assert kept.tolist() == [True, False]
    np.testing.assert_allclose(mixture.coefficients(np.array([0])), [[10.5]])


def test_a_cell_that_needs_twice_the_scale_has_twice_the_evidence():
    """The prior of s is flat, so halving a cell's pieces doubles the range of s that fits."""
    rng = np.random.default_rng(0)
    piece = np.vstack([rng.normal(0, 4, 6), rng.normal(0, 0.3, (3, 6))])
    rows = np.vstack([np.eye(6), 3 * piece[0] + rng.normal(size=6)])
    mixture = posterior.fit_cells(posterior.chi_square(np.array([piece, piece / 2]), rows @ rows.T))
    assert mixture.evidence[1] - mixture.evidence[0] == pytest.approx(np.log(2))


def test_studentised_residuals_are_those_of_leaving_each_voltage_out():
    rng = np.random.default_rng(0)
    rows, frame = rng.normal(0, 2, (3, 7)), rng.normal(size=7)
    covariance, expected = rows.T @ rows + np.eye(7), []
    for k in range(7):
        rest = np.arange(7) != k
        weights = np.linalg.solve(covariance[rest][:, rest], covariance[rest, k])
        variance = covariance[k, k] - weights @ covariance[rest, k]
        expected.append((frame[k] - weights @ frame[rest]) / np.sqrt(variance))
    chi_square, errors = posterior.studentised_residuals(rows, frame)
    np.testing.assert_allclose(errors, expected)
    assert chi_square == pytest.approx(frame @ np.linalg.solve(covariance, frame))
