"""Electrode selection: the search, and the curve of errors against size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...select import search
from ...select.probe.pairing import evenly
from ...select.scores import Scores, Subset
from ..runtime.errors import InputError
from ..runtime.limits import MAX_SUBSETS
from ..runtime.workers import Progress, Workers
from .description import Probe
from .designs import Design
from .files.checkpoint import Checkpoint
from .study import Judge, Study

FLOATING_COST = 3  # about how many times more subsets SBFS scores than SBS
ALL_LOSSES = 8  # electrodes; a larger probe is tried with only the losses that score worst
WORST_LOSSES = 4


@dataclass(frozen=True)
class SearchOptions:
    """`keep` counts the built electrodes from 0. `size` is the smallest one to list."""

    search: str
    size: int | None = None
    keep: Subset = ()
    spare: bool = False
    somol: bool = True

    def sizes(self, count: int) -> range:
        smallest = self.size or max(2 + self.spare, len(self.keep))
        return range(
            smallest, (self.size if self.size and self.search == "exhaustive" else count) + 1
        )

    def subsets(self, count: int) -> int:
        """How many will be scored; for SBFS, roughly."""
        sizes, free = self.sizes(count), len(self.keep)
        if self.search == "exhaustive":
            return sum(math.comb(count - free, k - free) for k in sizes)
        if self.search == "sbs":
            return sum(k - free for k in sizes[1:])
        return FLOATING_COST * math.comb(count - free + 1, 2)

    def check(self, count: int) -> None:
        least = max(2 + self.spare, len(self.keep))
        if not least <= (self.size or least) <= count:
            raise InputError(
                f"the size must be at least {least}, and the probe has {count} electrodes."
                " Change --size, --keep or --spare."
            )
        if self.subsets(count) > MAX_SUBSETS:
            raise InputError(
                f"that is {self.subsets(count):,} subsets, beyond the limit of {MAX_SUBSETS:,}."
                " Give --size or --keep, or use --search sbfs."
            )


def judged(design: Callable[[Subset], Design], judge: Judge, spare: bool, subset: Subset) -> float:
    """The subset's score; with a spare, that of its worst loss."""
    return max(map(judge, design(subset).losses())) if spare else judge(design(subset))


def _after_loss(study: Study, subset: Subset) -> float:
    losses = study.design(subset).losses()
    if len(subset) > ALL_LOSSES:
        losses = sorted(losses, key=study.fresh)[-WORST_LOSSES:]
    return max(map(study.trial, losses))


def select_electrodes(
    probe: Probe,
    study: Study,
    request: SearchOptions,
    workers: Workers,
    checkpoint: Checkpoint | None,
) -> dict[Subset, dict[str, Any]]:
    """The best subset of each size, smallest first, with its row of the curve."""
    count = len(probe.numbers)

    def scores(kind: str, criterion: Callable[[Subset], float], total: int, size: int) -> Scores:
        known = dict(checkpoint.known[kind]) if checkpoint else {}
        resumed, progress = len(known), Progress(kind.replace("_", " "), total - len(known))

        def record(values: dict[Subset, float]) -> None:
            if checkpoint:
                checkpoint.record(kind, values)
            progress.total = max(progress.total, 1.05 * (len(known) - resumed))
            progress.reached(len(known) - resumed)

        return Scores(criterion, workers.doing(None), workers.jobs, size, known, record)

    workers.doing("searching")
    guide = partial(judged, study.design, study.guide, request.spare)
    guided = scores("search_error", guide, request.subsets(count), 250)
    sizes = request.sizes(count)
    if request.search == "exhaustive":
        best = search.exhaustive(count, guided, sizes, request.keep)
    elif request.search == "sbs":
        best = search.sbs(count, guided, sizes[0], request.keep)
    else:  # it goes on below the size wanted, because it may float back up to a better subset
        best = search.sbfs(count, guided, 2 + request.spare, request.keep, request.somol)
    chosen = [best[k] for k in sizes]
    order = np.argsort(probe.problem.shape.depths, kind="stable").tolist()
    even = [tuple(sorted(evenly(order, k))) for k in sizes]

    workers.doing("trying each size on fresh cases")
    fresh = scores("fresh_error", partial(judged, study.design, study.fresh, request.spare), 0, 250)
    tried = scores(
        "depth_rmse", partial(judged, study.design, study.trial, False), 2 * len(even), 1
    )
    columns = {"search_error": guided, "fresh_error": fresh, "depth_rmse": tried}
    tried.best(sorted(chosen + even, key=len, reverse=True))  # the slowest first, to end together
    spared = scores("spare_depth_rmse", partial(_after_loss, study), len(chosen), 1)
    for column in [guided, fresh] + [spared] * request.spare:
        column.best(chosen)
    return {
        subset: {"size": len(subset), "electrodes": [probe.numbers[k] for k in subset]}
        | {name: column(subset) for name, column in columns.items()}
        | {"even_depth_rmse": tried(baseline)}
        | ({"spare_depth_rmse": spared(subset)} if request.spare else {})
        for subset, baseline in zip(chosen, even, strict=True)
    }
