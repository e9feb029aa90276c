"""Principal component analysis. Samples are rows."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from .arrays import Floats

MANY_COLUMNS = 2000  # From here on, finding all the eigenvectors would take hundreds of megabytes.


@dataclass(frozen=True)
class Projection:
    """f = (x - centre) @ matrix, with centre (K,) and matrix (K, F)."""

    centre: Floats
    matrix: Floats

    def apply(self, x: Floats) -> Floats:
        return np.asarray((x - self.centre) @ self.matrix)


def leading_eigenvectors(gram: Floats, count: int) -> tuple[Floats, Floats]:
    """Up to `count` falling eigenvalues of a symmetric (K, K), and their vectors (K, count).

    The matrix may be overwritten.
    """
    size = len(gram)
    if size < MANY_COLUMNS:
        values, vectors = np.linalg.eigh(gram)
    else:
        wanted = max(size - count, 0), size - 1
        values, vectors = linalg.eigh(gram.T, overwrite_a=True, subset_by_index=wanted)
    leading = np.arange(len(values))[::-1][:count]
    return values[leading], vectors[:, leading]


def fit_pca(x: Floats, components: int) -> Projection:
    """The leading principal components of x (N, K), each scaled to unit variance.

    They are the eigenvectors of the covariance, by falling eigenvalue, signed so that their
    largest entry is positive. There are fewer if x varies in fewer directions.
    """
    centred = x - x.mean(axis=0)
    variances, vectors = leading_eigenvectors(centred.T @ centred / len(x), components)
    del centred  # It is as large as x.
    # A variance that is lost beside the largest, or beside the size of x itself, is round-off.
    varying = variances > max(1e-12 * variances[0], 1e-26 * np.mean(x**2))
    vectors = vectors[:, varying]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
    return Projection(x.mean(axis=0), vectors * signs / np.sqrt(variances[varying]))
