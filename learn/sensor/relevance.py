"""Bayesian linear regression that learns how much each tag, and each delay, is likely to matter.

This is automatic relevance determination (MacKay 1992; Bishop 2006).
docs/derivations/relevance.md derives it. Samples are rows, in time order.
"""

import numpy as np
from scipy.linalg import cholesky, lapack

from ..arrays import Bools, Floats, Ints

ROUGH_STEPS, STEPS = 6, 10  # A rough fit shows the residuals' memory, and a longer one follows.
FIRST_NOISE = 0.01  # Starting with little noise lets small differences between tags be seen.
# The noise has a prior of so many rows, with this share of y's variance. Without it, a log with
# fewer results than columns is fitted exactly, and then every tag seems certain.
PRIOR_ROWS, PRIOR_NOISE = 2, 0.2
MOST_MEMORY = 200  # Autocorrelations at longer lags would only add their sampling error.
SURVIVING, REFRESH_STEPS = 0.8, 3  # Few tags go at once, so that their twins can take over.
ODDS = 5.0  # On Jeffreys's scale, odds between three and ten to one are substantial.
SIZEABLE = 0.002  # To lose a real tag with this share of the variance costs more than an idle one.


def independent_share(residuals: Floats) -> float:
    """1 / (1 + 2 Σ ρ_k): what a row of residuals (N,) is worth, in independent rows.

    The sum runs over the lags k = 1, 2, .. until the autocorrelation ρ_k is no longer positive.
    """
    lags = range(1, min(MOST_MEMORY, len(residuals) // 10))
    products = np.array([*(residuals[k:] @ residuals[:-k] for k in lags), 0])
    memory = products[: np.argmax(products <= 0)].sum()
    return float(1 / (1 + 2 * memory / (residuals @ residuals + 1e-300)))


class Relevance:
    """y = x w + c + noise, where a weight's prior variance is its tag's a times its form's b.

    x (N, T) and y (N,) are standard scores, and `tags` and `forms` (T,) number each column's tag
    and form. Every row counts only for its `independent_share`, or a drift would pass for evidence.

    columns     (M,)  those of x that are still in the model
    weights     (M,)  their posterior mean
    determined  (M,)  γ, from 0 to 1: how far the data, and not the prior, set each weight
    """

    def __init__(self, x: Floats, y: Floats, tags: Ints, forms: Ints) -> None:
        self.columns, self.tags, self.forms = np.arange(len(tags)), tags, forms
        self.means, self.level = x.mean(axis=0), y.mean()
        y = y - self.level
        self.gram = x.T @ x - len(y) * np.outer(self.means, self.means)  # x is too large to copy.
        self.cross, self.total, self.rows = x.T @ y, y @ y + 1e-12, len(y)
        self._fit(1.0, ROUGH_STEPS)
        self._fit(independent_share(y - x @ self.weights + self.means @ self.weights), STEPS)

    def _fit(self, share: float, steps: int) -> None:
        self.a, self.b = (np.full(k.max() + 1, 1 / len(set(k))) for k in (self.tags, self.forms))
        self.share, self.noise = share, FIRST_NOISE * self.total / self.rows
        self.update(steps)

    def update(self, steps: int) -> None:
        """MacKay's fixed point: each variance is scaled until Σ u² = Σ γ over its weights.

        u is a weight over its prior deviation. Two variances act on each weight, so each of them
        takes the square root of its step.
        """
        for _ in range(steps):
            prior = np.sqrt(self.a[self.tags] * self.b[self.forms])
            worth = self.share / self.noise
            precision = np.eye(len(prior)) + worth * prior[:, None] * self.gram * prior
            self._root = lapack.dtrtri(cholesky(precision, check_finite=False))[0]
            self._u = self._root @ (self._root.T @ (worth * prior * self.cross))
            self.determined = (1 - np.vecdot(self._root, self._root)).clip(0)
            w = self.weights = prior * self._u
            for variances, owners in (self.a, self.tags), (self.b, self.forms):
                seen, expected = (np.bincount(owners, v) for v in (self._u**2, self.determined))
                variances[: len(seen)] *= np.sqrt(seen / (expected + 1e-9))
                variances.clip(1e-10, 1e3, out=variances)
            squares = self.total - 2 * w @ self.cross + w @ self.gram @ w
            squares += PRIOR_ROWS * PRIOR_NOISE * self.total / self.rows
            freedom = max(self.share * self.rows - 1 - self.determined.sum(), 0) + PRIOR_ROWS
            self.noise = self.share * squares / freedom

    def evidence(self, tag: int) -> float:
        """ln of the Bayes factor for the tag: (u' S⁻¹ u + ln det S) / 2 (Savage and Dickey).

        S is the posterior covariance of the tag's u.
        """
        root, u = self._root[self.tags == tag], self._u[self.tags == tag]
        covariance = root @ root.T
        return float(u @ np.linalg.solve(covariance, u) + np.linalg.slogdet(covariance)[1]) / 2

    def explained(self, tag: int) -> float:
        """The variance of the tag's part."""
        w = self.weights * (self.tags == tag)
        return float(w @ self.gram @ w / self.rows)

    def keep(self, some: Bools) -> None:
        """Drop all but some (M,) of the columns. An `update` must follow."""
        self.columns, self.tags, self.forms = self.columns[some], self.tags[some], self.forms[some]
        self.gram, self.cross = self.gram[some][:, some], self.cross[some]

    @property
    def line(self) -> Floats:
        """The weights (T + 1,) of all columns of x, with the constant last."""
        w = np.zeros(len(self.means))
        w[self.columns] = self.weights
        return np.append(w, self.level - self.means @ w)


def prune(model: Relevance, most: int, required: list[int], searched: int) -> list[int]:
    """Drop the tags of least evidence in turn. Returns at most `most`, the strongest first.

    One of so many `searched` tags has prior odds of 1 / searched, which its evidence must clearly
    overcome. A tag that explains much is given even prior odds.
    """
    while True:
        evidence = {tag: model.evidence(tag) for tag in np.unique(model.tags).tolist()}
        doubtful = {
            tag
            for tag, value in evidence.items()
            if value < np.log(ODDS * (1 if model.explained(tag) > SIZEABLE else searched))
        }
        doubtful -= set(required)
        order = sorted(evidence, key=lambda t: (t not in required, t in doubtful, -evidence[t]))
        if len(order) == 1 or (len(order) <= most and not doubtful):
            return sorted(order, key=lambda tag: -evidence[tag])
        count = max(min(most, len(order) - 1), int(SURVIVING * len(order)))
        model.keep(np.isin(model.tags, order[:count]))
        model.update(REFRESH_STEPS)
