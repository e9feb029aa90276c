"""bedlevel column: a history of the simulated ethanol-water column."""

from argparse import Namespace
from datetime import datetime, timedelta
from typing import Any

from ..files.output import writing
from ..files.rows import number_rows, text_row
from ..papers.column import HOUR, NAMES, STEP, contaminate, simulate_column
from ..runtime.workers import Progress, Workers

START = datetime(2024, 1, 1)
BLOCK = 1000  # Only this many rows are turned into text at a time, which bounds the memory.


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    with writing(args.output) as stream:
        truth = simulate_column(args.n, args.seed, Progress("column", args.n).reached)
        values = contaminate(truth, args.noise, args.outliers, args.seed)
        stream.write(text_row(["time", *NAMES]))
        for first in range(0, args.n, BLOCK):
            block = values[first : first + BLOCK]
            times = (START + timedelta(seconds=STEP * (first + k)) for k in range(len(block)))
            stream.write(number_rows(block, 9, [[str(time)] for time in times]))
    return {
        "rows": args.n,
        "hours": args.n * STEP / HOUR,
        "ethanol_low": float(truth[:, -1].min()),
        "ethanol_high": float(truth[:, -1].max()),
    }
