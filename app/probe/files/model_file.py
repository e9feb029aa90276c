"""A probe model's file."""

from typing import Any

import numpy as np

from ....fem.profile import SIGMA0
from ....learn.probe.bayes import FrameFit
from ....learn.probe.prior import WIDTH_AXIS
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
        or (np.abs(table.cells.centres) + 4 * np.abs(table.cells.widths))[:, WIDTH_AXIS].max()
        < 200,
    }
    check_parts(checks)
    frame = model.probe.instrument.voltages(model.uniform / model.probe.ranges[SIGMA0].mean())
    Estimator(model, network_only=True)(frame[None])
    if view := Estimator(model).view:
        FrameFit(view, view.observe(frame, np.isfinite(frame))).belief()


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Its table has no departures, so its estimator goes on taking the probe file as exact.

    Its networks read no own resistances, and their intervals are keyed by the depth.
    """
    if isinstance(table := document.get("table"), dict):
        document["table"] = table | {"departures": None}
    try:
        networks = document["networks"]
        networks["spread"], networks["intervals"]["keys"] = (
            None,
            networks["intervals"].pop("estimates"),
        )
        for head in filter(None, [*networks["profile"], networks["contact"], networks["presence"]]):
            head["features"]["logarithms"] = 0
    except AttributeError, KeyError, TypeError:
        pass  # The file is damaged, and the check of its fields will say where.
    return document


PROBE_MODEL = Format(
    "bedlevel probe model", 2, Model, "train", _try_out, {Probe: describe}, {1: _from_version_1}
)
read_model, write_model = PROBE_MODEL.read, PROBE_MODEL.write
