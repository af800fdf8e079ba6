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
static int clear_the_way(const struct dg_fetch_folder *target, int at, const char *path,
                         mode_t kind)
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
    target->moved(target->context, path, new_name);
    return 0;
}

static int enter(const struct dg_fetch_folder *target, int at, const char *path, mode_t mode)
{
    if (clear_the_way(target, at, path, S_IFDIR) < 0 ||
        (mkdirat(at, dg_path_name(path), mode) < 0 && errno != EEXIST))
        return -1;
    return openat(at, dg_path_name(path), FOLDER_FLAGS);
}

/* Opens the folder that holds the path, one name at a time, so that no link is followed. */
static int open_parent(const struct dg_fetch_folder *target, char *path, bool may_make)
{
    int at = fcntl(target->folder_fd, F_DUPFD_CLOEXEC, 0);

    for (char *slash = path; at >= 0 && (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';

        const int below =
            may_make ? enter(target, at, path, 0777) : openat(at, dg_path_name(path), FOLDER_FLAGS);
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

bool dg_fetch_folder_has(const struct dg_fetch_folder *target, const struct dg_file *file)
{
    char path[PATH_MAX];
    char whole_path[PATH_MAX];
    char hash[DG_HASH_TEXT_SIZE];
    struct stat status;
    uint64_t size;
    const int at = find_place(file, path) ? open_parent(target, path, false) : -1;

    if (at < 0)
        return false;

    const bool is_alike = fstatat(at, dg_path_name(path), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
                          S_ISREG(status.st_mode) && (uint64_t)status.st_size == file->size;
    close(at);
    return is_alike && dg_path_join(whole_path, target->path, path, NULL) == 0 &&
           dg_hash_file(whole_path, hash, &size, NULL) == 0 && strcmp(hash, file->hash) == 0;
}

int dg_fetch_folder_place(const struct dg_fetch_folder *target, const char *name,
                          const struct dg_file *file, struct dg_error *error)
{
    char path[PATH_MAX];
    int rc = 0;

    if (!find_place(file, path))
        return dg_error_set(error, -EPROTO, "the path %s leaves its task's folder", file->path);

    const int at = open_parent(target, path, true);
    if (at < 0 || clear_the_way(target, at, path, S_IFREG) < 0 ||
        renameat(target->staging_fd, name, at, dg_path_name(path)) < 0)
        rc = dg_error_errno(error, "cannot write %s/%s", target->path, path);
    if (at >= 0)
        close(at);
    return rc;
}

/* Whoever had the lock before has removed the staging folder, unless it was killed. */
static int claim_staging(struct dg_fetch_folder *target, const char *name, struct dg_error *error)
{
    for (struct stat held, named;; close(target->staging_fd)) {
        target->staging_fd = enter(target, target->folder_fd, name, 0700);
        if (target->staging_fd < 0 || fstat(target->staging_fd, &held) < 0)
            return dg_error_errno(error, "cannot write in %s", target->path);
        flock(target->staging_fd, LOCK_EX); /* which not every file system has */
        if (lstat(target->staging, &named) == 0 && named.st_ino == held.st_ino)
            return 0;
    }
}

/* umask() would change the mask for a moment, under the other threads of the calling program. */
static int find_allowed_mode(struct dg_fetch_folder *target, struct dg_error *error)
{
    struct stat status;

    unlinkat(target->staging_fd, MODE_PROBE, AT_REMOVEDIR);
    if (mkdirat(target->staging_fd, MODE_PROBE, 0777) < 0 ||
        fstatat(target->staging_fd, MODE_PROBE, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return dg_error_errno(error, "cannot write in %s", target->path);
    target->allowed_mode = status.st_mode & 0777;
    return 0;
}

int dg_fetch_folder_open(struct dg_fetch_folder *target, uint64_t job, struct dg_error *error)
{
    char name[48];
    int rc;

    target->folder_fd = target->staging_fd = -1;
    snprintf(name, sizeof name, DG_DRAFT_PREFIX "fetch-%" PRIu64, job);
    if ((rc = dg_path_join(target->staging, target->path, name, error)) < 0 ||
        (rc = dg_folder_make(target->path, 0777, error)) < 0)
        return rc;
    target->folder_fd = open(target->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (target->folder_fd < 0)
        return dg_error_errno(error, "cannot open %s", target->path);
    rc = claim_staging(target, name, error);
    return rc < 0 ? rc : find_allowed_mode(target, error);
}

void dg_fetch_folder_close(struct dg_fetch_folder *target, bool keep_staging)
{
    if (target->staging_fd >= 0) {
        if (!keep_staging)
            dg_tree_remove(target->staging);
        close(target->staging_fd);
    }
    if (target->folder_fd >= 0)
        close(target->folder_fd);
}
