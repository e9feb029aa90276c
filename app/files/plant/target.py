"""The target's values in whole files, and the rows that they belong to."""

from typing import Literal

import numpy as np

from ....learn.arrays import Floats, Ints
from ...runtime.errors import warn
from .grid import Lab, Steps, put
from .joining import JoinedLogs
from .log import LabLog, Log
from .run import Late, Run
from .stamps import DAY

Series = tuple[Floats, Floats]  # The times of some values, oldest first, and the values.


class TargetValues:
    """A column beside the tags is read as they are. Values with times of their own join a row.

    `timing` holds the logs whose times make rows.
    """

    def __init__(
        self,
        history: JoinedLogs,
        goal: int | None,
        timing: list[Log],
        lab: LabLog | None,
        step: float | None,
    ) -> None:
        wide, self._step = [log for log in timing if log.owners is None], step
        self._beside = history.series(goal, wide)
        self._timed = [history.series(goal, [log for log in history.logs if log not in wide])]
        self._given = 0 if goal is None else int(history.known[goal])
        self._end = np.inf  # of the last row that an earlier run has answered
        if lab:
            times, values = lab.series(lab.tag)
            self._timed.append((times, values))
            self._given += len(times)
            if step and step < DAY and len(times) > 2 and not (times % DAY).any():
                warn(f"{lab.name} has no times of day, so each sample counts as taken at midnight.")

    def take_late(self, run: Run, next_row: float, held: bool) -> Late:
        """Remove the values for rows that the run has answered. A `held` column only repeats them.

        The last of those rows lasts for a step, or with none until the time of the `next_row`.
        """
        if not run.begun:
            return []
        old, self._beside = self._split(self._beside, run.last, "right")
        late = [] if held else run.late(*old, beside=True)
        self._end = run.end if self._step else next_row
        for k, series in enumerate(self._timed):
            old, self._timed[k] = self._split(series, self._end, "left")
            late += run.late(*old)
        return late

    def _split(
        self, series: Series, time: float, side: Literal["left", "right"]
    ) -> tuple[Series, Series]:
        times, values = series
        count = int(times.searchsorted(time, side))
        self._given -= count
        return (times[:count], values[:count]), (times[count:], values[count:])

    def on_grid(self, times: Floats, rows: Ints, steps: Steps) -> tuple[Floats, int]:
        """The target (N,), and how many of its values found no row. `rows` are those of `times`."""
        known = np.full(len(steps.times), np.nan)
        put(known, self._beside, times, rows)
        for series in self._timed:
            Lab(*series, self._end).join(steps, self._step, known)
        return known, self._given - int(np.isfinite(known).sum())
