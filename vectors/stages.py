"""How each conformance vector follows from its inputs. `make vectors` rewrites the files.

A stage is a function whose arguments are the `inputs` of vectors/NN-name.json. It returns the
intermediate values and the outputs. Where the program takes a short cut, the stage spells out the
plain float64 definition, and `same` holds the program to it.
"""

import json
from inspect import getdoc
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from bedlevel.fem import cem, converged, elements, mesh, reduced, sensitivity
from bedlevel.fem import patterns as wiring
from bedlevel.fem import profile as sigmoid
from bedlevel.learn import anfis, bias, lags, marquardt, mlp, posterior, prior, sampling, scaling
from bedlevel.learn import hampel as despiking
from bedlevel.learn.belief import Belief
from bedlevel.learn.cells import Cells
from bedlevel.select import chance, correlation, information, lasso, mallows, ranking, search
from bedlevel.select.scores import Scores

FOLDER = Path(__file__).parent
DIGITS = 12
STAGES = {}  # name: (function, tolerance)


def stage(relative=1e-9, absolute=1e-12):
    def register(function):
        STAGES[function.__name__] = function, {"relative": relative, "absolute": absolute}
        return function

    return register


def same(plain, program):
    np.testing.assert_allclose(program, plain, rtol=1e-9, atol=1e-11)
    return plain


def with_ones(x):
    return np.column_stack([x, np.ones(len(x))])


# The forward model


@stage()
def element(tetrahedron, triangle):
    """Corners (4, 3) and (3, 3) in m. stiffness[i][j] = volume × gradients[i] · gradients[j], for
    σ = 1. `contact` is for z = 1, on the triangle's three nodes and then the electrode."""
    volume = abs(np.linalg.det(with_ones(tetrahedron))) / 6
    gradients = np.linalg.inv(with_ones(tetrahedron))[:3].T
    stiffness = elements.element_stiffness(tetrahedron[None])[0]
    return {"volume": volume, "gradients": gradients, "area": mesh.areas(triangle[None])[0]}, {
        "stiffness": same(volume * gradients @ gradients.T, stiffness),
        "contact": elements.contact_matrix(triangle[None])[0],
    }


@stage()
def profile(parameters, steepness, depths, corner_depths):
    """`parameters` are (σ0, σ1, D, T). σ at the depths, and its mean in the slabs between them.
    `shares` are those of the slabs in a tetrahedron whose corners lie at `corner_depths`."""
    inner = depths[1:-1]
    above = sigmoid.share_above(np.tile(corner_depths, (len(inner), 1)), inner)
    shares, means = np.diff([0, *above, 1]), sigmoid.slab_means(parameters, steepness, depths)
    return {"slab_means": means, "shares": shares}, {
        "conductivity": sigmoid.conductivity(parameters, steepness, depths),
        "element_mean": shares @ means,
    }


def dense_system(body, conductivity, impedance):
    size = len(body.nodes) + body.electrodes
    matrix = np.zeros((size, size))
    for nodes, sigma in zip(body.elements, conductivity, strict=True):
        stiffness = elements.element_stiffness(body.nodes[nodes][None])[0]
        matrix[np.ix_(nodes, nodes)] += sigma * stiffness
    for nodes, electrode in zip(body.faces, body.owner, strict=True):
        contact = elements.contact_matrix(body.nodes[nodes][None])[0]
        unknowns = [*nodes, len(body.nodes) + electrode]
        matrix[np.ix_(unknowns, unknowns)] += contact / impedance[electrode]
    return matrix


@stage()
def system(nodes, tetrahedra, faces, owner, conductivity, impedance, currents):
    """The complete electrode model on a box. The unknowns are the nodes, then the electrodes;
    `owner` is each face's electrode. Eliminating the nodes leaves the `admittance`, whose
    pseudo-inverse is the `resistance`. by_impedance[l] is its derivative by z[l]."""
    body, n = mesh.Mesh(nodes, tetrahedra, faces, owner), len(nodes)
    a = dense_system(body, conductivity, impedance)
    inside = -np.linalg.solve(a[:n, :n], a[:n, n:])
    admittance = a[n:, n:] + a[n:, :n] @ inside
    resistance = np.linalg.pinv(admittance, 1e-10)
    fields = np.vstack([inside @ resistance, resistance])
    contacts = (
        dense_system(body, 0 * conductivity, np.where(own, 1, np.inf))
        for own in np.eye(len(impedance), dtype=bool)
    )
    slopes = [fields.T @ c @ fields / z**2 for c, z in zip(contacts, impedance, strict=True)]
    network = cem.assemble(body)
    solution = cem.solve(network, conductivity, impedance)
    return {"matrix": a, "admittance": admittance}, {
        "resistance": same(resistance, solution.resistance),
        "potentials": same(fields @ currents, solution.fields @ currents),
        "by_impedance": same(slopes, sensitivity.by_impedance(network, solution, impedance)),
    }


