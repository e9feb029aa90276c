"""The default recipe's criterion of electrode selection, and its trial of each design."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...fem.arrays import Floats
from ...fem.cases import split
from ...fem.profile import DEPTH, named
from ...learn.probe.instrument import frame_size
from ...learn.probe.linearisation import Linearisation, linearise
from ...learn.probe.table import ProfileTable
from ...learn.probe.view import view_of
from ...select.probe.linearised import expected_error
from ..runtime.errors import InputError
from ..runtime.workers import Workers
from .answers import answer
from .description import Probe
from .designs import Design, redesigned
from .heads import profile_features, train_depth_head
from .lessons import noisy_parts
from .model import THRESHOLD
from .scoring import depth_rmse
from .selection import Study, StudyOptions, tried
from .simulation import Solver, draw_cases
from .tabulation import CHECKS, build_table, table_solver
from .training import CASES, PLAN

LINEARISED_CASES = 200  # Spread evenly in depth, this many settle the order of the subsets.
TRIAL_CASES = 320  # This many give a depth error to about 9 %, and take most of the time.
THOROUGH = 5  # A single size can afford this many times the cases, and then gets 4 %.


def surveying(probe: Probe) -> Probe:
    """The probe with neighbours driven all the way round, which measures all that a subset can."""
    electrodes = len(probe.numbers)
    ring = [(k, (k + 1) % electrodes) for k in range(electrodes)]
    return replace(probe, injections=ring, pairs=probe.pairs and ring, listed=None)


def default_study(
    probe: Probe,
    options: StudyOptions,
    workers: Workers,
    solver: Solver | None = None,
    count: int = TRIAL_CASES,
    table: ProfileTable | None = None,
) -> Study:
    """A `solver` or a `table` that is given must serve the `surveying` probe."""
    if options.folds > 1:
        raise InputError("--folds belongs to the paper's wrapper. Add --recipe paper.")
    electrodes, seed, survey = len(probe.numbers), options.seed, surveying(probe)
    solver, rng = solver or table_solver(survey, workers), np.random.default_rng(seed)
    checks = draw_cases(probe, CHECKS, rng)
    table = table or build_table(survey, solver, checks, solver.resistances(checks))

    def spread_in_depth(count: int) -> Floats:
        cases, (low, high) = draw_cases(probe, count, rng), probe.scored_depths
        cases[:, DEPTH] = low + (high - low) * (np.arange(count) + rng.random(count)) / count
        return rng.permutation(cases)

    def criterion() -> partial[float]:
        profiles, impedances = split(spread_in_depth(LINEARISED_CASES), electrodes)
        forward = solver.smooth.forward
        near = linearise(forward, probe.process, table.contacts, named(profiles), impedances)
        return partial(_expected_depth_error, probe, near)

    guide, fresh = criterion(), criterion()
    count *= THOROUGH if options.one_size else 1
    cases = draw_cases(probe, CASES, rng) if options.network_only else spread_in_depth(count)
    solved = split(cases, electrodes), solver.resistances(cases)
    if options.network_only:
        error = partial(_network_error, *solved, seed)
    else:
        error = partial(_posterior_error, survey, table, *solved, seed)
    trial = partial(tried, survey, cases[:, DEPTH], error)
    return Study(
        partial(redesigned, probe), guide, fresh, trial, solver.error, options.network_only
    )


def _expected_depth_error(probe: Probe, near: Linearisation, design: Design) -> float:
    """The posterior's standard deviation of depth, m, were the frame linear near each case."""
    if not len(design.channels):
        return near.spreads["depth"]
    slopes, noise = near.slopes(replace(probe.instrument, channels=design.channels))
    return near.spreads["depth"] * expected_error(slopes, noise, DEPTH)


def _posterior_error(
    whole: Probe,
    table: ProfileTable,
    labels: tuple[Floats, Floats],
    resistances: Floats,
    seed: int,
    probe: Probe,
    design: Design,
) -> float:
    part, instrument = design.restrict(resistances), probe.instrument
    sizes = frame_size(whole.instrument.voltages(resistances)) / frame_size(
        instrument.voltages(part)
    )
    table = table.restricted(list(design.subset), len(design.channels), float(np.median(sizes)))
    frames = instrument.measure(part, np.random.default_rng([seed, 1]))
    view = view_of(instrument, probe.process, table)
    depths = [answer(probe, view, THRESHOLD, frame)[0].get("depth", np.nan) for frame in frames]
    return depth_rmse(probe, np.array(depths), labels[0][:, DEPTH])


def _network_error(
    labels: tuple[Floats, Floats], resistances: Floats, seed: int, probe: Probe, design: Design
) -> float:
    rng = np.random.default_rng([seed, 1])
    *seen, test = noisy_parts(probe, labels, design.restrict(resistances), rng)
    head = train_depth_head(
        profile_features(probe, seen[0].frames), PLAN, seen, seed, Workers(quiet=True)
    )
    depths = head.predict(test.frames)[:, 0].clip(0, probe.tank_depth)
    return depth_rmse(probe, depths, test.profiles[:, DEPTH])
