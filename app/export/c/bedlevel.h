/* A model exported by bedlevel. README.md gives its columns, sizes, errors and limits. */
#include "config.h" /* Outside the guard, it can refuse a second export of the same name. */

#ifndef BEDLEVEL_H
#define BEDLEVEL_H

#include <stdint.h>

#ifdef __GNUC__ /* This needs no C library, not even its headers. */
#define BEDLEVEL_FLOAT_NAN __builtin_nanf("")
#else
#include <math.h>
#define BEDLEVEL_FLOAT_NAN NAN
#endif

/* Inputs and outputs are bedlevel_real: (value - centre) / unit, times BEDLEVEL_ONE.
 * columns.h lists each centre and unit, and units.h converts. BEDLEVEL_NAN is "no value". */
#if BEDLEVEL_FIXED
typedef int32_t bedlevel_real;
#define BEDLEVEL_ONE (INT32_C(1) << BEDLEVEL_FRACTION_BITS)
#define BEDLEVEL_NAN INT32_MIN
#define BEDLEVEL_IS_NAN(x) ((x) == BEDLEVEL_NAN)
#else
#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "-ffast-math removes the checks for missing input. Add -fno-finite-math-only."
#elif defined(_M_FP_FAST)
#error "/fp:fast removes the checks for missing input. Use /fp:precise."
#endif
#if BEDLEVEL_SENSOR
typedef double bedlevel_real; /* so that a tie in the spike filter falls as it does in Python */
#else
typedef float bedlevel_real;
#endif
#define BEDLEVEL_ONE ((bedlevel_real)1)
#define BEDLEVEL_NAN ((bedlevel_real)BEDLEVEL_FLOAT_NAN)
#define BEDLEVEL_IS_NAN(x) ((x) != (x))
#endif

#ifdef __cplusplus
extern "C" {
#endif

#if BEDLEVEL_SENSOR

enum { BEDLEVEL_OK, BEDLEVEL_HELD, BEDLEVEL_OUTSIDE, BEDLEVEL_STARTING };
enum { BEDLEVEL_TAG_READ, BEDLEVEL_TAG_HELD, BEDLEVEL_TAG_FROZEN, BEDLEVEL_TAG_OUTSIDE };

typedef struct {
    bedlevel_real lasting, passing, least, mean, size, forgotten;
    int32_t stale; /* rows since a lab result arrived */
    uint8_t agreeing;
} bedlevel_offsets;

/* All that a sensor remembers. The caller owns it, and need look only at `tags` and
 * `midway`. */
typedef struct {
    bedlevel_real lines[BEDLEVEL_LINES];   /* the filters' windows, and the delay lines */
    bedlevel_offsets offsets, saved;       /* the bias update, now and before a tag went unread */
    bedlevel_real stretch, last, last_lab; /* The last are the previous estimate and lab value. */
    bedlevel_real last_far;                /* the last result that may be a code for a fault */
    int32_t age;                           /* rows since the restart */
    int32_t repeats[BEDLEVEL_INPUTS], silent[BEDLEVEL_INPUTS];
    int16_t filled[BEDLEVEL_INPUTS];       /* values in each filter's window */
    uint8_t tags[BEDLEVEL_INPUTS];         /* each input's BEDLEVEL_TAG_ value in the last step */
    uint8_t flags[BEDLEVEL_FLAGS];         /* their delay lines */
    uint8_t midway;                        /* The batch may have had rows before the restart. */
    uint8_t crossings, blind, seen;
} bedlevel_state;

/* Call once, before the first row. It sets `midway`. */
void bedlevel_start(bedlevel_state *state);

/* Call after a shutdown, and before a new batch. Delays, filters and corrections start afresh.
 * It clears `midway`, so set that again if the same batch goes on. */
void bedlevel_restart(bedlevel_state *state);

/* Call once for each time step. The last input is the lab result of this row's sample, if any.
 * Writes the estimate and its 90 % interval, and returns the status. */
int bedlevel_step(bedlevel_state *state, const bedlevel_real inputs[BEDLEVEL_INPUTS],
                  bedlevel_real outputs[BEDLEVEL_OUTPUTS]);

#else

enum { BEDLEVEL_OK = 0, BEDLEVEL_NO_INTERFACE = 2, BEDLEVEL_REJECTED = 3 };

/* Writes the estimates for a frame of voltages, and returns the status. */
int bedlevel_estimate(const bedlevel_real frame[BEDLEVEL_INPUTS],
                      bedlevel_real outputs[BEDLEVEL_OUTPUTS]);

#endif

#ifdef __cplusplus
}
#endif
#endif
