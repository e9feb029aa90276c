"""A function as linear pieces."""

import numpy as np
import pytest

from bedlevel.learn.probe import cells


def test_cells_tile_the_box_and_split_only_where_the_function_bends():
    def function(points):
        return np.exp(4 * points[:, :1]) + 3 * points[:, 1:]

    edges = [np.array([0.0, 0.5, 1]), np.array([0.0, 2])]
    table = cells.tabulate(function, lambda bend, *_: np.abs(bend[..., 0]), edges, 0.01, 1000, 3000)
    assert table.widths.prod(axis=1).sum() == pytest.approx(2)
    assert (table.widths[:, 1] == 2).all()
    assert table.widths[table.centres[:, 0].argmin(), 0] >= 4 * table.widths[:, 0].min()
    points = np.random.default_rng(0).uniform(0, [1, 2], (300, 2))
    np.testing.assert_allclose(table.evaluate(points), function(points), atol=0.015)


@pytest.mark.parametrize(("budget", "most"), [(5, 15), (15, 5)])
def test_a_function_that_stays_far_too_curved_gets_the_most_cells(budget, most):
    edges = [np.array([0.0, 1])]
    table = cells.tabulate(np.exp, lambda bend, *_: np.abs(bend[..., 0]), edges, 1e-9, budget, most)
    assert len(table.centres) == most
