/* The loader's index of the libraries that are installed: /etc/ld.so.cache. */
#ifndef DESKGRID_ORDER_LIBRARY_INDEX_H
#define DESKGRID_ORDER_LIBRARY_INDEX_H

#include "base/buffer.h"

/* Leaves the buffer empty if there is no index. */
void dg_library_index_load(struct dg_buffer *index);

/* Returns each path that is listed for the name, and then NULL. *cursor starts at 0. Builds for
 * particular processors are passed over, since a slave may have another. */
const char *dg_library_index_next(const struct dg_buffer *index, const char *name, size_t *cursor);

#endif
