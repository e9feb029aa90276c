"""What a fit learns from, what it falls back on, and what it says that the model does."""

import json

import numpy as np
import pytest

from tests.app.plants import LINEAR, delays, drifting, fit, late, log, stamps
from tests.app.program import refusal, save, summary


def linear_log(rows=600):
    """y rises by 0.2 for a unit of a, and falls by 0.1 for a unit of b three rows earlier."""
    table = log(rows=rows)
    noise = np.random.default_rng(5).normal(0, 0.05, rows)
    return table | {"y": 0.2 * table["a"] - 0.1 * late(table["b"], 3) + noise}


def test_effects_are_in_the_plants_units(tmp_path):
    table = linear_log()
    effects = {entry["tag"]: entry for entry in fit(tmp_path, table)[1]["effects"]}
    a, b = effects["a"], effects["b"]
    assert (a["direction"], b["direction"]) == ("raises", "lowers")
    assert (a["gain"], b["gain"]) == pytest.approx((0.2, -0.1), rel=0.03)
    assert a["share"] / b["share"] == pytest.approx(4 * table["a"].var() / table["b"].var(), 0.1)
    assert (a["delay_time"], b["delay"], b["delay_time"]) == ("0 s", 3, "30 min")
    assert (b["low"], b["high"]) == pytest.approx((table["b"].min(), table["b"].max()))


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_the_gain_is_that_of_the_steady_state(tmp_path, recipe):
    rng = np.random.default_rng(0)
    a = drifting(rng, 600, 0.5)
    y = np.convolve(a, 0.5 ** np.arange(30))[:600] + rng.normal(0, 0.02, 600)
    found = fit(tmp_path, {"a": a, "y": y}, "--recipe", recipe, "--learner", "linear")[1]
    assert found["effects"][0]["gain"] == pytest.approx(2, rel=0.05)


def test_a_trough_goes_both_ways(tmp_path):
    table = log(rows=400, tags="ab")
    table["y"] = (table["a"] - 100) ** 2 + np.random.default_rng(1).normal(size=400)
    assert fit(tmp_path, table)[1]["effects"][0]["direction"] == "both ways"


def test_the_gain_of_a_rare_switch_is_from_off_to_on(tmp_path):
    rng = np.random.default_rng(0)
    a, b = 1.0 * (np.arange(700) % 70 < 2), drifting(rng, 700)
    found = fit(tmp_path, {"a": a, "b": b, "y": 10 * a + b + rng.normal(0, 0.2, 700)})[1]
    assert {e["tag"]: e["gain"] for e in found["effects"]}["a"] == pytest.approx(10, rel=0.03)


def test_a_rate_of_change_has_no_lasting_effect(tmp_path):
    rng = np.random.default_rng(0)
    a = drifting(rng, 600, 0.8)
    found = fit(tmp_path, {"a": a, "y": a - late(a, 5) + rng.normal(0, 0.1, 600)})[1]
    assert found["effects"][0]["direction"] == "no lasting effect"


def test_the_file_keeps_its_scores_and_its_period(tmp_path):
    model, found = fit(tmp_path, log())
    stored = json.loads(model.read_text())
    assert (
        stored["scores"] == {k: found[k] for k in ("rmse", "rmse_corrected")} | found["baselines"]
    )
    assert stored["period"] == {"first": stamps(600)[0], "last": stamps(600)[-1], "results": 600}


def test_a_relation_that_reverses_gives_way_to_the_mean(tmp_path):
    rng = np.random.default_rng(0)
    a = rng.normal(size=500)
    y = a * np.where(np.arange(500) < 400, 1, -1) + rng.normal(0, 0.1, 500)
    found = fit(tmp_path, {"a": a, "y": y})[1]
    assert found["rmse"] < 1.001 * found["baselines"]["mean"]
    assert found["learner"]["mean"] > 0.8
    assert found["verdict"].startswith("Not useful")


def test_a_curve_that_vanishes_gives_way_to_the_line(tmp_path):
    rng = np.random.default_rng(0)
    a = rng.uniform(-2, 2, 500)
    y = 2 * a + np.cos(np.pi * a) * (np.arange(500) < 400) + rng.normal(0, 0.3, 500)
    found = fit(tmp_path, {"a": a, "y": y})[1]
    assert found["rmse"] < 1.03 * found["baselines"]["linear"]  # That is another linear fit.
    assert found["learner"]["linear"] > 0.6


