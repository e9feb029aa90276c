"""What is driven and measured once a probe keeps only some of its electrodes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ...fem import patterns
from ...fem.arrays import Floats, Ints
from ...fem.cases import split
from ...fem.patterns import Channel, Pair
from ...learn.probe.instrument import LEAST_SHARE
from ...select.probe.pairing import evenly, spread_pairs
from ...select.scores import Subset
from .description import Probe, describe


@dataclass(frozen=True)
class Design:
    """A subset of a probe's electrodes with its pairs, all counted as in the whole probe."""

    subset: Subset
    injections: list[Pair]
    pairs: list[Pair] | None
    driven: bool
    listed: list[Channel] | None = None  # as in `Probe`

    @cached_property
    def channels(self) -> Ints:
        if self.listed is not None:
            return np.array(self.listed, dtype=np.intp).reshape(-1, 4)
        return patterns.channels(self.injections, self.subset, self.pairs, self.driven)

    def keeping(self, subset: Subset) -> Design:
        """The same, less every pair and listed channel that uses another electrode."""

        def kept(pairs: list[Pair]) -> list[Pair]:
            return [(a, b) for a, b in pairs if a in subset and b in subset]

        pairs = self.pairs and kept(self.pairs)
        listed = self.listed and [row for row in self.listed if set(row) <= set(subset)]
        return Design(subset, kept(self.injections), pairs, self.driven, listed)

    def losses(self) -> list[Design]:
        """What is left when each electrode in turn is lost; nothing, if too little to estimate."""
        left = [self.keeping(tuple(k for k in self.subset if k != lost)) for lost in self.subset]
        least = LEAST_SHARE * len(self.channels)
        return [rest if len(rest.channels) >= least else self.keeping(()) for rest in left]

    def probe(self, whole: Probe) -> Probe:
        """The probe that a file for this design describes. There must be a channel."""
        numbers, document = np.array(whole.numbers), whole.document
        wiring: dict[str, Any] = {"injections": self.injections, "pairs": self.pairs}
        wiring = {"channels": self.listed} if self.listed else wiring
        measurement = {key: numbers[rows].tolist() for key, rows in wiring.items() if rows}
        changed = {
            "probe": document["probe"] | {"electrodes": numbers[list(self.subset)].tolist()},
            "measurement": document["measurement"] | measurement,
        }
        return describe(document | changed)

    def restrict(self, resistances: Floats) -> Floats:
        """The subset's rows and columns of R (..., L, L). The others float and carry no current."""
        return resistances[..., list(self.subset), :][..., list(self.subset)]

    def restrict_cases(self, cases: Floats, resistances: Floats) -> tuple[Floats, Floats]:
        """The whole probe's cases (C, P + L) and their R (C, L, L), for the subset alone."""
        profiles, impedances = split(cases, resistances.shape[-1])
        return np.hstack([profiles, impedances[:, list(self.subset)]]), self.restrict(resistances)


def as_listed(probe: Probe, subset: Subset) -> Design:
    """The paper's rule: the listed injections and voltages that use only the subset."""
    return Design(subset, probe.injections, probe.pairs, probe.driven, probe.listed).keeping(subset)


def redesigned(probe: Probe, subset: Subset) -> Design:
    """New injections, and neighbours as any measuring pairs; no more of either than are listed.

    An instrument that takes a list of channels keeps those that use only the subset.
    """
    if probe.listed:
        return as_listed(probe, subset)
    pairs = probe.pairs and evenly(list(pairwise(subset)), len(probe.pairs))
    return Design(subset, spread_pairs(subset, len(probe.injections)), pairs, probe.driven)
