"""bedlevel forward: a noiseless frame for each case."""

from argparse import Namespace
from typing import Any

import numpy as np

from ...fem.fast.reduced import discretise
from ..files.output import writing
from ..files.rows import number_rows, text_row
from ..files.source import Source
from ..probe.files.frames import read_cases
from ..probe.files.meshes import write_vtk
from ..probe.files.probe_file import read_probe
from ..probe.simulation import WRITTEN_CASES, error_summary, plain_mesh, solve_cases
from ..runtime.errors import InputError
from ..runtime.workers import Workers, batches


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    if args.vtk and args.vtk.suffix.lower() != ".vtk":
        raise InputError(f"{args.vtk}: ParaView knows this format by its name. End it in .vtk.")
    probe = read_probe(args.probe, args.encoding, args.outputs)
    headings, rows = read_cases(Source(args.cases, args.encoding, args.decimal, args.sheet), probe)
    cases = rows.values
    summary: dict[str, Any] = {"cases": len(cases), "channels": len(probe.channels)}
    if args.direct or args.vtk:
        mesh = plain_mesh(probe)
        grid = discretise(mesh, probe.steepness)
        summary |= {"nodes": len(mesh.nodes), "tetrahedra": len(mesh.elements)}
    with writing(args.output) as stream:
        if args.direct:
            resistances = np.array(list(workers.doing("solving").map(grid.resistance, cases)))
        else:
            resistances, error = solve_cases(probe, cases, workers)
            summary |= error_summary(error)
        stream.write(text_row(headings + probe.channel_names))
        for some in batches(np.arange(len(cases)), WRITTEN_CASES):
            frames = probe.instrument.voltages(resistances[some])
            stream.write(number_rows(frames, 12, rows.cells[some]))
        if args.vtk:
            (a, b), fields = probe.injections[0], grid.solve(cases[0]).fields[: len(mesh.nodes)]
            potential = probe.current * (fields[:, a] - fields[:, b])
            write_vtk(args.vtk, mesh, potential, grid.materials(cases[0])[0], probe.numbers)
    return summary
