"""A soft sensor's answers for tables that follow one another."""

from argparse import Namespace
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...learn.arrays import Floats
from ..commands.plant_options import sources
from ..commands.sensor_predict import with_options
from ..files.columns import FIRST_LINE, Columns
from ..files.plant.plant import Plant
from ..files.plant.run import Run
from ..files.plant.spacing import refuse_coarser
from ..files.plant.stream import OPENING
from ..files.plant.whole import read_plant
from ..runtime.errors import InputError, NoRows
from ..sensor.model import STATUS, VALUES, SensorModel
from ..sensor.prediction import Answers, Predictor
from ..sensor.results import without_interpolation
from ..sensor.scorecard import Scorecard
from .calls import parsed, public
from .tables import Table, as_rows, like, taken, taken_lab

NO_ANSWER = dict.fromkeys(VALUES, np.nan) | {"status": "", "note": ""}


class SensorFeed:
    """Each `predict` goes on from the one before, so that many calls give what one call gives.

    A call that fails changes nothing.
    """

    def __init__(self, model: SensorModel, options: dict[str, Any]) -> None:
        self._args = parsed("sensor predict _ _", options, ["output", "report", "state"])
        self._model, self._card = with_options(model, self._args), Scorecard()
        self._run: Run | None = None  # after the last complete time step
        self._latest: dict[str, Any] = NO_ANSWER  # the answer for that step
        self._opening = np.empty(0)  # the times of the first rows
        self._open: list[Columns] = []  # the rows since, which the next call reads again
        self._open_lab: Path | Columns | None = None  # the lab's results for later steps

    @property
    def summary(self) -> dict[str, Any]:
        """As of `sensor predict`: the complete time steps so far, and the lab results' scores."""
        return self._card.summary()

    @public
    def predict(self, table: Table, *, lab: Table = None) -> Table:
        """For each row, the latest estimate at or before its time. Results in `lab` may be late."""
        return self.answer(table, lab, going_on=True)

    def answer(self, table: Table, lab: Table, going_on: bool) -> Table:
        table = as_rows(table)
        given, lab = taken(table), self._with_open_lab(lab)
        if going_on and not isinstance(given, Columns):
            raise InputError("a stream takes rows. For files, use sensor predict --state.")
        plant, answers = self._read([*self._open, given], lab)
        columns = _columns(answers)
        if not isinstance(given, Columns):
            return ({"time": np.array(answers.times)} if answers.times else {}) | columns
        # Two rows come before the new steps: one for lines with no answer, and the latest so far.
        assert plant.moments is not None
        times, after = _times(given, plant, len(self._open)), self._answered_until(plant)
        rows = np.where(times > after, plant.moments.searchsorted(times, "right") + 1, 0)
        found = {
            name: np.append([NO_ANSWER[name], self._latest[name]], column)[rows]
            for name, column in columns.items()
        }
        if going_on:
            self._check_opening(times[times > after], plant)
            self._keep([*self._open, given], lab, plant, answers)
        return like(table, found)

    def _with_open_lab(self, table: Table) -> Path | Columns | None:
        kept, lab = self._open_lab, None
        with suppress(NoRows):  # Between two samples, there are no new results.
            lab = None if table is None else taken_lab(table)
        if lab is None:
            return kept
        if not (isinstance(kept, Columns) and isinstance(lab, Columns)):
            return lab
        if kept.header != lab.header:
            raise InputError(f"{lab} has other columns than the one before. Name them alike.")
        again = set(lab)
        kept = kept.take(np.array([line not in again for line in kept]))
        return replace(lab, arrays=list(map(np.append, kept.arrays, lab.arrays, strict=True)))

    def _read(self, tables: list[Any], lab: Any) -> tuple[Plant, Answers]:
        model = self._model
        plants, lab = sources(Namespace(**vars(self._args) | {"plant": tables, "lab": lab}))
        plant = read_plant(
            plants, model.target, model.reading, lab, model.tags, deepcopy(self._run)
        )
        return plant, Predictor(model).answer(without_interpolation(plant))

    def _answered_until(self, plant: Plant) -> float:
        """The time that the new steps follow. It goes back if the last rows were wrongly dated."""
        if not self._run:
            return -np.inf
        assert plant.moments is not None
        return self._run.last if plant.moments[0] > self._run.last else self._run.silent_from

    def _check_opening(self, times: Floats, plant: Plant) -> None:
        """Refuse rows that are too coarse for the model, though they come one at a time."""
        assert plant.run is not None
        if len(self._opening) < OPENING:
            opening = np.union1d(self._opening, times)
            if len(times) < OPENING <= len(opening):
                refuse_coarser(opening, plant.run.grid.step, plant.reading.gap)
            self._opening = opening[:OPENING]

    def _keep(self, tables: list[Columns], lab: Any, plant: Plant, answers: Answers) -> None:
        """Go on to the last complete step. One that later rows may still add to is left open."""
        assert plant.moments is not None
        times = [_times(table, plant, k) for k, table in enumerate(tables)]
        complete = plant.moments[plant.moments <= np.nanmax(np.concatenate(times))]
        end, after = complete.max(initial=-np.inf), self._answered_until(plant)
        is_due = any(((after < t) & (t <= end)).any() for t in times)
        if not is_due:
            self._open, self._open_lab = _parts(tables, [t > after for t in times]), deepcopy(lab)
            return
        if len(complete) < len(plant.moments):
            plant, answers = self._read(_parts(tables, [t <= end for t in times]), lab)
        self._run, self._open = plant.run, _parts(tables, [t > end for t in times])
        if isinstance(lab, Columns):
            self._open_lab = _still_due(lab, plant)
        else:
            self._open_lab = lab if self._open else None
        self._latest = {name: column[-1] for name, column in _columns(answers).items()}
        self._card.add(answers)


def _columns(answers: Answers) -> dict[str, Any]:
    words = {"status": np.array(STATUS)[answers.status], "note": np.array(answers.notes, str)}
    return dict(zip(VALUES, answers.values.T, strict=True)) | words


def _times(table: Columns, plant: Plant, place: int) -> Floats:
    """The time (N,) of each row of the table at this place, or NaN if it was not read."""
    lines, known = plant.lines[place]
    times = np.full(table.count, np.nan)
    times[lines - FIRST_LINE] = known
    return times


def _still_due(lab: Columns, plant: Plant) -> Columns | None:
    """The lab's rows that were sampled after the plant's last step."""
    assert plant.run is not None
    later = _times(lab, plant, -1) >= plant.run.end
    return lab.take(later) if later.any() else None


def _parts(tables: list[Columns], chosen: list[Any]) -> list[Columns]:
    return [table.take(rows) for table, rows in zip(tables, chosen, strict=True) if rows.any()]
