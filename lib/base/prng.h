/* Repeatable pseudo-random numbers (SplitMix64), for simulations and jitter; never for secrets.
 * Any value is a good seed for the state. */
#ifndef DESKGRID_BASE_PRNG_H
#define DESKGRID_BASE_PRNG_H

#include <stdint.h>

static inline uint64_t dg_prng_next(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);

    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* From 0 to limit - 1. */
static inline uint64_t dg_prng_below(uint64_t *state, uint64_t limit)
{
    return dg_prng_next(state) % limit;
}

/* From 0 up to, but not including, 1. */
static inline double dg_prng_fraction(uint64_t *state)
{
    return (double)(dg_prng_next(state) >> 11) * 0x1p-53;
}

#endif
