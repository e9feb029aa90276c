"""The order in which each selector offers the columns of x (N, K) as inputs for y (N,).

f is a column, and s runs over those chosen so far. The first choice of the three selectors that
use information is the f of greatest I(f; y). No selector offers a constant column, or one that
repeats a chosen one.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from .arrays import Bools, Floats
from .correlation import correlation, unit_columns
from .information import Binning, mutual_information, normalised_redundancy, ranks
from .lasso import lasso_path

Selector = Callable[[Floats, Floats, Binning], Iterator[int]]
REPEAT = 0.9999  # Above this rank correlation, two columns are one reading in different units.


def hybrid(x: Floats, y: Floats, histogram: Binning) -> Iterator[int]:
    """The paper's Algorithm 1: the greatest Rn(f; y) - mean Rn(f; s) is next."""
    columns, target = histogram(x), histogram(y)
    relevance, redundancies = normalised_redundancy(columns, target), []

    def score(chosen: list[int], _: Bools) -> Floats:
        if not chosen:
            return mutual_information(columns, target)  # Lines 3 and 4
        redundancies.append(normalised_redundancy(columns, columns.column(chosen[-1])))  # Line 6
        return np.asarray(relevance - np.mean(redundancies, axis=0))  # Line 7

    return _greedy(x, score)


def mrmr(x: Floats, y: Floats, histogram: Binning, beta: float | None = None) -> Iterator[int]:
    """The greatest I(f; y) - mean I(f; s) is next. Given β, it is MIFS: I(f; y) - β Σ I(f; s)."""
    columns = histogram(x)
    relevance, overlap = mutual_information(columns, histogram(y)), np.zeros(x.shape[1])

    def score(chosen: list[int], _: Bools) -> Floats:
        if not chosen:
            return relevance
        overlap[:] += mutual_information(columns, columns.column(chosen[-1]))
        return relevance - overlap * (beta or 1 / len(chosen))

    return _greedy(x, score)


def by_correlation(x: Floats, y: Floats, _: Binning) -> Iterator[int]:
    strength = np.abs(correlation(x, y))
    return _greedy(x, lambda *_: strength)


def lasso(x: Floats, y: Floats, _: Binning) -> Iterator[int]:
    """The order in which the columns first enter the LASSO's path, as λ falls."""
    entry = np.zeros(x.shape[1])  # This holds 1 + λ for a column that has entered, and else 0.
    path = lasso_path(unit_columns(x), unit_columns(y))

    def score(_: list[int], remaining: Bools) -> Floats:
        while not entry[remaining].any() and (knot := next(path, None)):
            entry[(entry == 0) & (knot[1] != 0)] = 1 + knot[0]
        return entry

    return _greedy(x, score)


mifs: Selector = partial(mrmr, beta=0.5)  # Battiti advises a β between 0.5 and 1.
RIVALS: dict[str, Selector]
RIVALS = {"correlation": by_correlation, "lasso": lasso, "mrmr": mrmr, "mifs": mifs}
SELECTORS = {"hybrid": hybrid, **RIVALS}


def _greedy(x: Floats, score: Callable[[list[int], Bools], Floats]) -> Iterator[int]:
    """Yield the remaining column of greatest score(chosen, remaining) (K,), again and again."""
    places, remaining, chosen = unit_columns(ranks(x)), np.ptp(x, axis=0) > 0, list[int]()
    while remaining.any():
        # Rounding lets the first of equal columns win, whatever their units.
        best = int(np.where(remaining, score(chosen, remaining).round(12), -np.inf).argmax())
        yield best
        chosen.append(best)
        remaining &= np.abs(places[:, best] @ places) < REPEAT
