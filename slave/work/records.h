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

#endif
