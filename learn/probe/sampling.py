"""Adaptive importance sampling from a sum of Gaussians."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Ints
from .posterior import Mixture

ROUNDS = (1024, 1024, 2048, 4096, 8192)  # draws
ENOUGH = 100  # effective draws, 1 / Σ weight², summed over the rounds
DEFENCE = 0.1  # the share of each round's cells that ignores the rounds before


def importance_sample(
    mixture: Mixture, log_mass: Floats, log_density: Callable[[Ints, Floats], Floats]
) -> tuple[Ints, Floats, Floats]:
    """Weighted draws from the cells' prior `log_mass` (K,) times a density within each.

    log_density maps cells (S,) and their c (S, 4) to (S,); the mixture approximates it. Each
    round draws where the one before found weight: from the cells that did well, and about the
    mean offset within them. The draws are evenly spread and fixed, so a frame has one answer.

    Returns cells (S,), c (S, 4), and weights (S,) that sum to one: all the draws, in the order
    in which log_density saw them.
    """
    share = _normalised(mixture.evidence + log_mass)
    proposal, shift = share, np.zeros((4, 1))
    rounds, effective = [], 0.0
    for index, count in enumerate(ROUNDS):
        cells = np.searchsorted(np.cumsum(proposal), (np.arange(count) + 0.5) / count)
        normals = _normals(index)
        c = mixture.coefficients(cells, normals + shift)
        drawn = np.log(proposal[cells]) + mixture.log_determinant(cells) - (normals**2).sum(0) / 2
        weights = _normalised(log_density(cells, c) + log_mass[cells] - drawn)
        worth = 1 / float(weights @ weights)
        rounds.append((cells, c, worth * weights))
        if (effective := effective + worth) > ENOUGH:
            break
        while weights @ weights > 1 / 30:  # so that no lucky draw takes the whole next round
            weights = np.sqrt(weights + 1e-300) / np.sqrt(weights + 1e-300).sum()
        found = np.sqrt(np.bincount(cells, weights, len(share)) * proposal)
        proposal = (1 - DEFENCE) * found / found.sum() + DEFENCE * share
        shift = shift + 0.8 * (normals @ weights)[:, None]
    cells, c, weights = (np.concatenate(parts) for parts in zip(*rounds, strict=True))
    return cells, c, weights / effective


def _normalised(logarithms: Floats) -> Floats:
    values = np.exp(logarithms - logarithms.max())
    return np.asarray(values / values.sum())


@cache
def _normals(index: int) -> Floats:
    """(4, draws): normal quantiles of frac(j √p), p = 2, 3, 5, 7; j runs on through the rounds."""
    j = 1 + sum(ROUNDS[:index]) + np.arange(ROUNDS[index])
    return np.asarray(ndtri(np.outer(np.sqrt([2, 3, 5, 7]), j) % 1))
