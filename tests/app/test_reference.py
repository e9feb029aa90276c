"""The commands against another solver's answers for the reference tee and rod."""

import json

import numpy as np
import pytest

from bedlevel.app.probe.files.probe_file import read_probe
from tests.app.exports import Export
from tests.app.program import columns, depth_error, frames_from, save, stack, succeed, summary
from tests.app.tanks import estimated, held, judged, strange_tanks

SCORED = {"tee": (0.5, 3.0), "rod": (0.3, 1.9)}
EXACT = {"tee": 0.0705, "rod": 0.0328}  # m: the errors of version 0.3.0, which had no doubt
CURRENT = {"tee": 0.001, "rod": 0.002}


def cases_of(reference, shape):
    return columns((reference / f"{shape}-cases.csv").read_text())


@pytest.mark.parametrize("shape", ["rod", "tee"])
@pytest.mark.slow
def test_forward_is_within_one_per_cent_and_knows_its_error(reference, shape, tmp_path):
    inputs = reference / f"{shape}.toml", reference / f"{shape}-cases.csv"
    printed = summary("forward", *inputs, "-o", tmp_path / "v.csv")["discretisation_error"]
    ours = columns((tmp_path / "v.csv").read_text())
    exact = frames_from(np.load(reference / f"{shape}-resistance.npy"), ours, CURRENT[shape])
    errors = np.abs(stack(ours, "v_") / stack(exact, "v_") - 1)
    assert errors.max() < 0.01
    assert np.median(errors) < 0.004
    assert errors.max() / 3 < printed < errors.max() * 3


def test_paper_recipe_on_the_tee(reference, trained):
    model, own = trained("tee", "paper")
    cases = cases_of(reference, "tee")
    estimates = columns(succeed("estimate", model, reference / "tee-frames.csv"))
    assert own["unseen_cases"] == 3000
    assert own["log_z_correlation"] >= 0.9
    assert depth_error(estimates, cases["depth"], *SCORED["tee"]) <= 0.21
    logarithms = [np.log(stack(table, "z_")).ravel() for table in (estimates, cases)]
    assert np.corrcoef(logarithms)[0, 1] >= 0.9


@pytest.mark.parametrize(("shape", "bound"), [("rod", 0.045), ("tee", 1.4 * EXACT["tee"])])
def test_default_estimator_is_exact_and_honest(reference, trained, shape, bound):
    model, truth = trained(shape, "default")[0], cases_of(reference, shape)["depth"]
    estimates = columns(succeed("estimate", model, reference / f"{shape}-frames.csv"))
    assert depth_error(estimates, truth, *SCORED[shape]) <= bound
    assert 0.86 <= held(estimates, "depth", truth)[truth <= SCORED[shape][1]].mean() <= 0.97
    assert np.mean(estimates["status"] != "ok") <= 0.02
    assert model.stat().st_size < 10e6


@pytest.mark.parametrize("shape", ["rod", "tee"])
def test_without_doubt_nothing_is_lost(reference, trained, shape, tmp_path):
    """The doubt is set in the default model's own copy of the probe file, to save a training."""
    document = json.loads(trained(shape, "default")[0].read_text())
    document["probe"]["process"]["doubt"] = 0
    (model := tmp_path / "model.json").write_text(json.dumps(document))
    estimates = columns(succeed("estimate", model, reference / f"{shape}-frames.csv"))
    truth = cases_of(reference, shape)["depth"]
    assert 0.86 <= held(estimates, "depth", truth)[truth <= SCORED[shape][1]].mean() <= 0.95
    assert depth_error(estimates, truth, *SCORED[shape]) <= 1.05 * EXACT[shape]


def test_default_halves_the_papers_error_and_its_networks_beat_it(reference, trained):
    def error(recipe, *options):
        text = succeed(
            "estimate", trained("tee", recipe)[0], reference / "tee-frames.csv", *options
        )
        return depth_error(columns(text), cases_of(reference, "tee")["depth"], *SCORED["tee"])

    assert error("default") <= error("paper") / 2
    assert error("default", "--network-only") <= 0.15


@pytest.mark.parametrize("electrode", [1, 5, 10, 14])
def test_tee_survives_a_dead_electrode(reference, trained, electrode, tmp_path):
    frames = columns((reference / "tee-frames.csv").read_text())
    truth = cases_of(reference, "tee")["depth"]
    rows = np.flatnonzero(truth <= 3)[:200]
    dead = {
        name: values[rows] * (str(electrode) not in name.split("_"))
        for name, values in frames.items()
    }
    estimates = columns(
        succeed("estimate", trained("tee", "default")[0], save(tmp_path / "f.csv", dead))
    )
    given = np.isfinite(estimates["depth"])
    assert given.mean() >= 0.9
    assert np.sqrt(np.mean((estimates["depth"] - truth[rows])[given] ** 2)) <= 0.15
    assert all(f"without electrode {electrode}" in note for note in estimates["note"][given])


