"""The networks of a probe model, and the recipes that train them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...fem.arrays import Floats
from ...fem.profile import PARAMETERS
from ...learn.ensemble import Ensemble, train_ensemble
from ...learn.probe.features import Features, principal_features, transfer_features
from ...learn.probe.screen import Intervals, Screen, fit_intervals, fit_screen
from ..runtime.workers import Workers
from .description import Probe
from .table import deviation

PRINCIPAL_COMPONENTS = 32
DEPTH = PARAMETERS.index("depth")
TRANSFER_FEATURES = 10
FALSE_ALARMS = 0.002  # the share of interfaces that an estimator may take for a uniform tank
CONTACT_EPOCHS = 15


@dataclass(frozen=True)
class Recipe:
    """Hidden sizes of the profile's networks, how many are kept, and the most epochs of each."""

    paper: bool
    sizes: Sequence[int]
    keep: int
    epochs: int


PAPER = Recipe(True, range(6, 21), 7, 60)
DEFAULT = Recipe(False, (16, 18, 20, 22, 24, 26), 4, 60)
RECIPES = {"default": DEFAULT, "paper": PAPER}


@dataclass(frozen=True)
class Labelled:
    """Frames (N, V) V with their cases (N, 4 + L). A label that is not known is NaN throughout."""

    frames: Floats
    cases: Floats


@dataclass(frozen=True)
class Head:
    """An ensemble with its inputs. Its outputs are these `columns` of a case."""

    features: Features
    ensemble: Ensemble
    columns: list[int]

    def predict(self, frames: Floats) -> Floats:
        return self.ensemble.predict(self.features.apply(frames))


@dataclass(frozen=True)
class Networks:
    """`contact` gives ln z. `presence` stays below `threshold` in a tank with no interface."""

    profile: list[Head]
    contact: Head | None
    presence: Head | None
    threshold: float
    screen: Screen
    intervals: Intervals

    def predict(self, frames: Floats, electrodes: int) -> Floats:
        """Cases (N, 4 + L) for frames (N, V) V; NaN for what was never labelled."""
        cases = np.full((len(frames), 4 + electrodes), np.nan)
        for head in self.profile:
            cases[:, head.columns] = head.predict(frames)
        if self.contact:
            cases[:, self.contact.columns] = np.exp(self.contact.predict(frames).clip(-50, 50))
        return cases


def train_networks(
    probe: Probe,
    recipe: Recipe,
    training: Labelled,
    validation: Labelled,
    seed: int,
    workers: Workers,
    uniform: Floats | None = None,
) -> Networks:
    """With `uniform` frames (N, V), the networks also learn to tell that there is no interface."""
    known = np.flatnonzero(np.isfinite(training.cases[0]))
    parts = training, validation
    principal = principal_features(training.frames, PRINCIPAL_COMPONENTS)
    features = principal if recipe.paper else profile_features(probe, training.frames)

    def head(
        inputs: Features, samples: list[tuple[Floats, Floats]], columns: list[int], plan: Recipe
    ) -> Head:
        first, second = ((inputs.apply(frames), targets) for frames, targets in samples)
        ensemble = train_ensemble(first, second, plan.sizes, plan.keep, plan.epochs, seed, workers)
        return Head(inputs, ensemble, columns)

    workers.doing("training the networks")
    columns = known[known < 4].tolist()
    plans = [(columns, recipe)]
    if not recipe.paper:  # networks of its own make the depth a tenth more exact
        rest = [k for k in columns if k != DEPTH]
        plans = [([DEPTH], recipe), (rest, replace(recipe, sizes=recipe.sizes[:2], keep=2))]
    profile = [
        head(features, [(p.frames, p.cases[:, columns]) for p in parts], columns, plan)
        for columns, plan in plans
        if columns
    ]
    depths = profile[0].predict(validation.frames)[:, profile[0].columns.index(DEPTH)]

    contact, presence, threshold = None, None, 0.0
    columns = [k for k in known[known >= 4].tolist() if probe.own_patterns[k - 4].any()]
    if columns:
        sizes = min(len(columns), 30) + np.array([4, 7, 10])
        samples = [(p.frames[:4000], np.log(p.cases[:4000, columns])) for p in parts]
        contact = head(principal, samples, columns, Recipe(True, sizes.tolist(), 3, CONTACT_EPOCHS))
    if uniform is not None:
        samples = [
            (np.vstack([some, flat]), np.repeat([1.0, 0.0], [len(some), len(flat)])[:, None])
            for p, flat in zip(parts, np.array_split(uniform, 2), strict=True)
            for some in [p.frames[: 5 * len(flat)]]
        ]
        presence = head(features, samples, [], Recipe(False, (8, 12), 2, recipe.epochs))
        threshold = min(0.5, float(np.quantile(presence.predict(validation.frames), FALSE_ALARMS)))
    familiar = validation.frames if uniform is None else np.vstack([validation.frames, uniform])
    screen = fit_screen(training.frames, familiar, len(probe.numbers) + TRANSFER_FEATURES)
    return Networks(
        profile, contact, presence, threshold, screen, fit_intervals(depths, validation.cases[:, 2])
    )


def profile_features(probe: Probe, frames: Floats) -> Features:
    noise = np.sqrt(np.mean(deviation(probe, frames) ** 2, axis=0))
    return transfer_features(frames, noise, probe.own_patterns, TRANSFER_FEATURES)
