"""reader.js, written from docs/model-format.md alone, answers as the program does."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.app.plants import fit, log, part, without
from tests.app.program import columns, save, succeed

READER = Path(__file__).with_name("reader.js")
STORED = READER.parents[1] / "app" / "stored"
ROWS = 300


@pytest.fixture(autouse=True)
def node():
    if not shutil.which("node"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs node")


def agree(model, table, answers, digits, later=()):
    """Compares every column, to the last printed digit but for rounding. Returns the statuses.

    `later` names the columns that the output has gained since the answers were stored.
    """
    found = columns(subprocess.check_output(["node", READER, model, table], text=True))
    expected = columns(answers)
    assert list(found) == [*expected, *later]
    for name, values in expected.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(found[name], values, rtol=10.0 ** (1 - digits), err_msg=name)
        else:
            np.testing.assert_array_equal(found[name], values, err_msg=name)
    return set(found["status"])


@pytest.mark.parametrize(
    ("model", "table", "answers", "digits", "later"),
    [
        ("probe-v1", "frames", "networks", 6, ["misfit", "upper", "upper_low", "upper_high"]),
        ("probe-v2", "frames", "networks", 6, []),
        ("sensor-v1-default", "plant", "answers", 12, ["note"]),
        ("sensor-v1-paper", "plant", "answers", 12, ["note"]),
        ("sensor-v2-default", "plant", "answers", 12, []),
    ],
)
def test_stored_models(model, table, answers, digits, later):
    answers = (STORED / f"{model}-{answers}.csv").read_text()
    agree(STORED / f"{model}.json", STORED / f"{model}-{table}.csv", answers, digits, later)


@pytest.mark.parametrize("listed", [False, True], ids=["pairs", "channels"])
def test_probe_with_gains_pairs_and_bad_frames(tmp_path, listed):
    """The stored networks, with their 15 channels renamed as pairs, which saves training."""
    model = json.loads((STORED / "probe-v1.json").read_text())
    measurement, gains = model["probe"]["measurement"], {1: 0.98, 3: 1.01, 4: 1.03, 6: 0.99}
    model["gains"], measurement["pairs"] = list(gains.values()), [[1, 3], [6, 4], [4, 3]]
    channels = [(*ab, *mn) for ab in measurement["injections"] for mn in measurement["pairs"]]
    if listed:  # A list keeps its own order, which need not group the injections.
        del measurement["injections"], measurement["pairs"]
        measurement["channels"] = channels = channels[1::2] + channels[::2]
    (path := tmp_path / "model.json").write_text(json.dumps(model))

    stored = columns((STORED / "probe-v1-frames.csv").read_text()).values()
    table = {
        f"v_{a}_{b}_{m}_{n}": gains[m] * np.r_[v, 1000 * v[0], -v[0], v[0] if m > 1 else np.nan]
        for (a, b, m, n), v in zip(channels, stored, strict=True)
    }
    frames = save(tmp_path / "frames.csv", table)
    answers = succeed("estimate", path, frames, "--network-only")
    assert agree(path, frames, answers, 6) == {"ok", "rejected"}


def test_probe_with_an_upper_interface(tmp_path):
    """The stored networks, with their width taken for an upper interface's height."""
    model = json.loads((STORED / "probe-v2.json").read_text())
    upper = {"height": [0.1, 0.25], "width": [0.15, 0.4], "ratio": [1.05, 1.75]}
    model["probe"]["process"]["upper"], model["table"] = upper, None
    networks = model["networks"]
    networks["profile"][1]["columns"] = [0, 1, 4]
    networks["contact"]["columns"] = [column + 3 for column in networks["contact"]["columns"]]
    (path := tmp_path / "model.json").write_text(json.dumps(model))

    frames = STORED / "probe-v2-frames.csv"
    answers = succeed("estimate", path, frames, "--network-only")
    assert np.isfinite(columns(answers)["upper"]).any()
    agree(path, frames, answers, 6)


def troubled(table):
    """The log with empty cells, spikes, wild values, a jump, a freeze, silences and shutdowns."""
    rng = np.random.default_rng(0)
    table["y"][200:260] += 5
    table["b"][160:200] = table["b"][160]
    for values in without(table, "time").values():
        values[rng.random(ROWS) < 0.03] += 7 * values.std()
        for fault in (np.nan, np.nan, 1e6, -9999, -200):
            values[rng.random(ROWS) < 0.02] = fault
        values[:3] = np.nan
    absent = np.r_[20, 50:59, 80:90, 122:137]  # 9 lines are a silence, and 10 a shutdown
    return part(table, np.delete(np.arange(ROWS), absent))


def spiky(table):
    return table | {"a": table["a"] + 60 * (np.arange(ROWS) % 29 == 9)}


def held(table):
    return table | {"y": np.repeat(table["y"][::6], 6)}


def unrelated(table):
    return table | {"y": np.random.default_rng(10).normal(90, 1, ROWS)}


def untimed(table):
    return without(table, "time")


@pytest.mark.parametrize(
    ("change", "options", "holds"),
    [
        (dict, "", '"kernels": [{'),
        (dict, "--learner anfis --lab-delay 3", '"consequents"'),
        (dict, "--learner mlp --missing=-200", '"hidden"'),
        (dict, "--recipe paper --lab-delay 3", '"bias": null'),
        (dict, "--recipe paper --learner mlp", '"hidden"'),
        (spiky, "--learner linear", '"window": 7'),
        (held, "--learner linear", '"held_target": true'),
        (unrelated, "--learner linear", '"tags": []'),
        (untimed, "--learner linear", '"step": null'),
    ],
)
def test_fresh_sensors(tmp_path, change, options, holds):
    model, _ = fit(tmp_path, change(log(0, ROWS, "abc")), *options.split())
    assert holds in json.dumps(json.loads(model.read_text()))  # the case tests what it is meant to
    later = log(1, ROWS, "abc")
    plant = save(tmp_path / "plant.csv", troubled(later | change(later)))
    statuses = agree(model, plant, succeed("sensor", "predict", model, plant), 12)
    assert statuses - {"starting"} == ({"ok"} if change is unrelated else {"ok", "held", "outside"})
