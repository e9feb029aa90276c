"""Each tag's information on the target, its best delay, its redundancy and its correlation."""

from typing import Any

import numpy as np

from ...learn.sensor.lags import delayed
from ...select.correlation import correlation
from ...select.information import histogram, normalised_redundancy
from ...select.sensor.delays import best_delay
from .history import History, most_delay, thinned

COLUMNS = ("tag", "mutual_information", "delay", "redundancy", "correlation", "by_chance")
MOST_ROWS = 10_000
RIVALS = 20  # a tag's redundancy is measured against this many of the best


def rank_tags(
    history: History, tags: list[int], paper: bool, wanted: int | None
) -> list[dict[str, Any]]:
    """Best first: by information as in the paper, or else by its excess over chance."""
    rows = thinned(history.rows, MOST_ROWS)
    y = history.tame[rows]
    longest = most_delay(history, (wanted or 0) if paper else wanted)
    sources, target = (
        delayed(history.age, np.arange(longest + 1), rows[:, None]),
        histogram(y, paper),
    )
    names = history.plant.tags
    found, x = [], np.empty((len(tags), len(rows)))
    for column, tag in zip(x, tags, strict=True):
        scores = history.channel(tag)[1]
        found.append(best_delay(scores, sources, target, paper))
        column[:] = scores[sources[:, found[-1][0]]]
    ranked = np.argsort([(0 if paper else luck) - bits for _, bits, luck in found], kind="stable")
    columns, overlap = histogram(x[ranked].T, paper), np.zeros(len(tags))
    for k in range(min(RIVALS, len(tags))):
        shared = normalised_redundancy(columns, columns.column(k))
        overlap[k + 1 :] = np.maximum(overlap, shared)[k + 1 :]
    table = []
    for k, redundancy in zip(ranked, overlap.tolist(), strict=True):
        delay, bits, luck = found[k]
        row = names[tags[k]], bits, delay, redundancy, float(correlation(x[k], y)), luck
        table.append(dict(zip(COLUMNS, row, strict=True)))
    return table
