"""Summary entries that count and name what reading a plant's files set aside."""

from collections import Counter
from typing import Any

import numpy as np

from ....learn.arrays import Floats, Ints
from .durations import step_text
from .grid import Steps
from .joining import JoinedLogs
from .log import LabLog
from .stamps import SECOND

MOST_LISTED = 10  # Longer lists would swamp the summary.


def set_aside(history: JoinedLogs, inputs: list[int], values: Floats) -> dict[str, str]:
    """The columns that are no use as tags, and why."""
    skipped = {k: why for log in history.logs for k, why in log.table.layout.skipped.items()}
    aside = {name: why for name, why in skipped.items() if why and name not in history.tags}
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    for k, tag in enumerate(inputs):
        name = history.tags[tag]
        if np.isnan(low[k]):
            words = (word for log, p in history.holding(tag) for word in log.table.words.missing[p])
            aside[name] = "text" if any(not word.startswith("-") for word in words) else "empty"
        elif low[k] == high[k]:
            aside[name] = "constant"
        elif not name:  # in a long form
            aside[name] = "no name"
        elif _counts_rows(values[:, k], high[k] - low[k]):
            aside[name] = "row number"
    return aside


def _counts_rows(column: Floats, span: float) -> bool:
    if span % 1 or not 20 <= span <= 2 * len(column):
        return False
    rises = np.diff(column[~np.isnan(column)])
    return bool(abs(rises.sum()) == span and np.mean(np.abs(rises) == 1) > 0.99)


def cell_report(
    history: JoinedLogs, inputs: list[int], goal: int | None, lab: LabLog | None
) -> dict[str, Any]:
    """The cells and lines that gave no plain reading."""
    report: dict[str, Any] = {"missing_cells": int(history.missing[inputs].sum())}
    if goal is not None and history.missing[goal]:
        report["missing_cells_with_target"] = report["missing_cells"] + int(history.missing[goal])
    used = inputs if goal is None else [*inputs, goal]
    columns = [pair for tag in used for pair in history.holding(tag)]
    columns += [(lab, lab.tag)] if lab else []
    words, tags, limits = Counter[str](), dict[str, dict[str, None]](), Counter[str]()
    for log, k in columns:
        limits[log.table.tags[k]] += log.table.words.limits[k]
        for word, count in log.table.words.missing[k].items():
            words[word] += count
            tags.setdefault(word, {})[log.table.tags[k]] = None
    logs = [*history.logs, lab] if lab else history.logs
    unread = [f"{log.name}: {fault}" for log in logs for fault in log.table.unread]
    entries = {
        "taken_as_missing": [
            {"value": word, "cells": count, "tags": _some(list(tags[word]))}
            for word, count in words.most_common(2 * MOST_LISTED)
        ],
        "taken_at_limit": [{"tag": tag, "cells": count} for tag, count in (+limits).items()],
        "unread_lines": len(unread),
        "first_unread_line": "".join(unread[:1]),
        "footers_skipped": [footer for log in logs for footer in log.table.footers],
    }
    return report | {key: entry for key, entry in entries.items() if entry}


def time_report(
    history: JoinedLogs, step: float | None, steps: Steps, rows: Ints, texts: list[str]
) -> dict[str, Any]:
    restarts = np.flatnonzero(steps.restarts)[1:]
    repeats, timeline = sorted(history.repeats), history.timeline
    hours = sorted(timeline.hours)
    entries = {
        "time_step": step and step_text(step / SECOND),
        "rows_without_readings": len(steps.times) - len(np.unique(rows)),
        "shutdowns": len(restarts),
        "shutdown_times": [{"from": texts[k - 1], "to": texts[k]} for k in restarts[:MOST_LISTED]],
        "repeated_times": len(repeats),
        "first_repeated_time": repeats and history.texts(np.array(repeats[:1]))[0],
        "differing_repeats_dropped": sum(history.conflicts.values()),
        "repeated_hours_kept": [
            str(np.datetime64(int(hour / SECOND), "s").item()) for hour in hours
        ],
        "midnights_moved": len(timeline.midnights),
    }
    return {key: entry for key, entry in entries.items() if entry}


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 5} more" if names[5:] else ""
    return ", ".join(names[:5]) + more
