"""The default estimator for one frame: hypotheses on the tank, weighed by their evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Named
from . import prior
from .belief import Belief
from .components import Components
from .hypothesis import Hypothesis, departed, excess
from .sampling import Sample, joined, normalised
from .view import Observation, View

# Of the tanks that break their file, these shares have a sigmoid profile all the same, a mild
# departure from one, a second step besides, and a severe departure.
SIGMOID, MILD, STEPPED, SEVERE = 0.25, 0.35, 0.3, 0.1
BOTH = 0.5  # This share of the last three break the file's conductivities too.
# A sigmoid whose χ² is this many standard deviations high is no place to linearise. The severe
# departure then finds its own, in so many fits that start from the middle of the ranges.
POOR, REFITS = 5.0, 2
CANDIDATES = 160  # A mild departure is tried in this many cells, the best under a severe one.


@dataclass(frozen=True)
class FrameFit:
    view: View
    seen: Observation

    @cached_property
    def sigmoid(self) -> Hypothesis:
        """The profile is one of the probe file's family, and the tank is as the file says."""
        return Hypothesis(self.view, self.view.components, self.seen, self.view.no_ripples)

    @cached_property
    def _severe(self) -> tuple[Hypothesis, Named]:
        """The severe departure, and the profile at which departures are linearised."""
        view, sigmoid = self.view, self.sigmoid

        def severe(profile: Named) -> Hypothesis:
            return departed(view, view.components, self.seen, profile, view.departures.severe)

        if excess(sigmoid.misfit, sigmoid.freedom) < POOR:
            return severe(sigmoid.best), sigmoid.best
        profile = {name: np.mean(ends, keepdims=True) for name, ends in view.ranges.items()}
        for _ in range(REFITS):
            profile = severe(profile).best
        return severe(profile), profile

    @property
    def widest(self) -> Hypothesis:
        return self._severe[0] if self.view.process.doubt else self.sigmoid

    def belief(self) -> Belief:
        """Each hypothesis has a share of the draws in proportion to its odds times its evidence."""
        view, doubt = self.view, self.view.process.doubt
        unchanged = 1 - doubt + doubt * SIGMOID
        options = [(self.sigmoid, unchanged, doubt * SIGMOID / unchanged)]
        if doubt:
            severe, profile = self._severe
            components = self._with_steps(severe.likeliest(CANDIDATES), profile)
            mild = departed(view, components, self.seen, profile, view.departures.mild)
            options += [(mild, doubt, BOTH), (severe, doubt * SEVERE, BOTH)]
        samples, logarithms = list[Sample](), list[float]()
        for hypothesis, odds, broken in options:
            samples.append(
                hypothesis.sample(broken, max(logarithms, default=-np.inf) - np.log(odds))
            )
            logarithms.append(samples[-1].log_evidence + np.log(odds))
        shares, evidence = normalised(np.array(logarithms))
        whole = joined(samples, shares, evidence)
        return Belief(whole.weights, whole.draws, evidence, float(1 - shares[0]))

    def _with_steps(self, plain: Components, profile: Named) -> Components:
        """Each component as it is, and with a second step at each place above its interface."""
        view, departures, centres = self.view, self.view.departures, self.view.table.cells.centres
        depths, steps = departures.steps()
        contrast, depth = centres[plain.cells][:, [prior.CONTRAST_AXIS, prior.DEPTH_AXIS]].T
        # The first place is no step. The others lie above the interface, if the file declares none.
        above = (
            (depths < depth[:, None])
            & (contrast[:, None] != 0)
            & ("upper_height" not in view.ranges)
        )
        rows, places = np.nonzero(above | np.isnan(depths))
        odds = np.where(places > 0, STEPPED / np.maximum(above.sum(axis=1), 1)[rows], MILD)
        # R is nearly linear in the resistivity at each depth, so one set of kernels serves all cells.
        resistivity, kernels = view.linearised(profile)
        changes = steps[places] * (view.resistivities[plain.cells[rows]] / resistivity)[:, None]
        return plain.take(rows).stepped(
            np.log(odds),
            depths[places],
            np.sign(contrast[rows]),
            changes @ kernels[: len(resistivity)],
            steps[places] @ view.at_electrodes[: len(resistivity)],
        )
