"""The model against voltages measured on a tank of saline.

Data: A. Hauptmann, V. Kolehmainen, N. M. Mach, T. Savolainen, A. Seppänen and S. Siltanen,
"Open 2D Electrical Impedance Tomography data archive", arXiv:1704.01178, 2017.
"""

import numpy as np
from scipy.optimize import minimize_scalar

from bedlevel.fem import converged
from bedlevel.fem.fast import reduced
from bedlevel.fem.shapes import Wall


def test_one_conductivity_and_one_contact_impedance_fit_the_empty_tank(shared):
    currents, pairs, measured = (
        np.loadtxt(shared / "data" / "kit4" / f"{name}.csv", delimiter=",")
        for name in ("currents_A", "measurement_patterns", "voltages_V")
    )
    wall = Wall(0.14, 0.07, 0.025, 0.07, (np.arange(16) + 0.5) * np.pi / 8, np.full(16, 0.035))
    levels = [1, 2, 3]
    grids = [reduced.discretise(wall.mesh(k, lambda _: 0.07), 4) for k in levels]

    def fit(log_product):
        """The residual and the best σ for one σ z, which fixes the voltages up to a factor."""
        case = np.r_[1, 1, 0.03, 0.02, np.full(16, 10**log_product)]
        solved = [grid.solve(case).resistance for grid in grids]
        unit = (
            currents
            @ np.tensordot(converged.extrapolation(levels, Wall.orders)[0], solved, 1)
            @ pairs.T
        )
        sigma = (unit**2).sum() / (unit * measured).sum()
        return np.linalg.norm(unit / sigma - measured) / np.linalg.norm(measured), sigma

    best = minimize_scalar(lambda x: fit(x)[0], bounds=(-7, -2), options={"xatol": 0.2})
    residual, sigma = fit(best.x)
    assert residual < 0.02
    assert 0.0185 < sigma < 0.0197
