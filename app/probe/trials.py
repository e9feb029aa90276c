"""The depth error that a design really reaches: its estimator, tried on fresh cases."""

from dataclasses import dataclass

import numpy as np

from ...fem.arrays import Floats
from ..runtime.workers import Workers
from .bayes import Bayes
from .description import Probe
from .designs import Design
from .estimation import DEPTH, by_posterior
from .networks import Recipe, train_networks
from .scoring import depth_rmse
from .table import ProfileTable, frame_size
from .training import THRESHOLDS, measured_parts


@dataclass(frozen=True)
class Trial:
    """The posterior, if there is a `table`; else networks that `recipe` trains on the cases.

    cases (N, 4 + L) and resistances (N, L, L) ohm are the whole probe's.
    """

    probe: Probe
    recipe: Recipe
    table: ProfileTable | None
    cases: Floats
    resistances: Floats
    seed: int

    def __call__(self, design: Design) -> float:
        if not len(design.channels):  # nothing is measured, so the estimate is the middle
            return depth_rmse(self.probe, np.full(len(self.cases), np.nan), self.cases[:, 2])
        probe, resistances = design.probe(self.probe), design.restrict(self.resistances)
        rng = np.random.default_rng([self.seed, 1])
        if self.table:
            whole, part = self.probe.voltages(self.resistances), probe.voltages(resistances)
            ratio = float(np.median(frame_size(whole) / frame_size(part)))
            bayes = Bayes(probe, self.table.restricted(design, ratio))
            # Training would lower the threshold, but only as far as costs no scored frame.
            values = by_posterior(bayes, THRESHOLDS[1], probe.measure(resistances, rng)).values
            return depth_rmse(probe, values[:, DEPTH], self.cases[:, 2])
        labels = self.cases[:, :4].copy()
        if not self.recipe.paper:  # the default's depth has networks of its own
            labels[:, [0, 1, 3]] = np.nan
        training, validation, test = measured_parts(probe, self.recipe, labels, resistances, rng)
        networks = train_networks(
            probe, self.recipe, training, validation, self.seed, Workers(quiet=True)
        )
        estimates = networks.predict(test.frames, 0)[:, 2].clip(0, probe.document["tank"]["depth"])
        return depth_rmse(probe, estimates, test.cases[:, 2])
