/* A soft sensor: the same steps as `bedlevel sensor predict`. All values are standard scores.
 *
 * A delay line holds the newest value first. Each `line` and `flags` below is the place in the
 * state's array where one begins.
 */
#include "layers.h"

#define TAGS (BEDLEVEL_INPUTS - 1)
#define NEVER INT32_C(1000000000) /* rows since a lab result, when there has been none */

typedef struct { real low, high; } Range;

/* A reading beyond `gate` is unusable, and a clean one beyond `usual` is outside. The Hampel filter
 * has `window` rows and this `floor`. */
typedef struct {
    real gate, floor;
    Range usual;
    int window;
    int32_t line;
} Channel;

/* A channel, smoothed by s += rate (x - s) or in `total` by s += rate x, from `delay` rows ago. */
typedef struct {
    factor rate;
    int channel, delay, total;
    int32_t line;
} Term;

/* A tag is frozen after more than `rest` repeats. Unread for n rows more than its usual `silence`,
 * it may have moved by sqrt(wander n). That move passes through its `first` term, with a `line` of
 * its own, and puts the estimate out by `gain` times as much. A scaled term that passes its range
 * does so by `effect` times as much. The tag's flag counts again at the first term's delay. */
typedef struct {
    factor wander, gain, effect;
    int first, wanders;
    int32_t rest, silence, filling, line, flags;
} Watch;

/* ANFIS. Its inputs are mixing(u), and `memberships` has a scaling of each for each rule. */
typedef struct {
    Layer mixing, consequents;
    ROM Scaling *memberships;
} Rules;

/* Neurons that read the same few inputs, which `columns` lists. */
typedef struct {
    Network network;
    ROM uint16_t *columns;
} Group;

/* y = heights(k), where k is (1 + r) exp(-r) at the distance r from mixing(u) to each centre. */
typedef struct {
    Layer mixing, heights;
    ROM real *centres;
} Kernel;

/* y = linear(u) + network(u) + rules(u) + each kernel(u), within `bounds`, where
 * u is x clipped to the model's `reach` beyond its `ranges` in training. */
typedef struct {
    ROM Range *ranges;
    Layer linear;
    ROM Group *groups; /* Their sum is the network. */
    int group_count;
    ROM Rules *rules;
    ROM Kernel *kernels;
    int kernel_count;
    Range bounds;
} Regressor;

/* `decay` is -ln(persistence) for a whole number of rows, as in `faded`. */
typedef struct {
    factor share, tracking, decay;
    real gain, limit, size;
} Bias;

/* Usually, half the interval is level widest sqrt(far + (near - far) fading), where
 * fading is persistence^max(2 stale - grace, 0). A result `crosses` if it is beyond that range.
 * Once stale passes `lapse`, results no longer narrow the interval. */
typedef struct {
    factor decay;
    real widest, near, far, slope, midway;
    Range bounds, crosses;
    int adaptive;
    int32_t grace, lapse;
} Band;

/* The constants of learn/sensor/band.py. A `real` cannot square the greatest stretch, so the
 * stretch is multiplied by sqrt(kept + newest ratio^2). */
typedef struct {
    real deviations, least_level, kept, newest, most_need;
    Range stretch;
} Stretching;

typedef struct {
    ROM Channel *channels; /* the tags, then the target */
    ROM Watch *watches;
    ROM Term *terms;
    ROM Scaling *scaler;
    Regressor regressor;
    Bias bias;
    Band band;
    Stretching stretching;
    real threshold, mad_to_sigma, slack;
    factor margin, reach; /* Beyond these shares of its range, an input is outside, and clipped. */
    int feedback;    /* the last result is the regressor's last input (NARX), with no bias */
    int held_target; /* a lab value that repeats the row before is no result */
    Range believable; /* A result beyond this is a code for a fault if it equals the last such. */
    int agreeing;
    int32_t lab_delay, filling;
    int32_t error_line, need_line, crossed_line, blind_line; /* of the results that are due */
} Model;

#include "constants.h"

static int beyond(real x, Range range) { return x < range.low || x > range.high; }
static real within(real x, Range range) { return clip(x, range.low, range.high); }
static real greater(real a, real b) { return a > b ? a : b; }
static int32_t counted(int32_t rows) { return rows + (rows < NEVER); }
static int worse(int a, int b) { return a > b ? a : b; }
static real faded(factor decay, int32_t rows) { return exponential(-times(rows, decay)); }

