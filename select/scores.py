"""A criterion that scores no subset twice.

A subset is a rising tuple of group numbers, counted from 0, and a lower score is better. Among
equal scores the subset that comes first in dictionary order wins. NaN counts as infinity.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial

Subset = tuple[int, ...]
Criterion = Callable[[Subset], float]


@dataclass
class Scores:
    """E(S), remembered in `known`, which may start from a checkpoint.

    New subsets go to the executor in tasks of at most `task_size`, and at least `tasks` of them
    where there are enough. `record` hears of each task's scores.
    """

    criterion: Criterion
    executor: Executor | None = None
    tasks: int = 1
    task_size: int = 500
    known: dict[Subset, float] = field(default_factory=dict)
    record: Callable[[dict[Subset, float]], None] | None = None

    def __call__(self, subset: Subset) -> float:
        return self.known[self.best([subset])]

    def best(self, subsets: Iterable[Subset]) -> Subset:
        """argmin E over the subsets."""
        subsets = list(subsets)
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self.known]
        size = max(min(math.ceil(len(new) / self.tasks), self.task_size), 1)
        batches = [new[start : start + size] for start in range(0, len(new), size)]
        spread = self.executor.map if self.executor else map
        for scores in spread(partial(_score_each, self.criterion), batches):
            self.known.update(scores)
            if self.record:
                self.record(scores)
        return min(subsets, key=lambda subset: (self.known[subset], subset))


def _score_each(criterion: Criterion, subsets: Sequence[Subset]) -> dict[Subset, float]:
    scores = {subset: float(criterion(subset)) for subset in subsets}
    return {subset: math.inf if math.isnan(value) else value for subset, value in scores.items()}
