"""Resistance matrices for many cases, spread over the workers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...fem import cases as case_tools
from ...fem.arrays import Floats, Ints
from ...fem.converged import MAX_ELEMENTS, Problem, layer_spacing, solve_converged, windows
from ...fem.imported import Imported
from ...fem.mesh import Mesh
from ...fem.profile import DEPTH, UPPER_WIDTH, WIDTH, packed
from ...fem.surrogate import Surrogate, build_surrogate
from ...learn.arrays import Named
from ..runtime.errors import InputError, warn
from ..runtime.workers import Progress, Workers, batches
from .description import Probe

TASK_CASES = 128  # A worker gets up to this many cases. More would leave others idle at the end.
WRITTEN_CASES = 400  # The frames of this many cases are written at once, so the text stays small.
BATCH = 20_000  # The matrices of this many cases are held at once, which bounds the memory.
FEW_CASES = 4  # Up to this many cases, solving each is quicker than building a surrogate.
PLAIN_LEVEL = 2  # This level of mesh is about as fine as the probe paper's.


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
        """R (C, L, L) ohm for cases (C, P + L) within the ranges."""
        window = _window_of([surrogate.ranges for surrogate in self.surrogates], cases)
        count = self.surrogates[0].models[0].ports.shape[1]
        result = np.empty((len(cases), count, count))
        for index, surrogate in enumerate(self.surrogates):
            tasks = batches(np.flatnonzero(window == index), TASK_CASES)
            solved = self.workers.map(surrogate.resistances, [cases[rows] for rows in tasks])
            for part, rows in zip(solved, tasks, strict=True):
                result[rows] = part
        return result

    @property
    def smooth(self) -> Solver:
        """The same in double precision, for finite differences, which magnify round-off."""
        return Solver([each.in_precision(np.float64) for each in self.surrogates], self.workers)

    def forward(self, profiles: Named, impedances: Floats) -> Floats:
        """The same, for named parameters (C,) and contact impedances (C, L) ohm m²."""
        return self.resistances(np.hstack([packed(profiles), impedances]))


def _window_of(parts: list[Floats], cases: Floats) -> Ints:
    return np.searchsorted([ranges[DEPTH, 1] for ranges in parts[:-1]], cases[:, DEPTH])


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
    """R (C, L, L) ohm of any cases (C, P + L), and the estimated worst error of a voltage."""
    problem, count = probe.problem, len(probe.numbers)
    inside = case_tools.within(probe.ranges, cases, count)
    groups = [(np.flatnonzero(inside), probe.ranges)]
    if not inside.all():
        groups.append((np.flatnonzero(~inside), case_tools.bounding_ranges(cases[~inside], count)))
    result, errors, single = np.empty((len(cases), count, count)), [], []
    for rows, ranges in groups:
        parts = windows(problem, ranges)
        window = _window_of(parts, cases[rows])
        busy = np.bincount(window, minlength=len(parts)) > FEW_CASES
        single += rows[~busy[window]].tolist()
        if busy.any():
            solver = _solver(problem, [parts[k] for k in np.flatnonzero(busy)], workers)
            for some in batches(rows[busy[window]], BATCH):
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

    def solved() -> Iterator[tuple[Floats, Floats]]:
        workers.doing(None)
        for rows in batches(np.arange(len(cases)), BATCH):
            progress.reached(int(rows[0]))
            yield cases[rows], solver.resistances(cases[rows])

    return solved(), solver.error


def plain_mesh(probe: Probe) -> Mesh:
    """The mesh of `--direct` and `--vtk`: an imported one as it is, or else the second level."""
    if isinstance(probe.shape, Imported):
        return probe.shape.base
    ranges = probe.ranges.copy()
    widths = [WIDTH, UPPER_WIDTH] if case_tools.has_upper(ranges) else [WIDTH]
    ranges[widths] = np.maximum(ranges[widths], probe.problem.shape.depth / 20)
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
    return case_tools.draw(probe.ranges, len(probe.numbers), count, rng, probe.ratio)
