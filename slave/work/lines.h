/* The lines of a file that has one for each task. */
#ifndef DESKGRID_SLAVE_WORK_LINES_H
#define DESKGRID_SLAVE_WORK_LINES_H

#include "protocol/schema.h"

/* Tasks come nearly in order, so it keeps its place instead of an index. Start from {0}. */
struct dg_lines {
    const char *text;
    size_t size;
    size_t at; /* where the line after the first `passed` begins */
    unsigned passed;
};

int dg_lines_open(struct dg_lines *lines, const char *path, struct dg_error *error);
void dg_lines_close(struct dg_lines *lines);

/* The line of that number, from 1, without LF, CRLF or BOM. It is empty if there is none. */
struct dg_excerpt dg_lines_find(struct dg_lines *lines, unsigned number);

#endif
