/* What the text formats share: lines, comments and numbers, however an editor saved them. */
#ifndef DESKGRID_PLACEMENT_TEXT_H
#define DESKGRID_PLACEMENT_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"
#include "base/error.h"

struct dg_line {
    char *text; /* without its comment, and not blank; the reader may write in it */
    size_t number;
};

struct dg_text {
    struct dg_line *lines;
    size_t count;
    struct dg_buffer content;
};

/* Takes UTF-8, or UTF-16 with a byte order mark, and any line ending. Free `text` in any case. */
int dg_text_split(struct dg_text *text, const char *data, size_t size, struct dg_error *error);
void dg_text_free(struct dg_text *text);

/* Cuts space from both ends, in place. */
char *dg_text_trim(char *text);

/* A whole word such as 12, -0.5 or 1e3, whatever the locale. */
bool dg_text_to_number(const char *word, double *value);

/* To 15 digits, whatever the locale. */
void dg_text_append_number(struct dg_buffer *out, double value);

/* Hands the buffer's bytes over to `out` or, if it ran out of memory, frees them. */
int dg_text_finish(struct dg_buffer *text, char **out, struct dg_error *error);

/* Makes a word safe to quote in an error, in place: short, and without control characters. */
const char *dg_text_excerpt(char *word);

#endif
