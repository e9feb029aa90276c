"""Numbers as people and spreadsheets spell them."""

import math
import re
from collections.abc import Iterable

from ..errors import InputError

_SPACING = str.maketrans({"−": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234: a decimal, or a thousand and more
_SPELLING = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{mark}]\d*)?([eEdD][+-]?\d+)?", re.ASCII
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
        text = cell.translate(_SPACING).strip()
        votes += math.isnan(_read(text, ",")) - math.isnan(_read(text, "."))
    return None if votes == 0 else "." if votes > 0 else ","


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
