"""Probe files for the benchmarks."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from bedlevel.app.probe.files.probe_file import probe_text

from .scratch import SCRATCH
from .timing import PROGRAM

Keys = dict[str, Any]

PROCESS: Keys = {
    "sigma0": [0.02, 0.04],
    "sigma1": [0.05, 0.1],
    "width": [0.2, 0.8],
    "steepness": 7,
    "contact_impedance": [0.01, 1.0],
}


def example(shape: str) -> Path:
    """What `bedlevel example SHAPE` prints, as a file."""
    path = SCRATCH / f"{shape}.toml"
    path.write_bytes(subprocess.check_output([sys.executable, PROGRAM, "example", shape]))
    return path


def write_probe(
    name: str, radius: float, depth: float, probe: Keys, conducting: bool = False, **process: Any
) -> Path:
    """A probe file for a tank of this size, with `process` in place of the usual ranges."""
    sections = {
        "tank": {"radius": radius, "depth": depth, "conducting": conducting},
        "probe": probe,
        "process": PROCESS | {"depth": [depth / 8, depth * 7 / 8]} | process,
        "measurement": {"current": 0.001, "noise": 0.01},
    }
    path = SCRATCH / f"{name}.toml"
    path.write_text(probe_text(sections))
    return path


def rod(diameter: float, length: float, electrode_length: float, rings: list[float]) -> Keys:
    return {"shape": "rod", **locals()}


def wall(count: int, electrode_width: float, electrode_length: float, rings: list[float]) -> Keys:
    return {"shape": "wall", **locals()}


def imported(mesh: Path) -> Keys:
    return {"shape": "mesh", "file": mesh.name}
