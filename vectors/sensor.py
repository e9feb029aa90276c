"""Conformance stages: the soft sensor."""

from itertools import islice

import numpy as np

from bedlevel.learn import anfis
from bedlevel.learn import hampel as despiking
from bedlevel.learn.sensor import band, bias, lags
from bedlevel.learn.sensor.process import Kernel
from bedlevel.learn.sensor.smoothing import smoothed

from .marking import same, stage, with_ones


@stage()
def hampel(x, restarts, window, threshold, floor):
    """The Hampel filter with a window that ends at its row, and with a centred one. Neither
    reaches across a restart."""
    steps, results, run = {}, {}, np.cumsum(restarts)
    spans = {"causal": (window - 1, 0), "centred": (window // 2, window // 2)}
    for name, (back, forth) in spans.items():
        rows = np.arange(len(x))
        windows = [x[(t - back <= rows) & (rows <= t + forth) & (run == run[t])] for t in rows]
        median = np.array([np.median(values) for values in windows])
        mad = np.array([np.median(np.abs(values - np.median(values))) for values in windows])
        far = np.abs(x - median) > threshold * np.maximum(1.4826 * mad, floor)
        program = despiking.hampel(x, window, threshold, floor, not forth, lags.ages(restarts))
        steps |= {f"{name}_median": median, f"{name}_mad": mad, f"{name}_replaced": far}
        results[name] = same(np.where(far, median, x), program[0])
    return steps, results


@stage()
def smoothing(x, restarts, lag, delay):
    """A term: x is held through its gaps (0 before the first value), smoothed, then delayed."""
    age, filled = lags.ages(restarts), lags.held(x, 0.0)
    a, smooth = lag / (1 + lag), filled.copy()
    for t in np.flatnonzero(age):
        smooth[t] = a * smooth[t - 1] + (1 - a) * filled[t]
    same(smooth, smoothed(filled, lag, age))
    return {"age": age, "held": filled, "smoothed": smooth}, {
        "term": smooth[lags.delayed(age, delay, np.arange(len(x)))]
    }


@stage()
def anfis_forward(centres, widths, consequents, x):
    """The five layers. In the last row every strength underflows, unless the greatest of their
    logarithms is taken off first."""
    model = anfis.Anfis(centres, widths, consequents)
    logarithms = -(((x[:, None] - centres) / widths) ** 2).sum(axis=2) / 2
    strengths = np.exp(logarithms - logarithms.max(axis=1, keepdims=True))
    shares = strengths / strengths.sum(axis=1, keepdims=True)
    outputs = with_ones(x) @ consequents.T
    return {"log_strengths": logarithms, "shares": shares, "rule_outputs": outputs}, {
        "prediction": same(np.vecdot(shares, outputs), model.predict(x))
    }


@stage(relative=1e-7, absolute=1e-10)
def anfis_training(x, y, rules, ridge):
    """A grid of rules, their least-squares `consequents`, the gradient of E = |prediction - y|² +
    ridge |consequents|², and the model after one epoch. Equal `ties` share a membership."""
    start, ties = anfis.initial_rules(x, rules)
    design = (start.shares(x)[:, :, None] * with_ones(x)[:, None]).reshape(len(x), -1)
    c = np.linalg.solve(design.T @ design + ridge * np.eye(design.shape[1]), design.T @ y)
    fitted, after = islice(anfis.hybrid_training(start, ties, x, y, ridge), 2)
    v, f, prediction = fitted.shares(x), fitted.rule_outputs(x), design @ c
    by_strength = 2 * (prediction - y)[:, None] * v * (f - prediction[:, None])
    u = (x[:, None] - start.centres) / start.widths
    plain = np.einsum("nr,knri->kri", by_strength, [u / start.widths, u**2])
    by_centres, by_log_widths = same(plain, anfis.gradient(fitted, x, y))
    return {
        "centres": start.centres,
        "widths": start.widths,
        "ties": ties,
        "consequents": same(c.reshape(len(ties), -1), fitted.consequents),
        "error": np.sum((prediction - y) ** 2) + ridge * c @ c,
        "by_centres": by_centres,
        "by_log_widths": by_log_widths,
    }, vars(after)


@stage()
def bias_update(errors, restarts, lab_delay, gain, share, persistence, limit, tracking):
    """`errors` are lab - estimate, in the row of each sample. They hold a typo, a real jump, and
    one that a restart loses. `age` counts from the last result's sample, and is null with none."""
    update = bias.Bias(gain, share, persistence, limit, tracking)
    known = np.flatnonzero(~np.isnan(errors))
    offsets = bias.replay(update, errors[known], known, restarts, lab_delay, every=1)
    lasting, passing, age = offsets
    return {"age": age, "lasting": lasting, "passing": passing}, {
        "correction": lasting + passing * persistence**age
    }


@stage()
def kernel_forward(mixing, centres, weights, u):
    """A Gaussian process's part of an estimate. The first row lies exactly on a centre."""
    v = with_ones(u) @ mixing.T
    r = np.sqrt(((v[:, None] - centres) ** 2).sum(axis=2))
    covariances = (1 + r) * np.exp(-r)
    return {"features": v, "distances": r, "covariances": covariances}, {
        "prediction": same(covariances @ weights, Kernel(mixing, centres, weights).predict(u))
    }


@stage()
def interval(y, results, stale, doubt, near, far, spacing, persistence, slope):
    """Each result acts in the next row. One is a typo, and one lies within the doubt alone."""
    fading = persistence ** (2 * np.maximum(stale - spacing, 0))
    usual = np.maximum(1 + slope * y, 0.2) * np.sqrt(far**2 - (far**2 - near**2) * fading)
    same(usual, band.Band(near, far, spacing, persistence, slope).usual(stale, y))
    need, stretch = np.sqrt(np.maximum((results - y) ** 2 - doubt**2, 0)) / usual, np.ones(len(y))
    for t in range(1, len(y)):
        newest = 1.895 * np.minimum(need[t - 1], 3 * stretch[t - 1])
        moved = np.sqrt(0.75 * stretch[t - 1] ** 2 + 0.25 * newest**2).clip(0.3, 400)
        stretch[t] = stretch[t - 1] if np.isnan(moved) else moved
    same(stretch, band.stretches({}, np.arange(len(y)) + 1, need, need < 0, len(y))[:, 0])
    return {"usual": usual, "need": need, "stretch": stretch}, {
        "half_width": np.hypot(stretch * usual, doubt)
    }