@stage()
def patterns(resistance, injections, pairs, current):
    """Channels are rows (A, B, M, N): against the ground B, and between `pairs` with and without
    the driven electrodes. `own_patterns` and `voltages` are for the first of these."""
    electrodes = range(len(resistance))
    ground = wiring.channels(injections.tolist(), electrodes)
    driven, undriven = (
        wiring.channels(injections.tolist(), electrodes, pairs.tolist(), keep)
        for keep in (True, False)
    )
    return {"against_ground": ground, "between_pairs": driven, "undriven": undriven}, {
        "voltages": current * wiring.transfer(resistance, ground),
        "pair_voltages": current * wiring.transfer(resistance, driven),
        "own_patterns": wiring.own_patterns(ground, len(resistance)),
    }


@stage()
def reduced_basis(nodes, tetrahedra, faces, owner, steepness, case, basis):
    """R = B inv(V'AV) B' for a case (σ0, σ1, D, T, z...). V is the `basis`, and B its rows for
    the electrodes. Depth is measured down from the highest node."""
    body = mesh.Mesh(nodes, tetrahedra, faces, owner)
    grid, ports = reduced.discretise(body, steepness), basis[len(nodes) :]
    means = grid.conductivity(case)
    projected = basis.T @ dense_system(body, means, case[4:]) @ basis
    model = reduced.reduce(grid, basis, np.eye(len(grid.slabs.edges) - 1))
    resistance = ports @ np.linalg.solve(projected, ports.T)
    return {"slab_edges": grid.slabs.edges, "element_means": means, "projected": projected}, {
        "resistance": same(resistance, model.resistances(case[None])[0])
    }


@stage()
def extrapolation(levels, orders, values):
    """The limit of values on meshes of cell size 1 / level, and its signed error estimate. The
    rows of `weights` give those two."""
    weights = converged.extrapolation(levels.tolist(), tuple(orders))
    return {"weights": weights}, dict(zip(["limit", "error"], weights @ values, strict=True))


# The networks


@stage()
def pca(x, components):
    """Standard scores, and the leading principal components of x itself, at unit variance.
    Variances divide by N. The last column is constant."""
    scaler, projection = scaling.fit_scaler(x), scaling.fit_pca(x, components)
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
    curvature, gradient = map(same, plain, mlp.normal_equations(network, x, y, np.float64))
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
        return list(islice(marquardt.levenberg_marquardt(cost, equations, w, damping, False), 2))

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


