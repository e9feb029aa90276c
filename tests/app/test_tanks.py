"""Tanks that break their probe file, weak probes, and a window of frames."""

import numpy as np
import pytest

from bedlevel.app.probe.answers import pooled_answers
from bedlevel.app.probe.estimation import Estimator
from bedlevel.app.probe.files.model_file import read_model
from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.learn.probe.window import pooled
from tests.app.exports import Export
from tests.app.program import columns, frames_from, solved, stack, succeed, summary
from tests.app.tanks import (
    estimated,
    held,
    judged,
    measured,
    rms,
    rows_of,
    strange_tanks,
    uniform_frames,
)


def width(estimates):
    return estimates["depth_high"] - estimates["depth_low"]


def banded(estimates, count):
    """The share of true conductivities that their bands hold."""
    names = [f"profile_{k + 1}" for k in range(count)]
    return np.mean([held(estimates, name, estimates[f"true_{name}"]) for name in names])


def test_strange_tanks_are_answered_with_their_profile(probe, model, tmp_path):
    kinds = [strange_tanks(read_probe(probe), kind, 15) for kind in ("mixed", "steel", "shape")]
    frames = {name: np.concatenate([kind[name] for kind in kinds]) for name in kinds[0]}
    estimates = estimated(model, frames, tmp_path, "--profile")
    answered, covered, wrong = judged(estimates)
    assert answered.mean() >= 0.95
    assert covered.mean() >= 0.8
    assert not wrong.any()
    assert 0.8 <= banded(estimates, 6) <= 0.98
    assert not any("electrode" in note for note in estimates["note"])


def test_misfit_is_the_noise_found_over_the_noise_stated_squared(probe, model, tmp_path):
    for noise in 0.005, 0.006:
        frames = columns(solved("simulate", probe, "-n", 30, "--noise", noise, "--seed", 4))
        estimates = estimated(model, frames, tmp_path)
        assert np.nanmean(estimates["misfit"]) == pytest.approx((noise / 0.005) ** 2, rel=0.15)
        assert np.isnan(estimates["upper"]).all()


@pytest.fixture
def follow(probe, model, known, tmp_path):
    """Estimates with and without a window, for one tank whose bed passes through these depths."""

    def run(depths, holes=0.0):
        cases = rows_of(known, np.zeros(len(depths), int)) | {"depth": depths}
        frames, rng = measured(probe, cases, tmp_path), np.random.default_rng(0)
        for values in frames.values():
            values[rng.random(len(depths)) < holes] = np.nan
        return [estimated(model, frames, tmp_path, "--window", n) for n in (9, 1)]

    return run


@pytest.mark.parametrize("holes", [0, 0.05])
def test_window_narrows_the_interval_of_a_still_tank(follow, holes):
    nine, one = follow(np.full(20, 0.6), holes)
    assert nine["depth"][0] == one["depth"][0]
    assert width(nine)[8:].mean() < 0.8 * width(one)[8:].mean()
    assert np.abs(nine["depth"] - 0.6).max() < 0.05


def test_window_forgets_all_before_a_jump(follow):
    nine, one = follow(np.repeat([0.5, 0.7], [9, 1]))
    assert nine["depth"][-1] == one["depth"][-1] == pytest.approx(0.7, abs=0.05)


def test_window_keeps_up_with_a_drift(follow):
    depths = 0.5 + 0.004 * np.arange(30)
    nine, one = follow(depths)
    assert abs(np.mean(nine["depth"] - one["depth"])) < 0.008  # A plain mean lags by 0.016 m.
    assert held(nine, "depth", depths).mean() >= 0.8


def test_pooling_gives_the_mean_and_the_end_of_the_line_despite_holes(probe):
    frames = 1 + 1e-3 * np.random.default_rng(0).normal(size=(7, 3))
    frames[2, 0] = frames[-1, 2] = np.nan
    readings, worths = pooled(frames, read_probe(probe).instrument)
    for k, times in enumerate([np.delete(np.arange(7), 2), np.arange(7)]):
        end = np.polyval(np.polyfit(times, frames[times, k], 1), 6)
        assert readings[:, k] == pytest.approx([frames[times, k].mean(), end], rel=1e-10)
    assert np.isnan(readings[:, 2]).all()
    assert worths[0] == pytest.approx(6)


def test_reference_tanks_get_no_confident_wrong_level(reference, trained):
    frames = reference / "tanks" / "frames.csv"
    estimates = columns(succeed("estimate", trained("rod", "default")[0], frames, "--profile"))
    (answered, covered, wrong), kinds = judged(estimates), estimates["kind"]
    eight = ~np.isin(kinds, ["weak", "hindered"])
    for kind in set(kinds[eight]):
        assert answered[kinds == kind].mean() >= 0.95, kind
        assert covered[kinds == kind].mean() >= 0.8, kind
    assert rms((estimates["depth"] - estimates["true_depth"])[eight]) <= 0.065
    assert wrong[eight].mean() <= 0.01
    assert answered[kinds == "weak"].mean() >= 0.7
    assert wrong[kinds == "weak"].mean() <= 0.03
    assert wrong[kinds == "hindered"].mean() <= 0.05
    assert np.mean(["electrode" in note for note in estimates["note"]]) <= 0.02
    assert 0.8 <= banded(estimates, 10) <= 0.98
    evident = np.isfinite(estimates["upper"])
    assert evident.sum() >= 10
    assert held(estimates, "upper", estimates["true_upper"])[evident].mean() >= 0.8


