/* What the readers of tables and plans share: lines, comments and numbers, however an editor saved
 * them. */
#ifndef DESKGRID_PLACEMENT_FORMATS_LINES_H
#define DESKGRID_PLACEMENT_FORMATS_LINES_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/error.h"

struct dg_line {
    char *text; /* without its comment, and not blank; the reader may write in it */
    size_t number;
};

struct dg_line_list {
    struct dg_line *lines;
    size_t count;
    struct dg_buffer content;
};

/* Takes UTF-8, or UTF-16 with a byte order mark, and any line ending. Free `text` in any case. */
int dg_line_list_split(struct dg_line_list *text, const char *data, size_t size,
                       struct dg_error *error);
void dg_line_list_free(struct dg_line_list *text);

/* Cuts space from both ends, in place. */
char *dg_word_trim(char *text);

/* A whole word such as 12, -0.5 or 1e3, whatever the locale. */
bool dg_word_to_number(const char *word, double *value);

/* Makes a word safe to quote in an error, in place: short, and without control characters. */
const char *dg_word_excerpt(char *word);

#endif
