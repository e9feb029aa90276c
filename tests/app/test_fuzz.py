"""Damaged input is read or refused, with no traceback, Python warning or hang."""

import json

import pytest

from tests.app import fuzzing
from tests.app.fuzzing import FRAMES, MESH_22, PROBE_MODEL, SENSORS
from tests.app.program import SMALL_ROD, attempt, refusal, slow, summary

EXTRAS = {fuzzing.workbook: "openpyxl", fuzzing.mesh: "meshio"}
QUICK = fuzzing.probe_file, fuzzing.cases, fuzzing.labelled, fuzzing.mesh
KINDS = [slow(kind) if kind is fuzzing.export else kind for kind in fuzzing.KINDS]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.__name__)
def test_damage_is_read_or_refused(kind, tmp_path, monkeypatch):
    if kind in EXTRAS:
        pytest.importorskip(EXTRAS[kind])
    monkeypatch.chdir(tmp_path)
    seeds = range(80 if kind in QUICK else 16)
    assert {fuzzing.accepts(kind, seed) for seed in seeds} == {True, False}


@pytest.mark.parametrize(
    ("model", "place", "value", "words"),
    [
        (PROBE_MODEL, ["gains", 1], 1e308, "gains"),
        (PROBE_MODEL, ["gains", 1], -1, "gains"),
        (PROBE_MODEL, ["networks", "screen", "sizes", 1], 0, "screen.sizes"),
        (PROBE_MODEL, ["networks", "contact", "features", "scaler", "scale"], [1], "scaler"),
        (PROBE_MODEL, ["table", "cells", "widths", 76, 2], 999, "table.cells"),
        (PROBE_MODEL, ["gains"], [[1]] * 4, "gains is not valid"),
        (SENSORS[0], ["sensor", "regressor", "rules", "anfis", "centres"], [[0]], "anfis"),
        (SENSORS[0], ["reading", "step"], 1e-320, "time step"),
    ],
)
def test_model_that_would_fail_later_is_refused(tmp_path, model, place, value, words):
    node = document = json.loads(model.read_bytes())
    for key in place[:-1]:
        node = node[key]
    node[place[-1]] = value
    (tmp_path / "m.json").write_text(json.dumps(document))
    assert words in refusal("export", tmp_path / "m.json", "-o", tmp_path / "c")


def test_time_that_overflows_is_an_unread_line(tmp_path):
    times = [0, 600, "1e999", "1e999", *range(1200, 12000, 600), "1e305", *range(12000, 24000, 600)]
    (tmp_path / "p.csv").write_text("time,a,b,c\n" + "".join(f"{t},1,2,3\n" for t in times))
    result = attempt("sensor", "predict", SENSORS[0], tmp_path / "p.csv")
    assert (result.code, result.out.count("\n")) == (0, 41)


def test_tag_whose_squares_underflow(tmp_path):
    rows = "".join(f"{k * 7 % 11}e-300,{k * k % 17},{k * k % 17 + k % 5}\n" for k in range(200))
    (tmp_path / "p.csv").write_text("a,b,y\n" + rows)
    ranked = summary("sensor", "rank", tmp_path / "p.csv", "--target", "y")
    assert [entry["tag"] for entry in ranked["set_aside"]] == ["a"]


def test_case_too_large_to_solve(probe, tmp_path):
    names = "sigma0,sigma1,depth,width," + ",".join(f"z_{k}" for k in range(1, 7))
    (tmp_path / "c.csv").write_text(names + "\n1,2,0.5,9e14" + ",0.01" * 6)
    assert "line 2: width is 9e+14" in refusal("forward", probe, tmp_path / "c.csv")


def test_mesh_with_an_infinite_node(tmp_path):
    pytest.importorskip("meshio")
    (tmp_path / "m.msh").write_bytes(MESH_22.replace(b"5 1 1 1", b"5 1 inf 1"))
    shape = SMALL_ROD[SMALL_ROD.index("shape") : SMALL_ROD.index("[process]")]
    (tmp_path / "p.toml").write_text(SMALL_ROD.replace(shape, 'shape = "mesh"\nfile = "m.msh"\n'))
    assert "a node's place" in refusal("forward", tmp_path / "p.toml", FRAMES)
