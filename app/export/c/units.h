/* Between values in the files' units and bedlevel_real. Firmware that has no use for `double` can
 * leave this file out, and apply the centres and units of columns.h in its own way. */
#include "bedlevel.h"

#ifndef BEDLEVEL_UNITS_H
#define BEDLEVEL_UNITS_H

typedef struct { double centre, unit; } bedlevel_column;

/* On an AVR the columns stay in flash. Arduino includes this file from C++, which lacks __flash. */
#ifdef __AVR__
#include <avr/pgmspace.h>
#define BEDLEVEL_PROGMEM PROGMEM
#define BEDLEVEL_READ(column, stored) memcpy_P(&(column), &(stored), sizeof(column))
#else
#define BEDLEVEL_PROGMEM
#define BEDLEVEL_READ(column, stored) ((column) = (stored))
#endif

#include "columns.h"

/* A value that is not finite, or is an instrument's or a historian's error code, is no reading. */
static inline bedlevel_real bedlevel_input(int index, double value)
{
    bedlevel_column column;
    BEDLEVEL_READ(column, bedlevel_inputs[BEDLEVEL_SENSOR ? index : 0]);
    if (!(-BEDLEVEL_OVERFLOW < value && value < BEDLEVEL_OVERFLOW)) return BEDLEVEL_NAN;
    if (BEDLEVEL_IS_MISSING(value)) return BEDLEVEL_NAN;
    const double x = (value - column.centre) / column.unit * BEDLEVEL_ONE;
    if (x <= -BEDLEVEL_LIMIT) return -BEDLEVEL_LIMIT;
    if (x >= BEDLEVEL_LIMIT) return BEDLEVEL_LIMIT;
    return (bedlevel_real)(!BEDLEVEL_FIXED ? x : x < 0 ? x - 0.5 : x + 0.5);
}

/* NaN where there is no value. */
static inline double bedlevel_output(int index, bedlevel_real x)
{
    bedlevel_column column;
    BEDLEVEL_READ(column, bedlevel_outputs[index]);
    if (BEDLEVEL_IS_NAN(x)) return (double)BEDLEVEL_FLOAT_NAN;
    return (double)x / BEDLEVEL_ONE * column.unit + column.centre;
}

#endif
