/* The arithmetic of annealing. A float's bits are close to its logarithm, which is all that is
 * needed here; libm's logarithm is slower, and may round differently from machine to machine. */
#ifndef DESKGRID_PLACEMENT_HEAT_H
#define DESKGRID_PLACEMENT_HEAT_H

#include <stdint.h>
#include <string.h>

static inline int32_t dg_float_bits(float value)
{
    int32_t bits;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float dg_bits_float(int32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The natural logarithm, within 0.06. */
static inline float dg_heat_log(float value)
{
    const float ln_2 = 0.693147F;

    return ln_2 * 0x1p-23F * (float)(dg_float_bits(value) - dg_float_bits(1));
}

/* The largest rise in cost that a move may bring: the temperature times -ln of a random fraction,
 * from 24 random bits. */
static inline float dg_heat_allowance(float temperature, uint64_t bits)
{
    return -temperature * dg_heat_log((float)((int32_t)(bits & 0xffffff) + 1) * 0x1p-24F);
}

/* Geometrically from one temperature to another, as `share` goes from 0 to 1. */
static inline float dg_heat_between(float from, float to, double share)
{
    return dg_bits_float(dg_float_bits(from) +
                         (int32_t)(share * (dg_float_bits(to) - dg_float_bits(from))));
}

#endif
