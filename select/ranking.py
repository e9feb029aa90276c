"""The order in which each selector offers the columns of x (N, K) as inputs for y (N,).

No selector offers a constant column, or one that repeats a column which it has offered.
"""

from collections.abc import Callable, Iterator

import numpy as np

from .arrays import Bools, Floats
from .correlation import correlation, unit_columns
from .information import histogram, mutual_information, normalised_redundancy, ranks
from .lasso import lasso_path

SELECTORS = ("hybrid", "correlation", "lasso", "mrmr", "mifs")
MIFS_BETA = 0.5  # Battiti's least advised weight of the redundancy
REPEAT = 0.9999  # of the rank correlation, which no change of units affects

# Of each column (K,), given those chosen and those still open. It is called once for each choice.
Score = Callable[[list[int], Bools], Floats]


def order(selector: str, x: Floats, y: Floats, paper: bool = False) -> Iterator[int]:
    """Column numbers, best first. `paper` chooses the histogram."""
    if selector == "correlation":
        strength = np.abs(correlation(x, y))
        return _greedy(x, lambda *_: strength)
    if selector == "lasso":
        return _greedy(x, _lasso_score(x, y))
    return _greedy(x, _information_score(selector, x, y, paper))


def _greedy(x: Floats, score: Score) -> Iterator[int]:
    places, open_, chosen = unit_columns(ranks(x)), np.ptp(x, axis=0) > 0, list[int]()
    while open_.any():
        # Rounding lets the first of equal columns win, whatever their units.
        best = int(np.where(open_, score(chosen, open_).round(12), -np.inf).argmax())
        yield best
        chosen.append(best)
        open_ &= np.abs(places[:, best] @ places) < REPEAT


def _information_score(selector: str, x: Floats, y: Floats, paper: bool) -> Score:
    """For a column f, and over the chosen columns s:

    hybrid  Rn(f; y) - mean Rn(f; s), with Rn the normalised redundancy. First, the greatest I(f; y)
    mrmr    I(f; y) - mean I(f; s)
    mifs    I(f; y) - β Σ I(f; s)
    """
    columns, target = histogram(x, paper), histogram(y, paper)
    measure = normalised_redundancy if selector == "hybrid" else mutual_information
    relevance, overlap = measure(columns, target), np.zeros(x.shape[1])

    def score(chosen: list[int], _: Bools) -> Floats:
        if not chosen:
            return mutual_information(columns, target)
        overlap[:] += measure(columns, columns.column(chosen[-1]))
        return relevance - overlap * (MIFS_BETA if selector == "mifs" else 1 / len(chosen))

    return score


def _lasso_score(x: Floats, y: Floats) -> Score:
    """1 + the greatest λ on the path at which a column's coefficient is not 0; or 0 if none is.

    The path is followed only until it reaches an open column.
    """
    entry = np.zeros(x.shape[1])
    path = lasso_path(unit_columns(x), unit_columns(y))

    def score(_: list[int], open_: Bools) -> Floats:
        while not entry[open_].any() and (knot := next(path, None)):
            entry[(entry == 0) & (knot[1] != 0)] = 1 + knot[0]
        return entry

    return score
