"""A probe model's file."""

import numpy as np

from ....fem.profile import SIGMA0
from ....learn.probe.prior import LOG_WIDTH
from ...files.documents import Format, check_parts
from ..description import Probe, describe
from ..estimation import Estimator
from ..model import Model


def _try_out(model: Model) -> None:
    sizes, table, count = model.networks.screen.sizes, model.table, len(model.probe.numbers)
    checks = {
        "gains": model.gains.shape == (count,) and (model.gains > 0).all(),
        "uniform": model.uniform.shape == (count, count),
        "networks.screen.sizes": sizes[1] > 0,
        # T must not underflow anywhere near a cell.
        "table.cells": not table
        or (np.abs(table.cells.centres) + 4 * np.abs(table.cells.widths))[:, LOG_WIDTH].max() < 200,
    }
    check_parts(checks)
    frame = model.probe.instrument.voltages(model.uniform / model.probe.ranges[SIGMA0].mean())
    Estimator(model, network_only=True)(frame[None])
    if bayes := Estimator(model).bayes:
        bayes.belief(bayes.fit(frame, np.isfinite(frame)))


PROBE_MODEL = Format("bedlevel probe model", 1, Model, "train", _try_out, {Probe: describe})
read_model, write_model = PROBE_MODEL.read, PROBE_MODEL.write
