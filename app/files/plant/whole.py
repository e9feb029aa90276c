"""A plant's files, brought onto an even time grid."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from ....learn.arrays import Floats, Ints
from ...runtime.errors import InputError, located, warn
from ..source import Source
from ..tags import find_tags, match_tags, no_such_tag
from .candidates import candidates
from .grid import Grid, Steps, put
from .joining import JoinedLogs
from .layout import check_options
from .log import LabLog, Log
from .plant import Plant, Reading
from .report import cell_report, time_report
from .run import Run, clock_kind
from .spacing import choose_gap, choose_step, refuse_coarser
from .stamps import SECOND
from .target import TargetValues
from .timeline import Timeline

MOST_CONFLICTS = 1 / 3  # If repeated times hide more of a tag's readings, they are no accident.
MOST_STARTS = 1 / 2  # If more of the rows start a batch, the mean batch has under two rows.


def read_plant(
    sources: Sequence[Source],
    target: str,
    reading: Reading,
    lab: Source | None = None,
    tags: Sequence[str] | None = None,
    run: Run | None = None,
) -> Plant:
    """With no `tags`, each column that varies is one, and the target must be there.

    With a model's `tags` and `reading`, those are the columns and that is the step. The rows then
    go on from an earlier `run`, if there is one, and leave out those that it has answered.
    """
    columns = None if tags is None else reading.labels(tags).columns
    files = _Files(sources, target, reading, lab, columns, run)
    with located(files.name):
        return _to_learn_from(files) if tags is None else _to_answer(files, list(tags), run)


class _Files:
    """A plant's files and the lab's, once they have been read and joined.

    name     of the plant's files, for messages
    inputs   the positions in the `history` of the `columns`, or else of all but the target
    goal     that of the target, if it is there
    times    those that make rows. They, the `step` and the `gap` are in microseconds
    reading  with all that the files have settled
    """

    def __init__(
        self,
        sources: Sequence[Source],
        target: str,
        reading: Reading,
        lab: Source | None,
        columns: list[str] | None,
        run: Run | None,
    ) -> None:
        fitting, needed = columns is None, columns or ([] if lab else [target])
        starts = [run.last if run else -np.inf] + [-np.inf] * (len(sources) - 1)
        self.logs = logs = [
            Log(source, target, columns, reading, needed, fitting, after)
            for source, after in zip(sources, starts, strict=True)
        ]
        mark = next((log.table.mark for log in logs if log.table.mark), reading.decimal)
        self.lab = LabLog(lab, target, replace(reading, decimal=mark)) if lab else None
        self.all_logs = [*logs, self.lab] if self.lab else logs
        with located(sources[0].name):
            check_options(sources[0], reading, [log.table.layout for log in self.all_logs])

        timeline = run.timeline if run else Timeline()
        self.history = history = JoinedLogs(logs, self.lab, target, reading.date_order, timeline)
        self.name = ", ".join(log.name for log in logs)
        with located(self.name):
            self.inputs, self.goal = _choose_tags(history, target, columns, fitting and not lab)
            self.times, self._timing = _plant_times(history, self.goal)
            self.step, self.gap = _settle_step(history, self.times, self.inputs, reading, fitting)

        self.target = self.lab.target if self.lab else target
        if self.goal is not None:
            self.target = history.tags[self.goal]
        self.reading = replace(reading, date_order=history.date_order, decimal=mark or ".")
        if history.clock:
            step, gap = self.step and self.step / SECOND, self.step and self.gap / SECOND
            self.reading = replace(self.reading, step=step, gap=gap)

    def new_grid(self) -> Grid:
        return Grid(self.step, self.gap, len(self.inputs) + 1)

    def target_values(self) -> TargetValues:
        return TargetValues(self.history, self.goal, self._timing, self.lab, self.step)

    def account(
        self, inputs: list[int], rows: Ints, steps: Steps, **counts: int
    ) -> tuple[list[str] | None, dict[str, Any]]:
        """The rows' times as they are printed, and the report on the cells and the times."""
        report = cell_report(self.history, inputs, self.goal, self.lab)
        report |= {key: count for key, count in counts.items() if count}
        if not self.history.clock:
            return None, report
        texts = self.history.texts(steps.times)
        return texts, report | time_report(self.history, self.step, steps, rows, texts)


def _to_learn_from(files: _Files) -> Plant:
    history, times = files.history, files.times
    rows, steps = files.new_grid().place(times, last=True)
    known, unused = files.target_values().on_grid(times, rows, steps)
    values = _on_grid(history, files.inputs, times, rows, steps)

    tags, reading, aside = candidates(history, files.inputs, values, known, files.reading)
    analogue = {log.table.tags[k] for log in files.all_logs for k in log.table.words.analogue}
    reading = replace(reading, switches=[t for t in [*tags, files.target] if t not in analogue])
    labels, places = reading.labels(tags), {history.tags[t]: k for k, t in enumerate(files.inputs)}
    kept = [places[name] for name in labels.columns]
    values, restarts, _ = labels.apply(_take(values, kept), steps.restarts, {})
    if (starts := np.count_nonzero(restarts & ~steps.restarts)) > MOST_STARTS * len(restarts):
        raise InputError(
            f"{reading.batch} starts a new batch in {starts:,} of the {len(restarts):,} rows."
            " Give --batch a column that keeps one value through each batch, or leave it out."
        )

    report: dict[str, Any] = {"target": files.target}
    if aside:
        report["set_aside"] = [{"tag": tag, "reason": why} for tag, why in aside.items()]
    inputs = [files.inputs[k] for k in kept]
    texts, account = files.account(inputs, rows, steps, target_values_unused=unused)
    return Plant(tags, values, known, restarts, texts, reading, report | account)


