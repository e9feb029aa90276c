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
from ..reader import OVERFLOW

MOST_GRADES = 8  # Each grade is a tag, and more would crowd the others out of a sensor.
LEAST_RESULTS = 3  # A grade with fewer results cannot be learnt, and so counts as unseen.
UNSEEN = 1e9  # No gate lets this reading through, so its row is outside.
_NO_NAME = re.compile(
    r"\W*|#.*|n[/.]?a\.?|nan|null|none|bad.*|.*error|.*fail(ed|ure)?|no data|.*timeout|shutdown"
)


@dataclass(frozen=True)
class Grades:
    """A text column and its known `values`. Each gives a tag that is 1 for it, and otherwise 0."""

    column: str
    values: list[str]

    @property
    def tags(self) -> list[str]:
        return [f"{self.column}={value}" for value in self.values]


def code(text: str) -> float:
    """A number that no reading has, whatever the name's case. A historian's status is no name."""
    name = " ".join(text.casefold().split())
    return (
        np.nan if _NO_NAME.fullmatch(name) else OVERFLOW + zlib.crc32(name.encode(errors="replace"))
    )


def age_tag(batch: str) -> str:
    return f"{batch} age"


def known_grades(column: str, codes: Floats, names: Mapping[float, str], results: Bools) -> Grades:
    """Those of a column's `names` that were in force in enough rows with `results` (N,).

    A column that is filled in only beside rare results is the lab's own remark, and has none.
    """
    remark = results.mean() < 0.5 and results[~np.isnan(codes)].all()
    in_force = held(codes, np.nan)[results & ~remark]
    known = [name for key, name in names.items() if np.sum(in_force == key) >= LEAST_RESULTS]
    return Grades(column, sorted(known) if len(known) > 1 else [])


class Labels:
    """Makes `tags` from the `columns` that must be read for them."""

    def __init__(self, tags: Sequence[str], grades: list[Grades], batch: str | None) -> None:
        self.tags, self._batch = list(tags), batch
        self._grades = {tag: each for each in grades for tag in each.tags}
        made = {tag: each.column for tag, each in self._grades.items()}
        made |= {age_tag(batch): batch} if batch else {}
        self.sources = [made.get(tag, tag) for tag in tags]
        self.columns = list(dict.fromkeys([*self.sources, *filter(None, [batch])]))

    def apply(self, values: Floats, restarts: Bools, past: Past) -> tuple[Floats, Bools]:
        """The tags' values, for those (N, len(columns)); and the restarts, with each new batch."""
        if self.columns == self.tags:
            return values, restarts
        made = values[:, [self.columns.index(source) for source in self.sources]]
        for column, tag in zip(made.T, self.tags, strict=True):
            if grades := self._grades.get(tag):
                codes = list(map(code, grades.values))
                own = np.where(
                    np.isin(column, codes), column == codes[grades.tags.index(tag)], UNSEEN
                )
                column[:] = np.where(np.isnan(column), np.nan, own)
        if self._batch:
            last, age = past.get("batch", (np.nan, -1))
            batches = held(values[:, self.columns.index(self._batch)], last)
            restarts = restarts | (np.abs(np.diff(batches, prepend=last)) > 0)
            rows = ages(restarts) + ~np.logical_or.accumulate(restarts) * (age + 1)
            made[:, [tag == age_tag(self._batch) for tag in self.tags]] = rows[:, None]
            past["batch"] = np.array([batches[-1], rows[-1]], float)
        return made, restarts
