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
 * has `window` rows and this `floor`. The tag's status counts again `delay` rows later. */
typedef struct {
    real gate, floor;
    Range usual;
    int window, delay;
    int32_t line, flags;
} Channel;

/* A channel, smoothed by s += rate (x - s), from `delay` rows ago. */
typedef struct {
    factor rate;
    int channel, delay;
    int32_t line;
} Term;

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
 * u is x clipped to its `reach`. */
typedef struct {
    ROM Range *reach;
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
    factor gain, passing_gain, decay;
    real limit;
    int agreeing;
} Bias;

/* Half the interval is widest sqrt(far + (near - far) persistence^max(2 stale - grace, 0)). */
typedef struct {
    factor decay;
    real widest, near, far;
    int32_t grace;
} Band;

typedef struct {
    ROM Channel *channels; /* the tags, then the target */
    ROM Term *terms;
    ROM Scaling *scaler;
    ROM Range *usual; /* of each scaled term */
    ROM Bias *bias;   /* or none: then the last result is the regressor's last input (NARX) */
    Regressor regressor;
    Band band;
    real threshold, mad_to_sigma;
    int held_target; /* a lab value that repeats the row before is no result */
    int lab_delay;
    int32_t lab_line;
} Model;

#include "constants.h"

static int beyond(real x, Range range) { return x < range.low || x > range.high; }
static int worse(int a, int b) { return a > b ? a : b; }
static real faded(factor decay, int32_t rows) { return exponential(-times(rows, decay)); }

/* Returns the value from `delay` rows ago. A fresh line is filled with its first value. */
static real push(real *line, int delay, real value, int fresh)
{
    for (int k = delay; k > 0; k--) line[k] = fresh ? value : line[k - 1];
    line[0] = value;
    return line[delay];
}

static int push_flag(uint8_t *line, int delay, int flag, int fresh)
{
    for (int k = delay; k > 0; k--) line[k] = fresh ? (uint8_t)flag : line[k - 1];
    line[0] = (uint8_t)flag;
    return line[delay];
}

