"""The default recipe: from a probe, and perhaps measured frames, to a model and its errors."""

from dataclasses import replace

import numpy as np

from ...fem.arrays import Floats
from ...fem.cases import flattened, split
from ...fem.profile import DEPTH, named
from ...learn.probe.features import Features, principal_features, transfer_features
from ..runtime.errors import warn
from ..runtime.workers import Workers
from .description import Probe
from .estimation import Estimator
from .measured import split_measured, with_sound_intervals
from .model import Model, Trained, network_model
from .networks import (
    PRINCIPAL_COMPONENTS,
    PROFILE_DIRECTIONS,
    Head,
    Labelled,
    Networks,
    Plan,
    depth_intervals,
    input_screen,
    train_contact_head,
    train_head,
)
from .scoring import estimator_rmse, scored, summarise
from .simulation import Solver, draw_cases, error_summary
from .tabulation import CHECKS, build_table, table_solver

CASES = 8000  # More would gain the networks under 2 %.
CUTS = 0.77, 0.92  # The training and the validation cases end at these shares.
MEASURED_CUTS = 0.7, 0.85  # Measured rows are fewer, so a larger share must validate and test.
REPEATS = 3  # Noise is cheaper than a solve, so the networks see each case with this many draws.
PLAN = Plan((16, 18, 20, 22, 24, 26), 4, 60)
# Few rows support only small networks.
FEW_ROWS, SMALL_PLAN = 2000, Plan((3, 4, 5, 6, 7, 8, 10, 12), 5, 60)
SOUND_COVERAGE = 0.7  # A posterior whose 90 % intervals hold fewer of its own cases has failed.
FALSE_ALARMS = 0.002  # An estimator may take this share of real interfaces for a uniform tank.
THRESHOLDS = 0.5, 0.95  # The probability that `no_interface` needs is set between these.
FAINT = 0.15  # It is set on this share of the cases, the ones with the faintest interfaces.


