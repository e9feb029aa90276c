"""A probe model's file."""

import numpy as np

from ..probe.description import Probe, describe
from ..probe.estimation import Estimator
from ..probe.model import Model
from .documents import Format


def _try_out(model: Model) -> None:
    frame = model.probe.voltages(model.uniform / model.probe.ranges[0].mean())
    Estimator(model, network_only=True)(frame[None])
    if bayes := Estimator(model).bayes:
        bayes.belief(bayes.fit(frame, np.isfinite(frame)))


PROBE_MODEL = Format("bedlevel probe model", 1, Model, "train", _try_out, {Probe: describe})
read_model, write_model = PROBE_MODEL.read, PROBE_MODEL.write
