"""Levenberg–Marquardt on problems with known minima, and early stopping."""

from functools import partial
from itertools import count, islice

import numpy as np
import pytest
from scipy.optimize import least_squares

from bedlevel.learn.marquardt import damped_step, early_stopping, levenberg_marquardt
from tests.learn import nist


def iterates(residual, start, limit=10_000):
    def normal_equations(w):
        jacobian = nist.jacobian(residual, w)
        return jacobian.T @ jacobian, jacobian.T @ residual(w)

    steps = levenberg_marquardt(
        lambda w: np.sum(residual(w) ** 2), normal_equations, start, damping=1e-3
    )
    return np.array([start, *islice(steps, limit)])


def rosenbrock(w):
    return np.array([10 * (w[1] - w[0] ** 2), 1 - w[0]])


def test_damped_step_solves_the_augmented_least_squares_problem():
    rng = np.random.default_rng(0)
    jacobian, residual, damping = rng.normal(size=(9, 4)), rng.normal(size=9), rng.random(4)
    stacked = np.vstack([jacobian, np.diag(np.sqrt(damping))])
    expected = np.linalg.lstsq(stacked, np.append(-residual, np.zeros(4)))[0]
    step = damped_step(jacobian.T @ jacobian, jacobian.T @ residual, damping)
    np.testing.assert_allclose(step, expected, rtol=1e-10)
    assert damped_step(-np.eye(4), np.ones(4), damping) is None


def test_every_step_descends_and_the_search_ends_at_the_minimum():
    path = iterates(rosenbrock, np.array([-1.2, 1]))
    assert len(path) < 100
    assert (np.diff([np.sum(rosenbrock(w) ** 2) for w in path]) < 0).all()
    np.testing.assert_allclose(path[-1], 1, rtol=1e-10)


def test_a_step_out_of_the_domain_is_retried_and_an_idle_parameter_stays():
    with np.errstate(invalid="ignore"):
        path = iterates(lambda w: np.log(w[:1]), np.array([50.0, 7]))
    np.testing.assert_allclose(path[-1], [1, 7])


def test_nist_problems_are_solved_about_as_often_as_by_minpack(shared):
    def minpack(residual, start):
        tight = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15, "max_nfev": 10_000}
        jacobian = partial(nist.jacobian, residual)
        return least_squares(residual, start, jacobian, method="lm", x_scale="jac", **tight).x

    def ours(residual, start):  # in units of the start, as a network's inputs are standardised
        return start * iterates(lambda u: residual(u * start), np.ones(len(start)))[-1]

    solvers = {"ours": ours, "minpack": minpack}
    missed = {solver: set() for solver in solvers}
    for name in nist.MODELS:
        residual, starts, certified, squares = nist.load(shared / "data" / "nist_strd", name)
        assert np.sum(residual(certified) ** 2) == pytest.approx(squares, rel=1e-6, abs=1e-18)
        for solver, solve in solvers.items():
            with np.errstate(all="ignore"):  # trial steps may overflow
                found = [solve(residual, start) for start in starts]
            if not np.allclose(found, certified, rtol=1e-4, atol=0):
                missed[solver].add(name)
    assert len(missed["minpack"]) <= 3, missed  # or the comparison would be too easy
    assert len(missed["ours"]) <= len(missed["minpack"]) + 2, missed


@pytest.mark.parametrize(
    ("errors", "limit", "best", "used"),
    [
        ([5, 3, 4, 4, 4, 1], 9, 1, 5),
        ([5, 6, 6, 3, 4, 4, 1], 9, 6, 7),
        ([5, 4, 3, 2, 1], 3, 2, 3),
        ([1, 0.9999, 0.9998, 0.9997, 0.1], 9, 3, 4),
        ([2, np.nan, 1, np.nan], 9, 2, 4),
    ],
    ids=["patience", "a gain restarts the wait", "limit", "small gains", "not a number"],
)
def test_early_stopping(errors, limit, best, used):
    counter = count()
    steps = (np.array([next(counter)]) for _ in errors)
    w, least = early_stopping(steps, lambda w: errors[w[0]], 3, limit)
    assert (w[0], least) == (best, errors[best])
    assert next(counter) == used
