"""The prior of the contact impedances, as a factor on a draw of the profile.

Given the profile, the frame leaves z / area normal about some mean, with a covariance that is the
same for all profiles. The log-uniform prior is first replaced by a Gaussian stand-in, under which
the factor is a normal density. Then each electrode in turn gets its true prior back, while the
stand-ins still serve for all the others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Floats, Named
from .prior import contact_density, contact_moments

BLUR = 2.0  # An error is taken as even within this many standard deviations either way.


@dataclass(frozen=True)
class ImpedanceFactor:
    """`covariance` (L, L) and the stand-ins' `variances` (L,) are of z / area, in ohm²."""

    ranges: Named
    areas: Floats
    covariance: Floats
    variances: Floats

    @cached_property
    def precision(self) -> Floats:
        return np.asarray(np.linalg.inv(self.covariance + np.diag(self.variances)), float)

    @cached_property
    def blur(self) -> Floats:
        """How far each z (L,) ohm m² may be from its estimate, when its own prior is left out."""
        alone = 1 / np.diag(self.precision)
        return np.asarray(
            BLUR * self.areas * np.sqrt(np.maximum(alone - self.variances, 1e-12 * alone))
        )

    def __call__(self, impedances: Floats) -> tuple[Floats, Floats, Floats]:
        """The logarithm (S,) of the factor, where the frame's means are these z (S, L) ohm m².

        Also returns those estimates of z (S, L), and the pulls (S, L) 1/ohm of the stand-ins.
        """
        mean, alone = contact_moments(self.ranges)[0], 1 / np.diag(self.precision)
        errors = (impedances - mean) / self.areas
        pulls = errors @ self.precision
        z = mean + pulls * alone * self.areas
        joint = (np.linalg.slogdet(self.precision)[1] - (pulls * errors).sum(axis=1)) / 2
        each = (
            np.log(contact_density(z, self.blur, self.ranges))
            + (pulls**2 * alone + np.log(alone)) / 2
        )
        return joint + each.sum(axis=1), z, pulls
