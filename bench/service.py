"""A sensor in service: its intervals on the public plants, and a stream's time and memory."""

import csv
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from bedlevel.learn.arrays import Floats

from .plants import DATA, Case, build_rows, cases, load
from .report import figure, heading
from .scratch import SCRATCH
from .timing import Run, run_command

MODEL, PLANT, ANSWERS = (SCRATCH / name for name in ("service.json", "plant.csv", "answers.csv"))


def save(path: Path, x: Floats, y: Floats) -> None:
    header = ",".join([*(f"x{k}" for k in range(x.shape[1])), "y"])
    np.savetxt(path, np.column_stack([x, y]), "%.12g", ",", header=header, comments="")


def coverages(case: Case) -> tuple[float, float]:
    """The shares of the test rows that the intervals hold, with a few lab results and with none."""
    x, y = load(case.path, case.target)
    end, every, shares = build_rows(len(y)), 20 if len(y) >= 1000 else 5, []
    save(PLANT, x[:end], y[:end])
    run_command("sensor", "fit", PLANT, "--target", "y", "-o", MODEL)
    heading(case.name)
    sparse = np.where(np.arange(len(y)) % every, np.nan, y)
    for name, lab in (f"a result in every {every}th row", sparse), ("no results", y * np.nan):
        save(PLANT, x, lab)
        run_command("sensor", "predict", MODEL, PLANT, "-o", ANSWERS)
        rows = list(csv.DictReader(ANSWERS.read_text(encoding="utf-8").splitlines()))
        low, high = np.array([(row["low"], row["high"]) for row in rows[end:]], float).T
        shares.append(float(np.mean(((low <= y[end:]) & (y[end:] <= high))[~np.isnan(y[end:])])))
        figure(f"covered, with {name}", shares[-1])
        figure("  median width over the target's spread", np.median(high - low) / np.nanstd(y))
    figure("share of frozen rows", np.mean(["frozen" in row["note"] for row in rows]), most=0.01)
    return shares[0], shares[1]


def stream(lines: int) -> Run:
    """On a healthy log that repeats itself."""
    header, *rows = (DATA.parent / "service" / "healthy.csv").read_text().splitlines()
    cells, first = [row.partition(",")[2] for row in rows], datetime(2024, 6, 1)
    with PLANT.open("w") as file:
        print(header, file=file)
        for k in range(lines):
            print(first + timedelta(minutes=10 * k), cells[k % len(cells)], sep=",", file=file)
    with PLANT.open() as file:
        return run_command("sensor", "predict", MODEL, "-", "-o", ANSWERS, stdin=file)


def streams() -> None:
    history = DATA.parent / "service" / "history.csv"
    run_command("sensor", "fit", history, "--target", "purity", "-o", MODEL)
    short, long = stream(10_000), stream(1_000_000)
    heading("a stream of a million lines")
    figure("a line", long.seconds / 1000, "ms")
    figure("peak memory", long.megabytes, "MB")
    figure("  over that for 10,000 lines", long.megabytes / short.megabytes, most=1.05)


def main() -> None:
    results, alone = np.transpose([coverages(c) for c in cases(DATA) + cases(DATA / "more_plants")])
    heading("all plants")
    figure(
        "within 85 to 96 % with results", np.sum((results >= 0.85) & (results <= 0.96)), least=12
    )
    figure("  the least share", results.min(), least=0.8)
    figure("at least 75 % with none", np.sum(alone >= 0.75), least=12)
    streams()
