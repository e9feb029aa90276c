// "Profiles" and "The plain components".
"use strict";
const { add, clip, list, minus, scaled, sum, unit, zeros } = require("./algebra");
const { middle } = require("./probe");
const { average, interp } = require("./statistics");
const { abs, exp, log, log1p, max, min, sqrt } = Math;

/** The profile of a scale s and a point. H, Tu and r count only with a declared upper interface. */
function profileOf(s, [kappa, D, lnT, H, lnTu, lnR]) {
  const [sigma0, sigma1] = [exp(-kappa / 2) / s, exp(kappa / 2) / s];
  return { s, kappa, sigma0, sigma1, D, T: exp(lnT), H, Tu: exp(lnTu), r: exp(lnR) };
}

function middleProfile({ ranges: { sigma0, sigma1, D, T, upper } }) {
  const [top, bottom] = [middle(sigma0), middle(sigma1)];
  const point = [log(bottom / top), middle(D), log(middle(T))];
  if (upper) point.push(middle(upper.H), log(middle(upper.Tu)), log(middle(upper.r)));
  return profileOf(1 / sqrt(top * bottom), point);
}

/** The profile of a component at c. `largest` is the greatest |c[0]| in its round of draws. */
function profileAt({ cells: { centres, widths } }, { cell }, c, largest = abs(c[0])) {
  const s = max(c[0], 1e-6 * largest + 1e-30);
  const point = centres[cell].map((x, j) => x + 0.4 * widths[cell][j] * clip(c[1 + j] / s, -8, 8));
  return profileOf(s, point);
}

const soft = (x) => max(x, 0) + log1p(exp(-abs(x)));
const S = (x, y) => (soft(y) - soft(x)) / (y - x);

function meanSigma({ steepness, ranges }, { sigma0, sigma1, D, T, H, Tu, r }, [a, b]) {
  const [x, y] = [(steepness * (a - D)) / T, (steepness * (b - D)) / T];
  const sigma = sigma0 * S(-x, -y) + sigma1 * S(x, y);
  if (!ranges.upper) return sigma;
  const above = S((steepness * (D - H - a)) / Tu, (steepness * (D - H - b)) / Tu);
  return max(sigma + (r - 1) * sigma0 * above, min(sigma0, r * sigma0, sigma1) / 2);
}

/** σ[l], in S/m. */
const atElectrodes = (probe, profile) =>
  probe.contacts.spans.map((span) => meanSigma(probe, profile, span));

/** Δ, in m. */
const spacing = ({ departures: { depths } }) => depths[1] - depths[0];

/** ρ[m], in ohm m. */
function resistivities(probe, profile) {
  const half = spacing(probe) / 2;
  return probe.departures.depths.map((d) => 1 / meanSigma(probe, profile, [d - half, d + half]));
}

/** The matrix (M, L) that interpolates from the depths of the departures to the electrodes. */
function hatMatrix({ departures: { depths }, contacts: { spans } }) {
  const hat = (m, span) => interp(average(span), depths, unit(depths.length, m));
  return depths.map((_, m) => spans.map((span) => hat(m, span)));
}

function cellMass({ cells: { centres, widths }, ranges: { D, T, upper } }, k) {
  if (k === centres.length - 1) return log(0.1);
  const axes = [[D, Number], [T, exp]];
  if (upper) axes.push([upper.H, Number], [upper.Tu, exp], [upper.r, exp]);
  const shares = axes.map(([{ lo, hi }, value], i) => {
    const [a, b] = [-0.5, 0.5].map((side) => value(centres[k][1 + i] + side * widths[k][1 + i]));
    return (clip(b, lo, hi) - clip(a, lo, hi) + 0.01 * (b - a)) / (hi - lo);
  });
  return log(widths[k][0]) + sum(shares.map(log));
}

function cellSpreading(probe, k) {
  const { cells: { centres, widths }, contacts: { lengths, curves, areas }, smid, zmean } = probe;
  const f = (point) =>
    atElectrodes(probe, profileOf(smid, point)).map(
      (sigma, l) => (interp(sigma * zmean, lengths, curves[l]) / sigma - zmean / areas[l]) / smid,
    );
  const centre = centres[k];
  const moved = (by) => centre.map((x, j) => f(centre.with(j, x + by * widths[k][j])));
  const [f0, up, down] = [f(centre), moved(0.4), moved(-0.4)];
  const bent = f0.map((x, l) => x + sum(add(up, down).map((both) => both[l] / 2 - x)) / 2);
  return [bent, ...up.map((row, j) => scaled(minus(row, down[j]), 0.5))];
}

function plainComponents(probe) {
  return probe.cells.pieces.map((pieces, cell) => ({
    cell,
    flat: cell === probe.cells.pieces.length - 1,
    pieces,
    deltas: list(pieces.length, () => zeros(probe.electrodes.length)),
    step: null,
    mass: cellMass(probe, cell),
    spreading: cellSpreading(probe, cell),
  }));
}

module.exports = {
  profileOf, middleProfile, profileAt, atElectrodes, spacing, resistivities, hatMatrix,
  plainComponents,
};
