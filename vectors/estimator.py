"""Conformance stages: the default estimator."""

import numpy as np
from scipy.special import ndtri

from bedlevel.fem.cases import named_ranges
from bedlevel.fem.profile import named, packed
from bedlevel.learn.probe import posterior, prior, sampling
from bedlevel.learn.probe.belief import Belief, faint_contrast
from bedlevel.learn.probe.cells import Cells
from bedlevel.learn.probe.impedances import ImpedanceFactor

from .marking import same, stage


@stage()
def nuisances(basis, patterns, frame):
    """With Y = (basis; frame) and X = patterns, all in units of the noise: gram = Y inv(I + X'X) Y'
    and gain = covariance X Y', where covariance = inv(I + XX'). log_volume is half the logarithm of
    its determinant. `errors` are those of each voltage given the others, under X."""
    rows, precision = np.vstack([basis, frame]), np.eye(len(frame)) + patterns.T @ patterns
    precision = np.linalg.inv(precision)
    covariance = np.linalg.inv(np.eye(len(patterns)) + patterns @ patterns.T)
    program = posterior.integrate_nuisances(basis, patterns, frame)
    errors = precision @ frame / np.sqrt(np.diag(precision))
    return {"precision": precision}, {
        "gram": same(rows @ precision @ rows.T, program.gram),
        "gain": same(covariance @ patterns @ rows.T, program.gain),
        "covariance": same(covariance, program.covariance),
        "log_volume": same(np.linalg.slogdet(precision)[1] / 2, program.log_volume),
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
def prior_density(ranges, centres, widths, cell, c, doubted, z, areas, covariance, variances):
    """Draws c = s (1, ε), each in its `cell`, as profiles, and their prior. The last cell is the
    uniform tank. `ranges` are those of σ0, σ1, D, T and z. The `density` has a row for each share
    `doubted`. `z` are the frame's means of the impedances, and `covariance` and `variances` are of
    z / area. Every constant is in docs/estimator-format.md, under The prior."""
    points, scales = Cells(centres, widths, np.empty(0)).locate(cell, c)
    profiles, uniform = prior.to_profiles(points, scales), cell == len(centres) - 1
    ranges = named_ranges(ranges)
    factor = ImpedanceFactor(ranges, areas, covariance, variances)
    log_factor, estimates, pulls = factor(z)
    return {"points": points, "profiles": packed(profiles), "pulls": pulls}, {
        "cell_log_mass": prior.cell_log_mass(centres, widths, ranges),
        "density": [prior.density(profiles, uniform, ranges, share) for share in doubted],
        "log_impedance_factor": log_factor,
        "z": estimates,
        "blur": factor.blur,
    }


@stage(relative=1e-7, absolute=1e-10)
def importance(pieces, gram, log_mass, tilt):
    """The sampler's fixed draws from the mixture of vector 12, with no rival. The logarithm of the
    density is place(c) - χ²(c) / 2 + tilt · c, and the tilt makes it take several rounds. `first_`
    values are those of its first four draws. The rounds, `place` and every constant are in
    docs/estimator-format.md, under Draws."""
    chi = posterior.chi_square(pieces, gram)
    mixture = posterior.fit_cells(chi)

    def density(cell, c, spare):
        logarithm = posterior.log_place_density(c) - chi(cell, c) / 2 + c @ tilt
        return logarithm, {"cell": cell, "c": c, "spare": spare, "logarithm": logarithm}

    found = sampling.importance_sample(mixture, log_mass, density)
    first = {name: values[:4] for name, values in found.draws.items()}
    normals = ndtri(np.outer([1, 2, 3, 4], np.sqrt([2, 3, 5, 7, 31])) % 1)
    return {
        "first_normals": normals[:, :4],
        "first_spares": same(normals[:, 4], first["spare"]),
        "first_draws": same(mixture.coefficients(first["cell"], normals.T[:4]), first["c"]),
        "first_log_densities": first["logarithm"],
        "draws_of_each_cell": np.bincount(found.draws["cell"]),
    }, {
        "cell_weights": np.bincount(found.draws["cell"], found.weights),
        "mean": found.weights @ found.draws["c"],
        "log_evidence": found.log_evidence,
    }


@stage()
def belief(weights, profiles, step, z, blur, ranges, reach):
    """What weighted draws say. `depth` and `upper` are a mean and its interval. `beyond` holds the
    probabilities of an interface above the `reach`, below it, and of a uniform tank that could be
    either. Every constant is in docs/estimator-format.md, under The answer."""
    draws, ranges = named(profiles) | {"step": step, "z": z, "blur": blur}, named_ranges(ranges)
    found = Belief(weights, draws, 0.0, 0.0, faint_contrast(ranges))
    impedances, dirty = found.contact_impedances(ranges["contact_impedance"])
    return {"faint": found.faint, "uniform": found.uniform, "layered_weights": found.layered}, {
        "mean": [found.mean(values) for values in profiles.T],
        "depth": found.summary(draws["depth"]),
        "upper": found.upper(),
        "beyond": found.beyond(ranges, reach),
        "impedances": impedances,
        "dirty": dirty,
    }
