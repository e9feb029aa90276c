"""bedlevel estimate: a row of estimates for each frame, block by block."""

from argparse import Namespace
from collections import Counter
from typing import Any

from ..files.output import answering
from ..files.rows import number_lines, text_row
from ..files.source import Source
from ..probe.estimation import Estimator, later_names, value_names
from ..probe.files.model_file import read_model
from ..probe.files.tables import open_table
from ..runtime.workers import Progress, Workers


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    model = read_model(args.model)
    estimator, source = (
        Estimator(model, args.network_only, args.window, args.profile),
        Source(args.frames, args.encoding, args.decimal, args.sheet),
    )
    names, later = value_names(model.probe), later_names(model.probe, args.profile)
    defined = [*names, "status", "note", *later]
    counts = Counter(dict.fromkeys(["ok", "degraded", "no_interface", "rejected"], 0))
    with (
        open_table(source, model.probe.channel_names) as table,
        answering(args.output, source.live) as write,
    ):
        passing = table.passing(defined)
        header = text_row([table.header[k].strip() for k in passing] + defined)
        progress = Progress("estimating", 0 if source.live else args.frames.stat().st_size)
        for block in table.blocks():
            estimates = estimator(block.values, workers)
            notes = [
                fault or note for fault, note in zip(block.faults, estimates.notes, strict=True)
            ]
            before = [[row[k].strip() for k in passing] for row in block.cells]
            after = list(zip(estimates.status, notes, strict=True))
            lines = number_lines(estimates.table(names), 6, before, after)
            ends = number_lines(estimates.table(later), 6)
            write(header + "".join(f"{a},{b}\n" for a, b in zip(lines, ends, strict=True)))
            header = ""
            counts.update(estimates.status)
            progress.reached(table.characters)
    return {"frames": counts.total(), **counts}
