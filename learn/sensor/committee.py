"""The default learner: a validated average of linear models, networks and fuzzy rules.

Each nonlinear member fits what a linear model leaves, and gets that model's output as its first
input. So it sees the dynamics of all terms through one number, and at worst it falls back on the
linear model.
"""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from .. import mlp
from ..anfis import RULES, train_anfis
from ..arrays import Floats, Ints
from ..marquardt import early_stopping, levenberg_marquardt
from ..mlp import Network
from .regressor import HIDDEN, LEARNERS, Regressor, Rules, ranges_of
from .ridge import FOLDS, fit_linear, folds, linear, pooled, validation_error
from .terms import BANK, Term, first_terms

STRETCHES = 10  # Each of the five folds then holds out one early and one late stretch of time.
WEIGHTS = 100  # A network has about this many, so one with few inputs gets more neurons.
EPOCHS, PATIENCE = 200, 20  # The validation error is noisy, so early stopping waits long.
FUZZY_INPUTS, FUZZY_EPOCHS = 5, 2  # The ANFIS only corrects a linear model, so it is kept small.
FUZZY_RIDGE = 3.0  # Its ridge is this times the linear model's MSE, so noisier data get more.
SEATS = 8  # Members are weighted in eighths, which is too coarse to overfit the validation rows.
GRID = 2.0**-16  # Standard scores are rounded to this step, which is far below any noise.


@dataclass(frozen=True)
class Member:
    """One of LEARNERS on these `columns` of x, of which the `bent` ones may act nonlinearly."""

    learner: str
    columns: tuple[int, ...]
    bent: tuple[int, ...]

    def within(self, kept: list[int]) -> "Member":
        """The same member, once x has only the `kept` columns."""
        return Member(self.learner, *(tuple(map(kept.index, k)) for k in (self.columns, self.bent)))


@dataclass(frozen=True)
class Fitted:
    """`errors` (N,) are those of each row under the fits that did not train on its fold.

    They are a little too small, since they also chose the penalty, the epoch and the members.
    """

    regressor: Regressor
    errors: Floats


