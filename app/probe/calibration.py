"""A model corrected for one instrument's gains."""

from dataclasses import replace

import numpy as np

from ...fem.arrays import Floats
from ...learn.probe.gains import fit_gains
from ..runtime.errors import InputError
from .estimation import Estimator
from .model import Model

MOST_FRAMES = 1000  # More would not sharpen the gains beyond the forward model's own error.
POOR_FIT = 1.3  # A larger mean square residual, in units of the noise, is more than model error.
LARGEST_GAIN = 1.5  # A gain beyond this factor is a wrong conductivity or unit, not an instrument.
# Gains can mimic one layered state. The tank is taken as layered if, after the correction, the
# estimator still finds an interface in more than this share of so many frames.
CHECKED_SHARE, CHECKED_FRAMES = 0.9, 50


def calibrate(model: Model, frames: Floats, conductivity: float) -> tuple[Model, int]:
    """From frames (N, V) V in uniform liquid. Returns the model, and how many frames it used."""
    probe, instrument = model.probe, model.probe.instrument
    frames = frames[(np.isfinite(frames) & (frames != 0)).all(axis=1)][:MOST_FRAMES]
    if not len(frames):
        raise InputError("no frame has every voltage. Mend the instrument, and measure again.")
    known = instrument.voltages(model.uniform / conductivity)
    noise = instrument.deviation(
        frames, model.table.total_error(instrument) if model.table else 1e-3
    )

    def fit(rows: Floats, sd: Floats) -> tuple[Floats, Floats]:
        return fit_gains(rows, sd, known, instrument.own_patterns, instrument.measured_at)

    misfit = fit(frames, noise)[1]
    good = misfit < 2 * np.median(misfit) + 0.5  # a spike spoils one frame, not the calibration
    gains, misfit = fit(frames[good], noise[good])
    poor = misfit.mean() > POOR_FIT + 4 * np.sqrt(2 / frames[good].size)
    status = Estimator(replace(model, gains=gains))(frames[good][:CHECKED_FRAMES]).status
    layered = model.table and status.count("ok") > CHECKED_SHARE * len(status)
    if poor or layered or np.abs(np.log(gains)).max() > np.log(LARGEST_GAIN):
        raise InputError(
            f"no gains make these frames fit uniform liquid of {conductivity:g} S/m. Check that"
            " the tank is mixed, that the conductivity is in S/m, and that the voltages are in V."
        )
    # What is left of each gain's error is that of a mean over its voltages.
    left = probe.noise.relative / np.sqrt(good.sum() * len(known) / len(gains))
    measurement = probe.document["measurement"] | {"gain_error": min(left, probe.noise.gain)}
    probe = replace(
        probe,
        document=probe.document | {"measurement": measurement},
        noise=replace(probe.noise, gain=measurement["gain_error"]),
    )
    return replace(model, probe=probe, gains=gains), int(good.sum())