static Range widened(Range range, factor share)
{
    const real room = times((wide)range.high - range.low, share);
    range.low -= room;
    range.high += room;
    return range;
}

/* sqrt(a^2 + b^2) for a, b >= 0. Fixed point would lose the square of a small value. */
static real hypotenuse(real a, real b)
{
    const real most = greater(a, b), ratio = most > 0 ? narrow(quotient(a + b - most, most)) : 0;
    return multiply(most, root(ONE + product(ratio, ratio)));
}

/* Returns the value from `delay` rows ago. A fresh line is filled with its first value. */
static real push(real *line, int32_t delay, real value, int fresh)
{
    for (int32_t k = delay; k > 0; k--) line[k] = fresh ? value : line[k - 1];
    line[0] = value;
    return line[delay];
}

static int push_flag(uint8_t *line, int32_t delay, int flag, int fresh)
{
    for (int32_t k = delay; k > 0; k--) line[k] = fresh ? (uint8_t)flag : line[k - 1];
    line[0] = (uint8_t)flag;
    return line[delay];
}

/* It sorts x. The median of an even count is the mean of the middle two. */
static real median(real *x, int count)
{
    for (int i = 1; i < count; i++)
        for (int k = i; k > 0 && x[k] < x[k - 1]; k--) {
            const real moved = x[k - 1];
            x[k - 1] = x[k];
            x[k] = moved;
        }
    return (x[(count - 1) / 2] + x[count / 2]) / 2;
}

/* The causal Hampel filter of channel c: z, or its window's median if z is a spike. */
static real despike(bedlevel_state *state, int c, real z)
{
    ROM Channel *channel = &model.channels[c];
    real *window = state->lines + channel->line, sorted[BEDLEVEL_WINDOW];
    push(window, channel->window - 1, z, 0);
    if (state->filled[c] < channel->window) state->filled[c]++;
    const int count = state->filled[c] < BEDLEVEL_WINDOW ? state->filled[c] : BEDLEVEL_WINDOW;
    sorted[0] = z;
    for (int k = 1; k < count; k++) sorted[k] = window[k];
    const real middle = median(sorted, count);
    for (int k = 0; k < count; k++) sorted[k] = magnitude(sorted[k] - middle);
    const real sigma = multiply(model.mad_to_sigma, median(sorted, count));
    const wide most = product(model.threshold, greater(sigma, channel->floor));
    return magnitude(z - middle) > most ? middle : z;
}

static int usable(int c, real z) /* false for NaN too */
{
    return -model.channels[c].gate <= z && z <= model.channels[c].gate;
}

/* The term's value for the series x, whose past is in `line`. */
static real follow(ROM Term *term, real *line, real x, int fresh)
{
    if (term->total) x = narrow((wide)(fresh ? 0 : line[0]) + times(x, term->rate));
    else if (!fresh) x = line[0] + times(x - line[0], term->rate);
    return push(line, term->delay, x, fresh);
}

/* Writes tag c's clean score, whether that only stands in for a reading, and its flag. Returns how
 * far its being unread may put the estimate out. */
static real condition(bedlevel_state *state, int c, real z, real *clean, int *stands_in)
{
    ROM Channel *channel = &model.channels[c];
    ROM Watch *watch = &model.watches[c];
    const int read = usable(c, z), unusable = !read && !BEDLEVEL_IS_NAN(z), fresh = !state->age;
    const real last = state->lines[channel->line];
    if (read || unusable) state->seen = 1;
    if (read) state->repeats[c] = z == last ? counted(state->repeats[c]) : 0;
    else z = last;
    state->silent[c] = read ? 0 : counted(state->silent[c]);
    *clean = despike(state, c, z);

    const int frozen = state->repeats[c] > watch->rest;
    int flag = frozen ? BEDLEVEL_TAG_FROZEN : !read || *clean != z ? BEDLEVEL_TAG_HELD : 0;
    if (unusable || beyond(*clean, channel->usual)) flag = BEDLEVEL_TAG_OUTSIDE;
    ROM Term *first = &model.terms[watch->first];
    const int earlier = push_flag(state->flags + watch->flags, first->delay, flag, fresh);
    state->tags[c] = (uint8_t)worse(flag, earlier);

    int32_t lost = unusable ? NEVER : frozen ? state->repeats[c] : 0;
    if (lost < state->silent[c] - watch->silence) lost = state->silent[c] - watch->silence;
    if (fresh && lost < watch->filling) lost = watch->filling;
    const int unread = flag == BEDLEVEL_TAG_HELD || flag == BEDLEVEL_TAG_FROZEN;
    *stands_in = unread && lost > 0 && watch->wanders;
    const real move = clip(root(times(lost, watch->wander)), 0, hypotenuse(ONE, magnitude(*clean)));
    return times(follow(first, state->lines + watch->line, move, fresh), watch->gain);
}

