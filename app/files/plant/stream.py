"""A plant's rows from a live line, each as soon as it can be answered."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from ....learn.arrays import Floats
from ....learn.sensor.memory import RECALL
from ...runtime.errors import InputError, located, warn
from ..source import Source, open_lines
from ..tags import find_tags
from .grid import Grid, Lab, Steps, first_readings, put
from .joining import check_alike
from .lab_file import LabFile
from .layout import check_options
from .log import LabLog
from .plant import Plant, Reading
from .run import STRAYS, Late, Line, Run, clock_kind
from .spacing import GAP_STEPS, choose_gap, refuse_coarser
from .stamps import ORDERS, SECOND, read_dates
from .table import PlantTable

OPENING = 6  # This many times are enough to show that a stream is too coarse, or runs backwards.
LEAP = 2.5  # A line that comes this many intervals on may be dated beyond the next one.
RUNS = 20  # Only this many runs are remembered, so that the memory stays constant.


def stream_plant(
    source: Source,
    target: str,
    reading: Reading,
    tags: Sequence[str],
    lab: Source | None = None,
    run: Run | None = None,
) -> Iterator[Plant]:
    """The rows of `read_plant`, a few at a time. A line that cannot be used gets a warning."""
    lab_file = LabFile(lab, target, reading) if lab else None
    columns = reading.labels(tags).columns
    with open_lines(source) as lines:
        after = run.last if run else -np.inf
        table = PlantTable(lines, source, target, columns, reading, live=True, after=after)
        tables = [table, lab_file.log.table] if lab_file and lab_file.log else [table]
        check_options(source, reading, [each.layout for each in tables])
        if table.long:
            raise InputError("a stream needs a column for each tag. Name the file instead of -.")
        inputs, goal = find_tags(columns, target, table.tags, table.offered)
        feed = _Feed(table, list(tags), reading, lab_file, run)
        for rows in table.rows():
            values = np.append(rows.values[0], np.nan)[[*inputs, -1 if goal is None else goal]]
            yield from feed.take(rows.lines[0], rows.stamps, values)
        feed.check_opening()
        yield from feed.close()


@dataclass(frozen=True)
class _Left:
    """A run as it was when the line at the time `until` left it."""

    run: Run
    until: float


class _Feed:
    """The state between two lines."""

    def __init__(
        self,
        table: PlantTable,
        tags: list[str],
        reading: Reading,
        lab_file: LabFile | None,
        run: Run | None,
    ) -> None:
        self._clock, self._reading, self._labels = table.clock, reading, reading.labels(tags)
        self._order: str | None = None
        self._step = reading.step * SECOND if reading.step and table.clock else None
        self._gap = choose_gap(np.empty(0), self._step, reading.gap)
        self._run = run or self._new_run()
        self._run.check(table.clock)
        self._timeline = self._run.timeline
        self._catching_up = self._run.begun  # The lines so far may have been answered before.
        self._has_skipped = False
        self._lab_file, self._lab = lab_file, Lab(np.empty(0), np.empty(0))
        self._lab_times = np.empty(0)  # of the results that the lab's file has given so far
        self._stale_lab = True  # The lab's times must be placed again, or for another run.
        self._left: list[_Left] = []  # the runs that a jump in time left, the latest last
        self._opening: list[float] = []
        self._early: list[Line] = []  # the latest lines, if they are dated before every run

    def _new_run(self) -> Run:
        grid = Grid(self._step, self._gap, len(self._labels.columns) + 1)
        return Run(grid, clock_kind(self._clock))

    def take(self, number: int, stamps: Floats, values: Floats) -> Iterator[Plant]:
        """A line's stamp (1, 5), and its inputs and target."""
        self._date(stamps)
        run, result = self._run, values[-1:]
        if len(values) > 1 and np.isnan(values[:-1]).all() and not np.isnan(result[0]):
            time = deepcopy(self._timeline).place(stamps[:, 2:], learn=False)[:, 0]
            answered = time[0] < run.last or (time[0] == run.last and not run.grid.open)
            # If it is older than any result can be, some line is wrongly dated.
            if answered and run.last - time[0] <= RECALL * (self._step or np.inf):
                if not (late := run.late(time, result)):
                    warn(f"line {number} has a result for no row that is remembered.")
                yield from self._results(late)
                return
        line = Line(number, self._place(stamps), values)
        time = line.placed[0]
        self._catching_up = self._catching_up and time <= run.last and not run.doubts(time)
        if self._catching_up:
            yield from self._skip(line)
            return
        for each in self._due(line):
            yield from self._use(each)

    def _skip(self, line: Line) -> Iterator[Plant]:
        """The state has answered this line, but perhaps before it had a result."""
        if not self._has_skipped:
            warn(f"the state has answered line {line.number}, so such lines get no new answer.")
        self._has_skipped, result = True, line.values[-1:]
        if not (self._reading.held_target or np.isnan(result[0])):
            yield from self._results(self._run.late(line.placed[:1], result, beside=True))

    def _due(self, line: Line) -> list[Line]:
        """Lines dated before every run are held back, until so many come that they are right."""
        start = min([self._run.first, *(left.run.first for left in self._left)])
        if self._run.begun and line.placed[0] < start - self._gap:
            self._early.append(line)
            if len(self._early) <= STRAYS and len(self._early) + 1 < self._run.done:
                warn(f"line {line.number} is dated too early, unless more like it follow.")
                return []
        else:
            self._early = [line]
        lines, self._early = self._early, []
        return lines

    def _use(self, line: Line) -> Iterator[Plant]:
        time, run = line.placed[0], self._run
        usual = (run.last - run.first) / (run.count - 1) if run.count > 1 else np.inf
        if time < run.last or time - run.last > LEAP * min(usual, self._gap / GAP_STEPS):
            yield from self._jump(time, line.number)
        run, file = self._run, self._lab_file
        if file and (file.has_grown() or self._stale_lab) and file.log:
            yield from self._take_lab(*self._lab_results(file.log, line.placed[2]))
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
        self._left = [
            x for x in self._left[-RUNS:] if x.run.first != first or x.run.count >= recent
        ]
        runs = [*(left.run for left in self._left), self._run]
        in_silence = any(left.run.last < time < left.until for left in self._left)
        if not in_silence and any(run.first - self._gap <= time <= run.last for run in runs):
            return
        earlier = [run for run in reversed(runs) if run.last < time]
        chosen = max(earlier, key=lambda run: run.last) if earlier else self._new_run()
        if chosen is not self._run:
            warn(f"line {line} does not go on from the line before, so one has a wrong time.")
            self._left = [left for left in self._left if left.run is not chosen]
            self._left.append(_Left(deepcopy(self._run), self._run.last))
            yield from self.close()
            self._run, self._stale_lab, chosen.timeline = chosen, True, self._timeline
        if chosen.begun:
            self._left.append(_Left(deepcopy(chosen), time))
        if time - chosen.last > self._gap:
            chosen.first, chosen.count = time, 0

    def _date(self, stamps: Floats) -> None:
        """Put the right reading of a line's date in stamps[:, 2]. An order once used is binding."""
        if self._order:
            stamps[:, 2] = stamps[:, ORDERS.index(self._order)]
        else:
            stamps[:, 2], self._order = read_dates(stamps[:, :3], self._reading.date_order)

    def _place(self, stamps: Floats) -> Floats:
        timeline, local = self._timeline, bool(self._clock and self._clock.local)
        changes = len(timeline.hours) + len(timeline.springs)
        placed: Floats = timeline.place(stamps[:, 2:], local)[0]
        if len(timeline.hours) + len(timeline.springs) > changes:
            warn("the clock was put back or forward. The rows run on.")
            self._stale_lab = True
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

    def _lab_results(self, log: LabLog, offset: float) -> tuple[Floats, Floats]:
        check_alike(self._clock, offset, "the stream", log, lab=True)
        if not self._step:
            raise InputError("the model has no time step by which to join --lab. Give --step.")
        with located(log.name):
            log.date(self._order or self._reading.date_order)
        log.align(deepcopy(self._timeline), learn=False)
        return log.series(log.tag)

    def _take_lab(self, times: Floats, results: Floats) -> Iterator[Plant]:
        """Each new result is for an answered row or for one to come, and never for both."""
        new = ~np.isin(times, self._lab_times) | self._stale_lab
        self._lab_times, self._stale_lab = times, False
        end = self._run.end
        self._lab = Lab(times[times >= end], results[times >= end], end)
        return self._results(self._run.late(times[new], results[new]))

    def _results(self, late: Late) -> Iterator[Plant]:
        """No rows, but results for earlier ones."""
        if late:
            tags, none = self._labels.tags, np.empty(0)
            values = np.empty((0, len(tags)))
            yield Plant(tags, values, none, none > 0, [], run=self._run, late=late)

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
        if self._lab_file:
            self._lab.join(steps, self._step, table[:, -1])
        run.answered(steps.times)
        run.lines = lines[-1:]
        placed = np.array([line.placed for line in lines])
        texts = self._clock.texts(steps.times, placed) if self._clock else None
        values, restarts, midway = self._labels.apply(table[:, :-1], steps.restarts, run.memory)
        tags, target = self._labels.tags, table[:, -1]
        yield Plant(tags, values, target, restarts, texts, run=run, midway=midway)


def _adds(values: Floats, earlier: Floats) -> bool:
    return bool((np.isnan(earlier) & ~np.isnan(values)).any())
