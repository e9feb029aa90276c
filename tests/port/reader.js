// A second reader of model files, written from docs/model-format.md alone.
//
//     node reader.js MODEL TABLE.csv
//
// It prints what `bedlevel estimate --network-only` or `bedlevel sensor predict` prints. The table
// has plain commas and no quotes. A plant's `time`, if it has one, is written as
// 2024-03-13 00:10:00 and keeps to the model's step. A column such as `a quality` holds codes, of
// which only those in `reading.good` pass. Other columns are ignored.
// Numbered comments are the page's steps.
"use strict";
const fs = require("node:fs");
const { abs, exp, log, max, min, sign, sqrt, tanh } = Math;

// Parts of both models. NaN stands for an empty cell.

const sum = (x) => x.reduce((a, b) => a + b, 0);
const dot = (a, b) => sum(a.map((value, i) => value * b[i]));
const affine = (weights, x) => dot(weights, [...x, 1]);
const clip = (x, low, high) => min(max(x, low), high);
const scaled = ({ centre, scale }, x) => x.map((value, k) => (value - centre[k]) / scale[k]);
const number = (cell) => (cell && abs(Number(cell)) < 1e15 ? Number(cell) : NaN);
const print = (x, digits) => (Number.isNaN(x) ? "" : Number(x.toPrecision(digits)));

function network({ hidden, output }, x) {
  const a = hidden.map((weights) => tanh(affine(weights, x)));
  return output.map((weights) => affine(weights, a));
}

// Probe model

/** The name of each channel, and the index of its electrode M. */
function channels({ probe: { electrodes }, measurement }) {
  const { channels: listed, injections, pairs, driven = true } = measurement;
  const channel = (numbers) => [["v", ...numbers].join("_"), electrodes.indexOf(numbers[2])];
  if (listed) return listed.map(channel);
  return injections.flatMap(([A, B]) => {
    const measured = pairs
      ? pairs.filter((pair) => driven || !(pair.includes(A) || pair.includes(B)))
      : electrodes.filter((M) => M !== B).map((M) => [M]);
    return measured.map((at) => channel([A, B, ...at]));
  });
}

function familiar({ units, directions, sizes, stray }, v) {
  const u = v.map((value, c) => value / units[c]);
  const p = directions.map((direction) => dot(direction, u));
  const power = dot(u, u) + 1e-300;
  const size = sqrt(power) * sign(p[0]);
  return sizes[0] <= size && size <= sizes[1] && sqrt(max(1 - dot(p, p) / power, 0)) <= stray;
}

/** A head's inputs. Version 1 has no `logarithms`. */
function inputs({ projection: { centre, matrix }, polar, logarithms = 0, scaler }, v) {
  const f = matrix[0].map((_, j) => sum(v.map((value, c) => (value - centre[c]) * matrix[c][j])));
  const K = f.length - logarithms;
  let first = f.slice(0, K);
  if (polar) {
    const r = sqrt(dot(first, first)) + 1e-300;
    first = first.map((value, j) => (j === 0 ? log(r) : value / r));
  }
  return scaled(scaler, [...first, ...f.slice(K).map((value) => log(clip(value, 1e-4, 1)))]);
}

function outputs({ features, ensemble: { members, targets } }, v) {
  const x = inputs(features, v);
  const each = members.map((member) => network(member, x));
  const mean = (o) => sum(each.map((y) => y[o])) / members.length;
  return targets.scale.map((scale, o) => mean(o) * scale + targets.centre[o]);
}

function interp(x, xs, ys) {
  const i = xs.findIndex((knot) => knot > x);
  if (i <= 0) return ys.at(i); // before the first knot, or (-1) after the last
  return ys[i - 1] + ((ys[i] - ys[i - 1]) * (x - xs[i - 1])) / (xs[i] - xs[i - 1]);
}

