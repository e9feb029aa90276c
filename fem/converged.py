"""Converged resistance matrices: P1 solutions on three meshes, extrapolated to zero cell size."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from .arrays import Floats, Ints
from .cases import bounding_ranges, flattened, hard, interfaces
from .fast.reduced import Discretisation, discretise
from .mesh import Mesh
from .meshing.grading import Spacing
from .patterns import FLOOR, relative_error, transfer
from .profile import DEPTH

MAX_ELEMENTS = 2_000_000  # A larger mesh would take gigabytes to factorise.
COMFORTABLE_ELEMENTS = 1_000_000  # A larger third level is made only if two are not accurate.
MESH_TOLERANCE = 7e-3  # A larger estimated error calls for a finer level, since we promise 1 %.
# Extrapolation is assumed to leave at least this share of the finest level's error. It is the
# share that was measured on the rods of `bench/accuracy.py`.
LEAST_LEFT = 0.037
WINDOW_LAYERS = 40  # A mesh has at most this many thin layers on level 1, which keeps it small.


class Shape(Protocol):
    """A tank with electrodes. `depths` (L,) m holds their centres; see `extrapolation`."""

    @property
    def depth(self) -> float: ...
    @property
    def depths(self) -> Floats: ...
    @property
    def electrode_length(self) -> float: ...
    @property
    def orders(self) -> tuple[float, float]: ...
    def mesh(self, level: int, spacing: Spacing) -> Mesh: ...


@dataclass(frozen=True)
class Problem:
    """What is to be solved. Errors are judged on the voltages of `channels` (V, 4)."""

    shape: Shape
    steepness: float
    channels: Ints
    uniform: bool = False  # whether a tank full of either liquid must be served too

    @property
    def electrodes(self) -> int:
        return len(self.shape.depths)

    def error(self, resistance: Floats, exact: Floats, floor: float = FLOOR) -> Floats:
        values, truth = transfer(resistance, self.channels), transfer(exact, self.channels)
        # No transfer resistance exceeds the resistance between A and B, or between M and N.
        pairs = self.channels[:, [0, 1, 0, 1]], self.channels[:, [2, 3, 2, 3]]
        bounds = np.minimum(transfer(exact, pairs[0]), transfer(exact, pairs[1]))
        return relative_error(values, truth, floor, bounds)

    def hard_cases(self, ranges: Floats, count: int, seed: int) -> Floats:
        cases = hard(ranges, self.electrodes, count, seed)
        if self.uniform:
            cases[1::10] = flattened(cases[1::10], self.electrodes)
        return cases

    def extrapolate(self, levels: list[int], resistances: Floats) -> tuple[Floats, float]:
        """The limit (L, L) of the levels' R (K, L, L), and its estimated relative error."""
        limit, spread = np.tensordot(extrapolation(levels, self.shape.orders), resistances, 1)
        return limit, float(self.error(limit + spread, limit))


def extrapolation(levels: list[int], orders: tuple[float, float]) -> Floats:
    """Weights (2, K) of the levels' solutions: those of the limit, and those of its error.

    With h = 1 / level, R(h) = R + a h² + b h^p + ..., where p lies between the two `orders`.
    The limit is the mean of those two extrapolations, and half their difference estimates its
    error. Two levels fit one term, of an order between 1.4 and 2. One level gives no estimate.
    """
    if len(levels) == 1:
        return np.array([[1], [np.nan]])
    powers = [[0, 2, p] for p in orders] if len(levels) == 3 else [[0, 1.4], [0, 2]]
    h = 1 / np.array(levels)
    low, high = np.linalg.inv(h ** np.array(powers)[..., None])[..., 0]
    return np.array([low + high, low - high]) / 2


def layer_spacing(problem: Problem, ranges: Floats) -> Spacing:
    """Level-1 layers thin enough for the sharpest profile, wherever the ranges let it lie.

    σ changes by up to a factor e within T / a, for as many such steps as the contrast has factors
    e. Even a jump needs no layer thinner than a small part of its distance from the electrodes.
    """
    shape = problem.shape

    def spacing(d: Floats) -> Floats:
        away = np.abs(d[..., None] - shape.depths).min(axis=-1)
        thickness = np.full(d.shape, shape.depth / 4)
        for depth, width, steps in interfaces(ranges):
            scale = width / problem.steepness
            low, high = depth[0] - scale * steps, depth[1] + scale * steps
            smooth = scale * (1.2 + 4.5 / (steps + 1e-9))
            thinnest = np.maximum(smooth, (shape.electrode_length + away) / 20)
            outside = np.maximum(np.maximum(low - d, d - high), 0)
            thickness = np.minimum(thinnest + 0.7 * outside, thickness)
        return thickness

    return spacing


def windows(problem: Problem, ranges: Floats) -> list[Floats]:
    """Split the range of D, so that the thin layers of each part make a mesh of modest size."""
    depths, step = np.linspace(ranges[DEPTH, 0], ranges[DEPTH, 1], 2001, retstep=True)
    layers = np.cumsum(step / layer_spacing(problem, ranges)(depths))
    count = int(layers[-1] / WINDOW_LAYERS) + 1
    cuts = np.interp(np.linspace(0, layers[-1], count + 1), layers, depths)
    cuts[[0, -1]] = ranges[DEPTH]
    parts = np.tile(ranges, (count, 1, 1))
    parts[:, DEPTH] = np.column_stack([cuts[:-1], cuts[1:]])
    return list(parts)


def choose_levels(
    problem: Problem, ranges: Floats, case: Floats
) -> tuple[list[int], list[Discretisation], Floats]:
    """Refine until the estimated error on `case` is small, or the next mesh would be too large.

    Returns the last three levels, their meshes ready to solve, and their R (K, L, L) for the case.
    """
    spacing = layer_spacing(problem, ranges)
    levels: list[int] = []
    grids: list[Discretisation] = []
    solved: list[Floats] = []
    while True:
        level = levels[-1] + 1 if levels else 1
        mesh = problem.shape.mesh(level, spacing)
        levels, grids = [*levels[-2:], level], [*grids[-2:], discretise(mesh, problem.steepness)]
        solved = [*solved[-2:], grids[-1].resistance(case)]
        good = problem.extrapolate(levels, np.array(solved))[1] < MESH_TOLERANCE
        coming = len(mesh.elements) * (1 + 1 / level) ** 3
        if coming > MAX_ELEMENTS or (good and (level >= 3 or coming > COMFORTABLE_ELEMENTS)):
            return levels, grids, np.array(solved)


def solve_converged(problem: Problem, case: Floats) -> tuple[Floats, float]:
    """R (L, L) ohm of any case, on meshes made for it, and the estimated error of its voltages.

    The two readings of `extrapolation` can agree by chance on a single case, so the estimate is
    never less than a share of the step from the finest level to the limit.
    """
    levels, _, solved = choose_levels(
        problem, bounding_ranges(case[None], problem.electrodes), case
    )
    limit, error = problem.extrapolate(levels, solved)
    return limit, float(np.maximum(error, LEAST_LEFT * problem.error(solved[-1], limit)))
