"""The expected posterior error of one parameter, with the measurement linearised at many cases."""

import numpy as np

from ..arrays import Floats


def expected_error(slopes: Floats, noise: Floats, wanted: int) -> float:
    """√ mean over the cases of [inv(J'J + I)]_ww, as a share of the prior's standard deviation.

    slopes  (N, P, V)  the change of each measurement for one prior standard deviation of each
                       unknown, the nuisances among them; J is this over the noise
    noise   (N, V)     standard deviations
    wanted  the index w of the parameter; with no measurement at all, the result is 1
    """
    j = slopes / noise[:, None]
    identity = np.eye(slopes.shape[1])
    column = np.linalg.solve(j @ j.transpose(0, 2, 1) + identity, identity[wanted])
    return float(np.sqrt(column[:, wanted].mean()))
