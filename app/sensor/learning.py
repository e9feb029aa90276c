"""The default recipe's learner: a committee on the chosen terms, with a bias update."""

from dataclasses import replace

import numpy as np

from ...learn.scaling import fit_scaler
from ...learn.sensor.bias import fit_bias, recent_offset
from ...learn.sensor.committee import Member, fit_committee, nested_members
from ...learn.sensor.outliers import believable
from ...learn.sensor.stream import Sensor
from ...learn.sensor.terms import first_terms
from ..runtime.workers import Workers
from .history import LEAST_RESULTS, History, thinned
from .options import Choice, FitOptions, Learned

MOST_ROWS = 12_000  # A longer log is thinned evenly, which bounds the time of a fit.
PARALLEL_CELLS = 200_000  # A smaller fit is over before a second process has started.


def learn(
    history: History,
    choice: Choice,
    request: FitOptions,
    workers: Workers,
    members: list[Member] | None,
) -> Learned:
    """A refit keeps to the `members` that earned a share in the first fit."""
    rows = history.rows
    longest = max((choice.terms[k].delay for k in first_terms(choice.terms)), default=0)
    begun = max((np.isnan(history.plant.values[:, tag]).argmin() for tag in choice.tags), default=0)
    settled = rows[(history.age[rows] >= longest) & (rows >= begun)]  # All inputs were read.
    if len(settled) >= max(len(rows) / 4, LEAST_RESULTS):
        rows = settled
    rows = thinned(rows, MOST_ROWS)
    channels, x = history.inputs(choice, rows)
    scaler, y = fit_scaler(x), history.scores[rows]
    x = scaler.apply(x)
    kept = believable(x, y, history.tame[rows])

    members = members or nested_members(choice.terms, request.learner, choice.forced)
    executor = workers if x.size > PARALLEL_CELLS else Workers()
    fit, shares = fit_committee(x[kept], y[kept], members, request.seed, request.rules, executor)
    residuals, weights = y - fit.regressor.predict(x), fit.regressor.weights.copy()
    weights[-1] += recent_offset(residuals[kept]) if choice.terms else 0
    errors = residuals.copy()
    errors[kept] = fit.errors
    bias = fit_bias(errors, rows, history.plant.restarts[: history.end], request.lab_delay)
    regressor = replace(fit.regressor, weights=weights)
    sensor = Sensor(
        channels, choice.terms, scaler, regressor, history.target, request.lab_delay, bias
    )
    by_learner: dict[str, float] = {}
    for member, share in shares.items():
        by_learner[member.learner] = by_learner.get(member.learner, 0) + share
    return Learned(sensor, by_learner, errors, list(shares))
