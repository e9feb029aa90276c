"""The default estimator for one frame: hypotheses on the tank, weighed by their evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Named
from . import prior
from .belief import Belief, faint_contrast
from .components import Components
from .hypothesis import Hypothesis, departed, excess
from .sampling import Sample, joined, normalised
from .view import Observation, View

# Of the tanks that break their file, these shares have a mild departure from it, a second step
# besides, and a severe departure.
MILD, STEPPED, SEVERE = 0.55, 0.35, 0.1
BOTH = 0.8  # This share of them break the file's ranges of conductivity too.
# A sigmoid whose χ² is this many standard deviations high does not fit. Only then is a severe
# departure tried.
POOR = 2.5
FITS = 3  # That is linearised in the middle of the ranges, and then at each of its own best fits.
CANDIDATES = 200  # A mild departure is tried in up to this many of the likeliest cells.


@dataclass(frozen=True)
class FrameFit:
    """The hypotheses on one frame. Each is fitted only when it is asked for."""

    view: View
    seen: Observation

    @cached_property
    def sigmoid(self) -> Hypothesis:
        """The tank is as its probe file says."""
        return Hypothesis(self.view, self.view.components, self.seen)

    @cached_property
    def widest(self) -> Hypothesis:
        """The sigmoid if it fits, or if there is no doubt. Otherwise the severe departure."""
        view, sigmoid = self.view, self.sigmoid
        if not view.process.doubt or excess(sigmoid.misfit, sigmoid.freedom) < POOR:
            return sigmoid
        profile = {name: np.mean(ends, keepdims=True) for name, ends in view.ranges.items()}
        for _ in range(FITS):
            severe = departed(view, view.components, self.seen, profile, severe=True)
            profile = severe.best
        return severe

    def belief(self) -> Belief:
        """Each hypothesis has a share of the draws in proportion to its odds times its evidence."""
        view, doubt, widest = self.view, self.view.process.doubt, self.widest
        # An option is a hypothesis, its odds, and the share of its tanks that break the ranges.
        # The odds of MILD and STEPPED are in the masses of the components.
        options = [(self.sigmoid, max(1 - doubt, 1e-9), 0.0)]
        if doubt:
            components = self._with_steps(widest.likeliest(CANDIDATES), widest.best)
            mild = departed(view, components, self.seen, widest.best, severe=False)
            options.append((mild, doubt, BOTH))
        if widest is not self.sigmoid:
            options.append((widest, doubt * SEVERE, BOTH))
        samples, logarithms = list[Sample](), list[float]()
        for hypothesis, odds, broken in options:
            rival = max(logarithms, default=-np.inf) - np.log(odds)
            samples.append(hypothesis.sample(broken, rival))
            logarithms.append(samples[-1].log_evidence + np.log(odds))
        shares, evidence = normalised(np.array(logarithms))
        whole, faint = joined(samples, shares, evidence), faint_contrast(view.ranges)
        return Belief(whole.weights, whole.draws, evidence, float(1 - shares[0]), faint)

    def _with_steps(self, plain: Components, profile: Named) -> Components:
        """Each component as it is, and with a second step at each place above its interface."""
        view, departures, centres = self.view, self.view.departures, self.view.table.cells.centres
        depths, steps = departures.steps()
        contrast, depth = centres[plain.cells][:, [prior.CONTRAST_AXIS, prior.DEPTH_AXIS]].T
        # The first place is no step. The others lie above the interface, if the file declares none.
        possible = (contrast != 0) & ("upper_height" not in view.ranges)
        above = possible[:, None] & (depths < depth[:, None])
        rows, places = np.nonzero(above | np.isnan(depths))
        odds = np.where(places > 0, STEPPED / np.maximum(above.sum(axis=1), 1)[rows], MILD)
        # R is nearly linear in the resistivity at each depth, so the same kernels serve all cells.
        resistivity, kernels = view.linearised(profile)
        changes = steps[places] * (view.resistivities[plain.cells[rows]] / resistivity)[:, None]
        return plain.take(rows).stepped(
            np.log(odds),
            depths[places],
            np.sign(contrast[rows]),
            changes @ kernels[: len(resistivity)],
            steps[places] @ view.at_electrodes,
        )
