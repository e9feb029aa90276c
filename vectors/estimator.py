"""Conformance stages: the default estimator."""

import numpy as np
from scipy.special import ndtri

from bedlevel.fem.cases import named_ranges
from bedlevel.fem.profile import named, packed
from bedlevel.learn.probe import posterior, prior, sampling
from bedlevel.learn.probe.belief import Belief
from bedlevel.learn.probe.cells import Cells

from .marking import same, stage


@stage()
def nuisances(basis, patterns, frame):
    """With Y = (basis; frame) and X = patterns, all in units of the noise: gram = Y inv(I + X'X) Y'
    and gain = inv(I + XX') X Y'. `errors` are those of each voltage given the others, under X."""
    rows, precision = np.vstack([basis, frame]), np.eye(len(frame)) + patterns.T @ patterns
    precision = np.linalg.inv(precision)
    covariance = np.linalg.inv(np.eye(len(patterns)) + patterns @ patterns.T)
    program = posterior.integrate_nuisances(basis, patterns, frame)
    errors = precision @ frame / np.sqrt(np.diag(precision))
    return {"precision": precision, "covariance": covariance}, {
        "gram": same(rows @ precision @ rows.T, program.gram),
        "gain": same(covariance @ patterns @ rows.T, program.gain),
        "spread": same(np.sqrt(np.diag(covariance)), program.spread),
        "errors": same(errors, posterior.studentised_residuals(patterns, frame)[1]),
    }


@stage()
def cells(pieces, gram):
    """In each cell, χ²(c) = c' matrix c - 2 c' vector + gram[-1][-1]. The prior of ε adds
    1 / scale² to the last three diagonal entries, and `factor` is the Cholesky factor of that."""
    matrix, vector = pieces @ gram[:-1, :-1] @ pieces.mT, pieces @ gram[:-1, -1]
    scale = np.maximum(vector[:, 0] / matrix[:, 0, 0], matrix[:, 0, 0] ** -0.5)
    precision = matrix + np.diag([0, 1, 1, 1]) / scale[:, None, None] ** 2
    mean = np.linalg.solve(precision, vector[..., None])[..., 0]
    misfit = gram[-1, -1] - np.vecdot(mean, vector)
    evidence = -(misfit + np.linalg.slogdet(precision)[1]) / 2 - 3 * np.log(scale)
    mixture = posterior.fit_cells(posterior.chi_square(pieces, gram))
    factor = same(np.linalg.cholesky(precision), np.tril(mixture.factors.transpose(2, 0, 1)))
    return {"matrix": matrix, "vector": vector, "scale": scale, "factor": factor}, {
        "mean": same(mean, mixture.coefficients(np.arange(len(pieces)))),
        "misfit": same(misfit, mixture.misfit),
        "evidence": same(evidence, mixture.evidence),
    }


@stage()
def prior_density(ranges, centres, widths, cell, c, z, z_blur):
    """Draws c = s (1, ε), each in its `cell`, as profiles, and their prior. The last cell is the
    uniform tank. `ranges` are those of σ0, σ1, D, T and z."""
    points, scales = Cells(centres, widths, np.empty(0)).locate(cell, c)
    profiles, uniform = prior.to_profiles(points, scales), cell == len(centres) - 1
    ranges = named_ranges(ranges)
    return {"points": points, "profiles": packed(profiles)}, {
        "cell_log_mass": prior.cell_log_mass(centres, widths, ranges),
        "log_density": prior.log_density(profiles, uniform, z, z_blur, ranges),
        "believable": prior.believable(profiles, uniform, z, z_blur, ranges),
    }


@stage(relative=1e-7, absolute=1e-10)
def importance(pieces, gram, log_mass, tilt):
    """The sampler's fixed draws, for the likelihood of the cells times exp(tilt · c). The tilt
    makes it take several rounds. `first_` values are those of its first four draws."""
    chi = posterior.chi_square(pieces, gram)
    mixture = posterior.fit_cells(chi)
    cell, c, weights = sampling.importance_sample(
        mixture, log_mass, lambda cell, c: posterior.log_likelihood(chi, cell, c) + c @ tilt
    )
    normals = ndtri(np.outer([1, 2, 3, 4], np.sqrt([2, 3, 5, 7])) % 1)
    return {
        "first_normals": normals,
        "first_draws": same(mixture.coefficients(cell[:4], normals.T), c[:4]),
        "first_log_likelihoods": posterior.log_likelihood(chi, cell[:4], c[:4]),
        "draws_of_each_cell": np.bincount(cell),
    }, {"cell_weights": np.bincount(cell, weights), "mean": weights @ c}


@stage()
def belief(weights, profiles, uniform, z, z_blur, ranges, margin):
    """What weighted profiles say. `beyond` holds the probabilities of an interface above reach,
    below it, and of a uniform tank that could be either. `depth_quantiles` are at 5 and 95 %."""
    found, ranges = Belief(weights, named(profiles), uniform, z, z_blur, 0.0), named_ranges(ranges)
    (mean, spread), (impedances, dirty) = (
        found.moments(),
        found.contact_impedances(ranges["contact_impedance"]),
    )
    return {"layered_weights": found.layered}, {
        "mean": packed(mean),
        "depth_spread": spread,
        "depth_quantiles": found.depth_quantiles([0.05, 0.95]),
        "beyond": found.beyond(ranges, margin),
        "impedances": impedances,
        "dirty": dirty,
    }
