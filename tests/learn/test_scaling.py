"""Standard scores, and principal components against the singular value decomposition."""

import numpy as np
import pytest
from scipy.stats import zscore

from bedlevel.learn.pca import fit_pca
from bedlevel.learn.scaling import fit_scaler


def samples(rank, columns):
    rng = np.random.default_rng(0)
    return rng.normal(size=(200, rank)) @ rng.normal(size=(rank, columns)) + np.arange(columns)


def test_scaler_gives_standard_scores_and_inverts_them():
    x = samples(3, 3) * [1e-6, 1, 1e6]
    scaler = fit_scaler(x)
    np.testing.assert_allclose(scaler.apply(x), zscore(x), atol=1e-12)
    np.testing.assert_allclose(scaler.invert(zscore(x)), x, rtol=1e-10)


def test_a_constant_column_is_not_magnified():
    scaler = fit_scaler(np.full((30, 1), 0.1))  # whose computed deviation is round-off, not zero
    assert scaler.apply(np.array([[0.6]])) == pytest.approx(0.5)


@pytest.mark.parametrize("many", [1, 100])
@pytest.mark.parametrize(("rank", "asked", "kept"), [(8, 3, 3), (8, 32, 8), (4, 6, 4)])
def test_components_are_the_left_singular_vectors(monkeypatch, many, rank, asked, kept):
    monkeypatch.setattr("bedlevel.learn.pca.MANY_COLUMNS", many)
    x = samples(rank, 8)
    left, _, right = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    signs = [np.sign(max(row, key=abs)) for row in right]
    expected = (np.sqrt(len(x)) * left * signs)[:, :kept]
    np.testing.assert_allclose(fit_pca(x, asked).apply(x), expected, atol=1e-8)
