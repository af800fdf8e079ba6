/* Results that are collected for one message, and weighed so that it stays within the limits. */
#ifndef DESKGRID_SLAVE_WORK_BATCH_H
#define DESKGRID_SLAVE_WORK_BATCH_H

#include "protocol/message.h"

/* Start from {0}. */
struct dg_batch {
    struct dg_result_list results;
    size_t weight; /* about the bytes of their XML */
    struct dg_arena arena;
};

void dg_batch_add(struct dg_batch *batch, const struct dg_result *result);

/* Whether it should leave now, so that even the largest result can never take it over the limits of
 * a message. */
bool dg_batch_is_full(const struct dg_batch *batch);

/* Leaves the batch empty. The message owns the results, and its arena tells of a failure. */
struct dg_message dg_batch_take(struct dg_batch *batch);

/* The most that one task's or gang's list of files may weigh. */
#define DG_FILES_WEIGHT_LIMIT (14 * DG_MIB)

size_t dg_file_weight(const struct dg_file *file);

#endif
