"""An instrument's fixed gains, from frames whose true voltages are known but for nuisances."""

import numpy as np

from ..arrays import Floats, Ints
from .compress import without

STEPS = 6  # Gauss–Newton converges to round-off in fewer, for gains within a half of 1.
SPREAD = 0.2  # This weak prior on ln g settles the gains that no voltage shows.


def fit_gains(
    frames: Floats, noise: Floats, known: Floats, own: Floats, measured_at: Ints
) -> tuple[Floats, Floats]:
    """Solve v = g_M (known + own' d) + noise for the gains g (L,), with a free d in each frame.

    frames, noise (N, V) V; known (V,) V; own (L, V); measured_at (V,) holds M.
    Gauss–Newton in ln g, with d projected out and a weak pull towards g = 1.
    Returns g, and each frame's mean square residual (N,) in units of its noise.
    """
    count = len(own)
    at = np.eye(count)[:, measured_at]
    log_gains, misfit = np.zeros(count), np.zeros(len(frames))
    for _ in range(STEPS):
        curvature, gradient = np.eye(count) / SPREAD**2, -log_gains / SPREAD**2
        gains = np.exp(log_gains)[measured_at]
        for index, (frame, sd) in enumerate(zip(frames, noise, strict=True)):
            patterns = own * gains / sd
            residual = without((frame - known * gains) / sd, patterns)
            slopes = without(at * (frame / sd - residual), patterns)
            curvature += slopes @ slopes.T
            gradient += slopes @ residual
            misfit[index] = np.mean(residual**2)
        log_gains += np.linalg.solve(curvature, gradient).clip(-0.5, 0.5)
    return np.exp(log_gains), misfit