def test_a_sensor_that_has_drifted_is_useful_only_with_results(tmp_path):
    rng = np.random.default_rng(0)
    a = rng.normal(size=500)
    y = a + 6 * (np.arange(500) >= 400) + rng.normal(0, 0.1, 500)
    found = fit(tmp_path, {"a": a, "y": y})[1]
    assert (found["useful"], found["useful_corrected"]) == (False, True)
    assert found["verdict"].startswith("Not useful alone")


def test_a_transmitters_offset_does_not_cost_the_sensor_that_results_correct(tmp_path):
    rng = np.random.default_rng(0)
    a = rng.normal(size=500)
    table = {"a": a + 1.5 * (np.arange(500) >= 400), "y": a + rng.normal(0, 0.1, 500)}
    found = fit(tmp_path, table)[1]
    assert "alone: it is worse than the mean" in found["verdict"]
    assert found["rmse_corrected"] < 0.4 * found["baselines"]["mean"]


def test_outages_are_neither_fitted_nor_scored(tmp_path):
    table = linear_log()
    table["b"][np.arange(600) % 120 // 20 == 3] = np.nan
    found = fit(tmp_path, table)[1]
    assert delays(found) == {"a": 0, "b": 3}
    assert found["rmse"] < 0.06
    assert found["results_during_outages"] == 600 - found["fitted_rows"] >= 5 * 23


def test_an_outage_over_the_test_rows_moves_the_test(tmp_path):
    table = linear_log()
    table["a"][475:595] = np.nan
    found = fit(tmp_path, table)[1]
    assert delays(found) == {"a": 0, "b": 3}
    assert found["rmse"] < 0.06
    assert (found["results_during_outages"], found["test_rows"]) == (120, 96)


def test_a_cause_that_is_lost_to_its_outages_is_named(tmp_path):
    table = linear_log(2000)
    table["a"][np.arange(2000) % 500 < 400] = np.nan
    assert fit(tmp_path, table, *LINEAR)[1]["set_aside"] == [
        {"tag": "a", "reason": "its outages would leave too few results"}
    ]


def test_a_tag_that_is_logged_slowly_has_no_outages(tmp_path):
    table = linear_log()
    table["b"][np.arange(600) % 5 > 0] = np.nan
    found = fit(tmp_path, table, *LINEAR)[1]
    assert "b" in delays(found)
    assert found["fitted_rows"] == 600


def test_a_tag_with_almost_no_readings_does_not_cost_the_log(tmp_path):
    table = linear_log()
    table["b"][40:570] = np.nan
    assert "b" not in delays(fit(tmp_path, table)[1])
    table["b"][5:595] = np.nan
    command = "sensor", "fit", save(tmp_path / "p.csv", table), "-o", tmp_path / "m.json"
    assert "10 usable values" in refusal(*command, "--target", "y", "--include", "b")


@pytest.mark.parametrize("name", ["blanked", "mostly_blanked"])
def test_blanked_exports_give_the_sensor_of_the_clean_one(shared, tmp_path, name):
    path = shared / "exports" / f"{name}.csv"
    found = summary("sensor", "fit", path, "--target", "purity", "-o", tmp_path / "m.json")
    assert delays(found) == {"top_temp": 0, "reflux": 3}
    assert found["rmse"] <= 0.11
    ranking = summary("sensor", "rank", path, "--target", "purity")["tags"]
    assert {row["tag"]: row["delay"] for row in ranking[:2]} == {"top_temp": 0, "reflux": 3}


def test_the_verdict_names_the_limit_on_tags_where_it_costs(tmp_path):
    x = np.random.default_rng(0).normal(size=(13, 200))
    table = {f"t{k}": x[k] for k in range(12)} | {"y": x[:12].sum(axis=0) + x[12] / 5}
    assert "stops at 10 tags" in fit(tmp_path, table, *LINEAR)[1]["verdict"]
    found = fit(tmp_path, table, *LINEAR, "--include", ",".join(list(table)[:12]))[1]
    assert "stops at" not in found["verdict"]
    assert found["rmse"] < 0.3


@pytest.mark.slow
def test_a_product_among_a_hundred_tags(tmp_path):
    rng = np.random.default_rng(0)
    table = {f"t{k}": drifting(rng, 1500, 0.7) for k in range(100)}
    y = table["t0"] * late(table["t99"], 2) + rng.normal(0, 0.1, 1500)
    found = fit(tmp_path, table | {"y": y})[1]
    assert delays(found) == {"t0": 0, "t99": 2}
    assert found["rmse"] < 0.3 * found["baselines"]["mean"]
