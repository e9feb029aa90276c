/* The operations that differ between fixed and floating point.
 *
 * real    a value. In fixed point it stays within BEDLEVEL_LIMIT, so four can be added safely
 * wide    a value on the same scale, with room for sums of squares
 * weight  an entry of a matrix. In fixed point, its row's `shift` says how many bits are fraction
 * factor  a constant of any size to multiply by
 */
#ifndef BEDLEVEL_ARITHMETIC_H
#define BEDLEVEL_ARITHMETIC_H

#include "bedlevel.h"

/* ROM stands for `const` on each of the model's constants, and on each pointer to one. An AVR reads
 * its flash with special instructions, so plain `const` data would be copied to its RAM.
 * Without `volatile`, the optimiser of avr-gcc 5 reads parts of such structs from RAM. */
#if defined(__FLASH) && !defined(__STRICT_ANSI__)
#define ROM const volatile __flash
#pragma GCC diagnostic error "-Waddr-space-convert"
#if BEDLEVEL_CONSTANT_BYTES > 65000 /* The interrupt vectors come before the constants. */
#error "An AVR reaches constants only in its first 64 KB of flash. Export a smaller model."
#endif
#else
#define ROM const
#ifdef __AVR__
#pragma message "The model's constants go to RAM. Compile with -std=gnu11 to keep them in flash."
#endif
#endif

#ifdef _MSC_VER /* It knows `restrict` only with /std:c11. */
#define RESTRICT __restrict
#else
#define RESTRICT restrict
#endif

#ifdef __AVR__ /* Each copy of a 64-bit operation would take hundreds of its bytes. */
#define SHARED static __attribute__((noinline, unused))
#else
#define SHARED static inline
#endif

typedef bedlevel_real real;
#define ONE BEDLEVEL_ONE

#if BEDLEVEL_FIXED

typedef int64_t wide;
#if BEDLEVEL_SENSOR
typedef int32_t weight;
#else
typedef int16_t weight;
#endif
typedef struct { int32_t mantissa, shift; } factor;
typedef char right_shifts_must_keep_the_sign[(INT64_C(-2) >> 1) == -1 ? 1 : -1];

#define REAL(constant) ((real)((constant) * ONE + 0.5))
#define SHIFT(layer, row) ((layer)->shifts[row])
#define LANES 1

/* x / 2^shift, with halves rounded up. */
static inline wide shifted(wide x, int shift) { return (x + ((wide)1 << shift >> 1)) >> shift; }

SHARED real narrow(wide x)
{
    return (real)(x < -BEDLEVEL_LIMIT ? -BEDLEVEL_LIMIT : x > BEDLEVEL_LIMIT ? BEDLEVEL_LIMIT : x);
}

SHARED wide product(real a, real b) { return shifted((wide)a * b, BEDLEVEL_FRACTION_BITS); }
SHARED wide quotient(wide a, wide b) { return a * ONE / b; }
SHARED real times(wide x, factor f) { return narrow(shifted(x * f.mantissa, f.shift)); }

#else

typedef real wide;
typedef real weight;
typedef real factor;

#define REAL(constant) ((real)(constant))
#define SHIFT(layer, row) 0
#define LANES 8 /* partial sums of a dot product: they lose fewer digits, and can run at once */

static inline wide shifted(wide x, int shift) { return (void)shift, x; }
static inline real narrow(wide x) { return x; }
static inline wide product(real a, real b) { return a * b; }
static inline wide quotient(wide a, wide b) { return a / b; }
static inline real times(wide x, factor f) { return x * f; }

#endif

SHARED real multiply(real a, real b) { return narrow(product(a, b)); }
static inline real magnitude(real x) { return x < 0 ? -x : x; }
static inline real clip(real x, real low, real high) { return x < low ? low : x > high ? high : x; }

#endif
