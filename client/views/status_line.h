/* A line of progress on standard error, which is drawn over and over. Start from {0}. */
#ifndef DESKGRID_VIEWS_STATUS_LINE_H
#define DESKGRID_VIEWS_STATUS_LINE_H

#include <stdbool.h>

struct dg_status_line {
    bool is_shown;
};

/* The text is ASCII. It is cut to the terminal's width. */
void dg_status_line_show(struct dg_status_line *line, const char *text);
void dg_status_line_erase(struct dg_status_line *line);

/* Erases it, and logs the text. Takes a void pointer, so that it serves for a client's notices. */
void dg_status_line_log(void *line, const char *text);

#endif
