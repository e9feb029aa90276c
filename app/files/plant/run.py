"""Where a plant's log has got to, so that later lines or a later file can go on from there."""

from dataclasses import dataclass, field

import numpy as np

from ....learn.arrays import Bools, Floats, Ints
from ....learn.sensor.memory import RECALL, Past
from ...runtime.errors import InputError
from .clock import Clock
from .grid import Grid, Steps
from .timeline import Timeline

STRAYS = 10  # This many lines in a row may be wrongly dated. More show that the time has jumped.

Late = list[tuple[int, float]]  # Results for answered rows, with how many rows ago; the last is 1.


@dataclass(frozen=True)
class Line:
    number: int
    placed: Floats  # from Timeline.place: its time comes first
    values: Floats  # the inputs, and then the target
    row: int = 0


@dataclass
class Run:
    """What the lines from the time `first` to `last` have left behind, with no shutdown between.

    count   lines used since `first`
    done    rows answered, before a shutdown too
    times   those of the last rows that were answered
    lines   the open row's, and the one before them
    memory  all that the user of the rows remembers. It is wound back after a wrong date
    """

    grid: Grid
    clock: str
    timeline: Timeline = field(default_factory=Timeline)
    first: float = np.inf
    last: float = -np.inf
    count: int = 0
    done: int = 0
    times: Floats = field(default_factory=lambda: np.empty(0))
    lines: list[Line] = field(default_factory=list)
    memory: Past = field(default_factory=dict)

    @property
    def begun(self) -> bool:
        return self.last > -np.inf

    @property
    def end(self) -> float:
        """Results that were sampled before this time belong to answered rows."""
        return float(self.times[-1] + (self.grid.step or 0)) if len(self.times) else self.last

    def answered(self, times: Floats) -> None:
        self.done, self.times = self.done + len(times), np.append(self.times, times)[-RECALL:]

    def extend(self, times: Floats, gap: float) -> tuple[Ints, Steps]:
        """Go on to the last of a file's times. Returns each one's row among the new, and those."""
        rows, steps = self.grid.place(times, last=True)
        (starts,) = (np.diff(times, prepend=self.last) > gap).nonzero()
        if len(starts) or not self.count:
            start = int(starts.max(initial=0))
            self.first, self.count = float(times[start]), len(times) - start
        else:
            self.count += len(times)
        rows, self.last, self.lines = rows - self.done, float(times[-1]), []
        self.answered(steps.times)
        return rows, steps

    @property
    def silent_from(self) -> float:
        """The time of the last row before the latest shutdown."""
        return float(self.times[self.times < self.first].max(initial=-np.inf))

    def doubts(self, times: Floats) -> Bools:
        """Which times fall into that shutdown, if the few lines since may be wrongly dated."""
        return (self.silent_from < times) & (times < self.first) & (self.count <= STRAYS)

    def check(self, clock: Clock | None) -> None:
        if clock_kind(clock) != self.clock:
            raise InputError(
                f"it has {clock_kind(clock)}, and the log of the state had {self.clock}."
                " Write them alike, or give another --state."
            )

    def late(self, times: Floats, results: Floats, beside: bool = False) -> Late:
        """Those of some results that belong to remembered rows.

        A result belongs to the last row at or before its time. One that stands `beside` the tags'
        readings belongs to the row that took those.
        """
        count = len(self.times)
        if not count:
            return []
        rows = (
            self.times.searchsorted(times)
            if beside
            else self.times.searchsorted(times, "right") - 1
        )
        apart = np.abs(times - self.times[rows.clip(0, count - 1)])
        found = (rows >= 0) & (rows < count) & (apart < (self.grid.step or np.inf))
        return list(zip((count - rows[found]).tolist(), results[found].tolist(), strict=True))


def clock_kind(clock: Clock | None) -> str:
    if not clock:
        return "no times"
    if clock.zoned:
        return "dates with an offset from UTC"
    return "dates" if clock.dated else "elapsed times" if clock.kind == "elapsed" else "no dates"
