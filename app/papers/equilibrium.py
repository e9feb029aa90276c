"""Vapour-liquid equilibrium of ethanol (1) and water (2): an NRTL liquid under an ideal vapour."""

import numpy as np

from ...learn.arrays import Floats

ETHANOL = (10.33675, 1648.22, -42.232)  # Antoine's A, B / K and C / K
WATER = (10.11564, 1687.537, -42.98)
B12, B21, ALPHA = -29.1667, 624.868, 0.2937  # NRTL: K, K and 1

FIRST_GUESS = 355.0  # K: most mixtures boil near this at 1 atm.
SLOPE = 4870.0  # K: -d ln p / d(1/T), within a few per cent for any mixture near 1 atm
ITERATIONS = 3  # The count is fixed, so that an integrator sees a smooth function.


def vapour_pressure(antoine: tuple[float, float, float], temperature: Floats) -> Floats:
    """Antoine: log10(p / Pa) = A - B / (T + C), with T in K."""
    a, b, c = antoine
    return 10.0 ** (a - b / (temperature + c))


def activity_coefficients(x: Floats, temperature: Floats) -> tuple[Floats, Floats]:
    """NRTL's gamma1 and gamma2, at the ethanol mole fraction x = x1 = 1 - x2 and T in K.

    ln gamma1 = x2^2 [tau21 (G21 / (x1 + x2 G21))^2 + tau12 G12 / (x2 + x1 G12)^2],
    with tau = B / T and G = exp(-alpha tau). Exchanging 1 and 2 gives gamma2.
    """
    x1, x2 = x, 1 - x
    tau12, tau21 = B12 / temperature, B21 / temperature
    g12, g21 = np.exp(-ALPHA * tau12), np.exp(-ALPHA * tau21)
    term12 = tau12 * g12 / (x2 + x1 * g12) ** 2
    term21 = tau21 * g21 / (x1 + x2 * g21) ** 2
    return np.exp(x2**2 * (g21 * term21 + term12)), np.exp(x1**2 * (g12 * term12 + term21))


def bubble_point(x: Floats, pressure: Floats | float) -> tuple[Floats, Floats]:
    """The T at which p1 + p2 = P, where p_i = x_i gamma_i p_sat,i(T), and y = p1 / P.

    ln(p1 + p2) is nearly straight in 1/T, so Newton's method there needs no derivative.

    x         (...)       ethanol mole fraction of the liquid
    pressure  (...)  Pa   or one number; from 90 to 130 kPa, T is right to 1e-3 K
    returns   (...)  K    T, and the ethanol mole fraction y of the vapour
    """
    temperature: Floats = np.full_like(x, FIRST_GUESS)
    for _ in range(ITERATIONS):
        gamma1, gamma2 = activity_coefficients(x, temperature)
        ethanol = x * gamma1 * vapour_pressure(ETHANOL, temperature)
        total = ethanol + (1 - x) * gamma2 * vapour_pressure(WATER, temperature)
        temperature = 1 / (1 / temperature + np.log(total / pressure) / SLOPE)
    return temperature, ethanol / total
