// A second default estimator, written from docs/estimator-format.md and docs/model-format.md alone.
//
//     node estimator.js MODEL FRAMES.csv [--profile] [--window N]
//
// It prints what `bedlevel estimate` prints. The table has plain commas and no quotes, and columns
// that are no channels are ignored. Each file in estimator/ names its section of the page.
"use strict";
const fs = require("node:fs");
const { parseArgs } = require("node:util");
const { strengths } = require("./estimator/observation");
const { readProbe } = require("./estimator/probe");
const { hatMatrix, plainComponents } = require("./estimator/profiles");
const { answerWindow } = require("./estimator/window");

/** The model, with all that can be computed before the first frame. */
function prepare(model) {
  if (model.format !== "bedlevel probe model" || ![1, 2].includes(model.version)) {
    throw new Error("unknown format or version");
  }
  if (!model.table) throw new Error("the model has no table: use reader.js");
  const probe = readProbe(model);
  const hat = probe.departures && hatMatrix(probe);
  return { ...probe, hat, plain: plainComponents(probe), strength: strengths(probe) };
}

/** Each frame's voltages over their gains, in the order of the channels. NaN is an absent one. */
function readFrames({ names, wiring, gains }, text) {
  const lines = text.split(/\r?\n/).map((line) => line.split(","));
  const [header, ...rows] = lines.filter((cells) => cells.some(Boolean));
  const number = (cell) => (cell && Math.abs(Number(cell)) < 1e15 ? Number(cell) : NaN);
  return rows.map((row) =>
    names.map((name, c) => number(row[header.indexOf(name)]) / gains[wiring[c][2]]),
  );
}

function columnNames({ electrodes }, withProfile) {
  const triple = (name) => [name, `${name}_low`, `${name}_high`];
  return [
    ...triple("depth"), "width", "sigma0", "sigma1",
    ...electrodes.map((number) => `z_${number}`),
    "status", "note", "misfit", ...triple("upper"),
    ...(withProfile ? electrodes.flatMap((number) => triple(`profile_${number}`)) : []),
  ];
}

function cell(value = "") {
  if (typeof value === "number") return Number(value.toPrecision(6));
  return value.includes(",") ? `"${value}"` : value;
}

const { values: options, positionals: paths } = parseArgs({
  options: { profile: { type: "boolean" }, window: { type: "string", default: "1" } },
  allowPositionals: true,
});
const [modelText, tableText] = paths.map((path) => fs.readFileSync(path, "utf8"));
const probe = prepare(JSON.parse(modelText));
const columns = columnNames(probe, options.profile);
console.log(columns.join(","));
let recent = [];
for (const frame of readFrames(probe, tableText)) {
  recent = [frame, ...recent].slice(0, Number(options.window));
  const row = answerWindow(probe, recent);
  console.log(columns.map((name) => cell(row[name])).join(","));
}
