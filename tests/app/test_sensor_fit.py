"""What `sensor fit` finds in logs whose truth is known, and what it says of them."""

import numpy as np
import pytest

from tests.app.plants import LINEAR, delays, drifting, fit, late, log, part, predict, rms, without
from tests.app.program import columns, refusal, save, slow, succeed


@pytest.mark.parametrize("seed", [0, slow(1), slow(2), slow(3)])
def test_finds_the_causes_and_their_delays(tmp_path, seed):
    _, found = fit(tmp_path, log(seed))
    assert delays(found) == {"a": 0, "b": 3}
    assert found["useful"]
    assert 0.06 < found["rmse"] < 0.11 < found["baselines"]["linear"]


@pytest.mark.parametrize("seed", range(3))
def test_forty_results_are_not_fitted_exactly_by_idle_tags(tmp_path, seed):
    rng = np.random.default_rng(seed)
    table = {tag: drifting(rng, 1400, 0.8) for tag in "abcde"}
    y = 2 * late(table["a"], 4) - table["b"] + rng.normal(0, 0.2, 1400)
    model, found = fit(tmp_path, table | {"y": np.where(np.arange(1400) % 36, np.nan, y)})
    assert delays(found) == {"a": 4, "b": 0}
    assert rms(predict(model, table)["estimate"] - y) < 0.35


def test_baselines_are_what_they_say(tmp_path):
    y = log()["y"]
    _, found = fit(tmp_path, log(), "--lab-delay", 4)
    assert found["test_rows"] == 120
    assert found["baselines"]["mean"] == pytest.approx(rms(y[480:] - y[:480].mean()))
    assert found["baselines"]["last_value"] == pytest.approx(rms(y[480:] - y[476:-4]))


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_the_test_rows_touch_no_choice(tmp_path, recipe):
    table = log()
    before = fit(tmp_path, table, "--recipe", recipe)[1]
    table["y"][480:] = 70 + table["e"][480:] / 5
    after = fit(tmp_path, table, "--recipe", recipe)[1]
    assert (after["inputs"], after.get("steps")) == (before["inputs"], before.get("steps"))
    assert after["verdict"].startswith("Not useful")


def test_the_saved_model_learns_from_the_test_rows_too(tmp_path):
    table = log()
    table["b"][480:] += 40
    table["y"][483:] += 0.6 * 40 / 5
    model, found = fit(tmp_path, table)
    errors = predict(model, without(table, "y"))["estimate"] - table["y"]
    assert rms(errors[490:]) < 0.12 < found["rmse"]


@pytest.mark.parametrize(
    "law",
    [
        lambda x: x["a"] * late(x["b"], 4),
        slow(lambda x: np.sign(x["a"]) * np.sign(x["b"])),
        slow(lambda x: 20 * (x["a"] - x["b"])),
    ],
    ids=["product", "exclusive or", "difference"],
)
def test_tags_that_matter_only_together(tmp_path, law, request):
    rng = np.random.default_rng(1)
    table = {tag: drifting(rng, 1500, 0.7) for tag in "abcdefgh"}
    if "difference" in request.node.name:
        table["b"] = table["a"] + table["b"] / 20
    _, found = fit(tmp_path, table | {"y": law(table) + rng.normal(0, 0.1, 1500)})
    assert set(delays(found)) == {"a", "b"}
    assert found["rmse"] < 0.55 * found["baselines"]["mean"]


@pytest.mark.slow
def test_a_symmetric_response_and_a_slow_one(tmp_path):
    rng = np.random.default_rng(2)
    table = {tag: drifting(rng, 1500, 0.5) for tag in "abcdef"}
    slow = np.convolve(late(table["d"], 12), 0.9 ** np.arange(80))[:1500] / 4
    y = np.cos(2 * late(table["c"], 7)) + slow + rng.normal(0, 0.05, 1500)
    _, found = fit(tmp_path, table | {"y": y})
    assert set(delays(found)) == {"c", "d"}
    assert delays(found)["c"] == 7
    assert found["rmse"] < 0.2


@pytest.mark.parametrize("walks", [False, True], ids=["noise", "random walks"])
@pytest.mark.slow
def test_unrelated_tags_make_no_useful_sensor(tmp_path, walks):
    claims = 0
    for seed in range(20):
        values = np.random.default_rng(seed).normal(size=(11, 500))
        table = dict(zip("abcdefghijy", values.cumsum(axis=1) if walks else values, strict=True))
        found = fit(tmp_path, table)[1]
        claims += bool(found["inputs"])
        assert found["inputs"] or "No tag carries information" in found["verdict"]
    assert claims <= 2


def test_an_included_tag_brings_no_others_into_a_sensor_of_noise(tmp_path):
    for values in np.random.default_rng(0).normal(size=(4, 9, 200)).cumsum(axis=2):
        found = fit(
            tmp_path, dict(zip("abcdefghy", values, strict=True)), "--include", "a", *LINEAR
        )[1]
        assert list(delays(found)) == ["a"]


