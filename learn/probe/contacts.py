"""Each electrode's own resistance: the part of R that depends on its contact impedance.

A contact impedance changes little but its own diagonal entry of R. By R(cσ, z / c) = R / c, that
entry is g(σ z) / σ, where σ is the conductivity at the electrode and g is one rising curve for
each electrode. So R = R_transfer(profile) + diag(g(σ z) / σ), nearly.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats

FAR = 1e6  # The curves go on as straight lines to σz = ±FAR m, so that any frame can be inverted.


@dataclass(frozen=True)
class Contacts:
    """`curves` (L, K) 1/m holds g at σz = `lengths` (K,) m. σ is the mean over `spans` (L, 2) m."""

    spans: Floats
    areas: Floats
    lengths: Floats
    curves: Floats

    def subset(self, kept: list[int]) -> Contacts:
        return Contacts(self.spans[kept], self.areas[kept], self.lengths, self.curves[kept])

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


def fit_contacts(spans: Floats, areas: Floats, lengths: Floats, uniform: Floats) -> Contacts:
    """The curves from σR (K, L, L) 1/m in uniform liquid, with σz = `lengths` (K,) m, rising.

    g(x) - x / area never falls, since a larger z evens out the current. That is enforced, so that
    round-off cannot spoil the inverse, and beyond the lengths it is taken as constant.
    """
    centre = np.eye(len(areas)) - 1 / len(areas)  # Grounding one electrode makes R invertible.
    to_all_others = 1 / np.diag(centre[:, :-1] @ np.linalg.inv(uniform[0, :-1, :-1]) @ centre[:-1])
    rest = to_all_others + diagonal_part(uniform - uniform[0]) - lengths[:, None] / areas
    rest = np.pad(np.maximum.accumulate(rest), [(1, 1), (0, 0)], "edge")
    lengths = np.concatenate([[-FAR], lengths, [FAR]])
    return Contacts(spans, areas, lengths, (rest + lengths[:, None] / areas).T)
