"""A model file of each released format version opens, and gives the answers that it gave then.

Never regenerate the files in stored/. A new format version adds its own.
"""

import json
import re
from dataclasses import is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import numpy as np
import pytest

from bedlevel.app.probe.files.model_file import PROBE_MODEL
from bedlevel.app.sensor.model_file import SENSOR_MODEL
from tests.app.program import columns, refusal, succeed

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("name", ["probe-v1", "probe-v2"])
@pytest.mark.parametrize(
    ("estimator", "options", "tolerance"),
    [("networks", ["--network-only"], 1e-5), ("posterior", [], 0.01)],  # the posterior is sampled
)
def test_stored_model_gives_its_stored_depths(name, estimator, options, tolerance):
    now = succeed("estimate", STORED / f"{name}.json", STORED / f"{name}-frames.csv", *options)
    now, then = columns(now), columns((STORED / f"{name}-{estimator}.csv").read_text())
    assert now["status"].tolist() == then["status"].tolist()
    for column in "depth", "depth_low", "depth_high":
        np.testing.assert_allclose(now[column], then[column], atol=tolerance)
    if estimator == "networks":
        for column in then.keys() - {"status", "note"}:
            np.testing.assert_allclose(now[column], then[column], rtol=tolerance)


@pytest.mark.parametrize("name", ["sensor-v1-default", "sensor-v1-paper", "sensor-v2-default"])
def test_stored_sensor_gives_its_stored_answers(name):
    now = succeed("sensor", "predict", STORED / f"{name}.json", STORED / f"{name}-plant.csv")
    now, then = columns(now), columns((STORED / f"{name}-answers.csv").read_text())
    for column in {"time", "status", "note"} & then.keys():
        assert now[column].tolist() == then[column].tolist()
    for column in "estimate", "low", "high":
        np.testing.assert_allclose(now[column], then[column], rtol=1e-10)


@pytest.mark.parametrize(
    ("part", "fields", "words"),
    [
        ("band", {"far": 0}, "the band"),
        ("band", {"spacing": 1e300}, "spacing"),
        ("band", {"floor": 2, "ceiling": 1}, "bounds"),
        ("bias", {"tracking": 5}, "the bias"),
        ("bias", {"limit": -1}, "the bias"),
    ],
)
def test_a_sensor_with_impossible_settings_is_refused(part, fields, words, tmp_path):
    document = json.loads((STORED / "sensor-v2-default.json").read_text())
    document["sensor"][part] |= fields
    (model := tmp_path / "m.json").write_text(json.dumps(document))
    assert words in refusal("sensor", "predict", model, STORED / "sensor-v2-default-plant.csv")


def stored_fields(kind, described):
    """(object, field) for all that a file holds of this type, at any depth."""
    if not is_dataclass(kind):
        return {pair for part in get_args(kind) for pair in stored_fields(part, described)}
    hints = {} if kind in described else get_type_hints(kind)
    inner = (stored_fields(hint, described) for hint in hints.values())
    return {(kind.__name__, name) for name in hints}.union(*inner)


def test_format_page_lists_exactly_the_stored_fields():
    paths = (STORED.parents[2] / "docs" / f"{name}-format.md" for name in ("model", "estimator"))
    page = "".join(path.read_text(encoding="utf-8") for path in paths)
    listed, owner = set(), None
    for named, field in re.findall(r"^\| (?:`([A-Z]\w+)` )?\| `(\w+)` \|", page, re.MULTILINE):
        owner = named or owner
        listed.add((owner, field))
    probe, sensor = (stored_fields(f.kind, f.described) for f in (PROBE_MODEL, SENSOR_MODEL))
    assert listed == probe | sensor
    for form in PROBE_MODEL, SENSOR_MODEL:
        assert f"| `{form.name}` | {form.version} |" in page
