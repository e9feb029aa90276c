"""bedlevel sensor predict: an estimate for each time step."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ..files.output import answering
from ..files.plant.plant import Plant
from ..files.plant.stream import stream_plant
from ..files.plant.whole import read_plant
from ..files.rows import number_rows, text_row
from ..runtime.errors import InputError
from ..runtime.workers import Workers
from ..sensor.model import STATUS, VALUES
from ..sensor.model_file import SENSOR_MODEL
from ..sensor.prediction import estimate_blocks
from ..sensor.results import without_interpolation
from .plant_options import reading, sources


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    model, (plants, lab) = SENSOR_MODEL.read(args.model), sources(args)
    sensor = replace(model.sensor, lab_delay=args.lab_delay or model.sensor.lab_delay)
    settled, report = reading(args, model.reading), {}
    parts: Iterable[Plant]
    if not any(source.live for source in plants):
        parts = [without_interpolation(read_plant(plants, model.target, settled, lab, model.tags))]
        report = parts[0].report
    elif len(plants) > 1 or (lab and lab.live):
        raise InputError("a stream cannot be joined to other files of the plant. Give - alone.")
    else:
        parts = stream_plant(plants[0], model.target, settled, model.tags, lab)

    counts = np.zeros(len(STATUS), int)
    with answering(args.output, plants[0].live) as write:
        for times, values, status in estimate_blocks(replace(model, sensor=sensor), parts):
            if not counts.any():
                write(text_row(["time"] * bool(times) + [*VALUES, "status"]))
            before, after = [[time] for time in times or []], [[STATUS[k]] for k in status]
            write(number_rows(values, 12, before, after))
            counts += np.bincount(status, minlength=len(STATUS))
    return {"rows": int(counts.sum()), **dict(zip(STATUS, counts.tolist(), strict=True)), **report}
