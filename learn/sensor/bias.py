"""The bias update, by which lab results correct later estimates."""

from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..hampel import MAD_TO_SIGMA
from .lags import ages
from .memory import Past

GAINS = (0.03, 0.1, 0.3)  # None is 0, so that an offset which training did not see is removed.
SHARES = np.linspace(0, 1, 6)  # The passing offset may take anything from none to all of an error.
LIMIT = 4.0  # Noise rarely passes four standard deviations, so an error is clipped there.
AGREEING = 3  # One or two large errors may be typos, but three on one side are a real jump.
TRACKING = 0.05  # The tracking signal then reflects some twenty results, which evens out noise.
RATES = (1, 2, 4, 16)  # The lab may become less frequent, so settings are tried on fewer results.
MOST_RESULTS = 4000  # Only the newest results tune the update, which bounds the time.
RESTART, BLINDED, SEEING, RESULT = range(4)  # Events within one row take place in this order.


@dataclass(frozen=True)
class Bias:
    """A lasting offset, and a passing one that fades. For each result, with e = lab - estimate:

    1. v = e - lasting. If |v| > limit for the AGREEING-th time running, on the same side, the
       least of those v is a real jump: it moves from v to `lasting`.
    2. v is clipped to ±limit, so that one wrong result does little harm.
    3. `mean` moves towards v, and `size` towards |v|, by the share `tracking`. Their ratio is
       Trigg's tracking signal: near 0 for noise, and near ±1 while the plant drifts.
    4. With g = max(gain, (mean / size)²), lasting += g v, and passing = share (1 - g) v.

    The correction a rows after the newest sample is lasting + passing × persistence^a.
    """

    gain: float
    share: float
    persistence: float
    limit: float
    tracking: float = 0.0


class Offsets(NamedTuple):
    """The state of the update.

    sampled    the row of the newest result's sample
    forgotten  the size of a lasting offset that a restart dropped, and that may still be there
    """

    size: float
    lasting: float = 0.0
    passing: float = 0.0
    sampled: float = -np.inf
    forgotten: float = 0.0
    mean: float = 0.0
    least: float = 0.0
    agreeing: float = 0


def updated(bias: Bias, old: Offsets, error: float, row: float) -> Offsets:
    """The offsets after the result of the sample that was taken in this `row`."""
    size, lasting, passing, sampled, forgotten, mean, least, agreeing = old
    v = error - lasting
    if abs(v) <= bias.limit or v * least <= 0:
        least, agreeing = v, 0
    if abs(v) > bias.limit:
        least, agreeing = min(least, v, key=abs) if agreeing else v, agreeing + 1
        if agreeing == AGREEING:
            lasting, v, agreeing = lasting + least, v - least, 0
        v = max(-bias.limit, min(v, bias.limit))
    mean, size = mean + bias.tracking * (v - mean), size + bias.tracking * (abs(v) - size)
    gain = max(bias.gain, (mean / size) ** 2 if size else 0)
    lasting += gain * v
    if row > sampled:  # A result that a newer one has overtaken says nothing of the passing offset.
        passing, sampled = bias.share * (1 - gain) * v, row
    forgotten = min(forgotten, abs(error - lasting))
    return Offsets(size, lasting, passing, sampled, forgotten, mean, least, agreeing)


class Corrections(NamedTuple):
    """The `Offsets` in each row (N,). `age` counts the rows since the newest sample."""

    lasting: Floats
    passing: Floats
    age: Floats
    forgotten: Floats

    def total(self, persistence: float) -> Floats:
        return np.asarray(self.lasting + self.passing * persistence**self.age)


def follow(bias: Bias, past: Past, results: Floats, restarts: Bools, blind: Bools) -> Corrections:
    """Each of the `results` (M, 3) is the row in which it arrives, that of its sample, and its e.

    While the sensor is `blind`, they also correct for an unread tag. That is forgotten once it
    sees again.
    """
    fresh, count = Offsets(size=bias.limit / LIMIT), len(restarts)
    now, saved = map(Offsets._make, past["offsets"].tolist()) if "offsets" in past else [fresh] * 2
    turned = blind != np.concatenate([past.get("blind", [0]), blind[:-1]])
    events = [(row, RESULT, sampled, error) for row, sampled, error in results.tolist()]
    events += [(row, RESTART, 0, 0) for row in restarts.nonzero()[0].tolist()]
    events += [(row, BLINDED if blind[row] else SEEING, 0, 0) for row in turned.nonzero()[0]]
    events.sort()
    states = [now]
    for _, kind, sampled, error in events:
        if kind == RESULT:
            now = updated(bias, now, error, sampled)
        elif kind == RESTART:
            now = saved = fresh._replace(forgotten=max(abs(now.lasting), now.forgotten))
        elif kind == BLINDED:
            saved = now
        else:
            now = saved
        states.append(now)
    past["offsets"], past["blind"] = np.array([now, saved]), blind[-1:].astype(float)
    past["offsets"][:, Offsets._fields.index("sampled")] -= count  # Each block counts from 0.
    rows = np.arange(count)
    latest = np.searchsorted([event[0] for event in events], rows, "right")
    _, lasting, passing, sampled, forgotten, *_ = np.array(states)[latest].T
    return Corrections(lasting, passing, rows - sampled, forgotten)


def replay(
    bias: Bias, errors: Floats, rows: Ints, restarts: Bools, delay: int, every: int
) -> Floats:
    """The first three of `follow` (3, N), had the lab given only `every` so many errors (M,)."""
    results = np.column_stack([rows + delay, rows, errors])[::every]
    results = results[results[:, 0] < len(restarts)]
    results = results[ages(restarts)[results[:, 0].astype(int)] >= delay]
    return np.array(follow(bias, {}, results, restarts, np.zeros(len(restarts), bool))[:3])


def newest(errors: Floats, rows: Ints, restarts: Bools) -> tuple[Floats, Ints, Bools]:
    first = rows[-MOST_RESULTS:][0]
    return errors[-MOST_RESULTS:], rows[-MOST_RESULTS:] - first, restarts[first:]


def persistences(rows: Ints) -> Floats:
    """Their half-lives run from half the usual interval between results to 256 of them."""
    return np.asarray(0.5 ** (1 / (np.median(np.diff(rows)) * 2.0 ** np.arange(-1, 9))))


def fit_bias(errors: Floats, rows: Ints, restarts: Bools, delay: int) -> Bias:
    """The settings that best predict held-out errors (M,) at `rows` of restarts (N,)."""
    sizes = np.abs(errors)
    limit = float(LIMIT * max(MAD_TO_SIGMA * np.median(sizes), np.quantile(sizes, 0.9) / 2))
    errors, rows, restarts = newest(errors, rows, restarts)
    fading, bias = persistences(rows), Bias(0, 1, 0, limit, TRACKING)
    cost = np.zeros((len(GAINS), len(SHARES), len(fading)))
    for (g, gain), every in product(enumerate(GAINS), RATES):
        trial = replace(bias, gain=gain)
        lasting, passing, age = replay(trial, errors, rows, restarts, delay, every)[:, rows]
        faded = passing * fading[:, None] ** age
        left = (errors - lasting - SHARES[:, None, None] * faded).clip(-limit, limit)
        cost[g] += np.log(np.mean(left**2, axis=2) + 1e-30)
    g, s, p = map(int, np.unravel_index(cost.round(9).argmin(), cost.shape))
    return replace(bias, gain=GAINS[g], share=float(SHARES[s]), persistence=float(fading[p]))
