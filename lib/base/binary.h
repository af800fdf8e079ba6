/* What a program or shared library says about itself, read without running it. */
#ifndef DESKGRID_BASE_BINARY_H
#define DESKGRID_BASE_BINARY_H

#include <stdint.h>

#include "base/arena.h"

struct dg_binary {
    uint32_t kind;    /* binaries can be linked together if this is equal */
    const char *arch; /* as `uname -m` says it; NULL if unknown, or if several can run it */
    const char *rpath, *runpath; /* or NULL */
    const char **needed;         /* the names of the libraries that it links to */
    size_t needed_count;
    const char *glibc; /* the oldest release that can load it, as "2.34"; or NULL */
};

/* Whether the file is an ELF binary. Of one with another word size or byte order than this
 * program's, only `kind` and `arch` are read. Look at the arena's `failed` afterwards. */
bool dg_binary_read(struct dg_binary *binary, const char *path, struct dg_arena *arena);

/* Whether the file is a binary that a release of glibc, such as "2.31", is too old to load. */
bool dg_binary_needs_more_than(const char *path, const char *release);

/* The same for the C library that this program runs on. */
bool dg_binary_is_too_new(const char *path);

#endif
