"""Estimates are causal, bounded and the same however the rows arrive."""

import io
import json
from itertools import product

import numpy as np
import pytest

from tests.app.plants import fit, log, part, predict, rms, stamps, without
from tests.app.program import columns, refusal, save, succeed


@pytest.fixture(scope="module", params=["default", "paper"])
def model(request, tmp_path_factory):
    table = log()
    table["a"][::25] += 60  # so that a filter is part of the model
    table["y"][5::40] += 9
    options = "--recipe", request.param, "--include", "a,b", "--lab-delay", 2
    return fit(tmp_path_factory.mktemp("sensor"), table, *options)[0]


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("sensor"), log())[0]


@pytest.fixture
def rough():
    """An unseen log with holes, spikes, a shutdown and few results."""
    table, rng = log(7, 300), np.random.default_rng(0)
    for name, share in ("a", 0.1), ("b", 0.1), ("y", 0.6):
        table[name][rng.random(300) < share] = np.nan
    table["a"][30::50], table["b"][77] = 160, 1e9
    return part(table, np.r_[:150, 200:300])


def same(first, second, rows=slice(None)):
    for name in ("estimate", "low", "high"):
        np.testing.assert_allclose(first[name][rows], second[name][rows], rtol=0, atol=1e-8)
    for name in ("status", "note"):
        assert list(first[name][rows]) == list(second[name][rows])


def test_later_values_never_change_an_earlier_estimate(model, rough):
    before = predict(model, rough)
    rough["y"][99:] = 80  # known two rows later
    rough["a"][101:] += 9
    after = predict(model, rough)
    same(before, after, slice(101))
    assert abs(before["estimate"][101] - after["estimate"][101]) > 1e-3


def test_rows_fed_one_at_a_time(model, rough, monkeypatch):
    whole = predict(model, rough)
    text = model.with_name("plant.csv").read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    same(columns(succeed("sensor", "predict", model, "-")), whole)


@pytest.mark.parametrize(
    ("place", "years"),
    [
        *product([0, 3, 100, 152], [[2042], [2042] * 2, [2042] * 10, [2042, 2050, 2035]]),
        *product([3, 100, 152], [[1999] * 2]),  # At the very start, these are a true shutdown.
    ],
    ids=str,
)
def test_wrongly_dated_lines_cost_only_themselves(model, rough, monkeypatch, place, years):
    """The other rows get the answers of a file without those lines, also just after a shutdown."""
    rough, wrong = part(rough, np.r_[max(place - 20, 0) : place + 25]), min(place, 20)
    kept = np.r_[:wrong, wrong + len(years) : len(rough["y"])]
    expected = predict(model, part(rough, kept))
    year = rough["time"][0][:4]
    for k, other in enumerate(years, wrong):
        rough["time"][k] = f"{other}{rough['time'][k][4:]}"
    text = save(model.with_name("stream.csv"), rough).read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    found = columns(succeed("sensor", "predict", model, "-"))
    found = part(found, np.char.startswith(found["time"], year))
    assert found["time"].tolist() == expected["time"].tolist()
    same(found, expected)


def test_a_lab_file_with_times_off_the_grid(model, rough, tmp_path):
    known = np.isfinite(rough["y"])
    times = stamps(300, offset=7)[np.r_[:150, 200:300]]
    lab = save(tmp_path / "lab.csv", part({"time": times, "y": rough["y"]}, known))
    same(predict(model, without(rough, "y"), "--lab", lab), predict(model, rough))


def test_nothing_reaches_across_a_shutdown(model, rough):
    """But for the stretch of the intervals, which the earlier results have set."""
    rough["a"][150] = rough["b"][150] = 100
    after, whole = predict(model, part(rough, slice(150, None))), predict(model, rough)
    np.testing.assert_allclose(whole["estimate"][150:], after["estimate"], rtol=0, atol=1e-8)
    rough["y"][:150] = np.nan
    same(part(predict(model, rough), slice(150, None)), after)


def test_far_outside_is_bounded_and_flagged(model):
    for shift in 60, 1e4, -1e12:
        table = without(log(8), "y")
        table["b"][300:] += shift
        result = predict(model, table)
        assert np.abs(result["estimate"] - 90).max() < 25
        assert set(result["status"][305:]) == {"outside"}
        assert np.mean(result["status"][:300] == "ok") > 0.8


def test_a_missing_reading_is_carried_forward(default):
    table = without(log(9), "y")
    table["a"][50:53] = table["a"][49]
    filled = predict(default, table)
    table["a"][50:53] = table["c"][70] = np.nan
    result = predict(default, table)
    np.testing.assert_array_equal(result["estimate"], filled["estimate"])
    assert list(np.flatnonzero(result["status"] == "held")) == [50, 51, 52]
    table["a"][:2] = table["b"][:1] = np.nan
    assert list(np.isnan(predict(default, table)["estimate"][:3])) == [True, False, False]


def test_intervals_hold_about_nine_in_ten(default):
    table = log(10, 2000)
    result = predict(default, without(table, "y"))
    assert 0.8 < np.mean((result["low"] < table["y"]) & (table["y"] < result["high"])) < 0.97


def test_results_remove_a_new_offset_but_one_typo_does_not_make_one(default):
    table = log(11)
    table["y"][300:] += 2
    truth = table["y"].copy()
    table["y"][100] += 9
    table["y"][np.arange(600) % 10 > 0] = np.nan
    errors = predict(default, table)["estimate"] - truth
    assert rms(errors[100:300]) < 0.14
    assert rms(errors[330:]) < 0.2


def test_the_time_step_binds(default, tmp_path):
    table = log(12)
    finer = part(table, np.arange(1199) // 2 + np.arange(1199) % 2) | {"time": stamps(1199, 5)}
    same(predict(default, without(finer, "y")), predict(default, without(table, "y")))
    coarser = save(tmp_path / "c.csv", part(table, slice(None, None, 3)))
    assert "10 min" in refusal("sensor", "predict", default, coarser)


def test_damaged_models_are_refused(default, tmp_path):
    plant = save(tmp_path / "p.csv", log())
    for change, words in [
        (lambda d: d["sensor"]["regressor"]["weights"].pop(), "do not fit together"),
        (lambda d: d["sensor"]["terms"][0].update(delay=-1), "a delay or a lag is not valid"),
        (lambda d: d["tags"].pop(), "the list of tags"),
        (lambda d: d.update(version=9), "newer"),
        (lambda d: d.update(format="bedlevel probe model"), "not a sensor model"),
    ]:
        document = json.loads(default.read_text())
        change(document)
        (tmp_path / "m.json").write_text(json.dumps(document))
        assert words in refusal("sensor", "predict", tmp_path / "m.json", plant)


def test_a_line_dated_a_little_ahead_leaves_no_trace_in_later_answers(model, rough, monkeypatch):
    rough = part(rough, np.r_[:60])
    expected = predict(model, part(rough, np.r_[:30, 31:60]))
    rough["time"][30] = rough["time"][36]
    text = save(model.with_name("stream.csv"), rough).read_bytes()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    found = columns(succeed("sensor", "predict", model, "-"))
    latest = {time: k for k, time in enumerate(found["time"])}
    same(part(found, list(latest.values())), expected)
