"""Histogram information against its axioms, a count of cells, and the Gaussian closed form."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from bedlevel.select.information import (
    entropy,
    equal_width,
    histogram,
    mutual_information,
    normalised_redundancy,
    ranks,
    redundancy,
)

KINDS = {
    "continuous": lambda z: z,
    "integer": lambda z: np.rint(2 * z).astype(int),
    "constant": lambda z: np.full(len(z), 0.1),
    "tied": lambda z: z.clip(0.5),
    "binary": lambda z: 1.0 * (z > 1),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


def gaussian_pair(rho, rows, seed=0):
    x, noise = np.random.default_rng(seed).normal(size=(2, rows))
    return x, rho * x + np.sqrt(1 - rho**2) * noise


def information(x, y, **options):
    return mutual_information(histogram(x, **options), histogram(y, **options))[0]


@each_kind
@given(st.sampled_from(list(KINDS)), st.floats(-1, 1), st.integers(1, 300), st.booleans())
def test_information_is_symmetric_and_within_its_bounds(kind, other, rho, rows, paper):
    x, y = gaussian_pair(rho, rows, rows)
    x, y = histogram(KINDS[kind](x), paper), histogram(KINDS[other](y), paper)
    np.testing.assert_allclose(mutual_information(x, y), mutual_information(y, x), atol=1e-12)
    np.testing.assert_allclose(mutual_information(x, x), x.entropy, atol=1e-12)
    assert 0 <= mutual_information(x, y) <= min(x.entropy, y.entropy)
    assert 0 <= redundancy(x, y) <= normalised_redundancy(x, y) / 2 <= 0.5


@each_kind
def test_information_is_the_divergence_of_the_cells_from_their_margins(kind):
    x, y = gaussian_pair(0.7, 500)
    x, y = histogram(KINDS[kind](x), paper=True), histogram(y, paper=True, bins=5)
    a, b = x.codes[:, 0], y.codes[:, 0]
    bits = sum(
        count / 500 * np.log2(count / 500 / np.mean(a == i) / np.mean(b == j))
        for (i, j), count in Counter(zip(a, b, strict=True)).items()
    )
    assert mutual_information(x, y) == pytest.approx(bits, abs=1e-12)


@each_kind
@pytest.mark.parametrize("units", [lambda x: 1.8 * x + 1e6, np.exp, np.cbrt])
def test_equal_frequencies_ignore_any_increasing_change_of_units(kind, units):
    x, y = gaussian_pair(0.8, 1000)
    x = KINDS[kind](x)
    assert information(units(x), np.exp(y)) == information(x, y)
    assert (information(x, y) > 0.1) == (kind != "constant")


@each_kind
def test_ties_give_no_information_on_the_order_of_the_rows(kind):
    x = KINDS[kind](gaussian_pair(0, 4000)[0])
    np.testing.assert_allclose(ranks(x), (rankdata(x) - 0.5) / 4000)
    assert information(x, np.arange(4000.0)) < 0.01


@pytest.mark.parametrize("rho", [0.3, -0.6, 0.9])
def test_gaussian_pairs_near_the_closed_form(rho):
    exact = -np.log2(1 - rho**2) / 2
    few, many = (information(*gaussian_pair(rho, rows)) for rows in (300, 200_000))
    assert abs(many - exact) < min(0.03 * exact, abs(few - exact))


def test_the_correction_removes_the_bias_of_independent_columns():
    x = np.random.default_rng(0).random((1000, 101))
    plain, corrected = (
        mutual_information(histogram(x[:, 1:], paper), histogram(x[:, 0], paper)).mean()
        for paper in (True, False)
    )
    assert plain == pytest.approx(9**2 / (2000 * np.log(2)), rel=0.1)  # χ² on 10 x 10 cells
    assert corrected < plain / 8


def test_equal_widths_are_numpys_histogram():
    x = gaussian_pair(0, 500)[0]
    np.testing.assert_array_equal(np.bincount(equal_width(x, 7)), np.histogram(x, 7)[0])


def test_entropies_of_a_die_a_coin_and_a_constant():
    codes = np.arange(24)[:, None] % [8, 2, 1]
    np.testing.assert_allclose(entropy(codes), [3, 1, 0])
    die, coin = (histogram(codes[:, k], paper=True, bins=8) for k in range(2))
    np.testing.assert_allclose(
        [redundancy(die, coin), normalised_redundancy(die, coin)], [[0.25], [1]]
    )
