"""The nonlinear regression problems of NIST's Statistical Reference Datasets."""

import re

import numpy as np
from numpy import cos, exp, pi, sin


def _rational(b, x):
    split = len(b) // 2 + 1
    return np.polyval(b[:split][::-1], x) / (1 + x * np.polyval(b[split:][::-1], x))


def _saturation(b, x):
    return b[0] * (1 - exp(-b[1] * x))


def _chwirut(b, x):
    return exp(-b[0] * x) / (b[1] + b[2] * x)


def _gauss(b, x):
    return b[0] * exp(-b[1] * x) + sum(
        h * exp(-(((x - c) / w) ** 2)) for h, c, w in (b[2:5], b[5:])
    )


def _lanczos(b, x):
    return sum(height * exp(-rate * x) for height, rate in b.reshape(3, 2))


def _enso(b, x):
    cycles = (12, b[1], b[2]), b[3:6], b[6:]
    return b[0] + sum(c * cos(2 * pi * x / t) + s * sin(2 * pi * x / t) for t, c, s in cycles)


MODELS = {
    "Bennett5": lambda b, x: b[0] * (b[1] + x) ** (-1 / b[2]),
    "BoxBOD": _saturation,
    "Chwirut1": _chwirut,
    "Chwirut2": _chwirut,
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "ENSO": _enso,
    "Eckerle4": lambda b, x: b[0] / b[1] * exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Gauss1": _gauss,
    "Gauss2": _gauss,
    "Gauss3": _gauss,
    "Hahn1": _rational,
    "Kirby2": _rational,
    "Lanczos1": _lanczos,
    "Lanczos2": _lanczos,
    "Lanczos3": _lanczos,
    "MGH09": lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "MGH10": lambda b, x: b[0] * exp(b[1] / (x + b[2])),
    "MGH17": lambda b, x: b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]),
    "Misra1a": _saturation,
    "Misra1b": lambda b, x: b[0] * (1 - (1 + b[1] * x / 2) ** -2),
    "Misra1c": lambda b, x: b[0] * (1 - (1 + 2 * b[1] * x) ** -0.5),
    "Misra1d": lambda b, x: b[0] * b[1] * x / (1 + b[1] * x),
    "Nelson": lambda b, x1, x2: b[0] - b[1] * x1 * exp(-b[2] * x2),  # of log y
    "Rat42": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)),
    "Rat43": lambda b, x: b[0] / (1 + exp(b[1] - b[2] * x)) ** (1 / b[3]),
    "Roszman1": lambda b, x: b[0] - b[1] * x - np.arctan(b[2] / (x - b[3])) / pi,
    "Thurber": _rational,
}


def load(folder, name):
    """The residual function, the two starts, the certified parameters and their sum of squares."""
    text = (folder / f"{name}.dat").read_text()
    *starts, certified, _ = np.loadtxt(re.findall(r"^ +b\d+ *=(.*)", text, re.MULTILINE)).T
    squares = float(re.search(r"Residual Sum of Squares:(.*)", text)[1])
    y, *x = np.loadtxt(text.splitlines()[60:]).T
    y = np.log(y) if name == "Nelson" else y
    return lambda b: MODELS[name](b, *x) - y, starts, certified, squares


def jacobian(residual, b):
    """By complex steps, which are exact to rounding."""
    return np.transpose([residual(b + step).imag for step in 1e-40j * np.eye(len(b))]) / 1e-40
