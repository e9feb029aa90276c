"""The errors of each estimator, in tanks that are as their probe file says."""

import json
from pathlib import Path

import numpy as np

from bedlevel.app.probe.description import Probe
from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.app.probe.scoring import scored
from tests.app.program import columns, solved
from tests.app.tanks import estimated, held, rows_of, uniform_frames

from .models import (
    REFERENCE,
    ROD,
    SHARED,
    TEE,
    Table,
    best_six,
    noisy,
    read,
    reference_frames,
    rmse,
    trained,
)
from .report import figure, heading
from .scratch import SCRATCH

SMALL_PROBES = "four_rings", "wide_tank", "depth_alone", "two_rings"
CASES, UNIFORM_TANKS, WINDOW = 1000, 200, 9


def judge(label: str, probe: Probe, estimates: Table) -> None:
    truth = estimates["true_depth"]
    figure(label, rmse(probe, estimates), "m")
    holds = held(estimates, "depth", truth)[scored(probe, truth)]
    figure("  its 90 % intervals hold", 100 * holds.mean(), "%")
    figure("  frames that are not ok", 100 * np.mean(estimates["status"] != "ok"), "%")


def compare(path: Path, frames: Table) -> None:
    probe, model = read_probe(path), trained(path)
    judge("default", probe, estimated(model, frames, SCRATCH))
    figure("--network-only", rmse(probe, estimated(model, frames, SCRATCH, "--network-only")), "m")
    figure("--recipe paper", rmse(probe, estimated(trained(path, "paper"), frames, SCRATCH)), "m")
    uniform = uniform_frames(path, UNIFORM_TANKS, SCRATCH)
    for label, options in ("uniform tanks found", []), ("  by the networks", ["--network-only"]):
        status = estimated(model, uniform, SCRATCH, *options)["status"]
        figure(label, 100 * np.mean(status == "no_interface"), "%")


def without_doubt(path: Path) -> None:
    """The doubt is set in the model's own copy of the probe file, to save a training."""
    document, model = json.loads(trained(path).read_text()), SCRATCH / "doubtless.json"
    document["probe"]["process"]["doubt"] = 0
    model.write_text(json.dumps(document))
    judge("doubt = 0", read_probe(path), estimated(model, reference_frames(path), SCRATCH))


def window() -> None:
    """Each case of the rod is held for a whole window, whose last frame is judged."""
    probe, last = read_probe(ROD), slice(WINDOW - 1, None, WINDOW)
    frames = noisy(probe, np.load(REFERENCE / "rod-resistance.npy").repeat(WINDOW, axis=0))
    frames["true_depth"] = reference_frames(ROD)["true_depth"].repeat(WINDOW)
    pooled = estimated(trained(ROD), frames, SCRATCH, "--window", WINDOW)
    judge(f"--window {WINDOW}", probe, rows_of(pooled, last))
    judge("its last frame alone", probe, estimated(trained(ROD), rows_of(frames, last), SCRATCH))


def main() -> None:
    for path in TEE, ROD:
        heading(f"the reference {path.stem}")
        compare(path, reference_frames(path))
        without_doubt(path)
    window()

    curve = read(best_six().with_name("curve.csv"))
    heading(f"the tee's best six electrodes: {curve['electrodes'][0]}")
    compare(best_six(), reference_frames(best_six()))
    ratio = curve["even_depth_rmse"][0] / curve["depth_rmse"][0]
    figure("six evenly spaced ones over them, by select", ratio, "x")

    for name in SMALL_PROBES:
        heading(name)
        path = SHARED / "probes" / f"{name}.toml"
        cases = columns(solved("simulate", path, "-n", CASES, "--seed", 1))
        frames = {name: values for name, values in cases.items() if name.startswith("v_")}
        compare(path, frames | {"true_depth": cases["depth"]})