typedef struct { real unread, outside; } Doubts; /* standard deviations of the estimate */

/* Writes the scaled terms and each tag's flag. */
static Doubts form_terms(bedlevel_state *state, const real *inputs, real *x)
{
    Doubts doubts = {0, 0};
    for (int c = 0; c < TAGS; c++) {
        real clean, excess = 0;
        int stands_in;
        const real unread = condition(state, c, inputs[c], &clean, &stands_in);
        doubts.unread = hypotenuse(doubts.unread, unread);
        for (int t = 0; t < BEDLEVEL_TERMS; t++) {
            ROM Term *term = &model.terms[t];
            if (term->channel != c) continue;
            const real value = follow(term, state->lines + term->line, clean, !state->age);
            scale(model.scaler + t, 1, &value, x + t);
            const Range range = model.regressor.ranges[t];
            excess = greater(excess, magnitude(x[t] - within(x[t], range)));
            const real far = magnitude(x[t] - within(x[t], widened(range, model.margin)));
            if (far > model.slack && !stands_in) state->tags[c] = BEDLEVEL_TAG_OUTSIDE;
        }
        doubts.outside = hypotenuse(doubts.outside, times(excess, model.watches[c].effect));
    }
    return doubts;
}

static int status_of(const bedlevel_state *state, int starting)
{
    int worst = 0;
    for (int c = 0; c < TAGS; c++) worst = worse(worst, state->tags[c]);
    if (!state->seen) return BEDLEVEL_HELD;
    if (worst) return worst == BEDLEVEL_TAG_OUTSIDE ? BEDLEVEL_OUTSIDE : BEDLEVEL_HELD;
    return starting ? BEDLEVEL_STARTING : BEDLEVEL_OK;
}

/* A rule's strength is exp(-distance / 2). The least distance is taken off, lest all underflow. */
static real infer(ROM Rules *rules, const real *u)
{
    const int count = rules->mixing.rows;
    real x[ROOM(BEDLEVEL_FUZZY_INPUTS)], offsets[BEDLEVEL_FUZZY_INPUTS];
    wide distances[BEDLEVEL_RULES], least = 0, sum = 0, total = 0;
    apply(&rules->mixing, u, x);
    for (int r = 0; r < BEDLEVEL_RULES; r++) {
        scale(rules->memberships + r * count, count, x, offsets);
        distances[r] = sum_of_squares(offsets, count);
        if (r == 0 || distances[r] < least) least = distances[r];
    }
    for (int r = 0; r < BEDLEVEL_RULES; r++) {
        const real strength = exponential(narrow((least - distances[r]) / 2));
        sum += product(strength, respond(&rules->consequents, r, x));
        total += strength;
    }
    return narrow(quotient(sum, total));
}

/* Each centre's part is added as it is found, so that no array of them takes RAM. */
static real interpolate(ROM Kernel *kernel, const real *u)
{
    const int count = kernel->mixing.rows;
    real v[ROOM(BEDLEVEL_KERNEL_INPUTS)];
    wide sum = 0;
    apply(&kernel->mixing, u, v);
    for (int m = 0; m < kernel->heights.columns; m++) {
        ROM real *centre = kernel->centres + (int32_t)m * count;
        wide square = 0;
        for (int f = 0; f < count; f++) square += product(v[f] - centre[f], v[f] - centre[f]);
        const real r = root(square);
        sum += (wide)kernel->heights.weights[m] * multiply(ONE + r, exponential(-r));
    }
    return narrow(shifted(sum, SHIFT(&kernel->heights, 0)));
}

/* It clips x in place. */
static real regress(ROM Regressor *regressor, real *x)
{
    real curved = 0;
    for (int i = 0; i < regressor->linear.columns; i++)
        x[i] = within(x[i], widened(regressor->ranges[i], model.reach));
    for (int g = 0; g < regressor->group_count; g++) {
        ROM Group *group = regressor->groups + g;
        real some[ROOM(BEDLEVEL_TERMS + 1)], part;
        for (int i = 0; i < ROOM(BEDLEVEL_TERMS + 1); i++)
            some[i] = i < group->network.hidden.columns ? x[group->columns[i]] : 0;
        predict(&group->network, some, &part);
        curved = narrow((wide)curved + part);
    }
    if (regressor->rules) curved += infer(regressor->rules, x);
    for (int k = 0; k < regressor->kernel_count; k++)
        curved = narrow((wide)curved + interpolate(regressor->kernels + k, x));
    const real y = respond(&regressor->linear, 0, x) + curved;
    return within(y, regressor->bounds);
}

