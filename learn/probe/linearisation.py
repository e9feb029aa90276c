"""The frame as a linear function of the unknowns, near each of many cases."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Named
from .contacts import Contacts
from .instrument import Instrument
from .prior import Process
from .table import ForwardModel

STEP = 0.02  # A finite difference of this many standard deviations is small, yet above round-off.
# A doubted tank may have any conductivities, so a design must not lean on their ranges. A prior
# this many times as wide as their greatest value is as good as none.
FREE = 2.0


@dataclass(frozen=True)
class Linearisation:
    """Changes are for one standard deviation of the prior, whose `spreads` these are.

    responses  (N, 1 + P, L, L) ohm  R of each case, then its change with each of the parameters
    own        (N, L) ohm            the change of each own resistance with its ln z
    """

    spreads: dict[str, float]
    responses: Floats
    own: Floats

    def slopes(self, instrument: Instrument) -> tuple[Floats, Floats]:
        """The change (N, Q, V) V of the frames with each unknown, and their noise (N, V) V.

        The unknowns are the profile's parameters, then the z and any gains of the used electrodes.
        """
        changes, used = instrument.voltages(self.responses), np.unique(instrument.channels)
        frames = changes[:, 0]
        slopes = [changes[:, 1:], self.own[:, used, None] * instrument.own_patterns[used]]
        if instrument.noise.gain:
            slopes.append(instrument.gain_patterns(frames)[:, used])
        return np.hstack(slopes), instrument.deviation(frames)


def linearise(
    forward: ForwardModel, process: Process, contacts: Contacts, profiles: Named, impedances: Floats
) -> Linearisation:
    """By forward differences, at profiles (N,) with contact impedances (N, L) ohm m²."""
    spreads = {name: float(np.ptp(process.ranges[name]) / np.sqrt(12)) for name in profiles}
    if process.doubt:
        spreads |= {name: FREE * process.ranges[name][1] for name in ("sigma0", "sigma1")}
    responses = [forward(profiles, impedances)]
    for name, values in profiles.items():
        # A step must also be small beside the value itself, or for the depth beside the width.
        size = profiles["width"] if name == "depth" else values
        steps = STEP * np.minimum(spreads[name], size)
        change = forward(profiles | {name: values + steps}, impedances) - responses[0]
        responses.append(change * (spreads[name] / steps)[:, None, None])
    local = process.mean_conductivity(profiles, contacts.spans)
    before, after = (contacts.own_resistances(local, impedances * f) for f in (1, 1 + STEP))
    spread = np.ptp(np.log(process.ranges["contact_impedance"])) / np.sqrt(12)
    return Linearisation(spreads, np.stack(responses, axis=1), (after - before) / STEP * spread)
