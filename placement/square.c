#include "placement/square.h"

#include <errno.h>
#include <stdlib.h>

#include "base/macros.h"

int dg_square_init(struct dg_square *square, size_t count)
{
    /* One spare item each, because an allocation of nothing may give NULL. */
    *square = (struct dg_square){count, calloc(count * count + 1, sizeof *square->cells),
                                 calloc(count + 1, sizeof *square->row_worst)};
    if (!square->cells || !square->row_worst)
        return -ENOMEM;
    for (size_t from = 0; from < count; from++)
        for (size_t to = 0; to < count; to++)
            square->cells[from * count + to] = from == to ? 0 : INFINITY;
    return 0;
}

void dg_square_free(struct dg_square *square)
{
    free(square->cells);
    free(square->row_worst);
    *square = (struct dg_square){0};
}

static double find_row_worst(const struct dg_square *square, size_t from)
{
    const double *row = dg_square_row(square, from);
    double worst = 0;

    for (size_t to = 0; to < square->count; to++)
        if (row[to] > worst && row[to] < INFINITY)
            worst = row[to];
    return worst;
}

void dg_square_set(struct dg_square *square, size_t from, size_t to, double value)
{
    double *cell = &square->cells[from * square->count + to];
    double *opposite = &square->cells[to * square->count + from];
    const bool was_worst = *cell == square->row_worst[from];
    const bool is_measured = isfinite(value) && value >= 0;

    if (from == to)
        return;
    *cell = is_measured ? fabs(value) : INFINITY;
    if (!dg_cell_is_measured(*opposite))
        *opposite = is_measured ? -*cell : INFINITY;
    else if (!is_measured)
        *cell = -*opposite;

    if (is_measured && value >= square->row_worst[from])
        square->row_worst[from] = *cell;
    else if (was_worst)
        square->row_worst[from] = find_row_worst(square, from);
}

double dg_square_worst(const struct dg_square *square)
{
    double worst = 0;

    for (size_t from = 0; from < square->count; from++)
        worst = DG_MAX(worst, square->row_worst[from]);
    return worst;
}
