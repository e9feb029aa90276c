"""Adaptive importance sampling from a sum of Gaussians."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import ndtri

from ..arrays import Floats, Ints, Named
from .posterior import Mixture

ROUNDS = (256, 384, 768, 1536)  # Most frames need only the first of these numbers of draws.
ENOUGH = 100  # With this many effective draws, 1 / Σ weight², sampling adds 1 % to the variance.
DEFENCE = 0.1  # This share of each round's cells ignores the rounds before, which may have erred.
TEMPERED = 30  # The next round follows at least this many draws, so that no lucky one takes it all.
FOLLOW = 0.8  # A round's centre moves this share of the way to the last one's mean, which is noisy.
PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31)  # They serve ten entries of c, and the spare.

# For cells (S,), their c (S, P) and one spare standard normal each (S,): the logarithm of the
# density (S,), and whatever else is to be kept of the draws.
Density = Callable[[Ints, Floats, Floats], tuple[Floats, Named]]


@dataclass(frozen=True)
class Sample:
    """`weights` (S,) sum to one. The density's integral is (2π)^(P / 2) exp(log_evidence)."""

    weights: Floats
    draws: Named
    log_evidence: float


def importance_sample(
    mixture: Mixture, log_mass: Floats, density: Density, rival: float = -np.inf
) -> Sample:
    """Weighted draws from the cells' prior `log_mass` (K,) times a density within each.

    The mixture approximates that density. Each round draws where the one before found weight: from
    the cells that did well, and about the mean offset within them. The draws are evenly spread and
    fixed, so a frame has one answer. Beside a `rival` of greater log evidence, fewer are enough.
    """
    share = normalised(mixture.evidence + log_mass)[0]
    proposal, shift = share, np.zeros((len(mixture.projected), 1))
    rounds, worths = [], []
    for index, count in enumerate(ROUNDS):
        cells = evenly_drawn(proposal, count)
        normals, spare = _normals(index)[: len(shift)], _normals(index)[-1]
        c = mixture.coefficients(cells, normals + shift)
        drawn = np.log(proposal[cells]) + mixture.log_determinant(cells) - (normals**2).sum(0) / 2
        log_density, draws = density(cells, c, spare)
        weights, total = normalised(log_density + log_mass[cells] - drawn)
        rounds.append(Sample(weights, draws, total - np.log(count)))
        worths.append(1 / float(weights @ weights))
        if sum(worths) > ENOUGH * np.exp(min(rounds[-1].log_evidence - rival, 0)):
            break
        while weights @ weights > 1 / TEMPERED:
            weights = np.sqrt(weights + 1e-300) / np.sqrt(weights + 1e-300).sum()
        # A cell's next share is the geometric mean of the weight that it won and its last share.
        found = np.sqrt(np.bincount(cells, weights, len(share)) * proposal)
        proposal = (1 - DEFENCE) * found / found.sum() + DEFENCE * share
        shift = shift + FOLLOW * (normals @ weights)[:, None]
    shares = np.array(worths) / sum(worths)
    evidence = normalised(np.log(shares) + [part.log_evidence for part in rounds])[1]
    return joined(rounds, shares, evidence)


def evenly_drawn(shares: Floats, count: int) -> Ints:
    """So many indices, at even steps through the running sum of shares (K,) that sum to one."""
    return np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)


def joined(parts: list[Sample], shares: Floats, log_evidence: float) -> Sample:
    """One sample, in which each part has its share of the weight."""
    weights = np.concatenate([s * part.weights for s, part in zip(shares, parts, strict=True)])
    draws = {name: np.concatenate([part.draws[name] for part in parts]) for name in parts[0].draws}
    return Sample(weights, draws, log_evidence)


def normalised(logarithms: Floats) -> tuple[Floats, float]:
    """exp(logarithms) over their sum, and the logarithm of that sum."""
    values = np.exp(logarithms - logarithms.max())
    return values / values.sum(), float(logarithms.max() + np.log(values.sum()))


@cache
def _normals(index: int) -> Floats:
    """(11, draws): normal quantiles of frac(j √p), for each prime; j runs on through the rounds."""
    j = 1 + sum(ROUNDS[:index]) + np.arange(ROUNDS[index])
    return np.asarray(ndtri(np.outer(np.sqrt(PRIMES), j) % 1))
