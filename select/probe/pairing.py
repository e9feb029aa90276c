"""Which electrodes to drive, and an evenly spaced baseline."""

from collections.abc import Sequence

from ..scores import Subset


def evenly[T](items: Sequence[T], most: int) -> list[T]:
    """Up to `most` of the items, at equal steps from the first to the last."""
    count = min(most, len(items))
    return [items[round(i * (len(items) - 1) / max(count - 1, 1))] for i in range(count)]


def spread_pairs(subset: Subset, most: int) -> list[tuple[int, int]]:
    """Up to `most` distinct pairs, spread over the subset; all of them if they fit.

    Counting round the subset, each electrode is paired first with the one a third of the way
    round. Far pairs tell more than neighbours, whose fields nearly cancel.
    """
    k = len(subset)
    pairs: list[tuple[int, int]] = []
    for stride in sorted(range(1, k // 2 + 1), key=lambda stride: abs(3 * stride - k)):
        starts = evenly(range(k // 2 if 2 * stride == k else k), most - len(pairs))
        pairs += [(subset[i], subset[(i + stride) % k]) for i in starts]
    return pairs
