/* Text files, however an editor has saved them. */
#ifndef DESKGRID_BASE_PROSE_H
#define DESKGRID_BASE_PROSE_H

#include "base/buffer.h"
#include "base/error.h"

enum {
    DG_LINES_LIMIT_MIB = 256,
    /* Linux passes no longer argument to a program. */
    DG_LINE_LIMIT = 128 * 1024 - 1,
};

/* These fail with -EINVAL or -ENOMEM. */

/* Appends a file, or for "-" the standard input. */
int dg_prose_read(const char *path, size_t limit, struct dg_buffer *text, struct dg_error *error);

/* Removes a byte order mark. If that is UTF-16's, the text becomes UTF-8 and the result is 1. */
int dg_prose_decode(struct dg_buffer *text, struct dg_error *error);

/* Decodes the text, ends every line with one "\n", and removes those that are blank. Byte
 * order marks go from the start of every line, where joining files leaves them. */
int dg_prose_tidy_lines(struct dg_buffer *text, size_t *count, struct dg_error *error);

#endif
