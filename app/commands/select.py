"""bedlevel select: a curve of errors against size, and a probe file for each size."""

import hashlib
import os
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..files.output import check_outputs, writing
from ..files.rows import record_rows
from ..papers.probe_recipes import RECIPES
from ..probe.description import Probe
from ..probe.files.checkpoint import Checkpoint
from ..probe.files.probe_file import probe_text, read_probe
from ..probe.selection import SearchOptions, StudyOptions, select_electrodes
from ..probe.simulation import error_summary
from ..report.html import write_page
from ..report.probe_pages import selection_page
from ..report.settings import settings
from ..runtime.errors import InputError, warn
from ..runtime.version import source_digest
from ..runtime.workers import Workers


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    probe, folder = read_probe(args.probe, args.encoding, args.outputs), args.output
    search = _search_options(args, probe)
    folder.mkdir(exist_ok=True)
    files = {k: folder / f"probe-{k:02}.toml" for k in search.sizes(len(probe.numbers))}
    curve, journal = folder / "curve.csv", folder / "checkpoint.jsonl"
    check_outputs([curve, journal, *files.values(), *filter(None, [args.report])], [args.probe])
    mesh = (
        probe.document["probe"].get("file") and args.probe.parent / probe.document["probe"]["file"]
    )
    wanted = StudyOptions(args.seed, args.network_only, args.folds, one_size=len(files) == 1)
    options = [args.recipe, asdict(wanted), asdict(search)]
    digests = [source_digest(), mesh and hashlib.sha256(mesh.read_bytes()).hexdigest()]
    checkpoint = Checkpoint(journal, [probe.document, options, digests])

    study = RECIPES[args.recipe].study(probe, wanted, workers)
    rows = select_electrodes(probe, study, search, workers, checkpoint)

    usable = []
    for subset, row in rows.items():
        if not len(study.design(subset).channels):
            warn(f"{len(subset)} electrodes measure no voltage, so that size gets no probe file.")
            continue
        document = study.design(subset).probe(probe).document
        if mesh:
            document["probe"]["file"] = os.path.relpath(mesh.resolve(), folder.resolve())
        with writing(files[len(subset)]) as stream:
            stream.write(probe_text(document))
        usable.append(row)
    with writing(curve) as stream:
        stream.write(record_rows(list(next(iter(rows.values()))), rows.values()))
    written = {files[row["size"]] for row in usable}
    if stale := sorted(path.name for path in set(folder.glob("probe-??.toml")) - written):
        warn(f"{folder} also holds {', '.join(stale)}, which this run did not write.")
    summary = error_summary(study.discretisation_error) | {"curve": list(rows.values())}
    summary |= _verdict(usable, args, files, study.retrained) if args.tolerance else {}
    if args.report:
        write_page(args.report, selection_page(probe, summary, settings(args)))
    return summary


def _search_options(args: Namespace, probe: Probe) -> SearchOptions:
    if absent := [number for number in args.keep if number not in probe.numbers]:
        raise InputError(f"--keep names electrode {absent[0]}, which {args.probe} does not build.")
    kind = args.search or RECIPES[args.recipe].search
    keep = tuple(map(probe.numbers.index, args.keep))
    search = SearchOptions(kind, args.size, keep, bool(args.spare), not args.no_somol)
    search.check(len(probe.numbers))
    return search


def _verdict(
    rows: list[dict[str, Any]], args: Namespace, files: dict[int, Path], retrained: bool
) -> dict[str, Any]:
    goal = f"{args.tolerance:g} m"
    if args.spare:
        goal += " with any one electrode lost" + " and the networks retrained" * retrained
    errors = {row["size"]: max(row["depth_rmse"], row.get("spare_depth_rmse", 0)) for row in rows}
    size = min((size for size, error in errors.items() if error <= args.tolerance), default=None)
    if size is None:
        least = f"; the least error is {min(errors.values()):.3g} m" if errors else ""
        return {"smallest_size": None, "verdict": f"none of these probes meets {goal}{least}"}
    verdict = f"{files[size]} is the smallest of these probes that meets {goal}"
    return {"smallest_size": size, "verdict": f"{verdict}: {size} electrodes, {errors[size]:.3g} m"}