@pytest.mark.slow
def test_declared_upper_interface_is_found_with_the_bed(reference, tmp_path):
    model, table = tmp_path / "m.json", columns((reference / "tanks" / "frames.csv").read_text())
    own = summary("train", reference / "tanks" / "two-interfaces.toml", "-o", model)
    estimates = estimated(model, rows_of(table, table["kind"] == "hindered"), tmp_path)
    for name, bound in ("depth", 0.08), ("upper", 0.17):
        assert rms(estimates[name] - estimates[f"true_{name}"]) <= bound
        assert held(estimates, name, estimates[f"true_{name}"]).mean() >= 0.8
    assert own["upper_rmse"] <= 0.17

    frames = rows_of(table, table["kind"] == "hindered")
    firmware = Export(model, tmp_path / "c", "fixed").build(["-O2"])
    firmware.check_vectors()
    assert rms(firmware.run_table(frames)["upper"] - frames["true_upper"]) <= 2 * 0.17


def test_nine_frames_beat_one_and_stay_honest(reference, trained):
    """Only the last of each nine frames is answered, which saves eight ninths of the time."""
    model = read_model(trained("rod", "default")[0])
    probe, resistances = model.probe, np.load(reference / "rod-resistance.npy")
    truth = columns((reference / "rod-cases.csv").read_text())["depth"]
    frames = frames_from(resistances.repeat(9, axis=0), probe.channel_names, 0.002, 0.005)
    windows = stack(frames, "v_").reshape(len(truth), 9, -1)
    estimator = Estimator(model)
    readings, worths = zip(*(pooled(nine, probe.instrument) for nine in windows), strict=True)
    answers = pooled_answers(probe, estimator.view, model.threshold, readings, worths)
    names = "depth", "depth_low", "depth_high"
    nine = {name: np.array([found.get(name, np.nan) for found, *_ in answers]) for name in names}
    assert rms(nine["depth"] - truth) < rms(estimator(windows[:, -1]).values["depth"] - truth)
    assert 0.86 <= held(nine, "depth", truth).mean() <= 0.97


@pytest.mark.parametrize("shape", ["rod", "tee"])
def test_uniform_reference_tanks_have_no_interface(reference, trained, shape, tmp_path):
    frames = uniform_frames(reference / f"{shape}.toml", 200, tmp_path)
    found, by_networks = (
        estimated(trained(shape, "default")[0], frames, tmp_path, *options)["status"]
        == "no_interface"
        for options in ([], ["--network-only"])
    )
    assert found.mean() >= 0.92
    assert by_networks[found].mean() >= 0.9


@pytest.mark.slow
def test_measured_surveys_of_borkum(shared, tmp_path):
    folder, model = shared / "data" / "borkum", tmp_path / "m.json"
    succeed("train", folder / "probe.toml", "-o", model)
    estimates = columns(succeed("estimate", model, folder / "frames.csv", "--profile"))
    assert np.abs(estimates["depth"] - estimates["half_way"]).max() < 1
    log, rings = columns((folder / "log.csv").read_text()), 52.25 + 0.75 * np.arange(18)
    for row, survey in enumerate(estimates["survey"]):
        own = rows_of(log, log["survey"] == survey)
        profile = [estimates[f"profile_{k + 1}"][row] for k in range(18)]
        ratios = profile / np.interp(rings, own["depth"], own["conductivity"])
        assert np.median(np.abs(np.log(ratios))) < 0.25  # The log itself is only this good.


@pytest.mark.slow
def test_probe_in_sea_water_claims_little_of_a_uniform_tank(shared, tmp_path):
    probe, model = shared / "probes" / "sea_water.toml", tmp_path / "m.json"
    assert summary("train", probe, "-o", model)["interval_coverage"] >= 0.86
    estimates = estimated(model, uniform_frames(probe, 50, tmp_path), tmp_path)
    narrow = width(estimates) < (1.65 - 0.35) / 2
    assert narrow.mean() <= 0.08  # This is the allowance for a uniform tank on any probe.


@pytest.mark.slow
def test_two_rings_know_their_limit(shared, tmp_path):
    own = summary("train", shared / "probes" / "two_rings.toml", "-o", tmp_path / "m.json")
    assert own["interval_coverage"] >= 0.86
    # The limit and the errors are each measured to some 4 %.
    assert own["depth_limit"] < 1.1 * min(own["depth_rmse"], own["network_depth_rmse"])
