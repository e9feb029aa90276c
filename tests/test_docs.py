"""The manual's examples run as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.app.program import columns, stack

ROOT = Path(__file__).resolve().parents[1]
STORED = ROOT / "tests" / "app" / "stored"


def examples(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return "\n".join(re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL))


def follow(page, folder):
    """What the page's shell commands print."""
    program = f'bedlevel() {{ "{sys.executable}" "{ROOT / "bedlevel.py"}" "$@"; }}\n'
    return subprocess.check_output(
        ["bash", "-ec", program + examples(page, "sh")], cwd=folder, text=True
    )


def test_solver_page():
    names = {}
    exec(examples("solver.md", "python"), names)  # it holds its own assertions
    assert names["by_profile"].shape == (4, 3, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "result", "words", "times"),
    [
        ("probe.md", "levels.csv", ",ok,", 95),
        ("selection.md", "designs/curve.csv", "\n", 8),
        ("soft-sensor.md", "estimates.csv", ",ok", 500),
        ("service.md", "refitted.csv", ",ok", 100),
        ("reports.md", "column/index.html", "<img", 3),
        ("column.md", "truth.csv", "\n", 4001),
    ],
)
def test_shell_pages(tmp_path, page, result, words, times):
    follow(page, tmp_path)
    assert (tmp_path / result).read_text().count(words) >= times


@pytest.mark.slow
def test_export_page(tmp_path):
    shutil.copy(STORED / "probe-v1.json", tmp_path / "model.json")
    frames = columns((STORED / "probe-v1-frames.csv").read_text())
    np.savetxt(tmp_path / "rows.csv", stack(frames, "v_"), delimiter=",")
    lines = follow("export.md", tmp_path).splitlines()[-len(stack(frames, "v_")) :]
    stored = columns((STORED / "probe-v1-networks.csv").read_text())["depth"]
    np.testing.assert_allclose(np.loadtxt(lines, delimiter=",", usecols=0), stored, atol=0.01)
