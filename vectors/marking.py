"""What every stage is written with.

A stage is a function whose arguments are the `inputs` of vectors/NN-name.json. It returns the
intermediate values and the outputs. Where the program takes a short cut, the stage spells out the
plain float64 definition, and `same` holds the program to it.
"""

import numpy as np


def stage(relative=1e-9, absolute=1e-12):
    def mark(function):
        function.tolerance = {"relative": relative, "absolute": absolute}
        return function

    return mark


def same(plain, program):
    np.testing.assert_allclose(program, plain, rtol=1e-9, atol=1e-11)
    return plain


def with_ones(x):
    return np.column_stack([x, np.ones(len(x))])
