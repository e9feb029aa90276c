"""The exported C against Python, and its size on a Cortex-M0. Needs cc and arm-none-eabi-gcc."""

import shutil
import sys
from pathlib import Path

import numpy as np

from bedlevel.app.sensor.model import STATUS
from tests.app.exports import BOUNDS, Export
from tests.app.plants import fit, predict
from tests.app.tanks import estimated, judged, rms

from .models import REFERENCE, ROD, SHARED, TEE, best_six, read, reference_frames, trained
from .report import figure, heading
from .scratch import SCRATCH

PLANTS = "debutanizer", "gas_furnace", "distillation_cote"  # The target is the last column.
RESULT_EVERY = 10  # rows


def built(model: Path, arithmetic: str) -> Export:
    return Export(model, SCRATCH / "firmware", arithmetic).build(["-O2"])


def sizes(export: Export, *entries: str) -> None:
    for label, size in zip(("flash", "RAM"), export.on_cortex("cortex-m0", *entries), strict=True):
        figure(f"  {label}", size, "B")


def probe(path: Path, recipe: str) -> None:
    model, frames = trained(path, recipe), reference_frames(path)
    python = estimated(model, frames, SCRATCH, "--network-only")["depth"]
    for arithmetic, bound in BOUNDS.items():
        export = built(model, arithmetic)
        depth = export.run_table(frames)["depth"]
        figure(arithmetic, 1000 * np.nanmax(np.abs(depth - python)), "mm", most=1000 * bound)
        figure("  frames with a depth in only one", np.sum(np.isnan(depth) != np.isnan(python)))
        sizes(export, "bedlevel_estimate")


def strange_tanks() -> None:
    tanks = read(REFERENCE / "tanks" / "frames.csv")
    found, kinds = built(trained(ROD), "fixed").run_table(tanks), tanks["kind"]
    wrong = judged(tanks | found)[2]
    figure("wrong", 100 * wrong.mean(), "%")
    figure("  in the worst kind", 100 * max(wrong[kinds == k].mean() for k in set(kinds)), "%")
    errors = found["depth"] - tanks["true_depth"]
    figure("depth RMSE where the tank is as the file says", rms(errors[kinds == "sigmoid"]), "m")


def sensor(plant: str, recipe: str) -> None:
    """Differences are in the estimate or its interval, over the target's standard deviation."""
    table = read(SHARED / "data" / plant / "data.csv")
    *_, target = table
    model = fit(SCRATCH, table, "--recipe", recipe, target=target)[0]
    table[target][np.arange(len(table[target])) % RESULT_EVERY > 0] = np.nan
    python = predict(model, table)
    for arithmetic, bound in BOUNDS.items():
        export = built(model, arithmetic)
        found = export.run_table(table)
        worst = np.nanmax([np.abs(found[k] - python[k]) for k in ("estimate", "low", "high")])
        figure(arithmetic, worst / export.summary["target_spread"], most=bound)
        status = np.array(STATUS)[found["status"].astype(int)]
        figure("  rows with another status", np.sum(status != python["status"]))
        sizes(export, "bedlevel_step", "bedlevel_start")


def main() -> None:
    if not (shutil.which("cc") and shutil.which("arm-none-eabi-gcc")):
        sys.exit("This benchmark needs cc and arm-none-eabi-gcc.")
    for name, path, recipe in (
        ("the tee", TEE, "default"),
        ("the tee", TEE, "paper"),
        ("the rod", ROD, "default"),
        ("the tee's best six electrodes", best_six(), "default"),
    ):
        heading(f"{name}, {recipe} recipe")
        probe(path, recipe)
    heading("the rod's fixed export, in tanks that break their probe file")
    strange_tanks()
    for plant in PLANTS:
        for recipe in "default", "paper":
            heading(f"a sensor for {plant}, {recipe} recipe")
            sensor(plant, recipe)
