// "A window of frames". Numbered comments are the page's steps.
"use strict";
const { dot, greatest, indices, sum } = require("./algebra");
const { answer } = require("./answer");
const { average, excess, median } = require("./statistics");
const { abs, max } = Math;

/** 1. The ages of the frames that agree with the newest. */
function agreeing({ noise, noise_floor }, frames, present) {
  const [v] = frames;
  const floor = noise_floor ** 2 + (0.0001 * median(present.map((c) => abs(v[c])))) ** 2;
  const variance = v.map((x) => (noise * x) ** 2 + (0.001 * x) ** 2 + floor);
  return indices(frames.length).filter((age) => {
    const shared = present.filter((c) => !Number.isNaN(frames[age][c]));
    const terms = shared.map((c) => (frames[age][c] - v[c]) ** 2 / (2 * variance[c] + 1e-300));
    return excess(sum(terms), terms.length) < 5;
  });
}

/** 2 */
const meanWeights = (ages) => ages.map(() => 1 / ages.length);

function trendWeights(ages) {
  const mean = average(ages);
  const o = ages.map((age) => age - mean);
  return o.map((x) => 1 / ages.length - (mean * x) / max(dot(o, o), 1e-9));
}

/** 2, 3 */
function blend(frames, ages, present, weigh) {
  const frame = [...frames[0]];
  const squares = present.map((c) => {
    const having = ages.filter((age) => !Number.isNaN(frames[age][c]));
    const weights = weigh(having);
    frame[c] = dot(weights, having.map((age) => frames[age][c]));
    return dot(weights, weights);
  });
  return { frame, worth: 1 / greatest(squares) };
}

/** 4. `frames` holds the newest first, so that a frame's index is its age. */
function answerWindow(probe, frames) {
  const present = indices(frames[0].length).filter((c) => !Number.isNaN(frames[0][c]));
  const ages = agreeing(probe, frames, present);
  const reading = blend(frames, ages, present, meanWeights);
  const mean = answer(probe, reading);
  if (!(reading.worth > 1)) return mean;
  const trend = answer(probe, blend(frames, ages, present, trendWeights));
  const outside = mean.depth < trend.depth_low || mean.depth > trend.depth_high;
  return mean.status === "rejected" || outside ? trend : mean;
}

module.exports = { answerWindow };
