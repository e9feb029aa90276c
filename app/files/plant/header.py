"""Finds a plant file's header and delimiter, when few of its names are known beforehand."""

from collections.abc import Collection, Iterator

from ...runtime.errors import InputError
from ..numbers import is_number
from ..reader import split_cells, split_header
from ..tags import split_unit, tag_key
from .stamps import is_clock, is_stamp
from .time_columns import names_time
from .words import DRESSED

DELIMITERS = "\t;|, "  # the first wins a tie
SAMPLE_CELLS = 40  # of each line: enough to tell a header from data

# The headings of the long form, which has a row for each reading, the likeliest first.
TAG_HEADINGS = (
    "tag tagname tagid variable point pointname parameter signal sensor item channel name"
)
VALUE_HEADINGS = "value val tagvalue reading result measurement wert"
_LONG_FORM = set(f"{TAG_HEADINGS} {VALUE_HEADINGS}".split())


def stem(heading: str) -> str:
    return tag_key(split_unit(heading)[0])


def is_data(cell: str) -> bool:
    return is_number(cell) or is_stamp(cell) or is_clock(cell)


def is_reading(cell: str) -> bool:
    """Also 12.5 kg/h. That is no sign against a header, which may hold 101 Feed."""
    return is_data(cell) or bool(DRESSED.fullmatch(cell))


def find_header(
    lines: Iterator[str], inputs: Collection[str], target: str, live: bool
) -> tuple[int, list[str], str]:
    """The header's line, its cells and the delimiter. The expected tags come as their stems.

    Each delimiter proposes a header, and the one that makes most sense of the next lines wins. If
    `live`, nothing is read beyond the first row of data.
    """
    stems, seen = {*inputs, target}, list[str]()
    best: dict[str, tuple[tuple[int, int], int, list[str]]] = {}
    begun: set[str] = set()
    for line in lines:
        seen.append(line)
        for delimiter in (d for d in DELIMITERS if d in line or d == DELIMITERS[0]):
            cells = split_header(line, delimiter)
            score, (top, _, header) = _likeness(cells, stems), best.get(delimiter, ((0, 0), 0, []))
            if not score[1] and len(cells) == len(header):
                begun.add(delimiter)
            # Until the data begins, a line that is as good leaves the earlier one a title.
            if score > top or (
                score == top and score[0] and cells != header and delimiter not in begun
            ):
                best[delimiter] = score, len(seen), cells
        if live and any(
            number < len(seen) and _completes(header, split_cells(line, delimiter), inputs)
            for delimiter, (_, number, header) in best.items()
        ):
            break
    if not best:
        raise InputError("no header names the columns. Add a first row with the tags' names.")

    def sense(delimiter: str) -> tuple[bool, bool, int, tuple[int, int]]:
        score, number, header = best[delimiter]
        rows = [split_cells(line, delimiter) for line in seen[number : number + 30]]
        rows = [row for row in rows if (len(row) > 1) == (len(header) > 1)]
        known = sum(len(cell) for row in rows for cell in row[:SAMPLE_CELLS] if is_reading(cell))
        return bool(known and score[0]), bool(known and header[1:]), known, score

    delimiter = max(sorted(best, key=DELIMITERS.index), key=sense)
    _, number, header = best[delimiter]
    return number, [" ".join(cell.strip("\ufeff").split()) for cell in header], delimiter


def _likeness(cells: list[str], stems: Collection[str]) -> tuple[int, int]:
    """How like a header a line is: the names in it that were expected, and its different words."""
    first = cells[:SAMPLE_CELLS]
    data = sum(map(is_data, first))
    if 2 * data > len(first) or any(is_stamp(cell) and not is_number(cell) for cell in first):
        return sum(cell in stems for cell in first if not is_data(cell)), 0
    words = {stem(cell): cell for cell in cells if cell.strip()}
    hits = (2 * (key in stems) or key in _LONG_FORM or names_time(words[key]) for key in words)
    return sum(hits), len({cell for cell in cells if cell.strip()}) - data


def _completes(header: list[str], row: list[str], inputs: Collection[str]) -> bool:
    """Whether a line with half of the inputs' names is followed by a sound row."""
    found = set(map(stem, header))
    if 2 * len(found.intersection(inputs)) < len(inputs) and len(found & _LONG_FORM) < 2:
        return False
    if len(row) < len(header) - header.count(""):
        return False
    times = [cell for heading, cell in zip(header, row, strict=False) if names_time(heading)]
    return all(map(is_data, times)) and any(map(is_reading, row))
