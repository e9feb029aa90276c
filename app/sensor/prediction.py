"""A sensor's estimates for a plant's rows."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...learn.arrays import Floats, Ints
from ...learn.sensor.stream import SensorStream
from ..files.plant.plant import Plant
from .model import SensorModel
from .results import without_repeats

BLOCK = 2000  # Each row takes a value for every neuron and centre, so few rows are held at once.


def estimate_blocks(
    model: SensorModel, parts: Iterable[Plant]
) -> Iterator[tuple[list[str] | None, Floats, Ints]]:
    """Times, (estimate, low, high) (N, 3) and status (N,), for consecutive parts of one log."""
    memory: dict[str, Any] = {}
    for part in parts:
        memory = memory if part.memory is None else part.memory
        if not memory:
            memory.update(stream=SensorStream(model.sensor), target=np.nan)
        stream, last, memory["target"] = memory["stream"], memory["target"], part.target[-1]
        if model.reading.held_target:
            part = without_repeats(part, last)
        for start in range(0, len(part.target), BLOCK):
            rows = slice(start, start + BLOCK)
            results = stream.feed(part.values[rows], part.target[rows], part.restarts[rows])
            yield part.times and part.times[rows], *results


def estimates(model: SensorModel, plant: Plant) -> Floats:
    """(N, 3), for a plant whose tags are the model's."""
    return np.vstack([values for _, values, _ in estimate_blocks(model, [plant])])
