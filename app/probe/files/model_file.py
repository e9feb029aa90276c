"""A probe model's file."""

import numpy as np

from ...files.documents import Format, check_parts
from ..description import Probe, describe
from ..estimation import Estimator
from ..model import Model


def _try_out(model: Model) -> None:
    sizes, table = model.networks.screen.sizes, model.table
    checks = {
        "gains": (model.gains > 0).all(),
        "networks.screen.sizes": sizes[1] > 0,
        # The last coordinate is ln T, and T must not underflow anywhere near a cell.
        "table.cells": not table
        or (np.abs(table.cells.centres) + 4 * np.abs(table.cells.widths))[:, 2].max() < 200,
    }
    check_parts(checks)
    frame = model.probe.voltages(model.uniform / model.probe.ranges[0].mean())
    Estimator(model, network_only=True)(frame[None])
    if bayes := Estimator(model).bayes:
        bayes.belief(bayes.fit(frame, np.isfinite(frame)))


PROBE_MODEL = Format("bedlevel probe model", 1, Model, "train", _try_out, {Probe: describe})
read_model, write_model = PROBE_MODEL.read, PROBE_MODEL.write
