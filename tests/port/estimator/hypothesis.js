// "Fitting a quadratic" and "A hypothesis". Numbered comments are the page's steps.
"use strict";
const {
  add, addDiagonal, addIdentity, apply, argmax, backward, chol, combine, diagonal, dot, forward,
  greatest, indices, inner, invert, list, logDiagonal, minus, over, pick, plus, product, smallest,
  subtract, sum, times,
} = require("./algebra");
const { atElectrodes, profileAt } = require("./profiles");
const { median } = require("./statistics");
const { abs, log, max, min, sqrt } = Math;

/** The fit of χ²(c) = c A c − 2 b · c + constant. */
function fit({ A, b, constant }) {
  const first = A[0][0] + 1e-100;
  const scale = max(b[0] / first, 1 / sqrt(first));
  const floor = 1 / scale ** 2;
  const G = chol(addDiagonal(A, b.map((_, i) => (i === 0 ? 1e-100 : floor))), floor);
  const t = forward(G, b);
  const least = constant - (t[0] > 0 ? dot(t, t) : 0);
  const score = -least / 2 - logDiagonal(G) - (b.length - 1) * log(scale);
  return { G, t, mean: backward(G, t), least, score };
}

/** 1. `gain` is the page's gainᵀ, of shape (R + 1, Q). */
function integrateNuisances({ y, U, X, sd }) {
  const Y = [...U, y];
  const { inverse: C, logDet } = invert(addIdentity(inner(X, X)));
  const gain = inner(inner(Y, X), C);
  const rest = subtract(Y, product(gain, X));
  const gram = add(inner(rest, rest), inner(gain, gain));
  return { C, gain, gram, volume: logDet / 2 - sum(sd.map(log)) };
}

/** 2. The components that survive, each with its `quadratic` and its `plainFit`. */
function fitComponents(components, gram) {
  const R = gram.length - 1;
  const fitted = components.map((component) => {
    const { pieces } = component;
    const half = product(pieces, gram);
    const A = inner(half.map((row) => row.slice(0, R)), pieces);
    const quadratic = { A, b: half.map((row) => row[R]), constant: gram[R][R] };
    return { ...component, quadratic, plainFit: fit(quadratic) };
  });
  const misfit = smallest(fitted.map(({ plainFit }) => plainFit.least));
  return { misfit, survivors: fitted.filter(({ plainFit }) => plainFit.least <= misfit + 30) };
}

/** 4. The L + 1 readings that stand in for the priors of z and s. */
function priorReadings({ contacts: { areas }, ranges, zmean, zsd, smid }, offset, Omega) {
  const { sigma0, sigma1 } = ranges;
  const cap = 3 * median(offset.map(abs));
  const spread = areas.map((area) => ((1.3 * zsd) / area) ** 2);
  const leeways = spread.map((x, l) => x + (0.01 * min(abs(offset[l]), cap)) ** 2);
  leeways.push((1.5 / sqrt(sigma0.lo * sigma1.lo) - 1 / sqrt(sigma0.hi * sigma1.hi)) ** 2);
  const padded = leeways.map((_, i) => leeways.map((_, j) => Omega[i]?.[j] ?? 0));
  const targets = [...offset.map((x, l) => x - zmean / areas[l]), smid];
  return { spread, targets, Sigma: addDiagonal(padded, leeways) };
}

/** 4. Each component's guide, and the indices of the readings that are kept. */
function guide(components, misfit, readings) {
  const allRows = components.map(({ slopes, spreading }) =>
    add(slopes, spreading).map((row, i) => [...row, Number(i === 0)]),
  );
  const kept = indices(readings.targets.length);
  while (kept.length > 0) {
    const targets = pick(readings.targets, kept);
    const Sigma = pick(readings.Sigma, kept).map((row) => pick(row, kept));
    const Pi = invert(Sigma).inverse;
    const rows = allRows.map((matrix) => matrix.map((row) => pick(row, kept)));
    const fits = components.map(({ quadratic: { A, b, constant } }, k) => {
      const weighted = product(rows[k], Pi);
      return fit({
        A: add(A, inner(weighted, rows[k])),
        b: plus(b, apply(weighted, targets)),
        constant: constant + dot(targets, apply(Pi, targets)),
      });
    });
    const best = argmax(fits.map(({ score }) => score));
    const pulls = apply(Pi, minus(combine(fits[best].mean, rows[best]), targets));
    const wild = over(pulls.map(abs), diagonal(Pi).map(sqrt));
    const dragged = fits[best].least - misfit > 24.5 + 2 * kept.length;
    if (greatest(wild) < 3.5 && !dragged) return { fits, kept };
    kept.splice(argmax(dragged ? over(targets, diagonal(Sigma).map(sqrt)) : wild), 1);
  }
  return { fits: components.map(({ plainFit }) => plainFit), kept };
}

function hypothesis(probe, observation, candidates) {
  const { units, y, U } = observation;
  const [L, R] = [units.length, U.length];
  const { C, gain, gram, volume } = integrateNuisances(observation); // 1
  const { misfit, survivors } = fitComponents(candidates, gram); // 2

  const own = gain.map((row) => times(units, row)); // 3
  const offset = own[R];
  const sloped = survivors.map((one) => ({ ...one, slopes: product(one.pieces, own) }));
  const Omega = list(L, (l) => list(L, (j) => units[l] * units[j] * C[l][j]));
  const freedom = y.length - L + sum(diagonal(C).slice(0, L)) - 1;

  const readings = priorReadings(probe, offset, Omega); // 4
  const { fits, kept } = guide(sloped, misfit, readings);
  const components = sloped.map((one, k) => ({ ...one, guide: fits[k] }));
  const variances = readings.spread.map((x, l) => (kept.includes(l) ? x : units[l] ** 2));

  const winner = components[argmax(components.map((one) => one.guide.score + one.mass))]; // 5
  const best = profileAt(probe, winner, winner.guide.mean);
  const errors = over(probe.own_error, atElectrodes(probe, best));
  const covariance = addDiagonal(Omega, times(errors, errors));
  return {
    components, best, misfit, freedom, volume, offset, covariance, variances, units, C, gain,
  };
}

module.exports = { hypothesis };
