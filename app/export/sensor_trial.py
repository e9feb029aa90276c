"""Rows made from a sensor model alone, and the export's errors on them."""

from dataclasses import replace

import numpy as np

from ...learn.arrays import Floats
from ...learn.sensor.smoothing import smoothed
from ...learn.sensor.stream import Sensor, SensorStream
from .arithmetic import TOLERANCES
from .layout import Rehearsal
from .sensor import Emulated, SensorLayout

ROWS = 300  # This many rows beyond the delays leave room for holes, a jump and a shutdown.
# Of the target's spread: room for the series of exp and the rounding in the filters, which are not
# emulated.
ALLOWANCE = {"float": 1e-6, "table": 1e-6, "fixed": 1e-5}
TRUTH = (
    "a sensor's file holds no true values; its 90 % intervals were found on held-out rows,"
    " with and without recent lab results"
)


def try_sensor(layout: SensorLayout, rng: np.random.Generator) -> Rehearsal:
    """The tags wander over their ranges, with holes, spikes, a freeze and a shutdown.

    The lab jumps once.
    """
    sensor, target, arithmetic = layout.sensor, layout.sensor.target, layout.arithmetic
    count = ROWS + 2 * max([sensor.lab_delay, *(term.delay for term in sensor.terms)])
    rows, restart = np.arange(count), 3 * count // 4
    centre, scale, low, high = np.array(
        [(c.centre, c.scale, c.low, c.high) for c in layout.channels]
    ).T

    def run(version: Sensor, scores: Floats) -> Floats:
        values, restarts = centre + scale * scores, np.isin(rows, [0, restart])
        readings, lab, midway = values[:, :-1], values[:, -1], rows < restart
        found = SensorStream(version).feed({}, readings, lab, restarts, midway)
        return np.column_stack([found.values, found.status])

    walks = np.column_stack([smoothed(rng.normal(size=count), 8, rows) for _ in centre])
    walks += 2 * (rng.random(walks.shape) < 0.01)
    scores = (low + high) / 2 + (high - low) / 2 * walks
    scores[count // 8 : count // 4, 0], scores[:, -1] = scores[count // 8, 0], np.nan
    lab = (run(sensor, scores)[:, 0] - target.centre) / target.scale
    scores[:, -1] = lab + sensor.band.far * (rng.normal(size=count) / 2 + 5 * (rows > count // 2))
    scores[rng.random(scores.shape) < [*[0.03] * len(sensor.channels), 0.7]] = np.nan
    scores[0], scores[count // 3] = np.nan, [1.5 * channel.gate for channel in layout.channels]

    outputs = run(sensor, scores)
    emulated = replace(sensor, regressor=Emulated(**vars(sensor.regressor), arithmetic=arithmetic))
    rounded = np.where(np.abs(scores) < arithmetic.limit, arithmetic.real(scores), scores)
    error = float(np.nanmax(np.abs(run(emulated, rounded) - outputs)[:, 0]))
    error += ALLOWANCE[arithmetic.name] * target.scale
    truth = {
        "target_spread": target.scale,
        "interval_half_width": sensor.band.far * target.scale,
        "corrected_half_width": sensor.band.near * target.scale,
        "truth": TRUTH,
    }
    tolerances = np.full(3, TOLERANCES[arithmetic.name] * target.scale)
    return Rehearsal(
        centre + scale * scores, outputs, [restart], tolerances, np.full(3, error), truth
    )
