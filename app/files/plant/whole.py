"""A plant's files, brought onto an even time grid."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....learn.arrays import Floats, Ints
from ...runtime.errors import InputError, located, warn
from ..source import Source
from ..tags import find_tag, find_tags, match_tags, no_such_tag, tag_key
from .grid import Grid, Lab, Steps, put
from .joining import JoinedLogs
from .labels import age_tag, known_grades
from .layout import check_options
from .log import LabLog, Log, settle_grades
from .plant import Plant, Reading
from .report import cell_report, set_aside, time_report
from .run import Late, Run, clock_kind
from .spacing import choose_gap, choose_step, refuse_coarser
from .stamps import DAY, SECOND
from .timeline import Timeline

MOST_CONFLICTS = 1 / 3  # If repeated times hide more of a tag's readings, they are no accident.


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
    fitting, after = tags is None, run.last if run else -np.inf
    columns = None if tags is None else reading.labels(tags).columns
    needed = columns or ([] if lab else [target])
    logs = [
        Log(source, target, columns, reading, needed, fitting, -np.inf if k else after)
        for k, source in enumerate(sources)
    ]
    grades = settle_grades(logs, target) if fitting else {}
    mark = next((log.table.mark for log in logs if log.table.mark), reading.decimal)
    lab_log = LabLog(lab, target, replace(reading, decimal=mark)) if lab else None
    everything = [*logs, lab_log] if lab_log else logs
    with located(sources[0].name):
        check_options(sources[0], reading, [log.table.layout for log in everything])
    history = JoinedLogs(logs, lab_log, reading.date_order, run.timeline if run else Timeline())
    with located(", ".join(log.name for log in logs)):
        inputs, goal = _choose_tags(history, target, columns, required=fitting and not lab)
        times, timing = _plant_times(history, goal)
        step, gap = _settle_step(history, times, inputs, reading, fitting)
        run = run or Run(
            Grid(step, gap, len(inputs) + 1), clock_kind(history.clock), history.timeline
        )
        run.check(history.clock)
        if times[-1] <= after:
            raise InputError(
                f"the state has answered all its rows, up to {history.texts(np.array([after]))[0]}."
                " Give later rows, or remove the state to start afresh."
            )
        results = _Results(history, goal, timing, lab_log, step)
        late = results.late(run, reading.held_target)
        earlier, times = np.split(times, [times.searchsorted(after, "right")])
        rows, steps = _go_on(run, times, gap)
    for log in logs:
        log.drop_until(after)
        if not fitting:
            log.drop_late(steps.times)
    known, unused = results.on_grid(times, rows, steps)
    values = _on_grid(history, inputs, times, rows, steps)

    target = history.tags[goal] if goal is not None else lab_log.target if lab_log else target
    report: dict[str, Any] = {"target": target}
    if tags is None:
        with located(", ".join(log.name for log in logs)):
            tags, reading, aside = _usable_tags(history, inputs, values, known, reading, grades)
        report |= (
            {"set_aside": [{"tag": t, "reason": why} for t, why in aside.items()]} if aside else {}
        )
        places = {history.tags[tag]: k for k, tag in enumerate(inputs)}
        kept = [places[name] for name in reading.labels(tags).columns]
        values, inputs = _take(values, kept), [inputs[k] for k in kept]
        analogue = {log.table.tags[k] for log in everything for k in log.table.words.analogue}
        reading = replace(reading, switches=[t for t in [*tags, target] if t not in analogue])
    values, restarts = reading.labels(tags).apply(values, steps.restarts, run.memory)
    report |= cell_report(history, inputs, goal, lab_log)
    counts = {"target_values_unused": unused, "times_already_answered": len(earlier)}
    report |= {key: count for key, count in counts.items() if count}
    texts = history.texts(steps.times) if history.clock else None
    if texts:
        report |= time_report(history, step, steps, rows, texts)
        reading = replace(reading, step=step and step / SECOND, gap=step and gap / SECOND)
    reading = replace(reading, date_order=history.date_order, decimal=mark or ".")
    plant = Plant(list(tags), values, known, restarts, texts, reading, report, late=late)
    lines = [(log.lines, log.times) for log in logs]
    return plant if fitting else replace(plant, run=run, moments=steps.times, lines=lines)


def _go_on(run: Run, times: Floats, gap: float) -> tuple[Ints, Steps]:
    """Each time's row among the new ones, and those rows. The run then ends with them."""
    rows, steps = run.grid.place(times, last=True)
    (starts,) = (np.diff(times, prepend=run.last) > gap).nonzero()
    if len(starts) or not run.begun:
        start = int(starts.max(initial=0))
        run.first, run.count = float(times[start]), -start
    rows, run.last, run.count, run.lines = rows - run.done, times[-1], run.count + len(times), []
    run.answered(steps.times)
    return rows, steps


class _Results:
    """The target's values. A column beside the tags is read as they are. Others join a row."""

    def __init__(
        self,
        history: JoinedLogs,
        goal: int | None,
        timing: list[Log],
        lab: LabLog | None,
        step: float | None,
    ) -> None:
        wide, self._step = [log for log in timing if log.owners is None], step
        self._history, self._goal, self._wide = history, goal, wide
        self._timed = [history.series(goal, [log for log in history.logs if log not in wide])]
        if lab:
            times, _ = results = lab.series(lab.tag)
            self._timed.append(results)
            if step and step < DAY and len(times) > 2 and not (times % DAY).any():
                warn(f"{lab.name} has no times of day, so each sample counts as taken at midnight.")
        self._given = int(0 if goal is None else history.known[goal]) + (len(times) if lab else 0)

    def late(self, run: Run, held: bool) -> Late:
        """Those for rows that the run has answered. A `held` column only repeats them."""
        if not run.begun:
            return []
        beside = self._history.series(self._goal, self._wide)
        self._given -= sum(int(np.sum(t <= run.last)) for t, _ in [beside, *self._timed])
        late = [result for timed in self._timed for result in run.late(*timed)]
        return late + ([] if held else run.late(*beside, beside=True))

    def on_grid(self, times: Floats, rows: Ints, steps: Steps) -> tuple[Floats, int]:
        """The target (N,), and how many of its values found no row."""
        known = np.full(len(steps.times), np.nan)
        put(known, self._history.series(self._goal, self._wide), times, rows)
        for timed in self._timed:
            Lab(*timed).join(steps, self._step, known)
        return known, int(self._given - np.isfinite(known).sum())


def _usable_tags(
    history: JoinedLogs,
    inputs: list[int],
    values: Floats,
    target: Floats,
    reading: Reading,
    grades: dict[str, dict[float, str]],
) -> tuple[list[str], Reading, dict[str, str]]:
    """The tags, how those of grades and batches are made, and the columns that are set aside."""
    names, aside = [history.tags[tag] for tag in inputs], set_aside(history, inputs, values)
    batch = reading.batch and names[find_tag(reading.batch, names)]
    tags, found = [], []
    for name, column in zip(names, values.T, strict=True):
        if name == batch:
            aside.pop(name, None)
            tags.append(age_tag(name))
        elif tag_key(name) in grades:
            found.append(known_grades(name, column, grades[tag_key(name)], ~np.isnan(target)))
            tags += found[-1].tags
            aside |= {} if found[-1].values else {name: "text"}
            for log, k in history.holding(history.tags.index(name)):
                log.table.words.missing[k].clear()
        elif name not in aside:
            tags.append(name)
    return (
        tags,
        replace(reading, grades=[each for each in found if each.values], batch=batch),
        aside,
    )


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
