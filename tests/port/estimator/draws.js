// "Draws": the log density of a point under a hypothesis, and what its draw keeps.
"use strict";
const {
  apply, combine, dot, greatest, inner, minus, over, sum, times, zeros,
} = require("./algebra");
const { box, contactPrior, density } = require("./prior");
const { atElectrodes, profileAt, resistivities, spacing } = require("./profiles");
const { sample } = require("./sampler");
const { interp, normalCdf } = require("./statistics");
const { abs, log, max, sign, sqrt } = Math;

/** The function that gives a draw's δ (M,) under a departed hypothesis. */
function deltaOf({ at, gain, C, units }, Lambda) {
  const J = inner(gain, at);
  const Cat = inner(at, C);
  const shared = Cat.map((row) => times(units, row)); // This is the page's sharedᵀ, (M, L).
  const spread = shared.map((row, m) =>
    sqrt(max(dot(at[m], Cat[m]) - dot(row, apply(Lambda, row)), 0)),
  );
  return ({ component, c, spare }, pulls) => {
    const mean = minus(J.at(-1), combine(combine(c, component.pieces), J));
    return mean.map((x, m) => x - dot(pulls, shared[m]) + spare * spread[m]);
  };
}

function half(values, top, bottom, Delta) {
  const h = values.map((x) => (x - (top + bottom) / 2) * sign(top - bottom));
  const share = (a, b) => (max(a, 0) + max(b, 0)) / (abs(a) + abs(b) + 1e-300);
  return Delta * sum(h.slice(1).map((next, m) => share(h[m], next)));
}

/** How far the departure δ moves the interface down, in m. */
function displacement(probe, profile, delta) {
  const { sigma0, sigma1 } = profile;
  const sigma = resistivities(probe, profile).map((rho) => 1 / rho);
  const f = delta.map((x) => max(1 + x, 0.2));
  const seen = f.filter((_, m) => probe.hat[m].some((x) => x !== 0));
  const moved = half(over(sigma, f), sigma0 / seen[0], sigma1 / seen.at(-1), spacing(probe));
  return moved - half(sigma, sigma0, sigma1, spacing(probe));
}

function depthOf(probe, { at, severe }, { component, spare }, profile, delta) {
  const { lo, hi } = probe.ranges.D;
  if (component.flat) return lo + (hi - lo) * normalCdf(spare);
  const moved = severe ? displacement(probe, profile, delta) : 0;
  return profile.D + moved + (at ? 0.04 * profile.T * spare : 0);
}

/** The weighted draws of a hypothesis, and its evidence. */
function drawFrom(probe, hypothesis, beta, rival) {
  const { components, offset, volume, misfit, covariance, variances, at } = hypothesis;
  const { lengths, curves } = probe.contacts;
  const { Lambda, blur, factorAt } = contactPrior(probe, covariance, variances);
  const deltaAt = at && deltaOf(hypothesis, Lambda);

  function draw(point, largest) {
    const { component, c, spare } = point;
    const { quadratic: { A, b, constant }, slopes, deltas, flat, step } = component;
    const profile = profileAt(probe, component, c, largest);
    const sigma = atElectrodes(probe, profile);
    const own = minus(offset, combine(c, slopes));
    const z0 = sigma.map((x, l) => interp(x * own[l], curves[l], lengths) / x);
    const { z, pulls, factor } = factorAt(z0);
    const chiSquare = dot(c, apply(A, c)) - 2 * dot(b, c) + constant;
    const [c0, others] = [max(c[0], 1e-30), c.slice(1)];
    const place = -dot(others, others) / (2 * c0 ** 2) - others.length * log(c0);
    const prior = log(density(probe, profile, flat, beta) + 1e-300);

    const delta = at && deltaAt(point, pulls);
    const smooth = at ? combine(delta, probe.hat) : zeros(z.length);
    const stepped = combine(c, deltas);
    return {
      profile, z, blur,
      logDensity: volume - chiSquare / 2 + place + prior + factor,
      strain: chiSquare - misfit,
      step: step === null ? null : step + 0.6 * spacing(probe) * spare,
      local: sigma.map((x, l) => x / max(1 + smooth[l] + stepped[l] / c0, 0.2)),
      depth: depthOf(probe, hypothesis, point, profile, delta),
    };
  }

  function evaluate(points) {
    const largest = greatest(points.map(({ c }) => abs(c[0])));
    return points.map((point) => draw(point, largest));
  }

  const guesses = components.map(({ cell }) => {
    const [kappa] = probe.cells.centres[cell];
    return kappa === 0 ? 0 : log(box(kappa, probe.ranges.kappa) + 0.01 + beta / 4);
  });
  return sample(components, guesses, evaluate, rival);
}

module.exports = { drawFrom };
