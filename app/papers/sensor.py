"""The paper's recipe: Hampel filter, Algorithm 1, and a first-order NARX model.

The paper filters a finished table. A live filter cannot look ahead, and so delays each real step.
It therefore runs only on series that have spikes; on the others a centred one would do little.
"""

from dataclasses import replace
from itertools import islice

import numpy as np

from ...learn.arrays import Floats, Ints
from ...learn.hampel import hampel
from ...learn.scaling import fit_scaler
from ...learn.sensor.committee import Member
from ...learn.sensor.conditioning import THRESHOLD, WINDOW, Channel, has_spikes
from ...learn.sensor.regressor import fit_alone
from ...learn.sensor.stream import Sensor
from ...learn.sensor.terms import Term
from ...select.mallows import climb
from ...select.ranking import order
from ...select.sensor.chance import chance
from ..runtime.workers import Workers
from ..sensor.history import History, thinned
from ..sensor.options import Choice, FitOptions, Learned

VALIDATION_SHARE = 0.25
RISK = 0.05
MOST_ROWS = 12_000
FULL_MODEL = 60  # inputs of the model that gives s², as many as the paper's column has
MOST_INPUTS = 10  # where the paper's tables end


def _target(history: History) -> Channel:
    spiky = has_spikes(history.scores[history.rows], history.target.floor)
    return replace(history.target, window=WINDOW if spiky else 1)


def _filtered_target(history: History) -> tuple[Ints, Floats, Floats]:
    """Rows, their results and the result before each, which as an input cannot look ahead."""
    scores, target = history.scores[history.rows], _target(history)
    y = hampel(scores, WINDOW, THRESHOLD, target.floor)[0]
    fed = target.despike(scores, np.arange(len(scores)))[0]
    picked = thinned(np.flatnonzero(history.age[history.rows] > 0)[1:], MOST_ROWS)
    return history.rows[picked], y[picked], fed[picked - 1]


def choose(history: History, tags: list[int], forced: list[int], request: FitOptions) -> Choice:
    if not tags:
        return Choice([], [], [])
    rows, y, previous = _filtered_target(history)
    cleaned = ((channel.window > 1, z[rows]) for channel, z in map(history.channel, tags))
    filtered, columns = zip(*cleaned, strict=True)
    x = np.array(columns).T
    x, cut = fit_scaler(x).apply(x), round((1 - VALIDATION_SHARE) * len(y))

    training = {}  # the error on the training rows, by the subset's size

    def error(subset: list[int]) -> float:
        inputs = np.column_stack([x[:, subset], previous])
        model = fit_alone(
            request.learner or "anfis", inputs[:cut], y[:cut], request.seed, request.rules
        )
        squares = (model.predict(inputs) - y) ** 2
        training[len(subset)] = float(squares[:cut].mean())
        return float(squares[cut:].mean()) + 1e-30

    offers = order(request.selector, x[:cut], y[:cut], paper=True)
    ranked = list(islice(offers, MOST_INPUTS)) or [0]
    full = (
        list(range(len(tags)))
        if len(tags) <= FULL_MODEL
        else ranked + list(islice(offers, FULL_MODEL - MOST_INPUTS))
    )
    nearest, start = request.cp_rule == "nearest", map(tags.index, forced)
    best, steps = climb(ranked, error, error(full), len(y) - cut, nearest, start)
    table = [
        {
            "added": history.plant.tags[tags[step.subset[-1]]],
            "size": len(step.subset),
            "training_mse": training[len(step.subset)] * history.target.scale**2,
            "validation_mse": step.error * history.target.scale**2,
            "cp": step.cp,
        }
        for step in steps
    ]
    terms = [Term(k, 0, 0.0) for k in range(len(best.subset))]
    chosen, filters = [tags[k] for k in best.subset], [filtered[k] for k in best.subset]
    # The paper keeps a tag in any case. The verdict must still say if chance explains it.
    risk = min(chance(x[:, [k]], y, len(tags), 1) for k in best.subset)
    return Choice(chosen, filters, terms, {"steps": table}, informed=risk < RISK)


def learn(
    history: History,
    choice: Choice,
    request: FitOptions,
    workers: Workers,
    members: list[Member] | None,
) -> Learned:
    rows, y, previous = _filtered_target(history)
    channels, x = history.inputs(choice, rows)
    scaler, learner = fit_scaler(x), request.learner or "anfis"
    inputs = np.column_stack([scaler.apply(x), previous])
    regressor = fit_alone(learner, inputs, y, request.seed, request.rules)
    target = _target(history)
    sensor = Sensor(channels, choice.terms, scaler, regressor, target, request.lab_delay, None)
    columns = tuple(range(len(choice.terms)))
    return Learned(sensor, {Member(learner, columns, columns): 1.0})
