"""A dynamic ethanol-water column, and the noise and outliers of its instruments.

Stage 0 is a total condenser, 1..12 are equilibrium trays and 13 is the reboiler. The feed is
boiling liquid, and one vapour flow rises through all trays (constant molar overflow).

A state is (..., 28), in mol: the liquid M on each stage, then the ethanol M x in it.
An operating point is (..., 4): the feed F, its ethanol mole fraction z, the reflux R and the
boil-up V, with flows in mol/s.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.integrate import odeint

from ...learn.arrays import Floats
from .equilibrium import bubble_point

NAMES = [*(f"u{k}" for k in range(1, 61)), "ethanol"]
HOUR = 3600.0  # s
STEP = HOUR / 10  # The paper logs ten rows an hour.

STAGES, FEED_STAGE = 14, 10
TRAYS, VESSELS = slice(1, -1), slice(None, None, STAGES - 1)
ETHANOL_MASS, WATER_MASS = 46.069e-3, 18.015e-3  # kg/mol
ETHANOL_VOLUME, WATER_VOLUME = 62.5e-6, 18.7e-6  # m3/mol, of the boiling liquids
ATMOSPHERE, GRAVITY = 101_325.0, 9.81  # Pa, m/s2
TRAY_AREA, WEIR_LENGTH, WEIR_HEIGHT = 5.0, 2.0, 0.04  # m2, m, m
FRANCIS = 1.84  # m^0.5/s
DRY_DROP = 0.003  # Pa / (mol/s)^2
VESSEL_HOLDUP, PRODUCT_FLOW, LEVEL_GAIN = 150e3, 70.0, 4.0  # mol, mol/s, 1

# The ranges of F, z, the share of the feed drawn as distillate, and the reflux ratio.
LOWEST, HIGHEST = (110.0, 0.30, 0.35, 2.0), (180.0, 0.42, 0.55, 4.0)
RAMP_ROWS, HOLD_ROWS = (2, 20), (10, 80)
SETTLING = 100 * HOUR  # The column comes to rest for this long before the first row.
TOLERANCE = 1e-5  # The integrator's error is then far below the instruments' noise.
DIFFERENCE = 1e-3  # This step, in mol, gives the Jacobian by finite differences.
OUTLIER_SIZES = (3.0, 8.0)  # In standard deviations, they lie clear of the noise.


@dataclass(frozen=True)
class Profile:
    """All that follows from a state and an operating point. Each array is (..., 14).

    x, y         ethanol mole fractions of the liquid, and of the vapour in equilibrium with it
    mass         kg     of the liquid
    pressure     Pa     over the liquid
    temperature  K
    liquid       mol/s  flowing down: first the reflux, last the bottom product
    distillate   mol/s  (...)
    """

    x: Floats
    y: Floats
    mass: Floats
    pressure: Floats
    temperature: Floats
    liquid: Floats
    distillate: Floats


def profile(state: Floats, point: Floats) -> Profile:
    """Hydraulics, level control, pressures and bubble points.

    Francis' weir  L = 1.84 l (M v / A - h)^1.5 / v, where v is the liquid's molar volume
    level control  D or B = Q exp(gain (M / M_set - 1)), by an equal-percentage valve
    pressure       P[j] = P[j - 1] + k V^2 + g m[j - 1] / A, the last term under a tray only
    """
    moles = state[..., :STAGES]
    x = state[..., STAGES:] / moles
    mass = moles * (WATER_MASS + x * (ETHANOL_MASS - WATER_MASS))
    molar_volume = WATER_VOLUME + x * (ETHANOL_VOLUME - WATER_VOLUME)
    crest = np.maximum(moles * molar_volume / TRAY_AREA - WEIR_HEIGHT, 0)
    liquid = FRANCIS * WEIR_LENGTH * crest**1.5 / molar_volume
    products = PRODUCT_FLOW * np.exp(LEVEL_GAIN * (moles[..., VESSELS] / VESSEL_HOLDUP - 1))
    liquid[..., 0], liquid[..., -1] = point[..., 2], products[..., 1]  # Vessels have no weir.
    drops = np.zeros_like(x) + DRY_DROP * point[..., 3:] ** 2
    drops[..., 2:] += GRAVITY / TRAY_AREA * mass[..., TRAYS]
    pressure = ATMOSPHERE + drops.cumsum(axis=-1)
    temperature, y = bubble_point(x, pressure)
    return Profile(x, y, mass, pressure, temperature, liquid, products[..., 0])


def rates(state: Floats, point: Floats) -> Floats:
    """d state / dt in mol/s, at one operating point (4,): what enters a stage less what leaves.

    dM[j]/dt     = L[j-1] - L[j] + V - V                            (+ F on the feed tray)
    d(M x)[j]/dt = L[j-1] x[j-1] - L[j] x[j] + V y[j+1] - V y[j]    (+ F z)

    No vapour leaves the condenser, but D does. None enters the reboiler.
    """
    feed, z, _, boilup = point
    now = profile(state, point)

    def balance(x: Floats, y: Floats, fed: float) -> Floats:
        down = now.liquid * x
        down[..., :-1] -= boilup * y[..., 1:]  # This is the net flow through each floor.
        gain = -down
        gain[..., 1:] += down[..., :-1]
        gain[..., 0] -= now.distillate * x[..., 0]
        gain[..., FEED_STAGE] += fed
        return gain

    whole = np.ones_like(now.x)
    return np.concatenate([balance(whole, whole, feed), balance(now.x, now.y, feed * z)], axis=-1)


def move(
    state: Floats, old: Floats, new: Floats, ramp: float, times: Floats
) -> tuple[Floats, Floats]:
    """Go from one operating point to another along 3 s^2 - 2 s^3, s = t / ramp, and stay there.

    state    (28,)    at t = 0
    times    (N,)  s  rising, after 0
    returns  the states (N, 28) and operating points (N, 4) at those times
    """

    def point(time: float) -> Floats:
        s = min(time / ramp, 1.0)
        return old + (new - old) * (s * s * (3 - 2 * s))

    def jacobian(state: Floats, time: float) -> Floats:
        """Forward differences, all in one call."""
        nudged = state + DIFFERENCE * np.eye(len(state) + 1, len(state))
        slopes = rates(nudged, point(time))
        return np.asarray(np.transpose(slopes[:-1] - slopes[-1]) / DIFFERENCE)

    states = odeint(  # LSODA: a tray settles in seconds, and the column in hours
        lambda state, time: rates(state, point(time)),
        state,
        np.append(0, times),
        Dfun=jacobian,
        rtol=TOLERANCE,
        atol=1000 * TOLERANCE,
        h0=1.0,  # s; from rest, its own first step could leap over the ramp
        mxstep=100_000,
    )
    return states[1:], np.array([point(time) for time in times])


def steady_state(point: Floats) -> Floats:
    """The state (28,) in which a column filled with feed comes to rest."""
    molar_volume = WATER_VOLUME + point[1] * (ETHANOL_VOLUME - WATER_VOLUME)
    moles = np.full(STAGES, TRAY_AREA * WEIR_HEIGHT / molar_volume)
    moles[VESSELS] = VESSEL_HOLDUP
    states, _ = move(np.append(moles, moles * point[1]), point, point, STEP, np.array([SETTLING]))
    return states.ravel()


def draw_point(rng: np.random.Generator) -> Floats:
    """A random operating point (4,), at which both products flow."""
    feed, z, share, reflux_ratio = rng.uniform(LOWEST, HIGHEST)
    distillate = share * feed
    return np.array([feed, z, reflux_ratio * distillate, (reflux_ratio + 1) * distillate])


def readings(states: Floats, points: Floats) -> Floats:
    """The columns of NAMES (N, 61), in SI units, for states (N, 28) and operating points (N, 4)."""
    now = profile(states, points)
    feed, _, _, boilup = points.T
    stages = [now.pressure, now.liquid, boilup, now.temperature, now.mass]
    return np.column_stack([*stages, now.distillate, now.liquid[:, -1], feed, now.x[:, 0]])


def simulate_column(
    rows: int, seed: int, reached: Callable[[int], None] = lambda _: None
) -> Floats:
    """Noiseless readings (rows, 61), STEP apart, along random moves. More rows extend the run."""
    rng = np.random.default_rng(seed)
    old = draw_point(rng)
    state = steady_state(old)
    values, done = np.empty((rows, len(NAMES))), 0
    while done < rows:
        new = draw_point(rng)
        ramp, hold = (int(rng.integers(low, high + 1)) for low, high in (RAMP_ROWS, HOLD_ROWS))
        times = np.arange(1, ramp + hold + 1, dtype=np.float64) * STEP
        states, points = move(state, old, new, ramp * STEP, times)
        values[done : done + len(states)] = readings(states, points)[: rows - done]
        state, old, done = states[-1], new, done + len(states)
        reached(done)
    return values


def contaminate(values: Floats, noise: float, outliers: float, seed: int) -> Floats:
    """A copy of values (N, K) with errors in units of each column's own standard deviation.

    noise     the standard deviation of a Gaussian error in every cell
    outliers  the share of each column's cells that are also thrown 3 to 8 units up or down
    """
    rng = np.random.default_rng([seed, 1])  # This is not the stream that drew the moves.
    errors: Floats = noise * rng.standard_normal(values.shape)
    count = round(outliers * len(values))
    for column in errors.T:
        thrown = rng.choice(len(values), count, replace=False)
        column[thrown] += rng.choice([-1, 1], count) * rng.uniform(*OUTLIER_SIZES, count)
    measured: Floats = values + values.std(axis=0) * errors
    return measured
