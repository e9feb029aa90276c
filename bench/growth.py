"""How the time and memory of the sensor commands grow with the rows and the tags."""

from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from .report import figure, heading
from .scratch import SCRATCH
from .timing import run_command

SIZES = [(5000, 10), (5000, 100), (5000, 1000), (50_000, 100), (500_000, 100)]


def write_plant(rows: int, tags: int) -> Path:
    """Drifting tags, of which four make the target."""
    rng, path = np.random.default_rng(0), SCRATCH / "large.csv"
    x = lfilter([0.3], [1, -0.95], rng.normal(size=(rows, tags)), axis=0)
    y = np.tanh(x[:, 1]) + np.roll(x[:, 3], 7) / 2 + x[:, 5] * x[:, 7] / 4
    table = np.column_stack([x, y + rng.normal(0, 0.1, rows)])
    header = ",".join([*(f"t{k}" for k in range(tags)), "y"])
    np.savetxt(path, table, "%.4f", ",", header=header, comments="")
    return path


def main() -> None:
    model, result = SCRATCH / "s.json", SCRATCH / "e.csv"
    for rows, tags in SIZES:
        heading(f"{rows:,} rows of {tags} tags")
        plant = write_plant(rows, tags)
        runs = {
            "rank": run_command("sensor", "rank", plant, "--target", "y", "-o", result),
            "fit": run_command("sensor", "fit", plant, "--target", "y", "-o", model),
            "predict": run_command("sensor", "predict", model, plant, "-o", result),
        }
        for name, run in runs.items():
            figure(name, run.seconds, "s")
            figure("  peak memory", run.megabytes, "MB")
        figure("error on the last rows; the noise is 0.1", runs["fit"].summary["rmse"])
