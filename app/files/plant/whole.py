"""A plant's files, brought onto an even time grid."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ....learn.arrays import Floats, Ints
from ...runtime.errors import InputError, located, warn
from ..source import Source
from ..tags import find_tags, match_tags, no_such_tag
from .grid import Grid, Lab, Steps, put
from .joining import JoinedLogs
from .layout import check_options
from .log import LabLog, Log
from .plant import Plant, Reading
from .report import cell_report, set_aside, time_report
from .spacing import choose_gap, choose_step, refuse_coarser
from .stamps import DAY, SECOND

MOST_CONFLICTS = 1 / 3  # If repeated times hide more of a tag's readings, they are no accident.


def read_plant(
    sources: Sequence[Source],
    target: str,
    reading: Reading,
    lab: Source | None = None,
    tags: Sequence[str] | None = None,
) -> Plant:
    """With no `tags`, each column that varies is one, and the target must be there.

    With a model's `tags` and `reading`, those are the columns and that is the step.
    """
    needed = tags or ([] if lab else [target])
    logs = [Log(source, target, tags, reading, needed) for source in sources]
    mark = next((log.table.mark for log in logs if log.table.mark), reading.decimal)
    lab_log = LabLog(lab, target, replace(reading, decimal=mark)) if lab else None
    everything = [*logs, lab_log] if lab_log else logs
    with located(sources[0].name):
        check_options(sources[0], reading, [log.table.layout for log in everything])
    history = JoinedLogs(logs, lab_log, reading.date_order)
    with located(", ".join(log.name for log in logs)):
        inputs, goal = _choose_tags(history, target, tags, required=tags is None and not lab)
        times, timing = _plant_times(history, goal)
        step, gap = _settle_step(history, times, inputs, reading, fitting=tags is None)
        rows, steps = Grid(step, gap, len(inputs) + 1).place(times, last=True)
    for log in logs if tags is not None else ():
        log.drop_late(steps.times)

    # A column beside the tags is read as they are. Values with times of their own join a row.
    known, given = np.full(len(steps.times), np.nan), 0
    if goal is not None:
        wide = [log for log in timing if log.owners is None]
        put(known, history.series(goal, wide), times, rows)
        others = [log for log in logs if log not in wide]
        Lab(*history.series(goal, others)).join(steps, step, known)
        target, given = history.tags[goal], history.known[goal]
    if lab_log:
        results = lab_log.series(lab_log.tag)
        if step and step < DAY and len(results[0]) > 2 and not (results[0] % DAY).any():
            warn(f"{lab_log.name} has no times of day, so each sample counts as taken at midnight.")
        Lab(*results).join(steps, step, known)
        given += len(results[0])
        target = lab_log.target if goal is None else target

    values = _on_grid(history, inputs, times, rows, steps)
    report: dict[str, Any] = {"target": target}
    if tags is None:
        if aside := set_aside(history, inputs, values):
            report["set_aside"] = [{"tag": tag, "reason": why} for tag, why in aside.items()]
        kept = [k for k, tag in enumerate(inputs) if history.tags[tag] not in aside]
        values, inputs = _take(values, kept), [inputs[k] for k in kept]
        tags = [history.tags[tag] for tag in inputs]
        analogue = {log.table.tags[k] for log in everything for k in log.table.words.analogue}
        reading = replace(reading, switches=[t for t in [*tags, target] if t not in analogue])
    report |= cell_report(history, inputs, goal, lab_log)
    if unused := int(given - np.isfinite(known).sum()):
        report["target_values_unused"] = unused
    texts = history.texts(steps.times) if history.clock else None
    if texts:
        report |= time_report(history, step, steps, rows, texts)
        reading = replace(reading, step=step and step / SECOND, gap=step and gap / SECOND)
    reading = replace(reading, date_order=history.date_order, decimal=mark or ".")
    return Plant(list(tags), values, known, steps.restarts, texts, reading, report)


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
