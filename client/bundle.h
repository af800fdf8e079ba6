/* The files that go with a job: what they are called there, and where they are here. */
#ifndef DESKGRID_CLIENT_BUNDLE_H
#define DESKGRID_CLIENT_BUNDLE_H

#include "base/map.h"
#include "protocol/views.h"

/* Start from {0}. */
struct dg_bundle {
    struct dg_files files, libraries;
    struct dg_map hashes;  /* by path in the job; "" for a folder */
    struct dg_map sources; /* by hash */
    struct dg_arena arena;
};

/* Drops empty and "." parts. NULL when memory runs out. */
char *dg_path_tidy(struct dg_arena *arena, const char *path);

/* These fail with -EINVAL or -ENOMEM. */

/* Adds a file, or a folder with all that is in it, following links. It keeps its path if that is
 * below the current folder, and otherwise only its last name. */
int dg_bundle_add(struct dg_bundle *bundle, const char *path, struct dg_error *error);

/* Adds a program in the same way, and gives the path that the slave is to run. */
int dg_bundle_add_program(struct dg_bundle *bundle, const char *path, const char **remote,
                          struct dg_error *error);

int dg_bundle_add_library(struct dg_bundle *bundle, const char *path, const char *name,
                          struct dg_error *error);

/* Where the file with that hash is, or NULL. */
const char *dg_bundle_source(const struct dg_bundle *bundle, const char *hash);

/* Whether the same file was sent under the same path. */
bool dg_bundle_has(const struct dg_bundle *bundle, const struct dg_file *file);

void dg_bundle_free(struct dg_bundle *bundle);

/* 0 if the path is a file that may be run. */
int dg_check_program(const char *path, struct dg_error *error);

#endif
