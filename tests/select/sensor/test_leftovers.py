"""The search of a residual, against plain least squares and planted causes."""

import numpy as np
import pytest

from bedlevel.select.correlation import unit_columns
from bedlevel.select.sensor.leftovers import best_addition, best_product

RNG = np.random.default_rng(0)
X = unit_columns(RNG.normal(size=(500, 30)) + RNG.normal(size=(500, 1)))


@pytest.mark.parametrize("seed", range(5))
def test_the_addition_is_the_one_that_least_squares_gains_most_by(seed):
    y = X @ np.random.default_rng(seed).normal(size=30)
    left = [np.linalg.lstsq(X[:, [0, 1, 2, k]], y)[1][0] for k in range(3, 30)]
    assert best_addition(X.T.astype(np.float32), X[:, :3], y)[0] == 3 + np.argmin(left)


@pytest.mark.parametrize("pair", [(4, 17), (9, 9)])
def test_a_product_or_a_square_is_found(pair):
    x = unit_columns(np.random.default_rng(1).normal(size=(500, 30)))
    assert best_product(x.T.astype(np.float32), x[:, pair].prod(axis=1))[:2] == pair
