"""Growing a reduced basis: solve the case that it serves worst, add what it missed, and repeat."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .. import cases
from ..arrays import Floats
from ..converged import Problem
from ..profile import DEPTH, WIDTH
from .reduced import Discretisation, galerkin, orthonormal, reduce, snapshot_fields, worst_patterns

Map = Callable[[Callable[[Any], Floats], Iterable[Any]], Iterable[Floats]]  # such as `map`

CANDIDATES = 80, 640  # One round tries between these numbers of cases, more for sharper profiles.
ROUNDS, MAX_SNAPSHOTS = 4, 120  # These end a search that does not converge; the error is reported.
# The coarse mesh can overrate a candidate's error. If it did so by more than this factor, the
# small true error says nothing about the other candidates, and the round goes on.
FALSE_LEAD = 20
NEGLIGIBLE = 0.2  # A case whose error is under this share of the tolerance needs no further field.
# Two candidates are solved as one if their interfaces are this many times the sum of their widths
# apart, so that neither bends the other, and if the lesser error is this share of the greater.
APART, LIKE = 1.5, 0.2
STACKED_ERROR = 10  # Within this many tolerances, what sets a stack apart would lengthen the basis.
STACKED_DEPTHS = 8  # With electrodes at fewer depths, one interface changes most of the fields.
STACKED_CONTRAST = 3.0  # Their |ln(σ1 / σ0)| add up, so greater ones would cost too many digits.


@dataclass(frozen=True)
class Snapshot:
    """A solved case adds the fields of its current `patterns` (L, k) to the basis.

    size   the number of fields in the basis once they have joined it
    error  the relative error that the basis had left in the case's voltages
    """

    case: Floats
    patterns: Floats
    size: int
    error: float


def candidate_count(problem: Problem, ranges: Floats) -> int:
    """Enough hard cases not to step over a depth at which the field changes abruptly."""
    steps = sum(
        np.ptp(depths) * problem.steepness / width * (1 + contrast) / 3
        for depths, width, contrast in cases.interfaces(ranges)
    )
    return int(np.clip(steps, *CANDIDATES))


def grow(
    problem: Problem,
    ranges: Floats,
    grids: list[Discretisation],
    modes: Floats,
    tolerance: float,
    spread: Map,
) -> tuple[list[Snapshot], list[Floats]]:
    """The snapshots, and the basis that they give on each of the meshes, coarsest first.

    The coarsest mesh, whose profiles have these `modes`, finds the worst of many candidates. The
    finest decides what to add, and stops at a relative error within `tolerance`. Then fresh
    candidates test the basis, until a whole round of them finds little to add.
    """
    count = problem.electrodes
    bases = [np.empty((grid.network.unknowns, 0)) for grid in grids]
    snapshots: list[Snapshot] = []
    central = cases.central(ranges, count)
    norms = [grid.inner_product(central) for grid in grids]

    def learn(case: Floats) -> None:
        solved = [snapshot_fields(grid, case) for grid in grids]
        exact, weights = solved[-1][-count:], galerkin(grids[-1], bases[-1], case)
        estimate = bases[-1][-count:] @ weights
        error = float(problem.error(estimate, exact))
        patterns = worst_patterns(exact, exact - estimate)
        if error < NEGLIGIBLE * tolerance:
            patterns = patterns[:, :0]
        snapshots.append(Snapshot(case, patterns, len(weights) + len(patterns.T), error))
        for k, fields in enumerate(solved):
            bases[k] = np.hstack([bases[k], orthonormal(fields @ patterns, bases[k], norms[k])])

    learn(central)
    model = None
    for seed in range(ROUNDS):
        candidates = problem.hard_cases(ranges, candidate_count(problem, ranges) + seed, seed)
        rough = np.array(list(spread(grids[0].resistance, candidates)))
        first, trusted = len(snapshots), np.ones(len(candidates))
        while len(snapshots) < MAX_SNAPSHOTS:
            model = reduce(grids[0], bases[0], modes, model)
            errors = trusted * problem.error(model.resistances(candidates), rough)
            stack = _stack(problem, ranges, candidates, errors)
            if stack is not None and snapshots[-1].error > STACKED_ERROR * tolerance:
                learn(stack)
                continue
            learn(candidates[errors.argmax()])
            if errors.max() > max(tolerance, FALSE_LEAD * snapshots[-1].error):
                trusted[errors.argmax()] = 0  # the modes erred, so others may still be served worse
            elif snapshots[-1].error < tolerance * (1.5 if seed else 1):
                break
        if all(snapshot.error < 2 * tolerance for snapshot in snapshots[first:]):
            break
    return snapshots, bases


def _stack(problem: Problem, ranges: Floats, candidates: Floats, errors: Floats) -> Floats | None:
    """One case that stands for the worst candidate and for another bad one, if there is one.

    A sharp interface changes little but the fields of the electrodes near it. So most of a solve's
    L fields add nothing, unless a second interface lies near other electrodes.
    """
    mild = not cases.has_upper(ranges) and cases.contrast(ranges) <= STACKED_CONTRAST
    if not mild or len(np.unique(problem.shape.depths.round(3))) < STACKED_DEPTHS:
        return None
    worst = candidates[errors.argmax()]
    gaps = np.abs(candidates[:, DEPTH] - worst[DEPTH])
    others = errors * (gaps > APART * (candidates[:, WIDTH] + worst[WIDTH]))
    if others.max() < LIKE * errors.max():
        return None
    return cases.stacked(worst, candidates[others.argmax()], problem.shape.depths)


def replay(grid: Discretisation, snapshots: list[Snapshot], begun: Floats, spread: Map) -> Floats:
    """The basis that the same snapshots give on another mesh; `begun` holds its first fields."""
    basis = np.empty((grid.network.unknowns, snapshots[-1].size))
    basis[:, : begun.shape[1]] = begun
    rest = [snapshot for snapshot in snapshots if snapshot.size > begun.shape[1]]
    norm = grid.inner_product(snapshots[0].case)
    solved = spread(partial(_added_fields, grid), rest)
    for snapshot, fields in zip(rest, solved, strict=True):
        n = snapshot.size - len(snapshot.patterns.T)
        basis[:, n : snapshot.size] = orthonormal(fields, basis[:, :n], norm)
    return basis


def _added_fields(grid: Discretisation, snapshot: Snapshot) -> Floats:
    return np.asarray(snapshot_fields(grid, snapshot.case) @ snapshot.patterns)
