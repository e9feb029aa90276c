"""Trained models of the probes in ../shared, which several benchmarks judge.

With BENCH_FILES set they stay in its folder `models`. Delete that after changing the program.
"""

import sys
from pathlib import Path

import numpy as np

from bedlevel.app.probe.description import Probe
from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.learn.arrays import Floats
from tests.app.program import columns, depth_error, frames_from, succeed

from .scratch import SCRATCH

Table = dict[str, np.ndarray]

SHARED = Path(__file__).resolve().parents[2] / "shared"
REFERENCE = SHARED / "reference"
TEE, ROD = REFERENCE / "tee.toml", REFERENCE / "rod.toml"
MODELS = SCRATCH / "models"

if not SHARED.is_dir():
    sys.exit("This benchmark needs the data in ../shared, which is not distributed.")
MODELS.mkdir(exist_ok=True)


def read(path: Path) -> Table:
    return columns(path.read_text())


def trained(probe: Path, recipe: str = "default") -> Path:
    """The probe file's model, which is trained unless it is there."""
    model = MODELS / f"{probe.parent.name}-{probe.stem}-{recipe}.json"
    if not model.exists():
        succeed("train", probe, "--recipe", recipe, "-o", model)
    return model


def best_six() -> Path:
    """The probe file of the tee's best six electrodes, beside the `curve.csv` of their search."""
    probe = MODELS / "six" / "probe-06.toml"
    if not probe.exists():
        succeed("select", TEE, "-o", probe.parent, "--search", "exhaustive", "--size", 6)
    return probe


def noisy(probe: Probe, resistances: Floats) -> Table:
    """Frames of matrices (N, L, L) in ohms, with the probe file's current and noise."""
    current = probe.document["measurement"]["current"]
    return frames_from(resistances, probe.channel_names, current, probe.noise.relative)


def reference_frames(probe: Path) -> Table:
    """NGSolve's frames for the tee, the rod or the best six, with each case's `true_depth`."""
    if probe in (TEE, ROD):
        shape, frames = probe.stem, read(REFERENCE / f"{probe.stem}-frames.csv")
    else:
        shape, frames = "tee", noisy(read_probe(probe), np.load(REFERENCE / "tee-resistance.npy"))
    return frames | {"true_depth": read(REFERENCE / f"{shape}-cases.csv")["depth"]}


def rmse(probe: Probe, estimates: Table) -> float:
    """Of the depth in m, for the beds that `train` scores."""
    return depth_error(estimates, estimates["true_depth"], *probe.scored_depths)
