"""Mallows' Cp, and the paper's Algorithm 1, which lets it decide how many inputs to keep."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from .arrays import Floats


def mallows_cp(sse: float, variance: float, rows: int, p: int) -> float:
    """Cp = SSE / s² - n + 2 p, where s² is the error variance of the model with all inputs."""
    return sse / variance - rows + 2 * p


def linear_cp(x: Floats, y: Floats, subset: list[int]) -> float:
    """For reference only: the textbook Cp of some columns of x (N, K). p counts the intercept."""

    def sse(columns: Floats) -> float:
        design = np.column_stack([columns, np.ones(len(y))])
        return float(np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2))

    variance = sse(x) / (len(y) - x.shape[1] - 1)
    return mallows_cp(sse(x[:, subset]), variance, len(y), len(subset) + 1)


@dataclass(frozen=True)
class Step:
    """A subset, with its learner's mean square error on the validation rows, and its Cp."""

    subset: list[int]
    error: float
    cp: float


def climb(
    order: Iterable[int],
    error: Callable[[list[int]], float],
    variance: float,
    rows: int,
    nearest: bool = False,
    forced: Iterable[int] = (),
) -> tuple[Step, list[Step]]:
    """Algorithm 1: add inputs in this order while Cp falls. Returns the best step, and all tried.

    `error` trains a learner on a subset, and gives its mean square error on `rows` validation
    rows; `variance` is s², and p counts the inputs. The paper also calls the Cp `nearest` to p
    the best: that rule tries the whole order. Every subset includes the `forced` inputs.
    """
    start, steps = list(forced), list[Step]()
    rest = (column for column in order if column not in start)
    subset = start or [next(rest)]
    while True:
        mean_square = error(subset)
        cp = mallows_cp(rows * mean_square, variance, rows, len(subset))  # Line 9
        steps.append(Step(subset, mean_square, cp))
        risen = len(steps) > 1 and cp >= steps[-2].cp  # Line 5
        if (risen and not nearest) or (column := next(rest, None)) is None:
            return min(steps, key=lambda s: abs(s.cp - len(s.subset)) if nearest else s.cp), steps
        subset = [*subset, column]
