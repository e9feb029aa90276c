"""A function of a few parameters, tabulated as linear pieces on cells that adapt to it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from .arrays import Floats, Ints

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
        scales = np.maximum(c[:, 0], 1e-3 * np.abs(c[:, 0]).max())
        offsets = SPREAD * (c[:, 1:] / scales[:, None]).clip(-8, 8)
        return self.centres[cells] + self.widths[cells] * offsets, scales

    def evaluate(self, points: Floats) -> Floats:
        """f (N, F) at points (N, P), each from the cell that holds it."""
        widths = np.maximum(self.widths, 1e-300)
        cell: Ints = np.array([(np.abs(x - self.centres) / widths).max(1).argmin() for x in points])
        offsets = (points - self.centres[cell]) / (SPREAD * widths[cell])
        terms = np.column_stack([np.ones(len(points)), offsets])
        return np.asarray(np.einsum("np,npf->nf", terms, self.pieces[cell]))


def tabulate(
    function: Callable[[Floats], Floats],
    misfit: Callable[[Floats, Floats], Floats],
    edges: list[Floats],
    tolerance: float,
    budget: int,
) -> Cells:
    """Start from the grid with these `edges`, and halve the most curved cells, round after round.

    function  points (N, P) to values (N, F)
    misfit    (differences (N, P, F), points (N, P)) to the size (N, P) of each difference

    A cell's curvature along an axis is the misfit between its centre and the mean of the two
    points one SPREAD away. Splitting ends when none exceeds `tolerance`, or at `budget` cells.
    """
    axes = np.eye(len(edges))

    def measure(centres: Floats, widths: Floats) -> list[Floats]:
        offsets = np.vstack([np.zeros(len(edges)), axes, -axes]) * SPREAD
        points = centres[:, None] + offsets * widths[:, None]
        values = function(points.reshape(-1, len(edges))).reshape(*points.shape[:2], -1)
        middle, ahead, behind = np.split(values, [1, 1 + len(edges)], axis=1)
        bend = (ahead + behind) / 2 - middle
        # Over the cell's Gaussian, the mean of f lies one bend from f(centre) along each axis.
        pieces = np.hstack([middle + bend.sum(axis=1, keepdims=True) / 2, (ahead - behind) / 2])
        return [centres, widths, pieces, misfit(bend, centres)]

    cells = measure(
        np.array(list(product(*((axis[1:] + axis[:-1]) / 2 for axis in edges)))),
        np.array(list(product(*map(np.diff, edges)))),
    )
    while True:
        centres, widths, pieces, curvature = cells
        worst = curvature.max(axis=1)
        order = np.argsort(-worst, kind="stable")[: max(budget - len(worst), 0)]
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
