"""The responses to a departure, against solving the departed tank."""

from dataclasses import replace

import numpy as np
import pytest

from bedlevel.fem import cem
from bedlevel.fem.departures import Responses, moved_surfaces
from bedlevel.fem.fast.reduced import discretise
from bedlevel.fem.profile import slab_means
from bedlevel.fem.shapes import Rod
from tests.fem.meshes import assert_close, between, resistance

ROD = Rod(0.5, 1.0, 0.05, 0.9, 0.04, np.array([0.2, 0.5, 0.8]))
CASE = np.array([0.12, 0.03, 0.55, 0.3, 0.01, 0.02, 0.05])


def meshed(rod, level=1):
    return rod.mesh(level, lambda d: 0.1 + 0 * d)


def test_kernels_match_finite_differences():
    mesh = meshed(ROD)
    grid = discretise(mesh, 7)
    sigma = slab_means(CASE[:4], 7, grid.slabs.edges)
    weights = np.random.default_rng(0).normal(size=(3, len(sigma)))
    for found, delta in zip(Responses(grid, weights, [])(CASE), 1e-4 * weights, strict=True):
        more, less = (
            resistance(mesh, grid.slabs.shares @ (sigma / (1 + side * delta)), CASE[4:])
            for side in (1, -1)
        )
        assert_close(found, (more - less) / 2e-4, 1e-5)


def test_a_moved_surface_acts_as_a_tank_that_is_filled_to_another_level():
    mesh, move = meshed(ROD, 2), 0.06
    grid = discretise(mesh, 7)
    others = [replace(grid, network=cem.assemble(moved)) for moved in moved_surfaces(mesh)]
    changes = Responses(grid, np.empty((0, len(grid.slabs.edges) - 1)), others)(CASE)
    for found, rise in zip(changes, [move, -move], strict=True):
        filled = replace(ROD, depth=1 + rise, length=0.9 + rise, depths=ROD.depths + rise)
        case = CASE + rise * np.eye(7)[2]
        exact = discretise(meshed(filled, 2), 7).resistance(case) - grid.resistance(CASE)
        assert between(found) == pytest.approx(between(exact), rel=0.2)


def test_no_surface_moves_past_an_electrode_that_touches_it():
    assert not moved_surfaces(meshed(replace(ROD, depths=np.array([0.02, 0.5, 0.8]))))
