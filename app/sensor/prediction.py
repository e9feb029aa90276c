"""A sensor's estimates for a plant's rows."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ...learn.arrays import Floats, Ints
from ...learn.sensor.band import Record, record
from ...learn.sensor.memory import Past
from ...learn.sensor.stream import SensorStream
from ...learn.sensor.watch import BEYOND, FROZEN, MISSING
from ..files.plant.plant import Plant
from ..files.plant.run import Late
from .model import SensorModel
from .results import without_repeats

BLOCK = 2000  # Each row takes a value for every neuron and centre, so few rows are held at once.
FLAGS = {BEYOND: "outside", FROZEN: "frozen", MISSING: "held"}


@dataclass(frozen=True)
class Answers:
    """times    (N,)    or None
    values   (N, 3)  estimate, low and high
    status   (N,)
    notes    (N,)    they name each tag that is outside, frozen or held
    results  (M, 5)  for each lab result that was met: its row, counted from the first of these,
                     its value, and the values of that row
    record   what all results so far have shown of the intervals
    """

    times: list[str] | None
    values: Floats
    status: Ints
    notes: list[str]
    results: Floats
    record: Record


class Predictor:
    """Answers consecutive parts of one log. A part that has a `run` keeps the state in that."""

    def __init__(self, model: SensorModel) -> None:
        self._model, self._stream, self._past = model, SensorStream(model.sensor), Past()
        self._names = model.reading.labels(model.tags).names
        self._note = lru_cache(self._write_note)

    def answer(self, part: Plant) -> Answers:
        past = part.run.memory if part.run else self._past
        results, count = [self._take_late(past, part.late)], len(part.target)
        if count and self._model.reading.held_target:
            last, past["target"] = past.get("target", [np.nan])[0], part.target[-1:]
            part = without_repeats(part, last)
        values, status, notes = np.empty((count, 3)), np.empty(count, int), list[str]()
        for start in range(0, count, BLOCK):
            rows = slice(start, start + BLOCK)
            midway = False if part.midway is None else part.midway[rows]
            block = part.values[rows], part.target[rows], part.restarts[rows], midway
            values[rows], status[rows], flags, lab = self._stream.feed(past, *block)
            notes += (self._note(tuple(row)) for row in flags.tolist())
            if len(known := (~np.isnan(lab)).nonzero()[0]):
                results.append(np.column_stack([start + known, lab[known], values[rows][known]]))
        return Answers(part.times, values, status, notes, np.concatenate(results), record(past))

    def _take_late(self, past: Past, late: Late) -> Floats:
        """Those of the late results that count, as in `Answers.results`."""
        met = []
        for rows_ago, result in late:
            if (answer := self._stream.take_late(past, rows_ago, result)) is not None:
                met.append([-rows_ago, result, *answer])
        return np.reshape(met, (-1, 5))

    def _write_note(self, flags: tuple[int, ...]) -> str:
        worst: dict[str, int] = {}
        for column, flag in zip(self._names, flags, strict=True):
            worst[column] = max(flag, worst.get(column, flag))
        named = {word: [c for c in worst if worst[c] == flag] for flag, word in FLAGS.items()}
        return "; ".join(f"{word}: {', '.join(tags)}" for word, tags in named.items() if tags)


def estimates(model: SensorModel, plant: Plant) -> Floats:
    """(N, 3), for a plant whose tags are the model's."""
    return Predictor(model).answer(plant).values
