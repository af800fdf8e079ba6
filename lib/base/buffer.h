/* A growing run of bytes. Start from {0}. A failed allocation sticks, so that a caller can append
 * many times and look at `failed` once. Once allocated, the bytes are followed by a NUL. */
#ifndef DESKGRID_BASE_BUFFER_H
#define DESKGRID_BASE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

struct dg_buffer {
    char *data;
    size_t size, capacity;
    bool failed;
};

/* Makes room for `extra` more bytes and returns where they go, or NULL. Follow with _commit. */
char *dg_buffer_reserve(struct dg_buffer *buffer, size_t extra);
void dg_buffer_commit(struct dg_buffer *buffer, size_t size);

/* These return 0 or -ENOMEM. */
int dg_buffer_append(struct dg_buffer *buffer, const void *data, size_t size);
int dg_buffer_printf(struct dg_buffer *buffer, const char *format, ...) DG_PRINTF(2, 3);

/* Removes bytes from the front. */
void dg_buffer_consume(struct dg_buffer *buffer, size_t size);

/* Leaves an empty buffer that can be used again. */
void dg_buffer_free(struct dg_buffer *buffer);

#endif
