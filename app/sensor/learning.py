"""The default recipe's learning: an average of models on the chosen terms, with a bias update."""

from collections import defaultdict

import numpy as np

from ...learn.scaling import fit_scaler
from ...learn.sensor.average import fit_members, shares_of
from ...learn.sensor.bias import fit_bias
from ...learn.sensor.learners import Learners
from ...learn.sensor.outliers import believable
from ...learn.sensor.regressor import weighted_sum
from ...learn.sensor.stream import Sensor
from .history import LEAST_RESULTS, History, thinned
from .options import Choice, FitOptions, Learned

MOST_ROWS = 12_000  # A longer log is thinned evenly, which bounds the time of a fit.


class Training:
    """The members of the average, fitted to the rows in which the chosen tags were read."""

    def __init__(self, history: History, choice: Choice, request: FitOptions) -> None:
        self.history, self.terms, self.lab_delay = history, choice.terms, request.lab_delay
        rows = history.rows[history.read(choice.reaches)[history.rows]]
        settled = rows[history.age[rows] >= max(choice.reaches.values(), default=0)]
        if len(settled) >= max(len(rows) / 4, LEAST_RESULTS):  # The main delays have filled.
            rows = settled
        self.rows = rows = thinned(rows, MOST_ROWS)
        self.channels, x = history.inputs(choice, rows)
        self.scaler = fit_scaler(x)
        self.x, self.y = self.scaler.apply(x), history.scores[rows]
        self.kept = kept = believable(self.x, self.y, history.tame[rows])
        batches = (
            history.plant.restarts.cumsum()[rows[kept]] if history.plant.reading.batch else None
        )
        learners = Learners(self.x[kept], self.y[kept], rows[kept], choice.terms, batches)
        options = request.learner, request.seed, request.rules
        self.members = fit_members(learners, choice.direct, *options)

    def learned(self, trusts: dict[str, float]) -> Learned:
        """The average keeps each of its `trusts` in turn, and the named member gets the rest."""
        shares, named = shares_of(self.members), defaultdict[str, float](float)
        for name, trust in trusts.items():
            shares = trust * shares + [(1 - trust) * (m.name == name) for m in self.members]
        used = [(share, m) for share, m in zip(shares.tolist(), self.members, strict=True) if share]
        regressor = weighted_sum([(share, member.regressor) for share, member in used])
        for share, member in used:
            named[member.name] += share
        errors = self.y.copy()
        errors[~self.kept] -= regressor.predict(self.x[~self.kept])
        errors[self.kept] = shares @ [np.concatenate(member.errors) for member in self.members]
        history, delay = self.history, self.lab_delay
        bias = fit_bias(errors, self.rows, history.plant.restarts[: history.end], delay)
        inputs = self.channels, self.terms, self.scaler
        return Learned(
            Sensor(*inputs, regressor, history.target, delay, bias), dict(named), errors, self.rows
        )
