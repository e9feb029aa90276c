"""Columns that name a grade or a batch, and the tags that are made from them.

A name is read as a number, its `code`, so that it can go onto the time grid like any reading.
"""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ....learn.arrays import Bools, Floats
from ....learn.sensor.lags import ages, held
from ....learn.sensor.memory import Past
from ..numbers import is_number, parse_number
from ..reader import OVERFLOW
from ..tags import tag_key

MOST_GRADES = 8  # Each grade is a tag, and more would crowd the others out of a sensor.
LEAST_RESULTS = 3  # A grade with fewer results cannot be learnt, and so counts as unseen.
UNSEEN = 1e9  # No gate lets this reading through, so its row is outside.
# These are a spreadsheet's errors and a historian's statuses. Unlike them, #2 and Baden are names.
_NO_NAME = re.compile(
    r"\W*|#(n/a|.*[!?])|n[/.]?a\.?|nan|null|bad(\b.*|_.*|input|value|quality)"
    r"|.*(error|fail(ed|ure)?|timeout)|no data|shutdown"
)


@dataclass(frozen=True)
class Grades:
    """A text column and its known `values`. Each gives a tag that is 1 for it, and otherwise 0."""

    column: str
    values: list[str]

    @property
    def tags(self) -> list[str]:
        return [f"{self.column}={value}" for value in self.values]

    def readings(self, tag: str, codes: Floats) -> Floats:
        """Those (N,) of one of its tags, for the column's codes (N,)."""
        known = [parse_number(v, ".") if is_number(v) else code(v) for v in self.values]
        own = np.where(np.isin(codes, known), codes == known[self.tags.index(tag)], UNSEEN)
        return np.where(np.isnan(codes), np.nan, own)


def code(text: str) -> float:
    """A number that no reading has, whatever the name's case. A historian's status is no name."""
    name = " ".join(text.casefold().split())
    if _NO_NAME.fullmatch(name):
        return np.nan
    return OVERFLOW + zlib.crc32(name.encode(errors="replace"))


def age_tag(batch: str) -> str:
    return f"{batch} age"


def is_age(tag: str, batch: str | None) -> bool:
    return batch is not None and tag_key(tag) == tag_key(age_tag(batch))


def known_grades(column: str, codes: Floats, names: Mapping[float, str], results: Bools) -> Grades:
    """Those of a column's `names` that were in force in enough rows with `results` (N,).

    A column that is filled in beside most of some rare results, and nowhere else, is the lab's own
    remark and has none. One that is logged on change is filled in beside few of them.
    """
    filled = ~np.isnan(codes)
    remark = results.mean() < 0.5 and results[filled].all() and 2 * filled.sum() > results.sum()
    in_force = held(codes, np.nan)[results & ~remark]
    known = [name for key, name in names.items() if np.sum(in_force == key) >= LEAST_RESULTS]
    return Grades(column, sorted(known) if len(known) > 1 else [])


class Labels:
    """Makes `tags` from the `columns` that must be read for them.

    `names` has what a note calls each tag: all the grades of a column go by its heading.
    """

    def __init__(self, tags: Sequence[str], grades: list[Grades], batch: str | None) -> None:
        self.tags, self._batch = list(tags), batch
        self._grades = {tag: each for each in grades for tag in each.tags}
        self.names = [self._grades[tag].column if tag in self._grades else tag for tag in tags]
        self._is_age = [is_age(tag, batch) for tag in tags]
        sources = [batch if batch and is_age(name, batch) else name for name in self.names]
        self.columns = list(dict.fromkeys([*sources, batch] if batch else sources))
        self._places = list(map(self.columns.index, sources))

    def apply(
        self, values: Floats, restarts: Bools, past: Past
    ) -> tuple[Floats, Bools, Bools | None]:
        """From values (N, len(columns)), the `values`, `restarts` and `midway` of a `Plant`."""
        if self.columns == self.tags:
            return values, restarts, None
        made, midway = values[:, self._places], None
        has_readings = ~np.isnan(values).all(axis=1)
        for column, tag in zip(made.T, self.tags, strict=True):
            if grades := self._grades.get(tag):  # A grade stays in force until another is logged.
                in_force = _carried(past, f"grade {tag}", grades.readings(tag, column), np.nan)[1:]
                column[:] = np.where(has_readings, in_force, np.nan)
        if self._batch:
            batches = _carried(past, "batch", values[:, self.columns.index(self._batch)], np.nan)
            new = np.abs(np.diff(batches)) > 0
            restarts = restarts | new
            midway = _carried(past, "midway", np.where(restarts, ~new, np.nan), 1)[1:] > 0
            age = ages(restarts, int(past.get("batch age", [-1])[0]))
            past["batch age"] = age[-1:].astype(float)
            made[:, self._is_age] = age[:, None]
        return made, restarts, midway


def _carried(past: Past, name: str, x: Floats, start: float) -> Floats:
    """(N + 1,): the last value of a series in the `past`, and then x (N,), `held` through NaN."""
    before = past.get(name, np.array([start], float))
    series = np.concatenate([before, held(x, before[0])])
    past[name] = series[-1:]
    return series
