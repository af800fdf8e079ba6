#include "work/harvest.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "protocol/hash.h"
#include "protocol/rules.h"
#include "work/batch.h"

struct walk {
    struct dg_harvest *harvest;
    const struct dg_harvest_plan *plan;
    struct dg_error *error;
    char full[PATH_MAX]; /* from the workspace on */
    char *path;          /* its end, from the plan's folder on */
};

static bool is_wanted(const struct walk *walk)
{
    for (size_t i = 0; i < walk->plan->globs.count; i++)
        if (dg_output_matches(walk->plan->globs.items[i], walk->path))
            return true;
    return false;
}

/* Whether a glob goes down through the folder. */
static bool may_hold_wanted(const struct walk *walk)
{
    char start[PATH_MAX];

    for (size_t i = 0; i < walk->plan->globs.count; i++) {
        snprintf(start, sizeof start, "%s", walk->plan->globs.items[i]);
        for (char *slash; (slash = strrchr(start, '/'));) {
            *slash = '\0';
            if (fnmatch(start, walk->path, FNM_PATHNAME | FNM_PERIOD) == 0)
                return true;
        }
    }
    return is_wanted(walk);
}

static int skip(struct walk *walk, int code)
{
    struct dg_harvest *harvest = walk->harvest;

    if (code == -ENAMETOOLONG)
        dg_error_set(walk->error, code,
                     "the path %.100s... is longer than %d bytes: pack its folder in an archive",
                     walk->path, DG_JOB_PATH_LIMIT);
    else
        dg_error_set(walk->error, code, "cannot %s %.200s: %s",
                     code == -ENOSPC || code == -EDQUOT ? "store" : "read",
                     *walk->path ? walk->path : ".", strerror(-code));
    if (!harvest->skip)
        return code;
    harvest->skip(harvest->context, walk->plan->mark.unit.task, walk->error);
    return 0;
}

static int copy_out(int parent, const char *name, const char *draft)
{
    const int from = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (from < 0)
        return -errno;

    const int to = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const int rc = to < 0 ? -errno : dg_close_written(to, dg_bytes_copy(from, to));
    close(from);
    return rc;
}

/* The file is hashed on the shelf, where no task can change it. One with several names is copied,
 * since the next task may have it under another. */
static int shelve(const struct dg_harvest_plan *plan, int parent, const char *name,
                  bool has_one_name, char hash[DG_HASH_TEXT_SIZE], uint64_t *size)
{
    char draft[PATH_MAX];
    char path[PATH_MAX];
    int rc = dg_shelf_path(draft, plan->job_folder, plan->mark, "draft", NULL);

    if (rc < 0)
        return rc;
    if (plan->is_in_use || !has_one_name || renameat(parent, name, AT_FDCWD, draft) < 0)
        rc = copy_out(parent, name, draft);
    if (rc == 0 && (rc = dg_hash_file(draft, hash, size, NULL)) == 0 &&
        (rc = dg_shelf_path(path, plan->job_folder, plan->mark, hash, NULL)) == 0 &&
        rename(draft, path) < 0)
        rc = -errno;
    if (rc < 0)
        unlink(draft);
    return rc;
}

static int take_file(struct walk *walk, int parent, const char *name, const struct stat *status)
{
    struct dg_harvest *harvest = walk->harvest;
    char hash[DG_HASH_TEXT_SIZE];
    struct dg_file file = {walk->path, hash, .executable = status->st_mode & S_IXUSR,
                           .rank = walk->plan->mark.unit.task};

    if (strlen(walk->path) > DG_JOB_PATH_LIMIT)
        return skip(walk, -ENAMETOOLONG);
    if (harvest->files.count == DG_FILE_LIMIT)
        return dg_error_set(walk->error, -E2BIG,
                            "there are more than %d outputs: pack them in an archive",
                            DG_FILE_LIMIT);
    harvest->weight += dg_file_weight(&file);
    if (harvest->weight > DG_FILES_WEIGHT_LIMIT)
        return dg_error_set(walk->error, -E2BIG,
                            "the list of outputs is too long: pack them in an archive");

    const int rc = shelve(walk->plan, parent, name, status->st_nlink == 1, hash, &file.size);
    if (rc < 0)
        return rc == -ENOENT ? 0 : skip(walk, rc);
    dg_files_add(&harvest->files, &file, &harvest->arena);
    return harvest->arena.failed ? dg_error_no_memory(walk->error) : 0;
}

static int take_folder(struct walk *walk, int parent, const char *name);

static int take_entry(struct walk *walk, int parent, const char *name)
{
    struct stat status;

    if (!may_hold_wanted(walk))
        return 0;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : skip(walk, -errno);
    if (S_ISDIR(status.st_mode))
        return strlen(walk->path) > DG_JOB_PATH_LIMIT ? skip(walk, -ENAMETOOLONG)
                                                      : take_folder(walk, parent, name);
    if (!S_ISREG(status.st_mode) || !is_wanted(walk) ||
        dg_workspace_is_untouched(walk->plan->workspace, walk->full, &status))
        return 0;
    return take_file(walk, parent, name, &status);
}

static int take_folder(struct walk *walk, int parent, const char *name)
{
    const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? 0 : skip(walk, -errno);

    DIR *folder = fdopendir(fd);
    if (!folder) {
        close(fd);
        return dg_error_no_memory(walk->error);
    }

    char *end = strchr(walk->path, '\0');
    int rc = 0;
    while (rc == 0) {
        errno = 0;

        const struct dirent *entry = readdir(folder);
        if (!entry) {
            *end = '\0';
            rc = errno ? skip(walk, -errno) : 0;
            break;
        }
        if (!dg_path_is_confined(entry->d_name))
            continue;
        snprintf(end, sizeof walk->full - (size_t)(end - walk->full), "%s%s",
                 end == walk->path ? "" : "/", entry->d_name);
        rc = take_entry(walk, fd, entry->d_name);
    }
    closedir(folder);
    return rc;
}

int dg_harvest(struct dg_harvest *harvest, const struct dg_harvest_plan *plan,
               struct dg_error *error)
{
    struct walk walk = {harvest, plan, .error = error};

    walk.path = walk.full + snprintf(walk.full, sizeof walk.full, "%s/", plan->folder);
    return take_folder(&walk, plan->workspace->fd, plan->folder);
}