def nested_members(terms: list[Term], learner: str | None, forced: int = 0) -> list[Member]:
    """Members on the first one, two, half and all of the tags: later tags are less certain.

    None lacks any of the `forced` first tags. A tag's first term, its present value and any term
    outside the BANK may act nonlinearly.
    """
    firsts, members = first_terms(terms), []
    bent = firsts + [k for k, term in enumerate(terms) if (term.delay, term.lag) not in BANK[1:]]
    sizes = np.clip([1, 2, (len(firsts) + 1) // 2, len(firsts)], forced, len(firsts))
    for size in np.unique(sizes):
        columns = tuple(k for k, term in enumerate(terms) if term.channel < size)
        own = tuple(k for k in dict.fromkeys(bent) if k in columns)
        learners = LEARNERS if size == len(firsts) else LEARNERS[:2]
        members += [Member(name, columns, own) for name in learners if learner in (None, name)]
    return members if terms else [Member("linear", (), ())]


def fit_committee(
    x: Floats, y: Floats, members: list[Member], seed: int, rules: int | None, executor: Executor
) -> tuple[Fitted, dict[Member, float]]:
    """The best average, and each member's share, for standard x (N, I) and y (N,) in time order.

    Each of SEATS goes in turn to the member that most lowers the average's validation error
    (Caruana's ensemble selection). At most one member may be an ANFIS.
    """
    held_out = folds(len(y), min(STRETCHES, len(y)))
    fits = list(executor.map(partial(_fit_member, x, y, held_out, seed, rules), members))
    total, seats = np.zeros(len(y)), Counter[int]()
    for _ in range(SEATS):
        best = int(np.argmin([validation_error(total + fit.errors, held_out) for fit in fits]))
        total += fits[best].errors
        seats[best] += 1
    average = _sum([(count / SEATS, fits[k].regressor) for k, count in seats.items()])
    return Fitted(average, total / SEATS), {members[k]: seats[k] / SEATS for k in sorted(seats)}


def network_error(x: Floats, y: Floats, seed: int) -> float:
    """The validation error of one network on all of x (N, I)."""
    held_out, columns = folds(len(y), min(STRETCHES, len(y))), tuple(range(x.shape[1]))
    fit = _fit_member(x, y, held_out, seed, None, Member("mlp", columns, columns))
    return validation_error(fit.errors, held_out)


def _sum(parts: list[tuple[float, Regressor]]) -> Regressor:
    """Σ share × regressor."""
    total = Regressor(parts[0][1].ranges, np.sum([s * part.weights for s, part in parts], axis=0))
    if networks := [(share, part.network) for share, part in parts if part.network]:
        total = replace(total, network=mlp.side_by_side(networks))
    for share, part in parts:
        if part.rules:
            anfis = replace(part.rules.anfis, consequents=share * part.rules.anfis.consequents)
            total = replace(total, rules=replace(part.rules, anfis=anfis))
    return total


def _fit_member(
    x: Floats, y: Floats, held_out: list[Ints], seed: int, rules: int | None, member: Member
) -> Fitted:
    # Training magnifies the round-off of a change of units. Rounding to the GRID removes it.
    x, y = np.round(x / GRID) * GRID, np.round(y / GRID) * GRID
    straight, ranges = fit_linear(x[:, member.columns], y, held_out), ranges_of(x)
    weights = np.zeros((FOLDS + 1, x.shape[1] + 1))  # The last row is for the fit to all folds.
    weights[:, [*member.columns, -1]] = [*straight.fold_weights, straight.weights]
    *models, final = (Regressor(ranges, row) for row in weights)
    rests = y - linear(weights.T, x).T
    mixings = [np.vstack([row, np.eye(len(row))[list(member.bent)]]) for row in weights]

    def fuzzy(k: int, left_out: Ints) -> Rules:
        mixing, ridge = mixings[k][:FUZZY_INPUTS], FUZZY_RIDGE * straight.error
        u, rest = (np.delete(part, left_out, axis=0) for part in (linear(mixing.T, x), rests[k]))
        return Rules(mixing, train_anfis(u, rest, rules or RULES, FUZZY_EPOCHS, ridge))

    if member.learner == "mlp":  # The folds' networks are averaged, and none sees all rows.
        networks = _networks(x, rests, mixings[:FOLDS], held_out, [seed, len(member.columns)])
        models = [replace(m, network=n) for m, n in zip(models, networks, strict=True)]
        final = _sum([(1 / FOLDS, model) for model in models])
    if member.learner == "anfis":
        models = [replace(models[k], rules=fuzzy(k, rows)) for k, rows in enumerate(held_out)]
        final = replace(final, rules=fuzzy(FOLDS, np.arange(0)))
    errors = np.empty(len(y))
    for model, rows in zip(models, held_out, strict=True):
        errors[rows] = y[rows] - model.predict(x[rows])
    return Fitted(final, errors)


def _networks(
    x: Floats, rests: Floats, mixings: list[Floats], held_out: list[Ints], seed: list[int]
) -> list[Network]:
    """A network for each fold. They train in step, and stop when their pooled error is least."""
    runs, checks = [], []
    hidden = int(np.clip(WEIGHTS // (len(mixings[0]) + 2), HIDDEN, 2 * HIDDEN))
    for fold, rows in enumerate(held_out):
        u, rest = linear(mixings[fold].T, x), rests[fold, :, None]
        start = mlp.initial_network(u.shape[1], hidden, 1, np.random.default_rng([*seed, fold]))
        training = np.delete(u, rows, axis=0), np.delete(rest, rows, axis=0)
        # In single precision, J'J would magnify a value that rounds the other way on the GRID.
        steps = levenberg_marquardt(*mlp.least_squares(start, training, np.float64))
        runs.append(_endless(chain([start.weights], steps)))
        checks.append((u[rows], rest[rows]))

    def error(weights: Floats) -> float:
        pairs = zip(map(start.with_weights, weights), checks, strict=True)
        return pooled(np.array([mlp.mean_square_error(net, *check) for net, check in pairs]))

    best, _ = early_stopping(map(np.array, zip(*runs, strict=True)), error, PATIENCE, EPOCHS)
    constant = np.eye(x.shape[1] + 1)[-1]
    return [
        replace(network, hidden=network.hidden @ np.vstack([mixing, constant]))
        for network, mixing in zip(map(start.with_weights, best), mixings, strict=True)
    ]


def _endless(iterates: Iterator[Floats]) -> Iterator[Floats]:
    for last in iterates:
        yield last
    while True:
        yield last
