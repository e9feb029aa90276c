"""Array types of the learners."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]
Named = dict[str, Floats]  # A profile's parameters, or their ranges, named as in a probe file.
