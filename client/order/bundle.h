/* The files that go with a job: what they are called there, and where they are here. */
#ifndef DESKGRID_ORDER_BUNDLE_H
#define DESKGRID_ORDER_BUNDLE_H

#include "base/map.h"
#include "protocol/views.h"

/* Files that lie in one folder on a slave. Start from {0}, and free `hashes` at the end. */
struct dg_file_set {
    struct dg_files files;
    struct dg_map hashes; /* by path in the job; "" for a folder */
};

/* Start from {0}. */
struct dg_bundle {
    struct dg_file_set common; /* what every task gets; fill it before any other */
    struct dg_map sources;     /* by hash */
    struct dg_arena arena;
};

/* A path as a user wrote it. */
struct dg_source {
    const char *path;
    unsigned line;      /* of the job file; 0 if it is from the command line */
    const char *folder; /* where it starts, with a slash at the end; NULL for the current one */
};

/* Drops empty and "." parts. NULL when memory runs out. */
char *dg_path_tidy(struct dg_arena *arena, const char *path);

/* The path by which it can be opened. NULL when memory runs out. */
const char *dg_source_locate(const struct dg_source *source, struct dg_arena *arena);

/* The path that it gets in the job: the same if that leads downward, and otherwise only its last
 * name; "" for the folder that it starts at. NULL when memory runs out. */
const char *dg_source_name(const struct dg_source *source, struct dg_arena *arena);

/* These fail with -EINVAL or -ENOMEM. */

/* Adds a file, or a folder with all that is in it, following links. Those that the common set has
 * are left out. */
int dg_bundle_add(struct dg_bundle *bundle, struct dg_file_set *set, const struct dg_source *source,
                  struct dg_error *error);

int dg_bundle_add_library(struct dg_bundle *bundle, struct dg_files *libraries, const char *path,
                          const char *name, struct dg_error *error);

/* Adds to a list that has been built in the bundle's arena. */
int dg_bundle_append(struct dg_bundle *bundle, struct dg_files *files, const struct dg_file *file,
                     struct dg_error *error);

/* Where the file with that hash is, or NULL. */
const char *dg_bundle_source(const struct dg_bundle *bundle, const char *hash);

/* Whether every task was sent the same file under the same path. */
bool dg_bundle_has(const struct dg_bundle *bundle, const struct dg_file *file);

void dg_bundle_free(struct dg_bundle *bundle);

/* 0 if the path is a file that may be run. */
int dg_check_executable(const char *path, struct dg_error *error);

#endif
