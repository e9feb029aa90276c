"""Small plant files, written and read back."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count

import numpy as np

from bedlevel.app.files.plant.plant import Plant, Reading
from bedlevel.app.files.plant.stream import stream_plant
from bedlevel.app.files.plant.whole import read_plant
from bedlevel.app.files.source import Source

START = datetime(2024, 3, 13)


def at(seconds, start=START):
    return str(start + timedelta(seconds=float(seconds)))


def log(rows, header="time,a,y", start=START):
    """A file's text, from rows of (seconds, cell, ...)."""
    lines = (",".join([at(time, start), *map(str, cells)]) for time, *cells in rows)
    return "\n".join([header, *lines]) + "\n"


class Files:
    def __init__(self, folder):
        self._paths = (folder / f"{k}.csv" for k in count())

    def source(self, text):
        path = next(self._paths)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Source(path)

    def read(self, *texts, target="y", lab=None, tags=None, **reading):
        sources = list(map(self.source, texts))
        return read_plant(sources, target, Reading(**reading), lab and self.source(lab), tags)

    def stream(self, text, target="y", lab=None, tags=("a",), **reading):
        lab = lab and self.source(lab)
        return joined(stream_plant(self.source(text), target, Reading(**reading), tags, lab))


def joined(parts):
    parts = list(parts)
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("values", "target", "restarts")
    }
    times = parts[0].times and [time for part in parts for time in part.times]
    return replace(parts[0], times=times, **arrays)


def assert_same(plant: Plant, other: Plant):
    assert plant.times == other.times
    for name in ("values", "target", "restarts"):
        np.testing.assert_array_equal(getattr(plant, name), getattr(other, name), name)
