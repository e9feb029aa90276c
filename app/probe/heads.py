"""The default recipe's networks: one head for each thing that a frame is asked."""

from dataclasses import replace

import numpy as np

from ...fem.arrays import Floats, Ints
from ...fem.profile import DEPTH, UPPER_HEIGHT
from ...learn.probe.features import Features, principal_features, transfer_features
from ...learn.probe.screen import fit_intervals
from ..runtime.workers import Workers, batches
from .description import Probe
from .lessons import Lessons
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
from .scoring import scored

PILOT = Plan([14], 1, 20)  # It need only show which frames are hard.
SPREAD = Plan((12, 16), 2, 30)  # The bins of the intervals correct what it gets wrong.
SIDE_FRAMES = 10_000  # More frames gain only the heads of the depth and of its spread.
BATCH = 12_000_000  # The noise of this many voltages is found at once, which bounds the memory.
HARD = 1.4  # Less leaves the networks too sure of a weak bed, and more blunts a precise probe.
PRESENCE = Plan((8, 12), 2, 50)  # Larger ones tell a uniform tank no better.
# About this share of interfaces lie near enough to a uniform tank to shape the border.
FAINT = 0.07
REVISITS = 3  # Each is solved this many times more, which prevents two false alarms in five.
FALSE_ALARMS = 0.003  # This share of real interfaces may pass for none. More would cost accuracy.


def profile_features(probe: Probe, frames: Floats, with_own: bool = True) -> Features:
    instrument = probe.instrument
    parts = batches(frames, BATCH // frames.shape[1])
    squares = [(instrument.deviation(part) ** 2).sum(axis=0) for part in parts]
    noise = np.sqrt(np.sum(squares, axis=0) / len(frames))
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
    probe: Probe, plan: Plan, lessons: Lessons, seed: int, workers: Workers
) -> Networks:
    """Networks that give each frame its own interval, and tell a uniform tank apart.

    Least squares would spend the depth's networks on the frames that no estimator can read. So
    they learn from only some of the hardest tanks, and the other heads learn from all.
    """
    rng, seen = np.random.default_rng(seed), lessons.as_filed
    if lessons.doubted:
        joined = map(Labelled.joined, seen, lessons.doubted, strict=True)
        seen = [part.rows(rng.permutation(len(part.frames))) for part in joined]
    features, validation = profile_features(probe, seen[0].frames), seen[1]
    some = [part.rows(slice(SIDE_FRAMES)) for part in seen]
    taught = _thinned(features, lessons, some, rng, seed, workers) if lessons.doubted else seen
    depth = train_depth_head(features, plan, taught, seed, workers)
    del taught  # These frames are copies, and a large probe has no memory to spare.
    spread = _train_spread_head(depth, seen, seed, workers)
    keys, errors = spread.predict(validation.frames), _errors(depth, validation)
    presence = _train_presence_head(probe, features, seen, lessons, seed, workers)
    real = lessons.as_filed[1].rows(_within_reach(probe, lessons.as_filed[1]))
    rare = np.quantile(presence.predict(real.frames), FALSE_ALARMS)
    unseen = np.vstack([validation.frames, lessons.uniform])
    return replace(
        _around(probe, depth, plan, some, unseen, seed, workers),
        presence=presence,
        threshold=min(0.5, float(rare)),
        spread=spread,
        intervals=fit_intervals(keys[:, 0], errors[:, 0]),
    )


def _thinned(
    features: Features,
    lessons: Lessons,
    mixed: list[Labelled],
    rng: np.random.Generator,
    seed: int,
    workers: Workers,
) -> list[Labelled]:
    """The frames as filed, and each doubted one with the chance min(1, (HARD e / its error)²).

    e is a pilot's RMSE on the tanks as filed. Another pilot, on the `mixed` ones, foretells errors.
    """
    usual = [part.rows(slice(SIDE_FRAMES)) for part in lessons.as_filed]
    pilots = [train_depth_head(features, PILOT, parts, seed, workers) for parts in (usual, mixed)]
    bound = HARD * np.sqrt(np.mean(_errors(pilots[0], usual[1]) ** 2))
    spread, parts = _train_spread_head(pilots[1], mixed, seed, workers), []
    for as_filed, doubted in zip(lessons.as_filed, lessons.doubted, strict=True):
        errors = spread.predict(doubted.frames)[:, 0] ** 2
        kept = rng.random(len(errors)) * errors**2 < bound**2
        parts.append(as_filed.joined(doubted.rows(np.flatnonzero(kept))))
    return parts


def _within_reach(probe: Probe, part: Labelled) -> Ints:
    """The rows whose interface is within reach. Any other may rightly pass for none."""
    return np.flatnonzero(scored(probe, part.profiles[:, DEPTH]))


def _errors(depth: Head, part: Labelled) -> Floats:
    return part.profiles[:, [DEPTH]] - depth.predict(part.frames)


def _train_spread_head(depth: Head, seen: list[Labelled], seed: int, workers: Workers) -> Head:
    """√|error| is nearly normal, and so suits least squares."""
    samples = [(part.frames, np.sqrt(np.abs(_errors(depth, part)))) for part in seen]
    return train_head(depth.features, samples, [], SPREAD, seed, workers)


def _train_presence_head(
    probe: Probe,
    features: Features,
    layered: list[Labelled],
    lessons: Lessons,
    seed: int,
    workers: Workers,
) -> Head:
    """1 for the `layered` frames, which train and then validate, and 0 for the uniform ones.

    A first head finds the faintest interfaces as filed. They are too few to place the border, so
    a second head also learns them with other contact impedances.
    """
    flats = np.split(lessons.uniform, [int(0.8 * len(lessons.uniform))])

    def trained(*groups: list[Floats]) -> Head:
        """Each group holds layered frames that train, and then those that validate."""
        samples = []
        for *some, flat in zip(*groups, flats, strict=True):
            labels = np.repeat([1.0, 0.0], [sum(map(len, some)), len(flat)])
            samples.append((np.vstack([*some, flat]), labels[:, None]))
        return train_head(features, samples, [], PRESENCE, seed, workers)

    def faintest(part: Labelled) -> Floats:
        rows = _within_reach(probe, part)
        order = np.argsort(first.predict(part.frames)[rows, 0])
        faint = part.rows(rows[order[: int(FAINT * len(rows))]])
        return np.vstack([faint.frames, lessons.revisit(np.tile(faint.profiles, (REVISITS, 1)))])

    some = [
        part.frames[_within_reach(probe, part)[: len(flat)]]
        for part, flat in zip(layered, flats, strict=True)
    ]
    first = trained(some)
    return trained(some, [faintest(part) for part in lessons.as_filed])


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
        smaller = replace(plan, sizes=plan.sizes[:2], keep=max(plan.keep // 2, 1))  # to save flash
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
