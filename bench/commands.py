"""The commands that no other benchmark covers, and the Python interface, small and large."""

import subprocess
import sys

import numpy as np

from bedlevel.app import api

from .estimate import repeated
from .probes import example
from .report import figure, heading
from .timing import PROGRAM, median_seconds, run_command


def timed(label: str, *arguments: object) -> None:
    run = run_command(*arguments)
    figure(label, run.seconds, "s")
    figure("  peak memory", run.megabytes, "MB")


def main() -> None:
    probe = example("rod")
    model, cases, log, sensor, out = map(
        probe.with_name, ["m.json", "c.csv", "l.csv", "s.json", "o"]
    )
    heading("the example rod")
    timed("example", "example", "rod", "-o", out)
    run_command("train", probe, "-o", model)
    for count in 10, 100_000:
        timed(f"simulate, {count:,} cases", "simulate", probe, "-n", count, "-o", cases)
        timed(f"forward, {count:,} cases", "forward", probe, cases, "-o", out)
    table = np.genfromtxt(cases, delimiter=",", names=True, max_rows=1000)
    frames = {name: table[name] for name in table.dtype.names}
    figure(
        "api.estimate_levels, 1,000 frames",
        median_seconds(lambda: api.estimate_levels(model, frames), 1),
        "s",
    )
    names = [name for name in frames if not name.startswith("v_")]
    cases.write_text(
        ",".join(names) + "\n" + ",".join(["0.1,0.1,1,1", *["0.01"] * (len(names) - 4)]) + "\n"
    )
    run_command("forward", probe, cases, "-o", out)
    for count in 10, 10_000:
        uniform = repeated(out, count)
        timed(
            f"calibrate, {count:,} frames",
            "calibrate",
            model,
            uniform,
            "--conductivity",
            0.1,
            "-o",
            sensor,
        )
    timed("export", "export", model, "-o", probe.with_name("c"))

    heading("the column")
    for rows in 500, 20_000:
        timed(f"column, {rows:,} rows", "column", "-n", rows, "-o", log)
        table = np.genfromtxt(log, delimiter=",", names=True)
        tags = {name: table[name] for name in table.dtype.names[1:]}
        figure(
            "  api.fit_sensor",
            median_seconds(lambda t=tags: api.fit_sensor(t, "ethanol").save(sensor), 1),
            "s",
        )
        figure(
            "  predict", median_seconds(lambda t=tags: api.load_sensor(sensor).predict(t), 1), "s"
        )
    lines = b"".join(log.read_bytes().splitlines(keepends=True)[:2001])
    command = [sys.executable, PROGRAM, "sensor", "predict", sensor, "-"]
    seconds = median_seconds(
        lambda: subprocess.run(command, input=lines, capture_output=True, check=True), 1
    )
    figure("sensor predict -, each of 2,000 lines", seconds / 2, "ms")
    timed("export", "export", sensor, "-o", probe.with_name("d"))
