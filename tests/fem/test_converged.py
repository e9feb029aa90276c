"""Extrapolated solutions against exact ones, and the honesty of the estimated error."""

import numpy as np
import pytest
from scipy.integrate import quad

from bedlevel.fem import converged, patterns, profile
from bedlevel.fem.cases import bounding_ranges
from bedlevel.fem.converged import Problem, solve_converged
from bedlevel.fem.fast.reduced import discretise
from bedlevel.fem.imported import Imported
from bedlevel.fem.shapes import Rod, Wall
from tests.fem import meshes
from tests.fem.oracles import TANK, wall_series

ONE_CHANNEL = np.array([[0, 1, 0, 1]])


@pytest.mark.parametrize("levels", [[1, 2], [1, 2, 3], [2, 3, 4]])
def test_extrapolation_brackets_the_limit(levels):
    h = 1 / np.array(levels)
    values = 5 - h**2 - 0.3 * h**3.5 if len(levels) == 3 else 5 - h**1.7
    limit, spread = converged.extrapolation(levels, (3, 4)) @ values
    assert abs(limit - 5) < abs(spread) < 5 - values[-1]


@pytest.mark.parametrize(
    ("count", "width", "z"), [(16, 0.025, 0.05), (6, 0.05, 0.005), (6, 0.05, 5)]
)
def test_wall_is_within_one_percent_of_the_series(count, width, z):
    radius, height = TANK["radius"], TANK["height"]
    angles = (np.arange(count) + 0.5) * 2 * np.pi / count
    wall = Wall(radius, height, width, height, angles, np.full(count, height / 2))
    neighbours = [(k, (k + 1) % count) for k in range(count)]
    channels = patterns.channels(neighbours, range(count), neighbours)
    case = np.r_[0.02, 0.02, 0.03, 0.02, np.full(count, z)]
    r, estimate = solve_converged(Problem(wall, 4, channels), case)
    exact = wall_series(radius, height, count, width, 0.02, z, terms=256)
    error = np.abs(patterns.transfer(r, channels) / patterns.transfer(exact, channels) - 1).max()
    assert error < 0.01
    assert error / 3 < estimate < 3 * error


def test_estimate_holds_where_the_second_term_vanishes_by_chance():
    rod = Rod(1, 1.5, 0.04, 1.4, 0.05, np.array([0.3, 0.55, 0.8, 1.05, 1.3]))
    problem = Problem(rod, 7, patterns.channels([(0, 1), (2, 3), (2, 4)], range(5)))
    case = np.array([0.0021, 1.08, 1.3, 0.65, 0.45, 9.9, 0.005, 2.4, 2e-5])
    spacing = converged.layer_spacing(problem, bounding_ranges(case[None], problem.electrodes))
    finer = [discretise(rod.mesh(level, spacing), 7).resistance(case) for level in (4, 5, 6)]
    r, estimate = solve_converged(problem, case)
    error = problem.error(r, problem.extrapolate([4, 5, 6], np.array(finer))[0])
    assert error / 3 < estimate < 3 * error


def test_imported_cube_is_within_one_percent():
    problem = Problem(Imported(meshes.cube(2)), 4, ONE_CHANNEL)
    r, estimate = solve_converged(problem, np.array([1, 1, 0.05, 0.05, 0.01, 0.01]))
    assert meshes.between(r) == pytest.approx(19.35, rel=0.01)
    assert estimate < 0.01


@pytest.mark.parametrize("row", [(0.1, 1, 0.04, 0.02), (2, 0.01, 0.063, 0.004)])
def test_imported_sigmoid_bar_is_within_one_percent(row):
    problem = Problem(Imported(meshes.bar([0, 0.05, 0.1])), 4, ONE_CHANNEL)
    r, _ = solve_converged(problem, np.array([*row, 0.01, 0.03]))
    liquid = quad(lambda d: 1 / profile.conductivity(np.array(row), 4, np.array([d]))[0], 0, 0.1)[0]
    assert meshes.between(r) == pytest.approx((0.04 + liquid) / (0.02 * 0.01), rel=0.01)


def test_between_distant_rings_a_narrow_tank_is_a_layered_wire():
    """Far from the driven rings the current is axial: U_M - U_N = ∫ dd / (σ A)."""
    rod = Rod(0.04, 1, 0.02, 1, 0.004, np.array([0.05, 0.3, 0.7, 0.95]))
    row, channel = np.array([1, 0.05, 0.52, 0.05]), np.array([[0, 3, 1, 2]])
    r, _ = solve_converged(Problem(rod, 4, channel), np.r_[row, np.ones(4)])
    liquid = quad(lambda d: 1 / profile.conductivity(row, 4, np.array([d]))[0], 0.3, 0.7)[0]
    exact = liquid / (np.pi * (0.04**2 - 0.01**2))
    assert patterns.transfer(r, channel)[0] == pytest.approx(exact, rel=0.01)