/* The row's lab value, or NaN if it does not count. */
static real result(bedlevel_state *state, real lab)
{
    const int repeated = model.held_target && lab == state->last_lab;
    state->last_lab = lab;
    if (!state->seen || !usable(TAGS, lab) || repeated) return BEDLEVEL_NAN;
    if (model.band.adaptive && beyond(lab, model.believable)) {
        if (lab == state->last_far) return BEDLEVEL_NAN;
        state->last_far = lab;
    }
    return lab;
}

/* One far error does little harm, but several running on the same side are a real jump. The gain
 * rises while the errors keep to one side. */
static void update_bias(bedlevel_offsets *offsets, ROM Bias *bias, real error)
{
    real v = error - offsets->lasting;
    const int large = magnitude(v) > bias->limit;
    if (!large || (v > 0) != (offsets->least > 0)) offsets->agreeing = 0;
    if (large) {
        if (!offsets->agreeing || magnitude(v) < magnitude(offsets->least)) offsets->least = v;
        if (++offsets->agreeing == model.agreeing) {
            offsets->lasting = narrow((wide)offsets->lasting + offsets->least);
            v = narrow((wide)v - offsets->least);
            offsets->agreeing = 0;
        }
        v = clip(v, -bias->limit, bias->limit);
    }
    offsets->mean += times(v - offsets->mean, bias->tracking);
    offsets->size += times(magnitude(v) - offsets->size, bias->tracking);
    const real signal = offsets->size > 0 ? narrow(quotient(offsets->mean, offsets->size)) : 0;
    const real lasts = multiply(greater(bias->gain, multiply(signal, signal)), v);
    offsets->lasting = narrow((wide)offsets->lasting + lasts);
    offsets->passing = times(v - lasts, bias->share);
    offsets->forgotten = clip(magnitude(error - offsets->lasting), 0, offsets->forgotten);
}

/* An assignment of the whole struct would need the library's memcpy. */
static void copy(const bedlevel_offsets *from, bedlevel_offsets *to)
{
    to->lasting = from->lasting, to->passing = from->passing, to->least = from->least;
    to->mean = from->mean, to->size = from->size, to->forgotten = from->forgotten;
    to->stale = from->stale, to->agreeing = from->agreeing;
}

/* The corrected estimate. What results teach while the sensor is `blind` is later forgotten. */
static real correct(bedlevel_state *state, real *x, real lab, int blind)
{
    bedlevel_offsets *offsets = &state->offsets;
    offsets->stale = counted(offsets->stale);
    state->saved.stale = counted(state->saved.stale);
    if (blind && !state->blind) copy(offsets, &state->saved);
    if (!blind && state->blind) copy(&state->saved, offsets);
    state->blind = (uint8_t)blind;

    const real plain = model.feedback ? 0 : regress(&model.regressor, x);
    if (!BEDLEVEL_IS_NAN(lab)) lab = model.feedback ? despike(state, TAGS, lab) : lab - plain;
    real known = push(state->lines + model.error_line, model.lab_delay, lab, 0);
    const int was_blind = push_flag(state->flags + model.blind_line, model.lab_delay, blind, 0);
    if (was_blind && !blind && !model.feedback) known = BEDLEVEL_NAN;
    if (!BEDLEVEL_IS_NAN(known)) offsets->stale = 0;
    if (model.feedback) {
        x[BEDLEVEL_TERMS] = BEDLEVEL_IS_NAN(known) ? state->last : known;
        return state->last = regress(&model.regressor, x);
    }
    if (!BEDLEVEL_IS_NAN(known)) update_bias(offsets, &model.bias, known);
    const real fading = faded(model.bias.decay, offsets->stale + model.lab_delay);
    return narrow((wide)plain + offsets->lasting + multiply(offsets->passing, fading));
}

static real usual_width(ROM Band *band, int32_t stale, real y)
{
    const real fading = 2 * stale > band->grace ? faded(band->decay, 2 * stale - band->grace) : ONE;
    const real level = greater(ONE + multiply(band->slope, y), model.stretching.least_level);
    const real share = root(band->far + product(band->near - band->far, fading));
    return multiply(band->widest, multiply(level, share));
}

