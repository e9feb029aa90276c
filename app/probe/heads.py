"""The default recipe's networks: one head for each thing that a frame is asked."""

from dataclasses import replace

import numpy as np

from ...fem.arrays import Floats
from ...fem.profile import DEPTH, UPPER_HEIGHT
from ...learn.probe.features import Features, principal_features, transfer_features
from ...learn.probe.screen import fit_intervals
from ..runtime.workers import Workers
from .description import Probe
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

PILOT = Plan([14], 1, 20)  # It need only show which frames are hard.
SPREAD = Plan([10], 1, 20)  # The bins of the intervals correct what it gets wrong.
SIDE_FRAMES = 10_000  # More frames gain nothing for any head but that of the depth.
EASY = 0.25  # This share of the frames, the easiest, all train the depth.


def profile_features(probe: Probe, frames: Floats, with_own: bool = True) -> Features:
    instrument = probe.instrument
    noise = np.sqrt(np.mean(instrument.deviation(frames) ** 2, axis=0))
    return transfer_features(frames, noise, instrument.own_patterns, PROFILE_DIRECTIONS, with_own)


def train_depth_head(
    features: Features, plan: Plan, seen: list[Labelled], seed: int, workers: Workers
) -> Head:
    """Networks of its own make the depth a tenth more exact."""
    samples = [(part.frames, part.profiles[:, [DEPTH]]) for part in seen]
    return train_head(features, samples, [DEPTH], plan, seed, workers)


def measured_networks(
    probe: Probe, plan: Plan, seen: list[Labelled], seed: int, workers: Workers
) -> Networks:
    """Real contacts age over a trial, and would betray the time. So these do not read them."""
    features = profile_features(probe, seen[0].frames, with_own=False)
    depth = train_depth_head(features, plan, seen, seed, workers)
    return _around(probe, depth, plan, seen, seen[1].frames, seed, workers)


def simulated_networks(
    probe: Probe, plan: Plan, seen: list[Labelled], uniform: Floats, seed: int, workers: Workers
) -> Networks:
    """Networks that give each frame its own interval, and tell `uniform` frames (N, V) apart.

    Least squares would spend the networks on the frames that no estimator can read. So a pilot
    finds those, and each frame then trains the depth with a chance inverse to its likely error.
    """
    rng, features = np.random.default_rng(seed), profile_features(probe, seen[0].frames)
    some = [part.rows(slice(SIDE_FRAMES)) for part in seen]
    pilot = train_depth_head(features, PILOT, some, seed, workers)
    spread, thinned = _train_spread_head(pilot, some, seed, workers), []
    for part in seen:
        errors = spread.predict(part.frames)[:, 0].clip(1e-3) ** 2
        kept = rng.random(len(errors)) < np.quantile(errors, EASY) / errors
        thinned.append(part.rows(np.flatnonzero(kept)))
    depth = train_depth_head(features, plan, thinned, seed, workers)
    spread, validation = _train_spread_head(depth, seen, seed, workers), seen[1]
    keys = spread.predict(validation.frames)[:, 0]
    presence = _train_presence_head(features, plan, seen, uniform, seed, workers)
    unseen = np.vstack([validation.frames, uniform])
    return replace(
        _around(probe, depth, plan, some, unseen, seed, workers),
        presence=presence,
        threshold=0.5,
        spread=spread,
        intervals=fit_intervals(keys, _errors(depth, validation)[:, 0]),
    )


def _errors(depth: Head, part: Labelled) -> Floats:
    return part.profiles[:, [DEPTH]] - depth.predict(part.frames)


def _train_spread_head(depth: Head, seen: list[Labelled], seed: int, workers: Workers) -> Head:
    """√|error| is nearly normal, and so suits least squares."""
    samples = [(part.frames, np.sqrt(np.abs(_errors(depth, part)))) for part in seen]
    return train_head(depth.features, samples, [], SPREAD, seed, workers)


def _train_presence_head(
    features: Features,
    plan: Plan,
    seen: list[Labelled],
    uniform: Floats,
    seed: int,
    workers: Workers,
) -> Head:
    samples = [
        (np.vstack([some, flat]), np.repeat([1.0, 0.0], [len(some), len(flat)])[:, None])
        for part, flat in zip(seen, np.array_split(uniform, 2), strict=True)
        for some in [part.frames[: 5 * len(flat)]]
    ]
    return train_head(features, samples, [], Plan((8, 12), 2, plan.epochs), seed, workers)


def _around(
    probe: Probe,
    depth: Head,
    plan: Plan,
    seen: list[Labelled],
    unseen: Floats,
    seed: int,
    workers: Workers,
) -> Networks:
    """The depth's head, with those of the other labels, and a screen that `unseen` frames pass."""
    (training, validation), profile = seen, [depth]
    if rest := [column for column in training.known if DEPTH != column <= UPPER_HEIGHT]:
        samples = [(part.frames, part.profiles[:, rest]) for part in seen]
        smaller = replace(plan, sizes=plan.sizes[:2], keep=2)
        profile.append(train_head(depth.features, samples, rest, smaller, seed, workers))
    principal = principal_features(training.frames, PRINCIPAL_COMPONENTS)
    return Networks(
        profile,
        train_contact_head(probe, principal, seen, seed, workers),
        presence=None,
        threshold=0.0,
        screen=input_screen(probe, training.frames, unseen),
        spread=None,
        intervals=depth_intervals(depth, validation),
    )