function* probeTable({ probe, gains, networks }, frames) {
  const { profile, contact, presence, threshold, screen, spread, intervals } = networks;
  const keys = intervals.keys ?? intervals.estimates; // Version 1 has `estimates`, and no `spread`.
  const firstZ = probe.process.upper ? 7 : 4;
  const names = ["depth", "depth_low", "depth_high", "width", "sigma0", "sigma1"];
  names.push(...probe.probe.electrodes.map((electrode) => `z_${electrode}`));

  function line(values, status, note, upper = NaN) {
    const numbers = names.map((_, i) => print(values[i] ?? NaN, 6));
    return [...numbers, status, note, "", print(upper, 6), "", ""];
  }

  function answer(frame) {
    const v = channels(probe).map(([name, M]) => number(frame[name]) / gains[M]); // 1, 2
    if (v.some(Number.isNaN)) return line([], "rejected", "the networks need every voltage");
    const unlike = '"unlike the training frames: check the units, the leads and the electrodes"';
    if (!familiar(screen, v)) return line([], "rejected", unlike); // 3

    const found = Array(firstZ + gains.length).fill(NaN); // 4, 5
    const set = (head, f) => outputs(head, v).forEach((y, o) => (found[head.columns[o]] = f(y)));
    for (const head of profile) set(head, (out) => out);
    if (contact) set(contact, (out) => exp(clip(out, -50, 50)));

    const d = clip(found[2], 0, probe.tank.depth); // 6, 7
    const key = spread ? outputs(spread, v)[0] : d;
    const ends = intervals.offsets.map((offsets) => d + interp(key, keys, offsets));
    const depths = [d, ...ends].map((depth) => clip(depth, 0, probe.tank.depth));
    const positive = (value) => (value > 0 ? value : NaN);
    const [sigma0, sigma1, , width] = found.map(positive);
    const z = found.slice(firstZ).map(positive);
    const upper = probe.process.upper ? positive(depths[0] - found[4]) : NaN;

    return presence && outputs(presence, v)[0] < threshold // 8
      ? line([...Array(6).fill(NaN), ...z], "no_interface", "unknown")
      : line([...depths, width, sigma0, sigma1, ...z], "ok", "", upper);
  }

  yield [...names, "status", "note", "misfit", "upper", "upper_low", "upper_high"];
  yield* frames.map(answer);
}

// Sensor model

const [READ, HELD, FROZEN, OUTSIDE] = [0, 1, 2, 3];
const NO_WATCH = { rest: 1e9, silence: 0, wander: 0, effect: 0, filling: 0 };
const beyond = (x, low, high) => abs(x - (low + high) / 2) > 0.75 * (high - low) + 1e-9;
const confine = (x, low, high) => clip(x, low - 0.5 * (high - low), high + 0.5 * (high - low));
const score = (value, { centre, scale }) => (value - centre) / scale;
const ago = (list, n) => list[max(list.length - 1 - n, 0)];

function median(list) {
  const sorted = [...list].sort((a, b) => a - b);
  return (sorted[(list.length - 1) >> 1] + sorted[list.length >> 1]) / 2;
}

function form({ delay, lag, total }, value, list) {
  const [a, s] = [lag / (1 + lag), list.at(-1)];
  list.push(!list.length ? value : total ? s + value : a * s + (1 - a) * value);
  return ago(list, delay);
}

function hampel(list, { window, floor }) {
  const w = list.slice(-window);
  const [x, m] = [w.at(-1), median(w)];
  return abs(x - m) > 3 * max(1.4826 * median(w.map((value) => abs(value - m))), floor) ? m : x;
}

function fuzzy({ mixing, anfis: { centres, widths, consequents } }, u) {
  const q = mixing.map((weights) => affine(weights, u));
  const g = centres.map((c, r) => -sum(q.map((x, f) => ((x - c[f]) / widths[r][f]) ** 2)) / 2);
  const w = g.map((value) => exp(value - max(...g)));
  return dot(w, consequents.map((weights) => affine(weights, q))) / sum(w);
}

function kernel({ mixing, centres, weights }, u) {
  const v = mixing.map((row) => affine(row, u));
  const distances = centres.map((centre) => sqrt(sum(centre.map((c, f) => (v[f] - c) ** 2))));
  return dot(weights, distances.map((r) => (1 + r) * Math.exp(-r)));
}

function estimate({ regressor, target }, x) {
  const u = x.map((value, i) => confine(value, regressor.ranges[0][i], regressor.ranges[1][i]));
  let y = affine(regressor.weights, u);
  if (regressor.network) y += network(regressor.network, u)[0];
  if (regressor.rules) y += fuzzy(regressor.rules, u);
  for (const part of regressor.kernels ?? []) y += kernel(part, u); // Version 1 has none.
  return confine(y, target.low, target.high);
}

