"""The time of a call, and the time and memory of a whole process."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import process_time
from timeit import repeat
from typing import IO, Any

PROGRAM = Path(__file__).parents[1] / "bedlevel.py"

# A child's peak memory starts from its parent's, so a small process stands between the two.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""
RSS_UNIT = 1 if sys.platform == "darwin" else 1024  # bytes


@dataclass(frozen=True)
class Run:
    """Wall-clock time, peak resident memory, and what `--json` printed."""

    seconds: float
    megabytes: float
    summary: dict[str, Any]


def run_command(*arguments: object, jobs: int = 1, stdin: IO[str] | None = None) -> Run:
    """`bedlevel ARGUMENTS --jobs JOBS --json` as a process. The arguments must include `-o`."""
    command = [sys.executable, str(PROGRAM), *map(str, arguments), "--jobs", str(jobs), "--json"]
    done = subprocess.run(
        [sys.executable, "-c", METER, *command], stdin=stdin, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr}")
    summary, seconds, peak = done.stdout.rsplit(maxsplit=2)
    return Run(float(seconds), int(peak) * RSS_UNIT / 1e6, json.loads(summary))


def median_seconds(call: Callable[[], object], repeats: int = 5) -> float:
    return median(repeat(call, number=1, repeat=repeats))


def cpu_seconds[T](call: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The median processor time of a call, and its result."""
    results: list[T] = []
    times = repeat(lambda: results.append(call()), timer=process_time, number=1, repeat=repeats)
    return median(times), results[-1]
