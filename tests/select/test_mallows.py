"""Cp against Hald's table, and Algorithm 1 on learners whose errors are given."""

import csv

import numpy as np
import pytest

from bedlevel.select.mallows import climb, linear_cp

ORDER = [4, 2, 0, 3, 1]
ERRORS = [2, 1.2, 1.19, 1.04, 0.9]  # by size. With s² = 1 and 100 rows, Cp = 100 (error - 1) + 2 p


def error(subset):
    return ERRORS[len(subset) - 1]


def test_halds_table(shared):
    data = np.loadtxt(shared / "data/hald_cement/data.csv", delimiter=",", skiprows=1)
    table = list(
        csv.DictReader((shared / "data/hald_cement/cp_table.csv").read_text().splitlines())
    )
    assert len(table) == 15
    for row in table:
        subset = [int(name[1]) - 1 for name in row["subset"].split()]
        cp = linear_cp(data[:, :4], data[:, 4], subset)
        assert cp == pytest.approx(float(row["cp"]), abs=1e-4)


def test_the_climb_stops_at_the_first_rise_and_draws_no_further_input():
    offers = iter(ORDER)
    best, steps = climb(offers, error, 1, 100)
    assert [step.cp for step in steps] == pytest.approx([102, 24, 25])
    assert (best.subset, best.error, list(offers)) == ([4, 2], 1.2, [3, 1])


def test_the_other_rule_tries_all_and_takes_the_cp_nearest_p_not_the_least():
    best, steps = climb(
        ORDER, lambda subset: [2, 1.2, 1.19, 0.97, 0.8][len(subset) - 1], 1, 100, True
    )
    assert [step.cp for step in steps] == pytest.approx([102, 24, 25, 5, -10])
    assert best.subset == [4, 2, 0, 3]


def test_forced_inputs_are_in_every_subset_once_and_the_order_may_run_out():
    best, steps = climb(ORDER, error, 1, 100, forced=[1, 4, 0])
    assert [step.subset for step in steps] == [[1, 4, 0], [1, 4, 0, 2], [1, 4, 0, 2, 3]]
    assert best is steps[-1]
