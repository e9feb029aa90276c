"""Several exports in one program."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.app.exports import SANITIZED, STRICT, Export, tool
from tests.app.program import refusal

STORED = Path(__file__).parent / "stored"
PROBE, SENSOR = STORED / "probe-v1.json", STORED / "sensor-v1-default.json"
PAPER = STORED / "sensor-v1-paper.json"
FIRST_ANSWER = """{{
    const double row[] = {{{row}}};
    {name}_real in[{NAME}_INPUTS], out[{NAME}_OUTPUTS];
    for (int k = 0; k < {NAME}_INPUTS; k++) in[k] = {name}_input(k, row[k]);
    {call};
    printf("%.17g ", {name}_output(0, out[0]));
}}
"""
CALLS = {
    "probe": "{0}_estimate(in, out)",
    "sensor": "{0}_state state; {0}_start(&state); {0}_step(&state, in, out)",
}


def test_five_exports_in_one_file_answer_as_each_does_alone(tmp_path, monkeypatch):
    # The default estimator's frames serve only a figure of the summary, which is not read here.
    monkeypatch.setattr("bedlevel.app.export.probe_trial.POSTERIOR_FRAMES", 10)
    exports = {
        "bedlevel": (PROBE, "float"),
        "tank": (PROBE, "fixed"),
        "Top": (SENSOR, "table"),
        "bedlevel_2": (PAPER, "fixed"),
        "model": (PAPER, "float"),
    }
    head, body, expected = "#define TANK_H\n#include <math.h>\n#include <stdio.h>\n", "", []
    for name, (model, arithmetic) in exports.items():
        export = Export(model, tmp_path / name, arithmetic, "--name", name).build([])
        assert f"{name}_input(" in (export.folder / "README.md").read_text()
        export.check_vectors()
        rows = json.loads((export.folder / "vectors.json").read_text())["rows"]
        inputs = np.array(next(r["inputs"] for r in rows if r["outputs"][0]), float)
        row = ", ".join(map(str, inputs)).replace("nan", "NAN")
        call = CALLS[export.summary["kind"]].format(name)
        head += f'#include "{name}/units.h"\n' * 2
        body += FIRST_ANSWER.format(name=name, NAME=name.upper(), row=row, call=call)
        expected.append(export.run([inputs])[export.outputs[0]][0])
    (tmp_path / "all.c").write_text(f"{head}int main(void) {{\n{body}}}\n")
    sources = [tmp_path / "all.c", *tmp_path.glob("*/bedlevel.c")]
    tool("cc", *STRICT, *SANITIZED, *sources, "-lm", "-o", tmp_path / "all")
    found = np.array(tool(tmp_path / "all").split(), float)
    np.testing.assert_allclose(found, expected, rtol=1e-8, equal_nan=False)


@pytest.mark.parametrize("header", ["units.h", "bedlevel.h"])
def test_two_exports_of_one_name_do_not_compile(header, tmp_path):
    Export(SENSOR, tmp_path / "a", "float").build([])
    Export(PAPER, tmp_path / "b", "float")
    (tmp_path / "both.c").write_text(f'#include "a/{header}"\n#include "b/{header}"\n')
    done = subprocess.run(["cc", "-c", "both.c"], cwd=tmp_path, text=True, capture_output=True)
    assert done.returncode
    assert "its own --name" in done.stderr


@pytest.mark.parametrize("name", ["", "2nd", "tank-2", "_tank", "cuve_é", "tank\n"])
def test_a_name_must_suit_c(name, tmp_path):
    assert "cannot start a name in C" in refusal("export", PROBE, "-o", tmp_path, "--name", name)
