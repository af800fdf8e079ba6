/* A folder that fetched files are put into, and that no path and no link can lead out of. */
#ifndef DESKGRID_CLIENT_FETCH_FOLDER_H
#define DESKGRID_CLIENT_FETCH_FOLDER_H

#include "base/tree.h"
#include "protocol/spec.h"

struct dg_fetch_folder {
    const char *path;
    /* Files arrive in this folder first. It outlasts a kill, so that they can be resumed. */
    char staging[PATH_MAX];
    int folder_fd, staging_fd;
    mode_t allowed_mode; /* what the umask leaves */
    /* Is told of a link, or of a file or folder in the place of the other, that was in the way. */
    void (*moved)(void *context, const char *path, const char *new_name);
    void *context;
};

/* Set `path`, `moved` and `context` beforehand. Makes the folder if need be, and waits for any
 * other process that fetches this job into it. Close it also after a failure. */
int dg_fetch_folder_open(struct dg_fetch_folder *target, uint64_t job, struct dg_error *error);
void dg_fetch_folder_close(struct dg_fetch_folder *target, bool keep_staging);

/* Whether the file is in its place, "RANK/PATH", already. */
bool dg_fetch_folder_has(const struct dg_fetch_folder *target, const struct dg_file *file);

/* Moves the file from that name in the staging folder to its place, where it replaces only a plain
 * file. */
int dg_fetch_folder_place(const struct dg_fetch_folder *target, const char *name,
                          const struct dg_file *file, struct dg_error *error);

#endif
