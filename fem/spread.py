"""Independent solves on one mesh, shared out among processes."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np

from .arrays import Floats

Task = Callable[[Floats], list[Floats]]
Map = Callable[[Task, list[Floats]], Iterable[list[Floats]]]  # `map`, or an executor's

TASKS = 4


def solve_each(solve: Callable[[Floats], Floats], cases: Floats, spread: Map) -> Iterator[Floats]:
    """solve(case) for each of the cases (C, 4 + L), in order."""
    groups = [group for group in np.array_split(cases, TASKS) if len(group)]
    for solved in spread(partial(_solve_group, solve), groups):
        while solved:
            yield solved.pop(0)  # so that each large result is freed once it has been used


def _solve_group(solve: Callable[[Floats], Floats], cases: Floats) -> list[Floats]:
    return [solve(case) for case in cases]
