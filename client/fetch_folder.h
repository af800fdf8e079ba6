/* A folder that fetched files are put into, and that no path and no link can lead out of. */
#ifndef DESKGRID_CLIENT_FETCH_FOLDER_H
#define DESKGRID_CLIENT_FETCH_FOLDER_H

#include "base/tree.h"
#include "protocol/spec.h"

struct dg_landing {
    const char *folder;
    /* Where files arrive before they are placed. It outlasts a kill, so that they can be resumed.
     */
    char porch[PATH_MAX];
    int folder_fd, porch_fd;
    mode_t allowed_mode; /* what the umask leaves */
    /* Is told of a link, or of a file or folder in the place of the other, that was in the way. */
    void (*moved)(void *context, const char *path, const char *new_name);
    void *context;
};

/* Set `folder`, `moved` and `context` beforehand. Makes the folder if need be, and waits for any
 * other process that fetches this job into it. Close it also after a failure. */
int dg_landing_open(struct dg_landing *landing, uint64_t job, struct dg_error *error);
void dg_landing_close(struct dg_landing *landing, bool keep_porch);

/* Whether the file is in its place, "RANK/PATH", already. */
bool dg_landing_has(const struct dg_landing *landing, const struct dg_file *file);

/* Moves the file from that name on the porch to its place, where it replaces only a plain file. */
int dg_landing_place(const struct dg_landing *landing, const char *name, const struct dg_file *file,
                     struct dg_error *error);

#endif
