"""A plant's rows from a live line, each as soon as it can be answered."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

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
STRAYS = 10  # This many lines in a row may be wrongly dated. More show that the time has jumped.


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
            part = Plant(list(tags), readings, results, steps.restarts, texts, settled, report)
            yield replace(part, memory=feed.run.memory)


@dataclass
class _Run:
    """What the lines up to the time `last` have left behind, and a wrong date must not spoil."""

    grid: Grid
    pending: Floats  # the open row
    latest: Floats  # the last line
    zone: Floats  # the last line's local time less its time, and its offset
    last: float = -np.inf
    done: int = 0
    lab: Lab | None = None
    memory: dict[str, Any] = field(default_factory=dict)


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
        empty = np.full(width, np.nan)
        self.run = _Run(Grid(self._step, self._gap, width), empty, empty, np.array([0, np.nan]))
        self._left: list[tuple[int, _Run]] = []  # the runs that a jump in time left, and when
        self._count = 0  # lines with a time
        self._local = np.full(3, np.nan)  # the last three stamps
        self._opening: list[float] = []
        self._hours: set[float] = set()

    def rows(
        self, table: PlantTable, columns: list[int]
    ) -> Iterator[tuple[Steps, Floats, list[str] | None]]:
        for rows in table.rows():
            for fault in rows.faults:
                warn(f"{fault}, so it is not used.")
            if not rows.timed.any():
                continue
            for quality in table.qualities:
                marks = quality.marks(rows.block.cells)
                quality.apply(marks, rows.block.values, rows.tags, table.words, live=True)
            values, line = np.append(rows.block.values[0], np.nan)[columns], rows.block.lines[0]
            self.missing += int(np.isnan(values[:-1]).sum())
            stamp = np.full(4, np.nan) if rows.stamps is None else rows.stamps[0]
            time, zone = self._time(stamp) if self._clock else (self.run.done, self.run.zone)
            if self._lab_log and not self.run.lab:
                self.run.lab = self._open_lab(self._lab_log, stamp[3:])
            self._count += 1
            if abs(time - self.run.last) > self._gap:
                yield from self._jump(time, line)
            if time > self.run.last:
                self.run.last, self.run.latest = time, values
                yield from self._advance(np.array([time], float), values, zone)
            elif time == self.run.last and self.run.grid.open:  # of two readings, the first stands
                self.run.latest = _over(self.run.latest, values)
                self.run.pending = _over(self.run.latest, self.run.pending)
            else:
                what = "a repeated time" if time == self.run.last else "a time that is out of order"
                warn(f"line {line} has {what}, so it is not used.")
        self._check_opening()
        yield from self._close()

    def _jump(self, time: float, line: int) -> Iterator[tuple[Steps, Floats, list[str] | None]]:
        """Go on from the run that ends last before this time, be it one that was lately left.

        A wrong date looks like a shutdown until a later line belies it, so the run is kept a while.
        """
        self._left = [(when, run) for when, run in self._left if self._count - when <= STRAYS]
        earlier = [run for run in (self.run, *(run for _, run in self._left)) if run.last < time]
        if not earlier:
            return
        chosen = max(earlier, key=lambda run: run.last)
        self._left = [(when, run) for when, run in self._left if run is not chosen]
        if chosen is not self.run:
            warn(f"line {line} goes on from an earlier one, so those between had wrong times.")
            self._left.append((self._count, deepcopy(self.run)))
            yield from self._close()
            self.run = chosen
        if time - chosen.last > self._gap:
            self._left.append((self._count, deepcopy(chosen)))

    def _close(self) -> Iterator[tuple[Steps, Floats, list[str] | None]]:
        return self._advance(np.empty(0), self.run.pending * np.nan, self.run.zone)

    def _time(self, stamp: Floats) -> tuple[float, Floats]:
        """The line's time, and its `zone` as in `_Run`."""
        order = self.order if self._order_used else choose_order(stamp[None, :3], self.order)
        self.order, self._order_used = order or self.order, bool(order)
        local, offset = read_in_order(stamp[None, :3], order)[0], stamp[3]
        self._local = np.append(self._local[1:], local)
        assert self._clock
        if self._clock.local and np.isnan(offset) and 2 in turns(self._local):
            warn("the clock was put back. The repeated hour is kept.")
            self._hours.add(local // HOUR * HOUR)
            if self.run.lab and self._lab_log:
                self._lab_log.align(self._hours)
                self.run.lab.times = self._lab_log.series(self._lab_tag)[0]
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
        run = self.run
        rows, steps = run.grid.place(times, last=not len(times))
        table = np.full((len(steps.times) + 1, len(values)), np.nan)
        table[0] = run.pending
        table[rows - run.done] = _over(values, table[rows - run.done])
        zones = np.where(steps.times[:, None] < times.min(initial=np.inf), run.zone, zone)
        run.pending, run.done, run.zone = table[-1], run.done + len(steps.times), zone
        if len(steps.times):
            if run.lab:
                run.lab.join(steps, self._step, table[:-1, -1])
            local, offsets = steps.times + zones[:, 0], zones[:, 1]
            texts = self._clock.texts(local, offsets) if self._clock else None
            yield steps, table[:-1], texts


def _over(values: Floats, others: Floats) -> Floats:
    return np.where(np.isnan(values), others, values)