def test_a_copy_of_the_target_is_refused_with_the_reason(tmp_path):
    table = log()
    table |= {"ppm": np.round(table["y"] * 1.8 + 32, 2), "analyser": late(table["y"], 2)}
    model, found = fit(tmp_path, table, *LINEAR)
    assert set(delays(found)) == {"a", "b"}
    assert [entry["tag"] for entry in found["set_aside"]] == ["ppm", "analyser"]
    assert found["set_aside"][1]["reason"] == "it is a copy of the target, 2 rows late"
    command = "sensor", "fit", tmp_path / "build.csv", "--target", "y", "-o", model
    assert "ppm cannot be an input: it is a copy" in refusal(*command, "--include", "ppm")
    assert "y cannot be an input: it is the target" in refusal(*command, "--include", "Y")
    assert "Did you mean analyser?" in refusal(*command, "--exclude", "a,analyzer")


def test_include_exclude_and_max_delay(tmp_path):
    assert set(delays(fit(tmp_path, log(), "--include", "E", *LINEAR)[1])) == {"e", "a", "b"}
    assert "b" not in delays(fit(tmp_path, log(), "--exclude", "b,c", *LINEAR)[1])
    assert delays(fit(tmp_path, log(), "--max-delay", 2, *LINEAR)[1])["b"] == 2
    assert fit(tmp_path, log(), "--exclude", "a,b,c,d,e,f", *LINEAR)[1]["inputs"] == []


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize(
    ("selector", "learner"),
    [("correlation", "anfis"), ("lasso", "mlp"), ("mrmr", "linear"), ("mifs", "anfis")],
)
def test_other_selectors_and_learners(tmp_path, recipe, selector, learner):
    options = "--recipe", recipe, "--selector", selector, "--learner", learner
    _, found = fit(tmp_path, log(), *options)
    assert "a" in delays(found)
    assert found["learner"] == {learner: 1}
    assert found["rmse_corrected"] < found["baselines"]["last_value"]


@pytest.mark.slow
def test_spikes_in_the_tags_and_wrong_results_do_little_harm(tmp_path):
    table, rng = log(rows=1500), np.random.default_rng(3)
    truth = table["y"].copy()
    for name, size in ("a", 60), ("b", -60), ("y", 12):
        table[name][rng.random(1500) < 0.03] += size
    model, found = fit(tmp_path, table)
    assert delays(found) == {"a": 0, "b": 3}
    assert np.median(np.abs(predict(model, table)["estimate"] - truth)) < 0.09


def test_pulses_that_the_target_follows_are_kept(tmp_path):
    table = log(rows=1500)
    pulses = np.random.default_rng(4).random(1500) < 0.03
    table["c"] += 40 * pulses
    table["y"] += 0.1 * (table["c"] - 100)
    model, _ = fit(tmp_path, table)
    assert rms((predict(model, without(table, "y"))["estimate"] - table["y"])[pulses]) < 0.3


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_a_tag_in_other_units_gives_the_same_estimates(tmp_path, recipe):
    table = log()
    plain = predict(fit(tmp_path, table, "--recipe", recipe)[0], table)["estimate"]
    table |= {"a": table["a"] * 1.8 + 32, "b": table["b"] / 3600 + 1e3}
    other = predict(fit(tmp_path, table, "--recipe", recipe)[0], table)["estimate"]
    assert np.abs(other - plain).max() < 1e-6 * table["y"].std()


@pytest.mark.slow
def test_the_screen_of_many_tags_keeps_the_causes(tmp_path):
    table = log(tags=[*(f"t{k}" for k in range(300)), "a", "b"], rows=750)
    assert delays(fit(tmp_path, table)[1]) == {"a": 0, "b": 3}


def test_the_causes_are_found_in_any_batch_of_tags(tmp_path, monkeypatch):
    monkeypatch.setattr("bedlevel.app.sensor.choosing.BATCH", 3)
    assert delays(fit(tmp_path, log(tags="cadefghb"), *LINEAR)[1]) == {"a": 0, "b": 3}


def test_too_little_to_learn_from(tmp_path):
    def message(table):
        plant = save(tmp_path / "p.csv", table)
        return refusal("sensor", "fit", plant, "--target", "y", "-o", tmp_path / "m.json")

    assert "y has 12 usable values" in message(part(log(), slice(12)))
    assert "y never changes" in message(log() | {"y": np.ones(600)})
    assert fit(tmp_path, part(log(), slice(20)))[1]["test_rows"] == 4


def test_rank(tmp_path):
    plant = save(tmp_path / "p.csv", log() | {"twin": log()["a"] * 2})
    table = columns(succeed("sensor", "rank", plant, "--target", "y"))
    assert list(table["tag"][:3]) == ["b", "a", "twin"]
    assert list(table["delay"][:3]) == [3, 0, 0]
    assert table["redundancy"][2] == pytest.approx(1)
    assert table["correlation"][1] == pytest.approx(np.corrcoef(log()["a"], log()["y"])[0, 1], 0.02)
