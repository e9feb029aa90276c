"""Entropy, mutual information and redundancy, in bits, from histograms. Samples are rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Ints


def bin_count(rows: int) -> int:
    """The cube root of the rows, which keeps the cells of a joint histogram filled."""
    return max(round(float(np.cbrt(rows))), 2)


def ranks(x: Floats) -> Floats:
    """Each value's place in its column, between 0 and 1. Equal values share their mean place."""
    if x.ndim > 1:
        return np.array([ranks(column) for column in x.T]).reshape(x.shape[::-1]).T
    _, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[which] / len(x))


def entropy(codes: Ints, corrected: bool = False) -> Floats:
    """H = -Σ p log2 p (K,) of each column of bin numbers (N, K).

    A histogram underestimates H. Miller and Madow's correction adds (m - 1) / (2 N ln 2), where m
    bins are occupied.
    """
    cells = codes.max(initial=0) + 1
    counts = np.array([np.bincount(column, minlength=cells) for column in codes.T])
    p = counts.reshape(-1, cells) / len(codes)
    plain = (p * np.log2(1 / np.where(p > 0, p, 1))).sum(axis=1)
    return np.asarray(plain + corrected * ((p > 0).sum(axis=1) - 1) / (2 * len(codes) * np.log(2)))


@dataclass(frozen=True)
class Histogram:
    """Bin numbers (N, K) with their entropies (K,), `corrected` as in `entropy` or not."""

    codes: Ints
    entropy: Floats
    corrected: bool

    def column(self, k: int) -> Histogram:
        return Histogram(self.codes[:, [k]], self.entropy[[k]], self.corrected)


Binning = Callable[[Floats], Histogram]  # This is one of the next two functions.


def equal_width_histogram(x: Floats, bins: int | None = None) -> Histogram:
    """The paper's histogram of x (N,) or (N, K): its bins cut each column's range evenly."""
    x, bins = x.reshape(len(x), -1), bins or bin_count(len(x))
    span = np.ptp(x, axis=0)
    position = (x - x.min(axis=0)) / np.where(span > 0, span, 1)
    codes = np.asfortranarray(np.minimum(position * bins, bins - 1).astype(np.intp))
    return Histogram(codes, entropy(codes), corrected=False)


def equal_frequency_histogram(x: Floats, bins: int | None = None) -> Histogram:
    """Our histogram. Its bins follow the ranks, so outliers and changes of units do not matter."""
    places = ranks(x.reshape(len(x), -1)) * (bins or bin_count(len(x)))
    codes = np.asfortranarray(places.astype(np.intp))
    return Histogram(codes, entropy(codes, corrected=True), corrected=True)


def mutual_information(x: Histogram, y: Histogram) -> Floats:
    """I = H(X) + H(Y) - H(X, Y) (K,), of each column of x with the one column of y.

    The correction can carry I past its bounds, 0 and min(H(X), H(Y)), so it is held within them.
    """
    joint = entropy(x.codes * (y.codes.max() + 1) + y.codes, x.corrected)
    return np.asarray(np.clip(x.entropy + y.entropy - joint, 0, np.minimum(x.entropy, y.entropy)))


def redundancy(x: Histogram, y: Histogram) -> Floats:
    """For reference only: R = I / (H(X) + H(Y)) (K,), from 0 to 1/2. It is 0 for two constants."""
    return np.asarray(mutual_information(x, y) / np.maximum(x.entropy + y.entropy, 1e-300))


def normalised_redundancy(x: Histogram, y: Histogram) -> Floats:
    """R over its greatest possible value: I / min(H(X), H(Y)) (K,), from 0 to 1."""
    return np.asarray(mutual_information(x, y) / np.minimum(x.entropy, y.entropy).clip(1e-300))
