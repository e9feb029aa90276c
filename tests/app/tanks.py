"""Frames of tanks that break their probe file, solved with no part of the estimator."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from bedlevel.app.probe.files.probe_file import read_probe
from bedlevel.app.probe.simulation import draw_cases
from bedlevel.fem import cem
from bedlevel.fem.converged import extrapolation
from bedlevel.fem.profile import slice_mesh
from tests.app.program import columns, save, solved, succeed

KINDS = [
    "sigmoid",
    "liquor",
    "weak",
    "compaction",
    "shape",
    "ripples",
    "surface",
    "steel",
    "mixed",
    "hindered",
    "uniform",
]
LEVELS = [1, 2, 3]


def strange_profile(kind, case, span, rng):
    """σ(d), and the depth of any second step. `span` is the length of the row of rings."""
    sigma0, sigma1, depth, width = case[:4]
    sigma1 = {"weak": sigma0 * rng.uniform(0.7, 0.9), "uniform": sigma0}.get(kind, sigma1)
    factor = 2 ** rng.uniform(-1, 1) if kind in ("liquor", "mixed") else 1
    slope = rng.uniform(0.08, 0.45) / span * (kind in ("compaction", "mixed"))
    waves, phases = rng.normal(0, 8 / span, 12), rng.uniform(0, 2 * np.pi, 12)
    ripples = 0.03 / np.sqrt(6) * (kind in ("ripples", "mixed"))
    upper = depth - span * rng.uniform(0.25, 0.6) if kind == "hindered" else np.nan
    clearer, ramp = rng.uniform(0.1, 0.7), rng.random() < 0.5

    def sigma(d):
        x = (d - depth) / width
        share = expit(7 * x)
        if kind == "shape":
            share = (x * 1.4 + 0.5).clip(0, 1) if ramp else (1 - np.exp(-4 * x) / 2).clip(0)
        base = sigma0 + (sigma1 - sigma0) * share
        base += np.nan_to_num(clearer * sigma0 * expit(45 / span * (upper - d)))
        bumps = ripples * np.cos(np.multiply.outer(d, waves) + phases).sum(axis=-1)
        return factor * base * np.exp(bumps - slope * np.maximum(d - depth, 0))

    return sigma, upper


def strange_tanks(probe, kind, count, seed=0, rises=(-0.5, -0.25, 0.25, 0.5)):
    """Columns of noisy frames, with `true_depth`, `true_upper` and `true_profile_K`.

    A surface moves by one of the `rises`, which are shares of the top ring's depth.
    """
    rng, rod = np.random.default_rng([seed, KINDS.index(kind)]), probe.shape
    span, rows = np.ptp(rod.depths), []
    grids = {}
    for case in draw_cases(probe, count, rng):
        if kind == "hindered":
            case[2] = rod.depths.min() + span * rng.uniform(0.6, 0.95)
        rise = rng.choice(rises) * rod.depths.min()
        rise *= kind in ("surface", "mixed")
        if rise not in grids:
            moved = {name: getattr(rod, name) + rise for name in ("depth", "length", "depths")}
            tank = replace(rod, conducting=kind == "steel", **moved)
            meshes = [tank.mesh(level, lambda _: span / 12) for level in LEVELS]
            grids[rise] = [(cem.assemble(mesh), slice_mesh(mesh)) for mesh in meshes]
        sigma, upper = strange_profile(kind, case, span, rng)
        solved = [
            cem.resistance(network, slabs.shares @ sigma(middles - rise), case[-len(rod.depths) :])
            for network, slabs in grids[rise]
            for middles in [(slabs.edges[1:] + slabs.edges[:-1]) / 2]
        ]
        limit = np.tensordot(extrapolation(LEVELS, rod.orders)[0], solved, 1)
        frame = probe.instrument.measure(limit[None], rng)[0]
        rows.append([case[2], upper, *sigma(rod.depths), *frame])
    names = ["true_depth", "true_upper", *(f"true_profile_{k}" for k in probe.numbers)]
    return dict(zip(names + probe.channel_names, np.transpose(rows), strict=True))


def judged(estimates):
    """Which frames are answered, covered and wrong: off every true interface by over 0.1 m."""
    truths = np.array([estimates["true_depth"], estimates["true_upper"]])
    miss = np.fmin.reduce(
        np.maximum(estimates["depth_low"] - truths, truths - estimates["depth_high"])
    )
    return np.isfinite(estimates["depth"]), miss <= 0, miss > 0.1


def held(estimates, name, truth):
    """Which intervals of this column hold the truth."""
    return (estimates[f"{name}_low"] <= truth) & (truth <= estimates[f"{name}_high"])


def rms(errors):
    return np.sqrt(np.nanmean(errors**2))


def rows_of(table, rows):
    return {name: values[rows] for name, values in table.items()}


def estimated(model, frames, folder, *options):
    return columns(succeed("estimate", model, save(folder / "frames.csv", frames), *options))


def measured(probe, cases, folder):
    """Columns of frames of these cases, with the probe file's noise."""
    exact = columns(solved("forward", probe, save(folder / "cases.csv", cases)))
    rng, noise = np.random.default_rng(2), read_probe(probe).noise.relative
    return {name: v * rng.normal(1, noise, len(v)) for name, v in exact.items()}


def uniform_frames(probe, count, folder):
    """Frames of tanks full of the upper and of the lower liquid, in turn."""
    described = read_probe(probe)
    drawn = draw_cases(described, count, np.random.default_rng(5))
    cases = dict(zip(described.case_names, drawn.T, strict=True))
    liquid = np.where(np.arange(count) % 2, cases["sigma0"], cases["sigma1"])
    return measured(probe, cases | {"sigma0": liquid, "sigma1": liquid}, folder)
