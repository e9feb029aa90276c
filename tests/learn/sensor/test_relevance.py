"""Relevance determination, against the Gaussian density of the rows themselves."""

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import multivariate_normal

from bedlevel.learn.sensor.relevance import Relevance, independent_share, prune

RNG = np.random.default_rng(0)
X, NOISE = RNG.normal(size=(120, 6)), RNG.normal(0, 0.5, 120)
TAGS, FORMS = np.divmod(np.arange(6), 2)
Y = X @ [1, -0.5, 0.3, 0.2, 0, 0] + NOISE


def test_weights_and_evidence_are_those_of_the_marginal_density():
    model = Relevance(X, Y, TAGS, FORMS)
    prior, noise = model.a[TAGS] * model.b[FORMS], model.noise / model.share
    model.update(1)
    x, y = X - X.mean(axis=0), Y - Y.mean()
    whole, without = (x * v @ x.T + noise * np.eye(120) for v in (prior, prior * (TAGS != 1)))
    np.testing.assert_allclose(model.weights, prior * (x.T @ np.linalg.solve(whole, y)))
    densities = [multivariate_normal(cov=c).logpdf(y) for c in (whole, without)]
    assert model.evidence(1) == pytest.approx(densities[0] - densities[1])


def test_the_variances_end_where_the_evidence_is_greatest():
    model, x, y = Relevance(X, Y, TAGS, FORMS), X - X.mean(axis=0), Y - Y.mean()
    model.update(200)

    def density(factor):
        prior = (model.a * [factor, 1, 1])[TAGS] * model.b[FORMS]
        noise = model.noise / model.share * np.eye(120)
        return multivariate_normal(cov=x * prior @ x.T + noise).logpdf(y)

    assert density(1) > max(density(0.95), density(1.05))


def test_a_row_of_a_first_order_drift_is_worth_what_theory_says():
    drift = lfilter([1], [1, -0.8], np.random.default_rng(1).normal(size=50_000))
    assert independent_share(drift) == pytest.approx((1 - 0.8) / (1 + 0.8), rel=0.1)


@pytest.mark.parametrize(
    ("most", "required", "kept"), [(3, [], [0, 1]), (1, [], [0]), (2, [2], [0, 2])]
)
def test_pruning_keeps_the_causes_and_the_required(most, required, kept):
    assert prune(Relevance(X, Y, TAGS, FORMS), most, required, 3) == kept
