"""Finds a plant file's header and delimiter, when few of its names are known beforehand."""

import re
from collections.abc import Collection, Iterator

from ...runtime.errors import InputError
from ..numbers import is_number
from ..reader import split_cells, split_header
from ..tags import stem
from .stamps import is_clock, is_stamp
from .time_columns import names_time
from .words import DRESSED

DELIMITERS = "\t;|, "  # the first wins a tie
SAMPLE_CELLS = 40  # of each line: enough to tell a header from data

# The headings of the long form, which has a row for each reading.
TAG_HEADING = re.compile(
    r"(tag|var|variable|point|parameter|signal|sensor|item|channel|node)(name|path|id)?|name|path"
)
LONE_RESULT = re.compile(r"(tag)?value|val|reading|result|measurement|(mess)?wert")
VALUE_HEADING = re.compile(rf".*value|value.*|{LONE_RESULT.pattern}")


def _is_long(key: str) -> bool:
    return bool(TAG_HEADING.fullmatch(key) or VALUE_HEADING.fullmatch(key))


def is_data(cell: str) -> bool:
    return is_number(cell) or is_stamp(cell) or is_clock(cell)


def is_reading(cell: str) -> bool:
    """Also 12.5 kg/h. That is no sign against a header, which may hold 101 Feed."""
    return is_data(cell) or bool(DRESSED.fullmatch(cell))


def find_header(
    records: Iterator[tuple[int, str]], inputs: Collection[str], target: str, live: bool
) -> tuple[int, list[str], str]:
    """The header's line, its cells and the delimiter. The expected tags come as their stems.

    Each delimiter proposes a header, and the one that makes most sense of the next lines wins. If
    `live`, nothing is read beyond the first row of data.
    """
    stems, seen = {*inputs, target}, dict[int, str]()
    best: dict[str, tuple[tuple[int, int], int, list[str]]] = {}
    begun: set[str] = set()
    for end, line in records:
        seen[end] = line
        for delimiter in (d for d in DELIMITERS if d in line or d == DELIMITERS[0]):
            cells = split_header(line, delimiter)
            score, (top, _, header) = _likeness(cells, stems), best.get(delimiter, ((0, 0), 0, []))
            if not score[1] and len(cells) == len(header):
                begun.add(delimiter)
            if len(cells) == len(header) and _is_row(cells, top[1]):
                continue
            # Until the data begins, a line that is as good leaves the earlier one a title.
            if score > top or (
                score == top and score[0] and cells != header and delimiter not in begun
            ):
                best[delimiter] = score, end, cells
        if live and any(
            number < end and _completes(header, split_cells(line, delimiter), inputs)
            for delimiter, (_, number, header) in best.items()
        ):
            break

    def sense(delimiter: str) -> tuple[bool, bool, int, tuple[int, int]]:
        score, number, header = best[delimiter]
        rows = [
            split_cells(line, delimiter) for end, line in seen.items() if 0 < end - number <= 30
        ]
        rows = [row for row in rows if (len(row) > 1) == (len(header) > 1)]
        known = sum(len(cell) for row in rows for cell in row[:SAMPLE_CELLS] if is_reading(cell))
        return bool(known and score[0]), bool(known and header[1:]), known, score

    delimiter = max(sorted(best, key=DELIMITERS.index), key=sense, default="")
    (expected, _), number, header = best.get(delimiter, ((0, 0), 0, []))
    if not (expected or header[1:] or (header and sense(delimiter)[2])):
        raise InputError("it has no header. Add a first row with the tags' names.")
    return number, [" ".join(cell.strip("\ufeff").split()) for cell in header], delimiter


def _likeness(cells: list[str], stems: Collection[str]) -> tuple[int, int]:
    """How like a header a line is: the names in it that were expected, and its different words."""
    first = cells[:SAMPLE_CELLS]
    data = sum(map(is_data, first))
    if 2 * data > len(first) or any(is_stamp(cell) and not is_number(cell) for cell in first):
        return sum(cell in stems for cell in first if not is_data(cell)), 0
    words = {stem(cell): cell for cell in cells if cell.strip()}
    hits = (2 * (key in stems) or _is_long(key) or names_time(words[key]) for key in words)
    return sum(hits), len({cell for cell in cells if cell.strip()}) - data


def _is_row(cells: list[str], headings: int) -> bool:
    """Whether it is data under so many headings, though it may name a tag as a long form does."""
    filled = [cell for cell in cells[:SAMPLE_CELLS] if cell.strip()]
    return (
        len(filled) <= headings and any(map(is_data, filled)) and not any(map(names_time, filled))
    )


def _completes(header: list[str], row: list[str], inputs: Collection[str]) -> bool:
    """Whether a line with half of the inputs' names is followed by a sound row."""
    found = set(map(stem, header))
    if 2 * len(found.intersection(inputs)) < len(inputs) and sum(map(_is_long, found)) < 2:
        return False
    if len(row) < len(header) - header.count(""):
        return False
    times = [cell for heading, cell in zip(header, row, strict=False) if names_time(heading)]
    return all(re.search(r"\d", cell) for cell in times) and any(map(is_reading, row))
