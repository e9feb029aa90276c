/* A probe's networks: the same steps as `bedlevel estimate --network-only`. */
#include "layers.h"

/* Places among the outputs. A declared upper interface is the last. The presence of an interface
 * and the key of the interval are worked out in two more. */
enum { DEPTH, LOW, HIGH, WIDTH, SIGMA0, SIGMA1, Z, PRESENCE = BEDLEVEL_OUTPUTS, KEY };
enum { UPPER = BEDLEVEL_OUTPUTS - BEDLEVEL_UPPER };

/* With u = input(frame), a frame is familiar if |u| lies from `least` to `most`, its part along
 * the first orthonormal direction is positive, and at most `stray` |u| is outside them all. */
typedef struct {
    ROM Scaling *input;
    Layer directions;
    real least, most, stray;
} Screen;

/* x = output(f), with f = projection(input(frame)). The last `logarithms` entries of f become
 * their logarithms. If `polar`, the others become (ln |f|, f[1..] / |f|). */
typedef struct {
    ROM Scaling *input;
    Layer projection;
    int polar, logarithms;
    ROM Scaling *output;
} Features;

/* An ensemble, merged into one network, and the places of its outputs. */
typedef struct {
    ROM Features *features;
    Network network;
    ROM uint8_t *places;
} Head;

/* At this key, the interval runs from depth + low to depth + high. */
typedef struct { real key, low, high; } Knot;

typedef struct {
    Screen screen;
    int head_count, knot_count;
    ROM Head *heads;
    ROM Knot *knots;
    real threshold, tank_depth;
} Model;

#include "constants.h"

/* u -= amount times a row of the layer. */
static void take_off(ROM Layer *layer, int row, real amount, real *RESTRICT u)
{
    ROM weight *w = row_of(layer, row);
    int i = 0;
    for (; i + LANES <= BEDLEVEL_INPUTS; i += LANES)
        for (int k = 0; k < LANES; k++)
            u[i + k] -= narrow(shifted((wide)w[i + k] * amount, SHIFT(layer, row)));
    for (int k = 0; k < BEDLEVEL_INPUTS % LANES; k++)
        u[i + k] -= narrow(shifted((wide)w[i + k] * amount, SHIFT(layer, row)));
}

/* The stray part is formed outright: as a difference of squares, it would be lost in rounding. */
static int familiar(ROM Screen *screen, const real *frame, real *u)
{
    for (int i = 0; i < BEDLEVEL_INPUTS; i++)
        if (!(-BEDLEVEL_LIMIT < frame[i] && frame[i] < BEDLEVEL_LIMIT)) return 0; /* NaN too */
    scale(screen->input, BEDLEVEL_INPUTS, frame, u);
    const real size = root(sum_of_squares(u, BEDLEVEL_INPUTS));
    if (!(screen->least <= size && size <= screen->most)) return 0;
    for (int row = 0; row < screen->directions.rows; row++) {
        const real part = respond(&screen->directions, row, u);
        if (row == 0 && part <= 0) return 0;
        take_off(&screen->directions, row, part, u);
    }
    return root(sum_of_squares(u, BEDLEVEL_INPUTS)) <= multiply(screen->stray, size);
}

static void extract(ROM Features *features, const real *frame, real *u, real *x)
{
    const int count = features->projection.rows, first = count - features->logarithms;
    scale(features->input, BEDLEVEL_INPUTS, frame, u);
    apply(&features->projection, u, x);
    if (features->polar) {
        const real size = clip(root(sum_of_squares(x, first)), REAL(1e-6), BEDLEVEL_LIMIT);
        x[0] = logarithm(size);
        for (int i = 1; i < first; i++) x[i] = narrow(quotient(x[i], size));
    }
    for (int i = first; i < count; i++) x[i] = logarithm(clip(x[i], REAL(1e-4), ONE));
    scale(features->output, count, x, x);
}

/* Linear between the knots, and level beyond them. */
static void add_interval(real *values)
{
    const real depth = values[DEPTH], key = BEDLEVEL_IS_NAN(values[KEY]) ? depth : values[KEY];
    ROM Knot *below = model.knots, *above = below;
    for (int k = 1; k < model.knot_count && above->key < key; k++) below = above++;
    real share = ONE;
    if (below != above && key < above->key)
        share = narrow(quotient(key - below->key, above->key - below->key));
    values[LOW] = depth + below->low + multiply(share, above->low - below->low);
    values[HIGH] = depth + below->high + multiply(share, above->high - below->high);
}

int bedlevel_estimate(const real frame[BEDLEVEL_INPUTS], real outputs[BEDLEVEL_OUTPUTS])
{
    real u[ROOM(BEDLEVEL_INPUTS)], x[ROOM(BEDLEVEL_FEATURES)];
    real y[BEDLEVEL_OUTPUTS], values[KEY + 1];
    for (int k = 0; k < BEDLEVEL_OUTPUTS; k++) outputs[k] = values[k] = BEDLEVEL_NAN;
    for (int i = BEDLEVEL_INPUTS; i < ROOM(BEDLEVEL_INPUTS); i++) u[i] = 0;
    if (!familiar(&model.screen, frame, u)) return BEDLEVEL_REJECTED;

    ROM Features *extracted = 0;
    values[KEY] = BEDLEVEL_NAN;
    values[PRESENCE] = model.threshold; /* unless a head says less */
    for (ROM Head *head = model.heads; head < model.heads + model.head_count; head++) {
        if (head->features != extracted) extract(extracted = head->features, frame, u, x);
        predict(&head->network, x, y);
        for (int k = 0; k < head->network.output.rows; k++) values[head->places[k]] = y[k];
    }
    for (int k = Z; k < UPPER; k++) /* those networks give ln z */
        if (!BEDLEVEL_IS_NAN(values[k]))
            outputs[k] = exponential(clip(values[k], -50 * ONE, 50 * ONE));
    if (values[PRESENCE] < model.threshold) return BEDLEVEL_NO_INTERFACE;

    values[DEPTH] = clip(values[DEPTH], 0, model.tank_depth);
    add_interval(values);
    for (int k = DEPTH; k < WIDTH; k++) outputs[k] = clip(values[k], 0, model.tank_depth);
    for (int k = WIDTH; k < Z; k++)
        if (values[k] > 0) outputs[k] = values[k];
#if BEDLEVEL_UPPER /* Its network gives the height above the depth. */
    if (outputs[DEPTH] > values[UPPER]) outputs[UPPER] = outputs[DEPTH] - values[UPPER];
#endif
    return BEDLEVEL_OK;
}
