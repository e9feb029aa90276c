"""Whole tables of cases and frames, checked against a probe."""

import numpy as np

from ....fem.arrays import Floats
from ....fem.cases import split
from ....fem.profile import DEPTH
from ...files.reader import Block
from ...files.source import Source
from ...runtime.errors import InputError
from ..description import Probe
from ..networks import Labelled
from .tables import open_table, read_whole

SMALLEST, LARGEST = 1e-12, 1e9  # No physical value in SI units lies outside these.


def read_cases(source: Source, probe: Probe) -> tuple[list[str], Block]:
    """The headings of the columns that pass through, and the rows: cases (C, P + L) and text."""
    with open_table(source, probe.case_names) as table:
        passing = table.passing(set(probe.channel_names))
        rows = read_whole(table, complete=True, text=passing)
        _check_cases(rows.values, probe.case_names, rows.lines)
    return [table.header[k].strip() for k in passing], rows


def read_frames(source: Source, probe: Probe) -> Floats:
    """Frames (N, V) V, with NaN for a cell that holds no number."""
    with open_table(source, probe.channel_names) as table:
        return read_whole(table, complete=False).values


def read_labelled(source: Source, probe: Probe) -> Labelled:
    """Frames with their depth, and with whichever other labels the file has."""
    optional = [name for name in probe.case_names if name != "depth"]
    with open_table(source, [*probe.channel_names, "depth"], optional) as table:
        rows = read_whole(table, complete=False)
        frames, labels = np.split(rows.values, [len(probe.channels)], axis=1)
        cases = np.full((len(frames), len(probe.case_names)), np.nan)
        cases[:, [probe.case_names.index(name) for name in table.names[frames.shape[1] :]]] = labels
        _check_cases(cases, probe.case_names, rows.lines)
        floor = probe.tank_depth
        for row in np.flatnonzero((cases[:, DEPTH] < 0) | (cases[:, DEPTH] > floor)):
            raise InputError(
                f"line {rows.lines[row]}: depth is {cases[row, DEPTH]:g}, outside the tank."
                f" Give metres below the surface, up to {floor:g}."
            )
    return Labelled(frames, *split(cases, len(probe.numbers)))


def _check_cases(cases: Floats, names: list[str], lines: list[int]) -> None:
    for name, values in zip(names, cases.T, strict=True):
        for row in np.flatnonzero((values < SMALLEST) & (name != "depth")):
            raise InputError(f"line {lines[row]}: {name} is {values[row]:g}. It must be positive.")
        for row in np.flatnonzero(np.abs(values) > LARGEST):
            raise InputError(f"line {lines[row]}: {name} is {values[row]:g}. Give it in SI units.")
