"""bedlevel simulate: random cases, each with its noisy frame."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

import numpy as np

from ..files.output import writing
from ..files.rows import number_rows, text_row
from ..probe.files.probe_file import read_probe
from ..probe.simulation import TASK_CASES, draw_cases, error_summary, solve_in_batches
from ..runtime.workers import Workers, batches


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    probe = read_probe(args.probe, args.encoding, args.outputs)
    if args.noise is not None:
        probe = replace(probe, noise=replace(probe.noise, relative=args.noise))
    rng = np.random.default_rng(args.seed)
    with writing(args.output) as stream:
        cases = draw_cases(probe, args.n, rng)
        solved, error = solve_in_batches(probe, cases, workers)
        stream.write(text_row(probe.case_names + probe.channel_names))
        for batch, resistances in solved:
            for some in batches(np.arange(len(batch)), TASK_CASES):
                frames = probe.instrument.measure(resistances[some], rng)
                stream.write(number_rows(np.hstack([batch[some], frames])))
    return {"cases": args.n, "channels": len(probe.channels)} | error_summary(error)
