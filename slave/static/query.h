#ifndef DESKGRID_SLAVE_STATIC_QUERY_H
#define DESKGRID_SLAVE_STATIC_QUERY_H

#include <stdbool.h>
#include <stddef.h>

/* Runs a program, which is looked up on the PATH, and keeps the start of its output as a text.
 * Returns whether it has printed anything. `words` ends with NULL. */
bool dg_query(const char *const *words, char *answer, size_t capacity);

#endif