/** A sensor from one restart to the next. It takes over what is `kept` from the run before. */
class Run {
  constructor(sensor, before, midway) {
    const lists = (items) => items.map(() => []);
    this.sensor = sensor;
    this.watches = sensor.channels.map((_, k) => sensor.watches?.[k] ?? NO_WATCH);
    this.kept = before?.kept ?? {
      tags: sensor.channels.map(() => ({ last: 0, repeats: 0, silent: 1e9 })),
      seen: sensor.channels.length === 0,
      stretch: 1,
      crossings: 0,
      shown: [], // for each earlier row, its need and whether its result crossed a bound
    };
    [this.filled, this.flags, this.moves] = [0, 1, 2].map(() => lists(sensor.channels));
    this.smooth = lists(sensor.terms);
    this.results = [];
    this.posted = []; // one entry for each earlier row, NaN if it posted nothing
    const size = sensor.bias?.limit / 4;
    this.offsets = { lasting: 0, passing: 0, least: 0, count: 0, mean: 0, size, stale: Infinity };
    this.offsets.forgotten = before ? max(abs(before.offsets.lasting), before.offsets.forgotten) : 0;
    this.saved = { ...this.offsets };
    this.blinds = []; // whether each earlier row was blind
    this.previous = this.age = 0;
    this.blind = false;
    this.midway = midway ? (sensor.band.midway ?? 0) : 0;
  }

  clean(reading, k) {
    const [channel, watch, tag] = [this.sensor.channels[k], this.watches[k], this.kept.tags[k]];
    const z = score(reading, channel);
    const unusable = abs(z) > channel.gate;
    if (abs(z) <= channel.gate) {
      Object.assign(tag, { repeats: z === tag.last ? tag.repeats + 1 : 0, silent: 0, last: z });
    } else tag.silent += 1;
    this.filled[k].push(tag.last);
    const clean = hampel(this.filled[k], channel);
    const outside = unusable || beyond(clean, channel.low, channel.high);
    const [frozen, held] = [tag.repeats > watch.rest, Number.isNaN(z) || clean !== tag.last];
    this.flags[k].push(outside ? OUTSIDE : frozen ? FROZEN : held ? HELD : READ);
    const filling = this.age ? 0 : watch.filling;
    const lost = max(0, tag.silent - watch.silence, frozen * tag.repeats, filling, unusable * 1e9);
    return { clean, move: sqrt(Math.min(watch.wander * lost, 1 + clean ** 2)) };
  }

  watch(move, k, x) {
    const { terms, scaler, regressor: { ranges: [low, high] } } = this.sensor;
    const own = [...terms.keys()].filter((t) => terms[t].channel === k);
    const [main, { effect }] = [terms[own[0]], this.watches[k]];
    const flag = max(ago(this.flags[k], 0), ago(this.flags[k], main.delay));
    const standsIn = move > 0 && [HELD, FROZEN].includes(ago(this.flags[k], 0));
    return {
      worst: !standsIn && own.some((t) => beyond(x[t], low[t], high[t])) ? OUTSIDE : flag,
      unread: (effect * form(main, move, this.moves[k])) / scaler.scale[own[0]],
      excess: effect * max(...own.map((t) => abs(x[t] - clip(x[t], low[t], high[t])))),
    };
  }

  arrive(blind) {
    this.offsets.stale += 1;
    this.saved.stale += 1;
    if (blind && !this.blind) this.saved = { ...this.offsets };
    if (!blind && this.blind) this.offsets = { ...this.saved };
    this.blind = blind;
    const dropped = this.sensor.bias && !blind && this.blinds.at(-this.sensor.lab_delay);
    const arrived = dropped ? NaN : (this.posted.at(-this.sensor.lab_delay) ?? NaN);
    this.blinds.push(blind);
    if (!Number.isNaN(arrived)) this.offsets.stale = 0;
    return arrived;
  }

