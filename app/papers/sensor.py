"""The soft-sensor paper (doi:10.18359/rcin.5644), step by step. `--recipe paper` runs this.

Comments quote the titles of its sections, or name a line of its Algorithm 1. "Ours" marks a step
that is not in the paper. A tag is one of the plant's variables, and all series are standard scores.
"""

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ...learn.anfis import RULES, afforded, hybrid_training, initial_rules, validated_ridge
from ...learn.arrays import Floats, Ints
from ...learn.hampel import hampel
from ...learn.scaling import fit_scaler
from ...learn.sensor.conditioning import THRESHOLD, WINDOW, has_spikes
from ...learn.sensor.regressor import Regressor, bounded_anfis, bounded_linear, bounded_network
from ...learn.sensor.stream import Sensor
from ...learn.sensor.terms import Term
from ...select.information import equal_width_histogram
from ...select.mallows import climb
from ...select.ranking import RIVALS, hybrid
from ...select.sensor.chance import chance
from ..files.plant.plant import Plant
from ..sensor.eligible import open_tags
from ..sensor.finishing import SensorFit, finished
from ..sensor.history import History, build_part, thinned, whole_history
from ..sensor.options import Choice, FitOptions, Learned
from ..sensor.ranking import rank_tags
from ..sensor.verdict import Trial

MOST_INPUTS = 10  # The paper's Tables 4 and 5 end here.
TRAINING_SHARE = 0.75  # The paper gives no split. The last quarter validates each subset.
EPOCHS = 20  # Nor does it give the length of the ANFIS's training.
MOST_ROWS, MOST_LINEAR_INPUTS = 12_000, 200  # These bound the time of a fit.
RISK = 0.05  # This is the customary level of significance.


def fit(plant: Plant, options: FitOptions) -> SensorFit:
    whole = whole_history(plant)  # Ours: the gate drops impossible values of the target.
    build = build_part(whole)  # Ours: the last fifth is kept back for a final test.
    tags, forced, aside = open_tags(build, options.include, options.exclude)  # Ours: no copy of y.
    choice = select_variables(build, tags, forced, options)  # "Outliers detection", Algorithm 1
    first = train_narx(build, choice, options)  # "Training and validation"
    trial = Trial(whole, build, choice.tags, tags, np.ones(whole.end, bool))
    test = trial.run(first.sensor)  # Ours: the final test, on every result.
    final = train_narx(whole, choice, options)  # Ours: the refit, on all rows.
    # Ours: the interval, the verdict and each tag's effect.
    return finished(whole, options, choice, final, test, tags, aside, whole.rows)


def rank(history: History, tags: list[int], max_delay: int | None) -> list[dict[str, Any]]:
    """Table 2: the tags by their mutual information alone, with Table 3's correlation beside it.

    Ours: readings pass the gate, lone extremes of the target are drawn in, and delays are optional.
    """
    return rank_tags(history, tags, max_delay or 0, equal_width_histogram, lambda bits, _: bits)


def live_filter(z: Floats, floor: float, age: Ints) -> tuple[bool, Floats]:
    """Whether an input z (N,) has spikes, and z after the Hampel filter of "Outliers detection".

    Ours: in service the window cannot look ahead, so it is causal. Such a filter delays every real
    step, so it runs only on a series that has spikes.
    """
    spiky = has_spikes(z, floor)
    return spiky, hampel(z, WINDOW, THRESHOLD, floor, causal=True, age=age)[0] if spiky else z


def filtered_target(history: History) -> tuple[Ints, Floats, Floats, bool]:
    """The rows (M,) to learn from, y[t] and y[t - 1] in them, and whether y has spikes."""
    results, floor = history.scores[history.rows], history.target.floor
    y = hampel(results, WINDOW, THRESHOLD, floor)[0]  # "Outliers detection", with a centred window
    spiky, fed_back = live_filter(results, floor, np.arange(len(y)))  # y[t - 1] is an input.
    picked = thinned(np.flatnonzero(history.age[history.rows] > 0)[1:], MOST_ROWS)
    return history.rows[picked], y[picked], fed_back[picked - 1], spiky


