"""Soft sensors on the public plants, the sample exports and the simulated column."""

import csv

import numpy as np
import pytest

from bedlevel.app.papers.sensor_experiment import column_plant, fit_and_replay
from bedlevel.app.sensor.options import FitOptions
from tests.app.plants import LINEAR, covered, delays, fit, part, predict, rms, without
from tests.app.program import columns, refusal, slow, succeed, summary

SAME_AS_CLEAN = ["semicolon_decimal_comma", "bom_crlf", "title_rows", "units_row", "day_first"]
SAME_AS_CLEAN += ["month_first", "newest_first", "blank_rows", "quoted_thousands", "long_form"]
SAME_AS_CLEAN += ["spaces_and_case", "dead_tags", "utf16_tabs", "windows_1252"]
ENCODINGS = {"utf16_tabs": "utf-16", "windows_1252": "cp1252"}


def data(shared, name):
    return columns((shared / "data" / name / "data.csv").read_text())


@pytest.mark.parametrize(
    ("folder", "file", "count", "most"),
    [("data", "{}/data.csv", 6, 1.0), ("data/more_plants", "{}.csv", 8, 0.88)],
    ids=["first six", "eight more"],
)
@pytest.mark.slow
def test_protocol(shared, tmp_path, folder, file, count, most):
    ratios = []
    for row in csv.DictReader((shared / folder / "baselines.csv").read_text().splitlines()):
        table = columns((shared / folder / file.format(row["set"])).read_text())
        target = row["target"]
        end = int(0.7 * len(table[target]))
        model, found = fit(tmp_path, part(table, slice(end)), target=target)
        errors = predict(model, without(table, target))["estimate"] - table[target]
        ratios.append(rms(errors[end:]) / float(row["picked_rmse"]))
        assert len(found["inputs"]) <= 10
        export = summary("export", model, "-o", tmp_path / row["set"], "--arithmetic", "fixed")
        assert export["error_against_python"] < 0.001 * export["target_spread"]
        assert export["flash_bytes"] <= 64 * 1024
    assert len(ratios) == count
    assert max(ratios) <= 1.25, ratios
    assert np.exp(np.mean(np.log(ratios))) <= most, ratios


@pytest.mark.slow
def test_intervals_on_the_public_plants(shared, tmp_path):
    with_results, alone, frozen = [], [], []
    for folder, file in ("data", "{}/data.csv"), ("data/more_plants", "{}.csv"):
        for row in csv.DictReader((shared / folder / "baselines.csv").read_text().splitlines()):
            table = columns((shared / folder / file.format(row["set"])).read_text())
            target = row["target"]
            truth, rows = table[target], np.arange(len(table[target]))
            test = slice(int(0.7 * len(rows)), None)
            model, _ = fit(tmp_path, part(table, slice(test.start)), target=target)
            lab = np.where(rows % (20 if len(rows) >= 1000 else 5), np.nan, truth)
            with_results.append(covered(predict(model, table | {target: lab}), truth, test))
            answers = predict(model, without(table, target))
            alone.append(covered(answers, truth, test))
            frozen.append(np.mean(["frozen" in note for note in answers["note"]]))
    assert sum(0.85 <= share <= 0.96 for share in with_results) >= 12, with_results
    assert min(with_results) >= 0.8, with_results
    assert sum(share >= 0.75 for share in alone) >= 12, alone
    assert max(frozen) < 0.01, frozen


@pytest.mark.slow
def test_other_units_change_nothing_even_after_long_training(shared, tmp_path):
    table, target = part(data(shared, "distillation_cote"), slice(3000)), "Ethanol concentration"
    other = table | {"T1": (table["T1"] * 1.8 - 459.67).round(9)}
    kelvin, fahrenheit = (predict(fit(tmp_path, t, target=target)[0], t) for t in (table, other))
    assert np.abs(kelvin["estimate"] - fahrenheit["estimate"]).max() < 1e-6 * table[target].std()


def test_debutanizer_with_a_result_every_20_rows(shared, tmp_path):
    table = data(shared, "debutanizer")
    truth, rows, end = table["y"].copy(), np.arange(2394), int(0.7 * 2394)
    table["y"][rows % 20 > 0] = np.nan
    model, _ = fit(tmp_path, part(table, slice(end)))
    corrected, alone = (predict(model, log)["estimate"] for log in (table, without(table, "y")))
    held = truth[(rows - 1) // 20 * 20]
    assert rms((corrected - truth)[end:]) < min(rms((x - truth)[end:]) for x in (alone, held))


@pytest.mark.slow
def test_column_against_the_papers_recipe():
    plant, truth = column_plant(4000, seed=0)
    default, paper = (fit_and_replay(plant, FitOptions(name))[1] for name in ("default", "paper"))
    assert rms(default[:, 0] - truth[2800:]) ** 2 < 0.5 * rms(paper[:, 0] - truth[2800:]) ** 2
    measured = plant.target[2800:]
    assert 0.8 < np.mean((default[:, 1] < measured) & (measured < default[:, 2])) < 0.97


def run_form(shared, folder, name, *learner):
    path, model = shared / "forms" / f"{name}.csv", folder / "m.json"
    options = "--encoding", ENCODINGS.get(name, "utf-8")
    found = summary("sensor", "fit", path, "--target", "purity", "-o", model, *options, *learner)
    return found, columns(succeed("sensor", "predict", model, path, *options))


@pytest.fixture(scope="module")
def clean(shared, tmp_path_factory):
    return run_form(shared, tmp_path_factory.mktemp("clean"), "clean", *LINEAR)[1]


def test_clean_form(shared, tmp_path):
    found, _ = run_form(shared, tmp_path, "clean")
    assert delays(found) == {"top_temp": 0, "reflux": 3}
    assert found["rmse"] <= 0.11


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_other_forms_give_the_same_estimates(shared, tmp_path, clean, name):
    _, result = run_form(shared, tmp_path, name, *LINEAR)
    np.testing.assert_array_equal(result["estimate"], clean["estimate"])
    np.testing.assert_array_equal(result["time"], clean["time"])


@pytest.mark.parametrize(
    ("name", "fitted", "rows"),
    [("status_words", 594, 600), ("sparse_lab", 100, 600), ("shutdown_gap", 520, 520)],
)
@pytest.mark.parametrize("learner", [LINEAR, slow(())], ids=["linear", "default"])
def test_forms_with_less_data(shared, tmp_path, name, fitted, rows, learner):
    found, result = run_form(shared, tmp_path, name, *learner)
    assert delays(found) == {"top_temp": 0, "reflux": 3}
    assert (found["fitted_rows"], np.isfinite(result["estimate"]).sum()) == (fitted, rows)


@pytest.mark.parametrize(
    ("name", "words"), [("utf16_tabs", "--encoding"), ("duplicate_columns", "reflux")]
)
def test_refused_forms(shared, name, words):
    path = shared / "forms" / f"{name}.csv"
    assert words in refusal("sensor", "rank", path, "--target", "purity")


@pytest.mark.slow
def test_untouched_exports(shared, tmp_path):
    cote, air = (
        shared / "data" / name / "raw.csv" for name in ("distillation_cote", "air_quality")
    )
    command = "sensor", "fit", "-o", tmp_path / "m.json", "--target"
    found = summary(*command, "Ethanol concentration", cote, "--recipe", "paper")
    assert found["inputs"][0]["tag"] == "T1"
    assert found["rmse"] < 0.1 * found["baselines"]["mean"]
    found = summary(*command, "CO(GT)", air, "--missing", -200)
    assert found["rows"] == 9357
    assert found["rmse"] < 0.6 * found["baselines"]["mean"]
