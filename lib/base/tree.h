/* Paths and folders. */
#ifndef DESKGRID_BASE_TREE_H
#define DESKGRID_BASE_TREE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Writes "FOLDER/NAME". -ENAMETOOLONG. */
int dg_path_join(char path[PATH_MAX], const char *folder, const char *name, struct dg_error *error);

bool dg_folder_has(const char *folder, const char *name);

/* What follows the last slash. */
const char *dg_path_name(const char *path);

/* Whether the path stays below the folder that it starts from: it is relative, and none of its
 * parts is empty, "." or "..". */
bool dg_path_is_confined(const char *path);

/* Makes a folder and those above it, as far as they are missing. */
int dg_folder_make(const char *path, mode_t mode, struct dg_error *error);

/* The same for the folders above the path only. */
int dg_folder_make_parents(const char *path, mode_t mode, struct dg_error *error);

/* Makes a private folder if need be, and keeps other processes that ask out of it until *lock_fd is
 * closed. -EBUSY if another keeps it for 2 s more. */
int dg_folder_claim(const char *path, int *lock_fd, struct dg_error *error);

/* Removes as much as it can, also what is write-protected, and follows no link. */
void dg_tree_remove(const char *path);
/* The same within an open folder. Returns whether all is gone. */
bool dg_tree_remove_at(int folder_fd, const char *name);

/* Copies from one open file to another, to its end. Returns 0 or -errno. */
int dg_bytes_copy(int from, int to);

/* Closes a file whose writing gave `rc`. Returns the first failure as -errno, and leaves it in
 * errno: NFS may tell of a full disk or quota only now. */
int dg_close_written(int fd, int rc);
/* `to` must not exist. */
int dg_file_copy(const char *from, const char *to, mode_t mode, struct dg_error *error);

#endif
