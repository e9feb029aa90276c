"""Tables of cases, checked against a probe."""

from dataclasses import replace

import numpy as np

from ..errors import InputError
from ..probe.description import Probe
from .tables import Block, Source, open_table, read_whole

EXTREMES = 1e-12, 1e12  # of a conductivity, a width or a contact impedance


def read_cases(source: Source, probe: Probe) -> tuple[list[str], Block]:
    """The headings of the columns that pass through, and the rows: cases (C, 4 + L) and text."""
    with open_table(source, probe.case_names) as table:
        rows = read_whole(table, complete=True)
        check_labels(rows, table.names)
    passing = [
        index for index, k in enumerate(table.others) if table.keys[k] not in probe.channel_names
    ]
    cells = [[row[index] for index in passing] for row in rows.cells]
    return [table.header[table.others[k]].strip() for k in passing], replace(rows, cells=cells)


def check_labels(rows: Block, names: list[str]) -> None:
    """All of a case's values but the depth must be positive. `names` heads the columns."""
    for name, values in zip(names, rows.values.T, strict=True):
        low = -EXTREMES[1] if name == "depth" or name.startswith("v_") else EXTREMES[0]
        for row in np.flatnonzero((values < low) | (values > EXTREMES[1])):
            raise InputError(
                f"line {rows.lines[row]}: {name} is {values[row]:g}."
                f" Give a {'positive ' * (low > 0)}value in SI units."
            )
