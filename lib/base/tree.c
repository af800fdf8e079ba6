#include "base/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    REMOVAL_DEPTH_LIMIT = 64,
};

int dg_path_join(char path[PATH_MAX], const char *folder, const char *name, struct dg_error *error)
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        return dg_error_set(error, -ENAMETOOLONG, "the path is too long: %.200s...", path);
    return 0;
}

bool dg_folder_has(const char *folder, const char *name)
{
    char path[PATH_MAX];

    return dg_path_join(path, folder, name, NULL) == 0 && access(path, F_OK) == 0;
}

const char *dg_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

bool dg_path_is_confined(const char *path)
{
    for (;;) {
        const size_t size = strcspn(path, "/");

        if (size <= 2 && strspn(path, ".") >= size)
            return false;
        if (path[size] == '\0')
            return true;
        path += size + 1;
    }
}

static int make_one_folder(const char *path, mode_t mode, struct dg_error *error)
{
    struct stat status;

    if (mkdir(path, mode) == 0)
        return 0;

    const int cause = errno;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return 0;
    errno = cause;
    return dg_error_errno(error, "cannot make the folder %s", path);
}

int dg_folder_make_parents(const char *path, mode_t mode, struct dg_error *error)
{
    char parent[PATH_MAX];
    const size_t size = (size_t)(dg_path_name(path) - path);

    if (size <= 1)
        return 0;
    if (size > sizeof parent)
        return dg_error_set(error, -ENAMETOOLONG, "the path is too long: %.200s...", path);
    memcpy(parent, path, size - 1);
    parent[size - 1] = '\0';

    int rc = make_one_folder(parent, mode, error);
    if (rc != -ENOENT)
        return rc;
    for (char *slash = strchr(parent + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        rc = make_one_folder(parent, mode, error);
        *slash = '/';
        if (rc < 0)
            return rc;
    }
    return make_one_folder(parent, mode, error);
}

int dg_folder_make(const char *path, mode_t mode, struct dg_error *error)
{
    const int rc = dg_folder_make_parents(path, mode, error);

    return rc < 0 ? rc : make_one_folder(path, mode, error);
}

/* The lock of a process that has just been killed lives on in any child that has yet to exec. */
static int lock_patiently(int fd)
{
    const uint64_t deadline_ns = dg_now_ns() + 2 * DG_SECOND;
    const struct timespec pause = dg_timespec(10 * DG_MS);
    int rc;

    while ((rc = flock(fd, LOCK_EX | LOCK_NB)) < 0 && errno == EWOULDBLOCK &&
           dg_now_ns() < deadline_ns)
        nanosleep(&pause, NULL);
    return rc;
}

int dg_folder_claim(const char *path, int *lock_fd, struct dg_error *error)
{
    char lock[PATH_MAX];
    int rc = dg_folder_make(path, 0700, error);

    if (rc < 0 || (rc = dg_path_join(lock, path, "lock", error)) < 0)
        return rc;

    const int fd = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return dg_error_errno(error, "cannot use the folder %s", path);
    if (lock_patiently(fd) == 0) {
        *lock_fd = fd;
        return 0;
    }
    if (errno == EWOULDBLOCK)
        rc = dg_error_set(error, -EBUSY,
                          "%s is in use by another process: stop that, or choose another folder",
                          path);
    else
        rc = dg_error_errno(error, "cannot lock %s", lock);
    close(fd);
    return rc;
}

/* What lies too deep to be walked is moved up into the topmost folder, and removed from there. */
struct removal {
    int top_fd;
    bool has_lifted;
};

static void lift(struct removal *removal, int parent_fd, const char *name)
{
    struct stat status;
    char unique[32];

    if (fstatat(parent_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    snprintf(unique, sizeof unique, "lifted-%llu", (unsigned long long)status.st_ino);
    removal->has_lifted |= renameat(parent_fd, name, removal->top_fd, unique) == 0;
}

static void remove_at(struct removal *removal, int parent_fd, const char *name, unsigned depth)
{
    if (unlinkat(parent_fd, name, 0) == 0 || errno == ENOENT)
        return;
    fchmodat(parent_fd, name, 0700, AT_SYMLINK_NOFOLLOW);
    if (depth > REMOVAL_DEPTH_LIMIT) {
        lift(removal, parent_fd, name);
        return;
    }

    const int fd = openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return;

    DIR *folder = fdopendir(fd);
    if (!folder) {
        close(fd);
        return;
    }
    if (depth == 0)
        removal->top_fd = fd;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (dg_path_is_confined(entry->d_name))
            remove_at(removal, fd, entry->d_name, depth + 1);
    closedir(folder);
    unlinkat(parent_fd, name, AT_REMOVEDIR);
}

bool dg_tree_remove_at(int folder_fd, const char *name)
{
    struct removal removal;

    do {
        removal = (struct removal){0};
        remove_at(&removal, folder_fd, name, 0);
    } while (removal.has_lifted);
    return faccessat(folder_fd, name, F_OK, AT_SYMLINK_NOFOLLOW) < 0;
}

void dg_tree_remove(const char *path)
{
    dg_tree_remove_at(AT_FDCWD, path);
}
