"""A sensor in service: the cases of ../shared/service, and synthetic ones."""

import numpy as np
import pytest

from tests.app.plants import covered, fit, log, part, predict, rms, without
from tests.app.program import columns, save, summary


@pytest.fixture(scope="module")
def case(shared):
    return lambda name: columns((shared / "service" / f"{name}.csv").read_text())


@pytest.fixture(scope="module")
def model(case, tmp_path_factory):
    return fit(tmp_path_factory.mktemp("service"), case("history"), target="purity")[0]


def scored(model, table, *options):
    plant, output = save(model.with_name("plant.csv"), table), model.with_name("out.csv")
    found = summary("sensor", "predict", model, plant, "-o", output, *options)
    return columns(output.read_text()), found


def test_healthy(model, case):
    table = case("healthy")
    answers, found = scored(model, table)
    assert 0.85 <= covered(answers, case("truth")["purity"]) <= 0.96
    assert answers["status"][:7].tolist() == ["starting"] * 6 + ["ok"]
    assert np.mean(answers["status"][6:] == "ok") >= 0.98
    errors = answers["estimate"] - table["purity"]
    assert (found["results"], found["refit"]) == (125, False)
    assert (found["rmse"], found["bias"]) == pytest.approx((rms(errors), np.nanmean(errors)))
    assert found["interval_coverage"] == covered(answers, table["purity"])


@pytest.mark.parametrize(("name", "note"), [("frozen", "frozen: steam"), ("dead", "held: steam")])
def test_a_failed_transmitter(model, case, name, note):
    answers = predict(model, case(name))
    assert np.mean(answers["status"][330:] == "held") > 0.99
    assert all(note in text for text in answers["note"][330:])
    assert not any("steam" in text for text in answers["note"][:300])
    assert covered(answers, case("truth")["purity"], slice(330, None)) >= 0.8


@pytest.mark.parametrize(("name", "refit"), [("drift", False), ("reversed", True)])
def test_a_plant_that_changes(model, case, name, refit):
    answers, found = scored(model, case(name))
    assert covered(answers, case(name)["purity"], slice(300, None)) >= 0.8
    assert (found["refit"], "Fit again" in found["verdict"]) == (refit, refit)


def test_the_correction_keeps_up_with_a_drift(model, case):
    assert rms((predict(model, case("drift"))["estimate"] - case("drift")["purity"])[300:]) < 0.17


def test_offset_in_two_runs(model, case, tmp_path):
    table, state = case("offset"), ("--state", tmp_path / "state")
    halves = part(table, slice(750)), part(table, slice(750, None))
    first, second = (predict(model, half, *state) for half in halves)
    for name, values in predict(model, table).items():
        np.testing.assert_array_equal(np.append(first[name], second[name]), values)
    assert set(predict(model, halves[1])["status"][:6]) == {"starting"}


@pytest.mark.parametrize(
    ("name", "options", "most"), [("grades", [], 0.13), ("batches", ["--batch", "batch"], 0.6)]
)
@pytest.mark.slow
def test_grades_and_batches(case, tmp_path, name, options, most):
    table = case(name)
    end = int(0.7 * len(table["purity"]))
    model, found = fit(tmp_path, part(table, slice(end)), *options, target="purity")
    errors = predict(model, without(table, "purity"))["estimate"] - table["purity"]
    assert max(found["rmse"], rms(errors[end:])) <= most


@pytest.mark.parametrize("every", [1, 12, 9999])
def test_skewed(case, tmp_path, every):
    table, truth = case("skewed"), case("skewed")["purity"]
    model, _ = fit(tmp_path, part(table, slice(2000)), target="purity")
    table["purity"][np.arange(3000) % every > 0] = np.nan
    answers = predict(model, table)
    assert answers["low"].min() >= 0
    for fifth in np.array_split(2000 + np.argsort(answers["estimate"][2000:]), 5):
        assert covered(answers, truth, fifth) >= 0.8


def test_results_during_an_outage_leave_no_offset_behind(tmp_path):
    model, table = fit(tmp_path, log())[0], log(3)
    truth = table["y"].copy()
    table["y"][np.arange(600) % 10 > 0], table["b"][200:400] = np.nan, np.nan
    table["b"][199] = 110
    assert rms((predict(model, table)["estimate"] - truth)[404:430]) < 0.13


def test_a_tag_may_rest_as_long_as_it_did_in_training(tmp_path):
    def resting(seed, rows):
        table = log(seed)
        stepped = table["b"][np.arange(600) // rows * rows]
        return table | {"b": stepped, "y": table["y"] + 0.12 * (stepped - np.roll(table["b"], 3))}

    model, _ = fit(tmp_path, resting(0, 20))
    assert "frozen: b" not in predict(model, resting(1, 25))["note"]
    assert predict(model, resting(1, 100))["note"][99] == "frozen: b"


def test_a_tag_outside_its_range_is_named_and_widens_the_interval(tmp_path):
    model, table = fit(tmp_path, log())[0], without(log(4), "y")
    table["b"][300:] += 40
    answers = predict(model, table)
    widths = answers["high"] - answers["low"]
    assert set(answers["note"][310:]) <= {"outside: b", "outside: a, b", "outside: b, a"}
    assert widths[310:].min() > 5 * np.median(widths[:300])


def test_a_typo_that_makes_the_rmse_is_named(model, case):
    table = case("healthy")
    assert "one result" not in scored(model, table)[1]["verdict"]
    table["purity"][600] = 901.5
    assert "one result, 901.5." in scored(model, table)[1]["verdict"]


def test_the_report_of_a_prediction(tmp_path):
    model, table = fit(tmp_path, log())[0], log(5)
    table["y"] = 180 - table["y"]
    _, found = scored(model, table, "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert found["verdict"][:30] in page
    assert f"{found['rmse']:.3g}" in page
