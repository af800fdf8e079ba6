/* What a slave reports of its machine. */
#ifndef DESKGRID_SLAVE_MACHINE_MACHINE_H
#define DESKGRID_SLAVE_MACHINE_MACHINE_H

#include <limits.h>

#include "base/buffer.h"
#include "protocol/membership.h"

/* What the owner has set. Sizes are in bytes, and 0 is no cap. */
struct dg_machine_options {
    uint64_t memory, disk;
    struct dg_texts labels;
};

/* Fills in all but the sandbox. */
void dg_machine_describe(struct dg_machine *machine, const struct dg_machine_options *options,
                         bool is_dedicated);

/* The PATH for tasks: the slave's, less what the sandbox hides. */
const char *dg_machine_path(void);

/* Takes the first folder off a list such as PATH. False at its end. */
bool dg_path_next_folder(const char **path, char folder[PATH_MAX]);

/* What has last been found. Start from {0}. */
struct dg_survey {
    uint64_t disk;
    struct dg_buffer software;
    uint64_t path_stamp;
};

/* Looks again, which costs a few system calls unless programs have come or gone. Returns whether
 * there is news for the master. Sets the condition's `disk`, by the room in `folder`, and its
 * `software` only if that has changed. */
bool dg_survey_refresh(struct dg_survey *survey, const struct dg_machine_options *options,
                       const char *folder, struct dg_condition *condition);

void dg_survey_close(struct dg_survey *survey);

#endif
