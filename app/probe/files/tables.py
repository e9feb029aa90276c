"""A probe's tables: columns that are known by name, in SI units."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from ...files.reader import Block, Limit, Table, is_comment, split_header
from ...files.source import Source, open_lines
from ...files.tags import split_unit
from ...runtime.errors import InputError, nearest

DELIMITERS = ",;\t| "

_SI_UNIT = re.compile(r"v|volts?|m|met(er|re)s?|s/m|(ohm|ω).?m.?[2²]|-|unit|text|", re.IGNORECASE)
_OTHER_UNIT = re.compile(r"[muµμk]V|[cm]m|in|ft|[muµμd]?S/c?m|(ohm|ω).?cm.?[2²]", re.IGNORECASE)
_NUMBER = r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?"
_COMPLEX = re.compile(rf"\(?([+-]?{_NUMBER}[+-]+|[+-]?){_NUMBER}\*?(i|j|im)\)?", re.IGNORECASE)


class ProbeTable(Table):
    """`names` are the `required` columns, then the `optional` ones that are there.

    `others` are the positions of all further columns that have a heading.
    """

    def __init__(
        self, lines: Iterable[str], source: Source, required: Sequence[str], optional: Sequence[str]
    ) -> None:
        self.source, self._required = source, required
        super().__init__(lines, source.live, source.decimal)
        self.keys = [_key(cell) for cell in self.header]
        position, counts = {key: k for k, key in enumerate(self.keys)}, Counter(self.keys)
        self.names = [*required, *(name for name in optional if name in position)]
        if missing := [name for name in required if name not in position]:
            more = f", and {len(missing) - 1} more" if missing[1:] else ""
            near = nearest(missing[0], set(self.keys) - {*required, *optional})
            remedy = "Check that the table belongs to this probe."
            remedy = f"Is {near} a misspelling?" if near and len(missing) < 4 else remedy
            raise InputError(f"the column {missing[0]} is missing{more}. {remedy}")
        for name in self.names:
            if counts[name] > 1:
                places = [str(k + 1) for k, key in enumerate(self.keys) if key == name]
                raise InputError(f"{name} heads columns {' and '.join(places)}. Keep one of them.")
            _check_unit(name, split_unit(self.header[position[name]])[1])
        self.columns = [position[name] for name in self.names]
        self.others = sorted({k for k, key in enumerate(self.keys) if key} - set(self.columns))

    def _find_header(self, records: Iterator[tuple[int, str]]) -> tuple[int, list[str], str]:
        """The first line that holds most of the names, or else the one that holds the most."""
        wanted = set(self._required)
        best: tuple[int, int, list[str], str] = (0, 0, [], ",")
        for number, line in records:
            for delimiter in DELIMITERS:
                cells = split_header(line, delimiter)
                if (found := len(wanted.intersection(map(_key, cells)))) > best[0]:
                    best = found, number, cells, delimiter
            if best[0] > len(wanted) / 2:
                break
        if not best[0]:
            first = self._required[0]
            raise InputError(f"no header names the columns. Add one, with {first} and so on.")
        return best[1:]

    def _is_filler(self, cells: list[str]) -> bool:
        lead = "".join(cells[self.columns[0] : self.columns[0] + 1]).strip()
        if lead[-1:].isdigit() and lead[0] in "+-.0123456789":
            return False
        if not "".join(cells).strip():
            # A spreadsheet saves an empty row as separators; on a live line, that is a frame.
            return not self.live or len(cells) < 2
        wanted = [cells[k] for k in self.columns if k < len(cells)]
        if is_comment(cells) or list(map(_key, wanted)) == self.names:
            return True
        wanted = [cell.strip(" []()") for cell in wanted]
        units = (_OTHER_UNIT.fullmatch(cell) or _SI_UNIT.fullmatch(cell) for cell in wanted)
        if not self._started and all(units):
            for name, unit in zip(self.names, wanted, strict=False):
                _check_unit(name, unit)
        return all(map(_SI_UNIT.fullmatch, wanted)) and any(cell.strip("-") for cell in wanted)

    def blocks(self) -> Iterator[Block]:
        """A row with a complex value in a wanted column has a fault, and no values."""
        for block in super().blocks():
            for row in np.flatnonzero(np.isnan(block.values).any(axis=1)):
                cells = (block.cells[row, k] or "" for k in self.columns)
                if any(_COMPLEX.fullmatch(cell.replace(" ", "")) for cell in cells):
                    block.values[row] = np.nan
                    block.faults[row] = block.faults[row] or (
                        f"line {block.lines[row]} holds complex values, but each cell needs a real"
                        " one: give the real part, in phase with the current"
                    )
            yield block

    def passing(self, defined: Collection[str]) -> list[int]:
        """The positions of the `others` whose names the output does not define itself."""
        return [k for k in self.others if self.keys[k] not in defined]


def _key(heading: str) -> str:
    """A heading without its unit, in lower case, with _ between its words."""
    return re.sub(r"[\s-]+", "_", split_unit(heading)[0].casefold())


def _check_unit(name: str, unit: str) -> None:
    if not _SI_UNIT.fullmatch(unit.strip()):
        raise InputError(f"{name} is given in {unit}. Convert it to SI units: V, m, S/m, ohm m^2.")


@contextmanager
def open_table(
    source: Source, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[ProbeTable]:
    """Errors within the block get the file's name."""
    with open_lines(source, required) as lines:
        yield ProbeTable(lines, source, required, optional)


def read_whole(table: ProbeTable, complete: bool, text: Sequence[int] = ()) -> Block:
    """All rows, with the cells at `text` alone. `complete` cases have a number in each cell."""
    lines, values, cells = [], [], []
    limit = Limit(table.source, len(table.header), cases=complete)
    for block in table.blocks():
        limit.count(len(block.lines))
        if fault := next(filter(None, block.faults), ""):
            raise InputError(f"{fault}. Mend or remove it.")
        if complete and len(bad := np.argwhere(np.isnan(block.values))):
            row, column = bad[0]
            cell = block.cells[row, table.columns[column]].strip()
            what = repr(cell) if cell else "empty"
            raise InputError(
                f"line {block.lines[row]}: {table.names[column]} is {what}. Give a number."
            )
        lines += block.lines
        values.append(block.values)
        cells.append(block.cells[:, list(text)])
    return Block(lines, np.vstack(values), np.vstack(cells), [""] * len(lines))
