"""The fast path: `solve_converged` for many cases, from reduced bases that check themselves.

Solves on the finest mesh are dear, but each field of a basis adds nearly the same to R on every
level. So the levels share only the first few snapshots, which are extrapolated as usual, and the
second finest level, the rich one, supplies the rest:

    R = Σ_levels weight Σ_{i shared} w_i w_i' + boost Σ_{i not shared} w_i w_i'

Here w_i is column i of the level's `ReducedModel.factors`. The rich level's voltages fall short of
the limit by shares up to some `gap`, which one hard case estimates. The parts are taken to fall
short likewise, so boost = 1 + gap / 2.
"""

from contextlib import suppress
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
# Fields are shared until the gap, times the part that is left, is within this many tolerances.
SHARING_ERROR = 1.5
# The late fields are the least resolved. They can be this far off, however small the whole gap is.
LEAST_GAP = 0.07
SINGLE_FIELDS = 160  # A smaller basis gains little from single precision.
ROUND_OFF = 1e-4  # Single precision may move the worst voltage by this hundredth of the promise.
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

    def in_precision(self, precision: type) -> Surrogate:
        models = [replace(model, terms=model.terms.astype(precision)) for model in self.models]
        return replace(self, models=models)


def build_surrogate(problem: Problem, ranges: Floats, spread: Map = map) -> Surrogate:
    """For cases within `ranges`, which should be one of `converged.windows`.

    An executor's `map` as `spread` shares out the independent solves, and changes no result.
    """
    trial = problem.hard_cases(ranges, 2 * candidate_count(problem, ranges), seed=100)
    levels, grids, solved = choose_levels(problem, ranges, trial[len(trial) // 4 * 2])
    limit, mesh_error = problem.extrapolate(levels, solved)
    tolerance = float(np.clip(np.nan_to_num(mesh_error, nan=1), *TOLERANCES))
    profiles = split(problem.hard_cases(ranges, PROFILES, 0), problem.electrodes)[0]
    modes = [profile_modes(grid, profiles) for grid in grids]
    snapshots, bases = grow(problem, ranges, grids[:-1] or grids, modes[0], tolerance, spread)
    cheap = [reduce(grids[k], bases.pop(0), modes[k]) for k in range(len(bases))]
    weights = extrapolation(levels, problem.shape.orders)[0]
    gap = float(problem.error(solved[len(cheap) - 1], limit))

    finest, fine_model = np.empty((grids[-1].network.unknowns, 0)), None
    for aim in tolerance, tolerance / 3:  # the second, if the check fails the first
        most_left = SHARING_ERROR * aim / max(gap, LEAST_GAP)
        shared, case = _share(problem, snapshots, cheap[-1], trial, most_left)
        size = shared[-1].size
        models = [*(model.leading(size) for model in cheap[:-1]), cheap[-1]]
        if len(levels) > 1:
            finest = replay(grids[-1], shared, finest, spread)
            fine_model = reduce(grids[-1], finest, modes[-1], fine_model)
            models.append(fine_model)
        models = [
            replace(model, scales=np.where(np.arange(len(model.ports)) < size, weight, 1 + gap / 2))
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
    surrogate = replace(surrogate, basis_error=max(measured, snapshots[-1].error))
    large = snapshots[-1].size >= SINGLE_FIELDS
    return _in_single_precision(problem, surrogate, trial[::3]) if large else surrogate


def _in_single_precision(problem: Problem, surrogate: Surrogate, trial: Floats) -> Surrogate:
    """The surrogate, factorised faster if that hardly moves a voltage of the `trial` cases."""
    single = surrogate.in_precision(np.float32)
    with suppress(ValueError):  # At a high contrast, single precision finds a system singular.
        errors = problem.error(single.resistances(trial), surrogate.resistances(trial))
        if errors.max() < ROUND_OFF:
            return single
    return surrogate


def _share(
    problem: Problem, snapshots: list[Snapshot], rich: ReducedModel, trial: Floats, most_left: float
) -> tuple[list[Snapshot], Floats]:
    """The fewest snapshots to share, and the `trial` case that they serve worst.

    They leave to the other fields less than the share `most_left` of any voltage.
    """
    factors = np.array(list(rich.factors(trial)))
    whole = factors @ factors.mT
    for shared, snapshot in enumerate(snapshots, 1):  # noqa: B007
        first = factors[..., : snapshot.size]
        left = problem.error(first @ first.mT, whole, SHARING_FLOOR)
        if left.max() < most_left:
            break
    return snapshots[:shared], trial[left.argmax()]
