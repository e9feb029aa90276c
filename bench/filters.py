"""The Hampel filter against the `hampel` package."""

import numpy as np
from hampel import hampel as peer_hampel

from bedlevel.app.papers.sensor_experiment import column_plant
from bedlevel.learn.arrays import Bools, Floats
from bedlevel.learn.hampel import hampel

from .report import figure, heading
from .timing import cpu_seconds

SIZES = (4000, 40_000)
WINDOW, THRESHOLD = 7, 3.0
PEER_CELLS = 240_000  # the peer filters the first tags, up to so many values; its time is scaled
OFFSET = 1e9


def ours(tags: Floats) -> Bools:
    return np.array([hampel(tag, WINDOW, THRESHOLD)[1] for tag in tags])


def theirs(tags: Floats) -> Bools:
    found = (peer_hampel(tag, WINDOW, THRESHOLD).outlier_indices for tag in tags)
    return np.array([np.bincount(rows, minlength=tags.shape[1]) > 0 for rows in found])


def compare(tags: Floats) -> None:
    """For tags (K, N). The peer works in single precision, and skips the rows at each end."""
    part, inner = tags[: PEER_CELLS // tags.shape[1]], slice(WINDOW // 2, -(WINDOW // 2))
    seconds, replaced = cpu_seconds(lambda: ours(tags), 5)
    peer_seconds, peer_replaced = cpu_seconds(lambda: theirs(part))
    peer_seconds *= len(tags) / len(part)
    figure("bedlevel", 1000 * seconds, "ms")
    figure(f"hampel, from {len(part)} tags", 1000 * peer_seconds, "ms")
    figure("speed-up", peer_seconds / seconds, least=20)
    figure("values that we replace in those tags", replaced[: len(part)].sum())
    differing = replaced[: len(part)] != peer_replaced
    figure("verdicts that differ, away from the ends", differing[:, inner].sum())
    for name, replacing in ("we replace", ours), ("the peer replaces", theirs):
        before, after = replacing(tags[:1] + np.array([[0], [OFFSET]])).sum(axis=1)
        figure(f"what {name} under an offset of 1e9", 100 * after / before, "%")


def main() -> None:
    for rows in SIZES:
        plant, _ = column_plant(rows, seed=0)
        heading(f"The simulated column, {rows:,} rows of {len(plant.tags)} tags")
        compare(np.ascontiguousarray(plant.values.T))