  withBias(x, r, arrived) {
    const { gain, share, persistence, limit, tracking = 0 } = this.sensor.bias;
    const [plain, o] = [estimate(this.sensor, x), this.offsets];
    this.posted.push(r - plain);
    if (!Number.isNaN(arrived)) {
      let v = arrived - o.lasting;
      if (abs(v) <= limit) o.count = 0;
      else {
        if (v * o.least <= 0) o.count = 0;
        if (o.count === 0 || abs(v) < abs(o.least)) o.least = v;
        if (++o.count === 3) {
          o.lasting += o.least;
          v -= o.least;
          o.count = 0;
        }
        v = clip(v, -limit, limit);
      }
      o.mean += tracking * (v - o.mean);
      o.size += tracking * (abs(v) - o.size);
      const g = o.size ? max(gain, (o.mean / o.size) ** 2) : gain;
      o.lasting += g * v;
      o.passing = share * (1 - g) * v;
      o.forgotten = Math.min(o.forgotten, abs(arrived - o.lasting));
    }
    return plain + o.lasting + o.passing * persistence ** (o.stale + this.sensor.lab_delay);
  }

  withFeedback(x, r, arrived) {
    if (!Number.isNaN(r)) this.results.push(r);
    this.posted.push(Number.isNaN(r) ? NaN : hampel(this.results, this.sensor.target));
    this.previous = estimate(this.sensor, [...x, Number.isNaN(arrived) ? this.previous : arrived]);
    return this.previous;
  }

  halfWidth(y, r, crossed, doubt2) {
    const [{ band, lab_delay }, kept] = [this.sensor, this.kept];
    const fading = band.persistence ** (2 * max(this.offsets.stale - band.spacing, 0));
    const level = max(1 + (band.slope ?? 0) * y, 0.2);
    const usual = level * sqrt(band.far ** 2 - (band.far ** 2 - band.near ** 2) * fading);
    const due = kept.shown.at(-lab_delay) ?? { need: NaN, crossed: false };
    const need = usual > 0 && !this.blind ? sqrt(max((r - y) ** 2 - doubt2, 0)) / usual : NaN;
    kept.shown.push({ need, crossed });
    if (band.adaptive && !Number.isNaN(due.need)) {
      const newest = 1.895 * Math.min(due.need, 3 * kept.stretch);
      kept.stretch = clip(sqrt(0.75 * kept.stretch ** 2 + 0.25 * newest ** 2), 0.3, 400);
    }
    kept.crossings += due.crossed;
    const lapsed = this.offsets.stale > max(10 * (band.spacing + 1), 200);
    return sqrt((max(kept.stretch, lapsed) * usual) ** 2 + doubt2);
  }

  /** The three numbers, the status, and each channel's worst flag. */
  step(readings, lab) {
    const [{ terms, scaler, target, bias, band }, kept] = [this.sensor, this.kept];
    const tags = readings.map((reading, k) => this.clean(reading, k)); // 1
    const formed = terms.map((term, t) => form(term, tags[term.channel].clean, this.smooth[t]));
    const x = scaled(scaler, formed); // 2
    const watched = tags.map(({ move }, k) => this.watch(move, k, x)); // 3
    const variance = (name) => 1.645 ** 2 * sum(watched.map((tag) => tag[name] ** 2));
    const starting = this.midway > 0 || this.watches.some(({ filling }) => this.age < filling);
    kept.seen ||= !readings.every(Number.isNaN); // 4
    let counts = kept.seen && abs(score(lab, target)) <= target.gate; // 5
    const offCentre = abs(score(lab, target) - (target.low + target.high) / 2);
    if (counts && band.adaptive && offCentre > 1.5 * (target.high - target.low)) {
      [counts, kept.far] = [lab !== kept.far, lab];
    }
    const r = counts ? score(lab, target) : NaN;
    const arrived = this.arrive(this.midway > 0 || (!starting && variance("unread") > band.far ** 2)); // 6
    const y = bias ? this.withBias(x, r, arrived) : this.withFeedback(x, r, arrived); // 7
    const [floor, ceiling] = [band.floor ?? -Infinity, band.ceiling ?? Infinity]; // 8
    const crossed = counts && (lab < floor || lab > ceiling);
    const forgotten = band.adaptive ? (1.645 * this.offsets.forgotten) ** 2 : 0;
    const h = this.halfWidth(y, r, crossed, variance("unread") + variance("excess") + forgotten + this.midway ** 2);
    const bounded = (value) => (kept.crossings < 3 ? clip(value, floor, ceiling) : value); // 9
    const numbers = [y, y - h, y + h].map((s) => bounded(s * target.scale + target.centre));
    const flags = watched.map(({ worst }) => worst);
    const status = [starting ? "starting" : "ok", "held", "held", "outside"][max(READ, ...flags)];
    this.age += 1;
    return kept.seen ? [numbers.map((n) => print(n, 12)), status, flags] : [["", "", ""], "held", flags];
  }
}

