"""What the commands promise about files, streams and processes."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.app.program import (
    ENTRY,
    SMALL_ROD,
    columns,
    refusal,
    save,
    slow,
    solved,
    stack,
    start,
    succeed,
    summary,
)
from tests.app.tanks import held


def test_smoke_run_finds_the_levels():
    text = subprocess.run(
        [sys.executable, ENTRY], capture_output=True, text=True, check=True
    ).stdout
    rows = np.array(re.findall(r"^ +(\d\.\d+) +(\d\.\d+) ", text, re.MULTILINE), dtype=float)
    assert "small size" in text
    assert len(rows) == 8
    assert np.abs(rows[:, 0] - rows[:, 1]).max() < 0.15


@pytest.mark.slow
def test_jobs_do_not_change_the_result(probe, model, simulated, tmp_path):
    (frames := tmp_path / "f.csv").write_text("".join(simulated.read_text().splitlines(True)[:71]))
    for command in ("simulate", probe, "-n", 1300), ("estimate", model, frames):  # several tasks
        assert succeed(*command, "--jobs", 1) == succeed(*command, "--jobs", 2)


def test_simulate_adds_the_stated_noise_to_forward(probe, simulated):
    noisy, exact = columns(simulated.read_text()), columns(solved("forward", probe, simulated))
    ratio = stack(noisy, "v_") / stack(exact, "v_")
    assert ratio.mean() == pytest.approx(1, abs=2e-4)
    assert ratio.std() == pytest.approx(0.005, rel=0.03)
    assert np.log(stack(noisy, "z_")).mean() == pytest.approx(np.log(0.002 * 0.1) / 2, abs=0.1)


def test_case_outside_the_ranges_obeys_the_scaling_law(probe, known, tmp_path):
    factors = {"sigma": 50, "z_": 1 / 50}
    scaled = {
        n: v * next((f for k, f in factors.items() if n.startswith(k)), 1) for n, v in known.items()
    }
    inside = stack(columns(solved("forward", probe, save(tmp_path / "a.csv", known))), "v_")
    for count in 2, 100:  # one by one, and from a reduced basis
        cases = save(tmp_path / "b.csv", {name: v[:count] for name, v in scaled.items()})
        outside = stack(columns(succeed("forward", probe, cases)), "v_")
        np.testing.assert_allclose(50 * outside, inside[:count], rtol=3e-3)


def test_direct_is_a_lower_bound_and_vtk_holds_its_field(probe, known, tmp_path):
    meshio = pytest.importorskip("meshio")
    cases = save(tmp_path / "c.csv", {name: v[:1] for name, v in known.items()})
    direct = columns(succeed("forward", probe, cases, "--direct", "--vtk", tmp_path / "f.vtk"))
    converged = columns(succeed("forward", probe, cases))
    assert 0.9 < direct["v_1_2_1"][0] / converged["v_1_2_1"][0] < 1
    data = meshio.read(tmp_path / "f.vtk").point_data
    at = {k: data["potential"][data["electrode"] == k].mean() for k in (4, 6)}
    assert at[4] - at[6] == pytest.approx(direct["v_1_2_4"][0] - direct["v_1_2_6"][0], rel=0.02)


def test_subset_keeps_its_numbers_and_nearly_its_voltages(probe, known, tmp_path):
    subset = tmp_path / "subset.toml"
    text = SMALL_ROD.replace("[process]", "electrodes = [2, 3, 6]\n[process]")
    subset.write_text(text + "injections = [[1, 2], [2, 3]]\n")
    cases = save(tmp_path / "c.csv", {name: v[:1] for name, v in known.items()})
    few, full = (columns(succeed("forward", path, cases)) for path in (subset, probe))
    assert [name for name in few if name.startswith("v_2")][-2:] == ["v_2_3_2", "v_2_3_6"]
    assert few["v_2_3_6"] == pytest.approx(full["v_2_3_6"], rel=3e-3)


def test_other_columns_pass_through_as_text(model, known, tmp_path):
    table = {"Time": ["10:00"] * 100, "tag": ["=1+1"] * 100, "t": [-1.5] * 100} | known
    text = succeed("estimate", model, save(tmp_path / "f.csv", table), "--network-only")
    assert text.startswith("Time,tag,t,depth,depth_low,depth_high,width,sigma0,sigma1,z_1,")
    assert text.splitlines()[1].startswith("10:00,'=1+1,-1.5,")


def test_stream_answers_each_line_and_survives_a_bad_one(model, simulated, tmp_path):
    header, first, second = simulated.read_bytes().splitlines(keepends=True)[:3]
    (frames := tmp_path / "f.csv").write_bytes(header + first + second)
    expected = succeed("estimate", model, frames).splitlines()
    command = [sys.executable, ENTRY, "estimate", model, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def answer(line):
            process.stdin.write(line)
            process.stdin.flush()
            return process.stdout.readline().decode().rstrip()

        assert answer(header + first) == expected[0]
        assert answer(b"") == expected[1]
        assert "rejected" in answer(b'0.1,"\xff garbled\n')
        assert "rejected" in answer(b"," * header.count(b",") + b"\n")
        assert "rejected" in answer(b"," * 10 + b"mV\n")
        assert answer(second) == expected[2]
        process.stdin.close()
    assert process.returncode == 0


def test_stream_keeps_its_window_from_line_to_line(model, simulated, tmp_path):
    header, first = simulated.read_text().splitlines(keepends=True)[:2]
    (frames := tmp_path / "f.csv").write_text(header + first * 3)
    options = ["--window", "3", "--profile"]
    expected = succeed("estimate", model, frames, *options).splitlines(keepends=True)
    with start("estimate", model, "-", *options, stdin=subprocess.PIPE) as process:
        for line, answer in zip([header + first, "", first, first], expected, strict=True):
            print(line, end="", file=process.stdin, flush=True)
            assert process.stdout.readline() == answer
        process.communicate()
    assert len(set(expected)) == 4
    assert ",note,misfit,upper,upper_low,upper_high,profile_1,profile_1_low," in expected[0]


@pytest.mark.parametrize("recipe", ["paper", slow("default")])
def test_thirty_rows_give_valid_intervals_and_no_coverage(probe, simulated, tmp_path, recipe):
    table, model = columns(simulated.read_text()), tmp_path / "m.json"
    data = save(tmp_path / "d.csv", {name: v[:30] for name, v in table.items()})
    trained = summary("train", probe, "--data", data, "--recipe", recipe, "-o", model)
    assert trained.get("interval_coverage") is None
    estimates = columns(succeed("estimate", model, simulated, "--network-only"))
    assert held(estimates, "depth", table["depth"])[30:].mean() >= 0.86


@pytest.mark.slow
def test_measured_frames_that_defy_the_physics_train_the_networks(probe, simulated, tmp_path):
    table = columns(simulated.read_text())
    rng = np.random.default_rng(0)
    odd = {n: v * rng.uniform(0.5, 2) for n, v in table.items() if n.startswith("v_")}
    data = save(
        tmp_path / "d.csv", {n: v[:300] for n, v in odd.items()} | {"depth": table["depth"][:300]}
    )
    trained = summary("train", probe, "--data", data, "-o", tmp_path / "m.json")
    unseen = save(tmp_path / "u.csv", {name: v[300:] for name, v in odd.items()})
    estimates = columns(succeed("estimate", tmp_path / "m.json", unseen))
    assert trained["estimator"] == "networks"
    assert np.isfinite(estimates["depth"]).mean() > 0.9
    assert np.nanstd(estimates["depth"] - table["depth"][300:]) < 0.6 * table["depth"].std()
    assert np.isnan(estimates["width"]).all()


@pytest.mark.slow
def test_measured_frames_that_obey_the_physics_keep_it(probe, simulated, tmp_path):
    trained = summary("train", probe, "--data", simulated, "-o", tmp_path / "m.json")
    assert trained["estimator"] == "posterior"
    assert trained["depth_rmse"] < trained["network_depth_rmse"]


def test_input_is_never_overwritten_and_failure_keeps_the_old_output(model, simulated, tmp_path):
    assert "also an input" in refusal("estimate", model, simulated, "-o", simulated)
    output, frames = tmp_path / "out.csv", tmp_path / "frames.csv"
    output.write_text("old")
    frames.write_bytes(simulated.read_bytes() + b"\xff")
    assert "--encoding" in refusal("estimate", model, frames, "--network-only", "-o", output)
    assert output.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [frames, output]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda d: d.update(version=99), "newer"),
        (lambda d: d.update(format="other"), "not a probe model"),
        (lambda d: d["networks"].pop("screen"), "networks.screen is missing"),
        (lambda d: d["table"]["basis"].pop(), "do not fit"),
        (
            lambda d: d["networks"]["profile"][0]["ensemble"]["members"][0]["hidden"].pop(),
            "do not fit",
        ),
        (lambda d: d["gains"].__setitem__(0, float("nan")), "gains"),
        (lambda d: d["probe"]["tank"].pop("depth"), "tank.depth"),
    ],
)
def test_damaged_or_newer_model_is_refused(model, simulated, tmp_path, damage, words):
    document = json.loads(model.read_text())
    damage(document)
    (tmp_path / "bad.json").write_text(json.dumps(document))
    message = refusal("estimate", tmp_path / "bad.json", simulated)
    assert "bad.json" in message
    assert words in message


def test_model_given_as_frames_and_frames_redirected_onto_themselves(model, simulated):
    assert "no header" in refusal("estimate", model, model)
    with simulated.open() as frames:
        command = [sys.executable, ENTRY, "estimate", model, "-", "-o", simulated]
        result = subprocess.run(command, stdin=frames, capture_output=True, text=True)
    assert (result.returncode, "also an input" in result.stderr) == (2, True)


def test_truncated_model_is_refused(model, simulated, tmp_path):
    (tmp_path / "cut.json").write_text(model.read_text()[:5000])
    assert "damaged" in refusal("estimate", tmp_path / "cut.json", simulated)


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["simulate", "p.toml", "-n", "1000001"], "limit of 1,000,000"),
        (["estimate", "m.json", "f.csv", "--window", "1001"], "limit of 1,000"),
        (["simulat"], "Did you mean simulate?"),
        (["simulate", "absent.toml", "-n", "1"], "absent.toml: No such file"),
        (["train", "p.toml", "-o", "absent/m.json"], "does not exist"),
    ],
)
def test_bad_arguments(args, words):
    assert words in refusal(*args)


def test_simulating_in_batches_changes_nothing(probe, monkeypatch):
    whole = columns(solved("simulate", probe, "-n", 90))
    monkeypatch.setattr("bedlevel.app.probe.simulation.BATCH", 40)
    batched = columns(solved("simulate", probe, "-n", 90))
    np.testing.assert_allclose(stack(batched, "v_"), stack(whole, "v_"), rtol=1e-7)
