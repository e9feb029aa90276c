"""The posterior of a frame under a table of linear pieces, as a sum of Gaussians.

In cell k, a frame v (V,) is

    v = U' pieces[k]' c + X' n + noise,    c = s (1, ε),

where the rows of U span the table, s > 0 is an unknown scale with a flat prior, ε is the standard
normal place within the cell, and the rows of X are nuisances with standard normal weights n.
Everything is linear, so n and c integrate out in closed form.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ..arrays import Bools, Floats, Ints

WILD = 3.5  # A stand-in for the prior that is more standard deviations off than this is dropped.


@dataclass(frozen=True)
class Marginal:
    """What is left of a frame once the nuisances are integrated out.

    With a = (pieces' c, -1), χ² = a' gram a, and n is normal with mean -gain a and this covariance.
    The likelihood is exp(log_volume - χ² / 2).

    gram (R + 1, R + 1); gain (Q, R + 1); covariance (Q, Q)
    """

    gram: Floats
    gain: Floats
    covariance: Floats
    log_volume: float


def integrate_nuisances(basis: Floats, nuisances: Floats, frame: Floats) -> Marginal:
    """All three are divided by the noise's standard deviation: U (R, V), X (Q, V), v (V,)."""
    rows = np.vstack([basis, frame])
    root = _inverse_root(nuisances @ nuisances.T + np.eye(len(nuisances)))
    covariance = root.T @ root
    gain = root.T @ (root @ (nuisances @ rows.T))
    rest = rows - gain.T @ nuisances  # It is squared only now, since the nuisances can be huge.
    return Marginal(rest @ rest.T + gain.T @ gain, gain, covariance, np.log(np.diag(root)).sum())


def _inverse_root(matrix: Floats) -> Floats:
    """inv(G), for the lower triangular G with G G' = matrix."""
    return np.asarray(lapack.dtrtri(np.linalg.cholesky(matrix), lower=1)[0])


@dataclass(frozen=True)
class Quadratic:
    """χ²(c) = c' matrix c - 2 c' vector + constant in each cell: (P, P, K), (P, K), a number."""

    matrix: Floats
    vector: Floats
    constant: float

    def __call__(self, cells: Ints, c: Floats) -> Floats:
        """(S,) at c (S, P) in these cells (S,)."""
        slope = (self.matrix[..., cells] * c.T).sum(axis=1) - 2 * self.vector[:, cells]
        return np.asarray((slope * c.T).sum(axis=0) + self.constant)

    def within(self, cells: Ints) -> Quadratic:
        return Quadratic(self.matrix[..., cells], self.vector[:, cells], self.constant)

    def plus(self, rows: Floats, targets: Floats) -> Quadratic:
        """With |c rows - targets|² added, for rows (K, P, M) and targets (M,)."""
        matrix = self.matrix + _products(rows, rows)
        return Quadratic(
            matrix, self.vector + (rows @ targets).T, self.constant + float(targets @ targets)
        )


def _products(a: Floats, b: Floats) -> Floats:
    """a[k] b[k]' (P, P, K), for a and b (K, P, M)."""
    return np.ascontiguousarray((a @ b.mT).transpose(1, 2, 0))


def chi_square(pieces: Floats, gram: Floats) -> Quadratic:
    """The frame's χ² in every cell; pieces is (K, P, R)."""
    weighted = (pieces.reshape(-1, pieces.shape[2]) @ gram[:-1]).reshape(*pieces.shape[:2], -1)
    return Quadratic(
        _products(weighted[..., :-1], pieces), weighted[..., -1].T.copy(), gram[-1, -1]
    )


@dataclass(frozen=True)
class Mixture:
    """For each cell: c is normal with precision G G' and mean inv(G') y.

    factors (P, P, K) G, lower triangular; projected (P, K) y; misfit (K,) the least χ², with the
    prior of ε; evidence (K,) the logarithm of the cell's likelihood, up to a constant.
    """

    factors: Floats
    projected: Floats
    misfit: Floats
    evidence: Floats

    def coefficients(self, cells: Ints, normals: Floats | float = 0.0) -> Floats:
        """c (S, P) in these cells (S,), at standard normal offsets (P, S) from the mean."""
        g, c = self.factors[..., cells], self.projected[:, cells] + normals
        for i in reversed(range(len(c))):
            c[i] = (c[i] - (g[i + 1 :, i] * c[i + 1 :]).sum(axis=0)) / g[i, i]
        return np.asarray(c.T)

    def log_determinant(self, cells: Ints) -> Floats:
        """ln det G (S,)."""
        return np.asarray(np.log(np.einsum("iik->ik", self.factors)[:, cells]).sum(axis=0))


def fit_cells(chi: Quadratic) -> Mixture:
    """Minimise χ² + |ε|² in every cell at once."""
    g, y = chi.matrix.copy(), chi.vector.copy()
    g[0, 0] += 1e-100
    # sε has the spread of s, which is taken from the cell's centre alone.
    scale = np.maximum(y[0] / g[0, 0], 1 / np.sqrt(g[0, 0]))
    for i in range(len(y)):  # Cholesky's method and the forward substitution, across all cells
        g[i, i] += (i > 0) / scale**2
        g[i:, i] -= (g[i:, :i] * g[i, :i]).sum(axis=1)
        g[i, i] = np.sqrt(np.maximum(g[i, i], (i > 0) / scale**2))
        g[i + 1 :, i] /= g[i, i]
        y[i] = (y[i] - (g[i, :i] * y[:i]).sum(axis=0)) / g[i, i]
    misfit = chi.constant - np.where(y[0] > 0, (y**2).sum(axis=0), 0)
    volume = np.log(np.einsum("iik->ik", g)).sum(axis=0) + (len(y) - 1) * np.log(scale)
    return Mixture(g, y, misfit, -misfit / 2 - volume)


def guided_fit(
    chi: Quadratic, misfit: float, rows: Floats, targets: Floats, covariance: Floats
) -> tuple[Mixture, Bools]:
    """The mixture with further normal errors c rows - targets, and which of those (M,) it kept.

    rows (K, P, M); targets (M,); covariance (M, M). They stand in for a prior that is not Gaussian,
    and a wild one is dropped. `misfit` is the least χ² without them: one huge target can drag the
    fit along, and so hide its own error.
    """
    kept = np.ones(len(targets), bool)
    while kept.any():
        root = _inverse_root(covariance[np.ix_(kept, kept)])
        mixture = fit_cells(chi.plus(rows[..., kept] @ root.T, root @ targets[kept]))
        best = np.array([mixture.evidence.argmax()])
        errors = (mixture.coefficients(best)[0] @ rows[best[0]] - targets)[kept]
        errors = np.abs(errors @ root.T @ root) / np.linalg.norm(root, axis=0)
        # M sound targets raise χ² by about M. Twice that, and two wild ones more, is no chance.
        dragged = mixture.misfit[best[0]] - misfit > 2 * WILD**2 + 2 * kept.sum()
        if errors.max() < WILD and not dragged:
            return mixture, kept
        sizes = (targets / np.sqrt(np.diag(covariance)))[kept]
        kept[np.flatnonzero(kept)[(sizes if dragged else errors).argmax()]] = False
    return fit_cells(chi), kept


def log_place_density(c: Floats) -> Floats:
    """ln of the prior of ε, as a density (S,) in c = s (1, ε) (S, P), without its powers of 2π."""
    scale = np.maximum(c[:, 0], 1e-30)
    return np.asarray(
        -(c[:, 1:] ** 2).sum(axis=1) / (2 * scale**2) - (c.shape[1] - 1) * np.log(scale)
    )


def studentised_residuals(rows: Floats, frame: Floats) -> tuple[float, Floats]:
    """χ² of v = X'n + noise, and each voltage's error (V,) as predicted from all the others.

    X (Q, V) and v (V,) are divided by the noise's standard deviation; the errors are standard
    normal if the model holds.
    """
    w = _inverse_root(rows @ rows.T + np.eye(len(rows))) @ rows
    residual = frame - (w @ frame) @ w
    unexplained = np.maximum(1 - (w**2).sum(axis=0), 1e-9)
    return float(frame @ residual), residual / np.sqrt(unexplained)
