"""bedlevel select: a curve of errors against size, and a probe file for each size."""

import hashlib
import os
from argparse import Namespace
from dataclasses import asdict, replace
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

CURVE = "curve.csv"


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    return selected(read_probe(args.probe, args.encoding, args.outputs), args, workers)[1]


def selected(
    probe: Probe, args: Namespace, workers: Workers
) -> tuple[dict[int, Probe], dict[str, Any]]:
    """The probe of each size, and the summary. With no folder, nothing is written or resumed."""
    search, folder = _search_options(args, probe), args.output
    names = {k: f"probe-{k:02}.toml" for k in search.sizes(len(probe.numbers))}
    files = {k: folder / name for k, name in names.items()} if folder else {}
    wanted = StudyOptions(args.seed, args.network_only, args.folds, one_size=len(names) == 1)
    options = [args.recipe, asdict(wanted), asdict(search)]
    checkpoint = _checkpoint(probe, args, files, options) if folder else None

    study = RECIPES[args.recipe].study(probe, wanted, workers)
    rows = select_electrodes(probe, study, search, workers, checkpoint)

    probes, curve = {}, list(rows.values())
    for subset in rows:
        if len((design := study.design(subset)).channels):
            probes[len(subset)] = replace(design.probe(probe), path=probe.path)
        else:
            warn(f"{len(subset)} electrodes measure no voltage, so that size gets no probe file.")
    if folder:
        _write(folder, {files[k]: each for k, each in probes.items()}, _mesh_file(probe), curve)
    usable = [row for row in curve if row["size"] in probes]
    summary: dict[str, Any] = error_summary(study.discretisation_error) | {"curve": curve}
    summary |= _verdict(usable, args, files, study.retrained) if args.tolerance else {}
    if args.report:
        write_page(args.report, selection_page(probe, summary, settings(args)))
    return probes, summary


def _mesh_file(probe: Probe) -> Path | None:
    name: str | None = probe.document["probe"].get("file")
    return probe.path.parent / name if name and probe.path else None


def _checkpoint(
    probe: Probe, args: Namespace, files: dict[int, Path], options: list[Any]
) -> Checkpoint:
    """Make the folder, check all that will be written to it, and open its journal."""
    args.output.mkdir(exist_ok=True)
    curve, journal, mesh = args.output / CURVE, args.output / "checkpoint.jsonl", _mesh_file(probe)
    outputs = [curve, journal, *files.values(), *filter(None, [args.report])]
    check_outputs(outputs, [probe.path] if probe.path else [])
    digests = [source_digest(), mesh and hashlib.sha256(mesh.read_bytes()).hexdigest()]
    return Checkpoint(journal, [probe.document, options, digests])


def _write(
    folder: Path, probes: dict[Path, Probe], mesh: Path | None, curve: list[dict[str, Any]]
) -> None:
    moved = {"file": os.path.relpath(mesh.resolve(), folder.resolve())} if mesh else {}
    for path, probe in probes.items():
        with writing(path) as stream:
            stream.write(probe_text(probe.document | {"probe": probe.document["probe"] | moved}))
    with writing(folder / CURVE) as stream:
        stream.write(record_rows(list(curve[0]), curve))
    if stale := sorted(path.name for path in set(folder.glob("probe-??.toml")) - set(probes)):
        warn(f"{folder} also holds {', '.join(stale)}, which this run did not write.")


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
    name = files.get(size, f"size {size}")
    verdict = f"{name} is the smallest of these probes that meets {goal}"
    return {"smallest_size": size, "verdict": f"{verdict}: {size} electrodes, {errors[size]:.3g} m"}
