/* One kind of delay from each host to each, with stand-ins where it is not measured. */
#ifndef DESKGRID_PLACEMENT_SQUARE_H
#define DESKGRID_PLACEMENT_SQUARE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

struct dg_square {
    size_t count;
    /* Row by row, with a diagonal of 0. So that a row can be read alone, an unmeasured cell holds
     * the opposite direction's value, negated, or else infinity. */
    double *cells;
    double *row_worst;
};

/* Returns 0 or -ENOMEM. Free the square in either case. */
int dg_square_init(struct dg_square *square, size_t count);
void dg_square_free(struct dg_square *square);

/* A value that is negative or not finite means unmeasured. */
void dg_square_set(struct dg_square *square, size_t from, size_t to, double value);

/* The largest value measured, or 0. */
double dg_square_worst(const struct dg_square *square);

static inline const double *dg_square_row(const struct dg_square *square, size_t from)
{
    return square->cells + from * square->count;
}

static inline bool dg_cell_is_measured(double cell)
{
    return !signbit(cell) && cell < INFINITY;
}

static inline double dg_cell_value(double cell, double worst)
{
    return fabs(cell) < worst ? fabs(cell) : worst;
}

static inline double dg_square_get(const struct dg_square *square, size_t from, size_t to,
                                   double worst)
{
    return dg_cell_value(dg_square_row(square, from)[to], worst);
}

#endif
