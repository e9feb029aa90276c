"""From a probe, and perhaps measured frames, to a model and its errors on unseen cases."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...fem import cases as case_tools
from ...fem.arrays import Floats, Ints
from ...fem.converged import solve_converged
from ..runtime.errors import InputError, warn
from ..runtime.workers import Workers
from .description import Probe
from .estimation import DEPTH, Estimator
from .model import Model
from .networks import FALSE_ALARMS, Labelled, Networks, Recipe, train_networks
from .scoring import depth_rmse, score, scored
from .simulation import Solver, build_solver, draw_cases, error_summary
from .table import build_table, table_solver

CASES, DEFAULT_CASES = 10_000, 8000  # the paper's, and ours
PAPER_SPLIT = 0.4, 0.7  # where the training cases end, and the validation cases
DEFAULT_SPLIT = 0.77, 0.92
REPEATS = 3  # the default's networks see each case with this many draws of the noise
TABLE_CHECKS = 1000
THRESHOLDS = 0.35, 0.95  # the least and the greatest probability that no_interface needs
FAINT = 0.15  # the share of cases that are tried to set it
FEWEST_ROWS = 30
RUNS = 20  # measured rows are split in this many runs of neighbours, which are much alike

Trained = tuple[Model, dict[str, Any]]


def train(
    probe: Probe,
    recipe: Recipe,
    seed: int,
    workers: Workers,
    count: int | None = None,
    solver: Solver | None = None,
) -> Trained:
    """Learn from `count` simulated cases."""
    rng, count = np.random.default_rng(seed), count or (CASES if recipe.paper else DEFAULT_CASES)
    solver = solver or (
        build_solver(probe.problem, probe.ranges, workers)
        if recipe.paper
        else table_solver(probe, workers)
    )
    cases = draw_cases(probe, count, rng)
    resistances = solver.resistances(cases)
    training, validation, test = measured_parts(probe, recipe, cases, resistances, rng)
    uniform = None
    if not recipe.paper:
        uniform = probe.measure(solver.resistances(case_tools.flattened(cases[: count // 8])), rng)
    networks = train_networks(probe, recipe, training, validation, seed, workers, uniform)
    model = _model(probe, recipe, networks, solver)
    if not recipe.paper:
        model = _with_table(
            model, solver, cases[: count // 4], resistances[: count // 4], rng, workers
        )
    return model, {"cases": count} | error_summary(solver.error) | _report(model, test, workers)


def split_rows(recipe: Recipe, count: int) -> list[Ints]:
    """The rows of `count` simulated cases that train, that validate and that test."""
    shares = PAPER_SPLIT if recipe.paper else DEFAULT_SPLIT
    return np.split(np.arange(count), [round(share * count) for share in shares])


def measured_parts(
    probe: Probe, recipe: Recipe, cases: Floats, resistances: Floats, rng: np.random.Generator
) -> list[Labelled]:
    """Noisy frames of solved cases, split for training, validation and testing."""
    repeats = (1, 1, 1) if recipe.paper else (REPEATS, REPEATS, 1)
    return [
        Labelled(
            np.vstack([probe.measure(resistances[rows], rng) for _ in range(n)]),
            np.tile(cases[rows], (n, 1)),
        )
        for rows, n in zip(split_rows(recipe, len(cases)), repeats, strict=True)
    ]


def train_on_data(
    probe: Probe, recipe: Recipe, data: Labelled, seed: int, workers: Workers
) -> Trained:
    """Learn from frames with known levels. The default keeps the physics if that does better."""
    whole = np.isfinite(data.frames).all(axis=1) & np.isfinite(data.cases[:, 2])
    frames, cases = data.frames[whole], data.cases[whole]
    if len(cases) < FEWEST_ROWS or np.ptp(cases[:, 2]) == 0 or not np.ptp(frames, axis=0).any():
        gaps = np.isnan(data.frames).sum(axis=0)
        worst = f" ({probe.channel_names[gaps.argmax()]} lacks {gaps.max()})" * bool(gaps.any())
        raise InputError(
            f"{len(cases)} rows have a depth and every voltage{worst}."
            f" Give at least {FEWEST_ROWS}, taken at different levels."
        )
    cases[:, ~np.isfinite(cases).all(axis=0)] = np.nan
    rng = np.random.default_rng(seed)
    place = (rng.permutation(RUNS)[np.arange(len(cases)) * RUNS // len(cases)] + 0.5) / RUNS
    part = np.searchsorted(PAPER_SPLIT if recipe.paper else (0.7, 0.85), place)
    training, validation, test = (Labelled(frames[part == k], cases[part == k]) for k in range(3))
    if not recipe.paper and len(training.cases) < 2000:  # few frames support only small networks
        recipe = replace(recipe, sizes=(3, 4, 5, 6, 7, 8, 10, 12), keep=5)
    networks = train_networks(probe, recipe, training, validation, seed, workers)
    solver = None if recipe.paper else table_solver(probe, workers)
    model = _model(probe, recipe, networks, solver)
    if solver:
        checks = draw_cases(probe, TABLE_CHECKS, rng)
        physical = _with_table(model, solver, checks, solver.resistances(checks), rng, workers)
        some = Labelled(validation.frames[:1000], validation.cases[:1000])
        if _rmse(Estimator(physical), some, workers) < _rmse(Estimator(model), some, workers):
            model = physical
        else:
            warn(
                "the probe file explains these frames less well than the networks do. Check that"
                " they are in volts, and that depth is in metres below the surface."
            )
    summary = {"cases": len(cases), "incomplete_rows": int((~whole).sum())}
    return model, summary | _report(model, test, workers)


def _model(probe: Probe, recipe: Recipe, networks: Networks, solver: Solver | None) -> Model:
    case: Floats = case_tools.flattened(case_tools.central(probe.ranges, len(probe.numbers))[None])
    uniform = solver.resistances(case)[0] if solver else solve_converged(probe.problem, case[0])[0]
    name = "paper" if recipe.paper else "default"
    return Model(
        probe, name, np.ones(len(probe.numbers)), case[0, 0] * uniform, networks, None, 0.5
    )


def _with_table(
    model: Model,
    solver: Solver,
    cases: Floats,
    resistances: Floats,
    rng: np.random.Generator,
    workers: Workers,
) -> Model:
    """Add the posterior, with a threshold that few of these interfaces pass for none."""
    probe = model.probe
    table = build_table(probe, solver, cases[:TABLE_CHECKS], resistances[:TABLE_CHECKS])
    model, rows = replace(model, table=table), np.flatnonzero(scored(probe, cases[:, 2]))
    # Only an interface that leaves σ much the same at all electrodes can pass for none.
    contrast = np.ptp(np.log(table.contacts.conductivities(cases[rows, :4], probe.steepness)), 1)
    faint = rows[np.argsort(contrast)[: int(FAINT * len(rows)) + 1]]
    frames = probe.measure(resistances[faint], rng)
    hidden = Estimator(model).spread_over(frames, workers.doing("setting the alarm")).hidden
    threshold = np.quantile(np.nan_to_num(hidden), 1 - FALSE_ALARMS / FAINT)
    return replace(model, threshold=float(np.clip(threshold, *THRESHOLDS)))


def _rmse(estimator: Estimator, data: Labelled, workers: Workers) -> float:
    depths = estimator.spread_over(data.frames, workers).values[:, DEPTH]
    return depth_rmse(estimator.probe, depths, data.cases[:, 2])


def _report(model: Model, test: Labelled, workers: Workers) -> dict[str, Any]:
    estimates = Estimator(model).spread_over(test.frames, workers.doing("scoring on unseen cases"))
    summary: dict[str, Any] = {
        "recipe": model.recipe,
        "estimator": "posterior" if model.table else "networks",
        "unseen_cases": len(test.cases),
    }
    if model.table:
        summary["network_depth_rmse"] = _rmse(Estimator(model, network_only=True), test, workers)
    if estimates.status.count("rejected") > 0.05 * len(test.cases):
        warn("the model rejects more than 5 % of the unseen frames. Do not rely on it.")
    return summary | score(model.probe, estimates, test.cases)
