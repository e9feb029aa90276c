"""A probe's C code against `estimate --network-only`, and the command's care for files."""

import json
import subprocess
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from bedlevel.app.probe.files.model_file import read_model, write_model
from tests.app.avr import check_on_avr
from tests.app.exports import BOUNDS, Export, each_arithmetic
from tests.app.fuzzing import PROBE_MODEL, SENSORS
from tests.app.program import attempt, columns, depth_error, refusal, save, slow, succeed
from tests.app.tanks import judged

STATUS = {"ok": 0, "no_interface": 2, "rejected": 3}


def compare(export, model, frames):
    """Checks every output, and returns the depth's largest error with the C code's columns."""
    python = columns(succeed("estimate", model, frames, "--network-only"))
    found, bound = export.run_table(columns(frames.read_text())), BOUNDS[export.arithmetic]
    assert found["status"].tolist() == [STATUS[status] for status in python["status"]]
    for name in export.outputs[:-1]:
        size = 1 if name.startswith(("depth", "width", "upper")) else np.nanmax(python[name])
        np.testing.assert_allclose(found[name], python[name], 0, bound * size, err_msg=name)
    return np.nanmax(np.abs(found["depth"] - python["depth"])), found


@pytest.fixture(scope="module")
def exported(model, tmp_path_factory):
    return cache(lambda arithmetic: Export(model, tmp_path_factory.mktemp("c"), arithmetic))


@pytest.fixture(scope="module", params=[name if name == "fixed" else slow(name) for name in BOUNDS])
def rod(request, exported):
    return exported(request.param)


@pytest.fixture(scope="module")
def built(rod):
    return rod.build()


@each_arithmetic
@pytest.mark.parametrize(
    ("shape", "recipe"), [("tee", "default"), ("tee", "paper"), ("rod", "default")]
)
def test_reference_frames(reference, trained, shape, recipe, arithmetic, tmp_path):
    model = trained(shape, recipe)[0]
    export = Export(model, tmp_path, arithmetic).build(["-O2"])
    error = compare(export, model, reference / f"{shape}-frames.csv")[0]
    stated = export.summary["error_against_python"]
    assert stated / 4 - 1e-5 < error < 2 * stated + 1e-5  # `estimate` prints six digits
    assert (export.summary["depth_rmse"] is None) == (recipe == "paper")
    export.check_vectors()


def test_firmware_gives_no_confident_wrong_level_in_strange_tanks(reference, trained, tmp_path):
    tanks = columns((reference / "tanks" / "frames.csv").read_text())
    export = Export(trained("rod", "default")[0], tmp_path, "fixed").build(["-O2"])
    found, kinds = export.run_table(tanks), tanks["kind"]
    found["status"] = np.where(found["status"] == STATUS["ok"], "ok", "rejected")
    answered, _, wrong = judged(tanks | found)
    assert wrong.mean() <= 0.02
    for kind in set(kinds):
        assert wrong[kinds == kind].mean() <= 0.1, kind
        assert kind in ("weak", "hindered") or answered[kinds == kind].mean() >= 0.9, kind
    errors = (found["depth"] - tanks["true_depth"])[kinds == "sigmoid"]
    assert np.sqrt(np.nanmean(errors**2)) <= 0.08


def test_every_output_and_the_stated_errors(built, model, simulated):
    found, truth = compare(built, model, simulated)[1], columns(simulated.read_text())["depth"]
    assert ("z_6" in built.outputs) == (built.arithmetic != "fixed")
    assert built.summary["depth_rmse"] == pytest.approx(depth_error(found, truth, 0.3, 0.9), 0.25)
    held = (found["depth_low"] <= truth) & (truth <= found["depth_high"])
    assert built.summary["interval_coverage"] == pytest.approx(held.mean(), abs=0.05)
    assert built.summary["depth_rmse"] <= 2 * built.summary["default_depth_rmse"]
    assert built.summary["uniform_ok"] <= 0.1
    built.check_vectors()


