// "The diagnosis": which channels to believe, and when to reject a frame.
// Numbered comments are the page's steps.
"use strict";
const { NotPositiveDefinite, argmax, greatest, indices, scaled, sum } = require("./algebra");
const { believe, excessOf } = require("./belief");
const { hypothesis } = require("./hypothesis");
const { laxFit, observe } = require("./observation");
const { excess } = require("./statistics");
const { abs, exp, floor, log, max, round } = Math;

const NO_FIT =
  "no profile fits: the frame may be from the wrong probe or have swapped leads, " +
  "or the instrument needs calibrate or is noisier than the probe file says";
const IMPOSSIBLE =
  "it fits only conductivities outside the probe file's ranges, or impossible contact " +
  "impedances: the frame may be from the wrong probe, or the process has changed";

/** Its message is the note of a rejected frame. */
class Rejection extends Error {}

const enough = ({ wiring }, used) => used.length >= 0.15 * wiring.length;
const compareKeys = (a, b) => a[0] - b[0] || a[1] - b[1] || 0; // ∞ − ∞ is NaN, and a tie.
const twoLeast = (items) => items.toSorted((a, b) => compareKeys(a.key, b.key)).slice(0, 2);

/** A belief with its `used` channels, or null. A reading is a `frame` and its `worth`. */
function explain(probe, reading, channels, wiring = probe.wiring) {
  const used = [...channels];
  for (let tries = 2 + floor(wiring.length / 100); tries > 0 && enough(probe, used); tries--) {
    const observation = observe(probe, reading, used, wiring);
    if (observation.sd.includes(0)) return null;
    const { errors } = laxFit(probe, observation);
    if (greatest(errors) < 5.5) {
      const belief = believe(probe, observation);
      return belief && { ...belief, used };
    }
    used.splice(argmax(errors), 1);
  }
  return null;
}

function blame(probe, reading, live, found, wiring, note) {
  const other = explain(probe, reading, live, wiring);
  if (!other) return;
  const more = found ? other.used.length - found.used.length : Infinity;
  if (more > 0 || (more === 0 && other.evidence > found.evidence + 4)) throw new Rejection(note);
}

function key(probe, reading, used, wiring = probe.wiring) {
  const observation = observe(probe, reading, used, wiring);
  const lax = excess(laxFit(probe, observation).chiSquare, used.length);
  return lax > 5 ? [lax, Infinity] : [5, excessOf(hypothesis(probe, observation, probe.plain))];
}

/** 3 */
function checkNumbering(probe, reading, live, found) {
  const L = probe.electrodes.length;
  const mistakes = [
    [(i) => (i + 1) % L, "one off: each number is one too low"],
    [(i) => (i + L - 1) % L, "one off: each number is one too high"],
    [(i) => L - 1 - i, "in reverse"],
  ];
  for (const [renumber, how] of mistakes) {
    const wiring = probe.wiring.map((wires) => wires.map(renumber));
    const note = `the electrodes seem to be numbered ${how}`;
    blame({ ...probe, doubt: 0 }, reading, live, found, wiring, note);
  }
}

/** 5. Each suspect has its index l, and the live channels that do not touch it. */
function findSuspects(probe, reading, live) {
  const candidates = probe.electrodes
    .map((_, l) => ({ l, others: live.filter((c) => !probe.wiring[c].includes(l)) }))
    .filter(({ others }) => 0 < others.length && others.length < live.length);
  return twoLeast(candidates.map((one) => ({ ...one, key: key(probe, reading, one.others) })));
}

/** 5 */
function checkSwaps(probe, reading, live, found, suspects) {
  const all = indices(probe.electrodes.length);
  const pairs = all
    .flatMap((a) => all.slice(a + 1).map((b) => [a, b]))
    .filter((pair) => suspects.some(({ l }) => pair.includes(l)));
  const swaps = pairs.flatMap(([a, b]) => {
    const swap = (i) => (i === a ? b : i === b ? a : i);
    const throughout = probe.wiring.map((wires) => wires.map(swap));
    const measuring = probe.wiring.map(([A, B, M, N]) => [A, B, swap(M), swap(N)]);
    const [first, second] = [probe.electrodes[a], probe.electrodes[b]];
    const note = `the leads of electrodes ${first} and ${second} seem to be swapped`;
    return [throughout, measuring].map((wiring) => ({
      wiring, note, key: key(probe, reading, live, wiring),
    }));
  });
  const unswapped = key(probe, reading, live);
  const better = swaps.filter((swap) => compareKeys(swap.key, unswapped) < 0);
  for (const { wiring, note } of twoLeast(better)) blame(probe, reading, live, found, wiring, note);
}

/** 6 */
function checkUnit({ ranges: { sigma }, smid }, { draws }) {
  const level = exp(-sum(draws.map(({ weight, profile }) => weight * log(profile.s))));
  if (sigma.lo / 2 < level && level < 2 * sigma.hi) return;
  const q = 1 / (smid * level);
  throw new Rejection(
    `the voltages are about ${round(max(q, 1 / q))} times too ${q > 1 ? "large" : "small"}: ` +
      "check the unit (millivolts for volts?) and the current",
  );
}

/** 7 */
function checkPossible({ ranges, doubt }, { draws }) {
  const near = (x, { lo, hi }) => lo / 1.2 < x && x < 1.2 * hi;
  const possible = ({ z, blur, uniform, profile: { sigma0, sigma1 } }) =>
    z.every((x, l) => x > -2 * blur[l]) &&
    (doubt > 0 || uniform || (near(sigma0, ranges.sigma0) && near(sigma1, ranges.sigma1)));
  if (!draws.some((draw) => possible(draw) && draw.strain <= 14)) throw new Rejection(IMPOSSIBLE);
}

function findBelief(probe, reading) {
  const { frame, worth } = reading;
  const present = indices(frame.length).filter((c) => !Number.isNaN(frame[c]));
  const live = present.filter((c) => abs(frame[c]) > 1e-15);
  if (!enough(probe, live)) {
    throw new Rejection(`only ${live.length} of the ${frame.length} voltages have a value`); // 1
  }
  let found = explain(probe, reading, present); // 2
  if (live.length < present.length) found ??= explain(probe, reading, live);
  if (!found || found.departed > 0.5 || found.used.length < present.length) {
    checkNumbering(probe, reading, live, found); // 3
  }
  if (!found && explain(probe, { frame: scaled(frame, -1), worth }, live)) {
    throw new Rejection("every voltage has the wrong sign: the leads are swapped"); // 4
  }
  if (!found || found.severe) {
    const suspects = findSuspects(probe, reading, live); // 5
    checkSwaps(probe, reading, live, found, suspects);
    for (const { others } of suspects) found ??= explain(probe, reading, others);
    if (!found) throw new Rejection(NO_FIT);
  }
  checkUnit(probe, found); // 6
  checkPossible(probe, found); // 7
  return found;
}

/** Either { found }, a belief with its used channels, or { rejection }, a note. */
function diagnose(probe, reading) {
  try {
    return { found: findBelief(probe, reading) };
  } catch (error) {
    if (error instanceof Rejection) return { rejection: error.message };
    if (error instanceof NotPositiveDefinite) return { rejection: NO_FIT };
    throw error;
  }
}

module.exports = { diagnose };
