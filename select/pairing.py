"""Which electrodes to drive, and an evenly spaced baseline."""

from .scores import Subset


def spread_pairs(subset: Subset, most: int) -> list[tuple[int, int]]:
    """Up to `most` distinct pairs that use each electrode about equally; all of them if they fit.

    Counting round the subset, each electrode is paired first with the one a third of the way
    round. Far pairs tell more than neighbours, whose fields nearly cancel.
    """
    k = len(subset)
    pairs: dict[frozenset[int], tuple[int, int]] = {}
    for stride in sorted(range(1, k // 2 + 1), key=lambda stride: abs(3 * stride - k)):
        for i in range(k):
            a, b = subset[i], subset[(i + stride) % k]
            pairs.setdefault(frozenset((a, b)), (a, b))
    return list(pairs.values())[:most]


def evenly_spaced(order: list[int], size: int) -> Subset:
    """`size` of the electrodes, at equal steps through `order` from its first to its last."""
    return tuple(sorted(order[round(i * (len(order) - 1) / (size - 1))] for i in range(size)))
