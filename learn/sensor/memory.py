"""What a soft sensor remembers between two blocks of rows."""

import numpy as np

from ..arrays import Floats

RECALL = 5000  # A result may come so many rows late: three days, at a row a minute.

Past = dict[str, Floats]  # It holds the last rows of each series, by name.


def continued(past: Past, name: str, new: Floats, kept: int) -> Floats:
    """The earlier rows of a series, followed by the `new`. Its last `kept` rows are remembered."""
    whole = np.concatenate([past.get(name, new[:0]), new])
    past[name] = whole[-kept:]
    return whole


def last_row(past: Past, name: str, width: int) -> Floats:
    return past[name][-1] if name in past else np.zeros(width)
