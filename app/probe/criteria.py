"""The two criteria of electrode selection. Each maps a design to an error."""

from dataclasses import dataclass

import numpy as np

from ...fem.arrays import Floats, Ints
from ...fem.contact import Contacts
from ...fem.patterns import own_patterns, transfer
from ...learn.probe import prior
from ...learn.wrapper import holdout_error
from ...select.probe.linearised import expected_error
from .description import Probe
from .designs import Design
from .networks import DEPTH, PRINCIPAL_COMPONENTS, Labelled
from .simulation import Solver
from .table import deviation

STEP = 0.02  # of the finite differences, in prior standard deviations


@dataclass(frozen=True)
class Linearised:
    """The default: the expected posterior error of depth, m.

    responses  (N, 5, L, L) ohm  R of each case, then its change for one prior standard deviation
                                 of σ0, σ1, D and T
    own        (N, L) ohm        the change of each own resistance for one of ln z
    """

    probe: Probe
    responses: Floats
    own: Floats

    def __call__(self, design: Design) -> float:
        prior_error = float(prior.deviations(self.probe.ranges)[DEPTH])
        channels, subset, probe = design.channels, list(design.subset), self.probe
        if not len(channels):
            return prior_error
        changes = probe.current * transfer(self.responses, channels)
        frames, patterns = changes[:, 0], own_patterns(channels, len(probe.numbers))[subset]
        slopes = [changes[:, 1:], self.own[:, subset, None] * (probe.current * patterns)]
        if probe.noise.gain:
            measured_at = np.equal.outer(subset, channels[:, 2])
            slopes.append(probe.noise.gain * frames[:, None] * measured_at)
        return prior_error * expected_error(np.hstack(slopes), deviation(probe, frames), DEPTH)


def linearise(probe: Probe, solver: Solver, contacts: Contacts, cases: Floats) -> Linearised:
    spread, count = prior.deviations(probe.ranges), len(probe.numbers)
    # No step may leave the profile's domain, however wide its range.
    steps = np.minimum(STEP * spread[:4], STEP * np.abs(cases[:, [0, 1, 3, 3]]))
    shifts = np.zeros((len(cases), 5, 4 + count))
    shifts[:, 1:, :4] = steps[:, None] * np.eye(4)
    shifted = (cases[:, None] + shifts).reshape(-1, 4 + count)
    responses = solver.resistances(shifted).reshape(len(cases), 5, count, count)
    responses[:, 1:] = (responses[:, 1:] - responses[:, :1]) * (spread[:4] / steps)[..., None, None]
    local = contacts.conductivities(cases[:, :4], probe.steepness)
    before, after = (contacts.own_resistances(local, cases[:, 4:] * f) for f in (1, 1 + STEP))
    return Linearised(probe, responses, (after - before) / STEP * spread[4])


@dataclass(frozen=True)
class Wrapper:
    """The paper's: PCA and a network refitted, and their mean square error on four scaled outputs.

    `data` holds the whole probe's frames. Each of `splits` lists the rows that train, that stop
    the training, and that are scored; the errors of several are averaged.
    """

    probe: Probe
    data: Labelled
    splits: list[tuple[Ints, Ints, Ints]]
    seed: int

    def __call__(self, design: Design) -> float:
        columns = np.isin(self.probe.channels, design.subset).all(axis=1)
        frames, targets = self.data.frames[:, columns], self.data.cases[:, :4]
        errors = [
            holdout_error(frames, targets, split, PRINCIPAL_COMPONENTS, self.seed)
            for split in self.splits
        ]
        return float(np.mean(errors))