/* The stretch that would put a result with this error on the edge of its interval. */
static real needed(real error, real usual, real doubt)
{
    if (error <= doubt) return 0;
    const real share = narrow(quotient(doubt, error));
    return multiply(narrow(quotient(error, usual)), root(ONE - product(share, share)));
}

static void stretch(bedlevel_state *state, ROM Stretching *by, real need)
{
    const real ratio = clip(narrow(quotient(need, state->stretch)), 0, by->most_need);
    const real change = root(by->kept + product(by->newest, multiply(ratio, ratio)));
    state->stretch = within(multiply(state->stretch, change), by->stretch);
}

void bedlevel_restart(bedlevel_state *state)
{
    bedlevel_offsets *offsets = &state->offsets;
    for (int c = 0; c < BEDLEVEL_INPUTS; c++) state->filled[c] = 0;
    push(state->lines + model.error_line, model.lab_delay, BEDLEVEL_NAN, 1);
    offsets->forgotten = greater(magnitude(offsets->lasting), offsets->forgotten);
    offsets->lasting = offsets->passing = offsets->least = offsets->mean = state->last = 0;
    offsets->size = model.bias.size;
    offsets->stale = NEVER;
    offsets->agreeing = 0;
    copy(offsets, &state->saved);
    state->age = state->midway = 0;
}

void bedlevel_start(bedlevel_state *state)
{
    for (int32_t k = 0; k < BEDLEVEL_LINES; k++) state->lines[k] = 0;
    for (int32_t k = 0; k < BEDLEVEL_FLAGS; k++) state->flags[k] = 0;
    for (int c = 0; c < BEDLEVEL_INPUTS; c++) {
        state->repeats[c] = state->tags[c] = 0;
        state->silent[c] = NEVER;
    }
    push(state->lines + model.need_line, model.lab_delay, BEDLEVEL_NAN, 1);
    state->offsets.lasting = state->offsets.forgotten = 0;
    state->last_lab = state->last_far = BEDLEVEL_NAN;
    state->stretch = ONE;
    state->crossings = state->blind = 0;
    state->seen = TAGS == 0;
    bedlevel_restart(state);
    state->midway = 1;
}

int bedlevel_step(bedlevel_state *state, const real inputs[BEDLEVEL_INPUTS],
                  real outputs[BEDLEVEL_OUTPUTS])
{
    ROM Band *band = &model.band;
    real x[ROOM(BEDLEVEL_TERMS + 1)];
    const Doubts doubts = form_terms(state, inputs, x);
    const real deviations = model.stretching.deviations;
    const int started = state->age >= model.filling, midway = state->midway && band->midway > 0;
    const int blind = midway || (started && multiply(deviations, doubts.unread) > band->widest);
    const real lab = result(state, inputs[TAGS]), y = correct(state, x, lab, blind);
    const real usual = usual_width(band, state->offsets.stale, y);
    const real forgotten = band->adaptive ? state->offsets.forgotten : 0;
    const real spread = hypotenuse(hypotenuse(doubts.unread, doubts.outside), forgotten);
    const real doubt = hypotenuse(multiply(deviations, spread), midway ? band->midway : 0);

    const int known = !BEDLEVEL_IS_NAN(lab), crossed = known && beyond(lab, band->crosses);
    real need = BEDLEVEL_NAN;
    if (known && !blind && usual > 0) need = needed(magnitude(lab - y), usual, doubt);
    need = push(state->lines + model.need_line, model.lab_delay, need, 0);
    if (band->adaptive && !BEDLEVEL_IS_NAN(need)) stretch(state, &model.stretching, need);
    if (push_flag(state->flags + model.crossed_line, model.lab_delay, crossed, 0))
        state->crossings += state->crossings < model.agreeing;

    const real least = state->offsets.stale > band->lapse ? ONE : 0;
    const real half = hypotenuse(multiply(greater(state->stretch, least), usual), doubt);
    outputs[0] = y, outputs[1] = y - half, outputs[2] = y + half;
    for (int k = 0; k < BEDLEVEL_OUTPUTS; k++)
        if (!state->seen) outputs[k] = BEDLEVEL_NAN;
        else if (state->crossings < model.agreeing) outputs[k] = within(outputs[k], band->bounds);
    const int status = status_of(state, !started || midway);
    state->age = counted(state->age);
    return status;
}
