"""The default estimator in tanks that break their probe file, and on the surveys of Borkum."""

import numpy as np

from bedlevel.app.probe.files.probe_file import read_probe
from tests.app.tanks import estimated, held, judged, rms, rows_of
from tests.app.test_tanks import banded

from .models import REFERENCE, ROD, SHARED, Table, read, trained
from .report import figure, heading
from .scratch import SCRATCH

TANKS, BORKUM = REFERENCE / "tanks", SHARED / "data" / "borkum"


def judge(kind: str, estimates: Table) -> None:
    heading(kind)
    for label, frames in zip(("answered", "covered", "wrong"), judged(estimates), strict=True):
        figure(label, frames.sum())
    figure("depth RMSE", rms(estimates["depth"] - estimates["true_depth"]), "m")
    figure("bands", 100 * banded(estimates, len(read_probe(ROD).numbers)), "%")
    if np.isfinite(truth := estimates["true_upper"]).any():
        figure("the upper interface: answered", np.isfinite(estimates["upper"]).sum())
        figure("  covered", held(estimates, "upper", truth).sum())
        figure("  RMSE", rms(estimates["upper"] - truth), "m")


def borkum() -> None:
    path, log = BORKUM / "probe.toml", read(BORKUM / "log.csv")
    estimates = estimated(trained(path), read(BORKUM / "frames.csv"), SCRATCH, "--profile")
    rings = read_probe(path).shape.depths
    for row, survey in enumerate(estimates["survey"]):
        heading(f"Borkum, {survey:.0f}")
        for name in "half_way", "depth", "depth_low", "depth_high", "misfit":
            figure(name, estimates[name][row])
        own = rows_of(log, log["survey"] == survey)
        profile = [estimates[f"profile_{k + 1}"][row] for k in range(len(rings))]
        factors = np.exp(
            np.abs(np.log(profile / np.interp(rings, own["depth"], own["conductivity"])))
        )
        figure("factor between --profile and the log: median", np.median(factors))
        figure("  worst", factors.max())


def main() -> None:
    frames = read(TANKS / "frames.csv")
    estimates = estimated(trained(ROD), frames, SCRATCH, "--profile")
    for kind in dict.fromkeys(frames["kind"]):
        judge(kind, rows_of(estimates, frames["kind"] == kind))
    model, stepped = trained(TANKS / "two-interfaces.toml"), frames["kind"] == "hindered"
    judge("hindered, declared", estimated(model, rows_of(frames, stepped), SCRATCH, "--profile"))
    borkum()
