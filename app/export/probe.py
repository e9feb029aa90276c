"""A probe model's networks, laid out for c/probe.c."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ...fem.cases import has_upper
from ...fem.profile import SIGMA0, SIGMA1, UPPER_HEIGHT
from ...learn.arrays import Floats
from ...learn.ensemble import Ensemble
from ...learn.mlp import Network, side_by_side
from ...learn.probe.features import Features, bent
from ...learn.scaling import Scaler
from ..probe.estimation import value_names
from ..probe.model import Model
from ..probe.networks import Head
from .arithmetic import FIXED_LIMIT, Arithmetic, Layer, multiplications
from .layout import CModel, Column
from .source import Array

LARGEST = FIXED_LIMIT / 2  # vectors are scaled so that no familiar frame makes one longer
LACKS = [
    "the posterior, whose error is `default_depth_rmse`",
    "degraded estimates: one missing voltage or dead electrode rejects the frame",
    "the cause of a rejection, such as swapped leads or a wrong unit",
    "the naming of a dirty electrode",
    "whether a missing interface is above or below the reach",
]


@dataclass(frozen=True)
class Stages:
    """`Features` in c/probe.c."""

    input: Scaler
    projection: Layer
    polar: bool
    logarithms: int
    output: Scaler

    def emulate(self, arithmetic: Arithmetic, frames: Floats) -> Floats:
        f = arithmetic.apply(self.projection, arithmetic.scale(self.input, frames))
        return arithmetic.scale(self.output, arithmetic.real(bent(f, self.polar, self.logarithms)))


def merged(ensemble: Ensemble, units: Floats) -> Network:
    """The mean of the members as one wide network, whose outputs are in these `units` (O,)."""
    members, targets = ensemble.members, ensemble.targets
    wide = side_by_side([(1 / len(members), member) for member in members])
    output = wide.output * targets.scale[:, None]
    output[:, -1] += targets.centre
    return Network(wide.hidden, output / units[:, None])


def _unbiased(matrix: Floats) -> Layer:
    return np.column_stack([matrix, np.zeros(len(matrix))])


def _power_of_two(least: float) -> float:
    return float(2 ** np.ceil(np.log2(least)))


class ProbeLayout:
    """The first step divides each voltage by its gain and by its share of the largest frame.

    In floating point, inputs and outputs are in SI units. In fixed point, the voltages and the
    conductivities have units that suit the probe, and the contact impedances are left out: their
    networks would double the constants.
    """

    def __init__(self, model: Model, arithmetic: Arithmetic) -> None:
        self.model, self.arithmetic = model, arithmetic
        probe, networks, fixed = model.probe, model.networks, arithmetic.fixed
        self.gains = model.gains[model.probe.instrument.measured_at]
        self.shares = networks.screen.units * networks.screen.sizes[1] / LARGEST  # V
        self.volts = _power_of_two((self.shares * self.gains).max()) if fixed else 1.0
        self.names = [n for n in value_names(probe) if not (fixed and n in probe.impedance_names)]
        self.upper = has_upper(probe.ranges) and any(
            UPPER_HEIGHT in head.columns for head in networks.profile
        )
        self.names += ["upper"] * self.upper
        self.units = np.ones(len(self.names) + 2)  # The last two are the presence's and the key's.
        if fixed:
            conductivities = [self.names.index(name) for name in ("sigma0", "sigma1")]
            self.units[conductivities] = _power_of_two(probe.ranges[[SIGMA0, SIGMA1]].max())

        def places(head: Head) -> list[int]:
            names = [probe.case_names[k].removesuffix("_height") for k in head.columns]
            return [self.names.index(name) for name in names]

        heads = [(head, places(head)) for head in networks.profile]
        if networks.presence:
            heads.append((networks.presence, [len(self.names)]))
        if networks.spread:
            heads.append((networks.spread, [len(self.names) + 1]))
        if networks.contact and not fixed:
            heads.append((networks.contact, places(networks.contact)))
        self.heads = [
            (self._stages(head.features), merged(head.ensemble, self.units[places]), places)
            for head, places in heads
        ]

    def _input(self, centre: Floats) -> Scaler:
        return Scaler(centre * self.gains / self.volts, self.shares * self.gains / self.volts)

    def _stages(self, features: Features) -> Stages:
        matrix, scaler = features.projection.matrix.T * self.shares, features.scaler
        if features.polar:  # shrinking f only shifts ln |f|
            polar = matrix[: len(matrix) - features.logarithms]
            norm = np.linalg.norm(polar, 2)
            polar /= norm
            shift = np.log(norm) * (np.arange(len(matrix)) == 0)
            scaler = Scaler(scaler.centre - shift, scaler.scale)
        if self.arithmetic.fixed and features.polar:
            matrix = self._with_errors_cancelling(matrix)
        first = self._input(features.projection.centre)
        return Stages(first, _unbiased(matrix), features.polar, features.logarithms, scaler)

    def _with_errors_cancelling(self, matrix: Floats) -> Floats:
        """The matrix (F, V) in 16-bit weights, with each one's rounding carried into the next.

        Neighbouring voltages are much alike, so those errors nearly cancel in a frame's features.
        """
        signs = np.where(self.model.networks.screen.directions[0] < 0, -1, 1)
        steps = signs / 2.0 ** self.arithmetic.weights(_unbiased(matrix))[1][:, None]
        return np.asarray(np.diff(np.cumsum(matrix / steps, axis=1).round(), prepend=0) * steps)

    def emulate(self, frames: Floats) -> Floats:
        """The C code's outputs (N, O) for familiar frames (N, V) V."""
        arithmetic, values = self.arithmetic, np.full((len(frames), len(self.units)), np.nan)
        for stages, network, places in self.heads:
            x = stages.emulate(arithmetic, arithmetic.real(frames / self.volts))
            values[:, places] = arithmetic.predict(network, x) * self.units[places]
        probe, depth = self.model.probe, self.names.index("depth")
        logarithms = np.flatnonzero(np.isin(self.names, probe.impedance_names))
        values[:, depth] = values[:, depth].clip(0, probe.tank_depth)
        networks = self.model.networks
        ends = networks.intervals.around(
            values[:, depth], values[:, -1 if networks.spread else depth]
        )
        values[:, depth + 1 : depth + 3] = ends.clip(0, probe.tank_depth)
        values[:, logarithms] = np.exp(values[:, logarithms].clip(-50, 50))
        if self.upper:  # Its head gives the height above the depth.
            values[:, -3] = values[:, depth] - values[:, -3]
        return values[:, :-2]

    def c_model(self) -> CModel:
        networks, voltages = self.model.networks, len(self.gains)
        screen, intervals = networks.screen, networks.intervals
        knots = np.vstack([intervals.keys, intervals.offsets]).T.tolist()
        heads = [
            {
                "features": Array("Features", [vars(stages)]),
                "network": network,
                "places": Array("uint8_t", places),
            }
            for stages, network, places in self.heads
        ]
        model = {
            "screen": {
                "input": self._input(np.zeros(voltages)),
                "directions": _unbiased(screen.directions),
                "least": LARGEST * screen.sizes[0] / screen.sizes[1],
                "most": LARGEST,
                "stray": screen.stray,
            },
            "head_count": len(heads),
            "knot_count": len(knots),
            "heads": Array("Head", heads),
            "knots": Array("Knot", [{"key": e, "low": a, "high": b} for e, a, b in knots]),
            "threshold": networks.threshold,
            "tank_depth": self.model.probe.tank_depth,
        }
        sizes = {
            "UPPER": int(self.upper),
            "FEATURES": max(len(stages.projection) for stages, _, _ in self.heads),
            "HIDDEN": max(len(network.hidden) for _, network, _ in self.heads),
        }
        reals = 2 * voltages + 3 * len(self.names) + sum(sizes.values())
        lacks = LACKS[not self.model.table :]
        lacks += ["no_interface, which this model has no network for"] * (not networks.presence)
        lacks += ["the contact impedances"] * self.arithmetic.fixed
        return CModel(
            model,
            sizes,
            [Column(name, 0.0, self.volts) for name in self.model.probe.channel_names],
            [Column(name, 0.0, self.units[k]) for k, name in enumerate(self.names)],
            [],
            reals * self.arithmetic.real_bytes,
            self._multiplications(),
            lacks,
        )

    def _multiplications(self) -> int:
        """Neighbouring heads with equal features share them."""
        voltages, directions = len(self.gains), self.model.networks.screen.directions
        count = 3 * voltages + 2 * directions.size
        for _, group in groupby(self.heads, lambda head: head[0].projection.tobytes()):
            stages, networks, _ = zip(*group, strict=True)
            features = len(stages[0].projection)
            count += voltages + features * (voltages + 1 + 2 * stages[0].polar)
            count += sum(map(multiplications, networks))
        return count