def select_variables(
    history: History, tags: list[int], forced: list[int], options: FitOptions
) -> Choice:
    """Algorithm 1, on the filtered tags. A subset lists columns of x, and so places in `tags`."""
    if not tags:
        return Choice([], [], [], informed=False)
    rows, y, previous, _ = filtered_target(history)
    gated = (history.channel(tag, filtered=False) for tag in tags)  # Ours: the gate on readings.
    cleaned = (live_filter(z, channel.floor, history.age) for channel, z in gated)
    spiky, columns = zip(*((flag, z[rows]) for flag, z in cleaned), strict=True)
    x = np.array(columns).T  # Line 2: F is the columns of x.
    x, cut = fit_scaler(x).apply(x), round(TRAINING_SHARE * len(y))
    training_error = {}

    def error(subset: list[int], learner: str | None = options.learner) -> float:
        """Line 8: train on the first rows, and give the mean square error on the others."""
        inputs = np.column_stack([x[:, subset], previous])
        model = train(inputs[:cut], y[:cut], replace(options, learner=learner))
        squares = (model.predict(inputs) - y) ** 2
        training_error[len(subset)] = float(squares[:cut].mean())
        return float(squares[cut:].mean()) + 1e-30  # An exact fit must not make s² zero.

    selector = RIVALS.get(options.selector, hybrid)  # The rivals are those of Table 6.
    offers = selector(x[:cut], y[:cut], equal_width_histogram)  # Lines 3, 4, 6 and 7
    ranked = list(islice(offers, MOST_INPUTS)) or [0]
    # "Measure for predicting performance": s² is the error of the full model. Ours: an ANFIS of all
    # tags overfits, so we take the better of a linear model of all and the learner on the ranked.
    everything = list(dict.fromkeys([*ranked, *range(len(tags))]))[:MOST_LINEAR_INPUTS]
    variance = min(error(everything, "linear"), error(ranked))
    nearest, start = options.cp_rule == "nearest", map(tags.index, forced)
    best, steps = climb(ranked, error, variance, len(y) - cut, nearest, start)  # Lines 5, 9 and 10
    # Ours: the chance test. It changes no choice, but the verdict says if the tags fail it.
    informed = min(chance(x[:, [k]], y, len(tags), delays=1) for k in best.subset) < RISK

    table_4 = [
        {
            "added": history.plant.tags[tags[step.subset[-1]]],
            "size": len(step.subset),
            "training_mse": training_error[len(step.subset)] * history.target.scale**2,
            "validation_mse": step.error * history.target.scale**2,
            "cp": step.cp,
        }
        for step in steps
    ]
    chosen, filtered = [tags[k] for k in best.subset], [spiky[k] for k in best.subset]
    terms = [Term(k, delay=0, lag=0.0) for k in range(len(chosen))]
    return Choice(chosen, filtered, terms, summary={"steps": table_4}, informed=informed)


def train(x: Floats, y: Floats, options: FitOptions) -> Regressor:
    """The ANFIS of "Training and validation", for x (N, I) and y (N,), or a learner of ours."""
    if options.learner == "linear":
        return bounded_linear(x, y)
    if options.learner == "mlp":
        return bounded_network(x, y, options.seed)
    rules = options.rules or RULES
    ridge = validated_ridge(x, y, rules)  # Ours: a penalty on the consequents.
    start, ties = initial_rules(x, afforded(x, rules))  # Gaussian memberships
    # Each epoch fits the consequents by least squares, and the memberships by back-propagation.
    *_, anfis = islice(hybrid_training(start, ties, x, y, ridge), EPOCHS + 1)
    return bounded_anfis(x, anfis)  # Ours: inputs far beyond those of training are clipped.


def train_narx(history: History, choice: Choice, options: FitOptions) -> Learned:
    """The first-order NARX model y[t] = f(x[t], y[t - 1]). In service, learn/narx.py runs it."""
    rows, y, previous, spiky = filtered_target(history)
    channels, x = history.inputs(choice, rows)  # The chosen tags, gated and filtered as above.
    scaler = fit_scaler(x)
    f = train(np.column_stack([scaler.apply(x), previous]), y, options)
    target = replace(history.target, window=WINDOW if spiky else 1)
    sensor = Sensor(channels, choice.terms, scaler, f, target, options.lab_delay, bias=None)
    return Learned(sensor, {options.learner or "anfis": 1.0})
