"""The default recipe's learners. Each is fitted five times with a fold held out, and once to all.

A nonlinear learner does not see every delay. It sees present values, and perhaps what the linear
model makes of the past. So the dynamics are linear, and only their result is bent.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from .. import mlp
from ..anfis import RULES, train_anfis
from ..arrays import Floats, Ints
from ..marquardt import early_stopping, levenberg_marquardt
from .process import Kernel, pick_centres, posterior, spread, tune
from .regressor import EPOCHS, Regressor, Rules, ranges_of, weighted_sum
from .relevance import Relevance
from .ridge import FOLDS, folds, linear, pooled
from .terms import Term

FOLD_ROWS = 1200  # A nonlinear learner trains on at most so many rows of a fold, to bound the time.
CENTRES, CENTRE_VALUES = 400, 3300  # A kernel's centres then take at most 15 KB in C.
FOLD_CENTRES = 120  # A fold's process is only scored, so it saves time by fewer centres.
FUZZY_INPUTS, FUZZY_EPOCHS = 5, 2  # The ANFIS only corrects a linear model, so it is kept small.
FUZZY_RIDGE = 3.0  # Its ridge is this times the linear model's MSE, so noisier data get more.
GRID = 2.0**-16  # Standard scores are rounded to this step, which is far below any noise.


class View(NamedTuple):
    """What a learner sees: these `columns`, and the linear model's "sum", or its "parts" too.

    A network can keep only the `most` columns that correlate best with the target.
    """

    columns: list[int]
    past: Literal["none", "sum", "parts"]
    most: int | None = None


class Split(NamedTuple):
    """Rows to train on, rows to hold out, and the linear weights (T + 1,) from the first."""

    training: Ints
    held_out: Ints
    line: Floats


class Learners:
    """Each learner returns a regressor for each of the `splits`: the folds, and then all rows.

    x (N, T) has the standard `terms`, and y (N,) the target, in the rows `times` (N,).
    `batches` are as in `folds`.
    """

    def __init__(
        self, x: Floats, y: Floats, times: Ints, terms: list[Term], batches: Ints | None = None
    ) -> None:
        # Training magnifies the round-off of a change of units. Rounding to the GRID removes it.
        self.x, self.y = np.round(x / GRID) * GRID, np.round(y / GRID) * GRID
        self.times, self.ranges = times, ranges_of(x)
        self.tags = np.array([term.channel for term in terms])
        shapes = [(term.delay, term.lag, term.total) for term in terms]
        _, forms = np.unique(shapes, axis=0, return_inverse=True)
        self.splits = []
        for held_out in [*folds(len(y), batches), np.arange(0)]:
            rows = np.delete(np.arange(len(y)), held_out)
            line = np.array([self.y[rows].mean()])
            if terms:
                line = Relevance(self.x[rows], self.y[rows], self.tags, forms).line
            self.splits.append(Split(rows, held_out, line))

    def mixing(self, line: Floats, view: View) -> Floats:
        """The matrix (F, T + 1) that turns (x, 1) into the view's standard features."""
        parts = [line * np.append(self.tags == tag, 0) for tag in np.unique(self.tags)]
        past = {"none": [], "sum": [line], "parts": [line, *parts]}[view.past]
        mixing = np.vstack([*past, np.eye(len(line))[view.columns]])
        z = linear(mixing.T, self.x)
        mixing[:, -1] -= z.mean(axis=0)
        return np.asarray(mixing / z.std(axis=0).clip(1e-4)[:, None])

    def _narrowed(self, view: View, rows: Ints) -> View:
        if not view.most:
            return view
        sizes = np.abs((self.y[rows] - self.y[rows].mean()) @ self.x[rows])
        return View(sorted(view.columns, key=lambda k: -sizes[k])[: view.most], view.past)

    def mean(self) -> list[Regressor]:
        constant = np.eye(self.x.shape[1] + 1)[-1]
        return [Regressor(self.ranges, constant * self.y[s.training].mean()) for s in self.splits]

    def linear(self) -> list[Regressor]:
        return [Regressor(self.ranges, split.line) for split in self.splits]

    def network(self, view: View, hidden: int, patience: int, seed: int) -> list[Regressor]:
        """The folds' networks train in step, and stop where their pooled held-out error is least.

        One that sees the linear model only corrects it. The last regressor is the mean of the five.
        """
        runs, checks, models = [], [], []
        for fold, (training, held_out, line) in enumerate(self.splits[:FOLDS]):
            mixing = self.mixing(line, self._narrowed(view, training))
            base = line * (view.past != "none")
            z, rest = linear(mixing.T, self.x), (self.y - linear(base, self.x))[:, None]
            start = mlp.initial_network(len(mixing), hidden, 1, np.random.default_rng([seed, fold]))
            learnt, checked = ((z[rows], rest[rows]) for rows in (_few(training), _few(held_out)))
            steps = levenberg_marquardt(*mlp.least_squares(start, learnt, np.float64))
            runs.append(_endless(start.weights, steps))
            checks.append(checked)
            models.append((base, np.vstack([mixing, np.eye(len(line))[-1]])))

        def error(weights: Floats) -> float:
            pairs = zip(map(start.with_weights, weights), checks, strict=True)
            return pooled(np.array([mlp.mean_square_error(net, *check) for net, check in pairs]))

        best, _ = early_stopping(map(np.array, zip(*runs, strict=True)), error, patience, EPOCHS)
        fits = [
            Regressor(self.ranges, base, replace(network, hidden=network.hidden @ mixing))
            for (base, mixing), network in zip(models, map(start.with_weights, best), strict=True)
        ]
        return [*fits, weighted_sum([(1 / FOLDS, fit) for fit in fits])]

    def fuzzy(self, view: View, rules: int | None) -> list[Regressor]:
        """An ANFIS corrects the linear model."""
        models = []
        for rows, _, line in self.splits:
            mixing, x = self.mixing(line, view)[:FUZZY_INPUTS], self.x[rows]
            rest = self.y[rows] - linear(line, x)
            ridge = FUZZY_RIDGE * float(rest.var()) + 1e-9
            anfis = train_anfis(linear(mixing.T, x), rest, rules or RULES, FUZZY_EPOCHS, ridge)
            models.append(Regressor(self.ranges, line, rules=Rules(mixing, anfis)))
        return models

    def process(self, view: View) -> list[Regressor]:
        """A Gaussian process. The folds share its settings, and the rows of its centres."""
        z = linear(self.mixing(self.splits[-1].line, view).T, self.x)
        settings = tune(z, self.y - self.y.mean(), self.times)
        picked = pick_centres(z * settings.scales, min(CENTRES, CENTRE_VALUES // z.shape[1]))
        models = []
        for rows, held_out, line in self.splits:
            mixing, level = self.mixing(line, view), self.y[rows].mean()
            rows, some = (_few(rows), picked[:FOLD_CENTRES]) if len(held_out) else (rows, picked)
            z, y = linear(mixing.T, self.x[rows]), self.y[rows] - level
            centres = linear(mixing.T, self.x[some]) * settings.scales
            heights, slopes = posterior(z, y, self.times[rows], settings, centres)
            weights = slopes @ mixing
            weights[-1] += level
            kernel = Kernel(mixing * settings.scales[:, None], centres, heights)
            models.append(Regressor(self.ranges, weights, kernels=[kernel]))
        return models

    def errors(self, models: list[Regressor]) -> list[Floats]:
        """Those of each fold's model on the rows that it held out."""
        pairs = zip(self.splits[:FOLDS], models[:FOLDS], strict=True)
        return [self.y[s.held_out] - model.predict(self.x[s.held_out]) for s, model in pairs]


def _endless(last: Floats, iterates: Iterator[Floats]) -> Iterator[Floats]:
    """A start and its iterates. The last is repeated, for a fold that converges early."""
    while True:
        yield last
        last = next(iterates, last)


def _few(rows: Ints) -> Ints:
    return rows[spread(len(rows), FOLD_ROWS)]
