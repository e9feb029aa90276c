"""Runs the command line within the test's process, and reads and writes its tables."""

import csv
import io
import json
import os
import pickle
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

from bedlevel.app.commands.cli import run
from bedlevel.fem.surrogate import build_surrogate

ENTRY = Path(__file__).resolve().parents[2] / "bedlevel.py"
SURROGATES = {}

SMALL_ROD = """
[tank]
radius = 0.5
depth = 1.2
[probe]
shape = "rod"
diameter = 0.05
length = 1.1
electrode_length = 0.03
rings = [0.2, 0.36, 0.52, 0.68, 0.84, 1.0]
[process]
sigma0 = [0.08, 0.15]
sigma1 = [0.02, 0.05]
depth = [0.3, 0.9]
width = [0.2, 0.5]
contact_impedance = [0.002, 0.1]
[measurement]
current = 0.002
noise = 0.005
"""


@dataclass
class Result:
    code: int
    out: str
    err: str


def slow(*values):
    """A case of a parametrised test that runs only in CI."""
    return pytest.param(*values, marks=pytest.mark.slow)


def attempt(*args):
    out, err = io.StringIO(), io.StringIO()
    jobs = [] if "--jobs" in args else ["--jobs", "1"]
    with redirect_stdout(out), redirect_stderr(err):
        code = run([*map(str, args), *jobs])
    return Result(code, out.getvalue(), err.getvalue())


def start(*args, env=None, **options):
    """The program as a process group of its own."""
    env = os.environ | {"PYTHONUNBUFFERED": ""} | (env or {})
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    command = [sys.executable, ENTRY, *map(str, args)]
    return subprocess.Popen(
        command, env=env, process_group=0 if os.name == "posix" else None, **options
    )


def finish(process):
    """Workers hold the pipes too, so this returns only when none of them is left."""
    with process:
        try:
            out, err = process.communicate(timeout=60)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, 9) if os.name == "posix" else process.kill()
            raise
    return Result(process.returncode, out, err)


def succeed(*args):
    result = attempt(*args)
    assert result.code == 0, result.err
    return result.out


def solved(*args):
    """`succeed` for `forward` and `simulate`, with each reduced basis built once in a process."""

    def once(problem, ranges, *rest):
        request = pickle.dumps((problem, ranges))
        if request not in SURROGATES:
            SURROGATES[request] = build_surrogate(problem, ranges, *rest)
        return SURROGATES[request]

    with patch("bedlevel.app.probe.simulation.build_surrogate", once):
        return succeed(*args)


def summary(*args):
    return json.loads(succeed(*args, "--json"))


def refusal(*args):
    """The one line with which the program refuses."""
    result = attempt(*args)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1), result
    return result.err


def columns(text):
    """A table's columns by name: numbers with NaN for an empty cell, or else text."""
    header, *rows = csv.reader(io.StringIO(text))
    table = {}
    for name, cells in zip(header, zip(*rows, strict=True), strict=True):
        try:
            table[name] = np.array([float(cell or "nan") for cell in cells])
        except ValueError:
            table[name] = np.array(cells)
        if name == "note":
            table[name] = np.array(cells)
    return table


def stack(table, prefix):
    return np.column_stack([values for name, values in table.items() if name.startswith(prefix)])


def save(path, table):
    rows = zip(*table.values(), strict=True)
    lines = [",".join(table), *(",".join(map(str, row)).replace("nan", "") for row in rows)]
    path.write_text("\n".join(lines) + "\n")
    return path


def frames_from(resistances, names, current, noise=0.0, seed=0):
    """Voltages by the definition of each column's name, apart from the program's own patterns."""
    rng, table = np.random.default_rng(seed), {}
    for name in names:
        a, b, m, *rest = (int(part) - 1 for part in name.split("_")[1:])
        potentials = current * (resistances[:, :, a] - resistances[:, :, b])
        exact = potentials[:, m] - potentials[:, rest[0] if rest else b]
        table[name] = exact * rng.normal(1, noise, len(exact))
    return table


def depth_error(estimates, truth, low, high):
    """RMSE over low..high. After the first 1 %, a missing depth is scored as the middle."""
    scored = (truth >= low) & (truth <= high)
    depth, truth = estimates["depth"][scored], truth[scored]
    depth[np.flatnonzero(np.isnan(depth))[len(depth) // 100 :]] = (low + high) / 2
    return np.sqrt(np.nanmean((depth - truth) ** 2))
