"""A plant's rows from a live line, each as soon as it can be answered."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ....learn.arrays import Floats
from ...runtime.errors import InputError, located, warn
from ..source import Source, open_lines
from ..tags import find_tags
from .clock import Clock
from .grid import Grid, Lab, Steps
from .joining import check_alike, lab_column
from .log import Log
from .plant import Plant, Reading
from .spacing import GAP_STEPS, refuse_coarser, turns
from .stamps import HOUR, SECOND, choose_order, read_in_order
from .table import PlantTable

OPENING = 6  # This many times are enough to show that a stream is too coarse, or runs backwards.


def stream_plant(
    source: Source, target: str, reading: Reading, tags: Sequence[str], lab: Source | None = None
) -> Iterator[Plant]:
    """The rows of `read_plant`, a few at a time. A line that cannot be used gets a warning."""
    lab_log = Log(lab, target, None, reading) if lab else None
    lab_tag = lab_column(lab_log, target) if lab_log else 0
    with open_lines(source) as lines:
        table = PlantTable(lines, source, target, tags, reading, live=True)
        if table.tag_column is not None:
            raise InputError("a stream needs a column for each tag. Name the file instead of -.")
        inputs, goal = find_tags(tags, target, table.tags, table.known_tags)
        feed = _Feed(table.clock, reading, len(tags) + 1, lab_log, lab_tag)
        name = target if goal is None else table.tags[goal]
        for steps, values, texts in feed.rows(table, [*inputs, -1 if goal is None else goal]):
            report = {"target": name, "missing_cells": feed.missing}
            feed.missing = 0
            settled = replace(reading, date_order=feed.order)
            readings, results = values[:, :-1], values[:, -1]
            yield Plant(list(tags), readings, results, steps.restarts, texts, settled, report)


class _Feed:
    """The state between two lines. Rows hold the inputs and then the target."""

    def __init__(
        self, clock: Clock | None, reading: Reading, width: int, lab: Log | None, lab_tag: int
    ) -> None:
        self._clock, self._lab_log, self._lab_tag = clock, lab, lab_tag
        self.order, self._order_used, self.missing = reading.date_order, False, 0
        self._step = reading.step * SECOND if reading.step and clock else None
        self._model_gap = (reading.gap or 0) * SECOND
        step = self._step or np.inf
        self._gap = max(self._model_gap or GAP_STEPS * step, 2 * step)
        self._grid, self._done = Grid(self._step, self._gap, width), 0
        self._pending = self._latest = np.full(width, np.nan)  # the open row, and the last line
        self._last = self._before = -np.inf  # the last two times that were used
        self._local = np.full(3, np.nan)  # the last three stamps
        self._zone = np.array([0, np.nan])  # the last line's local time less its time, and offset
        self._opening: list[float] = []
        self._hours: set[float] = set()
        self._lab: Lab | None = None

    def rows(
        self, table: PlantTable, columns: list[int]
    ) -> Iterator[tuple[Steps, Floats, list[str] | None]]:
        for rows in table.rows():
            for fault in rows.faults:
                warn(f"{fault}, so it is not used.")
            if not rows.timed.any():
                continue
            values, line = np.append(rows.block.values[0], np.nan)[columns], rows.block.lines[0]
            self.missing += int(np.isnan(values[:-1]).sum())
            stamp = np.full(4, np.nan) if rows.stamps is None else rows.stamps[0]
            time, zone = self._time(stamp) if self._clock else (self._done, self._zone)
            if self._lab_log and not self._lab:
                self._lab = self._open_lab(self._lab_log, stamp[3:])
            if self._before < time < self._last - self._gap:
                warn(f"line {line} goes back in time, so the line before had a wrong time.")
                yield from self._advance(np.empty(0), values * np.nan, zone)
                self._grid, self._done = Grid(self._step, self._gap, len(values)), 0
                self._last = self._before
            if time > self._last:
                self._before, self._last, self._latest = self._last, time, values
                yield from self._advance(np.array([time], float), values, zone)
            elif time == self._last and self._grid.open:  # of two readings, the first stands
                self._latest = _over(self._latest, values)
                self._pending = _over(self._latest, self._pending)
            else:
                what = "a repeated time" if time == self._last else "a time that is out of order"
                warn(f"line {line} has {what}, so it is not used.")
        self._check_opening()
        yield from self._advance(np.empty(0), self._pending * np.nan, self._zone)

    def _time(self, stamp: Floats) -> tuple[float, Floats]:
        """The line's time, and its `_zone`."""
        order = self.order if self._order_used else choose_order(stamp[None, :3], self.order)
        self.order, self._order_used = order or self.order, bool(order)
        local, offset = read_in_order(stamp[None, :3], order)[0], stamp[3]
        self._local = np.append(self._local[1:], local)
        assert self._clock
        if self._clock.local and np.isnan(offset) and 2 in turns(self._local):
            warn("the clock was put back. The repeated hour is kept.")
            self._hours.add(local // HOUR * HOUR)
            if self._lab and self._lab_log:
                self._lab_log.align(self._hours)
                self._lab.times = self._lab_log.series(self._lab_tag)[0]
        lead = -HOUR * len(self._hours) if np.isnan(offset) else offset
        if len(self._opening) < OPENING and not np.isnan(local):
            self._opening.append(local - lead)
            if len(self._opening) == OPENING:
                self._check_opening()
        return local - lead, np.array([lead, offset])

    def _check_opening(self) -> None:
        times = np.array(self._opening)
        if len(times) > 2 and (np.diff(times) < 0).all():
            raise InputError(
                "its newest row comes first. Reverse it, or name the file instead of -."
            )
        if self._step:
            refuse_coarser(np.unique(times), self._step, self._model_gap)

    def _open_lab(self, log: Log, offsets: Floats) -> Lab:
        check_alike(self._clock, offsets, "the stream", log, lab=True)
        if not self._step:
            raise InputError("the model has no time step by which to join --lab. Give --step.")
        with located(log.name):
            log.date(self.order)
        log.align(self._hours)
        return Lab(*log.series(self._lab_tag))

    def _advance(
        self, times: Floats, values: Floats, zone: Floats
    ) -> Iterator[tuple[Steps, Floats, list[str] | None]]:
        """The rows that one reading completes. With no time, the open row is closed."""
        rows, steps = self._grid.place(times, last=not len(times))
        table = np.full((len(steps.times) + 1, len(values)), np.nan)
        table[0] = self._pending
        table[rows - self._done] = _over(values, table[rows - self._done])
        zones = np.where(steps.times[:, None] < times.min(initial=np.inf), self._zone, zone)
        self._pending, self._done, self._zone = table[-1], self._done + len(steps.times), zone
        if len(steps.times):
            if self._lab:
                self._lab.join(steps, self._step, table[:-1, -1])
            local, offsets = steps.times + zones[:, 0], zones[:, 1]
            texts = self._clock.texts(local, offsets) if self._clock else None
            yield steps, table[:-1], texts


def _over(values: Floats, others: Floats) -> Floats:
    return np.where(np.isnan(values), others, values)
