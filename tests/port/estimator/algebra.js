// Vectors are arrays of numbers, and matrices are arrays of rows.
"use strict";

const list = (n, entry) => Array.from({ length: n }, (_, i) => entry(i));
const indices = (n) => list(n, (i) => i);
const zeros = (n) => Array(n).fill(0);
const unit = (n, i) => list(n, (j) => Number(i === j));
const pick = (x, places) => places.map((i) => x[i]);
const clip = (x, low, high) => Math.min(Math.max(x, low), high);

const sum = (x) => x.reduce((a, b) => a + b, 0);
const greatest = (x) => x.reduce((a, b) => Math.max(a, b), -Infinity);
const smallest = (x) => x.reduce((a, b) => Math.min(a, b), Infinity);
const argmax = (x) => x.indexOf(greatest(x));
const argmin = (x) => x.indexOf(smallest(x));

const plus = (a, b) => a.map((value, i) => value + b[i]);
const minus = (a, b) => a.map((value, i) => value - b[i]);
const times = (a, b) => a.map((value, i) => value * b[i]);
const over = (a, b) => a.map((value, i) => value / b[i]);
const scaled = (x, factor) => x.map((value) => value * factor);

function dot(a, b) {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** The row vector x A. Rows of A beyond the length of x are ignored. */
function combine(x, A) {
  const total = zeros(A[0].length);
  for (let i = 0; i < x.length; i++) {
    for (let j = 0; j < total.length; j++) total[j] += x[i] * A[i][j];
  }
  return total;
}

const apply = (A, x) => A.map((row) => dot(row, x)); // A x
const product = (A, B) => A.map((row) => combine(row, B)); // A B
const inner = (A, B) => A.map((row) => apply(B, row)); // A Bᵀ
const transpose = (A) => A[0].map((_, j) => A.map((row) => row[j]));
const add = (A, B) => A.map((row, i) => plus(row, B[i]));
const subtract = (A, B) => A.map((row, i) => minus(row, B[i]));
const diagonal = (A) => A.map((row, i) => row[i]);
const addDiagonal = (A, d) => A.map((row, i) => row.with(i, row[i] + d[i]));
const addIdentity = (A, factor = 1) => addDiagonal(A, Array(A.length).fill(factor));
const columnSquares = (A) => transpose(A).map((column) => dot(column, column));

class NotPositiveDefinite extends Error {}

/** The lower triangular G with G Gᵀ = A. With a `floor`, no pivot but the first is less than it. */
function chol(A, floor) {
  const G = A.map(() => zeros(A.length));
  for (let i = 0; i < A.length; i++) {
    for (let j = 0; j < i; j++) G[i][j] = (A[i][j] - dot(G[i], G[j])) / G[j][j];
    const pivot = A[i][i] - dot(G[i], G[i]);
    if (floor === undefined && !(pivot > 0)) throw new NotPositiveDefinite();
    G[i][i] = Math.sqrt(i > 0 ? Math.max(pivot, floor ?? 0) : pivot);
  }
  return G;
}

/** G⁻¹ b, for a lower triangular G. */
function forward(G, b) {
  const x = zeros(b.length);
  for (let i = 0; i < b.length; i++) x[i] = (b[i] - dot(G[i], x)) / G[i][i];
  return x;
}

/** G⁻ᵀ b, for a lower triangular G. */
function backward(G, b) {
  const x = [...b];
  for (let i = b.length - 1; i >= 0; i--) {
    x[i] /= G[i][i];
    for (let j = 0; j < i; j++) x[j] -= G[i][j] * x[i];
  }
  return x;
}

/** Σ ln G[i][i], which is half of ln det (G Gᵀ). */
const logDiagonal = (G) => sum(diagonal(G).map(Math.log));

/** The inverse of a positive definite matrix, and ln det of that inverse. */
function invert(A) {
  const G = chol(A);
  const inverse = list(A.length, (i) => backward(G, forward(G, unit(A.length, i))));
  return { inverse, logDet: -2 * logDiagonal(G) };
}

module.exports = {
  list, indices, zeros, unit, pick, clip, sum, greatest, smallest, argmax, argmin,
  plus, minus, times, over, scaled, dot, combine, apply, product, inner, transpose,
  add, subtract, diagonal, addDiagonal, addIdentity, columnSquares,
  NotPositiveDefinite, chol, forward, backward, logDiagonal, invert,
};
