"""A plant's files, brought onto an even time grid."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..sensor.plant import Plant, Reading
from .numbers import parse_number
from .tables import Source
from .tags import find_tag, tag_key

__all__ = ["find_tag", "read_plant", "stream_plant", "tag_key"]


def read_plant(
    sources: Sequence[Source],
    target: str,
    reading: Reading,
    lab: Source | None = None,
    tags: Sequence[str] | None = None,
) -> Plant:
    """One clean, evenly spaced CSV file."""
    with open(0 if sources[0].live else sources[0].path, encoding=sources[0].encoding) as lines:
        header, *rows = filter(None, csv.reader(lines))
    values = np.array([[parse_number(cell, ".") for cell in row] for row in rows])
    values[np.isin(values, [-9999, *reading.missing])] = np.nan
    times = [row[0] for row in rows] if tag_key(header[0]) == "time" else None
    known, aside = np.full(len(rows), np.nan), []
    if tags is None or tag_key(target) in map(tag_key, header):
        k = find_tag(target, header)
        target, known = header[k], values[:, k]
    if tags is None:
        varies = np.fmin.reduce(values) < np.fmax.reduce(values)
        names = [name for name in header[bool(times) :] if name != target]
        tags = [name for name in names if varies[header.index(name)]]
        aside = [{"tag": name, "reason": "constant"} for name in names if name not in tags]
    values = values[:, [find_tag(tag, header) for tag in tags]]
    report = {"target": target, "missing_cells": int(np.isnan(values).sum()), "set_aside": aside}
    restarts = np.arange(len(rows)) == 0
    return Plant(list(tags), values, known, restarts, times, replace(reading), report)


def stream_plant(
    source: Source, target: str, reading: Reading, tags: Sequence[str], lab: Source | None = None
) -> Iterator[Plant]:
    yield read_plant([source], target, reading, lab, tags)