def test_bad_lines_are_rejected_one_by_one(built, known):
    cells = [str(known[name][0]) for name in built.inputs]
    good, rest = ",".join(cells), ",".join(cells[1:])
    bad = [f"{cell},{rest}" for cell in ("", "nan", "-inf", "1e300", "3e4", "1V", "1" * 999)]
    bad += ["", "restart", rest, ",".join(["1e-40"] * len(cells)), ",".join(["0"] * len(cells))]
    found = built.answer([good, *bad, f" {good} ,\r"])
    assert found["status"].tolist() == [0, *[3] * len(bad), 0]
    assert np.isnan(found["depth"][1:-1]).all()
    assert found["depth"][0] == found["depth"][-1]


def test_each_line_is_answered_before_the_next(built):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(built.program, text=True, bufsize=1, **pipes) as process:
        process.stdin.write("0.1," * 999 + "\n")
        assert "more cells" in process.stderr.readline()
        assert process.stdout.readline().endswith("nan,3\n")


@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m4"])
def test_six_electrodes_on_a_cortex(rod, cpu):
    flash, ram = rod.on_cortex(cpu, "bedlevel_estimate")
    if rod.arithmetic == "fixed":
        assert flash <= 16_000
        assert ram <= 2000


def test_six_electrodes_on_an_avr(exported):
    check_on_avr(exported("fixed"))


@each_arithmetic
def test_gains_are_applied_and_unlabelled_outputs_are_nan(model, known, arithmetic, tmp_path):
    gains, path, whole = np.linspace(0.8, 1.25, 6), tmp_path / "model.json", read_model(model)
    networks = replace(whole.networks, profile=whole.networks.profile[:1], contact=None)
    write_model(path, replace(whole, gains=gains, networks=networks, table=None))
    export = Export(path, tmp_path / "c", arithmetic).build([])
    frames = {name: known[name] * gains[int(name.split("_")[3]) - 1] for name in export.inputs}
    found = export.run_table(frames)
    plain = columns(succeed("estimate", model, save(tmp_path / "f.csv", known), "--network-only"))
    np.testing.assert_allclose(found["depth"], plain["depth"], 0, BOUNDS[arithmetic])
    assert np.isnan([found[name] for name in export.outputs[3:-1]]).all()
    assert "no true depths" in export.summary["truth"]
    assert 0 < export.summary["error_against_python"] < BOUNDS[arithmetic]
    export.check_vectors()


def test_the_page_states_the_summary(rod):
    page = (rod.folder / "README.md").read_text()
    assert f"| `flash_bytes` | {rod.summary['flash_bytes']:,} |" in page
    assert "- degraded estimates" in page
    rows = json.loads((rod.folder / "vectors.json").read_text())["rows"]
    assert {row["outputs"][-1] for row in rows} == set(STATUS.values())


def test_each_file_of_an_export_is_guarded_before_the_trial(tmp_path, monkeypatch):
    succeed("export", SENSORS[0], "-o", tmp_path / "c")
    monkeypatch.delattr("bedlevel.app.export.folder.try_sensor")
    for name in [path.name for path in (tmp_path / "c").iterdir()]:
        (mine := tmp_path / name).write_text("mine")
        assert f"{name} is not from an export" in refusal("export", SENSORS[0], "-o", tmp_path)
        mine.unlink()


@pytest.mark.parametrize("model", [SENSORS[0], slow(PROBE_MODEL)], ids=["sensor", "probe"])
def test_only_an_earlier_export_is_overwritten(model, tmp_path):
    (tmp_path / "main.c").write_text("mine")
    assert "not from an export" in refusal("export", model, "-o", tmp_path)
    assert "is a file" in refusal("export", model, "-o", tmp_path / "main.c")
    assert "not JSON" in refusal("export", tmp_path / "main.c", "-o", tmp_path / "c")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]

    folder = tmp_path / "c"
    succeed("export", model, "-o", folder)
    succeed("export", model, "-o", folder, "--arithmetic", "fixed")
    (folder / "vectors.json").write_bytes(model.read_bytes())
    assert "also an input" in refusal("export", folder / "vectors.json", "-o", folder)
    (folder / "README.md").unlink()
    (folder / "README.md").mkdir()  # the last file cannot be written, so none is
    assert attempt("export", model, "-o", folder).code == 2
    assert "BEDLEVEL_FIXED 1" in (folder / "config.h").read_text()
    assert not list(folder.glob(".*"))
