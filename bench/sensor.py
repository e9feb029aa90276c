"""`sensor fit` on the six public plants: its error and time beside a scikit-learn search."""

import csv
import subprocess
import sys

import numpy as np

from .plants import DATA, TARGETS, build_rows, load, rmse
from .report import figure, heading
from .scratch import SCRATCH
from .timing import median_seconds, run_command

PEER = "import sys; from bench.plants import *; peer_search(*load(Path(sys.argv[1]), sys.argv[2]))"


def main() -> None:
    with (DATA / "baselines.csv").open() as stream:
        picked = {row["set"]: float(row["picked_rmse"]) for row in csv.DictReader(stream)}
    build, blind, model, result = (SCRATCH / name for name in ("b.csv", "p.csv", "s.json", "e.csv"))
    ratios = []
    for name, target in TARGETS.items():
        heading(name)
        path = DATA / name / "data.csv"
        header, *lines = path.read_text().splitlines(keepends=True)
        end = build_rows(len(lines))
        build.write_text("".join([header, *lines[:end]]))
        blind.write_text("".join([header.replace(target, "unknown"), *lines]))
        fit = run_command("sensor", "fit", build, "--target", target, "-o", model)
        run_command("sensor", "predict", model, blind, "-o", result)
        estimate = np.loadtxt(result, delimiter=",", skiprows=1, usecols=0)
        ratios.append(rmse(estimate[end:], load(path, target)[1][end:]) / picked[name])
        figure("RMSE over the picked peer's", ratios[-1], most=1.3)
        figure("tags", len(fit.summary["inputs"]), most=10)
        figure("sensor fit, as a whole process", fit.seconds, "s")
        command = [sys.executable, "-c", PEER, str(path), target]
        peer = median_seconds(lambda command=command: subprocess.run(command, check=True), 1)
        figure("  speed-up over the search, likewise", peer / fit.seconds, least=2)
    heading("all six")
    figure("geometric mean of the RMSE ratios", np.exp(np.mean(np.log(ratios))), most=1)