def _to_answer(files: _Files, tags: list[str], earlier: Run | None) -> Plant:
    history, reading = files.history, files.reading
    run = earlier or Run(files.new_grid(), clock_kind(history.clock), history.timeline)
    run.check(history.clock)
    if np.isfinite(run.silent_from) and np.count_nonzero(run.doubts(files.times)) > run.count:
        warn("the state ends in a later time that seems wrong, so the sensor starts afresh.")
        run = Run(files.new_grid(), run.clock, run.timeline, last=run.silent_from)
    answered, times = np.split(files.times, [files.times.searchsorted(run.last, "right")])
    if not len(times):
        raise InputError(
            f"the state has answered all its rows, up to {history.texts(np.array([run.last]))[0]}."
            " New results in it are taken only with a later row."
            " Give later rows, or remove the state to start afresh."
        )
    before = deepcopy(run)
    rows, steps = run.extend(times, files.gap)
    for log in files.logs:
        log.drop_repeats(steps.times)
    results = files.target_values()
    late = results.take_late(before, steps.times[0], reading.held_target)
    known, unused = results.on_grid(times, rows, steps)
    for log in files.logs:
        log.drop_until(before.last)
    values = _on_grid(history, files.inputs, times, rows, steps)
    values, restarts, midway = reading.labels(tags).apply(values, steps.restarts, run.memory)

    counts = {"target_values_unused": unused, "times_already_answered": len(answered)}
    texts, account = files.account(files.inputs, rows, steps, **counts)
    report = {"target": files.target} | account
    plant = Plant(tags, values, known, restarts, texts, reading, report, run, late, midway)
    lines = [(log.lines, log.times) for log in files.all_logs]
    return replace(plant, moments=steps.times, lines=lines)


def _choose_tags(
    history: JoinedLogs, target: str, tags: Sequence[str] | None, required: bool
) -> tuple[list[int], int | None]:
    """The positions in the history of the inputs, and of the target."""
    if tags is not None:
        offered = [tag for log in history.logs for tag in log.table.offered]
        return find_tags(tags, target, history.tags, offered)
    (goal,) = match_tags([target], history.tags)
    if goal is None and required:
        log = history.logs[0]
        crowded = not log.table.long and 2 * len(np.unique(log.times)) <= len(log.times)
        hint = " If each row is one reading, give its headings: --long TAG,VALUE." * crowded
        raise InputError(f"{no_such_tag(target, history.tags)}{hint}")
    return [k for k in range(len(history.tags)) if k != goal], goal


def _plant_times(history: JoinedLogs, goal: int | None) -> tuple[Floats, list[Log]]:
    """The times that make rows, and the logs that have them. Lab values alone make none."""
    goals, times = dict(history.holding(goal)), {}
    for log in history.logs:
        if len(log.table.offered) > (log in goals):
            some = slice(None) if log.owners is None else log.owners != goals.get(log, -1)
            times[log] = log.times[some]
    times = times or {log: log.times for log in history.logs}
    return np.unique(np.concatenate(list(times.values()))), list(times)


def _settle_step(
    history: JoinedLogs, times: Floats, inputs: list[int], reading: Reading, fitting: bool
) -> tuple[float | None, float]:
    """The step and the gap in microseconds. With no step, each time is a row."""
    step = reading.step * SECOND if reading.step and history.clock else None
    if history.clock and inputs:
        fastest = max(inputs, key=lambda tag: history.known[tag])
        own_times = history.series(fastest)[0]
        if history.conflicts.get(fastest, 0) > MOST_CONFLICTS * history.known[fastest]:
            cause = (
                "many different readings share a time, such as"
                f" {history.texts(np.array([min(history.repeats)]))[0]}. Export the times in full,"
                f" or choose one unit, as in --where {history.logs[0].table.layout.dividing()}"
            )
            if fitting and not step:
                raise InputError(f"{cause}. With --step, the first reading of each time is kept.")
            warn(f"{cause}. Only the first reading of each time is kept.")
        if fitting and not step:
            step = choose_step(own_times) or choose_step(times)
    if not fitting:
        refuse_coarser(times, step, reading.gap)
    return step, choose_gap(times, step, reading.gap)


def _on_grid(
    history: JoinedLogs, inputs: list[int], times: Floats, rows: Ints, steps: Steps
) -> Floats:
    """The inputs' values (N, K). A log with at most one line to a row gives up its own array."""
    log, count = history.logs[0], len(steps.times)
    simple = len(history.logs) == 1 and log.owners is None and np.array_equal(log.times, times)
    if simple and (np.diff(rows) > 0).all():
        return _take(log.surrender(rows), inputs)
    values = np.full((count, len(inputs)), np.nan)
    for column, tag in zip(values.T, inputs, strict=True):
        put(column, history.series(tag), times, rows)
    return values


def _take(values: Floats, columns: list[int]) -> Floats:
    """values[:, columns], in the memory of `values`."""
    if columns == list(range(values.shape[1])):
        return values
    taken = values.reshape(-1)[: len(values) * len(columns)].reshape(len(values), len(columns))
    for start in range(0, len(values), 1000):
        taken[start : start + 1000] = values[start : start + 1000].take(columns, axis=1)
    return taken
