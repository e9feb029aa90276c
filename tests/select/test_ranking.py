"""The five selectors, on tables whose right order is known."""

import numpy as np
import pytest

from bedlevel.select.information import (
    equal_frequency_histogram,
    equal_width_histogram,
    mutual_information,
)
from bedlevel.select.ranking import SELECTORS

NOISE, WEAK, STRONG, ECHO = np.random.default_rng(0).normal(size=(4, 2000))
Y = 1.5 * STRONG + WEAK
each_histogram = pytest.mark.parametrize(
    "histogram", [equal_width_histogram, equal_frequency_histogram]
)


def order(selector, x, y, histogram=equal_frequency_histogram):
    return SELECTORS[selector](x, y, histogram)


@each_histogram
@pytest.mark.parametrize("selector", SELECTORS)
def test_no_copy_of_a_chosen_tag_and_no_constant_is_offered(selector, histogram):
    copies = [STRONG, STRONG, 32 - 1.8 * STRONG, STRONG.round(3), np.exp(STRONG / 3)]
    x = np.column_stack([NOISE, np.ones(2000), WEAK, *copies])
    first, *rest = order(selector, x, Y, histogram)
    assert first >= 3
    assert rest == [2, 0]
    assert list(order(selector, x[:, :6], Y, histogram)) == [3, 2, 0]  # of exact copies, the first


@pytest.mark.parametrize("selector", SELECTORS)
def test_only_correlation_prefers_a_noisy_echo_to_a_second_cause(selector):
    x = np.column_stack([NOISE, STRONG + 0.1 * ECHO, WEAK, STRONG])
    first, second, *_ = order(selector, x, Y)
    assert first in (1, 3)
    assert second == (1 if selector == "correlation" else 2)


@each_histogram
@pytest.mark.parametrize("selector", ["hybrid", "mrmr", "mifs"])
def test_each_choice_maximises_its_criterion(selector, histogram):
    rng = np.random.default_rng(1)
    table = rng.normal(size=(800, 3)) @ rng.normal(size=(3, 13)) + rng.normal(size=(800, 13)) / 3
    table[:, :12:2] = (table[:, :12:2] / 2).round()  # so that the entropies differ
    *columns, y = map(histogram, table.T)

    def shared(a, b):
        scale = min(a.entropy, b.entropy) if selector == "hybrid" else 1
        return mutual_information(a, b) / scale

    def criterion(f, chosen):
        if not chosen:
            return mutual_information(columns[f], y)
        overlap = sum(shared(columns[f], columns[s]) for s in chosen)
        return shared(columns[f], y) - overlap / (2 if selector == "mifs" else len(chosen))

    chosen = []
    while rest := [f for f in range(12) if f not in chosen]:
        chosen.append(max(rest, key=lambda f: criterion(f, chosen)))
    assert list(order(selector, table[:, :-1], table[:, -1], histogram)) == chosen


def test_lasso_follows_its_path_past_many_forms_of_a_chosen_tag():
    forms = [np.tanh(8 * (STRONG - knee)) + STRONG / 100 for knee in (-1, -0.5, 0, 0.5, 1)]
    x = np.column_stack([NOISE, *forms, WEAK])
    assert list(order("lasso", x, sum(forms) + WEAK / 10))[1:] == [6, 0]
