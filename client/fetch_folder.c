#include "client/fetch_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/hash.h"
#include "protocol/transfer.h"

#define MODE_PROBE "mode"
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

/* Makes sure that the last name of `path`, in the folder `at`, is absent or of that kind. Anything
 * else is renamed as by `cp --backup=numbered`. Fails as a system call does. */
static int clear_the_way(const struct dg_landing *landing, int at, const char *path, mode_t kind)
{
    const char *name = dg_path_name(path);
    char new_name[NAME_MAX + 1];
    struct stat status;
    unsigned number = 0;

    if (fstatat(at, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || (status.st_mode & S_IFMT) == kind)
        return 0;
    do
        snprintf(new_name, sizeof new_name, "%.240s.~%u~", name, ++number);
    while (fstatat(at, new_name, &status, AT_SYMLINK_NOFOLLOW) == 0);
    if (renameat(at, name, at, new_name) < 0)
        return -1;
    landing->moved(landing->context, path, new_name);
    return 0;
}

static int enter(const struct dg_landing *landing, int at, const char *path, mode_t mode)
{
    if (clear_the_way(landing, at, path, S_IFDIR) < 0 ||
        (mkdirat(at, dg_path_name(path), mode) < 0 && errno != EEXIST))
        return -1;
    return openat(at, dg_path_name(path), FOLDER_FLAGS);
}

/* Opens the folder that holds the path, one name at a time, so that no link is followed. */
static int open_parent(const struct dg_landing *landing, char *path, bool may_make)
{
    int at = fcntl(landing->folder_fd, F_DUPFD_CLOEXEC, 0);

    for (char *slash = path; at >= 0 && (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';

        const int below = may_make ? enter(landing, at, path, 0777)
                                   : openat(at, dg_path_name(path), FOLDER_FLAGS);
        const int cause = errno;
        close(at);
        errno = cause;
        at = below;
    }
    return at;
}

static bool find_place(const struct dg_file *file, char path[PATH_MAX])
{
    return dg_path_is_confined(file->path) &&
           snprintf(path, PATH_MAX, "%u/%s", file->rank, file->path) < PATH_MAX;
}

bool dg_landing_has(const struct dg_landing *landing, const struct dg_file *file)
{
    char path[PATH_MAX];
    char whole_path[PATH_MAX];
    char hash[DG_HASH_TEXT_SIZE];
    struct stat status;
    uint64_t size;
    const int at = find_place(file, path) ? open_parent(landing, path, false) : -1;

    if (at < 0)
        return false;

    const bool is_alike = fstatat(at, dg_path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                          S_ISREG(status.st_mode) && (uint64_t)status.st_size == file->size;
    close(at);
    return is_alike && dg_path_join(whole_path, landing->folder, path, NULL) == 0 &&
           dg_hash_file(whole_path, hash, &size, NULL) == 0 && strcmp(hash, file->hash) == 0;
}

int dg_landing_place(const struct dg_landing *landing, const char *name, const struct dg_file *file,
                     struct dg_error *error)
{
    char path[PATH_MAX];
    int rc = 0;

    if (!find_place(file, path))
        return dg_error_set(error, -EPROTO, "the path %s leaves its task's folder", file->path);

    const int at = open_parent(landing, path, true);
    if (at < 0 || clear_the_way(landing, at, path, S_IFREG) < 0 ||
        renameat(landing->porch_fd, name, at, dg_path_name(path)) < 0)
        rc = dg_error_errno(error, "cannot write %s/%s", landing->folder, path);
    if (at >= 0)
        close(at);
    return rc;
}

/* Whoever had the lock before has removed the porch, unless it was killed. */
static int claim_porch(struct dg_landing *landing, const char *name, struct dg_error *error)
{
    for (struct stat held, named;; close(landing->porch_fd)) {
        landing->porch_fd = enter(landing, landing->folder_fd, name, 0700);
        if (landing->porch_fd < 0 || fstat(landing->porch_fd, &held) < 0)
            return dg_error_errno(error, "cannot write in %s", landing->folder);
        flock(landing->porch_fd, LOCK_EX); /* which not every file system has */
        if (lstat(landing->porch, &named) == 0 && named.st_ino == held.st_ino)
            return 0;
    }
}

/* umask() would change the mask for a moment, under the other threads of the calling program. */
static int find_allowed_mode(struct dg_landing *landing, struct dg_error *error)
{
    struct stat status;

    unlinkat(landing->porch_fd, MODE_PROBE, AT_REMOVEDIR);
    if (mkdirat(landing->porch_fd, MODE_PROBE, 0777) < 0 ||
        fstatat(landing->porch_fd, MODE_PROBE, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return dg_error_errno(error, "cannot write in %s", landing->folder);
    landing->allowed_mode = status.st_mode & 0777;
    return 0;
}

int dg_landing_open(struct dg_landing *landing, uint64_t job, struct dg_error *error)
{
    char name[48];
    int rc;

    landing->folder_fd = landing->porch_fd = -1;
    snprintf(name, sizeof name, DG_DRAFT_PREFIX "fetch-%" PRIu64, job);
    if ((rc = dg_path_join(landing->porch, landing->folder, name, error)) < 0 ||
        (rc = dg_folder_make(landing->folder, 0777, error)) < 0)
        return rc;
    landing->folder_fd = open(landing->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (landing->folder_fd < 0)
        return dg_error_errno(error, "cannot open %s", landing->folder);
    rc = claim_porch(landing, name, error);
    return rc < 0 ? rc : find_allowed_mode(landing, error);
}

void dg_landing_close(struct dg_landing *landing, bool keep_porch)
{
    if (landing->porch_fd >= 0) {
        if (!keep_porch)
            dg_tree_remove(landing->porch);
        close(landing->porch_fd);
    }
    if (landing->folder_fd >= 0)
        close(landing->folder_fd);
}
