"""`sensor fit` on the public plants: its error and time beside a scikit-learn search."""

import subprocess
import sys

import numpy as np
from scipy.stats import gmean

from .plants import DATA, Case, build_rows, cases, load, rmse
from .report import figure, heading
from .scratch import SCRATCH
from .timing import median_seconds, run_command

PEER = "import sys; from bench.plants import *; peer_search(*load(Path(sys.argv[1]), sys.argv[2]))"
GROUPS = {"the first six": (DATA, 1.0), "eight more": (DATA / "more_plants", 0.88)}
SEEDS = range(5)


def measure(case: Case) -> tuple[list[float], float]:
    """The RMSE over the peer's for each seed, and the speed-up over the search."""
    build, blind, model, result = (SCRATCH / name for name in ("b.csv", "p.csv", "s.json", "e.csv"))
    header, *lines = case.path.read_text().splitlines(keepends=True)
    end, truth = build_rows(len(lines)), load(case.path, case.target)[1]
    build.write_text("".join([header, *lines[:end]]))
    blind.write_text("".join([header.rpartition(",")[0] + ",unknown\n", *lines]))
    fits, ratios = [], []
    for seed in SEEDS:
        options = "--target", case.target, "--seed", str(seed), "-o", model
        fits.append(run_command("sensor", "fit", build, *options))
        run_command("sensor", "predict", model, blind, "-o", result)
        estimate = np.loadtxt(result, delimiter=",", skiprows=1, usecols=0)
        ratios.append(rmse(estimate[end:], truth[end:]) / case.peer_rmse)
    command = [sys.executable, "-c", PEER, str(build), case.target]
    peer = median_seconds(lambda: subprocess.run(command, check=True), 1)
    seconds = float(np.median([fit.seconds for fit in fits]))
    heading(case.name)
    figure("RMSE over the picked peer's, least", min(ratios))
    figure("  greatest", max(ratios), most=1.25)
    figure("tags", len(fits[0].summary["inputs"]), most=10)
    figure("sensor fit, as a whole process", seconds, "s")
    figure("  speed-up over the search, likewise", peer / seconds)
    return ratios, peer / seconds


def main() -> None:
    results = []
    for name, (folder, most) in GROUPS.items():
        results += (group := [measure(case) for case in cases(folder)])
        summarise(name, group, most)
    summarise("all plants", results, 1.0)
    figure("geometric mean of the speed-ups", gmean([speed for _, speed in results]), least=2)


def summarise(name: str, results: list[tuple[list[float], float]], most: float) -> None:
    means = gmean([ratios for ratios, _ in results])
    heading(name)
    figure("geometric mean of the RMSE ratios, least", means.min())
    figure("  greatest", means.max(), most=most)
