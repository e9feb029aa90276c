"""The default recipe: from a probe, and perhaps measured frames, to a model and its errors."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...fem.arrays import Floats
from ...fem.cases import split
from ...fem.profile import DEPTH, named
from ...learn.probe.view import view_of
from ..runtime.errors import warn
from ..runtime.workers import Workers
from .description import Probe
from .estimation import Estimator
from .heads import measured_networks, simulated_networks
from .lessons import Lessons, afforded, doubted_tanks, noisy_parts, revisited, uniform_frames
from .measured import split_measured, with_sound_intervals
from .model import THRESHOLD, Model, Trained, network_model
from .networks import Labelled, Plan
from .scoring import estimator_rmse, scored, summarise, summarise_networks
from .simulation import Solver, draw_cases, error_summary
from .tabulation import CHECKS, build_table, table_solver

CASES = 8000  # More would gain the networks under 2 %.
MEASURED_CUTS = 0.7, 0.85  # Measured rows are fewer, so a larger share must validate and test.
PLAN = Plan((18, 22, 26), 3, 50)  # Larger ones would not fit a small processor's 16 KB.
# Few rows support only small networks.
FEW_ROWS, SMALL_PLAN = 2000, Plan((3, 4, 5, 6, 7, 8, 10, 12), 5, 60)
SOUND_COVERAGE = 0.7  # A posterior whose 90 % intervals hold fewer of its own cases has failed.
FALSE_ALARMS = 0.007  # The posterior may take this share of real interfaces for a uniform tank.
THRESHOLDS = THRESHOLD, 0.95  # The probability that `no_interface` needs lies between these.
FAINT = 0.15  # It is set on this share of the cases, the ones with the faintest interfaces.
# The networks are to find this share of the uniform tanks that the posterior finds. Set on so many
# frames, it stays above 90 % even on a couple of hundred fresh ones.
AGREEMENT, UNIFORM_FRAMES = 0.95, 800
# The networks' threshold stays below the presence of a frame that tells nothing, about two thirds.
MOST_PRESENCE = 0.6


def train(
    probe: Probe,
    seed: int,
    workers: Workers,
    count: int = CASES,
    solver: Solver | None = None,
    plan: Plan = PLAN,
) -> Trained:
    """Learn from `count` simulated cases, or from as many as fit in memory."""
    rng, solver = np.random.default_rng(seed), solver or table_solver(probe, workers)
    count, draws = afforded(probe, count)
    cases = draw_cases(probe, count, rng)
    resistances = solver.resistances(cases)
    table = build_table(probe, solver, cases[:CHECKS], resistances[:CHECKS])
    *seen, test = noisy_parts(probe, split(cases, len(probe.numbers)), resistances, rng)
    cases, resistances = cases[: count // 4], resistances[: count // 4].copy()  # for the alarm
    view = view_of(probe.instrument, probe.process, table)
    doubted = [doubted_tanks(probe, view, solver, p, draws, rng) for p in seen if table.departures]
    uniform = uniform_frames(probe, solver, count, rng)
    lessons = Lessons(seen, doubted, uniform, partial(revisited, probe, solver, rng))
    networks = simulated_networks(probe, plan, lessons, seed, workers)
    model = replace(network_model(probe, "default", networks, solver), table=table)
    model = _with_threshold(model, cases, resistances, rng, workers)
    model = _with_agreement(model, lessons.uniform[-UNIFORM_FRAMES:], workers)
    summary = summarise(model, test, workers)
    if summary["interval_coverage"] < SOUND_COVERAGE:
        warn("the conductivities span too many decades for the table, so the networks estimate.")
        summary = summarise(model := replace(model, table=None), test, workers)
    summary |= summarise_networks(model, test, uniform_frames(probe, solver, count // 8, rng))
    return model, {"cases": count} | error_summary(solver.error) | summary


def train_on_data(probe: Probe, data: Labelled, seed: int, workers: Workers) -> Trained:
    """Learn from frames with known levels, and keep the physics if that does better."""
    rng = np.random.default_rng(seed)
    (training, validation, test), counts = split_measured(probe, data, MEASURED_CUTS, rng)
    plan = SMALL_PLAN if len(training.frames) < FEW_ROWS else PLAN
    networks = measured_networks(probe, plan, [training, validation], seed, workers)
    networks = with_sound_intervals(networks, validation, test)
    solver = table_solver(probe, workers)
    model, checks = (
        network_model(probe, "default", networks, solver),
        draw_cases(probe, CHECKS, rng),
    )
    resistances = solver.resistances(checks)
    physical = replace(model, table=build_table(probe, solver, checks, resistances))
    physical = _with_threshold(physical, checks, resistances, rng, workers)
    some = validation.rows(slice(CHECKS))
    errors = [estimator_rmse(Estimator(each), some, workers) for each in (physical, model)]
    # The ratio of two errors on n rows is uncertain by about the share 1 / √n.
    if errors[0] < errors[1] * np.exp(2 / np.sqrt(len(some.frames))):
        model = physical
    else:
        warn(
            "the probe file explains these frames less well than the networks do. Check that"
            " they are in volts, and that depth is in metres below the surface."
        )
    return model, counts | summarise(model, test, workers) | summarise_networks(model, test, None)


def _with_threshold(
    model: Model, cases: Floats, resistances: Floats, rng: np.random.Generator, workers: Workers
) -> Model:
    """Give the posterior a threshold at which few of these interfaces pass for none."""
    probe, table = model.probe, model.table
    assert table
    rows = np.flatnonzero(scored(probe, cases[:, DEPTH]))
    # Only an interface that leaves σ much the same at all electrodes can pass for none.
    profiles = named(split(cases[rows], len(probe.numbers))[0])
    contrast = np.ptp(np.log(probe.process.mean_conductivity(profiles, table.contacts.spans)), 1)
    faint = rows[np.argsort(contrast)[: int(FAINT * len(rows)) + 1]]
    frames = probe.instrument.measure(resistances[faint], rng)
    estimates = Estimator(model)(frames, workers.doing("setting the alarm"))
    threshold = np.quantile(np.nan_to_num(estimates.values["hidden"]), 1 - FALSE_ALARMS / FAINT)
    return replace(model, threshold=float(np.clip(threshold, *THRESHOLDS)))


def _with_agreement(model: Model, uniform: Floats, workers: Workers) -> Model:
    """Raise the networks' threshold until they agree with the posterior on `uniform` frames."""
    networks = model.networks
    assert networks.presence
    scores = networks.presence.predict(uniform)[:, 0]
    disputed = np.flatnonzero(scores >= networks.threshold)  # Only these need the posterior.
    found = np.array(Estimator(model)(uniform[disputed], workers).status, str)
    scores = np.delete(scores, disputed[found != "no_interface"])
    needed = np.quantile(scores, AGREEMENT) if len(scores) else 0
    threshold = float(np.clip(needed, networks.threshold, MOST_PRESENCE))
    return replace(model, networks=replace(networks, threshold=threshold))
