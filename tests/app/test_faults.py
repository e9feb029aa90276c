"""A probe in a real plant: what the default estimator says of each fault."""

import numpy as np
import pytest

from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.app.probe.networks import Plan
from bedlevel.app.probe.training import train
from bedlevel.app.runtime.workers import Workers
from tests.app.program import SMALL_ROD, refusal, save, slow, summary
from tests.app.tanks import estimated, measured, rows_of

each_size = pytest.mark.parametrize("known", [20, slow(100)], indirect=True)


@pytest.fixture
def estimate(model, tmp_path):
    def run(table, using=model):
        return estimated(using, table, tmp_path)

    return run


@pytest.fixture
def measure(probe, tmp_path):
    """Noisy frames of other cases."""

    def run(cases, using=probe):
        return measured(using, cases, tmp_path)

    return run


def voltages(table):
    return {name: values for name, values in table.items() if name.startswith("v_")}


def rmse(estimates, known):
    return np.sqrt(np.nanmean((estimates["depth"] - known["depth"]) ** 2))


def share(estimates, status, words=""):
    return np.mean([words in note for note in estimates["note"]] & (estimates["status"] == status))


@pytest.mark.parametrize("kind", ["empty", "zero", "noise"])
@each_size
def test_dead_electrode_is_named_and_left_out(estimate, known, kind):
    rng = np.random.default_rng(0)
    size = {"empty": np.nan, "zero": 0, "noise": 0.05}[kind]
    for name, values in voltages(known).items():
        if "3" in name.split("_"):
            known[name] = size * rng.normal(size=len(values))
    estimates = estimate(known)
    assert share(estimates, "degraded", "without electrode 3") >= 0.95
    assert rmse(estimates, known) < 0.05


@pytest.mark.parametrize("factor", [np.nan, 1.2, -40])
@each_size
def test_empty_cell_or_spike_is_left_out(estimate, known, factor):
    clean = estimate(known)
    known["v_2_3_5"] *= factor
    estimates = estimate(known)
    assert share(estimates, "degraded", "without v_2_3_5") >= 0.95
    assert rmse(estimates, known) < 1.2 * rmse(clean, known)


@each_size
def test_dirty_electrode_is_named_with_its_impedance(estimate, measure, known):
    known["z_4"][:] = 3.0
    estimates = estimate(measure(known))
    assert share(estimates, "ok", "electrode 4 is dirty") >= 0.95
    assert np.nanmedian(estimates["z_4"]) == pytest.approx(3.0, rel=0.03)
    assert rmse(estimates, known) < 0.05


@pytest.mark.parametrize(
    ("factor", "cause"), [(1e3, "millivolts"), (1e-3, "too small"), (-1, "sign")]
)
@each_size
def test_wrong_unit_or_sign_is_rejected(estimate, known, factor, cause):
    estimates = estimate({name: factor * v for name, v in voltages(known).items()})
    assert share(estimates, "rejected", cause) == 1
    assert np.isnan(estimates["depth"]).all()


@each_size
def test_ten_times_the_current_gives_no_wrong_level(estimate, known):
    estimates = estimate({name: 10 * v for name, v in voltages(known).items()})
    assert share(estimates, "rejected", "the current") >= 0.8
    missed = np.fmax(
        estimates["depth_low"] - known["depth"], known["depth"] - estimates["depth_high"]
    )
    assert np.mean(missed > 0.1) <= 0.02


@each_size
def test_swapped_leads_are_named(estimate, measure, known, tmp_path):
    (tmp_path / "swapped.toml").write_text(
        SMALL_ROD.replace("0.36, 0.52, 0.68, 0.84", "0.84, 0.52, 0.68, 0.36")
    )
    estimates = estimate(measure(known, tmp_path / "swapped.toml"))
    assert share(estimates, "rejected", "electrodes 2 and 5") >= 0.95


@pytest.mark.parametrize(
    ("rings", "cause"),
    [
        slow("0.2, 0.36, 0.52, 0.68, 1.0, 0.84", "electrodes 5 and 6"),
        slow("0.36, 0.52, 0.68, 0.84, 1.0, 0.2", "one too low"),
        slow("1.0, 0.2, 0.36, 0.52, 0.68, 0.84", "one too high"),
        ("1.0, 0.84, 0.68, 0.52, 0.36, 0.2", "in reverse"),
    ],
)
def test_wrong_numbering_is_named(estimate, measure, known, tmp_path, rings, cause):
    wired = tmp_path / "wired.toml"
    wired.write_text(SMALL_ROD.replace("0.2, 0.36, 0.52, 0.68, 0.84, 1.0", rings))
    assert share(estimate(measure(rows_of(known, slice(20)), wired)), "rejected", cause) >= 0.95


