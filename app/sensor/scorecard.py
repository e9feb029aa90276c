"""How a sensor is doing in service, by the lab results that it meets."""

from collections import Counter, deque
from typing import Any

import numpy as np

from ...learn.sensor.stream import HELD, OUTSIDE
from .model import STATUS
from .prediction import Answers

REFIT = 0.4  # The fit's own intervals miss this share of results once the errors have doubled.
OFTEN = 0.1  # Spikes and short gaps flag a smaller share of the rows than this.
MANY, MOST = 10, 0.9  # Of so many normal errors, one hardly ever has this share of the squares.
MOST_NOTES = 100  # Only so many different notes are counted, so that the memory stays constant.
SHOWN = 1000  # The newest rows and results are kept for a report. More could not be read.


class Scorecard:
    """Each result is set against the answer that its row was given, before the result was known."""

    def __init__(self) -> None:
        self.rows, self._misses = 0, 0.0
        self._statuses, self._notes = np.zeros(len(STATUS), int), Counter[str]()
        self._sums = np.zeros(4)  # of 1, the errors, their squares, and the results that were held
        self.answers = deque[list[float]](maxlen=SHOWN)  # estimate, low and high
        self.results = deque[list[float]](maxlen=SHOWN)  # the row, and the value
        self._worst = 0.0, 0.0  # the result with the greatest error, and that error
        self.last_time: str | None = None

    def add(self, answers: Answers) -> None:
        if len(answers.results):
            row, lab, estimate, low, high = answers.results.T
            errors, held = estimate - lab, (low <= lab) & (lab <= high)
            self._sums += len(lab), errors.sum(), errors @ errors, held.sum()
            k = np.abs(errors).argmax()
            if abs(errors[k]) > abs(self._worst[1]):
                self._worst = lab[k], errors[k]
            self.results += np.column_stack([self.rows + row, lab])[-SHOWN:].tolist()
        self._statuses += np.bincount(answers.status, minlength=len(STATUS))
        for note in filter(None, answers.notes):
            has_room = note in self._notes or len(self._notes) < MOST_NOTES
            self._notes[note if has_room else "other"] += 1
        self.answers += answers.values[-SHOWN:].tolist()
        self.rows, self._misses = self.rows + len(answers.values), answers.record.misses
        self.last_time = answers.times[-1] if answers.times else self.last_time

    @property
    def refit(self) -> bool:
        return self._misses > REFIT

    def verdict(self) -> str:
        count, _, squares, _ = self._sums
        verdict = "No lab result was met, so nothing shows whether the sensor still holds."
        if self.refit:
            verdict = (
                f"Fit again, on recent data: {self._misses:.0%} of the latest results would lie"
                " outside the intervals, had those not widened since the fit."
            )
        elif count:
            verdict = "The lab results give no reason to fit again."
        result, error = self._worst
        if count >= MANY and error**2 > MOST * squares:
            verdict += f" Nearly all of the RMSE comes from one result, {result:.6g}."
        if (doubted := self._statuses[[HELD, OUTSIDE]].sum()) > OFTEN * self.rows:
            verdict += f" In {doubted / self.rows:.0%} of the rows, a tag was held or outside."
        return verdict

    def summary(self) -> dict[str, Any]:
        count = int(self._sums[0])
        bias, square, coverage = (self._sums[1:] / (count or np.nan)).tolist()
        notes = [{"note": note, "rows": rows} for note, rows in self._notes.most_common(10)]
        return {
            "verdict": self.verdict(),
            "rows": self.rows,
            **dict(zip(STATUS, self._statuses.tolist(), strict=True)),
            "results": count,
            "rmse": square**0.5,
            "bias": bias,
            "interval_coverage": coverage,
            "refit": self.refit,
            **({"notes": notes} if notes else {}),
        }
