"""Logs with the faults of real plants give the sensor that a clean log gives."""

import io

import numpy as np
import pytest

from tests.app.plants import LINEAR, delays, drifting, fit, log, predict, rms, stamps, without
from tests.app.program import columns, refusal, save, slow, succeed

CAUSES = {"a": 0, "b": 3}


def test_a_held_target_counts_only_where_it_changes(tmp_path):
    table = log(rows=2400)
    sparse = table | {"y": np.where(np.arange(2400) % 12, np.nan, table["y"])}
    held = table | {"y": np.repeat(table["y"][::12], 12)}
    expected = predict(fit(tmp_path, sparse, *LINEAR)[0], sparse)["estimate"]
    model, found = fit(tmp_path, held, *LINEAR)
    assert found["repeats_of_the_target_dropped"] == 2200
    np.testing.assert_array_equal(predict(model, held)["estimate"], expected)


@pytest.mark.parametrize("action", ["rank", "fit"])
def test_a_second_target_is_refused(tmp_path, action):
    plant, out = save(tmp_path / "plant.csv", log()), tmp_path / "out"
    message = refusal("sensor", action, plant, "--target", "y", "--target=a", "-o", out)
    assert "--target is given twice, as y and a" in message
    assert not out.exists()


def test_a_slow_rounded_target_is_not_taken_for_held(tmp_path):
    a = np.sin(np.arange(1000) / 40)
    _, found = fit(
        tmp_path,
        {"a": a + drifting(np.random.default_rng(0), 1000, 0) / 9, "y": a.round(1)},
        *LINEAR,
    )
    assert found["fitted_rows"] == 1000


def test_a_copy_with_a_few_other_values_is_still_a_copy(tmp_path):
    table = log()
    table["copy"] = np.where(np.arange(600) % 100, table["y"], 0)
    assert fit(tmp_path, table, *LINEAR)[1]["set_aside"][0]["tag"] == "copy"


def test_a_fine_tag_is_no_copy_of_a_rounded_target(tmp_path):
    table = log()
    table["y"] = (table["c"] / 5 + np.random.default_rng(0).normal(0, 0.02, 600)).round(1)
    assert fit(tmp_path, table, *LINEAR)[1]["inputs"][0]["tag"] == "c"


def test_typos_are_named_and_not_scored(tmp_path):
    table = log()
    table["y"][[20, 200, 550]] *= 10
    _, found = fit(tmp_path, table)
    assert [entry["at"] for entry in found["first_impossible_results"]] == list(
        stamps(600)[[20, 200, 550]]
    )
    assert found["rmse"] < 0.11


def test_results_follow_a_jump_far_beyond_the_training_range(tmp_path):
    model, table = fit(tmp_path, log())[0], log(1)
    table["y"][300:] += 100
    assert rms((predict(model, table)["estimate"] - table["y"])[310:]) < 0.3


@pytest.mark.parametrize("results", [0.02, slow(np.nan)], ids=["near zero", "none"])
def test_a_shutdown_that_is_logged_as_zeros(tmp_path, results):
    table, off = log(rows=1500), slice(300, 700)
    for tag in "ab":
        table[tag] += 1000
        table[tag][off] = 0
    table["y"][off] = results * np.random.default_rng(0).random(400)
    table["y"][700:703] = np.nan
    model, found = fit(tmp_path, table)
    assert delays(found) == CAUSES
    assert found["rmse"] < 0.11
    assert set(predict(model, table)["status"][off]) == {"outside"}


@pytest.mark.slow
def test_rare_setpoint_moves_of_a_tight_tag_are_real(tmp_path):
    table, moved = log(rows=2000), np.isin(np.arange(2000) // 15, [20, 70])
    table["c"] = table["c"] / 100 + 5 * moved
    table["y"] += 3 * moved
    model, _ = fit(tmp_path, table)
    assert rms((predict(model, without(table, "y"))["estimate"] - table["y"])[moved]) < 0.3


def test_a_tag_that_has_died_gives_way_to_its_twin(tmp_path):
    table = log()
    table["twin"] = table["a"] + np.random.default_rng(0).normal(0, 0.2, 600)
    table["a"][480:] = np.nan
    assert delays(fit(tmp_path, table, *LINEAR)[1]) == {"twin": 0, "b": 3}


def test_rows_before_a_tag_begins_do_not_widen_the_interval(tmp_path):
    table = log(rows=1500)
    table["b"][:700] = np.nan
    result = predict(fit(tmp_path, table)[0], without(log(1), "y"))
    assert np.quantile(result["high"] - result["low"], 0.9) < 0.4  # The first rows are wider.


@pytest.mark.parametrize("recipe", [slow("default"), "paper"])
def test_a_rounded_spiky_tag_in_other_units(tmp_path, recipe):
    table = log()
    table["a"] = (table["a"] / 20).round(1) + 3 * (np.arange(600) % 37 == 0)
    plain = predict(fit(tmp_path, table, "--recipe", recipe)[0], table)["estimate"]
    table["a"] = table["a"] * 1.8 + 32
    other = predict(fit(tmp_path, table, "--recipe", recipe)[0], table)["estimate"]
    assert np.abs(other - plain).max() < 1e-6 * table["y"].std()


@pytest.mark.slow
def test_the_papers_recipe_seldom_calls_random_walks_useful(tmp_path):
    walks = np.random.default_rng(0).normal(size=(20, 6, 300)).cumsum(axis=2)
    found = [
        fit(tmp_path, dict(zip("abcdey", x, strict=True)), "--recipe", "paper")[1] for x in walks
    ]
    assert sum(summary["useful"] for summary in found) <= 2


def test_a_stream_from_midnight_with_a_second_date_column(tmp_path, monkeypatch):
    model, table = fit(tmp_path, log())[0], log(1, 30) | {"Sample time": stamps(30)}
    whole = predict(model, table)
    text = model.with_name("plant.csv").read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    assert list(columns(succeed("sensor", "predict", model, "-"))["time"]) == list(whole["time"])
