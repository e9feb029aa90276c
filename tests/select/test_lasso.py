"""The LASSO's path against its optimality conditions."""

from itertools import islice, pairwise

import numpy as np
import pytest

from bedlevel.select.correlation import unit_columns
from bedlevel.select.lasso import lasso_path


def problem(kind, seed):
    rng = np.random.default_rng(seed)
    rows, count = {"wide": (8, 20), "tied": (8, 6)}.get(kind, (40, 8))
    x = rng.normal(size=(rows, count)) @ rng.normal(size=(count, count))
    y = x @ rng.normal(size=count) + rng.normal(size=rows)
    if kind == "dependent":
        x[:, 1], x[:, 2], x[:, 5] = 1 - 3 * x[:, 0], x[:, 3] + x[:, 4], 7
    if kind == "rounded":
        x[:, 1], x[:, 2] = x[:, 0].astype(np.float32), x[:, 3].round(4)
    if kind == "tied":
        x, y = 1.0 * (x > 0), 1.0 * (y > np.median(y))
    return unit_columns(x), unit_columns(y)


@pytest.mark.parametrize("kind", ["plain", "wide", "dependent", "rounded", "tied"])
def test_the_kkt_conditions_hold_at_and_between_the_knots(kind):
    """|X'(y - X b)| ≤ λ, and it is λ sign(b) where b is not 0."""
    # A column within 1e-4 of the span of the active ones is kept out, and may pass λ by as much.
    tolerance = 1e-4 if kind == "rounded" else 1e-9
    for seed in range(60):
        x, y = problem(kind, seed)
        knots = [(np.abs(y @ x).max(), np.zeros(x.shape[1])), *islice(lasso_path(x, y), 100)]
        assert knots[-1][0] < 1e-9
        for (high, a), (low, b) in pairwise(knots):
            assert low <= high
            for penalty, weights in (low, b), ((high + low) / 2, (a + b) / 2):
                c, active = (y - x @ weights) @ x, np.abs(weights) > 1e-9
                assert np.abs(c).max() < penalty + tolerance
                assert np.abs(c - penalty * np.sign(weights))[active].max(initial=0) < tolerance