@each_size
def test_another_probes_frames_are_rejected(estimate, measure, known, tmp_path):
    other = SMALL_ROD.replace("0.2, 0.36, 0.52, 0.68, 0.84", "0.5, 0.6, 0.7, 0.8, 0.9")
    (tmp_path / "other.toml").write_text(other)
    estimates = estimate(measure(known, tmp_path / "other.toml"))
    assert share(estimates, "rejected", "wrong probe") >= 0.95


@pytest.mark.parametrize(("liquid", "side"), [("sigma0", "below reach"), ("sigma1", "above reach")])
@each_size
def test_uniform_tank_has_no_interface(estimate, measure, known, liquid, side):
    known["sigma0"] = known["sigma1"] = known[liquid]
    estimates = estimate(measure(known))
    assert share(estimates, "no_interface", side) >= 0.9
    assert np.nanmedian(estimates[liquid] / known[liquid]) == pytest.approx(1, abs=0.01)


def test_calibration_finds_the_gains(estimate, measure, known, model, tmp_path):
    gains = np.array([1.02, 0.97, 1.0, 1.03, 0.99, 0.98])

    def through_instrument(table):
        return {name: v * gains[int(name.split("_")[3]) - 1] for name, v in voltages(table).items()}

    mixed = {name: v[:50].copy() for name, v in known.items()}
    mixed["sigma0"][:] = mixed["sigma1"][:] = 0.07
    frames, better = (
        save(tmp_path / "u.csv", through_instrument(measure(mixed))),
        tmp_path / "m.json",
    )
    found = summary("calibrate", model, frames, "--conductivity", 0.07, "-o", better)["gains"]
    np.testing.assert_allclose([row["gain"] for row in found], gains, atol=0.004)
    calibrated = estimate(through_instrument(known), better)
    assert share(calibrated, "ok") >= 0.97
    assert rmse(calibrated, known) < 1.2 * rmse(estimate(known), known)
    assert "S/m" in refusal("calibrate", model, frames, "--conductivity", 0.7, "-o", better)


@pytest.mark.slow
def test_layered_frames_cannot_calibrate(model, simulated, tmp_path):
    message = refusal("calibrate", model, simulated, "--conductivity", 0.07, "-o", tmp_path / "m")
    assert "mixed" in message


@pytest.mark.slow
def test_stated_floor_and_gains_widen_the_intervals(estimate, known, tmp_path):
    probe, noisier = tmp_path / "probe.toml", tmp_path / "noisier.json"
    probe.write_text(SMALL_ROD + "noise_floor = 0.002\ngain_error = 0.02\n")
    trained = summary("train", probe, "-o", noisier)
    assert 0.86 <= trained["interval_coverage"] <= 0.95
    assert trained["share_ok"] >= 0.97
    wide, narrow = (
        np.nanmean(e["depth_high"] - e["depth_low"])
        for e in (estimate(known, noisier), estimate(known))
    )
    assert wide > 1.3 * narrow


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[0.02, 0.05]", "[0.003, 0.008]"),  # a contrast of up to 50
        ("[0.002, 0.1]", "[1e-5, 1e-4]"),  # contact impedances that hardly count
        ("[process]", "electrodes = [1, 3, 5]\n[process]"),
        ("noise = 0.005", "noise = 0.05"),
    ],
)
@pytest.mark.slow
def test_unlike_probes_get_honest_models(tmp_path, old, new):
    (tmp_path / "probe.toml").write_text(
        SMALL_ROD.replace(old, new).replace("[measurement]", "doubt = 0\n[measurement]")
    )
    result = train(read_probe(tmp_path / "probe.toml"), 0, Workers(), 2500, plan=Plan((6,), 1, 60))[
        1
    ]
    assert result["share_ok"] >= 0.97
    assert result["interval_coverage"] >= 0.84
    assert result["depth_rmse"] < min(1.3 * result["depth_limit"], result["network_depth_rmse"])


def test_one_layered_state_cannot_calibrate(measure, known, model, tmp_path):
    state = {"sigma0": 0.12, "sigma1": 0.04, "depth": 0.85, "width": 0.3}
    frames = save(
        tmp_path / "f.csv", measure(known | {k: np.full(100, v) for k, v in state.items()})
    )
    assert "mixed" in refusal(
        "calibrate", model, frames, "--conductivity", 0.12, "-o", tmp_path / "m"
    )


@pytest.mark.slow
def test_frames_beyond_the_memory_are_fewer_and_still_train(probe, monkeypatch):
    rod = read_probe(probe)
    monkeypatch.setattr("bedlevel.app.probe.lessons.MOST_VOLTAGES", 1500 * len(rod.channels))
    result = train(rod, 0, Workers(), plan=Plan((6,), 1, 60))[1]
    assert (result["cases"], result["unseen_cases"]) == (1500, 120)
    assert result["network_depth_rmse"] < 0.6 / np.sqrt(12) / 2  # half the error of a blind guess
