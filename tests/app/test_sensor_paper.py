"""The paper's recipe: Mallows' Cp, the ranking, and the count of its work."""

from itertools import product

import numpy as np
import pytest
from scipy.stats import entropy

from bedlevel.app import api
from bedlevel.app.papers import sensor as paper
from bedlevel.app.papers.sensor_experiment import REQUESTS, Comparison, column_plant, fit_and_replay
from bedlevel.app.report.sensor_paper import _cost_claim
from bedlevel.app.sensor.options import FitOptions
from tests.app.plants import log
from tests.app.program import columns, save, succeed


def excess(summary):
    """The kept subset's validation error over the least of all subsets."""
    errors = [step["validation_mse"] for step in summary["steps"]]
    return errors[len(summary["inputs"]) - 1] / min(errors)


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "seed"), list(product([2000, 4000], range(10))))
def test_the_cp_nearest_p_keeps_a_good_subset_of_the_column(rows, seed):
    options = FitOptions("paper", cp_rule="nearest")
    summary = paper.fit(column_plant(rows, seed)[0], options).summary
    assert len(summary["steps"]) == 10
    assert excess(summary) < 1.25


@pytest.mark.parametrize(("law", "tags"), [(np.positive, 50), (np.square, 3)])
def test_the_variance_in_cp_is_that_of_the_noise(law, tags, in_process):
    """Fifty tags would overfit an ANFIS, and a square would defeat a linear model."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (tags, 1000))
    table = {f"t{k}": values for k, values in enumerate(x)}
    table["y"] = law(x[0]) + rng.normal(0, 0.2, 1000)
    step = api.fit_sensor(table, "y", recipe="paper").summary["steps"][0]
    rows = 200  # The last quarter of the first 800 rows validates.
    variance = rows * step["validation_mse"] / (step["cp"] + rows - 2 * step["size"])
    assert variance == pytest.approx(0.2**2, rel=0.3)  # That is three standard errors.


def test_rank_sorts_by_information_on_equal_widths_without_delays(tmp_path):
    plant, table = save(tmp_path / "p.csv", log()), log()
    found = columns(succeed("sensor", "rank", plant, "--target", "y", "--recipe", "paper"))
    assert not found["delay"].any()
    assert (np.diff(found["mutual_information"]) <= 0).all()
    cells = np.histogram2d(table[found["tag"][0]], table["y"], 8)[0]  # 8 is the cube root of 600.
    margins = np.outer(cells.sum(axis=1), cells.sum(axis=0))
    bits = entropy(cells.ravel(), margins.ravel(), base=2)
    assert found["mutual_information"][0] == pytest.approx(bits, rel=0.02)


def test_the_cost_counts_each_subset_trained_and_each_pair_compared(monkeypatch):
    plant, truth = column_plant(600, seed=0)
    subsets, climb = [], paper.climb

    def watched(order, error, *rest):
        return climb(order, lambda subset: subsets.append(subset) or error(subset), *rest)

    monkeypatch.setattr(paper, "climb", watched)
    run = fit_and_replay(plant, REQUESTS["hybrid"])
    pairs = {frozenset((f, s)) for f in range(60) for s in ["y", *subsets[-1][:-1]] if f != s}
    tie = Comparison(plant, truth, dict.fromkeys(["hybrid", "mrmr", "mifs"], run))
    assert tie.cost("hybrid") == (len(pairs), len(subsets))
    assert not _cost_claim([tie]).holds
    longer = fit_and_replay(plant, FitOptions("paper", cp_rule="nearest"))
    assert _cost_claim(
        [Comparison(plant, truth, {"hybrid": run, "mrmr": longer, "mifs": longer})]
    ).holds