function note(columns, flags) {
  const worst = (name) => max(...flags.filter((_, k) => columns[k] === name));
  const named = (flag) => [...new Set(columns)].filter((name) => worst(name) === flag).join(", ");
  const parts = [["outside", OUTSIDE], ["frozen", FROZEN], ["held", HELD]];
  const text = parts.filter(([, flag]) => named(flag)).map(([word, flag]) => `${word}: ${named(flag)}`);
  return text.length ? `"${text.join("; ")}"` : "";
}

/** Each row's cells, and whether it is a restart. Short silences are filled with empty rows. */
function* rows(lines, { step, gap }) {
  const seconds = (line) => Date.parse(`${line.time}Z`) / 1000;
  const stamp = (t) => new Date(1000 * t).toISOString().slice(0, 19).replace("T", " ");
  for (const [i, line] of lines.entries()) {
    const [before, now] = [lines[i - 1] ?? line, line].map(seconds);
    const silence = step && line.time ? now - before : 0;
    const restart = i === 0 || silence > gap;
    if (!restart) for (let t = step; t < silence; t += step) yield [{ time: stamp(before + t) }];
    yield [line, restart];
  }
}

function* sensorTable({ target, tags, reading, sensor }, lines) {
  const nothing = [-9999, -99999, ...reading.missing];
  const good = ["", ...(reading.good ?? [])]; // Version 1 has no `good`.
  const flagged = (row, name) => !good.includes(row[`${name} quality`] ?? "");
  const value = (row, name) =>
    flagged(row, name) || nothing.includes(number(row[name])) ? NaN : number(row[name]);
  const [timed, fold] = ["time" in lines[0], (text) => (text ?? "").toLowerCase()];
  const made = new Map(); // For each tag that is made from text: its name in a note, and its reading.
  const inForce = new Map((reading.grades ?? []).map(({ column }) => [column, ""]));
  for (const { column, values } of reading.grades ?? []) {
    for (const own of values) {
      const read = (text) => (!text ? NaN : values.map(fold).includes(text) ? +(text === fold(own)) : 1e9);
      made.set(`${column}=${own}`, [column, (has) => (has ? read(inForce.get(column)) : NaN)]);
    }
  }
  let run, before, batch;
  if (reading.batch) made.set(`${reading.batch} age`, [`${reading.batch} age`, () => run.age]);
  const columns = tags.map((tag) => made.get(tag)?.[0] ?? tag);
  yield [...(timed ? ["time"] : []), "estimate", "low", "high", "status", "note"];
  for (const [row, restart] of rows(lines, reading)) {
    const now = fold(row[reading.batch]) || batch;
    const isNew = batch && now !== batch;
    if (restart || isNew) run = new Run(sensor, run, reading.batch && !isNew);
    const sources = [...columns, reading.batch].filter(Boolean);
    const isRead = (name) => (inForce.has(name) || name === reading.batch ? row[name] : !Number.isNaN(value(row, name)));
    const hasReadings = sources.some(isRead);
    for (const column of inForce.keys()) inForce.set(column, fold(row[column]) || inForce.get(column));
    const lab = value(row, target);
    const repeated = reading.held_target && lab === before;
    [before, batch] = [lab, now];
    const readings = tags.map((tag) => (made.has(tag) ? made.get(tag)[1](hasReadings) : value(row, tag)));
    const [numbers, status, flags] = run.step(readings, repeated ? NaN : lab);
    yield [...(timed ? [row.time] : []), ...numbers, status, note(columns, flags)];
  }
}

// The program

const [modelText, tableText] = process.argv.slice(2).map((path) => fs.readFileSync(path, "utf8"));
const model = JSON.parse(modelText);
const tables = { "bedlevel probe model": probeTable, "bedlevel sensor model": sensorTable };
const table = tables[model.format];
if (!table || ![1, 2].includes(model.version)) throw new Error("unknown format or version");
const [header, ...cells] = tableText.trim().split(/\r?\n/).map((line) => line.split(","));
const lines = cells.map((row) => Object.fromEntries(header.map((name, i) => [name, row[i]])));
for (const row of table(model, lines)) console.log(row.join(","));
