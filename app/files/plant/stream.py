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
from .grid import Grid, Lab, Steps, first_readings, put
from .joining import check_alike
from .layout import check_options
from .log import LabLog
from .plant import Plant, Reading
from .spacing import GAP_STEPS, choose_gap, refuse_coarser
from .stamps import ORDERS, SECOND, read_dates
from .table import PlantTable
from .timeline import Timeline

OPENING = 6  # This many times are enough to show that a stream is too coarse, or runs backwards.
STRAYS = 10  # This many lines in a row may be wrongly dated. More show that the time has jumped.
LEAP = 2.5  # A line that comes this many intervals on may be dated beyond the next one.
RUNS = 20  # Only this many runs are remembered, so that the memory stays constant.


def stream_plant(
    source: Source, target: str, reading: Reading, tags: Sequence[str], lab: Source | None = None
) -> Iterator[Plant]:
    """The rows of `read_plant`, a few at a time. A line that cannot be used gets a warning."""
    lab_log = LabLog(lab, target, reading) if lab else None
    with open_lines(source) as lines:
        table = PlantTable(lines, source, target, tags, reading, live=True)
        check_options(source, reading, [table.layout] + ([lab_log.table.layout] if lab_log else []))
        if table.long:
            raise InputError("a stream needs a column for each tag. Name the file instead of -.")
        inputs, goal = find_tags(tags, target, table.tags, table.offered)
        feed = _Feed(table, list(tags), reading, lab_log)
        for rows in table.rows():
            values = np.append(rows.values[0], np.nan)[[*inputs, -1 if goal is None else goal]]
            yield from feed.take(_Line(rows.lines[0], feed.place(rows.stamps), values))
        feed.check_opening()
        yield from feed.close()


@dataclass(frozen=True)
class _Line:
    number: int
    placed: Floats  # from Timeline.place: its time comes first
    values: Floats  # the inputs, and then the target
    row: int = 0


@dataclass
class _Run:
    """What the lines from the time `first` to `last` have left behind, with no shutdown between."""

    grid: Grid
    first: float = np.inf
    last: float = -np.inf
    until: float = -np.inf  # once it is left: the time of the line that left it
    count: int = 0  # lines used since `first`
    done: int = 0  # rows answered
    lines: list[_Line] = field(default_factory=list)  # the open row's, and the one before them
    lab: Lab | None = None
    memory: dict[str, Any] = field(default_factory=dict)