# The default estimator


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
    return {"points": points, "profiles": profiles}, {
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
    found = Belief(weights, profiles, uniform, z, z_blur, 0.0)
    (mean, spread), (impedances, dirty) = found.moments(), found.contact_impedances(ranges[4])
    return {"layered_weights": found.layered}, {
        "mean": mean,
        "depth_spread": spread,
        "depth_quantiles": found.depth_quantiles([0.05, 0.95]),
        "beyond": found.beyond(ranges, margin),
        "impedances": impedances,
        "dirty": dirty,
    }


# Selection


@stage(relative=0, absolute=0)
def searches(groups, errors):
    """errors[m] is E of the subset whose group j is in it if bit j of m is set. A trace lists
    the winner of each round of prunings or additions, whether or not the search then takes it.
    Each result is the best subset of each size, from all groups down to two."""

    def run(method, **options):
        trace = []

        class Traced(Scores):
            def best(self, subsets):
                winner = super().best(subsets := list(subsets))
                trace.extend([winner] * (len(subsets) > 1))
                return winner

        best = method(groups, Traced(lambda subset: errors[sum(2**j for j in subset)]), **options)
        return trace, [best[size] for size in range(groups, 1, -1)]

    runs = {
        "sbs": run(search.sbs),
        "sbfs": run(search.sbfs),
        "sbfs_without_somol": run(search.sbfs, somol=False),
    }
    results = {name: best for name, (_, best) in runs.items()}
    results["exhaustive"] = run(search.exhaustive, sizes=range(2, groups + 1))[1]
    return {f"{name}_trace": trace for name, (trace, _) in runs.items()}, results


@stage()
def mutual_information(x, y):
    """In bits, of each column of x with y. `paper_` values are for equal widths; the others for
    equal frequencies, with Miller and Madow's correction."""
    steps, results = {"bins": information.bin_count(len(y))}, {}
    for prefix, paper in ("paper_", True), ("", False):
        columns, target = information.histogram(x, paper), information.histogram(y, paper)
        steps |= {
            f"{prefix}x_bins": columns.codes,
            f"{prefix}y_bins": target.codes[:, 0],
            f"{prefix}x_entropy": columns.entropy,
            f"{prefix}y_entropy": target.entropy[0],
        }
        results |= {
            f"{prefix}information": information.mutual_information(columns, target),
            f"{prefix}redundancy": information.redundancy(columns, target),
            f"{prefix}normalised_redundancy": information.normalised_redundancy(columns, target),
        }
    return steps, results


@stage()
def rankings(x, y):
    """The order in which each selector offers the columns, on the paper's histogram. One column
    repeats another, and one is constant. A LASSO knot is λ, then the coefficients."""
    columns, target = information.histogram(x, True), information.histogram(y, True)
    each = [columns.column(k) for k in range(x.shape[1])]
    knots = lasso.lasso_path(correlation.unit_columns(x), correlation.unit_columns(y))
    return {
        "correlation": correlation.correlation(x, y),
        "information": information.mutual_information(columns, target),
        "relevance": information.normalised_redundancy(columns, target),
        "pair_information": [information.mutual_information(columns, one) for one in each],
        "pair_redundancy": [information.normalised_redundancy(columns, one) for one in each],
        "lasso_knots": [[penalty, *b] for penalty, b in knots],
    }, {name: list(ranking.order(name, x, y, paper=True)) for name in ranking.SELECTORS}


@stage()
def cp(x, y, order, errors, variance, rows):
    """Mallows' Cp. `linear_cp` is the textbook one, of the first 1, 2, ... columns in `order`, on
    Hald's cement data. The climbs take the `errors` as the mean square errors of those subsets on
    so many validation `rows`, with s² = `variance`."""
    subsets = [order[:size].tolist() for size in range(1, len(order) + 1)]
    (falling, tried), (nearest, steps) = (
        mallows.climb(subsets[-1], lambda subset: errors[len(subset) - 1], variance, rows, rule)
        for rule in (False, True)
    )
    return {"climb_cp": [step.cp for step in steps], "tried_while_falling": len(tried)}, {
        "linear_cp": [mallows.linear_cp(x, y, subset) for subset in subsets],
        "falling": falling.subset,
        "nearest": nearest.subset,
    }


@stage(relative=1e-7)
def chance_test(columns, target, tags, delays):
    """The probability that the best of so many unrelated tags and delays does as well. Levels are
    compared without their straight trends, and innovations without their means."""
    table, line = np.column_stack([columns, target]), with_ones(np.arange(len(target)))
    levels, centred = table - line @ np.linalg.lstsq(line, table)[0], table - table.mean(axis=0)
    x, y = levels[:, :-1], levels[:, -1]
    shifted = [correlation.correlation(x, np.roll(y, shift)) for shift in range(len(y))]
    rows = same(min(1 / np.mean(np.square(shifted)), len(y)), chance.effective_rows(x, y))
    return {
        "effective_rows": rows,
        "level_statistic": chance.level_statistic(x, y, rows),
        "innovation_statistic": chance.innovation_statistic(centred[:, :-1], centred[:, -1]),
    }, {"chance": chance.chance(columns, target, tags, delays)}


# The soft sensor


@stage()
def hampel(x, restarts, window, threshold, floor):
    """The Hampel filter with a window that ends at its row, and with a centred one. Neither
    reaches across a restart."""
    steps, results, run = {}, {}, np.cumsum(restarts)
    spans = {"causal": (window - 1, 0), "centred": (window // 2, window // 2)}
    for name, (back, forth) in spans.items():
        rows = np.arange(len(x))
        windows = [x[(t - back <= rows) & (rows <= t + forth) & (run == run[t])] for t in rows]
        median = np.array([np.median(values) for values in windows])
        mad = np.array([np.median(np.abs(values - np.median(values))) for values in windows])
        far = np.abs(x - median) > threshold * np.maximum(1.4826 * mad, floor)
        program = despiking.hampel(x, window, threshold, floor, not forth, lags.ages(restarts))
        steps |= {f"{name}_median": median, f"{name}_mad": mad, f"{name}_replaced": far}
        results[name] = same(np.where(far, median, x), program[0])
    return steps, results


@stage()
def smoothing(x, restarts, lag, delay):
    """A term: x is held through its gaps (0 before the first value), smoothed, then delayed."""
    age, filled = lags.ages(restarts), lags.held(x, 0.0)
    a, smooth = lag / (1 + lag), filled.copy()
    for t in np.flatnonzero(age):
        smooth[t] = a * smooth[t - 1] + (1 - a) * filled[t]
    same(smooth, lags.smoothed(filled, lag, age))
    return {"age": age, "held": filled, "smoothed": smooth}, {
        "term": smooth[lags.delayed(age, delay, np.arange(len(x)))]
    }


@stage()
def anfis_forward(centres, widths, consequents, x):
    """The five layers. In the last row every strength underflows, unless the greatest of their
    logarithms is taken off first."""
    model = anfis.Anfis(centres, widths, consequents)
    logarithms = -(((x[:, None] - centres) / widths) ** 2).sum(axis=2) / 2
    strengths = np.exp(logarithms - logarithms.max(axis=1, keepdims=True))
    shares = strengths / strengths.sum(axis=1, keepdims=True)
    outputs = with_ones(x) @ consequents.T
    return {"log_strengths": logarithms, "shares": shares, "rule_outputs": outputs}, {
        "prediction": same(np.vecdot(shares, outputs), model.predict(x))
    }


@stage(relative=1e-7, absolute=1e-10)
def anfis_training(x, y, rules, ridge):
    """A grid of rules, their least-squares `consequents`, the gradient of E = |prediction - y|² +
    ridge |consequents|², and the model after one epoch. Equal `ties` share a membership."""
    start, ties = anfis.initial_rules(x, rules)
    design = (start.shares(x)[:, :, None] * with_ones(x)[:, None]).reshape(len(x), -1)
    c = np.linalg.solve(design.T @ design + ridge * np.eye(design.shape[1]), design.T @ y)
    fitted, after = islice(anfis.hybrid_training(start, ties, x, y, ridge), 2)
    v, f, prediction = fitted.shares(x), fitted.rule_outputs(x), design @ c
    by_strength = 2 * (prediction - y)[:, None] * v * (f - prediction[:, None])
    u = (x[:, None] - start.centres) / start.widths
    plain = np.einsum("nr,knri->kri", by_strength, [u / start.widths, u**2])
    by_centres, by_log_widths = same(plain, anfis.gradient(fitted, x, y))
    return {
        "centres": start.centres,
        "widths": start.widths,
        "ties": ties,
        "consequents": same(c.reshape(len(ties), -1), fitted.consequents),
        "error": np.sum((prediction - y) ** 2) + ridge * c @ c,
        "by_centres": by_centres,
        "by_log_widths": by_log_widths,
    }, vars(after)


@stage()
def bias_update(errors, restarts, lab_delay, gain, share, persistence, limit, near, far, spacing):
    """`errors` are lab - estimate, in the row of each sample. They hold a typo, a real jump, and
    one that a restart loses. `stale` is null before a run's first result."""
    arrived = bias.arrivals(errors, restarts, lab_delay)
    stale = bias.staleness(~np.isnan(arrived), restarts)
    stream = bias.BiasStream(bias.Bias(gain, share, persistence, limit))
    lasting, passing = stream.feed(arrived, restarts)
    return {"arrived": arrived, "stale": stale, "lasting": lasting, "passing": passing}, {
        "correction": lasting + passing * persistence ** (stale + lab_delay),
        "half_width": bias.Band(near, far, spacing, persistence).half_width(stale),
    }


# The files


def files():
    return sorted(FOLDER.glob("*.json"))


def computed(document):
    """What a file should hold, from its `stage` and `inputs`."""
    function, tolerance = STAGES[document["stage"]]
    steps, results = function(**{name: _array(v) for name, v in document["inputs"].items()})
    return {
        "stage": document["stage"],
        "about": " ".join(getdoc(function).split()),
        "tolerance": tolerance,
        "inputs": document["inputs"],
        "intermediate": {name: _stored(value) for name, value in steps.items()},
        "outputs": {name: _stored(value) for name, value in results.items()},
    }


def _array(value):
    if not isinstance(value, list):
        return value
    array = np.array(value)
    return array.astype(float) if array.dtype == object else array  # null becomes NaN


def _stored(value):
    """As JSON holds it. Rounding keeps a machine's own round-off out of the files."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_stored(item) for item in value]
    if isinstance(value, float):
        return round(float(f"{value:.{DIGITS}g}"), 13) + 0.0 if np.isfinite(value) else None
    return value


def _text(value, indent=""):
    """JSON with a line for each entry, and for each row of a wide matrix."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if isinstance(value, dict):
        parts, ends = [f'"{name}": {_text(item, inner)}' for name, item in value.items()], "{}"
    elif len(line) > 80 and line.startswith("[["):
        parts, ends = [_text(item, inner) for item in value], "[]"
    else:
        return line
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{ends[1]}"


if __name__ == "__main__":
    for path in files():
        path.write_text(_text(computed(json.loads(path.read_bytes()))) + "\n", encoding="utf-8")
