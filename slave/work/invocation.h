/* A task's arguments and environment. Memory that runs out marks the arena as failed. */
#ifndef DESKGRID_SLAVE_WORK_INVOCATION_H
#define DESKGRID_SLAVE_WORK_INVOCATION_H

#include "work/keeper.h"

/* The variables that all tasks of a workspace share. `workspace` is NULL on a private slave. */
struct dg_texts dg_invocation_settings(const struct dg_keeper *keeper, const char *workspace,
                                       struct dg_arena *arena);

/* Those, and the unit's own. `link_fd` is -1 for none. The list ends with NULL. */
const char **dg_invocation_environment(const struct dg_texts *settings, struct dg_unit unit,
                                       int link_fd, struct dg_arena *arena);

/* The texts with the task's number and line in them. The list ends with NULL, and has `room` free
 * places before them. */
const char **dg_invocation_expand(struct dg_keeper *keeper, const struct dg_texts *texts,
                                  size_t room, unsigned task, struct dg_arena *arena);

#endif
