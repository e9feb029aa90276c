"""Electrode selection: the search, and the curve of errors against size."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...fem.arrays import Floats
from ...select import search
from ...select.probe.pairing import evenly
from ...select.scores import Scores, Subset
from ..runtime.errors import InputError
from ..runtime.limits import MAX_SUBSETS
from ..runtime.workers import Progress, Workers
from .description import Probe
from .designs import Design
from .files.checkpoint import Checkpoint
from .scoring import depth_rmse

FLOATING_COST = 3  # SBFS scores about this many times as many subsets as SBS.
# With --spare, trying every loss of a large probe would be slow. Beyond the first number of
# electrodes, only the second number of losses is tried, those that the criterion finds worst.
ALL_LOSSES, WORST_LOSSES = 8, 4

Judge = Callable[[Design], float]


@dataclass(frozen=True)
class StudyOptions:
    seed: int = 0
    network_only: bool = False
    folds: int = 1
    one_size: bool = False


@dataclass(frozen=True)
class Study:
    """All that a recipe gives the search.

    design     what a subset of the electrodes drives and measures
    guide      the criterion that steers the search
    fresh      the same criterion, on cases that the search never saw
    trial      the depth error, m, of the estimator itself on such cases
    retrained  whether that estimator is networks, which are trained for each design
    """

    design: Callable[[Subset], Design]
    guide: Judge
    fresh: Judge
    trial: Judge
    discretisation_error: float
    retrained: bool


def tried(
    whole: Probe, depths: Floats, error: Callable[[Probe, Design], float], design: Design
) -> float:
    """The `error` of the design's own probe, or that of a blind guess at the true `depths`."""
    if not len(design.channels):
        return depth_rmse(whole, np.full(len(depths), np.nan), depths)
    return error(design.probe(whole), design)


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
    options: SearchOptions,
    workers: Workers,
    checkpoint: Checkpoint | None,
) -> dict[Subset, dict[str, Any]]:
    """The best subset of each size, smallest first, with its row of the curve."""
    count = len(probe.numbers)

    def scores(kind: str, criterion: Callable[[Subset], float], total: int) -> Scores:
        known = dict(checkpoint.known[kind]) if checkpoint else {}
        resumed, progress = len(known), Progress(kind.replace("_", " "), total - len(known))

        def record(subset: Subset, value: float) -> None:
            if checkpoint:
                checkpoint.record(kind, subset, value)
            progress.total = max(progress.total, 1.05 * (len(known) - resumed))
            progress.reached(len(known) - resumed)

        return Scores(criterion, workers.doing(None).map, known, record)

    workers.doing("searching")
    guide = partial(judged, study.design, study.guide, options.spare)
    guided = scores("search_error", guide, options.subsets(count))
    sizes = options.sizes(count)
    if options.search == "exhaustive":
        best = search.exhaustive(count, guided, sizes, options.keep)
    elif options.search == "sbs":
        best = search.sbs(count, guided, sizes[0], options.keep)
    else:  # it goes on below the size wanted, because it may float back up to a better subset
        best = search.sbfs(count, guided, 2 + options.spare, options.keep, options.somol)
    chosen = [best[k] for k in sizes]
    order = np.argsort(probe.problem.shape.depths, kind="stable").tolist()
    even = [tuple(sorted(evenly(order, k))) for k in sizes]

    workers.doing("trying each size on fresh cases")
    fresh = scores("fresh_error", partial(judged, study.design, study.fresh, options.spare), 0)
    trials = scores("depth_rmse", partial(judged, study.design, study.trial, False), 2 * len(even))
    columns = {"search_error": guided, "fresh_error": fresh, "depth_rmse": trials}
    trials.best(sorted(chosen + even, key=len, reverse=True))  # the slowest first, to end together
    spared = scores("spare_depth_rmse", partial(_after_loss, study), len(chosen))
    for column in [guided, fresh] + [spared] * options.spare:
        column.best(chosen)
    return {
        subset: {"size": len(subset), "electrodes": [probe.numbers[k] for k in subset]}
        | {name: column(subset) for name, column in columns.items()}
        | {"even_depth_rmse": trials(baseline)}
        | ({"spare_depth_rmse": spared(subset)} if options.spare else {})
        for subset, baseline in zip(chosen, even, strict=True)
    }
