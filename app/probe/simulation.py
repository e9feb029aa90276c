"""Resistance matrices for many cases, spread over the workers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...fem import cases as case_tools
from ...fem.arrays import Floats, Ints
from ...fem.converged import MAX_ELEMENTS, Problem, layer_spacing, solve_converged, windows
from ...fem.imported import Imported
from ...fem.mesh import Mesh
from ...fem.surrogate import Surrogate, build_surrogate
from ..runtime.errors import InputError, warn
from ..runtime.workers import Progress, Workers
from .description import Probe

TASK_CASES = 1250  # fixed, so that the results do not depend on the number of workers
BATCH = 16 * TASK_CASES  # cases that are solved at once
LEAST_SPLIT = 400  # cases; fewer take less time than sending the surrogate to a worker
FEW_CASES = 4  # up to this many, solving each is quicker than building a surrogate
PLAIN_LEVEL = 2


@dataclass(frozen=True)
class Solver:
    """Surrogates for consecutive windows of the interface's depth."""

    surrogates: list[Surrogate]
    workers: Workers

    @property
    def error(self) -> float:
        """The estimated worst relative error of a voltage."""
        return float(np.max([s.mesh_error + s.basis_error for s in self.surrogates]))

    def resistances(self, cases: Floats) -> Floats:
        """R (C, L, L) ohm for cases (C, 4 + L) within the ranges."""
        window = _window_of([surrogate.ranges for surrogate in self.surrogates], cases)
        tasks = [
            (surrogate, rows)
            for index, surrogate in enumerate(self.surrogates)
            for rows in _tasks(np.flatnonzero(window == index))
        ]
        parts = self.workers.map(
            Surrogate.resistances, [task[0] for task in tasks], [cases[task[1]] for task in tasks]
        )
        result = np.empty((len(cases), cases.shape[1] - 4, cases.shape[1] - 4))
        for (_, rows), part in zip(tasks, parts, strict=True):
            result[rows] = part
        return result


def _tasks(rows: Ints) -> list[Ints]:
    """An even number of equal parts, so that two workers end together; one if the rows are few."""
    if len(rows) < LEAST_SPLIT:
        return [rows] if len(rows) else []
    return np.array_split(rows, 2 * math.ceil(len(rows) / (2 * TASK_CASES)))


def _window_of(parts: list[Floats], cases: Floats) -> Ints:
    return np.searchsorted([ranges[2, 1] for ranges in parts[:-1]], cases[:, 2])


def build_solver(problem: Problem, ranges: Floats, workers: Workers) -> Solver:
    return _solver(problem, windows(problem, ranges), workers)


def _solver(problem: Problem, parts: list[Floats], workers: Workers) -> Solver:
    workers.doing("meshing, and building the reduced bases")
    if len(parts) == 1:
        surrogates = [build_surrogate(problem, parts[0], workers.doing(None).map)]
    else:
        surrogates = list(workers.map(partial(build_surrogate, problem), parts))
    return Solver(surrogates, workers.doing("solving"))


def solve_cases(probe: Probe, cases: Floats, workers: Workers) -> tuple[Floats, float]:
    """R (C, L, L) ohm of any cases (C, 4 + L), and the estimated worst error of a voltage."""
    problem, count = probe.problem, len(probe.numbers)
    inside = case_tools.within(probe.ranges, cases)
    groups = [(np.flatnonzero(inside), probe.ranges)]
    if not inside.all():
        groups.append((np.flatnonzero(~inside), case_tools.bounding_ranges(cases[~inside])))
    result, errors, single = np.empty((len(cases), count, count)), [], []
    for rows, ranges in groups:
        parts = windows(problem, ranges)
        window = _window_of(parts, cases[rows])
        busy = np.bincount(window, minlength=len(parts)) > FEW_CASES
        single += rows[~busy[window]].tolist()
        if busy.any():
            solver = _solver(problem, [parts[k] for k in np.flatnonzero(busy)], workers)
            for some in np.array_split(rows[busy[window]], len(rows) // BATCH + 1):
                result[some] = solver.resistances(cases[some])
            errors.append(solver.error)
    solved = workers.doing("solving").map(partial(solve_converged, problem), cases[single])
    for row, (resistance, error) in zip(single, solved, strict=True):
        result[row] = resistance
        errors.append(error)
    return result, float(np.max(errors))


def solve_in_batches(
    probe: Probe, cases: Floats, workers: Workers
) -> tuple[Iterator[tuple[Floats, Floats]], float]:
    """As `solve_cases`, for cases within the ranges: (cases, R), with one batch held at a time."""
    if len(cases) <= BATCH:
        resistances, error = solve_cases(probe, cases, workers)
        return iter([(cases, resistances)]), error
    solver = build_solver(probe.problem, probe.ranges, workers)
    progress = Progress("solving", len(cases))

    def batches() -> Iterator[tuple[Floats, Floats]]:
        workers.doing(None)
        for start in range(0, len(cases), BATCH):
            progress.reached(start)
            yield cases[start : start + BATCH], solver.resistances(cases[start : start + BATCH])

    return batches(), solver.error


def plain_mesh(probe: Probe) -> Mesh:
    """The mesh of `--direct` and `--vtk`: an imported one as it is, or else the second level."""
    if isinstance(probe.shape, Imported):
        return probe.shape.base
    ranges = probe.ranges.copy()
    ranges[3] = np.maximum(ranges[3], probe.problem.shape.depth / 20)
    shape, spacing = probe.problem.shape, layer_spacing(probe.problem, ranges)
    if len(shape.mesh(1, spacing).elements) * PLAIN_LEVEL**3 > MAX_ELEMENTS:
        raise InputError(
            f"the probe's plain mesh would pass the limit of {MAX_ELEMENTS:,} tetrahedra."
            " Leave out --direct and --vtk, or give it fewer or larger electrodes."
        )
    return shape.mesh(PLAIN_LEVEL, spacing)


def error_summary(error: float) -> dict[str, float]:
    """The summary's entry for the estimated error, with a warning if that breaks the promise."""
    if np.isnan(error):
        warn("the mesh is too large to refine, so its error is neither removed nor estimated.")
    elif error > 0.01:
        warn(f"the smallest voltages may be {error:.1%} off: a finer mesh would pass the limit.")
    return {"discretisation_error": error}


def draw_cases(probe: Probe, count: int, rng: np.random.Generator) -> Floats:
    return case_tools.draw(probe.ranges, len(probe.numbers), count, rng)


def blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + TASK_CASES) for start in range(0, count, TASK_CASES))
