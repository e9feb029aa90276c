"""An Excel workbook as the lines of a CSV file, so that one reader serves both."""

import warnings
from collections.abc import Generator
from datetime import timedelta
from pathlib import Path

from ..runtime.errors import InputError, warn
from ..runtime.extras import require


def sheet_lines(path: Path) -> Generator[str, None, None]:
    """The largest visible sheet, a line for each row. Formulas give their saved results."""
    require("openpyxl", "reading a workbook, rather than CSV,")
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles, which do not matter here
    with path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            sheet = max(sheets, key=lambda sheet: (sheet.max_row or 0) * (sheet.max_column or 0))
            if sum(other.max_row != 1 for other in sheets) > 1:
                warn(f"{path} has several sheets. Only {sheet.title} is read.")
            sheet.reset_dimensions()  # some programs state them wrongly
            width = 0
            for row in sheet.iter_rows(values_only=True):
                width = max(width, len(row))
                yield ",".join([*map(_text, row), *[""] * (width - len(row))]) + "\n"
        except Exception:  # openpyxl lets every kind of error out of a damaged file
            raise InputError("it is not a sound workbook. Save it again as .xlsx or CSV.") from None


def _text(value: object) -> str:
    if isinstance(value, float):  # 1.2340, because 1.234 could pass for a thousand and more
        return f"{value}0" if str(value)[-4:-3] == "." and "e" not in str(value) else str(value)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, str):
        return '"' + " ".join(value.splitlines()).replace('"', '""') + '"'
    return "" if value is None else str(value)
