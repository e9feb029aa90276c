"""The cells' evidence, and each voltage's error as the others predict it."""

import numpy as np
import pytest

from bedlevel.learn.probe import posterior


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
