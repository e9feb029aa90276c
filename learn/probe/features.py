"""From a frame of voltages to a network's inputs."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..pca import Projection, fit_pca
from ..scaling import Scaler, fit_scaler
from .compress import leading_combinations, without

FLOOR = 1e-4  # Below this share of its greatest value, an own resistance is lost in the noise.


@dataclass(frozen=True)
class Features:
    """x = scaler(f), with f = projection(v), whose last `logarithms` entries become ln f.

    If `polar`, the entries before those become (ln |f|, f_2.. / |f|).
    """

    projection: Projection
    polar: bool
    logarithms: int
    scaler: Scaler

    def apply(self, frames: Floats) -> Floats:
        """(N, F) from frames (N, V) V."""
        return self.scaler.apply(bent(self.projection.apply(frames), self.polar, self.logarithms))


def bent(f: Floats, polar: bool, logarithms: int) -> Floats:
    """The step of `Features` between the projection (N, F) and the scaler."""
    first, last = np.hsplit(f, [f.shape[1] - logarithms])
    return np.hstack([_polar(first) if polar else first, np.log(last.clip(FLOOR, 1))])


def _polar(f: Floats) -> Floats:
    size = np.linalg.norm(f, axis=1, keepdims=True) + 1e-300
    return np.hstack([np.log(size), f[:, 1:] / size])


def principal_features(frames: Floats, count: int) -> Features:
    """The paper's inputs: the leading principal components of frames (N, V)."""
    projection = fit_pca(frames, count)
    return Features(projection, False, 0, fit_scaler(projection.apply(frames)))


def transfer_features(
    frames: Floats, noise: Floats, own: Floats, count: int, with_own: bool = False
) -> Features:
    """Inputs that contact impedances cannot move, and of which one alone carries the scale.

    The voltages are divided by their typical noise (V,), and the patterns (L, V) of the
    electrodes' own resistances are projected out. The leading directions of the rest are kept.
    `with_own` appends the logarithm of each own resistance that the frames show. On a small probe,
    or with known contact impedances, those hold most of what can be known.
    """
    blind = without(np.diag(1 / noise), own / noise)
    signal = frames @ blind
    if max(signal.max(), -signal.min()) < 1e-6:  # So few electrodes measure nothing else.
        return principal_features(frames, count)
    least = 1e-9 * float(np.vdot(signal, signal)) / signal.size  # A weaker direction is round-off.
    matrix = blind @ (leading_combinations(signal, least, count)[1] @ signal).T
    readers = np.linalg.pinv(own / noise) / noise[:, None]
    shown = own.any(axis=1) & (np.quantile(frames @ readers, 0.01, axis=0) > 0) & with_own
    readers = readers[:, shown] / (frames @ readers[:, shown]).max(axis=0)
    projection, logarithms = Projection(0 * noise, np.hstack([matrix, readers])), int(shown.sum())
    scaler = fit_scaler(bent(projection.apply(frames), True, logarithms))
    return Features(projection, True, logarithms, scaler)
