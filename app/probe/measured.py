"""Measured frames with known levels, split for training."""

from dataclasses import replace

import numpy as np

from ...fem.profile import DEPTH
from ...learn.probe.screen import BIN_CASES
from ..runtime.errors import InputError
from .description import Probe
from .networks import Labelled, Networks, depth_intervals

FEWEST_ROWS = 30  # Fewer would leave only a handful to validate and to test.
RUNS = 20  # Neighbouring rows are much alike, so they are dealt out in this many unbroken runs.


def with_sound_intervals(networks: Networks, validation: Labelled, test: Labelled) -> Networks:
    """A few validation rows flatter the networks that they chose. Then the test rows must serve."""
    if len(validation.frames) >= BIN_CASES:
        return networks
    return replace(networks, intervals=depth_intervals(networks.profile[0], test))


def split_measured(
    probe: Probe, data: Labelled, cuts: tuple[float, float], rng: np.random.Generator
) -> tuple[list[Labelled], dict[str, int]]:
    """The complete rows that train, validate and test, and summary entries that count them.

    `cuts` are the shares of the rows at which the training part ends, and the validation part.
    """
    whole = np.isfinite(data.frames).all(axis=1) & np.isfinite(data.profiles[:, DEPTH])
    kept, count = data.rows(np.flatnonzero(whole)), int(whole.sum())
    if (
        count < FEWEST_ROWS
        or not np.ptp(kept.profiles[:, DEPTH])
        or not np.ptp(kept.frames, 0).any()
    ):
        gaps = np.isnan(data.frames).sum(axis=0)
        worst = f" ({probe.channel_names[gaps.argmax()]} lacks {gaps.max()})" * bool(gaps.any())
        raise InputError(
            f"{count} rows have a depth and every voltage{worst}."
            f" Give at least {FEWEST_ROWS}, taken at different levels."
        )
    for labels in kept.profiles, kept.impedances:
        labels[:, ~np.isfinite(labels).all(axis=0)] = np.nan
    place = (rng.permutation(RUNS)[np.arange(count) * RUNS // count] + 0.5) / RUNS
    parts = [kept.rows(np.flatnonzero(np.searchsorted(cuts, place) == k)) for k in range(3)]
    return parts, {"cases": count, "incomplete_rows": len(whole) - count}
