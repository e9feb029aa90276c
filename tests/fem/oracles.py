"""The complete electrode model by other routes: a Fourier series, and gradients by inversion."""

import numpy as np
from scipy import linalg

TANK = {"radius": 0.14, "height": 0.07, "count": 16, "width": 0.025}  # that of KIT4


def wall_series(radius, height, count, width, sigma, z, terms):
    """R (L, L) of a cylinder with equal, equally spaced, full-height electrodes.

    The pattern U_l = exp(2πi m l / L) is an eigenvector of R, and excites only the harmonics
    n = m + k L of the wall's potential Σ a_n exp(i n θ). Here k runs from -terms to terms - 1.
    """
    covered, half_angle = count * width / (2 * np.pi * radius), width / (2 * radius)
    k = np.arange(-terms, terms)
    coupling = linalg.toeplitz(np.sinc((k + terms) * count * half_angle / np.pi))
    eigenvalues = np.zeros(count)
    for m in range(1, count // 2 + 1):
        n = m + k * count
        drive = np.sinc(n * half_angle / np.pi)
        a = np.linalg.solve(coupling + np.diag(sigma * z * np.abs(n) / (covered * radius)), drive)
        eigenvalues[[m, -m]] = z / (width * height * (1 - drive @ a))
    return linalg.circulant(np.fft.ifft(eigenvalues).real)


def gradients(mesh):
    """∇φ (E, 3, 4), from the coefficients of the linear functions that are 1 at one corner."""
    corners = mesh.nodes[mesh.elements]
    return np.linalg.inv(np.concatenate([np.ones((len(corners), 4, 1)), corners], axis=2))[:, 1:]
