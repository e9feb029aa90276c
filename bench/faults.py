"""The default estimator on the reference cases, with faults of the probe and its wiring."""

from pathlib import Path

import numpy as np

from bedlevel.app.probe.description import Probe
from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.app.probe.scoring import scored
from bedlevel.learn.arrays import Floats
from tests.app.program import save, succeed
from tests.app.tanks import estimated, measured, rms

from .models import REFERENCE, ROD, TEE, Table, noisy, read, rmse, trained
from .report import figure, heading
from .scratch import SCRATCH

CASES, MISWIRED_CASES, MIXED_FRAMES = 200, 100, 50
DIRT = 30  # A dirty electrode gains this many times the greatest z of its range.
GAIN_ERROR = 0.02
AREAS = {TEE: 4 * 0.05 * 0.05, ROD: np.pi * 0.04 * 0.02}  # of one electrode, m²


def named(estimates: Table, causes: list[str]) -> float:
    """The percentage of frames whose note holds their cause, in whole words."""
    notes = (f"{note} ".replace(";", " ") for note in estimates["note"])
    return 100 * np.mean([f"{cause} " in note for cause, note in zip(causes, notes, strict=True)])


def through(gains: Floats, frames: Table) -> Table:
    """Each voltage v_A_B_M times the gain (L,) of electrode M."""
    return {name: v * gains[int(name.split("_")[3]) - 1] for name, v in frames.items()}


def calibrated(path: Path, cases: Table, gains: Floats) -> Path:
    """The model after `calibrate`, on a tank that is mixed to the first case's upper liquid."""
    sigma, model = cases["sigma0"][0], SCRATCH / "calibrated.json"
    mixed = {name: values[:MIXED_FRAMES] for name, values in cases.items()}
    mixed |= dict.fromkeys(["sigma0", "sigma1"], np.full(MIXED_FRAMES, sigma))
    frames = save(SCRATCH / "mixed.csv", through(gains, measured(path, mixed, SCRATCH)))
    succeed("calibrate", trained(path), frames, "--conductivity", sigma, "-o", model)
    return model


def bad_electrodes(path: Path, probe: Probe, resistances: Floats) -> None:
    cases, count = read(REFERENCE / f"{path.stem}-cases.csv"), len(probe.numbers)
    rows, frames = np.arange(CASES), noisy(probe, resistances)
    faulty = rows % count

    def judge(label: str, frames: Table, model: Path, cause: str = "") -> None:
        estimates = estimated(model, frames | {"true_depth": cases["depth"][rows]}, SCRATCH)
        figure(label, rmse(probe, estimates), "m")
        errors = (estimates["depth"] - estimates["true_depth"])[scored(probe, cases["depth"][rows])]
        if unanswered := np.isnan(errors).sum():
            figure(
                f"  without the {unanswered} of {len(errors)} that get no depth", rms(errors), "m"
            )
        if cause:
            figure("  named", named(estimates, [cause.format(k + 1) for k in faulty]), "%")

    judge("no fault", frames, trained(path))

    dead = {
        name: values * ~np.isin(faulty + 1, [int(k) for k in name.split("_")[1:]])
        for name, values in frames.items()
    }
    judge("a dead electrode", dead, trained(path), "without electrode {}")

    dirty, greatest = resistances.copy(), max(probe.document["process"]["contact_impedance"])
    dirty[rows, faulty, faulty] += DIRT * greatest / AREAS[path]
    judge("a dirty electrode", noisy(probe, dirty), trained(path), "electrode {} is dirty")

    gains = np.random.default_rng(0).normal(1, GAIN_ERROR, count)
    judge("gain errors, after calibrate", through(gains, frames), calibrated(path, cases, gains))


def bad_wiring(path: Path, probe: Probe, resistances: Floats) -> None:
    rng, leads, count = np.random.default_rng(0), np.arange(len(probe.numbers)), len(resistances)
    pairs = [np.sort(rng.choice(leads, 2, replace=False)) for _ in resistances]
    swaps = [np.select([leads == a, leads == b], [b, a], leads) for a, b in pairs]
    for label, orders, causes in (
        ("two leads swapped", swaps, [f"electrodes {a + 1} and {b + 1}" for a, b in pairs]),
        ("numbered one off", [np.roll(leads, -1)] * count, ["one too low"] * count),
        ("numbered in reverse", [leads[::-1]] * count, ["in reverse"] * count),
    ):
        wired = np.array([r[np.ix_(o, o)] for r, o in zip(resistances, orders, strict=True)])
        estimates = estimated(trained(path), noisy(probe, wired), SCRATCH)
        figure(f"{label}: rejected", 100 * np.mean(estimates["status"] == "rejected"), "%")
        figure("  named", named(estimates, causes), "%")


def main() -> None:
    for path in TEE, ROD:
        heading(f"the reference {path.stem}")
        probe, resistances = read_probe(path), np.load(REFERENCE / f"{path.stem}-resistance.npy")
        bad_electrodes(path, probe, resistances[:CASES])
        bad_wiring(path, probe, resistances[:MISWIRED_CASES])