/* It sorts x. The median of an even count is the mean of the middle two. */
static real median(real *x, int count)
{
    for (int i = 1; i < count; i++)
        for (int k = i; k > 0 && x[k] < x[k - 1]; k--) {
            const real greater = x[k - 1];
            x[k - 1] = x[k];
            x[k] = greater;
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
    const wide most = product(model.threshold, sigma > channel->floor ? sigma : channel->floor);
    return magnitude(z - middle) > most ? middle : z;
}

static int usable(int c, real z) /* false for NaN too */
{
    return -model.channels[c].gate <= z && z <= model.channels[c].gate;
}

/* Writes tag c's clean score, and returns the worse of its status now and at its delay. */
static int condition(bedlevel_state *state, int c, real z, real *clean)
{
    ROM Channel *channel = &model.channels[c];
    int flag = usable(c, z) ? BEDLEVEL_OK : BEDLEVEL_IS_NAN(z) ? BEDLEVEL_HELD : BEDLEVEL_OUTSIDE;
    if (!BEDLEVEL_IS_NAN(z)) state->seen = 1;
    if (flag != BEDLEVEL_OK) z = state->lines[channel->line];
    *clean = despike(state, c, z);
    if (*clean != z) flag = worse(flag, BEDLEVEL_HELD);
    if (beyond(*clean, channel->usual)) flag = BEDLEVEL_OUTSIDE;
    uint8_t *flags = state->flags + channel->flags;
    return worse(flag, push_flag(flags, channel->delay, flag, state->fresh));
}

/* Writes the scaled terms, and returns the row's status. */
static int form_terms(bedlevel_state *state, const real *inputs, real *x)
{
    real clean[BEDLEVEL_INPUTS];
    int status = BEDLEVEL_OK;
    for (int c = 0; c < TAGS; c++)
        status = worse(status, condition(state, c, inputs[c], clean + c));
    for (int t = 0; t < BEDLEVEL_TERMS; t++) {
        ROM Term *term = &model.terms[t];
        real *line = state->lines + term->line, s = clean[term->channel];
        if (!state->fresh) s = line[0] + times(s - line[0], term->rate);
        const real delayed = push(line, term->delay, s, state->fresh);
        scale(model.scaler + t, 1, &delayed, x + t);
        if (beyond(x[t], model.usual[t])) status = BEDLEVEL_OUTSIDE;
    }
    return status;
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
        x[i] = clip(x[i], regressor->reach[i].low, regressor->reach[i].high);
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
    return clip(y, regressor->bounds.low, regressor->bounds.high);
}

/* The row's lab value, or NaN if it does not count. */
static real result(bedlevel_state *state, real lab)
{
    const int repeated = model.held_target && lab == state->last_lab;
    state->last_lab = lab;
    return state->seen && usable(TAGS, lab) && !repeated ? lab : BEDLEVEL_NAN;
}

/* Takes this row's value, and returns the one that becomes known now. Either may be NaN. */
static real arrive(bedlevel_state *state, real value)
{
    const real known = push(state->lines + model.lab_line, model.lab_delay, value, 0);
    state->stale = BEDLEVEL_IS_NAN(known) ? state->stale + (state->stale < NEVER) : 0;
    return known;
}

/* One far error does little harm, but several running on the same side are a real jump. */
static void update_bias(bedlevel_state *state, ROM Bias *bias, real error)
{
    real v = error - state->lasting;
    const int large = magnitude(v) > bias->limit;
    if (!large || (v > 0) != (state->least > 0)) state->agreeing = 0;
    if (large) {
        if (!state->agreeing || magnitude(v) < magnitude(state->least)) state->least = v;
        if (++state->agreeing == bias->agreeing) {
            state->lasting = narrow((wide)state->lasting + state->least);
            v = narrow((wide)v - state->least);
            state->agreeing = 0;
        }
        v = clip(v, -bias->limit, bias->limit);
    }
    state->lasting = narrow(state->lasting + times(v, bias->gain));
    state->passing = times(v, bias->passing_gain);
}

static real with_bias(bedlevel_state *state, ROM Bias *bias, real *x, real lab)
{
    const real y = regress(&model.regressor, x);
    const real error = arrive(state, BEDLEVEL_IS_NAN(lab) ? lab : lab - y);
    if (!BEDLEVEL_IS_NAN(error)) update_bias(state, bias, error);
    const real fading = faded(bias->decay, state->stale + model.lab_delay);
    return narrow(y + state->lasting + multiply(state->passing, fading));
}

static real with_feedback(bedlevel_state *state, real *x, real lab)
{
    const real known = arrive(state, BEDLEVEL_IS_NAN(lab) ? lab : despike(state, TAGS, lab));
    if (!BEDLEVEL_IS_NAN(known)) x[BEDLEVEL_TERMS] = known;
    return state->last = regress(&model.regressor, x);
}

static real half_width(ROM Band *band, int32_t stale)
{
    const real fading = 2 * stale > band->grace ? faded(band->decay, 2 * stale - band->grace) : ONE;
    return multiply(band->widest, root(band->far + product(band->near - band->far, fading)));
}

void bedlevel_restart(bedlevel_state *state)
{
    for (int c = 0; c < BEDLEVEL_INPUTS; c++) state->filled[c] = 0;
    push(state->lines + model.lab_line, model.lab_delay, BEDLEVEL_NAN, 1);
    state->lasting = state->passing = state->least = state->last = 0;
    state->stale = NEVER;
    state->agreeing = 0;
    state->fresh = 1;
}

void bedlevel_start(bedlevel_state *state)
{
    for (int32_t k = 0; k < BEDLEVEL_LINES; k++) state->lines[k] = 0;
    state->last_lab = BEDLEVEL_NAN;
    state->seen = TAGS == 0;
    bedlevel_restart(state);
}

int bedlevel_step(bedlevel_state *state, const real inputs[BEDLEVEL_INPUTS],
                  real outputs[BEDLEVEL_OUTPUTS])
{
    real x[ROOM(BEDLEVEL_TERMS + 1)];
    x[BEDLEVEL_TERMS] = state->last; /* for NARX, unless a lab result takes its place */
    const int status = form_terms(state, inputs, x);
    const real lab = result(state, inputs[TAGS]);
    const real y = model.bias ? with_bias(state, model.bias, x, lab) : with_feedback(state, x, lab);
    const real half = half_width(&model.band, state->stale);
    state->fresh = 0;
    outputs[0] = state->seen ? y : BEDLEVEL_NAN;
    outputs[1] = state->seen ? y - half : BEDLEVEL_NAN;
    outputs[2] = state->seen ? y + half : BEDLEVEL_NAN;
    return state->seen ? status : BEDLEVEL_HELD;
}
