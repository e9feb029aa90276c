"""From a frame of voltages to a network's inputs."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..pca import Projection, fit_pca
from ..scaling import Scaler, fit_scaler
from .compress import leading_combinations, without


@dataclass(frozen=True)
class Features:
    """x = scaler(f), with f = projection(v). If `polar`, f becomes (ln |f|, f_2.. / |f|) first."""

    projection: Projection
    polar: bool
    scaler: Scaler

    def apply(self, frames: Floats) -> Floats:
        """(N, F) from frames (N, V) V."""
        f = self.projection.apply(frames)
        return self.scaler.apply(_polar(f) if self.polar else f)


def _polar(f: Floats) -> Floats:
    size = np.linalg.norm(f, axis=1, keepdims=True) + 1e-300
    return np.hstack([np.log(size), f[:, 1:] / size])


def principal_features(frames: Floats, count: int) -> Features:
    """The paper's inputs: the leading principal components of frames (N, V)."""
    projection = fit_pca(frames, count)
    return Features(projection, False, fit_scaler(projection.apply(frames)))


def transfer_features(frames: Floats, noise: Floats, own: Floats, count: int) -> Features:
    """Inputs that contact impedances cannot move, and of which one alone carries the scale.

    The voltages are divided by their typical noise (V,), and the patterns (L, V) of the
    electrodes' own resistances are projected out. The leading directions of the rest are kept.
    """
    blind = without(np.diag(1 / noise), own / noise)
    signal = frames @ blind
    if np.abs(signal).max() < 1e-6:  # so few electrodes that nothing else is measured
        return principal_features(frames, count)
    directions = leading_combinations(signal, 0, count)[1] @ signal
    projection = Projection(np.zeros(len(noise)), blind @ directions.T)
    return Features(projection, True, fit_scaler(_polar(projection.apply(frames))))
