"""A table that is already in memory. The readers take it as they take a file."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

FIRST_LINE = 2  # Rows are numbered as in a file, whose first line is the header.


@dataclass(frozen=True, eq=False)
class Columns:
    """Equal `arrays` (N,), each of numbers or else of str objects. `name` stands in messages.

    time    the heading of the dates that came from a frame's index
    uneven  whether its index numbers the rows, but does not rise evenly
    """

    name: str
    header: list[str]
    arrays: list[NDArray[Any]]
    time: str | None = None
    uneven: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def count(self) -> int:
        return len(self.arrays[0])

    def take(self, rows: NDArray[np.bool_]) -> Columns:
        return replace(self, arrays=[array[rows] for array in self.arrays])

    def texts(self, column: int, rows: slice) -> list[str]:
        """The cells as a file would have them, in which NaN is empty."""
        cells = self.arrays[column][rows].tolist()
        return ["" if cell != cell else str(cell) for cell in cells]

    def is_numeric(self, column: int) -> bool:
        return np.issubdtype(self.arrays[column].dtype, np.number)

    def __iter__(self) -> Iterator[str]:
        """Each row as a line of CSV."""
        for row in range(self.count):
            line, rows = io.StringIO(), slice(row, row + 1)
            csv.writer(line).writerow(self.texts(k, rows)[0] for k in range(len(self.header)))
            yield line.getvalue()
