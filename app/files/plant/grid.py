"""Readings onto an even time grid, in one go or one at a time. Times are in microseconds."""

import math
from dataclasses import dataclass

import numpy as np

from ....learn.arrays import Bools, Floats, Ints
from ...runtime.errors import InputError
from ...runtime.limits import MAX_CELLS
from .spacing import slack


@dataclass(frozen=True)
class Steps:
    """Rows of the grid: their times, and which follow a shutdown."""

    times: Floats
    restarts: Bools


class Grid:
    """The grid starts at the first reading, and again after each silence longer than `gap`.

    The row at t takes the readings in (t - step, t]. In a log that keeps to the grid but for
    jitter, each reading is a row, at its own time. With no `step`, every reading is.
    """

    def __init__(self, step: float | None, gap: float, width: int) -> None:
        self.step, self._gap, self._most = step, gap, MAX_CELLS // max(width, 1)
        self._recent = np.empty(0)  # the last two readings since the start
        self._start = 0.0
        self._before = 0  # rows before the start
        self._done = 0  # complete rows since the start
        self.open = False  # whether the next row has readings

    def place(self, times: Floats, last: bool = False) -> tuple[Ints, Steps]:
        """Each reading's row, and the rows that are now complete. Times must rise strictly."""
        first = self._before + self._done
        if self.step is None:
            self._done += len(times)
            rows = first + np.arange(len(times))
            return rows, Steps(times, rows == 0)
        previous = self._recent[-1] if len(self._recent) else -math.inf
        silences = (times - np.append(previous, times[:-1]) > self._gap).nonzero()[0]
        placed, complete, starts = [np.empty(0, int)], [np.empty(0)], []
        for k, run in enumerate(np.split(times, silences) if len(silences) else [times]):
            if k:
                complete.append(self._close(self.step))
                self._before, self._done = self._before + self._done, 0
                self._start, self._recent = run[0], np.empty(0)
                starts.append(self._before - first)
            if len(run):
                self._check_size(self._before - first + self._done, run, self.step)
                slots, done = self._extend(run, self.step)
                placed.append(self._before + slots)
                complete.append(done)
        stamps = np.concatenate([*complete, self._close(self.step) if last else []])
        restarts = np.zeros(len(stamps), bool)
        restarts[starts] = True
        return np.concatenate(placed), Steps(stamps, restarts)

    def _check_size(self, rows: int, run: Floats, step: float) -> None:
        if rows + (run[-1] - self._start) / step - self._done > self._most:
            raise InputError(
                f"the time grid would have more than the limit of {MAX_CELLS:,} cells."
                " Give a longer --step, or fewer tags or rows."
            )

    def _extend(self, times: Floats, step: float) -> tuple[Ints, Floats]:
        """The readings' rows since the start, and the times of the rows that they complete."""
        known = np.concatenate([self._recent, times])
        position = (known - self._start) / step
        nearest = np.rint(position)
        error = np.abs(position - nearest) * step
        # Jitter is forgiven where this reading and the one before each have a row to themselves.
        alone = (error <= slack(step)) & (nearest > np.append(-1, nearest[:-1]))
        steady = alone & np.concatenate([[False], alone[:-1]])
        on_grid = (steady | (error < 1))[len(self._recent) :]
        position = position[len(self._recent) :]
        slots = np.where(on_grid, np.rint(position), np.ceil(position)).astype(int)
        # A reading on the grid completes its row, so whatever follows it belongs to the next.
        free = np.maximum.accumulate(np.concatenate([[self._done], (slots + 1) * on_grid]))[:-1]
        on_grid &= slots >= free
        slots = np.maximum(slots, free)
        done = int(slots[-1] + on_grid[-1])
        stamps = np.rint(self._start + step * np.arange(self._done, done))
        stamps[slots[on_grid] - self._done] = times[on_grid]
        self._recent, self._done, self.open = known[-2:], done, not on_grid[-1]
        return slots, stamps

    def _close(self, step: float) -> Floats:
        """The time of the row that has readings but is not complete, if there is one."""
        stamps = np.rint(self._start + step * np.arange(self._done, self._done + self.open))
        self._done, self.open = self._done + len(stamps), False
        return np.asarray(stamps)


def first_readings(times: Floats, values: Floats) -> tuple[Floats, Floats]:
    """A tag's times and readings, oldest first. Of several at one time, the first stands."""
    known = ~np.isnan(values)
    unique, first = np.unique(times[known], return_index=True)
    return unique, values[known][first]


def put(column: Floats, series: tuple[Floats, Floats], times: Floats, rows: Ints) -> None:
    """Each row gets the last of its readings. `rows` are those of all `times`."""
    places = rows[np.searchsorted(times, series[0])]
    last = np.diff(places, append=-1) != 0
    column[places[last]] = series[1][last]


class Lab:
    """Timed values, oldest first. A row takes the first from its own time until the next row's.

    If there were earlier rows, the last of them had its `end` at this time.
    """

    def __init__(self, times: Floats, values: Floats, end: float = math.inf) -> None:
        self._times, self._values = times, values
        self._next, self._end = 0, end

    def join(self, steps: Steps, step: float | None, target: Floats) -> None:
        """Write the values into the target of these rows."""
        # With no step, the last row lasts as long as the one before it.
        ends = steps.times + (step or np.diff(steps.times[-2:]).max(initial=1))
        ends[:-1] = np.where(steps.restarts[1:], ends[:-1], steps.times[1:])
        starts = steps.times.copy()
        # A stream cannot know that its next line will be late. What falls between joins that line.
        starts[0] = starts[0] if steps.restarts[0] else min(starts[0], self._end)
        first, self._end = np.maximum(np.searchsorted(self._times, starts), self._next), ends[-1]
        found = first < np.searchsorted(self._times, ends)
        target[found] = self._values[first[found]]
        self._next = int(first[found].max(initial=self._next - 1)) + 1
