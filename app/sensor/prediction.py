"""A sensor's estimates for a plant's rows."""

from collections.abc import Iterable, Iterator

import numpy as np

from ...learn.arrays import Floats, Ints
from ...learn.sensor import Sensor, SensorStream
from .history import BLOCK
from .plant import Plant


def estimate_blocks(
    sensor: Sensor, parts: Iterable[Plant]
) -> Iterator[tuple[list[str] | None, Floats, Ints]]:
    """Times, (estimate, low, high) (N, 3) and status (N,), for consecutive parts of one log."""
    stream = SensorStream(sensor)
    for part in parts:
        for start in range(0, len(part.target), BLOCK):
            rows = slice(start, start + BLOCK)
            results = stream.feed(part.values[rows], part.target[rows], part.restarts[rows])
            yield part.times and part.times[rows], *results


def estimates(sensor: Sensor, plant: Plant) -> Floats:
    """(N, 3), for a plant whose tags are the sensor's channels."""
    return np.vstack([values for _, values, _ in estimate_blocks(sensor, [plant])])
