"""A function of a few parameters, tabulated as linear pieces on cells that adapt to it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..arrays import Floats, Ints

SPREAD = 0.4  # a cell's Gaussian over its width; their sum then ripples by less than a tenth


@dataclass(frozen=True)
class Cells:
    """f(centres[k] + SPREAD widths[k] ε) ≈ (1, ε) @ pieces[k], for P parameters.

    centres, widths (K, P); pieces (K, 1 + P, F)
    """

    centres: Floats
    widths: Floats
    pieces: Floats

    def locate(self, cells: Ints, c: Floats) -> tuple[Floats, Floats]:
        """The points (S, P) and scales s (S,) for which c (S, 1 + P) = s (1, ε) in these cells."""
        scales = np.maximum(c[:, 0], 1e-6 * np.abs(c[:, 0]).max() + 1e-30)
        offsets = SPREAD * (c[:, 1:] / scales[:, None]).clip(-8, 8)
        return self.centres[cells] + self.widths[cells] * offsets, scales

    def evaluate(self, points: Floats) -> Floats:
        """f (N, F) at points (N, P), each from the cell that holds it."""
        widths = np.maximum(self.widths, 1e-300)
        cell: Ints = np.array([(np.abs(x - self.centres) / widths).max(1).argmin() for x in points])
        offsets = (points - self.centres[cell]) / (SPREAD * widths[cell])
        terms = np.column_stack([np.ones(len(points)), offsets])
        return np.asarray(np.einsum("np,npf->nf", terms, self.pieces[cell]))


def linear_pieces(
    function: Callable[[Floats], Floats], centres: Floats, widths: Floats
) -> tuple[Floats, Floats]:
    """The cells' pieces (K, 1 + P, F), by central differences, and their bends (K, P, F)."""
    size = centres.shape[1]
    offsets = np.vstack([np.zeros(size), np.eye(size), -np.eye(size)]) * SPREAD
    points = centres[:, None] + offsets * widths[:, None]
    values = function(points.reshape(-1, size)).reshape(*points.shape[:2], -1)
    middle, ahead, behind = np.split(values, [1, 1 + size], axis=1)
    bend = (ahead + behind) / 2 - middle
    # Half way between f(centre) and the cell's mean of f, which lies a bend away on each axis.
    pieces = np.hstack([middle + bend.sum(axis=1, keepdims=True) / 2, (ahead - behind) / 2])
    return pieces, bend


def tabulate(
    function: Callable[[Floats], Floats],
    misfit: Callable[[Floats, Floats, Floats], Floats],
    edges: list[Floats],
    tolerance: float,
    budget: int,
    most: int,
) -> Cells:
    """Start from the grid with these `edges`, and halve the most curved cells, round after round.

    function  points (N, P) to values (N, F)
    misfit    (differences (N, P, F), values (N, F), points (N, P)) to each difference's size

    A cell's curvature along an axis is the misfit between its centre and the mean of the two
    points one SPREAD away. Splitting ends when none exceeds `tolerance`, or at `budget` cells;
    at `most` while some are still far too curved.
    """
    axes = np.eye(len(edges))

    def measure(centres: Floats, widths: Floats) -> list[Floats]:
        pieces, bend = linear_pieces(function, centres, widths)
        return [centres, widths, pieces, misfit(bend, pieces[:, 0], centres)]

    cells = measure(
        np.array(list(product(*((axis[1:] + axis[:-1]) / 2 for axis in edges)))),
        np.array(list(product(*map(np.diff, edges)))),
    )
    while True:
        centres, widths, pieces, curvature = cells
        worst = curvature.max(axis=1)
        room = (min(budget, most) if worst.max() < 100 * tolerance else most) - len(worst)
        order = np.argsort(-worst, kind="stable")[: max(room, 0)]
        split = order[worst[order] > max(tolerance, worst.max() / 16)]
        if not len(split):
            return Cells(centres, widths, pieces)
        step = axes[curvature[split].argmax(axis=1)] * widths[split] / 4
        halves = measure(
            np.vstack([centres[split] - step, centres[split] + step]),
            np.tile(widths[split] - 2 * step, (2, 1)),
        )
        kept = (np.delete(part, split, axis=0) for part in cells)
        cells = [np.concatenate(pair) for pair in zip(kept, halves, strict=True)]