def train(
    probe: Probe,
    seed: int,
    workers: Workers,
    count: int = CASES,
    solver: Solver | None = None,
    plan: Plan = PLAN,
) -> Trained:
    """Learn from `count` simulated cases."""
    rng, solver = np.random.default_rng(seed), solver or table_solver(probe, workers)
    cases = draw_cases(probe, count, rng)
    resistances = solver.resistances(cases)
    *seen, test = noisy_parts(probe, split(cases, len(probe.numbers)), resistances, rng)
    uniform = probe.instrument.measure(
        solver.resistances(flattened(cases[: count // 8], len(probe.numbers))), rng
    )
    networks = _train_networks(probe, plan, seen, seed, workers, uniform)
    model = network_model(probe, "default", networks, solver)
    model = _with_table(model, solver, cases[: count // 4], resistances[: count // 4], rng, workers)
    summary = summarise(model, test, workers)
    if summary["interval_coverage"] < SOUND_COVERAGE:
        warn("the conductivities span too many decades for the table, so the networks estimate.")
        summary = summarise(model := replace(model, table=None), test, workers)
    return model, {"cases": count} | error_summary(solver.error) | summary


def train_on_data(probe: Probe, data: Labelled, seed: int, workers: Workers) -> Trained:
    """Learn from frames with known levels, and keep the physics if that does better."""
    rng = np.random.default_rng(seed)
    (training, validation, test), counts = split_measured(probe, data, MEASURED_CUTS, rng)
    plan = SMALL_PLAN if len(training.frames) < FEW_ROWS else PLAN
    networks = _train_networks(probe, plan, [training, validation], seed, workers)
    networks = with_sound_intervals(networks, validation, test)
    solver = table_solver(probe, workers)
    model, checks = (
        network_model(probe, "default", networks, solver),
        draw_cases(probe, CHECKS, rng),
    )
    physical = _with_table(model, solver, checks, solver.resistances(checks), rng, workers)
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
    return model, counts | summarise(model, test, workers)


def noisy_parts(
    probe: Probe, labels: tuple[Floats, Floats], resistances: Floats, rng: np.random.Generator
) -> list[Labelled]:
    """The frames of solved cases that train, that validate and that test."""
    count = len(resistances)
    parts = np.split(np.arange(count), [round(share * count) for share in CUTS])
    return [
        Labelled(
            np.vstack([probe.instrument.measure(resistances[rows], rng) for _ in range(repeats)]),
            *(np.tile(label[rows], (repeats, 1)) for label in labels),
        )
        for rows, repeats in zip(parts, (REPEATS, REPEATS, 1), strict=True)
    ]


def profile_features(probe: Probe, frames: Floats) -> Features:
    noise = np.sqrt(np.mean(probe.instrument.deviation(frames) ** 2, axis=0))
    return transfer_features(frames, noise, probe.instrument.own_patterns, PROFILE_DIRECTIONS)


def train_depth_head(
    probe: Probe, plan: Plan, seen: list[Labelled], seed: int, workers: Workers
) -> Head:
    """Networks of its own make the depth a tenth more exact."""
    samples = [(part.frames, part.profiles[:, [DEPTH]]) for part in seen]
    return train_head(
        profile_features(probe, seen[0].frames), samples, [DEPTH], plan, seed, workers
    )


def _train_networks(
    probe: Probe,
    plan: Plan,
    seen: list[Labelled],
    seed: int,
    workers: Workers,
    uniform: Floats | None = None,
) -> Networks:
    """With `uniform` frames (N, V), the networks also learn to tell that there is no interface."""
    training, validation = seen
    profile = [train_depth_head(probe, plan, seen, seed, workers)]
    features = profile[0].features
    if rest := [column for column in training.known if column != DEPTH]:
        samples = [(part.frames, part.profiles[:, rest]) for part in seen]
        smaller = replace(plan, sizes=plan.sizes[:2], keep=2)
        profile.append(train_head(features, samples, rest, smaller, seed, workers))
    principal = principal_features(training.frames, PRINCIPAL_COMPONENTS)
    contact = train_contact_head(probe, principal, seen, seed, workers)

    presence, threshold, unseen = None, 0.0, validation.frames
    if uniform is not None:
        samples = [
            (np.vstack([some, flat]), np.repeat([1.0, 0.0], [len(some), len(flat)])[:, None])
            for part, flat in zip(seen, np.array_split(uniform, 2), strict=True)
            for some in [part.frames[: 5 * len(flat)]]
        ]
        presence = train_head(features, samples, [], Plan((8, 12), 2, plan.epochs), seed, workers)
        threshold = min(0.5, float(np.quantile(presence.predict(validation.frames), FALSE_ALARMS)))
        unseen = np.vstack([unseen, uniform])
    screen = input_screen(probe, training.frames, unseen)
    intervals = depth_intervals(profile[0], validation)
    return Networks(profile, contact, presence, threshold, screen, intervals)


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
    table = build_table(probe, solver, cases[:CHECKS], resistances[:CHECKS])
    model, rows = replace(model, table=table), np.flatnonzero(scored(probe, cases[:, DEPTH]))
    # Only an interface that leaves σ much the same at all electrodes can pass for none.
    profiles = named(split(cases[rows], len(probe.numbers))[0])
    contrast = np.ptp(np.log(probe.process.mean_conductivity(profiles, table.contacts.spans)), 1)
    faint = rows[np.argsort(contrast)[: int(FAINT * len(rows)) + 1]]
    frames = probe.instrument.measure(resistances[faint], rng)
    estimates = Estimator(model)(frames, workers.doing("setting the alarm"))
    threshold = np.quantile(np.nan_to_num(estimates.values["hidden"]), 1 - FALSE_ALARMS / FAINT)
    return replace(model, threshold=float(np.clip(threshold, *THRESHOLDS)))
