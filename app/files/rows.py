"""CSV output."""

import math
from collections.abc import Collection, Iterable

from ...fem.arrays import Floats
from .numbers import parse_number


def text_cell(text: str) -> str:
    """Quoted where CSV needs it, and marked with ' where a spreadsheet would see a formula."""
    if text.lstrip()[:1] in tuple("=+-@") and math.isnan(parse_number(text, ".")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if any(c in text for c in ',";\t\r\n') else text


def text_row(cells: Iterable[str]) -> str:
    return ",".join(map(text_cell, cells)) + "\n"


def number_rows(
    values: Floats,
    digits: int = 9,
    before: Collection[Iterable[str]] = (),
    after: Collection[Iterable[str]] = (),
) -> str:
    """A line for each row of values (N, K), between any text cells. NaN is an empty cell."""
    pattern = ",".join([f"%.{digits}g"] * values.shape[1])
    lines = [(pattern % tuple(row)).replace("nan", "") for row in values.tolist()]
    before, after = (cells if len(cells) else [()] * len(lines) for cells in (before, after))
    return "".join(
        ",".join([*map(text_cell, first), line, *map(text_cell, last)]) + "\n"
        for first, line, last in zip(before, lines, after, strict=True)
    )
