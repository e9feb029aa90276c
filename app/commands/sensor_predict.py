"""bedlevel sensor predict: an estimate for each time step, and a score by the lab's results."""

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..files.output import answering
from ..files.plant.plant import Plant
from ..files.plant.stream import stream_plant
from ..files.plant.whole import read_plant
from ..files.rows import number_rows, text_row
from ..report.html import write_page
from ..report.service_page import service_page
from ..report.settings import settings
from ..runtime.errors import InputError, warn
from ..runtime.workers import Workers
from ..sensor.model import STATUS, VALUES, SensorModel
from ..sensor.model_file import SENSOR_MODEL
from ..sensor.prediction import BLOCK, Answers, Predictor
from ..sensor.results import without_interpolation
from ..sensor.scorecard import Scorecard
from ..sensor.state_file import StateFile
from .plant_options import reading, sources


def run(args: Namespace, workers: Workers) -> dict[str, Any]:
    model, (plants, lab) = SENSOR_MODEL.read(args.model), sources(args)
    state = StateFile(args.state, model) if args.state else None
    model, earlier = with_options(model, args), state.read() if state else None
    live, report = any(source.live for source in plants), {}
    parts: Iterable[Plant]
    if not live:
        plant = read_plant(plants, model.target, model.reading, lab, model.tags, earlier)
        parts, report = [without_interpolation(plant)], plant.report
    elif len(plants) > 1 or (lab and lab.live):
        raise InputError("a stream cannot be joined to other files of the plant. Give - alone.")
    else:
        parts = stream_plant(plants[0], model.target, model.reading, model.tags, lab, earlier)

    predictor, card = Predictor(model), Scorecard()
    with answering(args.output, live) as write:
        for part in parts:
            answers = predictor.answer(part)
            if state and part.run:  # A stream's is written first, so that it is never behind.
                state.write(part.run, at_once=live)
            if len(answers.values) and not card.rows:
                write(text_row(["time"] * bool(answers.times) + [*VALUES, "status", "note"]))
            for start in range(0, len(answers.values), BLOCK):
                write(_lines(answers, slice(start, start + BLOCK)))
            was_due = card.refit
            card.add(answers)
            if live and card.refit and not was_due:  # A stream may never reach its summary.
                warn(card.verdict())
    summary = card.summary() | report
    if args.report:
        write_page(args.report, service_page(model, card, summary, settings(args)))
    return summary


def with_options(model: SensorModel, args: Namespace) -> SensorModel:
    sensor = replace(model.sensor, lab_delay=args.lab_delay or model.sensor.lab_delay)
    return replace(model, sensor=sensor, reading=reading(args, model.reading))


def _lines(answers: Answers, rows: slice) -> str:
    before = [[time] for time in (answers.times or [])[rows]]
    after = list(zip([STATUS[k] for k in answers.status[rows]], answers.notes[rows], strict=True))
    return number_rows(answers.values[rows], 12, before, after)
