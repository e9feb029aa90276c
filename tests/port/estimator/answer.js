// "The answer": a row of values by the names of their columns. An empty cell has no entry.
// Numbered comments are the page's steps.
"use strict";
const { clip, dot, indices, sum } = require("./algebra");
const { diagnose } = require("./diagnosis");
const { within } = require("./probe");
const { interp, normalised } = require("./statistics");
const { max, min, sqrt } = Math;

/** Σ w x, where the function x gives a draw's number, or true or false. */
const total = (draws, x) => sum(draws.map((draw) => draw.weight * x(draw)));

function mean(draws, x) {
  const w = draws.map(({ weight, uniform }) => (uniform ? 0 : weight) + 1e-300);
  return dot(w, draws.map(x)) / sum(w);
}

function band(draws, x) {
  const sorted = draws.toSorted((a, b) => x(a) - x(b));
  let running = 0;
  const levels = sorted.map(({ weight }) => (running += weight) - weight / 2);
  return [0.05, 0.95].map((level) => interp(level, levels, sorted.map(x)));
}

const triple = (name, [value, low, high]) => ({
  [name]: value, [`${name}_low`]: low, [`${name}_high`]: high,
});

/** A depth and its band, stretched to hold it, and clipped to the tank. */
function depthColumns({ tankDepth }, name, value, [low, high]) {
  return triple(name, [value, min(low, value), max(high, value)].map((x) => clip(x, 0, tankDepth)));
}

const summary = (probe, name, draws, x) =>
  depthColumns(probe, name, mean(draws, x), band(draws, x));

/** 1 */
function impedance({ lo, hi }, draws, l) {
  const z = total(draws, (draw) => draw.z[l]);
  const b = total(draws, (draw) => draw.blur[l]);
  const variance = total(draws, (draw) => (draw.z[l] - z) ** 2);
  const dirty = z - 2 * sqrt(b ** 2 + 4 * variance) > 1.1 * hi;
  if (z - b < lo && z + b > hi) return { dirty };
  return { dirty, value: z - b > hi ? z : sqrt(clip(z - b, lo, hi) * clip(z + b, lo, hi)) };
}

/** 2 */
function unusedNotes({ electrodes, wiring, names }, used) {
  const all = indices(wiring.length);
  const touch = (channels, l) => channels.some((c) => wiring[c].includes(l));
  const lost = indices(electrodes.length).filter((l) => touch(all, l) && !touch(used, l));
  const others = all.filter((c) => !used.includes(c) && !lost.some((l) => touch([c], l)));
  const notes = lost.map((l) => `without electrode ${electrodes[l]}`);
  if (others.length === 0) return notes;
  const more = others.length > 24 ? ` and ${others.length - 24} more` : "";
  return [...notes, `without ${others.slice(0, 24).map((c) => names[c]).join(" ")}${more}`];
}

/** 4 */
function reach({ D, sigma0, sigma1 }, draws) {
  const margin = 0.03 * (D.hi - D.lo);
  function side({ uniform, depth, profile }) {
    if (!uniform) return depth < D.lo - margin ? "above" : depth > D.hi + margin ? "below" : "seen";
    const [upper, lower] = [sigma0, sigma1].map((range) => within(profile.sigma0, range));
    return upper === lower ? "unknown" : lower ? "above" : "below";
  }
  const share = (name) => total(draws, (draw) => side(draw) === name);
  const [above, below] = [share("above"), share("below")];
  return { above, below, hidden: above + below + share("unknown") };
}

/** 5 */
function noInterface(draws, { above, below, hidden }) {
  const liquid = (name) => ({ [name]: total(draws, ({ profile }) => profile[name]) });
  if (above > 0.8 * hidden) return ["above reach", liquid("sigma1")];
  if (below > 0.8 * hidden) return ["below reach", liquid("sigma0")];
  return ["unknown", {}];
}

/** 7 */
function upperColumns(probe, draws) {
  if (probe.ranges.upper) return summary(probe, "upper", draws, (d) => d.depth - d.profile.H);
  const stepped = draws.filter(({ step }) => step !== null);
  if (total(stepped, () => 1) < 0.8) return {};
  const weights = normalised(stepped.map(({ weight }) => weight));
  const alone = stepped.map(({ step }, i) => ({ step, weight: weights[i] }));
  const step = (draw) => draw.step;
  return depthColumns(probe, "upper", total(alone, step), band(alone, step));
}

function answer(probe, reading) {
  const { found, rejection } = diagnose(probe, reading);
  if (rejection) return { status: "rejected", note: rejection };
  const { draws, used, sigmoid: { misfit, freedom } } = found;

  const notes = unusedNotes(probe, used); // 1, 2, 3
  const row = freedom < 1 ? {} : { misfit: misfit / freedom };
  for (const [l, number] of probe.electrodes.entries()) {
    const { value, dirty } = impedance(probe.ranges.z, draws, l);
    row[`z_${number}`] = value;
    if (dirty) notes.push(`electrode ${number} is dirty`);
    const local = (draw) => draw.local[l];
    Object.assign(row, triple(`profile_${number}`, [total(draws, local), ...band(draws, local)]));
  }

  const shares = reach(probe.ranges, draws); // 4
  if (shares.hidden > probe.threshold) {
    const [where, liquid] = noInterface(draws, shares); // 5
    return { ...row, ...liquid, status: "no_interface", note: [where, ...notes].join("; ") };
  }
  return {
    ...row,
    ...summary(probe, "depth", draws, ({ depth }) => depth), // 6
    ...upperColumns(probe, draws), // 7
    width: mean(draws, ({ profile }) => profile.T),
    sigma0: mean(draws, ({ profile }) => profile.sigma0),
    sigma1: mean(draws, ({ profile }) => profile.sigma1),
    status: used.length === probe.wiring.length ? "ok" : "degraded",
    note: notes.join("; "),
  };
}

module.exports = { answer };
