"""The instrument: which voltages it reads, and how exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..noise import Noise

# Without a measurement of them, the forward model's errors are taken as this share of each
# voltage, and this share of its frame's median. Both are typical of the reference probes.
MESH_ERROR, LEAST_ERROR = 1e-3, 1e-4
LEAST_SHARE = 0.15  # A frame with a smaller share of its voltages gets no estimate.


@dataclass(frozen=True)
class Instrument:
    """It drives `current` (A) from A to B and reads U_M - U_N, for `channels` (V, 4) of A, B, M, N.

    `transfer` maps resistance matrices (..., L, L) and channels to (U_M - U_N) / I (..., V) ohm.
    """

    electrodes: int
    channels: Ints
    current: float
    noise: Noise
    transfer: Callable[[Floats, Ints], Floats]

    def voltages(self, resistances: Floats) -> Floats:
        """Noiseless frames (..., V) V from R (..., L, L) ohm."""
        return self.current * self.transfer(resistances, self.channels)

    def measure(self, resistances: Floats, rng: np.random.Generator) -> Floats:
        """Noisy frames (N, V) V from R (N, L, L) ohm."""
        return self.noise.add(self.voltages(resistances), self.measured_at, rng)

    @property
    def measured_at(self) -> Ints:
        """The electrode M (V,) of each channel."""
        return self.channels[:, 2]

    @cached_property
    def own_patterns(self) -> Floats:
        """The voltages (L, V) V that one ohm in series with each electrode adds."""
        unit = np.eye(self.electrodes)
        return self.voltages(unit[:, :, None] * unit)

    def gain_patterns(self, frames: Floats) -> Floats:
        """The change (..., L, V) V of frames (..., V) by one standard deviation of each gain."""
        at = np.eye(self.electrodes)[:, self.measured_at]
        return np.asarray(self.noise.gain * at * frames[..., None, :])

    def touching(self, electrode: int) -> Bools:
        """The channels (V,) that name the electrode."""
        return np.asarray((self.channels == electrode).any(axis=1))

    def deviation(
        self,
        frames: Floats,
        rest: Floats | float = LEAST_ERROR,
        mesh: float = MESH_ERROR,
        worth: float = 1.0,
    ) -> Floats:
        """The independent error (..., V) V of each voltage: its noise, and that of the model.

        The model errs by the share `mesh` of the voltage, and the share `rest` of the frame's size.
        The noise is that of a mean of `worth` frames.
        """
        model = (mesh * frames) ** 2 + (rest * frame_size(frames)) ** 2
        return np.sqrt(self.noise.variance(frames) / worth + model)


def frame_size(frames: Floats) -> Floats:
    """The median size (..., 1) V of the voltages (..., V), or the greatest if most are 0."""
    median = np.median(np.abs(frames), axis=-1, keepdims=True)
    return np.where(median > 0, median, np.abs(frames).max(axis=-1, keepdims=True))
