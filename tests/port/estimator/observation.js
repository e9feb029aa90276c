// "The observation" of a frame's used channels, and its lax fit.
"use strict";
const {
  addIdentity, chol, columnSquares, combine, dot, forward, inner, list, minus, over, pick, scaled,
  times, transpose, unit, zeros,
} = require("./algebra");
const { average, median } = require("./statistics");
const { abs, max, sqrt } = Math;

/** `used` lists the indices of channels. Each row of y, U and X is in units of sd. */
function observe(probe, { frame, worth }, used, wiring) {
  const { current, noise, noise_floor, gain_error, mesh_error } = probe;
  const L = probe.electrodes.length;
  const [v, wires, rest] = [frame, wiring, probe.error_rest].map((all) => pick(all, used));
  const volts = (Z) =>
    wires.map(([A, B, M, N]) => current * (Z[M][A] - Z[M][B] - Z[N][A] + Z[N][B]));

  const size = median(v.map(abs)) || Math.max(...v.map(abs));
  const sd = v.map((x, c) => {
    const random = ((noise * x) ** 2 + noise_floor ** 2) / worth;
    return sqrt(random + (mesh_error * x) ** 2 + (rest[c] * size) ** 2);
  });
  const own = list(L, (l) => volts(list(L, (i) => (i === l ? unit(L, l) : zeros(L)))));
  const units = own.map(
    (row) => (10 * average(v.filter((_, c) => row[c] !== 0).map(abs))) / current || 1e12,
  );
  const gainRow = (l) => v.map((x, c) => (wires[c][2] === l ? gain_error * x : 0));
  const nuisances = [
    ...own.map((row, l) => scaled(row, units[l])),
    ...probe.error_modes.map((mode) => scaled(volts(mode), size)),
    ...(gain_error ? list(L, gainRow) : []),
  ];
  const U = probe.basis.map((matrix) => over(volts(matrix), sd));
  return { sd, units, y: over(v, sd), U, X: nuisances.map((row) => over(row, sd)) };
}

/** How much of each basis matrix the table's profiles use. */
function strengths({ cells, departures }) {
  const power = columnSquares(cells.pieces.map((pieces) => pieces[0]));
  const M = departures?.depths.length;
  const changes = departures && columnSquares(departures.kernels.flatMap((k) => k.slice(0, M)));
  return power.map((x, r) =>
    sqrt(x / cells.pieces.length + (changes ? changes[r] / departures.kernels.length : 0)),
  );
}

function laxFit({ strength }, { y, U, X }) {
  const typical = median(U[0].map((u) => abs(strength[0] * u) + 1e-300));
  const size = (3 * median(y.map(abs))) / typical;
  const Z = [...U.map((row, r) => scaled(row, strength[r] * size)), ...X];
  const G = chol(addIdentity(inner(Z, Z)));
  const B = transpose(transpose(Z).map((column) => forward(G, column)));
  const left = minus(y, combine(inner([y], B)[0], B));
  const leeway = columnSquares(B).map((x) => 1 / sqrt(max(1 - x, 1e-9)));
  return { chiSquare: dot(y, left), errors: times(left.map(abs), leeway) };
}

module.exports = { observe, strengths, laxFit };
