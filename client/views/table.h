/* Text in columns, for a terminal. No cell can steer it. */
#ifndef DESKGRID_VIEWS_TABLE_H
#define DESKGRID_VIEWS_TABLE_H

#include <stdint.h>

#include "base/buffer.h"

enum {
    DG_COLUMN_LIMIT = 13,
};

/* The numbers are ANSI's. */
enum dg_colour {
    DG_PLAIN = 0,
    DG_BOLD = 1,
    DG_RED = 31,
    DG_GREEN = 32,
    DG_YELLOW = 33,
    DG_CYAN = 36,
};

struct dg_column {
    size_t width;
    bool is_number;            /* it is aligned to the right */
    bool is_optional, is_used; /* an optional column shows only if one of its cells is not "-" */
};

struct dg_table {
    struct dg_column columns[DG_COLUMN_LIMIT];
    size_t column_count, cell_count;
    struct dg_buffer cells; /* row after row, each as its colour, its text and a NUL */
};

/* The headings are separated by commas. One that starts with '>' is over numbers, and one with '?'
 * before that is optional. */
struct dg_table dg_table_of(const char *headings);

/* An empty cell shows as "-". */
void dg_table_cell(struct dg_table *table, const char *format, ...) DG_PRINTF(2, 3);
void dg_table_word(struct dg_table *table, enum dg_colour colour, const char *word);
/* A text that is wider is cut short, and ends with "...". The width is at least 3. */
void dg_table_clipped(struct dg_table *table, const char *text, size_t width);
/* 0 shows as "-". */
void dg_table_count(struct dg_table *table, int64_t count);

/* Appends the table for standard output, and frees it. */
void dg_table_write(struct dg_table *table, struct dg_buffer *out);

/* Appends one line that is as safe as a cell. */
void dg_write_line(struct dg_buffer *out, const char *format, ...) DG_PRINTF(2, 3);

/* Appends a text that is known to be printable, in colour if standard output wants that. */
void dg_write_coloured(struct dg_buffer *out, enum dg_colour colour, const char *text);

/* Appends as much as fits of the first line that the functions above have written. */
void dg_write_clipped(struct dg_buffer *out, const char *line, size_t width);

/* Whether the descriptor is a terminal that can redraw a line. */
bool dg_is_screen(int fd);

#endif
