"""Each tag's information on the target, its best delay, its redundancy and its correlation."""

from collections.abc import Callable
from operator import sub
from typing import Any

import numpy as np

from ...learn.arrays import Floats
from ...learn.sensor.lags import delayed
from ...select.correlation import correlation
from ...select.information import (
    Histogram,
    bin_count,
    equal_frequency_histogram,
    normalised_redundancy,
)
from ...select.sensor.delays import best_delay
from .history import History, most_delay, thinned

COLUMNS = ("tag", "mutual_information", "delay", "redundancy", "correlation", "by_chance")
MOST_ROWS = 10_000  # More rows would cost time and hardly change a histogram.
COMPARED = 20  # A tag's redundancy is measured against this many of the best, to bound the time.


def rank(history: History, tags: list[int], max_delay: int | None) -> list[dict[str, Any]]:
    """The default recipe sorts the tags by their information less what chance gives."""
    return rank_tags(history, tags, max_delay, equal_frequency_histogram, sub)


def rank_tags(
    history: History,
    tags: list[int],
    max_delay: int | None,
    histogram: Callable[[Floats, int], Histogram],
    merit: Callable[[float, float], float],
) -> list[dict[str, Any]]:
    """A row of COLUMNS for each tag, sorted by merit(mutual_information, by_chance), best first."""
    rows = thinned(history.rows, MOST_ROWS)
    y, bins = history.tame[rows], bin_count(len(rows))
    sources = delayed(history.age, np.arange(most_delay(history, max_delay) + 1), rows[:, None])
    names, target = history.plant.tags, histogram(y, bins)
    found, x = [], np.empty((len(tags), len(rows)))
    for column, tag in zip(x, tags, strict=True):
        scores = history.channel(tag)[1]
        found.append(best_delay(histogram(scores, bins), sources, target))
        column[:] = scores[sources[:, found[-1][0]]]
    ranked = np.argsort([-merit(bits, luck) for _, bits, luck in found], kind="stable")
    columns, overlap = histogram(x[ranked].T, bins), np.zeros(len(tags))
    for k in range(min(COMPARED, len(tags))):
        shared = normalised_redundancy(columns, columns.column(k))
        overlap[k + 1 :] = np.maximum(overlap, shared)[k + 1 :]
    table = []
    for k, redundancy in zip(ranked.tolist(), overlap.tolist(), strict=True):
        delay, bits, luck = found[k]
        row = names[tags[k]], bits, delay, redundancy, float(correlation(x[k], y)), luck
        table.append(dict(zip(COLUMNS, row, strict=True)))
    return table
