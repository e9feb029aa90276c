"""A plant's history on an even time grid, and how its files are read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ....learn.arrays import Bools, Floats, Ints
from .labels import Grades, Labels
from .run import Late, Run

TRUST = "=*"  # A value of --good that ends so names a column, and is no quality code.


@dataclass(frozen=True)
class Reading:
    """What is settled about a plant's files. A model keeps it, so that later data is read alike.

    step         s between two rows, or None where the rows have no times
    gap          s: a longer silence is a shutdown, and a shorter one is filled with empty rows
    date_order   "dmy", "mdy" or "ymd"
    decimal      the decimal mark
    missing      values that stand for no reading
    held_target  whether the log repeats each result until the next, so that only changes count
    good         the `codes`, and COLUMN=* for the `trusted`
    switches     the tags for which On and Off are 1 and 0. If None, their readings tell
    grades       the text columns that give tags

    The others hold the options of the same names, and apply to each file that they fit.
    """

    step: float | None = None
    gap: float | None = None
    date_order: str | None = None
    decimal: str | None = None
    missing: list[float] = field(default_factory=list)
    held_target: bool = False
    good: list[str] = field(default_factory=list)
    switches: list[str] | None = None
    time: list[str] = field(default_factory=list)
    time_format: str | None = None
    sheet: str | None = None
    long: list[str] = field(default_factory=list)
    where: list[str] = field(default_factory=list)
    grades: list[Grades] = field(default_factory=list)
    batch: str | None = None

    def labels(self, tags: Sequence[str]) -> Labels:
        return Labels(tags, self.grades, self.batch)

    @property
    def codes(self) -> list[str]:
        """The quality codes that mark a good reading."""
        return [code for code in self.good if not code.endswith(TRUST)]

    @property
    def trusted(self) -> list[str]:
        """The columns that hold plain readings, though they may look like flags or interpolated."""
        return [code.removesuffix(TRUST) for code in self.good if code.endswith(TRUST)]


@dataclass(frozen=True)
class Plant:
    """Rows one time step apart, oldest first.

    tags      (K,)    names, without the time and the target
    values    (N, K)  NaN where the tag had no reading in that step
    target    (N,)    NaN where it is not known
    restarts  (N,)    true at the first row, and at the first of each batch and after each shutdown
    times     (N,)    as they are printed, or None
    report    summary entries that count and name what was set aside or taken as missing
    run       where the log has got to after these rows
    late      results that have come for earlier rows
    midway    (N,)    where the log may lack earlier rows of the batch; None if there are no batches
    moments   (N,)    of whole files, the rows' times in microseconds, or else their numbers
    lines     for each of those and then the lab's, the numbers (M,) and times of the lines read
    """

    tags: list[str]
    values: Floats
    target: Floats
    restarts: Bools
    times: list[str] | None = None
    reading: Reading = field(default_factory=Reading)
    report: dict[str, Any] = field(default_factory=dict)
    run: Run | None = None
    late: Late = field(default_factory=list)
    midway: Bools | None = None
    moments: Floats | None = None
    lines: list[tuple[Ints, Floats]] = field(default_factory=list)
