"""Cheap scores that shortlist candidate inputs by what they explain of a learner's residual."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..correlation import unit_columns
from ..information import (
    Histogram,
    equal_frequency_histogram,
    equal_width_histogram,
    mutual_information,
)

SHORTLIST = 2  # Each proposal costs a fit, so only the best two tags are put forward.
LEAST_NOVELTY = 1e-4  # Single precision cannot resolve a smaller unexplained share of a variance.
FEW_CANDIDATES, FEW_ROWS = 800, 2000  # The costly searches for curves and pairs see only so many.
BINS = 6  # A joint histogram then has 36 cells, which FEW_ROWS rows fill well.


def _orthonormal(x: Floats) -> Floats:
    """Orthonormal rows that span those of x (M, N), which are no longer than 1."""
    variances, vectors = np.linalg.eigh(x @ x.T)
    kept = variances > 1e-10
    return np.asarray((vectors[:, kept] / np.sqrt(variances[kept])).T @ x)


def _partial(series: NDArray[np.float32], novelty: Floats, residual: Floats) -> Floats:
    """Squared partial correlations (C,), for a residual (N,) that the chosen do not explain."""
    product = series @ unit_columns(residual).astype(np.float32)
    return np.asarray(product**2 / novelty.clip(LEAST_NOVELTY))


class Candidates:
    """Series (C, N) with the number `tags` (C,) of the tag that each comes from.

    They are held in single precision, centred and of length 1.
    """

    def __init__(self, series: NDArray[np.float32], bank: int, slow: int, priority: Floats) -> None:
        """From series (K, G, N): G forms of each tag, of which the first few are its `bank`.

        The last few are so `slow` that they would fit any drift, so only `best_of` offers them.
        The forms of least `priority` (G,) enter the costly searches.
        """
        count, self.forms, _ = series.shape
        self.slow = slow
        series = series.reshape(count * self.forms, -1)
        series -= series.mean(axis=1, keepdims=True)
        series /= np.sqrt(np.einsum("cn,cn->c", series, series)).clip(1e-4)[:, None]
        self.series, self.tags = series, np.repeat(np.arange(count), self.forms)
        self.banks = self.forms * np.arange(count)[:, None] + np.arange(bank)
        self.few = np.argsort(np.tile(priority, count), kind="stable")[:FEW_CANDIDATES]
        self.rows = slice(None, None, -(-series.shape[1] // FEW_ROWS))
        self.forget()

    def forget(self) -> None:
        self.basis = np.zeros((0, self.series.shape[1]))  # Its orthonormal rows span the chosen.
        self.novelty = np.ones(len(self.series))  # This is each candidate's 1 - R² on the chosen.
        self.novelty.reshape(-1, self.forms)[:, self.forms - self.slow :] = 0

    def columns(self, numbers: list[int]) -> Floats:
        """Standard scores (N, len(numbers))."""
        return np.asarray(self.series[numbers].T * np.sqrt(self.series.shape[1]), np.float64)

    def unexplained(self, x: Floats) -> Floats:
        """x (N,) or (M, N), less its projection on the chosen."""
        return np.asarray(x - x @ self.basis.T @ self.basis)

    def choose(self, columns: Floats) -> None:
        """From now on, what these columns (N, M) explain is redundant."""
        directions = _orthonormal(self.unexplained(unit_columns(columns).T))
        self.basis = np.vstack([self.basis, directions])
        self.novelty -= np.sum((self.series @ directions.T.astype(np.float32)) ** 2, axis=1)

    def linear(self, residual: Floats, allowed: Bools) -> list[list[int]]:
        """The best by their Gaussian mutual information with the residual, given the chosen.

        That is -log2(1 - ρ²) / 2, for the partial correlation ρ. Only the part of a candidate that
        the chosen do not explain counts, which is the penalty on redundancy.
        """
        score = _partial(self.series, self.novelty, self.unexplained(residual))
        return self._best_of_tags(np.arange(len(score)), score, allowed)

    def best_of(self, some: Bools | list[int], given: Floats, residual: Floats) -> int:
        """The best of some candidates by the same measure, `given` (N, M) instead of the chosen."""
        basis, series = _orthonormal(unit_columns(given).T), self.series[some]
        novelty = 1 - np.sum((series @ basis.T.astype(np.float32)) ** 2, axis=1)
        score = _partial(series, novelty, residual - residual @ basis.T @ basis)
        return int(np.arange(len(self.tags))[some][score.argmax()])

    def relevance(self, target: Floats) -> Floats:
        """Each tag's greatest squared correlation (K,), for a screen of very many tags."""
        return np.asarray(_partial(self.series, np.ones(1), target).reshape(-1, self.forms).max(1))

    def by_bank(self, residual: Floats, allowed: Bools) -> list[list[int]]:
        """The banks that explain the most: of the residual r, and of r[t] - φ r[t - 1].

        φ is the residual's autocorrelation, so the second ranking is blind to drifts.
        """
        banks = self.banks[allowed[self.banks[:, 0]]]
        x, basis = self.series[banks.ravel()], self.basis.astype(np.float32)
        x = (x - x @ basis.T @ basis).reshape(*banks.shape, len(residual))
        r = unit_columns(self.unexplained(residual)).astype(np.float32)

        def ranked(x: NDArray[np.float32], r: NDArray[np.float32]) -> list[int]:
            c, gram = x @ r, x @ x.mT + 1e-5 * np.eye(banks.shape[1])
            explained = np.sum(np.linalg.solve(gram, c[..., None])[..., 0] * c, axis=1)
            return list(np.argsort(-explained.round(6), kind="stable"))

        phi = r[1:] @ r[:-1]
        whitened = ranked(x[..., 1:] - phi * x[..., :-1], r[1:] - phi * r[:-1])
        return [banks[k].tolist() for k in dict.fromkeys(ranked(x, r)[:4] + whitened[:2])]

    def curved(self, residual: Floats, allowed: Bools) -> list[list[int]]:
        """The best by their mutual information with the residual, from histograms."""
        target = equal_frequency_histogram(residual[self.rows], BINS)
        score = mutual_information(self._histogram, target)
        return self._best_of_tags(self.few, score, allowed)

    def pairs(self, residual: Floats, allowed: Bools, chosen: list[int]) -> list[list[int]]:
        """The best pair by its product, and the best by its difference. A tag alone may not help.

        Two candidates with correlations c and d to the residual, and ρ to each other, explain
        (c² + d² - 2 ρ c d) / (1 - ρ²) of it.
        """
        numbers = np.union1d(self.few[allowed[self.few]], chosen).astype(np.intp)
        x, r = self.series[numbers, self.rows], unit_columns(residual[self.rows]).astype(np.float32)
        squashed = np.tanh(x * np.float32(np.sqrt(len(residual))))
        by_product = np.abs((squashed * r) @ squashed.T)
        basis = self.basis.astype(np.float32)
        rest = unit_columns((x - self.series[numbers] @ basis.T @ basis[:, self.rows]).T)
        c, rho = r @ rest, rest.T @ rest
        by_difference = (c**2 + c[:, None] * (c[:, None] - 2 * rho * c)) / (1 + 1e-4 - rho**2)
        novel = self.novelty[numbers] > LEAST_NOVELTY
        by_difference *= np.outer(novel, novel)
        apart = self.tags[numbers] < self.tags[numbers, None]
        best = (np.argmax(score * apart) for score in (by_product, by_difference) if apart.any())
        return [[int(numbers[k]) for k in divmod(int(place), len(numbers))] for place in best]

    @cached_property
    def _histogram(self) -> Histogram:
        x = self.series[self.few, self.rows].T * np.sqrt(self.series.shape[1])
        return equal_width_histogram(np.tanh(x / 1.5), BINS)  # tanh evens out the counts.

    def _best_of_tags(self, numbers: Ints, score: Floats, allowed: Bools) -> list[list[int]]:
        """The best candidate of each of the best few tags."""
        ranked = numbers[np.argsort(-score, kind="stable")]
        ranked = ranked[allowed[ranked] & (self.novelty[ranked] > LEAST_NOVELTY)]
        firsts = np.sort(np.unique(self.tags[ranked], return_index=True)[1])
        return [[int(number)] for number in ranked[firsts[:SHORTLIST]]]
