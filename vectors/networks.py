"""Conformance stages: the networks."""

from itertools import islice

import numpy as np

from bedlevel.learn import marquardt, mlp, scaling
from bedlevel.learn.pca import fit_pca

from .marking import same, stage


@stage()
def pca(x, components):
    """Standard scores, and the leading principal components of x itself, at unit variance.
    Variances divide by N. The last column is constant."""
    scaler, projection = scaling.fit_scaler(x), fit_pca(x, components)
    covariance = np.cov(x.T, bias=True)
    values = np.linalg.eigvalsh(covariance)[::-1][:components]
    return {
        "centre": scaler.centre,
        "scale": scaler.scale,
        "covariance": covariance,
        "eigenvalues": same(values, 1 / (projection.matrix**2).sum(axis=0)),
        "matrix": projection.matrix,
    }, {"standard_scores": scaler.apply(x), "components": projection.apply(x)}


@stage()
def mlp_forward(hidden, output, x, y):
    """One tanh layer and a linear one, each with its bias last. `weights` is their packed order."""
    network = mlp.Network(hidden, output)
    return {"weights": network.weights, "activations": network.activations(x)}, {
        "prediction": network.predict(x),
        "mean_square_error": mlp.mean_square_error(network, x, y),
    }


def dense_normal_equations(network, x, y):
    jacobian = mlp.jacobian(network, x).reshape(y.size, -1)
    return jacobian.T @ jacobian, jacobian.T @ (network.predict(x) - y).ravel()


@stage()
def normal_equations(hidden, output, x, y):
    """J'J and J'r for r = prediction - y. The `jacobian` is (samples, outputs, weights)."""
    network = mlp.Network(hidden, output)
    plain = dense_normal_equations(network, x, y)
    curvature, gradient = map(
        same, plain, mlp.normal_equations(network, x, y, np.float64), strict=True
    )
    return {"residuals": network.predict(x) - y, "jacobian": mlp.jacobian(network, x)}, {
        "curvature": curvature,
        "gradient": gradient,
    }


@stage(relative=1e-7, absolute=1e-10)
def marquardt_step(hidden, output, x, y, damping):
    """One step of (J'J + λ I) δ = -J'r, with the λ and the cost |r|² of each trial. The last trial
    is accepted. `second_weights` follow one more step, from `next_damping`."""
    start = mlp.Network(hidden, output)

    def cost(w):
        return float(np.sum((start.with_weights(w).predict(x) - y) ** 2))

    def equations(w):
        return dense_normal_equations(start.with_weights(w), x, y)

    def two_steps(w, damping):
        return list(islice(marquardt.levenberg_marquardt(cost, equations, w, damping), 2))

    w = start.weights
    (curvature, gradient), dampings, costs = equations(w), [], []
    while not costs or costs[-1] >= cost(w):
        dampings.append(dampings[-1] * 2 ** len(dampings) if dampings else damping)
        step = np.linalg.solve(curvature + dampings[-1] * np.eye(len(w)), -gradient)
        costs.append(cost(w + step))
    gain = (cost(w) - costs[-1]) / (step @ (dampings[-1] * step - gradient))
    following = dampings[-1] * max(1 / 3, 1 - (2 * gain - 1) ** 3)
    first, second = two_steps(w, damping)
    return {
        "cost": cost(w),
        "trial_dampings": dampings,
        "trial_costs": costs,
        "step": step,
        "gain": gain,
    }, {
        "weights": same(w + step, first),
        "next_damping": following,
        "second_weights": same(two_steps(w + step, following)[0], second),
    }
