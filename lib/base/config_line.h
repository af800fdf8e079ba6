/* The syntax of a config file, apart from what its keys mean. */
#ifndef DESKGRID_BASE_CONFIG_LINE_H
#define DESKGRID_BASE_CONFIG_LINE_H

#include "base/arena.h"
#include "base/error.h"

struct dg_config_line {
    const char *text;    /* as in the file, without its ending */
    const char *section; /* of "[section]"; else NULL */
    const char *key;     /* in lower case, with '-' for '_'; NULL for a comment or a blank line */
    const char *value;   /* NULL if the key stands alone */
};

/* Splits the next line off *rest, which becomes NULL after the last. -EINVAL or -ENOMEM. */
int dg_config_line_read(struct dg_config_line *line, char **rest, struct dg_arena *arena,
                        struct dg_error *error);

#endif
