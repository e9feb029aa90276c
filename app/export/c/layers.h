/* Scalings, matrices and networks. */
#ifndef BEDLEVEL_LAYERS_H
#define BEDLEVEL_LAYERS_H

#include "functions.h"

/* The length of an array for n values. With less, GCC warns of loops below that never run. */
#define ROOM(n) ((n) > LANES ? (n) : LANES + 1)

/* y = (x - centre) by */
typedef struct { real centre; factor by; } Scaling;

/* y = W x + b. Each of the `rows` has `columns` weights and then its bias. */
typedef struct {
    int rows, columns;
    ROM weight *weights;
    ROM uint8_t *shifts;
} Layer;

/* y = output(tanh(hidden(x))) */
typedef struct { Layer hidden, output; } Network;

/* x and y may be the same array. */
static inline void scale(ROM Scaling *scalings, int count, const real *x, real *y)
{
    for (int i = 0; i < count; i++) y[i] = times((wide)x[i] - scalings[i].centre, scalings[i].by);
}

static inline ROM weight *row_of(ROM Layer *layer, int row)
{
    return layer->weights + (int32_t)row * (layer->columns + 1);
}

/* One entry of W x + b. */
static inline real respond(ROM Layer *layer, int row, const real *x)
{
    ROM weight *w = row_of(layer, row);
    wide lanes[LANES], sum = (wide)w[layer->columns] * ONE;
    const int rest = layer->columns - layer->columns % LANES;
    for (int k = 0; k < LANES; k++) lanes[k] = 0;
    for (int i = 0; i < rest; i += LANES)
        for (int k = 0; k < LANES; k++) lanes[k] += (wide)w[i + k] * x[i + k];
    for (int i = rest; i < layer->columns; i++) sum += (wide)w[i] * x[i];
    for (int k = 0; k < LANES; k++) sum += lanes[k];
    return narrow(shifted(sum, SHIFT(layer, row)));
}

static inline void apply(ROM Layer *layer, const real *x, real *y)
{
    for (int row = 0; row < layer->rows; row++) y[row] = respond(layer, row, x);
}

static inline void predict(ROM Network *network, const real *x, real *y)
{
    real a[ROOM(BEDLEVEL_HIDDEN)];
    int h = 0;
    do a[h] = activation(respond(&network->hidden, h, x));
    while (++h < network->hidden.rows);
    apply(&network->output, a, y);
}

static inline wide sum_of_squares(const real *x, int count)
{
    wide sum = 0;
    for (int i = 0; i < count; i++) sum += product(x[i], x[i]);
    return sum;
}

#endif
