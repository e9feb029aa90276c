"""The Hampel filter against the `hampel` package, and against a few lines of NumPy."""

import numpy as np
from hampel import hampel as peer_hampel

from bedlevel.app.papers.sensor_experiment import column_plant
from bedlevel.learn.arrays import Bools, Floats
from bedlevel.learn.hampel import MAD_TO_SIGMA, hampel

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


def vectorised(tags: Floats) -> Bools:
    """The verdicts away from the ends, as a user of NumPy would find them."""
    windows = np.lib.stride_tricks.sliding_window_view(tags, WINDOW, axis=1)
    distances = np.abs(windows - np.median(windows, axis=2, keepdims=True))
    return distances[..., WINDOW // 2] > THRESHOLD * (MAD_TO_SIGMA * np.median(distances, axis=2))


def compare(tags: Floats) -> None:
    """For tags (K, N). The peer works in single precision, and skips the rows at each end."""
    part, inner = tags[: PEER_CELLS // tags.shape[1]], slice(WINDOW // 2, -(WINDOW // 2))
    seconds, replaced = cpu_seconds(lambda: ours(tags), 5)
    peer_seconds, peer_replaced = cpu_seconds(lambda: theirs(part))
    peer_seconds *= len(tags) / len(part)
    figure("bedlevel", 1000 * seconds, "ms")
    figure(f"hampel, from {len(part)} tags", 1000 * peer_seconds, "ms")
    figure("speed-up", peer_seconds / seconds, least=20)
    plain_seconds, plain_replaced = cpu_seconds(lambda: vectorised(tags), 5)
    figure("NumPy's median of sliding windows", 1000 * plain_seconds, "ms")
    figure("  speed-up", plain_seconds / seconds)
    figure("  verdicts that differ", (plain_replaced != replaced[:, inner]).sum())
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
