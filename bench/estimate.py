"""The default recipe against the paper's, and a frame against one solve by the peer."""

from itertools import cycle, islice
from pathlib import Path

from .probes import example
from .report import figure, heading
from .timing import run_command
from .yardstick import peer_seconds

FRAMES = 2000
NETWORK_FRAMES = 100_000


def repeated(path: Path, count: int) -> Path:
    header, *rows = path.read_text().splitlines(keepends=True)
    longer = path.with_name("many.csv")
    with longer.open("w") as stream:
        stream.writelines([header, *islice(cycle(rows), count)])
    return longer


def measure(shape: str, frames_per_solve: float) -> None:
    probe = example(shape)
    model, frames, levels = (probe.with_name(name) for name in ("m.json", "f.csv", "levels.csv"))
    heading(f"train on the {shape}")
    paper = run_command("train", probe, "--recipe", "paper", "-o", model)
    default = run_command("train", probe, "-o", model)
    figure("--recipe paper", paper.seconds, "s")
    figure("the default", default.seconds, "s")
    figure("  peak memory", default.megabytes, "MB")
    figure("  model file", model.stat().st_size / 1e6, "MB", most=10)

    heading("estimate, as a whole process")
    run_command("simulate", probe, "-n", FRAMES, "--seed", 1, "-o", frames)
    for label, count, options, target in (
        ("the posterior", FRAMES, [], frames_per_solve),
        ("--network-only", NETWORK_FRAMES, ["--network-only"], 1000),
    ):
        run = run_command("estimate", model, repeated(frames, count), *options, "-o", levels)
        figure(f"{label}, each of {count:,} frames", 1000 * run.seconds / count, "ms")
        figure("  frames in one peer solve", peer_seconds() * count / run.seconds, least=target)
        figure("  peak memory", run.megabytes, "MB")


def main() -> None:
    measure("rod", frames_per_solve=5)
    measure("tee", frames_per_solve=2)
