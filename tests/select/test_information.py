"""Histogram information against its axioms, a count of cells, and the Gaussian closed form."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import bernoulli, rankdata

from bedlevel.select.information import (
    entropy,
    equal_frequency_histogram,
    equal_width_histogram,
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


def information(x, y):
    return mutual_information(equal_frequency_histogram(x), equal_frequency_histogram(y))[0]


@each_kind
@pytest.mark.parametrize("histogram", [equal_width_histogram, equal_frequency_histogram])
@given(st.sampled_from(list(KINDS)), st.floats(-1, 1), st.integers(1, 300))
def test_information_is_symmetric_and_a_series_tells_all_of_itself(
    kind, histogram, other, rho, rows
):
    x, y = gaussian_pair(rho, rows, rows)
    x, y = histogram(KINDS[kind](x)), histogram(KINDS[other](y))
    np.testing.assert_allclose(mutual_information(x, y), mutual_information(y, x), atol=1e-12)
    np.testing.assert_allclose(mutual_information(x, x), x.entropy, atol=1e-12)


@pytest.mark.parametrize("flips", [0, 1, 3, 5])
def test_a_noisy_channel_has_its_known_information_and_redundancies(flips):
    """A die's half is sent as one bit, of which `flips` in ten arrive wrong: I = 1 - H(flip)."""
    die, turn = np.divmod(np.arange(80), 10)
    bit = (die >= 4) ^ (turn < flips)
    x, y = equal_width_histogram(1.0 * die, 8), equal_width_histogram(1.0 * bit, 2)
    bits = 1 - bernoulli(flips / 10).entropy() / np.log(2)
    found = [
        measure(x, y)[0] for measure in (mutual_information, redundancy, normalised_redundancy)
    ]
    np.testing.assert_allclose(found, [bits, bits / (3 + 1), bits / 1], atol=1e-12)


def test_the_correction_does_not_make_information_negative():
    x, y = map(equal_frequency_histogram, np.divmod(np.arange(64.0), 8))  # exactly independent
    assert x.entropy + y.entropy < entropy(4 * x.codes + y.codes, corrected=True)
    assert mutual_information(x, y) == 0


@each_kind
def test_information_is_the_divergence_of_the_cells_from_their_margins(kind):
    x, y = gaussian_pair(0.7, 500)
    x, y = equal_width_histogram(KINDS[kind](x)), equal_width_histogram(y, bins=5)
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
        mutual_information(histogram(x[:, 1:]), histogram(x[:, 0])).mean()
        for histogram in (equal_width_histogram, equal_frequency_histogram)
    )
    assert plain == pytest.approx(9**2 / (2000 * np.log(2)), rel=0.1)  # χ² on 10 x 10 cells
    assert corrected < plain / 8


def test_equal_widths_are_numpys_histogram():
    x = gaussian_pair(0, 500)[0]
    codes = equal_width_histogram(x, 7).codes[:, 0]
    np.testing.assert_array_equal(np.bincount(codes), np.histogram(x, 7)[0])


def test_entropies_of_a_die_a_coin_and_a_constant():
    codes = np.arange(24)[:, None] % [8, 2, 1]
    np.testing.assert_allclose(entropy(codes), [3, 1, 0])
    die, coin = (equal_width_histogram(codes[:, k], bins=8) for k in range(2))
    np.testing.assert_allclose(
        [redundancy(die, coin), normalised_redundancy(die, coin)], [[0.25], [1]]
    )
