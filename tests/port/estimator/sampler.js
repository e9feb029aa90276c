// "Draws": importance sampling in rounds, with a fixed sequence in place of random numbers.
"use strict";
const {
  backward, combine, dot, logDiagonal, plus, scaled, sum, times, zeros,
} = require("./algebra");
const { even, logsum, normalQuantile, normalised, softmax } = require("./statistics");
const { exp, log, min, sqrt } = Math;

const ROUNDS = [256, 384, 768, 1536];
const PRIMES = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29];

const deviate = (j, prime) => normalQuantile((j * sqrt(prime)) % 1);
const sequence = []; // Every frame uses the same deviates, so they are kept.
const deviates = (j) =>
  (sequence[j] ??= { normal: PRIMES.map((prime) => deviate(j, prime)), spare: deviate(j, 31) });

/** Weights flattened until they are worth 30 draws. */
function tempered(w) {
  let u = w;
  while (dot(u, u) > 1 / 30) u = normalised(u.map((x) => sqrt(x + 1e-300)));
  return u;
}

/**
 * Each component has a `guide` and a `mass`. `evaluate` turns one round's points, which are
 * { component, c, spare }, into draws that have a `logDensity`. Here they gain a `weight`.
 */
function sample(components, guesses, evaluate, rival) {
  const share = softmax(components.map(({ guide, mass }, k) => guide.score + mass + guesses[k]));
  const rounds = [];
  let [proposal, shift, j] = [share, zeros(components[0].guide.t.length), 0];
  for (const N of ROUNDS) {
    const points = even(proposal, N).map((k) => {
      const component = components[k];
      const { G, t } = component.guide;
      const { normal: all, spare } = deviates(++j);
      const normal = all.slice(0, t.length);
      const logProposal = log(proposal[k]) + logDiagonal(G) - dot(normal, normal) / 2;
      const c = backward(G, plus(plus(t, normal), shift));
      return { k, component, c, normal, spare, logProposal };
    });
    const draws = evaluate(points);
    const x = points.map(
      ({ component, logProposal }, i) => draws[i].logDensity + component.mass - logProposal,
    );
    const [w, Z] = [softmax(x), logsum(x) - log(N)];
    rounds.push({ draws, w, Z, count: 1 / dot(w, w) });
    if (sum(rounds.map(({ count }) => count)) > 100 * exp(min(Z - rival, 0))) break;

    const u = tempered(w);
    const held = zeros(components.length);
    points.forEach(({ k }, i) => (held[k] += u[i]));
    const found = normalised(times(proposal, held).map(sqrt));
    proposal = plus(scaled(found, 0.9), scaled(share, 0.1));
    shift = plus(shift, scaled(combine(u, points.map(({ normal }) => normal)), 0.8));
  }
  const parts = normalised(rounds.map(({ count }) => count));
  return {
    draws: rounds.flatMap(({ draws, w }, r) =>
      draws.map((draw, i) => ({ ...draw, weight: w[i] * parts[r] })),
    ),
    evidence: logsum(rounds.map(({ Z }, r) => log(parts[r]) + Z)),
  };
}

module.exports = { sample };
