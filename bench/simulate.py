"""10,000 simulated cases against as many solves by scikit-fem and CHOLMOD."""

from pathlib import Path

import numpy as np

from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.app.probe.simulation import build_solver, draw_cases
from bedlevel.app.runtime.workers import Workers
from bedlevel.fem.converged import choose_levels, windows

from . import meshes
from .probes import example, imported, wall, write_probe
from .report import figure, heading
from .timing import median_seconds, run_command
from .yardstick import peer_seconds

CASES = 10_000
TIMED_CASES = 1000


def whole_process(path: Path) -> None:
    before = peer_seconds()
    run = run_command("simulate", path, "-n", CASES, "-o", path.with_suffix(".csv"))
    peer = min(before, peer_seconds())  # The load may change, and the peer gets its better time.
    figure("one solve by the peer", peer, "s")
    figure("whole process", run.seconds, "s")
    figure("  speed-up over the peer", CASES * peer / run.seconds, "x", least=50)
    figure("  peak memory", run.megabytes, "MB", most=1000)
    figure("  printed error estimate", 100 * run.summary["discretisation_error"], "%", most=1)


def after_set_up(path: Path) -> None:
    probe = read_probe(path)
    cases = draw_cases(probe, TIMED_CASES, np.random.default_rng(0))
    solver = build_solver(probe.problem, probe.ranges, Workers())
    seconds = median_seconds(lambda: solver.resistances(cases)) / TIMED_CASES
    finest = choose_levels(probe.problem, windows(probe.problem, probe.ranges)[0], cases[0])[1][-1]
    direct = median_seconds(lambda: finest.resistance(cases[0]), 3)
    figure("one case after set-up", 1000 * seconds, "ms")
    figure("  speed-up over the peer", peer_seconds() / seconds, "x", least=200)
    figure("  speed-up over our direct solve on the finest mesh", direct / seconds, "x", least=100)


def main() -> None:
    for path in (
        example("tee"),
        example("rod"),
        write_probe("wall-32", 0.5, 1.5, wall(16, 0.06, 0.06, [0.5, 1.0])),
        write_probe("imported-17", 1, 2, imported(meshes.cylinder())),
    ):
        heading(path.stem)
        whole_process(path)
        after_set_up(path)
