// "From the probe file": the ranges, the wiring, and the constants that follow from them.
"use strict";
const { log, max, min, sqrt } = Math;

const ends = (range) => (Array.isArray(range) ? range : [range, range]);
const middle = ({ lo, hi }) => (lo + hi) / 2;
const within = (x, { lo, hi }) => lo <= x && x <= hi;

function widened(range) {
  const [lo, hi] = ends(range);
  const m = (lo + hi) / 2;
  const h = 0.05 * m + 1e-12;
  return hi - lo < 2 * h ? { lo: m - h, hi: m + h } : { lo, hi };
}

function readRanges({ sigma0, sigma1, ratio, depth, width, contact_impedance, upper }) {
  return {
    sigma0: widened(sigma0),
    sigma1: widened(sigma1 ?? ends(ratio).map((end, i) => end * ends(sigma0)[i])),
    ratio: ratio && widened(ratio),
    D: widened(depth),
    T: widened(width),
    z: widened(contact_impedance),
    upper: upper && { H: widened(upper.height), Tu: widened(upper.width), r: widened(upper.ratio) },
  };
}

/** The electrodes' numbers in each channel's name: [A, B, M] or [A, B, M, N]. */
function readChannels(electrodes, { channels, injections, pairs, driven = true }) {
  if (channels) return channels;
  return injections.flatMap(([A, B]) => {
    const measured = pairs
      ? pairs.filter((pair) => driven || !(pair.includes(A) || pair.includes(B)))
      : electrodes.filter((M) => M !== B).map((M) => [M]);
    return measured.map((at) => [A, B, ...at]);
  });
}

/** All that the estimator needs of a model file. The fields of `table` keep their names. */
function readProbe({ probe: file, table, gains, threshold }) {
  const { electrodes } = file.probe;
  const { current, noise, noise_floor = 0, gain_error = 0 } = file.measurement;
  const { steepness = 7, doubt = 0.5 } = file.process;
  const channels = readChannels(electrodes, file.measurement);
  const ranges = readRanges(file.process);
  const { sigma0, sigma1, ratio, z } = ranges;
  const kappa = ratio ?? { lo: sigma1.lo / sigma0.hi, hi: sigma1.hi / sigma0.lo };
  const zmean = (z.hi - z.lo) / log(z.hi / z.lo);
  return {
    ...table,
    electrodes, gains, threshold, current, noise, noise_floor, gain_error, steepness,
    tankDepth: file.tank.depth,
    doubt: table.departures ? doubt : 0,
    names: channels.map((numbers) => ["v", ...numbers].join("_")),
    wiring: channels.map(([A, B, M, N = B]) => [A, B, M, N].map((k) => electrodes.indexOf(k))),
    ranges: {
      ...ranges,
      kappa: { lo: log(kappa.lo), hi: log(kappa.hi) },
      sigma: { lo: min(sigma0.lo, sigma1.lo), hi: max(sigma0.hi, sigma1.hi) },
    },
    smid: (sigma0.lo * sigma0.hi * sigma1.lo * sigma1.hi) ** -0.25,
    zmean,
    zsd: sqrt((zmean * (z.hi + z.lo)) / 2 - zmean ** 2),
  };
}

module.exports = { middle, within, readProbe };
