/* The indices of an array's tasks, written as in Slurm: "1-100", "0-10:2", "1,5,9", and any of
 * these with "%4" to run at most four at once. An index that is named twice counts once. */
#ifndef DESKGRID_PROTOCOL_ARRAY_H
#define DESKGRID_PROTOCOL_ARRAY_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

#define DG_NO_TASK UINT_MAX

enum {
    DG_TASK_LIMIT = 100000000, /* in one job; an index is below 2^31 */
    DG_RANGE_LIMIT = 100000,   /* in one array; and again, tasks of stepped ranges that overlap */
};

struct dg_range {
    unsigned first, last, step;
};

struct dg_array {
    struct dg_range *ranges; /* in order, and apart */
    size_t range_count;
    unsigned count;
    unsigned at_once; /* 0 for no limit */
};

/* -EINVAL or -ENOMEM, after which there is nothing to free. */
int dg_array_parse(struct dg_array *array, const char *text, struct dg_error *error);
void dg_array_free(struct dg_array *array);

/* The lowest index that is at least `from`, or DG_NO_TASK. */
unsigned dg_array_next(const struct dg_array *array, unsigned from);

/* How many indices are at least `from`. */
unsigned dg_array_count_from(const struct dg_array *array, unsigned from);

#endif
