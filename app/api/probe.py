"""The probe's commands as functions."""

from argparse import Namespace
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...fem.arrays import Floats
from ..commands.calibrate import calibrated
from ..commands.select import selected
from ..commands.simulate import simulated
from ..commands.train import trained
from ..files.output import check_outputs
from ..files.source import Source
from ..probe.description import Probe
from ..probe.estimation import TASK_FRAMES, Estimates, Estimator, later_names, value_names
from ..probe.example import example_text
from ..probe.files import probe_file
from ..probe.files.frames import read_frames
from ..probe.files.model_file import read_model, write_model
from ..probe.model import Model
from ..probe.simulation import error_summary
from ..runtime.workers import Workers
from .calls import FilePath, computed, parsed, public
from .tables import Table, as_rows, from_records, like, taken


def example(shape: str) -> str:
    """The text of a commented probe file: tee, rod, wall or thickener."""
    return example_text(parsed(f"example {shape}", {}).shape)


@public
def read_probe(path: FilePath, encoding: str = "utf-8") -> Probe:
    """A probe file, checked. It has `numbers`, `case_names` and `channel_names`."""
    args = parsed("train _ -o _", {"encoding": encoding})
    probe = probe_file.read_probe(Path(path), args.encoding)
    return replace(probe, path=Path(path).absolute())  # The working folder may change.


def _probe_in(args: Namespace, probe: Probe | FilePath) -> Probe:
    """The probe. Its file is named in `args`, so that no output can replace it."""
    if not isinstance(probe, Probe):
        probe = read_probe(probe, args.encoding)
    args.probe = probe.path if probe.path and probe.path.exists() else "the probe"
    return probe_file.with_mesh(probe)


@public
def simulate(probe: Probe | FilePath, n: int, seed: int = 0, **options: Any) -> dict[str, Floats]:
    """Random cases, each with its frame, as columns. Options: noise, jobs, scheduler."""
    args = parsed("simulate _ -n 1", options | {"n": n, "seed": seed}, ["output"])
    probe = _probe_in(args, probe)
    table = computed(partial(_simulated, probe), args)
    return dict(zip(probe.case_names + probe.channel_names, table.T, strict=True))


def _simulated(probe: Probe, args: Namespace, workers: Workers) -> Floats:
    tables, error = simulated(probe, args, workers)
    error_summary(error)  # for its warning
    return np.vstack(list(tables))


@dataclass(frozen=True)
class ProbeModel:
    """`summary` is that of `train` or `calibrate`; it is empty for a model that was loaded."""

    model: Model
    summary: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<ProbeModel for {len(self.model.probe.numbers)} electrodes>"

    @public
    def estimate(self, frames: Table, **options: Any) -> Table:
        """A row of estimates for each frame. Options: network_only, profile, window, jobs."""
        args = parsed("estimate _ _", options, ["output", "scheduler"])
        args.model = args.frames = None
        probe, frames = self.model.probe, as_rows(frames)
        given = taken(frames, order=probe.channel_names)
        voltages = read_frames(Source(given, args.encoding, args.decimal, args.sheet), probe)
        work = partial(_estimates, self.model, voltages)
        # Little work would not repay the start of another process.
        quick = args.network_only or not self.model.table or len(voltages) <= TASK_FRAMES
        found = work(args, Workers()) if quick else computed(work, args)
        columns: dict[str, Any] = {name: found.values[name] for name in value_names(probe)}
        columns |= {"status": np.array(found.status), "note": np.array(found.notes)}
        return like(
            frames, columns | {n: found.values[n] for n in later_names(probe, args.profile)}
        )

    @public
    def calibrate(self, frames: Table, conductivity: float, **options: Any) -> ProbeModel:
        """The model corrected for one instrument, from frames in uniform liquid of so many S/m."""
        options |= {"conductivity": conductivity}
        args = parsed("calibrate _ _ -o _ --conductivity 1", options, ["scheduler"])
        args.model, args.frames = None, taken(frames, order=self.model.probe.channel_names)
        return ProbeModel(*computed(partial(calibrated, self.model), args))

    @public
    def save(self, path: FilePath) -> None:
        check_outputs([Path(path)], list(filter(None, [self.model.probe.path])))
        write_model(Path(path), self.model)


def _estimates(model: Model, frames: Floats, args: Namespace, workers: Workers) -> Estimates:
    return Estimator(model, args.network_only, args.window, args.profile)(frames, workers)


@public
def train(probe: Probe | FilePath, *, data: Table = None, **options: Any) -> ProbeModel:
    """A model, scored on unseen cases. Options: recipe, seed, report, jobs, scheduler."""
    args = parsed("train _ -o _", options)
    args.data = None if data is None else taken(data, "the data")
    return ProbeModel(*computed(partial(trained, _probe_in(args, probe)), args))


class Selection(dict[str, Any]):
    """The columns of curve.csv, with the `summary` of `select` and the `probes` by their size."""

    def __init__(self, probes: dict[int, Probe], summary: dict[str, Any]) -> None:
        super().__init__(from_records(list(summary["curve"][0]), summary["curve"]))
        self.probes, self.summary = probes, summary


@public
def select_electrodes(probe: Probe | FilePath, **options: Any) -> Selection:
    """The best electrodes for each size. With output=DIR, it writes and resumes as `select` does.

    Options: search, recipe, size, tolerance, spare, keep, network_only, seed, report, jobs, ….
    """
    args = parsed("select _ -o _", options)
    return Selection(*computed(partial(selected, _probe_in(args, probe)), args))


@public
def estimate_levels(
    model: FilePath, frames: Table, network_only: bool = False, **options: Any
) -> Table:
    """`ProbeModel.estimate`, for a model's file."""
    return ProbeModel(read_model(Path(model))).estimate(
        frames, network_only=network_only, **options
    )
