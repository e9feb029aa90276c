// "The prior" of the conductivities, and of the contact impedances.
"use strict";
const { addDiagonal, apply, clip, diagonal, dot, invert, sum } = require("./algebra");
const { within } = require("./probe");
const { abs, exp, log, max, min, PI, sqrt } = Math;

const box = (x, range) => Number(within(x, range)) / (range.hi - range.lo);

function edge(x, { lo, hi }) {
  const e = max(log(lo / x), log(x / hi));
  return (e > 0 ? 0.01 * (exp(-e / 0.05) + 0.001) : 1) / (hi - lo);
}

function kept({ ranges }, { sigma0, sigma1, T }, flat) {
  const first = edge(sigma0, ranges.sigma0);
  if (flat) {
    return (sigma0 ** 2 * (first + edge(sigma0, ranges.sigma1) + box(sigma0, ranges.sigma))) / 3;
  }
  const second = ranges.ratio
    ? edge(sigma1 / sigma0, ranges.ratio) / sigma0
    : edge(sigma1, ranges.sigma1);
  return first * second * (sigma0 * sigma1) ** 1.5 * (within(T, ranges.T) ? 1 : 0.01);
}

function broken({ ranges, smid }, { s, kappa }, flat) {
  const { lo, hi } = ranges.kappa;
  const w = sqrt(0.5 ** 2 + (log(ranges.sigma.hi / ranges.sigma.lo) / 4) ** 2);
  const drift = exp(-(log(s / smid) ** 2) / (2 * w * w)) / (sqrt(2 * PI) * w * s);
  const total = (lo < 0 ? 1 - exp(lo - 0.5) : 0) + (hi > 0 ? 1 - exp(-hi - 0.5) : 0);
  return drift * (flat ? 0.3 : 0.3 * box(kappa, ranges.kappa) + (0.7 * exp(-abs(kappa))) / total);
}

const density = (probe, profile, flat, beta) =>
  (1 - beta) * kept(probe, profile, flat) + beta * broken(probe, profile, flat);

/** Λ, the blur, and the function that gives the factor at the means z0. */
function contactPrior({ contacts: { areas }, ranges, zmean }, covariance, variances) {
  const { lo, hi } = ranges.z;
  const { inverse: Lambda, logDet } = invert(addDiagonal(covariance, variances));
  const alone = diagonal(Lambda).map((x) => 1 / x);
  const blur = alone.map((x, l) => 2 * areas[l] * sqrt(max(x - variances[l], 1e-12 * x)));

  function factorAt(z0) {
    const e = z0.map((x, l) => (x - zmean) / areas[l]);
    const pulls = apply(Lambda, e);
    const z = pulls.map((pull, l) => zmean + pull * alone[l] * areas[l]);
    const terms = blur.map((b, l) => {
      const inside = log(clip(z[l] + b, lo, hi) / clip(z[l] - b, lo, hi)) / log(hi / lo);
      const p = (inside + 0.002 * min((2 * b) / (hi - lo), 1)) / (2 * b);
      return log(p) + (pulls[l] ** 2 * alone[l] + log(alone[l])) / 2;
    });
    return { z, pulls, factor: (logDet - dot(pulls, e)) / 2 + sum(terms) };
  }

  return { Lambda, blur, factorAt };
}

module.exports = { box, density, contactPrior };
