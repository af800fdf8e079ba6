/* Whole small files. */
#ifndef DESKGRID_BASE_FILE_H
#define DESKGRID_BASE_FILE_H

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

/* Appends the file to `out`. -EFBIG if it holds more than `limit` bytes. */
int dg_file_read(const char *path, size_t limit, struct dg_buffer *out, struct dg_error *error);

/* The same for what is left of an open file or pipe. Errors call it `name`. */
int dg_read_all(int fd, const char *name, size_t limit, struct dg_buffer *out,
                struct dg_error *error);

/* Writes a file durably and all at once: a crash leaves the old content or the new. */
int dg_file_replace(const char *path, const void *data, size_t size, mode_t mode,
                    struct dg_error *error);

/* The same, but -EEXIST if the file is there, even if another process has only just made it. */
int dg_file_create(const char *path, const void *data, size_t size, mode_t mode,
                   struct dg_error *error);

/* Writes everything to a blocking descriptor. Returns 0 or -errno. */
int dg_write_all(int fd, const void *data, size_t size);

/* The same for a descriptor that is shared with other processes, one of which may have made it
 * non-blocking. */
int dg_write_waiting(int fd, const void *data, size_t size);

#endif
