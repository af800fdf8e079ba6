/* Copies of the protocol's records, which outlive the message that brought them. Where memory runs
 * out, the arena is marked as failed. */
#ifndef DESKGRID_SLAVE_WORK_RECORDS_H
#define DESKGRID_SLAVE_WORK_RECORDS_H

#include "protocol/message.h"

/* A unit with what is only its own: inputs, and the checkpoint that it starts from. */
struct dg_assignment {
    struct dg_unit unit;
    struct dg_files files;
    struct dg_checkpoint checkpoint; /* its number is 0 if there is none */
    struct dg_arena arena;
};

/* Copies what the lists have for the assignment's task. Returns 0 or -ENOMEM. */
int dg_assignment_fill(struct dg_assignment *assignment, const struct dg_files *files,
                       const struct dg_checkpoints *checkpoints);

/* The list must have been built by these two alone. */
void dg_files_add(struct dg_files *files, const struct dg_file *file, struct dg_arena *arena);
void dg_files_add_all(struct dg_files *files, const struct dg_files *more, struct dg_arena *arena);

/* Takes over the message's arena. */
void dg_message_keep(struct dg_message *place, struct dg_message *message);

/* Results that are collected for one message. Start from {0}. */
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
