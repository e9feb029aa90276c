"""How each arithmetic holds numbers, and its steps in NumPy. They mirror c/arithmetic.h."""

from dataclasses import dataclass

import numpy as np

from ...learn.arrays import Floats, Ints
from ...learn.mlp import Network
from ...learn.scaling import Scaler
from ..runtime.errors import InputError

FRACTION_BITS = 20  # A 32-bit value then resolves 1e-6, and has room up to 2,048.
FIXED_LIMIT = 500.0  # The sum of four such values still fits in 32 bits.
FLOAT_LIMIT = 1e15  # Its square still fits in single precision.
FACTOR_BITS = 30  # A factor times the difference of two values then fits in 64 bits.
MOST_SHIFT = 60  # C cannot shift a 64-bit integer by 64 or more.
TANH_STEPS, TANH_END = 32, 7  # The interpolated table of tanh then errs by at most 1e-4.
TOLERANCES = {"float": 0.001, "table": 0.002, "fixed": 0.01}  # m, or of a target's spread

Layer = Floats  # This is a matrix (R, C + 1), which gives y = layer times (x, 1).


@dataclass(frozen=True)
class Arithmetic:
    """A `name` of TOLERANCES. A sensor has few constants, so they get twice a probe's bits."""

    name: str
    sensor: bool

    @property
    def fixed(self) -> bool:
        return self.name == "fixed"

    @property
    def one(self) -> int:
        return 1 << FRACTION_BITS if self.fixed else 1

    @property
    def limit(self) -> float:
        return FIXED_LIMIT if self.fixed else FLOAT_LIMIT

    @property
    def real_bytes(self) -> int:
        return 8 if self.sensor and not self.fixed else 4

    @property
    def weight_bytes(self) -> int:
        return (4 if self.sensor else 2) if self.fixed else self.real_bytes

    @property
    def tanh_table(self) -> Floats:
        """It is empty where tanh is computed from exp."""
        entries = (TANH_STEPS * TANH_END + 1) * (self.name != "float" and not self.sensor)
        return self.real(np.tanh(np.arange(entries) / TANH_STEPS))

    def real(self, x: Floats | float) -> Floats:
        """The nearest values that a `real` can hold."""
        x = np.clip(x, -self.limit, self.limit)
        if self.fixed:
            return np.asarray(np.round(x * self.one) / self.one)
        return np.asarray(x, f"f{self.real_bytes}").astype(float)

    def weights(self, layer: Layer) -> tuple[Floats, Ints]:
        """Fixed point's whole numbers (R, C + 1), and the bits (R,) that are fraction."""
        return split(layer, 23 if self.sensor else 15)  # With the sign, they are 24 or 16 bits.

    def apply(self, layer: Layer, x: Floats) -> Floats:
        x = np.column_stack([x, np.ones(len(x))])
        if self.fixed:
            whole, shifts = self.weights(layer)
            return self.real(x @ whole.T / 2.0**shifts)
        kind = f"f{self.real_bytes}"
        return self.real(x.astype(kind) @ layer.T.astype(kind))

    def scale(self, scaler: Scaler, x: Floats) -> Floats:
        return self.real((x - self.real(scaler.centre)) / scaler.scale)

    def tanh(self, x: Floats) -> Floats:
        if not len(table := self.tanh_table):
            return self.real(np.tanh(x))
        return self.real(np.sign(x) * np.interp(np.abs(x) * TANH_STEPS, range(len(table)), table))

    def predict(self, network: Network, x: Floats) -> Floats:
        return self.apply(network.output, self.tanh(self.apply(network.hidden, x)))


def multiplications(network: Network) -> int:
    """Those of the two layers, with one for each tanh."""
    return network.hidden[:, :-1].size + len(network.hidden) + network.output[:, :-1].size


def split(matrix: Floats, bits: int) -> tuple[Floats, Ints]:
    """matrix (R, C) ≈ whole / 2^shifts (R,), where each row fills `bits` bits and a sign."""
    most = 2**bits - 1
    largest = np.abs(matrix).max(axis=1).clip(most / 2.0**MOST_SHIFT)
    shifts = np.floor(np.log2(most / largest)).astype(np.intp)
    if (shifts < 0).any():
        raise InputError(
            f"a constant of {largest.max():.3g} is too large for fixed point."
            " Give --arithmetic table."
        )
    return np.round(matrix * 2.0 ** shifts[:, None]), shifts
