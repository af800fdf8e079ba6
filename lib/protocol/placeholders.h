/* {task} and {line} in a job's arguments, paths and globs. Doubled braces give the literal. */
#ifndef DESKGRID_PROTOCOL_PLACEHOLDERS_H
#define DESKGRID_PROTOCOL_PLACEHOLDERS_H

#include "protocol/schema.h"

#define DG_LINE_MARK "{line}"

/* These two return NULL when memory runs out. */

char *dg_expand_task(struct dg_arena *arena, const char *text, unsigned task);

/* Also replaces {line}, unless `line` is NULL. With `is_glob`, the line's characters match only
 * themselves. */
char *dg_expand(struct dg_arena *arena, const char *text, unsigned task,
                const struct dg_excerpt *line, bool is_glob);

/* Whether dg_expand would put the line into the text. */
bool dg_takes_line(const char *text);

#endif
