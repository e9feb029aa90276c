// "The three hypotheses" and "The belief".
"use strict";
const { greatest } = require("./algebra");
const { departed, mildComponents } = require("./departures");
const { drawFrom } = require("./draws");
const { hypothesis } = require("./hypothesis");
const { middleProfile } = require("./profiles");
const { excess, logsum, softmax } = require("./statistics");
const { abs, log, max, min } = Math;

const excessOf = ({ misfit, freedom }) => excess(misfit, freedom);

function severeHypothesis(probe, observation) {
  const around = (profile) => departed(probe, observation, probe.plain, profile, true);
  const first = around(middleProfile(probe));
  return around(around(first.best).best);
}

/** The belief of an observation, or null if even the widest hypothesis does not fit it. */
function believe(probe, observation) {
  const { doubt, ranges: { kappa: { lo, hi } } } = probe;
  const sigmoid = hypothesis(probe, observation, probe.plain);
  const severe = doubt > 0 && excessOf(sigmoid) >= 2.5 && severeHypothesis(probe, observation);
  const widest = severe || sigmoid;
  if (!(excessOf(widest) < 5)) return null;
  const mild =
    doubt > 0 && departed(probe, observation, mildComponents(probe, widest), widest.best, false);

  const [samples, totals] = [[], []];
  const rivals = [
    [sigmoid, max(1 - doubt, 1e-9), 0],
    [mild, doubt, 0.8],
    [severe, 0.1 * doubt, 0.8],
  ];
  for (const [one, odds, beta] of rivals.filter(([exists]) => exists)) {
    const { draws, evidence } = drawFrom(probe, one, beta, greatest(totals) - log(odds));
    samples.push(draws);
    totals.push(evidence + log(odds));
  }

  const shares = softmax(totals);
  const faint = min(0.08, max(max(lo, -hi, 0) / 2, max(-lo, hi) / 10));
  const draws = samples.flatMap((sample, h) =>
    sample.map((draw) => ({
      ...draw,
      weight: draw.weight * shares[h],
      uniform: abs(draw.profile.kappa) < faint,
    })),
  );
  return { draws, sigmoid, severe, evidence: logsum(totals), departed: 1 - shares[0] };
}

module.exports = { believe, excessOf };
