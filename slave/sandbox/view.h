/* A view is a mount namespace that holds nothing but what is permitted, each at its usual path, and
 * a /tmp, /var/tmp and /dev/shm of its own, in memory. Unlike Landlock, it also keeps tasks from
 * changing the modes and times of the owner's files. */
#ifndef DESKGRID_SLAVE_SANDBOX_VIEW_H
#define DESKGRID_SLAVE_SANDBOX_VIEW_H

#include "sandbox/permits.h"

struct dg_view {
    int namespace_fd, root_fd; /* -1 if there is none */
    uint64_t bare_files;       /* that the root had before any task ran */
};

/* What the views of one process have in common. */
struct dg_scaffold {
    char *root;       /* an empty folder to build on */
    char *shared_shm; /* the /dev/shm of them all, or NULL */
};

/* Moves the caller, which must have one thread, to namespaces in which it may make views. With
 * `shared_size`, these share a /dev/shm of that many bytes. */
int dg_scaffold_open(struct dg_scaffold *scaffold, const char *state, uint64_t shared_size,
                     struct dg_arena *arena, struct dg_error *error);

/* `folder` is writable, beside the permits. The view has room for `size` bytes of files. `inspect`
 * is called inside it, and its result is returned. */
int dg_view_open(struct dg_view *view, const struct dg_scaffold *scaffold,
                 const struct dg_permits *permits, const char *folder, uint64_t size,
                 int (*inspect)(void *context, struct dg_error *error), void *context,
                 struct dg_error *error);

/* Async-signal-safe; 0 or -errno. The working folder becomes the root. */
int dg_view_enter(const struct dg_view *view);

/* Whether tasks have left anything in the view's own folders, and how many bytes. */
bool dg_view_has_files(const struct dg_view *view, uint64_t *bytes);

/* After dg_scaffold_open: keeps the System V objects that are there from processes started later.
 * They vanish with the last process that can see them. */
void dg_scaffold_drop_ipc(void);

void dg_view_close(struct dg_view *view);

#endif
