"""A soft sensor, laid out for c/sensor.c."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...learn.arrays import Floats
from ...learn.hampel import MAD_TO_SIGMA
from ...learn.mlp import Network
from ...learn.scaling import Scaler
from ...learn.sensor import band as bands
from ...learn.sensor.band import Band
from ...learn.sensor.bias import AGREEING, LIMIT, Bias
from ...learn.sensor.conditioning import THRESHOLD
from ...learn.sensor.process import Kernel
from ...learn.sensor.regressor import REACH, Regressor, Rules
from ...learn.sensor.stream import BOUND, NO_BIAS
from ...learn.sensor.terms import first_terms
from ...learn.sensor.watch import MARGIN
from ..files.plant.words import SENTINELS
from ..sensor.model import VALUES, SensorModel
from .arithmetic import Arithmetic, multiplications
from .layout import CModel, Column
from .source import Array, Factor

FASTEST_DECAY = 50.0  # A persistence of 0 has no logarithm, so exp(-50) stands in for it.
TOTAL_UNIT = 256  # A running total is kept in this unit, so that fixed point has room for it.
STATE_REALS = 23  # The state's other fields take the room of so many reals.
STRETCHING = {
    "deviations": bands.DEVIATIONS,
    "least_level": bands.LEAST_LEVEL,
    "kept": 1 - bands.PACE,
    "newest": bands.PACE * bands.STUDENT**2,
    "most_need": bands.MOST_NEED,
    "stretch": {"low": bands.LEAST_STRETCH, "high": bands.MOST_STRETCH},
}
LACKS = [
    "the clock: the caller keeps the time step, and says when there was a shutdown",
    "text: the caller gives 1 or 0 for each grade, and a batch's age in rows from 0",
    "results that come later than lab_delay, and the score by the results",
    "the report on repeated times, gaps and unreadable cells",
]


def _widened(low: float, high: float, share: float, slack: float = 0) -> dict[str, float]:
    room = share * (high - low) + slack
    return {"low": float(low - room), "high": float(high + room)}


@dataclass(frozen=True)
class Emulated(Regressor):
    """A regressor that works as `regress` does in this `arithmetic`."""

    arithmetic: Arithmetic = field(kw_only=True)

    def predict(self, x: Floats) -> Floats:
        arithmetic, room = self.arithmetic, REACH * (self.ranges[1] - self.ranges[0])
        u = arithmetic.real(x.clip(self.ranges[0] - room, self.ranges[1] + room))
        y = arithmetic.apply(self.weights[None], u)[:, 0]
        if self.network:
            y += arithmetic.predict(self.network, u)[:, 0]
        if self.rules:
            anfis, mixed = self.rules.anfis, arithmetic.apply(self.rules.mixing, u)
            offsets = arithmetic.scale(Scaler(anfis.centres, anfis.widths), mixed[:, None])
            distances = (offsets**2).sum(axis=2)
            strengths = arithmetic.real(np.exp((distances.min(1, keepdims=True) - distances) / 2))
            parts = arithmetic.real(strengths * arithmetic.apply(anfis.consequents, mixed))
            y += parts.sum(axis=1) / strengths.sum(axis=1)
        for kernel in self.kernels:
            v, centres = arithmetic.apply(kernel.mixing, u), arithmetic.real(kernel.centres)
            r = np.sqrt(arithmetic.real((v[:, None] - centres) ** 2).sum(axis=2))
            y += arithmetic.apply(_heights(kernel), (1 + r) * arithmetic.real(np.exp(-r)))[:, 0]
        return y


class SensorLayout:
    """It deals out the state's `lines` and `flags` while it describes each part."""

    def __init__(self, model: SensorModel, arithmetic: Arithmetic) -> None:
        self.model, self.sensor, self.arithmetic = model, model.sensor, arithmetic
        self.channels = [*self.sensor.channels, self.sensor.target]
        self._slack = 2 / arithmetic.one if arithmetic.fixed else 1e-9  # as in `Watcher`
        self._used = {"LINES": 0, "FLAGS": 0}
        scaler = self.sensor.scaler
        units = [TOTAL_UNIT if term.total else 1 for term in self.sensor.terms]
        self._scaler = Scaler(scaler.centre / units, scaler.scale / units)

    def _take(self, array: str, length: int) -> int:
        self._used[array] += length
        return self._used[array] - length

    def _decay(self, persistence: float) -> Factor:
        """It multiplies a plain count of rows, and gives a `real`."""
        return Factor(-np.log(max(persistence, np.exp(-FASTEST_DECAY))) * self.arithmetic.one)

    def _channels(self) -> list[dict[str, Any]]:
        return [
            {
                "gate": min(channel.gate, 0.999 * self.arithmetic.limit),
                "floor": channel.floor,
                "usual": _widened(channel.low, channel.high, MARGIN, self._slack),
                "window": channel.window,
                "line": self._take("LINES", channel.window),
            }
            for channel in self.channels
        ]

    def _watches(self) -> list[dict[str, Any]]:
        terms, mains = self.sensor.terms, first_terms(self.sensor.terms)
        return [
            {
                "wander": Factor(watch.wander * self.arithmetic.one),  # It multiplies a count.
                "gain": Factor(watch.effect / self._scaler.scale[main]),
                "effect": Factor(watch.effect),
                "first": main,
                "wanders": watch.wander > 0,
                "rest": watch.rest,
                "silence": watch.silence,
                "filling": watch.filling,
                "line": self._take("LINES", terms[main].delay + 1),
                "flags": self._take("FLAGS", terms[main].delay + 1),
            }
            for watch, main in zip(self.sensor.all_watches, mains, strict=True)
        ]

    def _terms(self) -> list[dict[str, Any]]:
        return [
            {
                "rate": Factor(1 / (TOTAL_UNIT if term.total else 1 + term.lag)),
                "channel": term.channel,
                "delay": term.delay,
                "total": term.total,
                "line": self._take("LINES", term.delay + 1),
            }
            for term in self.sensor.terms
        ]

    def _regressor(self) -> dict[str, Any]:
        regressor, target = self.sensor.regressor, self.sensor.target
        groups, rules = _groups(regressor.network), regressor.rules
        parts = [{"network": n, "columns": Array("uint16_t", c)} for n, c in groups]
        return {
            "ranges": Array("Range", [_widened(a, b, 0) for a, b in regressor.ranges.T]),
            "linear": regressor.weights[None],
            "groups": Array("Group", parts),
            "group_count": len(groups),
            "rules": Array("Rules", [_rules(rules)] if rules else []),
            "kernels": Array("Kernel", list(map(_kernel, regressor.kernels))),
            "kernel_count": len(regressor.kernels),
            "bounds": _widened(target.low, target.high, BOUND),
        }

    def _bias(self, bias: Bias) -> dict[str, Any]:
        return {
            "share": Factor(bias.share),
            "tracking": Factor(bias.tracking),
            "decay": self._decay(bias.persistence),
            "gain": float(bias.gain),
            "limit": float(bias.limit),
            "size": bias.limit / LIMIT,
        }

    def _band(self, band: Band) -> dict[str, Any]:
        """The bounds are drawn in by the rounding's error, so that no output passes them."""
        widest, target = max(band.near, band.far, 1e-300), self.sensor.target
        floor, ceiling = ((bound - target.centre) / target.scale for bound in band.bounds)
        return {
            "decay": self._decay(band.persistence),
            "widest": widest,
            "near": (band.near / widest) ** 2,
            "far": (band.far / widest) ** 2,
            "slope": float(band.slope),
            "midway": float(band.midway),
            "bounds": {"low": floor + self._slack, "high": ceiling - self._slack},
            "crosses": {"low": floor - self._slack, "high": ceiling + self._slack},
            "adaptive": band.adaptive,
            "grace": round(2 * band.spacing),
            "lapse": band.lapse,
        }

    def c_model(self) -> CModel:
        sensor, regressor, terms = self.sensor, self.sensor.regressor, len(self.sensor.terms)
        self._used = dict.fromkeys(self._used, 0)
        model = {
            "channels": Array("Channel", self._channels()),
            "watches": Array("Watch", self._watches()),
            "terms": Array("Term", self._terms()),
            "scaler": self._scaler,
            "regressor": self._regressor(),
            "bias": self._bias(sensor.bias or NO_BIAS),
            "band": self._band(sensor.band),
            "stretching": STRETCHING,
            "threshold": THRESHOLD,
            "mad_to_sigma": MAD_TO_SIGMA,
            "slack": self._slack,
            "margin": Factor(MARGIN),
            "reach": Factor(REACH),
            "feedback": sensor.bias is None,
            "held_target": self.model.reading.held_target,
            "believable": _widened(sensor.target.low, sensor.target.high, 1),
            "agreeing": AGREEING,
            "lab_delay": sensor.lab_delay,
            "filling": sensor.filling,
            "error_line": self._take("LINES", sensor.lab_delay + 1),
            "need_line": self._take("LINES", sensor.lab_delay + 1),
            "crossed_line": self._take("FLAGS", sensor.lab_delay + 1),
            "blind_line": self._take("FLAGS", sensor.lab_delay + 1),
        }
        rules, fuzzy = regressor.rules.anfis.centres.shape if regressor.rules else (1, 1)
        sizes = self._used | {  # C has no empty arrays
            "TERMS": terms,
            "WINDOW": max(channel.window for channel in self.channels),
            "HIDDEN": max((len(n.hidden) for n, _ in _groups(regressor.network)), default=1),
            "RULES": rules,
            "FUZZY_INPUTS": fuzzy,
            "KERNEL_INPUTS": max((len(kernel.mixing) for kernel in regressor.kernels), default=1),
        }
        inputs = len(self.channels)
        reals = sizes["TERMS"]  # A group of neurons gathers its inputs.
        reals += sum(sizes[key] for key in ("LINES", "TERMS", "WINDOW", "HIDDEN", "KERNEL_INPUTS"))
        reals += inputs + 2 * fuzzy + STATE_REALS
        names = [*self.model.tags, self.model.target]
        target = sensor.target
        return CModel(
            model,
            sizes,
            [Column(n, c.centre, c.scale) for n, c in zip(names, self.channels, strict=True)],
            [Column(name, target.centre, target.scale) for name in VALUES],
            [*SENTINELS, *self.model.reading.missing],
            reals * self.arithmetic.real_bytes + 8 * rules + sizes["FLAGS"] + 11 * inputs,
            self._multiplications(),
            LACKS,
        )

    def _multiplications(self) -> int:
        """Twelve to clean and watch each tag, three for each term, and 30 for the rest."""
        regressor = self.sensor.regressor
        count = 12 * len(self.channels) + 3 * len(self.sensor.terms) + 30
        count += sum(multiplications(network) for network, _ in _groups(regressor.network))
        if rules := regressor.rules:
            count += rules.mixing[:, :-1].size + 3 * rules.anfis.centres.size
            count += 2 * len(rules.anfis.centres)
        for kernel in regressor.kernels:
            count += kernel.mixing[:, :-1].size + kernel.centres.size + 2 * len(kernel.centres)
        return count


def _groups(network: Network | None) -> list[tuple[Network, list[int]]]:
    """Networks that add up to this one, each with the inputs that it reads. No zero takes flash."""
    if not network:
        return []
    patterns, owners = np.unique(network.hidden[:, :-1] != 0, axis=0, return_inverse=True)
    groups = []
    for k, pattern in enumerate(patterns):
        columns = np.flatnonzero(pattern).tolist()
        hidden = network.hidden[owners == k][:, [*columns, -1]]
        output = np.append(network.output[0, :-1][owners == k], network.output[0, -1] * (k == 0))
        groups.append((Network(hidden, output[None]), columns))
    return groups


def _heights(kernel: Kernel) -> Floats:
    """The weights as a layer, which has no bias."""
    return np.append(kernel.weights, 0)[None]


def _kernel(kernel: Kernel) -> dict[str, Any]:
    centres = Array("real", kernel.centres.ravel().tolist())
    return {"mixing": kernel.mixing, "heights": _heights(kernel), "centres": centres}


def _rules(rules: Rules) -> dict[str, Any]:
    return {
        "mixing": rules.mixing,
        "consequents": rules.anfis.consequents,
        "memberships": Scaler(rules.anfis.centres, rules.anfis.widths),
    }
