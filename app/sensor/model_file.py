"""A soft sensor's file."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ...learn.sensor.band import LAPSE
from ...learn.sensor.stream import NO_BAND, NO_BIAS, SensorStream
from ...learn.sensor.watch import NEVER
from ..files.documents import Format, check_parts
from ..files.plant.plant import Reading
from ..runtime.limits import SENSOR_LIMITS
from .model import SensorModel

MAX_DELAY, MAX_LAB_DELAY = SENSOR_LIMITS["max_delay"][1], SENSOR_LIMITS["lab_delay"][1]


def _try_out(model: SensorModel) -> None:
    sensor, reading = model.sensor, model.reading
    channels, count = [*sensor.channels, sensor.target], len(model.tags)
    band, bias = sensor.band, sensor.bias or NO_BIAS
    shares = bias.gain, bias.share, bias.tracking
    checks = {
        "lab_delay": 1 <= sensor.lab_delay <= MAX_LAB_DELAY,
        "a window or a scale": all(1 <= c.window <= MAX_DELAY and c.scale > 0 for c in channels),
        "a delay or a lag": all(0 <= t.delay <= MAX_DELAY and t.lag >= 0 for t in sensor.terms),
        "the list of tags": len(sensor.channels) == count,
        "the list of watches": len(sensor.watches) in (0, count),
        "a watch": all(0 <= min(v := vars(w).values()) <= max(v) <= NEVER for w in sensor.watches),
        "a term's channel": {term.channel for term in sensor.terms} == set(range(count)),
        "the time step": all(s is None or 1e-6 <= s < 1e15 for s in (reading.step, reading.gap)),
        "the date order": reading.date_order in (None, "dmy", "mdy", "ymd"),
        "the decimal mark": reading.decimal in (None, ".", ","),
        "the band": 0 <= band.near <= band.far and band.midway >= 0,
        "the band's spacing": 0 <= LAPSE * band.spacing < NEVER,
        "the target's bounds": band.bounds[0] < band.bounds[1],
        "the bias": bias.limit >= 0 and all(0 <= share <= 1 for share in shares),
        "a list of grades": all(grades.values for grades in reading.grades),
        "a persistence": all(0 <= p.persistence < 1 for p in (band, bias)),
    }
    check_parts(checks)
    centres = np.array([[channel.centre for channel in channels]] * 3)
    SensorStream(sensor).feed({}, centres[:, :-1], centres[:, -1], np.arange(3) == 0)


def _from_format_1(document: dict[str, Any]) -> dict[str, Any]:
    document["reading"] = asdict(Reading()) | document["reading"]
    sensor = document["sensor"]
    sensor["regressor"]["kernels"], sensor["watches"] = [], []
    sensor["terms"] = [term | {"total": False} for term in sensor["terms"]]
    sensor["bias"] = sensor["bias"] and sensor["bias"] | {"tracking": 0}
    sensor["band"] = asdict(NO_BAND) | sensor["band"]
    return document | {"scores": None, "period": None}


SENSOR_MODEL = Format(
    "bedlevel sensor model", 2, SensorModel, "sensor fit", _try_out, {}, {1: _from_format_1}
)
