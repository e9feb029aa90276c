// "A departed hypothesis", and the components of the mild one.
"use strict";
const {
  addIdentity, argmin, clip, columnSquares, dot, indices, inner, invert, list, over, plus, product,
  scaled, subtract, times, transpose, unit, zeros,
} = require("./algebra");
const { hypothesis } = require("./hypothesis");
const { profileOf, resistivities, spacing } = require("./profiles");
const { average, even, softmax } = require("./statistics");
const { ceil, exp, log, max, min, sign, sqrt } = Math;

function variance(x) {
  const mean = average(x);
  return average(x.map((value) => (value - mean) ** 2));
}

/** 1. The kernels (M + W, R) of the nearest anchor, scaled to this profile. */
function kernelsAt({ departures: { anchors, kernels } }, rho, s) {
  const a = argmin(anchors.map((anchor) => variance(over(rho, anchor).map(log))));
  return kernels[a].map((row, m) => scaled(row, m < rho.length ? rho[m] / anchors[a][m] : s));
}

/** 2. The rows of M + W numbers. Those of the walk are given apart. */
function departureRows(probe, rho, { D, T }) {
  const { depths, kernels } = probe.departures;
  const [M, width] = [depths.length, kernels[0].length];
  const row = (entry) => list(width, (m) => (m < M ? entry(m) : 0));

  const bumps = list(ceil(M / 2), (i) => row((m) => exp(-(((2 * i - m) / (0.08 * (M - 1))) ** 2))));
  const power = columnSquares(bumps);
  const u = depths.map((d) => clip((d - D) / T, -0.5, 0.5));
  const slope = list(M, (m) => {
    const [above, below] = [max(m - 1, 0), min(m + 1, M - 1)];
    return (log(rho[below]) - log(rho[above])) / ((below - above) * spacing(probe));
  });
  const smooth = [
    ...bumps.map((bump) => row((m) => (0.03 * bump[m]) / sqrt(power[m]))),
    row((m) => (0.4 * max(depths[m] - D, 0)) / (depths[M - 1] - depths[0])),
    row((m) => 1.5 * u[m] ** 2 * T * slope[m]),
    row((m) => 3 * u[m] ** 3 * T * slope[m]),
    ...list(width - M, (w) => scaled(unit(width, M + w), 0.6)),
  ];
  const walk = list(M - 1, (i) => row((m) => (0.4 * (Number(m <= i) - (i + 1) / M)) / sqrt(M - 1)));
  return { smooth, walk };
}

/** 3. The factor on each channel's sd. `own` is the first L rows of X. */
function loudness(F, own) {
  const O = own.map((row) => row.map((x) => x / (sqrt(dot(row, row)) + 1e-300)));
  const { inverse } = invert(addIdentity(inner(O, O), 1e-13));
  const missed = subtract(F, product(product(inner(F, O), inverse), O));
  return columnSquares(missed).map((x) => sqrt(1 + 0.03 ** 2 * x));
}

/** 4. The hypothesis also has `at`, here transposed to (M, Q). */
function departed(probe, { sd, units, y, U, X }, components, profile, severe) {
  const rho = resistivities(probe, profile);
  const { smooth, walk } = departureRows(probe, rho, profile);
  const F = product(product([...smooth, ...walk], kernelsAt(probe, rho, profile.s)), U);
  const louder = loudness(F, X.slice(0, units.length));
  const rows = severe ? [...smooth, ...walk] : smooth;
  const quieter = (row) => over(row, louder);
  const observation = {
    units,
    sd: times(sd, louder),
    y: quieter(y),
    U: U.map(quieter),
    X: [...X, ...F.slice(0, rows.length)].map(quieter),
  };
  const at = transpose(rows).slice(0, rho.length).map((row) => [...zeros(X.length), ...row]);
  return { ...hypothesis(probe, observation, components), at, severe };
}

/** A copy of a component with three more rows, which are zeros. */
function padded(component, share) {
  const pad = (rows) => [...rows, ...list(3, () => zeros(rows[0].length))];
  const { cell, flat, pieces, spreading, deltas, mass } = component;
  return {
    cell,
    flat,
    step: null,
    mass: mass + log(share),
    pieces: pad(pieces),
    spreading: pad(spreading),
    deltas: pad(deltas),
  };
}

/** The three shapes (3, M) of a step at depth number i. */
function stepShapes(i, M) {
  return transpose(
    list(M, (m) => {
      const x = 1.5 * (i - m);
      const e = 1 / (1 + exp(-x));
      return [e, 1.5 * e * (1 - e), 0.7 * x * e * (1 - e)];
    }),
  );
}

/** A component's copy without a step, and then one for each place. */
function withSteps(probe, component, rho, kernels) {
  const { depths } = probe.departures;
  const centre = probe.cells.centres[component.cell];
  const [kappa, D] = centre;
  const isPlace = (i) => i >= 2 && i % 2 === 0 && depths[i] < D;
  const places = kappa === 0 || probe.ranges.upper ? [] : indices(depths.length).filter(isPlace);
  const ratios = over(resistivities(probe, profileOf(1, centre)), rho);
  const extended = ([first, ...others], changes) => [
    plus(first, scaled(changes[0], 0.25 * sign(kappa))),
    ...others,
    ...changes.map((row) => scaled(row, 0.2)),
  ];
  const stepped = places.map((i) => {
    const shapes = stepShapes(i, depths.length);
    const effects = product(shapes.map((shape) => times(shape, ratios)), kernels);
    return {
      ...padded(component, 0.35 / places.length),
      step: depths[i],
      pieces: extended(component.pieces, effects),
      deltas: extended(component.deltas, product(shapes, probe.hat)),
    };
  });
  return [padded(component, 0.55), ...stepped];
}

function mildComponents(probe, { components, best }) {
  const rho = resistivities(probe, best);
  const kernels = kernelsAt(probe, rho, best.s);
  const p = softmax(components.map(({ guide, mass }) => 0.25 * guide.score + mass));
  return [...new Set(even(p, 200))].flatMap((k) => {
    const mass = components[k].mass - log(min(200 * p[k], 1));
    return withSteps(probe, { ...components[k], mass }, rho, kernels);
  });
}

module.exports = { departed, mildComponents };
