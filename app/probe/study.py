"""The simulations behind an electrode selection: two criteria, and a trial of the estimator."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...fem.arrays import Floats
from ...select.scores import Subset
from ..runtime.workers import Workers
from .criteria import Wrapper, linearise
from .description import Probe
from .designs import Design, as_listed, redesigned
from .networks import DEFAULT, PAPER, Labelled
from .simulation import Solver, build_solver, draw_cases
from .table import build_table, table_solver
from .training import CASES, DEFAULT_CASES, TABLE_CHECKS, split_rows
from .trials import Trial

LINEARISED_CASES = 200
TRIAL_CASES = 600

Judge = Callable[[Design], float]


@dataclass(frozen=True)
class Study:
    """`guide` steers the search, and `fresh` is the same criterion on cases that it never saw."""

    design: Callable[[Subset], Design]
    guide: Judge
    fresh: Judge
    trial: Judge
    discretisation_error: float


def default_study(
    probe: Probe,
    network_only: bool,
    seed: int,
    workers: Workers,
    cases: int = TRIAL_CASES,
    solver: Solver | None = None,
) -> Study:
    # The table must serve any subset. Neighbours, all the way round, measure all that one can.
    ring = [(k - 1, k) for k in range(1, len(probe.numbers))] + [(len(probe.numbers) - 1, 0)]
    survey = replace(probe, injections=ring, pairs=probe.pairs and ring)
    solver, rng = solver or table_solver(survey, workers), np.random.default_rng(seed)
    checks = draw_cases(probe, TABLE_CHECKS, rng)
    table = build_table(survey, solver, checks, solver.resistances(checks))

    def spread_in_depth(count: int) -> Floats:
        rows = draw_cases(probe, count, rng)
        low, high = probe.scored_depths
        rows[:, 2] = low + (high - low) * (np.arange(count) + rng.random(count)) / count
        return rng.permutation(rows)

    guide, fresh = (
        linearise(probe, solver, table.contacts, spread_in_depth(LINEARISED_CASES))
        for _ in range(2)
    )
    rows = draw_cases(probe, DEFAULT_CASES, rng) if network_only else spread_in_depth(cases)
    trial = Trial(
        survey, DEFAULT, None if network_only else table, rows, solver.resistances(rows), seed
    )
    return Study(partial(redesigned, probe), guide, fresh, trial, solver.error)


def paper_study(
    probe: Probe, folds: int, seed: int, workers: Workers, solver: Solver | None = None
) -> Study:
    solver = solver or build_solver(probe.problem, probe.ranges, workers)
    rng = np.random.default_rng(seed)
    cases = draw_cases(probe, CASES, rng)
    resistances = solver.resistances(cases)
    frames = probe.measure(resistances, rng)
    training, validation, test = split_rows(PAPER, CASES)
    seen = len(training) + len(validation)
    splits = [(training, validation, validation)]
    if folds > 1:
        parts = np.array_split(np.arange(seen), folds)
        splits = [(np.delete(np.arange(seen), part), part, part) for part in parts]
    guide = Wrapper(probe, Labelled(frames[:seen], cases[:seen]), splits, seed)
    fresh = Wrapper(probe, Labelled(frames, cases), [(a, b, test) for a, b, _ in splits], seed)
    trial = Trial(probe, PAPER, None, cases, resistances, seed)
    return Study(partial(as_listed, probe), guide, fresh, trial, solver.error)
