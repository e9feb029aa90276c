"""The fast path: `solve_converged` for many cases, from reduced bases that check themselves.

Solves on the finest mesh are dear, but what a basis misses is nearly the same on every level. So
all levels share only the first few snapshots, and one cheaper level, the rich one, supplies the
rest:

    R = Σ_k w_k R_k(shared) + [R_rich(all) - R_rich(shared)]
"""

from dataclasses import dataclass, replace

import numpy as np

from . import cases
from .arrays import Floats
from .converged import Problem, choose_levels, extrapolation
from .reduced import ReducedModel, galerkin_error, reduce, worst_patterns

SHARED_TOLERANCE = 2.5e-3  # of the formula above, if the rich level were exact
CONFIRMATIONS = 3  # snapshots in a row must meet it, since one can by luck
RICH_TOLERANCE = 1e-3  # of the rich level's basis
CANDIDATES = 160  # hard cases, solved on the coarsest mesh to find the next snapshot
MAX_SHARED = 24  # snapshots
MAX_SNAPSHOTS = 80
PROFILES = 2000  # samples that the profile's modes must span


@dataclass(frozen=True)
class Surrogate:
    """Reduced models whose sum is R, and two relative errors of the voltages.

    mesh_error   the largest estimate of the extrapolation's error, over the shared snapshots
    basis_error  measured against direct solves of the hardest cases, before the bases saw them
    """

    ranges: Floats
    models: list[ReducedModel]
    mesh_error: float
    basis_error: float

    def resistances(self, rows: Floats) -> Floats:
        """R (C, L, L) ohm for cases (C, 4 + L) within the ranges."""
        return np.asarray(sum(model.resistances(rows) for model in self.models))


def build_surrogate(problem: Problem, ranges: Floats) -> Surrogate:
    """Solve the case that the bases serve worst, add what they missed, and repeat."""
    count = len(problem.shape.depths)
    candidates, profiles = cases.hard(ranges, count, CANDIDATES), cases.hard(ranges, 0, PROFILES)
    levels, grids, _ = choose_levels(problem, ranges, candidates[CANDIDATES // 2])
    weights, rich = extrapolation(levels)[0], max(len(levels) - 2, 0)
    rough = np.array([grids[0].solve(case).resistance for case in candidates])
    bases = [np.empty((grid.network.unknowns, 0)) for grid in grids]

    def learn(case: Floats, depth: int) -> tuple[Floats, Floats]:
        """Enrich the first `depth` levels. Returns their R, and the part that each missed."""
        exact, errors = zip(
            *(galerkin_error(grids[k], bases[k], case) for k in range(depth)), strict=True
        )
        patterns = worst_patterns(exact[rich], errors[rich][-count:])
        for k, error in enumerate(errors):
            bases[k] = np.hstack([bases[k], error @ patterns])
        return np.array(exact), np.array([error[-count:] for error in errors])

    def worst_case() -> Floats:
        estimates = reduce(grids[0], bases[0], profiles).resistances(candidates)
        return np.asarray(candidates[problem.error(estimates, rough).argmax()])

    mesh_errors, slips = [], []
    for snapshot in range(MAX_SHARED):
        case = worst_case() if snapshot else cases.central(ranges, count)
        exact, missed = learn(case, len(levels))
        limit, mesh_error = problem.extrapolate(levels, exact)
        mesh_errors.append(mesh_error)
        slips.append(problem.error(limit - np.tensordot(weights, missed, 1) + missed[rich], limit))
        slip = max(slips[-CONFIRMATIONS:])
        if snapshot >= CONFIRMATIONS and slip < SHARED_TOLERANCE:
            break
    shared = bases[rich].shape[1]
    for _ in range(snapshot, MAX_SNAPSHOTS):
        exact, missed = learn(worst_case(), rich + 1)
        rich_error = problem.error(exact[rich] - missed[rich], exact[rich])
        if rich_error < RICH_TOLERANCE:
            break

    models = []
    for k, (grid, basis) in enumerate(zip(grids, bases, strict=True)):
        model = reduce(grid, basis if k == rich else basis[:, :shared], profiles)
        scales = np.where(np.arange(len(model.scales)) < shared, weights[k], 1.0)
        models.append(replace(model, scales=scales))
    return Surrogate(ranges, models, float(np.max(mesh_errors)), float(max(slip, rich_error)))
