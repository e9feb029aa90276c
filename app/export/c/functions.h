/* tanh, exp, ln and the square root: from libm for `float`, and otherwise with no library. */
#ifndef BEDLEVEL_FUNCTIONS_H
#define BEDLEVEL_FUNCTIONS_H

#include "arithmetic.h"

#if !BEDLEVEL_TABLE

#include <math.h>

#if BEDLEVEL_SENSOR
#define LIBM(name) name
#else
#define LIBM(name) name##f
#endif

static inline real exponential(real x) { return LIBM(exp)(x); }
static inline real logarithm(real x) { return LIBM(log)(x); }
static inline real root(wide x) { return LIBM(sqrt)(x); }

/* tanh. Near 0 this form loses relative precision, which a neuron does not need. It is several
 * times quicker than libm's own. */
static inline real activation(real x) { return 1 - 2 / (exponential(2 * clip(x, -20, 20)) + 1); }

#else

#define LN2 REAL(0.69314718055994531)

/* e^x = 2^k e^r, with r between -ln 2 and 0, and e^r by Taylor's series. Fixed point has x <= 0. */
static inline real exponential(real x)
{
    real power = ONE, sum = ONE;
    if (x < -60 * ONE) return 0;
    for (; x > 0; x -= LN2) power *= 2;
    for (; x < -LN2; x += LN2) power /= 2;
    for (int n = 8; n > 0; n--) sum = ONE + multiply(sum, x) / n;
    return multiply(power, sum);
}

#if BEDLEVEL_SENSOR

/* tanh, from exp. A sensor has time for that, and its intervals would magnify a table's errors. */
static inline real activation(real x)
{
    const real e = exponential(-2 * magnitude(x)), y = narrow(quotient(ONE - e, ONE + e));
    return x < 0 ? -y : y;
}

#else

/* tanh, by linear interpolation in a table with BEDLEVEL_TANH_STEPS entries to the unit. */
static inline real activation(real x)
{
    static ROM real table[] = {BEDLEVEL_TANH};
    const int last = (int)(sizeof table / sizeof *table) - 1;
    real y = table[last];
    if (magnitude(x) < last * ONE / BEDLEVEL_TANH_STEPS) {
        const real place = magnitude(x) * BEDLEVEL_TANH_STEPS;
        const int k = (int)(place / ONE);
        y = table[k] + multiply(place - k * ONE, table[k + 1] - table[k]);
    }
    return x < 0 ? -y : y;
}

#endif

/* For x > 0: ln x = k ln 2 + 2 atanh t, with t = (m - 1) / (m + 1) and m = x / 2^k in 1..2. */
static inline real logarithm(real x)
{
    real whole = 0, sum = 0;
    for (; x > 2 * ONE; x /= 2) whole += LN2;
    for (; x < ONE; x *= 2) whole -= LN2;
    const real t = narrow(quotient(x - ONE, x + ONE)), square = multiply(t, t);
    for (int n = 11; n > 0; n -= 2) sum = ONE / n + multiply(sum, square);
    return whole + 2 * multiply(t, sum);
}

/* Newton's method from above, until it stops falling. */
static inline real root(wide x)
{
    wide y, next = (x + ONE) / 2;
    if (!(x > 0)) return 0;
    do {
        y = next;
        next = (y + quotient(x, y)) / 2;
    } while (next < y);
    return narrow(y);
}

#endif
#endif
