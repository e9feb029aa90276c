"""The fast path: `solve_converged` for many cases, from reduced bases that check themselves.

Solves on the finest mesh are dear, but each field of a basis adds nearly the same to R on every
level. So the levels share only the first few snapshots, which are extrapolated as usual, and the
second finest level, the rich one, supplies the rest:

    R = Σ_levels weight Σ_{i shared} w_i w_i' + Σ_{i not shared} boost_i w_i w_i'

Here w_i is column i of `ReducedModel.factors`, and boost_i, near 1, extrapolates field i's part
from the two coarser levels once for all cases.
"""

from dataclasses import dataclass, replace

import numpy as np

from .arrays import Floats
from .cases import split
from .converged import Problem, choose_levels, extrapolation
from .fast.greedy import Map, Snapshot, candidate_count, grow, replay
from .fast.reduced import ReducedModel, profile_modes, reduce

# The bases aim at the mesh's own relative error, held between these two. More would be wasted.
TOLERANCES = 7e-4, 2.2e-3
# The fields that are not shared harm the smallest voltages most. So here a voltage counts in full
# down to this share of its frame's median.
SHARING_FLOOR = 0.005
PROFILES = 1200  # The modes must span this many profiles, several for each of the thinnest slabs.


@dataclass(frozen=True)
class Surrogate:
    """Reduced models whose sum is R, and two relative errors of the voltages.

    mesh_error   the estimated error of the extrapolation, on hard cases
    basis_error  measured against direct solves of hard cases that the bases had not seen
    """

    ranges: Floats
    models: list[ReducedModel]
    mesh_error: float
    basis_error: float

    def resistances(self, rows: Floats) -> Floats:
        """R (C, L, L) ohm for cases (C, P + L) within the ranges."""
        return np.asarray(sum(model.resistances(rows) for model in self.models))


def build_surrogate(problem: Problem, ranges: Floats, spread: Map = map) -> Surrogate:
    """For cases within `ranges`, which should be one of `converged.windows`.

    An executor's `map` as `spread` shares out the independent solves, and changes no result.
    """
    trial = problem.hard_cases(ranges, 2 * candidate_count(problem, ranges), seed=100)
    levels, grids, solved = choose_levels(problem, ranges, trial[len(trial) // 4 * 2])
    mesh_error = problem.extrapolate(levels, solved)[1]
    tolerance = float(np.clip(np.nan_to_num(mesh_error, nan=1), *TOLERANCES))
    profiles = split(problem.hard_cases(ranges, PROFILES, 0), problem.electrodes)[0]
    modes = [profile_modes(grid, profiles) for grid in grids]
    snapshots, bases = grow(problem, ranges, grids[:-1] or grids, modes[0], tolerance, spread)
    cheap = [reduce(grids[k], bases.pop(0), modes[k]) for k in range(len(bases))]
    weights = extrapolation(levels, problem.shape.orders)[0]

    finest, fine_model = np.empty((grids[-1].network.unknowns, 0)), None
    for aim in tolerance, tolerance / 2:  # the second, if the check fails the first
        shared, boost, case = _share(problem, levels, snapshots, cheap, trial, aim)
        size = shared[-1].size
        models = [*(model.leading(size) for model in cheap[:-1]), cheap[-1]]
        if len(levels) > 1:
            finest = replay(grids[-1], shared, finest, spread)
            fine_model = reduce(grids[-1], finest, modes[-1], fine_model)
            models.append(fine_model)
        models = [
            replace(model, scales=np.append(np.full(size, weight), boost[size : len(model.ports)]))
            for model, weight in zip(models, weights, strict=True)
        ]
        solved = np.array([grid.resistance(case) for grid in grids])
        limit, error = problem.extrapolate(levels, solved)
        surrogate = Surrogate(ranges, models, max(error, mesh_error), 0)
        estimate = surrogate.resistances(case[None])[0]
        measured = float(problem.error(estimate, limit))
        # Sharing more cannot mend what the rich level itself misses.
        unmendable = solved[len(cheap) - 1] - cheap[-1].resistances(case[None])[0]
        if problem.error(estimate + unmendable, limit) < 2.5 * tolerance:
            break
    return replace(surrogate, basis_error=max(measured, snapshots[-1].error))


def _share(
    problem: Problem,
    levels: list[int],
    snapshots: list[Snapshot],
    models: list[ReducedModel],
    trial: Floats,
    tolerance: float,
) -> tuple[list[Snapshot], Floats, Floats]:
    """The fewest snapshots to share, the boosts (n,), and the `trial` case that they serve worst.

    Richardson's rule predicts a part's limit as rich + reach (rich - coarse). Each boost is the
    least-squares fit of that over the trial cases, and what it misses is the error of not sharing.
    With no coarser level to tell, a part is taken to be as much as a tenth off.
    """
    rich = np.array(list(models[-1].factors(trial)))
    coarse = np.array(list(models[0].factors(trial)))
    whole = rich @ rich.mT
    fine_part, coarse_part = (
        (w**2).sum(axis=1) / np.einsum("cii->c", whole)[:, None] for w in (rich, coarse)
    )
    reach, doubt = (1 / ((levels[1] / levels[0]) ** 2 - 1), 0) if len(models) == 2 else (0, 0.1)
    boost = 1 + reach * (1 - (fine_part * coarse_part).sum(axis=0) / (fine_part**2).sum(axis=0))
    for shared, snapshot in enumerate(snapshots, 1):  # noqa: B007
        size = snapshot.size
        r, c = rich[..., size:], coarse[..., size:]
        missed = (r * (1 + reach + doubt - boost[size:])) @ r.mT - reach * c @ c.mT
        errors = problem.error(whole + missed, whole, SHARING_FLOOR)
        if errors.max() < tolerance:
            break
    return snapshots[:shared], boost, trial[errors.argmax()]