def test_rod_survives_each_dirty_electrode(reference, trained, tmp_path):
    resistances, truth = np.load(reference / "rod-resistance.npy"), cases_of(reference, "rod")
    dirty = np.arange(200) % 10
    resistances[np.arange(200), dirty, dirty] += 3.0 / (np.pi * 0.04 * 0.02)  # z over the area
    frames = frames_from(
        resistances, read_probe(reference / "rod.toml").channel_names, 0.002, 0.005
    )
    model = trained("rod", "default")[0]
    estimates = columns(succeed("estimate", model, save(tmp_path / "f.csv", frames)))
    named = np.array([f"electrode {k + 1} is dirty" for k in dirty]) == estimates["note"]
    assert named.reshape(20, 10).mean(axis=0).min() >= 0.9
    assert depth_error(estimates, truth["depth"], *SCORED["rod"]) <= 0.045


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ([1, 0, *range(2, 10)], "electrodes 1 and 2"),
        ([*range(8), 9, 8], "electrodes 9 and 10"),
        ([*range(1, 10), 0], "one too low"),
        ([*range(9, -1, -1)], "in reverse"),
    ],
)
def test_rod_names_its_wrong_wiring(reference, trained, order, cause, tmp_path):
    resistances = np.load(reference / "rod-resistance.npy")[:40, order][:, :, order]
    names = read_probe(reference / "rod.toml").channel_names
    frames = frames_from(resistances, names, 0.002, 0.005)
    estimates = estimated(trained("rod", "default")[0], frames, tmp_path)
    assert np.mean([cause in note for note in estimates["note"]]) >= 0.95


@pytest.mark.slow
def test_rod_measured_between_undriven_neighbours(reference, tmp_path):
    probe, pairs = tmp_path / "probe.toml", [[k, k + 1] for k in range(1, 10)]
    probe.write_text((reference / "rod.toml").read_text() + f"pairs = {pairs}\ndriven = false\n")
    succeed("train", probe, "-o", tmp_path / "model.json")
    injections = [*pairs, [1, 10], [1, 6], [5, 10]]
    names = [f"v_{a}_{b}_{m}_{n}" for a, b in injections for m, n in pairs if not {a, b} & {m, n}]
    frames = frames_from(np.load(reference / "rod-resistance.npy"), names, 0.002, noise=0.005)
    estimates = columns(
        succeed("estimate", tmp_path / "model.json", save(tmp_path / "f.csv", frames))
    )
    assert depth_error(estimates, cases_of(reference, "rod")["depth"], 0.3, 1.9) <= 0.045
    assert np.mean(estimates["status"] != "ok") <= 0.02

    # These readings are so exact that any change of the tank shows in them.
    described = read_probe(probe)
    for kind in "surface", "steel":
        frames = strange_tanks(described, kind, 60, rises=[-0.5, 0.5])  # That is 0.15 m.
        assert judged(estimated(tmp_path / "model.json", frames, tmp_path))[0].mean() >= 0.95


@pytest.mark.slow
def test_six_selected_electrodes_beat_the_papers_eighteen(reference, tmp_path):
    options = "-o", tmp_path, "--search", "exhaustive", "--size", 6, "--jobs", 2
    promised = summary("select", reference / "tee.toml", *options)["curve"][0]["depth_rmse"]
    succeed("train", tmp_path / "probe-06.toml", "-o", tmp_path / "m.json", "--jobs", 2)
    names = read_probe(tmp_path / "probe-06.toml").channel_names
    frames = frames_from(np.load(reference / "tee-resistance.npy"), names, 0.001, noise=0.01)
    estimates = columns(succeed("estimate", tmp_path / "m.json", save(tmp_path / "f.csv", frames)))
    error = depth_error(estimates, cases_of(reference, "tee")["depth"], *SCORED["tee"])
    assert error <= 0.17
    assert promised == pytest.approx(error, rel=0.25)
    flash, ram = Export(tmp_path / "m.json", tmp_path / "c", "fixed").on_cortex(
        "cortex-m0", "bedlevel_estimate"
    )
    assert flash <= 16_000
    assert ram <= 2000
