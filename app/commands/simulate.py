"""bedlevel simulate: random cases, each with its noisy frame."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...fem.arrays import Floats
from ..files.output import writing
from ..files.rows import number_rows, text_row
from ..probe.description import Probe
from ..probe.files.probe_file import read_probe
from ..probe.simulation import WRITTEN_CASES, draw_cases, error_summary, solve_in_batches
from ..runtime.workers import Workers, batches


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    probe = read_probe(args.probe, args.encoding, args.outputs)
    tables, error = simulated(probe, args, workers)
    with writing(args.output) as stream:
        stream.write(text_row(probe.case_names + probe.channel_names))
        stream.writelines(map(number_rows, tables))
    return {"cases": args.n, "channels": len(probe.channels)} | error_summary(error)


def simulated(probe: Probe, args: Namespace, workers: Workers) -> tuple[Iterator[Floats], float]:
    """Blocks of rows (C, P + L + V), each a case and its frame, and the error of a voltage."""
    if args.noise is not None:
        probe = replace(probe, noise=replace(probe.noise, relative=args.noise))
    rng = np.random.default_rng(args.seed)
    solved, error = solve_in_batches(probe, draw_cases(probe, args.n, rng), workers)
    tables = (
        np.hstack([batch[some], probe.instrument.measure(resistances[some], rng)])
        for batch, resistances in solved
        for some in batches(np.arange(len(batch)), WRITTEN_CASES)
    )
    return tables, error
