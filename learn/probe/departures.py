"""How a real tank departs from its probe file, and what that does to the resistances.

The resistivity is that of a sigmoid profile times 1 + δ(d), where δ is linear between M depths and
constant beyond them. The surface may also have moved, and the wall may conduct. To first order all
of these add to R, so a Gaussian prior on them integrates out like any other nuisance.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from ..arrays import Floats, Ints, Named

DEPTH_COUNT = 28  # δ then has two or three depths between the rings of a usual probe.
ANCHORS = 32  # The kernels change slowly with the profile, so this many profiles stand for all.

# The standard deviations of δ. Lengths are shares of the span of the M depths.
RIPPLES, RIPPLE_LENGTH = 0.03, 0.08  # Smooth variations come from uneven feed and temperature.
COMPACTION = 0.4  # This is δ one span below the interface, where the bed grows denser.
# At u widths from its middle, a transition shifts by these times u² and u³ widths. An exponential
# onset and a straight ramp each need about one standard deviation.
LOPSIDED, SQUARE = 1.5, 3.0
TANK = 0.6  # This is the weight of each change of the tank: the surface up or down, and the wall.
WALK = 0.4  # A random walk moves this far in one span. It stands for any other shape.

STEP_SLOPE = 1.5  # A second step's sigmoid rises from 5 to 95 % in four depths, so δ can follow it.
STEP_WIDENING = 0.7  # Its width is uncertain by this much in the logarithm: a factor of two.
LEAST_FACTOR = 0.2  # 1 + δ is held above this, since a linear model could make it negative.
MARGIN = 0.15  # The depths reach this share beyond the electrodes and the interface, as fields do.


@dataclass(frozen=True)
class Departures:
    """The response to each departure, at a few profiles, as weights of the table's basis.

    depths   (M,) m
    anchors  (A, M) ohm m  the resistivities of those profiles at the depths, for s = 1 ohm m
    kernels  (A, M + W, R) the change by δ = 1 at one depth, and then by each change of the tank
    """

    depths: Floats
    anchors: Floats
    kernels: Floats

    @property
    def spans(self) -> Floats:
        """The layer (M, 2) m about each depth."""
        return depth_spans(self.depths)

    def response(self, resistivity: Floats, scale: float) -> Floats:
        """The kernels (M + W, R) for a profile with this resistivity (M,) ohm m and scale s.

        They are the nearest anchor's. R is nearly linear in the resistivity at each depth.
        """
        ratios = resistivity / self.anchors
        nearest = np.log(ratios).var(axis=1).argmin()
        of_tank = np.full(self.kernels.shape[1] - len(self.depths), scale)
        return np.asarray(np.append(ratios[nearest], of_tank)[:, None] * self.kernels[nearest])

    def mild(self, profile: Named, resistivity: Floats) -> Floats:
        """Departures (Q, M + W) of standard normal weight, for a profile (1,) and its ρ (M,).

        They are ripples, a bed that compacts, two changes of the transition's shape, and the
        changes of the tank. The shape changes by a shift of depth that leaves its middle in place.
        """
        below, width = self.depths - profile["depth"], profile["width"]
        bed = COMPACTION * np.maximum(below, 0) / np.ptp(self.depths)
        u, slope = (below / width).clip(-0.5, 0.5), np.gradient(np.log(resistivity), self.depths)
        shapes = width * slope * np.array([LOPSIDED * u**2, SQUARE * u**3])
        tank = TANK * np.eye(self.kernels.shape[1])[len(self.depths) :]
        return np.vstack([self._padded(np.vstack([self._ripples, bed, shapes])), tank])

    @cached_property
    def walk(self) -> Floats:
        """A random walk (M - 1, M + W): a step of its own between any two depths."""
        steps = np.tri(len(self.depths))[:-1] * WALK / np.sqrt(len(self.depths) - 1)
        return self._padded(steps - steps.mean(axis=1)[:, None])

    def steps(self) -> tuple[Floats, Floats]:
        """The depths (U,) m of second steps, and their δ (U, 3, M). The first is no step at all.

        The others stand at every second depth. Each is a sigmoid from 1 above to 0 below, followed
        by its changes, to first order, when it moves down by one depth and when it narrows.
        """
        places = np.arange(len(self.depths))
        x = STEP_SLOPE * np.subtract.outer(places[2::2], places)
        slope = expit(x) * expit(-x)
        steps = np.stack([expit(x), STEP_SLOPE * slope, STEP_WIDENING * x * slope], axis=1)
        return np.append(np.nan, self.depths[2::2]), np.vstack([0 * steps[:1], steps])

    def shift(self, profiles: Named, sigma: Floats, delta: Floats, seen: Floats) -> Floats:
        """How far δ (S, M) moves the half-way depth (S,) m of profiles with this σ (S, M).

        The two liquids are taken at the outermost depths that have a weight in `seen` (M, L).
        """

        def half_way(values: Floats, top: Floats, bottom: Floats) -> Floats:
            """The length of the depths that are nearer to the top's σ than to the bottom's."""
            lead = (values.T - (top + bottom) / 2) * np.sign(top - bottom)
            # The lead is linear between two depths, and so is positive on this share of the way.
            ends = np.array([lead[:-1], lead[1:]])
            shares = ends.clip(0).sum(axis=0) / (np.abs(ends).sum(axis=0) + 1e-300)
            return np.asarray(np.diff(self.depths) @ shares)

        factor, top, bottom = factors(delta), profiles["sigma0"], profiles["sigma1"]
        first, last = np.flatnonzero(seen.any(axis=1))[[0, -1]]
        moved = half_way(sigma / factor, top / factor[:, first], bottom / factor[:, last])
        return moved - half_way(sigma, top, bottom)

    @cached_property
    def _ripples(self) -> Floats:
        """Gaussian bumps at every second depth. They are scaled to one variance at all depths."""
        places = np.linspace(0, 1, len(self.depths)) / RIPPLE_LENGTH
        bumps = np.exp(-(np.subtract.outer(places[::2], places) ** 2))
        return np.asarray(RIPPLES * bumps / np.linalg.norm(bumps, axis=0))

    def _padded(self, rows: Floats) -> Floats:
        """Rows of δ (Q, M) as departures (Q, M + W) that leave the tank as it is."""
        return np.hstack([rows, np.zeros((len(rows), self.kernels.shape[1] - len(self.depths)))])


def factors(delta: Floats) -> Floats:
    """The factors 1 + δ on the resistivity."""
    return np.asarray(np.maximum(1 + delta, LEAST_FACTOR))


def depth_spans(depths: Floats) -> Floats:
    """The layer (M, 2) m about each of these even depths (M,) m."""
    return np.asarray(depths[:, None] + (depths[1] - depths[0]) * np.array([-0.5, 0.5]))


def hats(nodes: Floats, depths: Floats) -> Floats:
    """The weights (M, K) with which δ at M nodes gives δ at other depths (K,)."""
    return np.array([np.interp(depths, nodes, unit) for unit in np.eye(len(nodes))])


def departure_depths(electrodes: Floats, interface: Floats, tank_depth: float) -> Floats:
    """Even depths (M,) m that cover the electrodes' and the interface's, and a little more."""
    seen = np.append(electrodes, interface)
    top, bottom = np.array([seen.min(), seen.max()]) + np.ptp(seen) * np.array([-MARGIN, MARGIN])
    return np.linspace(max(top, 0), min(bottom, tank_depth), DEPTH_COUNT)


def spread_anchors(resistivities: Floats) -> Ints:
    """ANCHORS of these profiles (K, M), each the furthest in shape from those before it."""
    shapes = np.log(resistivities)
    chosen, distance = [len(shapes) - 1], np.full(len(shapes), np.inf)
    while len(chosen) < min(ANCHORS, len(shapes)):
        distance = np.minimum(distance, (shapes - shapes[chosen[-1]]).var(axis=1))
        chosen.append(int(distance.argmax()))
    return np.array(chosen)
