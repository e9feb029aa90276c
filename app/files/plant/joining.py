"""Several plant files and a lab's, on one clock and under one list of tags."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np

from ....learn.arrays import Floats
from ...runtime.errors import InputError, located
from ..tags import match_tags
from .clock import Clock
from .grid import first_readings
from .log import Log
from .timeline import Timeline
from .words import grade_names, without_codes


class JoinedLogs:
    """tags        every name, as the first file to have it spells it
    places      for each log, the position in it of each of `tags` that it has
    grades      by position in `tags`, the names in each column that holds only a few words
    timeline    knows where the local clock was put back
    date_order  if any file needed one
    repeats     the times at which a tag had several readings, as far as `series` has met them
    conflicts   how many of the later readings differed
    """

    def __init__(
        self, logs: list[Log], lab: Log | None, target: str, order: str | None, timeline: Timeline
    ) -> None:
        self.clock = logs[0].table.clock
        everything = [*logs, lab] if lab else logs
        for log in everything[1:]:
            check_alike(self.clock, logs[0].stamps[0, 3], logs[0].name, log, log is lab)
        if not self.clock:  # Each file's rows are numbered on from those of the file before.
            for before, log in pairwise(logs):
                log.stamps[:, :3] += before.stamps[-1, 0] + 1
        self.date_order, self.timeline = _date(everything, order), timeline
        self.logs = logs = sorted(logs, key=lambda log: log.local.min())
        # Each log must also follow a change of the clock that only another shows.
        for log in logs:
            log.align(self.timeline)
        for log in logs if self.timeline.hours or self.timeline.springs else ():
            log.align(self.timeline)
        if lab:
            lab.align(self.timeline, learn=False)
        self.tags: list[str] = []
        self.places: list[dict[int, int]] = []
        for log in logs:
            self.places.append({})
            for place, tag in enumerate(match_tags(log.table.tags, self.tags)):
                self.places[-1][len(self.tags) if tag is None else tag] = place
                self.tags += [log.table.tags[place]] if tag is None else []
        (goal,) = match_tags([target], self.tags)
        found = {tag: self._settle_words(tag, tag != goal) for tag in range(len(self.tags))}
        self.grades = {tag: names for tag, names in found.items() if names}
        self.known, self.missing = np.zeros((2, len(self.tags)), int)
        for log, places in zip(logs, self.places, strict=True):
            known, missing = log.counts()
            self.known[list(places)] += known
            self.missing[list(places)] += missing
        self.repeats: set[float] = set()
        self.conflicts: dict[int | None, int] = {}

    def _settle_words(self, tag: int, may_be_grades: bool) -> dict[float, str]:
        """The names of the tag's grades. If it has none, the codes of its words are taken out."""
        holders, words = self.holding(tag), dict[float, str]()
        for log, k in holders:
            words = log.table.words.names[k] | words  # The first spelling stands.
        if not words:
            return {}
        columns = [log.values[log.cells(k)] for log, k in holders]
        switch = not any(k in log.table.words.analogue for log, k in holders)
        names = grade_names(np.concatenate(columns), words) if may_be_grades else {}
        for (log, k), column in zip(holders, columns, strict=True):
            if names:
                log.table.words.take_as_grades(k)
            else:
                log.values[log.cells(k)] = without_codes(column, switch)
        return names

    def holding(self, tag: int | None) -> list[tuple[Log, int]]:
        """The logs that have the tag, and its position in each."""
        pairs = zip(self.logs, self.places, strict=True)
        return [(log, places[tag]) for log, places in pairs if tag in places]

    def series(self, tag: int | None, logs: Sequence[Log] | None = None) -> tuple[Floats, Floats]:
        """A tag's times and readings, oldest first. Repeated times are counted."""
        parts = [log.series(k) for log, k in self.holding(tag) if logs is None or log in logs]
        times, values = np.concatenate([np.empty((2, 0)), *parts], axis=1)
        if (np.diff(times) > 0).all():
            return times, values
        unique, firsts = first_readings(times, values)
        group = np.searchsorted(unique, times)
        self.repeats.update(unique[np.bincount(group) > 1].tolist())
        self.conflicts[tag] = int(np.sum(values != firsts[group]))
        return unique, firsts

    def texts(self, times: Floats) -> list[str]:
        """Times as the plant's clock showed them."""
        assert self.clock
        lines = np.vstack([log.placed for log in self.logs])
        return self.clock.texts(times, lines[np.argsort(lines[:, 0], kind="stable")])


def _date(logs: list[Log], order: str | None) -> str | None:
    """A file whose dates leave their order open follows the option, or else the other files."""
    settled = []
    for log in logs:
        with suppress(InputError):
            settled.append(log.date(None))
    found = next(filter(None, settled), None)
    for log in logs:
        with located(log.name):
            log.date(order or found)
    return found or order


def check_alike(clock: Clock | None, offset: float, name: str, log: Log, lab: bool) -> None:
    """Refuse a log whose times cannot be set against those of the file called `name`."""
    other = log.table.clock
    if not (clock and other):
        if clock or other or lab:
            raise InputError(
                f"{log.name if clock else name} has no time column, so it cannot be joined to"
                f" {name if clock else log.name}. Add one."
            )
    elif clock.kind != other.kind and not (clock.dated and other.dated):
        raise InputError(f"{name} and {log.name} count time differently. Give both with dates.")
    elif clock.local and other.local and np.isnan(offset) != np.isnan(log.stamps[0, 3]):
        raise InputError(
            f"only one of {name} and {log.name} gives its times an offset from UTC."
            " Write both with offsets, or both in local time."
        )
    elif np.isnan(offset) and clock.zone and other.zone not in ("", clock.zone):
        raise InputError(
            f"{name} and {log.name} name different time zones."
            " Write both with offsets from UTC, or both in one zone."
        )
