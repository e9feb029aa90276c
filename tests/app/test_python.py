"""`import bedlevel` does the probe's work as the commands do, from any script."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import bedlevel
from bedlevel.app import api
from tests.app.fuzzing import FRAMES, PROBE_MODEL, SENSORS
from tests.app.plants import fit, log
from tests.app.program import (
    ENTRY,
    SMALL_ROD,
    attempt,
    columns,
    refusal,
    save,
    stack,
    succeed,
    summary,
)


def script(folder, text, **settings):
    """What a script prints, on both streams."""
    (folder / "script.py").write_text(text)
    env = os.environ | {"PYTHONPATH": str(ENTRY.parent)} | settings
    command = [sys.executable, "script.py"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def assert_same(found, expected, rtol):
    for name, values in found.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(values, expected[name], rtol, err_msg=name)
        else:
            assert list(values) == list(expected[name])


def test_the_names_are_loaded_on_first_use_and_need_no_extra(tmp_path):
    text = """
import sys
import bedlevel
print("numpy" in sys.modules, "train" in dir(bedlevel), hasattr(bedlevel, "trian"))
from bedlevel import *
print({"pandas", "sklearn", "matplotlib", "distributed", "meshio", "openpyxl"} & set(sys.modules))
"""
    assert script(tmp_path, text) == "False True False\nset()\n"
    assert bedlevel.__all__ == api.__all__


def test_version():
    assert succeed("--version") == f"bedlevel {bedlevel.__version__}\n"
    assert f"\n## {bedlevel.__version__}\n" in (ENTRY.parent / "CHANGELOG.md").read_text("utf-8")


@pytest.mark.slow
def test_a_bare_script_with_many_threads_writes_the_commands_files(tmp_path, probe, model):
    sensor, _ = fit(tmp_path, log(rows=3000), "--seed", 3)
    text = f"""
