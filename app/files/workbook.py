"""An Excel workbook as the lines of a CSV file, so that one reader serves both."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from typing import Any, BinaryIO

from ..runtime.errors import InputError, suggestion, warn
from ..runtime.extras import require
from .numbers import is_number
from .tags import match_tags, stem

SAMPLE_ROWS = 200  # These reach past any title, and well into the table.


class Sheet:
    """The sheet called `name`, or else the visible one with the most of the `needed` columns.

    The `usual` one wins a tie. Formulas give their saved results.
    """

    def __init__(
        self, file: BinaryIO, name: str | None, usual: str | None, needed: Collection[str]
    ) -> None:
        require("openpyxl", "reading a workbook, rather than CSV,")
        import openpyxl

        warnings.filterwarnings("ignore", module="openpyxl")  # of styles, which do not matter here
        with _sound():
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            visible = [t for t in sheets if sheets[t].sheet_state == "visible" and not name]
            scores = {title: _fitness(sheets[title], set(map(stem, needed))) for title in visible}
            titles = (
                list(sheets) if name else [t for t in scores if scores[t] == max(scores.values())]
            )
        (found,) = match_tags([name or usual or ""], titles)
        if found is None and name:
            raise InputError(f"it has no sheet {name}. {suggestion(name, titles)}")
        if found is None and len(titles) != 1:
            raise InputError(
                f"the table could be on the sheet {' or '.join(titles or sheets)}."
                " Name one with --sheet NAME."
            )
        self._sheet, self.from_1904 = sheets[titles[found or 0]], book.epoch.year == 1904
        if sum(map(any, scores.values())) > 1:
            warn(
                f"of the sheets in {file.name}, only {self._sheet.title} is read. If the tags are"
                " on another, name that with --sheet and give the workbook again as --lab."
            )

    def __iter__(self) -> Iterator[str]:
        width = 0
        with _sound():
            for row in _rows(self._sheet):
                width = max(width, len(row))
                cells = ['"' + cell.replace('"', '""') + '"' if cell else "" for cell in row]
                yield ",".join(cells + [""] * (width - len(row))) + "\n"


@contextmanager
def _sound() -> Iterator[None]:
    try:
        yield
    except Exception:  # openpyxl lets every kind of error out of a damaged file
        raise InputError("it is not a sound workbook. Save it again as .xlsx or CSV.") from None


def _fitness(sheet: Any, needed: set[str]) -> tuple[int, bool, bool]:
    """The names that it has, whether it has rows of numbers, and whether it has anything.

    A name counts where it heads numbers, or where it recurs beside them as in a long form.
    """
    rows = list(islice(_rows(sheet), SAMPLE_ROWS))
    data = [k for k, row in enumerate(rows) if any(map(is_number, row))]
    above = [cell for k in range(max(data, default=0)) if k not in data for cell in rows[k]]
    beside = Counter(stem(cell) for k in data for cell in rows[k] if not is_number(cell))
    names = {*map(stem, above), *(name for name in beside if beside[name] > 1)}
    return len(names & needed), len(data) > 1, any(map(any, rows))


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly
    return (list(map(_text, row)) for row in sheet.iter_rows(values_only=True))


def _text(value: object) -> str:
    if isinstance(value, float):  # 1.2340, because 1.234 could pass for a thousand and more
        return f"{value}0" if str(value)[-4:-3] == "." and "e" not in str(value) else str(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return "" if value is None else " ".join(str(value).splitlines())
