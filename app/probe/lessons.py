"""The simulated frames that networks learn from: tanks as the probe file says, and others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ...fem.arrays import Floats
from ...fem.cases import flattened, split
from ...fem.profile import named, packed
from ...learn.probe import tanks
from ...learn.probe.view import View
from .description import Probe
from .networks import Labelled
from .simulation import Solver, draw_cases

CUTS = 0.77, 0.92  # The training and the validation cases end at these shares.
REPEATS = 3  # Noise is cheaper than a solve, so the networks see each case with this many draws.
# Training holds its frames several times over. A probe with very many channels gets fewer draws,
# and then fewer cases, so that this many voltages keep it within 2 GB.
MOST_VOLTAGES = 26_000_000
UNIFORM_SHARE = 2  # A uniform tank is simple, so one for this many others is enough.


@dataclass(frozen=True)
class Lessons:
    """Each list holds the frames that train and those that validate. `uniform` is (N, V) V."""

    as_filed: list[Labelled]
    doubted: list[Labelled]  # It is empty if the probe file is taken as exact.
    uniform: Floats
    revisit: Callable[[Floats], Floats]  # It gives new frames of profiles, as `revisited` does.


def afforded(probe: Probe, count: int) -> tuple[int, int]:
    """How many of `count` cases fit in memory, and with how many draws of the noise each."""
    frames = MOST_VOLTAGES // len(probe.channels)
    return min(count, frames), int(np.clip(frames // count, 1, REPEATS))


def noisy_parts(
    probe: Probe, labels: tuple[Floats, Floats], resistances: Floats, rng: np.random.Generator
) -> list[Labelled]:
    """The frames of solved cases that train, that validate and that test."""
    count, draws = len(resistances), afforded(probe, len(resistances))[1]
    parts = np.split(np.arange(count), [round(share * count) for share in CUTS])
    return [
        Labelled(
            np.vstack([probe.instrument.measure(resistances[rows], rng) for _ in range(repeats)]),
            *(np.tile(label[rows], (repeats, 1)) for label in labels),
        )
        for rows, repeats in zip(parts, (draws, draws, 1), strict=True)
    ]


def uniform_frames(probe: Probe, solver: Solver, count: int, rng: np.random.Generator) -> Floats:
    """Frames (N, V) V of tanks with no interface, to go with `count` cases that have one."""
    cases = flattened(draw_cases(probe, count // UNIFORM_SHARE, rng), len(probe.numbers))
    return probe.instrument.measure(solver.resistances(cases), rng)


def revisited(probe: Probe, solver: Solver, rng: np.random.Generator, profiles: Floats) -> Floats:
    """Frames (N, V) V of these profiles (N, P), with new contact impedances and new noise."""
    _, impedances = split(draw_cases(probe, len(profiles), rng), len(probe.numbers))
    return probe.instrument.measure(solver.resistances(np.hstack([profiles, impedances])), rng)


def doubted_tanks(
    probe: Probe, view: View, solver: Solver, part: Labelled, draws: int, rng: np.random.Generator
) -> Labelled:
    """Frames of tanks that break the probe file: `doubt` times as many as the part has."""
    cases = draw_cases(probe, 1 + int(probe.process.doubt * len(part.frames) / draws), rng)
    as_filed, impedances = split(cases, len(probe.numbers))
    profiles = tanks.doubted_profiles(named(as_filed), view.ranges, rng)
    solved, repeats = solver.forward(profiles, impedances), []
    for weights in tanks.random_departures(view, profiles, draws, rng):
        departed = solved + np.tensordot(weights, view.table.basis, 1)
        truth, fresh, resistances = tanks.drifted(view, profiles, impedances, departed, rng)
        repeats.append(Labelled(probe.instrument.measure(resistances, rng), packed(truth), fresh))
    return reduce(Labelled.joined, repeats)
