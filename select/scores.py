"""A criterion that scores no subset twice.

A subset is a rising tuple of group numbers, counted from 0, and a lower score is better. Among
equal scores the subset that comes first in dictionary order wins. NaN counts as infinity.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

Subset = tuple[int, ...]
Criterion = Callable[[Subset], float]


@dataclass
class Scores:
    """E(S), remembered in `known`, which may start from a checkpoint.

    New subsets are scored through `spread`, which may be an executor's `map`. `record` hears of
    each new score.
    """

    criterion: Criterion
    spread: Callable[[Criterion, list[Subset]], Iterable[float]] = map
    known: dict[Subset, float] = field(default_factory=dict)
    record: Callable[[Subset, float], None] | None = None

    def __call__(self, subset: Subset) -> float:
        return self.known[self.best([subset])]

    def best(self, subsets: Iterable[Subset]) -> Subset:
        """argmin E over the subsets."""
        subsets = list(subsets)
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self.known]
        for subset, score in zip(new, self.spread(self.criterion, new), strict=True):
            self.known[subset] = math.inf if math.isnan(score) else float(score)
            if self.record:
                self.record(subset, self.known[subset])
        return min(subsets, key=lambda subset: (self.known[subset], subset))
