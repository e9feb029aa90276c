"""Both papers reproduced, and the README's picture drawn from their figures' data."""

import csv
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bedlevel.learn.arrays import Named

from .report import figure
from .scratch import SCRATCH
from .timing import run_command

PICTURE = Path(__file__).parents[1] / "docs" / "overview.png"
COLOURS = {"the paper's recipe": "#d55e00", "our default": "#0072b2"}


def reproduced(paper: str, name: str) -> Named:
    """The columns of one figure of a paper's page."""
    run = run_command("reproduce", paper, "-o", SCRATCH / paper)
    figure(f"reproduce {paper}", run.seconds, "s")
    with (SCRATCH / paper / f"{name}.csv").open(encoding="utf-8") as stream:
        header, *rows = csv.reader(stream)
    table = np.array([[float(cell or "nan") for cell in row] for row in rows])
    return dict(zip(header, table.T, strict=True))


def main() -> None:
    probe, column = reproduced("probe", "figure-6"), reproduced("column", "figure-5")
    picture = Figure((9, 2.9), layout="constrained")
    left, right = picture.subplots(1, 2, width_ratios=[1, 1.9])
    for name, colour in COLOURS.items():
        depths = probe["true depth D (m)"], probe[f"{name}: depth D (m)"]
        left.plot(*depths, ".", ms=1.5, color=colour)
        right.plot(column["time (h)"], column[name], lw=1.2, color=colour, label=name)
    right.plot(column["time (h)"], column["true"], ":", lw=1.2, color="black", label="true")
    right.legend(frameon=False, loc="lower left", fontsize="small")
    left.set(title="Probe: unseen cases", xlabel="true bed level (m)", ylabel="estimated (m)")
    right.set(xlabel="time (h)", ylabel="ethanol (mole fraction)")
    right.set_title("Soft sensor: a simulated column, with no lab results")
    for axes in left, right:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="0.9")
    picture.savefig(PICTURE)
