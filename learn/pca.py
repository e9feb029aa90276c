"""Principal component analysis. Samples are rows."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats


@dataclass(frozen=True)
class Projection:
    """f = (x - centre) @ matrix, with centre (K,) and matrix (K, F)."""

    centre: Floats
    matrix: Floats

    def apply(self, x: Floats) -> Floats:
        return (x - self.centre) @ self.matrix


def fit_pca(x: Floats, components: int) -> Projection:
    """The leading principal components of x (N, K), each scaled to unit variance.

    They are the eigenvectors of the covariance, by falling eigenvalue, signed so that their
    largest entry is positive. There are fewer if x varies in fewer directions.
    """
    centred = x - x.mean(axis=0)
    variances, vectors = np.linalg.eigh(centred.T @ centred / len(x))
    # A variance that is lost beside the largest, or beside the size of x itself, is round-off.
    round_off = max(1e-12 * variances[-1], 1e-26 * np.mean(x**2))
    varying = np.flatnonzero(variances > round_off)[::-1][:components]
    vectors = vectors[:, varying]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(varying))])
    return Projection(x.mean(axis=0), vectors * signs / np.sqrt(variances[varying]))
