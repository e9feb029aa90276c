"""The posterior of a frame under a table of linear pieces, as a sum of Gaussians.

In cell k, a frame v (V,) is

    v = U' pieces[k]' c + X' n + noise,    c = s (1, ε),

where the rows of U span the table, s > 0 is an unknown scale with a flat prior, ε is the standard
normal place within the cell, and the rows of X are nuisances with standard normal weights n.
Everything is linear, so n and c integrate out in closed form.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import blas, lapack
from scipy.special import ndtri

from .arrays import Floats, Ints

ROUNDS = (768, 1792)  # draws
DEFENCE = 0.1  # the share of each round that ignores the rounds before


@dataclass(frozen=True)
class Reduced:
    """What is left of a frame once the nuisances are integrated out.

    With a = (pieces' c, -1), χ² = a' gram a, and n is normal with mean -gain a and this `spread`.
    gram (R + 1, R + 1); gain (Q, R + 1); spread (Q,)
    """

    gram: Floats
    gain: Floats
    spread: Floats


def integrate_nuisances(basis: Floats, nuisances: Floats, frame: Floats) -> Reduced:
    """All three are divided by the noise's standard deviation: U (R, V), X (Q, V), v (V,)."""
    rows = np.vstack([basis, frame])
    covariance = np.linalg.inv(nuisances @ nuisances.T + np.eye(len(nuisances)))
    gain = covariance @ (nuisances @ rows.T)
    rest = rows - gain.T @ nuisances  # squared only now, since the nuisances can be huge
    return Reduced(rest @ rest.T + gain.T @ gain, gain, np.sqrt(np.diag(covariance)))


@dataclass(frozen=True)
class Mixture:
    """For each cell: c is normal with precision G G' and mean inv(G') y.

    factors (4, 4, K) G, lower triangular; projected (4, K) y; misfit (K,) the least χ², with the
    prior of ε; evidence (K,) the logarithm of the cell's likelihood, up to a constant.
    """

    factors: Floats
    projected: Floats
    misfit: Floats
    evidence: Floats

    def coefficients(self, cells: Ints, normals: Floats | float = 0.0) -> Floats:
        """c (S, 4) in these cells (S,), at standard normal offsets (4, S) from the mean."""
        g, c = self.factors[..., cells], self.projected[:, cells] + normals
        for i in reversed(range(len(c))):
            c[i] = (c[i] - (g[i + 1 :, i] * c[i + 1 :]).sum(axis=0)) / g[i, i]
        return np.asarray(c.T)


def fit_cells(pieces: Floats, gram: Floats, usual: float, leeway: float) -> Mixture:
    """Solve every cell's small least-squares problem at once; pieces is (K, 4, R).

    If the frame fixes s less closely than `leeway`, as with three electrodes, s gets a normal
    prior of that spread about the `usual` value.
    """
    count, size, rank = pieces.shape
    weighted = (pieces.reshape(-1, rank) @ gram[:-1]).reshape(count, size, rank + 1)
    g = np.ascontiguousarray((weighted[..., :-1] @ pieces.transpose(0, 2, 1)).transpose(1, 2, 0))
    y = weighted[..., -1].T.copy()
    pull = leeway**-2 if np.median(g[0, 0]) < leeway**-2 else 1e-300
    g[0, 0] += pull
    y[0] += pull * usual
    # sε has the spread of s, which is taken from the cell's centre alone.
    scale = np.maximum(y[0] / g[0, 0], 1 / np.sqrt(g[0, 0]))
    for i in range(size):  # Cholesky's method and the forward substitution, across all cells
        g[i, i] += (i > 0) / scale**2
        g[i:, i] -= (g[i:, :i] * g[i, :i]).sum(axis=1)
        g[i:, i] /= np.sqrt(np.maximum(g[i, i], 1e-300))
        y[i] = (y[i] - (g[i, :i] * y[:i]).sum(axis=0)) / g[i, i]
    misfit = gram[-1, -1] + pull * usual**2 - np.where(y[0] > 0, (y**2).sum(axis=0), 0)
    volume = np.log(np.einsum("iik->ik", g)).sum(axis=0) + (size - 1) * np.log(scale)
    return Mixture(g, y, misfit, -misfit / 2 - volume)


def importance_sample(
    mixture: Mixture, log_mass: Floats, log_prior: Callable[[Ints, Floats], Floats]
) -> tuple[Ints, Floats, Floats, Floats]:
    """Weighted draws from mixture × the cells' prior mass × a prior that is not Gaussian.

    log_mass (K,); log_prior maps cells (S,) and their c (S, 4) to (S,). Each round draws where the
    one before found weight: from the cells that did well, and about the mean offset within them.
    The draws are evenly spread and always the same, so a frame has one answer.

    Returns the last round's cells (S,), c (S, 4), and two sets of weights (S,) that sum to one:
    with `log_prior`, and without it.
    """
    share = _normalised(mixture.evidence + log_mass)
    proposal, shift = share, np.zeros((4, 1))
    for count in ROUNDS:
        cells = np.searchsorted(np.cumsum(proposal), (np.arange(count) + 0.5) / count)
        normals = _normals(count)
        c = mixture.coefficients(cells, normals + shift)
        correction = np.log(share[cells] / proposal[cells]) - (shift * normals).sum(axis=0)
        weights = _normalised(log_prior(cells, c) + correction)
        # The square root keeps one lucky draw from taking the whole next round.
        found = np.sqrt(np.bincount(cells, weights, len(share)) * proposal)
        proposal = (1 - DEFENCE) * found / found.sum() + DEFENCE * share
        shift = shift + 0.7 * (normals @ weights)[:, None]
    return cells, c, weights, _normalised(correction)


def _normalised(logarithms: Floats) -> Floats:
    values = np.exp(logarithms - logarithms.max())
    return np.asarray(values / values.sum())


@cache
def _normals(count: int) -> Floats:
    """(4, count): the normal quantiles of frac((j + 1/2) √p), for p = 2, 3, 5 and 7."""
    return np.asarray(ndtri(np.outer(np.sqrt([2, 3, 5, 7]), np.arange(count) + 0.5) % 1))


def studentised_residuals(rows: Floats, frame: Floats) -> tuple[float, Floats]:
    """χ² of v = X'n + noise, and each voltage's error (V,) as predicted from all the others.

    X (Q, V) and v (V,) are divided by the noise's standard deviation; the errors are standard
    normal if the model holds.
    """
    g, _ = lapack.dpotrf(rows @ rows.T + np.eye(len(rows)), lower=1)
    w = blas.dtrsm(1.0, g, rows, lower=1)
    residual = frame - (w @ frame) @ w
    unexplained = np.maximum(1 - (w**2).sum(axis=0), 1e-9)
    return float(frame @ residual), residual / np.sqrt(unexplained)
