// The functions that the page defines under "Before the first frame".
"use strict";
const { greatest, list, scaled, sum } = require("./algebra");
const { abs, cbrt, exp, log, max, PI, sqrt } = Math;

const average = (x) => sum(x) / x.length;
const normalised = (x) => scaled(x, 1 / sum(x));

function median(x) {
  const sorted = x.toSorted((a, b) => a - b);
  return (sorted[(x.length - 1) >> 1] + sorted[x.length >> 1]) / 2;
}

function interp(x, xs, ys) {
  const i = xs.findIndex((knot) => knot > x);
  if (i <= 0) return ys.at(i); // Here x is before the first knot (0), or after the last (-1).
  return ys[i - 1] + ((ys[i] - ys[i - 1]) / (xs[i] - xs[i - 1])) * (x - xs[i - 1]);
}

function softmax(x) {
  const top = greatest(x);
  return normalised(x.map((value) => exp(value - top)));
}

function logsum(x) {
  const top = greatest(x);
  return top + log(sum(x.map((value) => exp(value - top))));
}

const normalDensity = (x) => exp(-(x * x) / 2) / sqrt(2 * PI);

/** Φ(x) = ½ + φ(x) (x + x³ / 3 + x⁵ / (3 · 5) + …), summed until a term changes nothing. */
function normalCdf(x) {
  let total = 0;
  for (let term = x, k = 3; total + term !== total; term *= (x * x) / k, k += 2) total += term;
  return 0.5 + normalDensity(x) * total;
}

/** Φ⁻¹(p) by Newton's method, which from 0 never overshoots. */
function normalQuantile(p) {
  let [x, step] = [0, Infinity];
  // The error left is about the square of the last step.
  while (abs(step) > 1e-8) {
    step = (p - normalCdf(x)) / normalDensity(x);
    x += step;
  }
  return x;
}

/** By how many standard deviations a χ² is too large, after Wilson and Hilferty. */
function excess(chiSquare, freedom) {
  const n = max(freedom, 1);
  const q = 2 / (9 * n);
  return (cbrt(chiSquare / n) - 1 + q) / sqrt(q);
}

/** N rising indices, each of which occurs in proportion to its probability p. */
function even(p, N) {
  let [i, running] = [0, p[0]];
  return list(N, (j) => {
    while (running < (j + 0.5) / N) running += p[++i];
    return i;
  });
}

module.exports = {
  average, normalised, median, interp, softmax, logsum, normalCdf, normalQuantile, excess, even,
};