class _Feed:
    """The state between two lines."""

    def __init__(
        self, table: PlantTable, tags: list[str], reading: Reading, lab: LabLog | None
    ) -> None:
        self._clock, self._tags, self._reading, self._lab = table.clock, tags, reading, lab
        self._timeline = Timeline()
        self._order: str | None = None
        self._step = reading.step * SECOND if reading.step and table.clock else None
        self._gap = choose_gap(np.empty(0), self._step, reading.gap)
        self._run = self._new_run()
        self._left: list[_Run] = []  # the runs that a jump in time left, the latest last
        self._opening: list[float] = []
        self._early: list[_Line] = []  # the latest lines, if they are dated before every run

    def _new_run(self) -> _Run:
        return _Run(Grid(self._step, self._gap, len(self._tags) + 1))

    def take(self, line: _Line) -> Iterator[Plant]:
        """Lines dated before every run are held back, until so many come that they are right."""
        start = min(run.first for run in [*self._left, self._run])
        if self._run.lines and line.placed[0] < start - self._gap:
            self._early.append(line)
            if len(self._early) <= STRAYS and len(self._early) + 1 < self._run.done:
                warn(f"line {line.number} is dated too early, unless more like it follow.")
                return
        else:
            self._early = [line]
        lines, self._early = self._early, []
        for each in lines:
            yield from self._use(each)

    def _use(self, line: _Line) -> Iterator[Plant]:
        time, run = line.placed[0], self._run
        usual = (run.last - run.first) / (run.count - 1) if run.count > 1 else np.inf
        if time < run.last or time - run.last > LEAP * min(usual, self._gap / GAP_STEPS):
            yield from self._jump(time, line.number)
        run = self._run
        if self._lab and not run.lab:
            run.lab = self._open_lab(self._lab, line.placed[2])
        if time > run.last:
            run.first, run.last, run.count = min(run.first, time), time, run.count + 1
            rows, steps = run.grid.place(line.placed[:1])
            run.lines.append(replace(line, row=rows[0]))
            yield from self._answer(steps)
        elif time == run.last and run.grid.open and _adds(line.values, run.lines[-1].values):
            run.lines.append(replace(line, row=run.done))
        else:
            what = "a repeated time" if time == run.last else "a time that is out of order"
            warn(f"line {line.number} has {what}, so it is not used.")

    def close(self) -> Iterator[Plant]:
        """Answer the open row."""
        return self._answer(self._run.grid.place(np.empty(0), last=True)[1])

    def _jump(self, time: float, line: int) -> Iterator[Plant]:
        """Go on from the run that ends last before this time, be it one that was left.

        A wrong date looks like a silence until a later line falls into it, so the run is kept.
        """
        # A silence within this run is real, once more than a few lines have followed it.
        first, recent = self._run.first, self._run.count - STRAYS
        self._left = [r for r in self._left[-RUNS:] if r.first != first or r.count >= recent]
        runs = [*self._left, self._run]
        in_silence = any(run.last < time < run.until for run in self._left)
        if not in_silence and any(run.first - self._gap <= time <= run.last for run in runs):
            return
        earlier = [run for run in reversed(runs) if run.last < time]
        chosen = max(earlier, key=lambda run: run.last) if earlier else self._new_run()
        if chosen is not self._run:
            warn(f"line {line} does not go on from the line before, so one has a wrong time.")
            self._left = [run for run in self._left if run is not chosen]
            self._left.append(replace(deepcopy(self._run), until=self._run.last))
            yield from self.close()
            self._run = chosen
        if chosen.lines:
            self._left.append(replace(deepcopy(chosen), until=time))
        if time - chosen.last > self._gap:
            chosen.first, chosen.count = time, 0

    def place(self, stamps: Floats) -> Floats:
        """One line's stamp (1, 5), as Timeline.place gives it. An order once used is binding."""
        if self._order:
            stamps[:, 2] = stamps[:, ORDERS.index(self._order)]
        else:
            stamps[:, 2], self._order = read_dates(stamps[:, :3], self._reading.date_order)
        timeline, local = self._timeline, bool(self._clock and self._clock.local)
        changes = len(timeline.hours) + len(timeline.springs)
        placed: Floats = timeline.place(stamps[:, 2:], local)[0]
        if len(timeline.hours) + len(timeline.springs) > changes:
            warn("the clock was put back or forward. The rows run on.")
            if self._lab and self._run.lab:
                self._run.lab.times = self._open_lab(self._lab, placed[2]).times
        if len(self._opening) < OPENING and not np.isnan(placed[0]):
            self._opening.append(placed[0])
            if len(self._opening) == OPENING:
                self.check_opening()
        return placed

    def check_opening(self) -> None:
        times = np.array(self._opening)
        if len(times) > 2 and (np.diff(times) < 0).all():
            raise InputError(
                "its newest row comes first. Reverse it, or name the file instead of -."
            )
        refuse_coarser(np.unique(times), self._step, self._reading.gap)

    def _open_lab(self, log: LabLog, offset: float) -> Lab:
        check_alike(self._clock, offset, "the stream", log, lab=True)
        if not self._step:
            raise InputError("the model has no time step by which to join --lab. Give --step.")
        with located(log.name):
            log.date(self._order or self._reading.date_order)
        log.align(deepcopy(self._timeline), learn=False)
        return Lab(*log.series(log.tag))

    def _answer(self, steps: Steps) -> Iterator[Plant]:
        """The rows that are now complete."""
        run, lines, count = self._run, self._run.lines, len(steps.times)
        if not count:
            return
        due = [line for line in lines if 0 <= line.row - run.done < count]
        table = np.full((count, len(lines[0].values)), np.nan)
        if len(due) == 1:
            table[due[0].row - run.done] = due[0].values
        elif due:
            times = np.array([line.placed[0] for line in due])
            rows = np.array([line.row - run.done for line in due])
            for k, readings in enumerate(np.transpose([line.values for line in due])):
                put(table[:, k], first_readings(times, readings), times, rows)
        if run.lab:
            run.lab.join(steps, self._step, table[:, -1])
        run.done, run.lines = run.done + count, lines[-1:]
        placed = np.array([line.placed for line in lines])
        texts = self._clock.texts(steps.times, placed) if self._clock else None
        values, target = table[:, :-1], table[:, -1]
        yield Plant(self._tags, values, target, steps.restarts, texts, memory=run.memory)


def _adds(values: Floats, earlier: Floats) -> bool:
    return bool((np.isnan(earlier) & ~np.isnan(values)).any())
