"""Derivatives of the resistance matrix, by the adjoint method.

The system is symmetric, so the adjoint fields are the solved fields X themselves, R = X'AX, and
dR = -X' dA X. With A = Σ g (e_i - e_j)(e_i - e_j)' that is a sum over the network's edges.
"""

import numpy as np

from .arrays import Floats, Ints
from .cem import ResistorNetwork, Solution
from .profile import Slabs, slab_mean_derivatives


def _drops(network: ResistorNetwork, solution: Solution) -> Floats:
    """The drop in potential (M, L) along each edge, for each field."""
    return np.asarray(solution.fields[network.edges[0]] - solution.fields[network.edges[1]])


def _response(drops: Floats, changes: Floats) -> Floats:
    """dR (P, L, L) for P changes (M, P) of the edges' conductances."""
    return np.array([-(drops.T * change) @ drops for change in changes.T])


def by_conductivity(network: ResistorNetwork, solution: Solution, channels: Ints) -> Floats:
    """d(transfer) / dσ_e = -∫_e ∇u . ∇v, (V, E) ohm / (S/m), for channels (V, 4).

    u is the field of 1 A from A to B, and v that of 1 A from M to N.
    """
    drops = _drops(network, solution).T.copy()
    products = ((drops[a] - drops[b]) * (drops[m] - drops[n]) for a, b, m, n in channels)
    return np.array([-product @ network.bulk for product in products])


def by_impedance(network: ResistorNetwork, solution: Solution, impedance: Floats) -> Floats:
    """dR / dz_l = (1 / z_l²) ∫_l (U_l - u)(V_l - v), (L, L, L) 1/m²; l is the first index."""
    touching = np.flatnonzero(np.diff(network.contact.indptr))
    changes = -network.contact[touching].toarray() / impedance**2
    return _response(_drops(network, solution)[touching], changes)


def by_profile(
    network: ResistorNetwork, solution: Solution, slabs: Slabs, profile: Floats, steepness: float
) -> Floats:
    """dR / d(σ0, σ1, D, T), (4, L, L), at the profile (4,) that `solution` solves."""
    by_element = slabs.shares @ slab_mean_derivatives(profile, steepness, slabs.edges).T
    return _response(_drops(network, solution), network.bulk @ by_element)
