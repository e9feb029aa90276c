"""An instrument's gains."""

import numpy as np

from bedlevel.learn.probe.gains import fit_gains


def test_noiseless_frames_give_the_gains_whatever_the_own_resistances():
    rng = np.random.default_rng(0)
    gains, measured_at = rng.uniform(0.9, 1.1, 4), np.arange(24) % 4
    known, own = rng.normal(0, 3, 24), rng.normal(size=(4, 24))
    frames = gains[measured_at] * (known + rng.normal(size=(3, 4)) @ own)
    found, misfit = fit_gains(frames, np.full((3, 24), 1e-4), known, own, measured_at)
    np.testing.assert_allclose(found, gains, rtol=1e-6)
    np.testing.assert_allclose(misfit, 0, atol=1e-6)