import numpy as np
import bedlevel
print("once")
bedlevel.train(bedlevel.read_probe({str(probe)!r}), jobs=2).save("probe.json")
table = np.genfromtxt("build.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
bedlevel.fit_sensor(table, "y", seed=3).save("python.json")
"""
    assert script(tmp_path, text, OPENBLAS_NUM_THREADS="4") == "once\n"
    assert (tmp_path / "probe.json").read_bytes() == model.read_bytes()
    assert (tmp_path / "python.json").read_bytes() == sensor.read_bytes()


@pytest.mark.slow
def test_simulate_and_learn_from_the_table(tmp_path, probe, capfd):
    table = bedlevel.simulate(probe, 300, seed=2, noise=0.02)
    expected = columns(succeed("simulate", probe, "-n", 300, "--seed", 2, "--noise", 0.02))
    assert list(table) == list(expected)
    assert_same(table, expected, 1e-8)
    model = bedlevel.train(probe, data=table, recipe="paper", output=tmp_path / "python.json")
    assert capfd.readouterr() == ("", "")
    data, path = save(tmp_path / "data.csv", table), tmp_path / "command.json"
    told = summary("train", probe, "--data", data, "--recipe", "paper", "-o", path)
    assert (tmp_path / "python.json").read_bytes() == path.read_bytes()
    assert model.summary["depth_rmse"] == told["depth_rmse"]


@pytest.mark.slow
def test_select_electrodes(tmp_path, probe, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = bedlevel.select_electrodes(probe, search="sbs", size=5, keep=[1, 6], tolerance=1)
    assert not os.listdir()
    told = summary("select", probe, "-o", "d", "--search", "sbs", "--size", 5, "--keep", "1,6")
    assert found.summary["curve"] == told["curve"]
    assert found.summary["smallest_size"] == 5
    assert found["size"].tolist() == [5, 6]
    assert found["electrodes"][0] == found.probes[5].numbers
    assert found.probes[5].document == bedlevel.read_probe("d/probe-05.toml").document


@pytest.mark.slow
def test_many_frames_are_spread_over_workers(model, known, tmp_path):
    expected = columns(succeed("estimate", model, save(tmp_path / "f.csv", known)))
    assert_same(bedlevel.load_model(model).estimate(known, jobs=2), expected, 1e-5)


@pytest.mark.slow
def test_calibrate(model, probe, tmp_path):
    case = {"sigma0": [0.1], "sigma1": [0.1], "depth": [0.5], "width": [0.3]}
    cases = save(tmp_path / "c.csv", case | {f"z_{k}": [0.01] for k in range(1, 7)})
    succeed("forward", probe, cases, "-o", frames := tmp_path / "f.csv")
    succeed("calibrate", model, frames, "--conductivity", 0.1, "-o", tmp_path / "command.json")
    bedlevel.load_model(model).calibrate(columns(frames.read_text()), 0.1).save(tmp_path / "p.json")
    assert (tmp_path / "p.json").read_bytes() == (tmp_path / "command.json").read_bytes()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, ""),
        ({"network_only": True}, "--network-only"),
        ({"profile": True, "window": 3}, "--profile --window 3"),
    ],
)
def test_estimate(options, words):
    frames, model = columns(FRAMES.read_text()), bedlevel.load_model(PROBE_MODEL)
    expected = columns(succeed("estimate", PROBE_MODEL, FRAMES, *words.split()))
    for table in frames, FRAMES, stack(frames, "v_"):
        found = model.estimate(table, **options)
        assert list(found) == [name for name in expected if name in found]
        assert set(expected) - set(found) <= set(frames)
        assert_same(found, expected, 1e-5)


def test_a_frame_of_pandas_gives_one_on_its_index_even_for_an_empty_row():
    pandas = pytest.importorskip("pandas")
    frames = pandas.read_csv(FRAMES).set_axis([7, 5, 3, 1])
    frames.loc[5] = np.nan
    levels = bedlevel.estimate_levels(PROBE_MODEL, frames, network_only=True)
    expected = columns(succeed("estimate", PROBE_MODEL, FRAMES, "--network-only"))["depth"]
    np.testing.assert_allclose(levels["depth"][[7, 3, 1]], expected[[0, 2, 3]], 1e-5)
    assert levels["status"][5] == "rejected"


def test_a_row_of_a_frame_and_a_frame_with_numbered_columns():
    pandas = pytest.importorskip("pandas")
    frames, model = pandas.read_csv(FRAMES), bedlevel.load_model(PROBE_MODEL)
    expected = columns(succeed("estimate", PROBE_MODEL, FRAMES, "--network-only"))["depth"]
    numbered = pandas.DataFrame(frames[model.model.probe.channel_names].to_numpy())
    np.testing.assert_allclose(model.estimate(numbered, network_only=True)["depth"], expected, 1e-5)
    row = model.estimate(frames.iloc[2], network_only=True)
    assert row["depth"][2] == pytest.approx(expected[2], 1e-5)


def test_a_model_of_either_kind_is_loaded_and_saved_whole(tmp_path):
    for path, kind in (PROBE_MODEL, bedlevel.ProbeModel), (SENSORS[0], bedlevel.SoftSensor):
        model = bedlevel.load_model(path)
        assert isinstance(model, kind)
        model.save(tmp_path / "a.json")
        bedlevel.load_model(tmp_path / "a.json").save(tmp_path / "b.json")
        assert (tmp_path / "a.json").read_bytes() == (tmp_path / "b.json").read_bytes()
        assert json.loads((tmp_path / "a.json").read_text())["format"] in path.read_text()


@pytest.mark.parametrize(
    ("call", "command"),
    [
        (lambda: bedlevel.read_probe("bad.toml"), "train bad.toml -o m"),
        (lambda: bedlevel.load_model("absent"), "export absent -o m"),
        (lambda: bedlevel.simulate("p.toml", 0), "simulate p.toml -n 0"),
        (lambda: bedlevel.train("p.toml", recipe="papr"), "train p.toml -o m --recipe papr"),
        (lambda: bedlevel.select_electrodes("p.toml", size=9), "select p.toml -o m --size 9"),
        (lambda: bedlevel.load_model(PROBE_MODEL).save("a/b"), "train p.toml -o a/b"),
        (lambda: bedlevel.fit_sensor("p.toml", "y", rules=0), "sensor fit p.toml --rules 0"),
    ],
)
def test_bad_input_has_the_commands_message(call, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.toml").write_text(SMALL_ROD)
    (tmp_path / "bad.toml").write_text(SMALL_ROD.replace("noise", "nois"))
    with pytest.raises(bedlevel.InputError) as caught:
        call()
    assert f"error: {caught.value}\n" == refusal(*command.split())


def test_a_warning_is_pythons_own_and_nothing_is_printed(capfd):
    with pytest.warns(bedlevel.InputWarning, match="--rules has no effect") as caught:
        bedlevel.fit_sensor(log(rows=100), "y", learner="linear", rules=3)
    assert [warning.filename for warning in caught] == [__file__]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("options", "idle"),
    [("", True), ("--learner anfis", False), ("--recipe paper", False)],
)
def test_rules_either_change_the_model_or_are_said_to_have_no_effect(tmp_path, options, idle):
    plant = save(tmp_path / "p.csv", log(rows=100, tags="ab"))
    command = "sensor", "fit", plant, "--target", "y", "--max-delay", 0, *options.split()
    succeed(*command, "-o", plain := tmp_path / "plain.json")
    result = attempt(*command, "--rules", 1, "-o", ruled := tmp_path / "ruled.json")
    assert (plain.read_bytes() == ruled.read_bytes()) == idle
    assert ("--rules has no effect" in result.err) == idle


@pytest.mark.parametrize("cause", ["--network-only", "no table"])
def test_a_profile_that_stays_empty_is_explained(tmp_path, cause):
    network_only, stored = cause == "--network-only", json.loads(PROBE_MODEL.read_text())
    model = tmp_path / "model.json"
    model.write_text(json.dumps(stored if network_only else stored | {"table": None}))
    command = "estimate", model, FRAMES, *[cause] * network_only
    plain, result = attempt(*command), attempt(*command, "--profile")
    assert "warning" not in plain.err
    assert (result.code, result.err.count("warning"), cause in result.err) == (0, 1, True)
    with pytest.warns(bedlevel.InputWarning, match=f"--profile stay empty.*{cause}"):
        found = bedlevel.estimate_levels(model, FRAMES, network_only, profile=True)
    for table in found, columns(result.out):
        assert np.isnan(table["profile_1"]).all()
        np.testing.assert_allclose(table["depth"], columns(plain.out)["depth"], 1e-5)


def test_what_only_python_can_get_wrong(probe):
    frames, model = columns(FRAMES.read_text()), bedlevel.load_model(PROBE_MODEL)
    first = next(name for name in frames if name.startswith("v_"))
    for call, words in [
        (lambda: model.estimate(frames, windows=2), "Did you mean window"),
        (lambda: model.estimate(frames | {first: [1.0]}), "is not . numbers"),
        (lambda: model.estimate(frames | {first: frames[first] * 1j}), "complex values"),
        (lambda: model.estimate({first: [1.0]}), "the table: the column v_"),
        (lambda: model.estimate(np.ones((3, 2))), "has the shape"),
        (lambda: model.estimate({}), "has no rows"),
        (lambda: bedlevel.train(bedlevel.read_probe(probe), output=probe), "also an input"),
    ]:
        with pytest.raises(bedlevel.InputError, match=words):
            call()
