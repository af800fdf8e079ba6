/* Rows of cells, as spreadsheets read and write them. */
#ifndef DESKGRID_PLACEMENT_FORMATS_CELLS_H
#define DESKGRID_PLACEMENT_FORMATS_CELLS_H

#include "base/buffer.h"

/* A comma, a semicolon or a tab. */
char dg_cells_separator(const char *line);

bool dg_cells_are_empty(const char *line);

/* Cuts the line up in place, trims and unquotes the cells, and returns their number. The last that
 * there is room for holds the rest of the line, unless that is empty. */
size_t dg_cells_split(char *line, char separator, char **cells, size_t capacity);

/* Reads a decimal comma too, unless commas separate. Refuses a mark that could group thousands. */
bool dg_cell_to_number(char separator, char *cell, double *value);

/* Writes a quoted cell that a spreadsheet will not take for a formula. */
void dg_cell_append_name(struct dg_buffer *out, const char *name);

/* The name in such a cell, made printable in place. */
char *dg_cell_to_name(char *cell);

#endif
