"""CSV output."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from ...fem.arrays import Floats
from .numbers import parse_number


def text_cell(text: str) -> str:
    """Quoted where CSV needs it, and marked with ' where a spreadsheet would see a formula."""
    if text.lstrip()[:1] in tuple("=+-@") and math.isnan(parse_number(text, ".")):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if any(c in text for c in ',";\t\r\n') else text


def text_row(cells: Iterable[str]) -> str:
    return ",".join(map(text_cell, cells)) + "\n"


def record_rows(names: Sequence[str], records: Iterable[Mapping[str, Any]]) -> str:
    """A header, and a line for each record. A list's items are separated by spaces."""

    def cell(value: Any) -> str:
        if isinstance(value, list):
            return " ".join(map(cell, value))
        return f"{value:.6g}" if isinstance(value, float) else str(value)

    return text_row(names) + "".join(text_row(cell(r[name]) for name in names) for r in records)


def number_lines(
    values: Floats,
    digits: int = 9,
    before: Collection[Iterable[str]] = (),
    after: Collection[Iterable[str]] = (),
) -> list[str]:
    """The cells of each row of values (N, K), between any text cells. NaN is an empty cell."""
    pattern = ",".join([f"%.{digits}g"] * values.shape[1])
    lines = [(pattern % tuple(row)).replace("nan", "") for row in values.tolist()]
    before, after = (cells if len(cells) else [()] * len(lines) for cells in (before, after))
    return [
        ",".join([*map(text_cell, first), line, *map(text_cell, last)])
        for first, line, last in zip(before, lines, after, strict=True)
    ]


def number_rows(values: Floats, digits: int = 9, *text: Collection[Iterable[str]]) -> str:
    """`number_lines`, as the text of a file."""
    return "".join(line + "\n" for line in number_lines(values, digits, *text))
