"""Each electrode's own resistance: the part of R that depends on its contact impedance.

A contact impedance changes little but its own diagonal entry of R. By R(cσ, z / c) = R / c, that
entry is g(σ z) / σ, where σ is the conductivity at the electrode and g is one rising curve for
each electrode. So R = R_transfer(profile) + diag(g(σ z) / σ), nearly.
"""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats
from .cem import zero_sum_inverse
from .converged import Shape
from .mesh import electrode_areas
from .profile import slab_means

FAR = 1e6  # m; the curves continue as straight lines to this σz, and to its negative


@dataclass(frozen=True)
class Contacts:
    """`curves` (L, K) 1/m holds g at σz = `lengths` (K,) m. σ is the mean over `spans` (L, 2) m."""

    spans: Floats
    areas: Floats
    lengths: Floats
    curves: Floats

    def subset(self, kept: list[int]) -> "Contacts":
        return Contacts(self.spans[kept], self.areas[kept], self.lengths, self.curves[kept])

    def conductivities(self, profiles: Floats, steepness: float) -> Floats:
        """σ (C, L) S/m at each electrode, for profiles (C, 4)."""
        return slab_means(profiles[:, None], steepness, self.spans)[..., 0]

    def own_resistances(self, local: Floats, impedances: Floats | float) -> Floats:
        """g(σ z) / σ (C, L) ohm, for σ (C, L) S/m and z (C, L) ohm m²."""
        pairs = zip((local * impedances).T, self.curves, strict=True)
        return np.column_stack([np.interp(x, self.lengths, g) for x, g in pairs]) / local

    def impedances(self, local: Floats, own: Floats) -> Floats:
        """The inverse of `own_resistances`; negative where no z gives so small a resistance."""
        pairs = zip((local * own).T, self.curves, strict=True)
        return np.column_stack([np.interp(y, g, self.lengths) for y, g in pairs]) / local


def diagonal_part(resistances: Floats) -> Floats:
    """The d (..., L) for which diag(d), less its means, is nearest to R (..., L, L)."""
    centre = np.eye(resistances.shape[-1]) - 1 / resistances.shape[-1]
    return np.asarray(np.einsum("...ii->...i", resistances) @ np.linalg.pinv(centre**2))


def remove_diagonal(resistances: Floats, own: Floats) -> Floats:
    """R (C, L, L) less diag(own) for own (C, L), with zero row and column means again."""
    centre = np.eye(own.shape[1]) - 1 / own.shape[1]
    return np.asarray(resistances - (centre * own[:, None]) @ centre)


def fit_contacts(shape: Shape, lengths: Floats, uniform: Floats) -> Contacts:
    """The curves from σR (K, L, L) 1/m in uniform liquid, with σz = `lengths` (K,) m, rising.

    g(x) - x / area never falls, since a larger z evens out the current. That is enforced, so that
    round-off cannot spoil the inverse, and beyond the lengths it is taken as constant.
    """
    mesh = shape.mesh(2, lambda _: shape.depth)
    area = electrode_areas(mesh)
    to_all_others = 1 / np.diag(zero_sum_inverse(uniform[0]))
    rest = to_all_others + diagonal_part(uniform - uniform[0]) - lengths[:, None] / area
    rest = np.pad(np.maximum.accumulate(rest), [(1, 1), (0, 0)], "edge")
    lengths = np.concatenate([[-FAR], lengths, [FAR]])
    spans = shape.depths[:, None] + np.array([-0.75, 0.75]) * shape.electrode_length
    return Contacts(spans, area, lengths, (rest + lengths[:, None] / area).T)
