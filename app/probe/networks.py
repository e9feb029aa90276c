"""A probe model's networks, and the steps of their training that both recipes share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...fem.arrays import Floats, Ints
from ...fem.profile import DEPTH
from ...learn import mlp
from ...learn.ensemble import Ensemble, train_ensemble
from ...learn.probe.features import Features
from ...learn.probe.screen import Intervals, Screen, fit_intervals, fit_screen
from ..runtime.workers import Workers
from .description import Probe

PRINCIPAL_COMPONENTS = 32  # The probe paper takes this many, in §5.2.
PROFILE_DIRECTIONS = 10  # A profile moves a frame above its noise in no more directions than this.
CONTACT_CASES, CONTACT_EPOCHS = 4000, 15  # ln z is nearly linear in the frame, so few suffice.


@dataclass(frozen=True)
class Plan:
    """An ensemble's hidden sizes, how many are kept, and the most epochs of each."""

    sizes: Sequence[int]
    keep: int
    epochs: int


@dataclass(frozen=True)
class Labelled:
    """Frames (N, V) V with their profiles (N, P) and contact impedances (N, L) ohm m².

    A label that is not known is NaN in every row.
    """

    frames: Floats
    profiles: Floats
    impedances: Floats

    def rows(self, rows: Ints | slice) -> Labelled:
        return Labelled(self.frames[rows], self.profiles[rows], self.impedances[rows])

    def joined(self, other: Labelled) -> Labelled:
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Labelled(*map(np.vstack, pairs))

    @property
    def known(self) -> list[int]:
        """The places of the profile's parameters that are labelled."""
        return np.flatnonzero(np.isfinite(self.profiles[0])).tolist()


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
    """`contact` gives ln z. `presence` stays below `threshold` in a tank with no interface.

    `spread` foretells √|error| of the depth, and is the key of the `intervals`. Without it, the
    depth is the key.
    """

    profile: list[Head]
    contact: Head | None
    presence: Head | None
    threshold: float
    screen: Screen
    spread: Head | None
    intervals: Intervals

    def predict(self, probe: Probe, frames: Floats) -> Floats:
        """Cases (N, P + L) for frames (N, V) V; NaN for what was never labelled."""
        cases = np.full((len(frames), len(probe.case_names)), np.nan)
        for head in self.profile:
            cases[:, head.columns] = head.predict(frames)
        if self.contact:
            cases[:, self.contact.columns] = np.exp(self.contact.predict(frames).clip(-50, 50))
        cases[:, DEPTH] = cases[:, DEPTH].clip(0, probe.tank_depth)
        return cases

    def interval(self, frames: Floats, depths: Floats) -> Floats:
        """The ends (N, 2) m of the 90 % interval around the frames' estimated depths (N,) m."""
        keys = self.spread.predict(frames)[:, 0] if self.spread else depths
        return self.intervals.around(depths, keys)


def train_head(
    features: Features,
    samples: list[tuple[Floats, Floats]],
    columns: list[int],
    plan: Plan,
    seed: int,
    workers: Workers,
) -> Head:
    """`samples` are the frames and targets that train, and then those that validate."""
    training, validation = ((features.apply(frames), targets) for frames, targets in samples)
    workers.doing("training the networks")
    learn = partial(mlp.train, epochs=plan.epochs)
    ensemble = train_ensemble(learn, training, validation, plan.sizes, plan.keep, seed, workers)
    return Head(features, ensemble, columns)


def train_contact_head(
    probe: Probe, features: Features, parts: Sequence[Labelled], seed: int, workers: Workers
) -> Head | None:
    """Networks for ln z of each labelled electrode whose own resistance some voltage shows."""
    shown = np.isfinite(parts[0].impedances[0]) & probe.instrument.own_patterns.any(axis=1)
    if not shown.any():
        return None
    some = [part.rows(slice(CONTACT_CASES)) for part in parts]
    samples = [(part.frames, np.log(part.impedances[:, shown])) for part in some]
    columns = [probe.case_names.index(probe.impedance_names[k]) for k in np.flatnonzero(shown)]
    # Each output needs about one neuron, and the profile a few more. Beyond 30, training is slow.
    plan = Plan([min(len(columns), 30) + spare for spare in (4, 7, 10)], 3, CONTACT_EPOCHS)
    return train_head(features, samples, columns, plan, seed, workers)


def input_screen(probe: Probe, training: Floats, unseen: Floats) -> Screen:
    """A frame moves in one direction for each contact impedance, and in a few with the profile."""
    return fit_screen(training, unseen, len(probe.numbers) + PROFILE_DIRECTIONS)


def depth_intervals(head: Head, unseen: Labelled) -> Intervals:
    depths = head.predict(unseen.frames)[:, head.columns.index(DEPTH)]
    return fit_intervals(depths, unseen.profiles[:, DEPTH] - depths)
