"""Numbers as people and spreadsheets spell them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from ...learn.arrays import Floats
from ..runtime.errors import InputError

SWAP_MARKS = str.maketrans(".,", ",.")

_SPACING = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})
_SPACING |= {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width forms
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a decimal, or a thousand and more
_SPELLING = {
    mark: re.compile(
        rf"[+-]?(\d*([{mark}]\d*)?([eEdD][+-]?\d+)?"
        rf"|[1-9]\d{{0,2}}(?P<gap>[{group} '])\d{{3}}((?P=gap)\d{{3}})*([{mark}]\d*)?)",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}


def _read(text: str, mark: str) -> float:
    if not _SPELLING[mark].fullmatch(text):
        return math.nan
    try:
        return float(re.sub(rf"[^\d{mark}e+-]", "", re.sub("[EdD]", "e", text)).replace(mark, "."))
    except ValueError:  # no digits at all
        return math.nan


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells demand, or None if none does."""
    votes = 0
    for cell in cells:
        if ("." in cell or "," in cell) and not _EITHER.fullmatch(cell):
            text = cell.translate(_SPACING).strip()
            votes += math.isnan(_read(text, ",")) - math.isnan(_read(text, "."))
    return None if votes == 0 else "." if votes > 0 else ","


@lru_cache(maxsize=4096)
def parse_number(cell: str, mark: str | None) -> float:
    """The cell's value, or NaN if it is no number. `mark` settles what the cell leaves open."""
    text = cell.translate(_SPACING).strip().removeprefix("'")
    if mark is None and "," in text and _EITHER.fullmatch(text):
        raise InputError(
            f"{text} could have a decimal comma or a thousands separator."
            " Give --decimal , or --decimal ."
        )
    value = _read(text, mark or ".")
    return _read(text, "." if mark == "," else ",") if math.isnan(value) else value


def is_number(cell: str) -> bool:
    return not math.isnan(parse_number(cell, "."))


def parse_rows(
    cells: list[str], lines: Sequence[int], mark: str | None
) -> tuple[Floats, list[int]]:
    """The values (N, K) of N rows' cells, given end to end, and the columns that are not plain.

    Plain spellings go straight to float(), which is many times faster.
    """
    width, joined = len(cells) // len(lines), "\0".join(cells).replace("_", "?")
    plain = (joined.translate(SWAP_MARKS) if mark == "," else joined).split("\0")
    plain = plain if len(plain) == len(cells) else ["?"] * len(cells)
    values: list[float] = []
    odd, numbers = defaultdict(list), map(float, map({"": "nan"}.get, plain, plain, strict=True))
    while len(values) < len(cells):
        try:
            values.extend(numbers)  # it keeps what came before a failure
        except ValueError:
            odd[len(values) % width].append(len(values))
            values.append(math.nan)
    for places in odd.values():
        # Where a column holds 1,5 its 1,234 is no thousand, whatever the other columns do.
        own = decimal_mark({cells[k] for k in places[:50]}) or mark
        for k in places:
            try:
                values[k] = parse_number(cells[k], own)
            except InputError as error:
                raise InputError(f"line {lines[k // width]}: {error}") from None
    table = np.array(values).reshape(len(lines), width)
    return table, sorted({*odd, *np.flatnonzero(np.isnan(table).any(axis=0)).tolist()})
