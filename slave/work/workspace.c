#include "work/workspace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <deskgrid/checkpoint.h>

#include "base/clock.h"
#include "work/layout.h"
#include "work/program.h"

#define TURN_NS (10 * DG_MS)
#define ROOT "."

enum {
    FOLDER_FLAGS = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    /* A change within the same tick of the clock would not show, so fixtures are dated back. */
    BACKDATING_S = 10,
};

/* What tells whether a file has been touched. */
struct stamp {
    uint64_t inode, size, mode, modified_ns, changed_ns;
};

/* Something that every task finds in the workspace. */
struct dg_fixture {
    const char *path;
    mode_t mode;
    const char *hash; /* of a regular file */
    bool is_program;
    bool is_stamped;
    struct stamp stamp;
};

static struct stamp stamp_of(const struct stat *status)
{
    return (struct stamp){
        status->st_ino,
        (uint64_t)status->st_size,
        status->st_mode,
        (uint64_t)status->st_mtim.tv_sec * DG_SECOND + (uint64_t)status->st_mtim.tv_nsec,
        (uint64_t)status->st_ctim.tv_sec * DG_SECOND + (uint64_t)status->st_ctim.tv_nsec,
    };
}

static bool matches(const struct dg_fixture *fixture, const struct stat *status)
{
    const struct stamp stamp = stamp_of(status);

    return fixture->is_stamped && memcmp(&fixture->stamp, &stamp, sizeof stamp) == 0;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct dg_fixture *)a)->path, ((const struct dg_fixture *)b)->path);
}

static struct dg_fixture *find_fixture(const struct dg_workspace *workspace, const char *path)
{
    return bsearch(&(struct dg_fixture){.path = path}, workspace->fixtures, workspace->count,
                   sizeof *workspace->fixtures, compare_paths);
}

static void add_fixture(struct dg_workspace *workspace, struct dg_fixture fixture)
{
    struct dg_fixture *fixtures =
        dg_arena_extend(&workspace->arena, workspace->fixtures, workspace->count, sizeof *fixtures);

    if (!fixtures || !fixture.path)
        return;
    workspace->fixtures = fixtures;
    fixtures[workspace->count++] = fixture;
}

static struct dg_fixture fixture_of(const struct dg_file *file, const char *path)
{
    const mode_t mode = file->executable ? S_IFREG | 0777 : S_IFREG | 0666;

    return (struct dg_fixture){path, file->hash ? mode : S_IFDIR | 0777, .hash = file->hash};
}

/* With the folders above it, but for those that the previous input has shown to be there. */
static void add_input(struct dg_workspace *workspace, const struct dg_file *file,
                      const char *previous, const char *program)
{
    struct dg_arena *arena = &workspace->arena;
    struct dg_fixture fixture =
        fixture_of(file, dg_arena_printf(arena, DG_WORK_FOLDER "/%s", file->path));

    for (const char *slash = file->path; (slash = strchr(slash, '/')); slash++) {
        const int size = (int)(slash - file->path);

        if (strncmp(previous, file->path, size + 1) != 0)
            add_fixture(workspace,
                        (struct dg_fixture){
                            dg_arena_printf(arena, DG_WORK_FOLDER "/%.*s", size, file->path),
                            .mode = S_IFDIR | 0777});
    }
    fixture.is_program = file->hash && strcmp(program, file->path) == 0;
    fixture.mode |= fixture.is_program ? 0777 : 0;
    add_fixture(workspace, fixture);
}

static void list_fixtures(struct dg_workspace *workspace, const struct dg_job_spec *spec)
{
    static const struct dg_fixture standard[] = {
        {ROOT, .mode = S_IFDIR | 0700},
        {DG_WORK_FOLDER, .mode = S_IFDIR | 0700},
        {DG_TEMPORARY_FOLDER, .mode = S_IFDIR | 0700},
        {DG_CHECKPOINT_FOLDER, .mode = S_IFDIR | 0700},
        {DG_CHECKPOINT_FOLDER DG_COMMIT_REQUESTS, .mode = S_IFIFO | 0600},
        {DG_CHECKPOINT_FOLDER DG_COMMIT_ANSWERS, .mode = S_IFIFO | 0600},
    };
    const char *program = strchr(spec->command.program, '/') ? spec->command.program : "";
    size_t distinct = 1;

    program += strncmp(program, "./", 2) == 0 ? 2 : 0;
    for (size_t i = 0; i < DG_LENGTH(standard); i++)
        add_fixture(workspace, standard[i]);
    for (size_t i = 0; i < spec->files.count; i++)
        add_input(workspace, &spec->files.items[i], i ? spec->files.items[i - 1].path : "",
                  program);
    if (workspace->arena.failed)
        return;
    qsort(workspace->fixtures, workspace->count, sizeof *workspace->fixtures, compare_paths);
    for (size_t i = 1; i < workspace->count; i++)
        if (compare_paths(&workspace->fixtures[i], &workspace->fixtures[distinct - 1]) != 0)
            workspace->fixtures[distinct++] = workspace->fixtures[i];
    workspace->count = distinct;
}

int dg_workspace_open(struct dg_workspace *workspace, const char *path, const char *cache,
                      const struct dg_job_spec *spec, struct dg_error *error)
{
    *workspace = (struct dg_workspace){.fd = -1, .cache = cache, .date = time(NULL) - BACKDATING_S};
    workspace->path = dg_arena_text(&workspace->arena, path);
    list_fixtures(workspace, spec);
    if (workspace->arena.failed)
        return dg_error_no_memory(error);
    if (mkdir(path, 0700) < 0 || (workspace->fd = open(path, FOLDER_FLAGS)) < 0)
        return dg_error_errno(error, "cannot make the folder %s", path);
    return 0;
}

void dg_workspace_close(struct dg_workspace *workspace)
{
    if (workspace->path && workspace->fd >= 0)
        close(workspace->fd);
    dg_arena_free(&workspace->arena);
    *workspace = (struct dg_workspace){0};
}

/* Opens the folder that the path's last name is in, and makes it if need be. -1 sets errno. */
static int open_parent(const struct dg_workspace *workspace, const char *path)
{
    int fd = fcntl(workspace->fd, F_DUPFD_CLOEXEC, 0);

    for (const char *slash; fd >= 0 && (slash = strchr(path, '/')); path = slash + 1) {
        char name[PATH_MAX];

        snprintf(name, sizeof name, "%.*s", (int)(slash - path), path);

        int next = openat(fd, name, FOLDER_FLAGS);
        if (next < 0 && errno == ENOENT && mkdirat(fd, name, 0777) == 0)
            next = openat(fd, name, FOLDER_FLAGS);
        close(fd);
        fd = next;
    }
    return fd;
}

/* These return 0 or -errno. */

static int copy_from_cache(const struct dg_workspace *workspace, const struct dg_fixture *fixture,
                           int parent, const char *name)
{
    struct dg_program_head head = {0};
    char cached[PATH_MAX];

    if (dg_path_join(cached, workspace->cache, fixture->hash, NULL) < 0)
        return -ENAMETOOLONG;
    if (fixture->is_program)
        dg_program_read_head(&head, AT_FDCWD, cached);

    const int from = open(cached, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return -errno;

    const int to = openat(parent, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, fixture->mode);
    int rc = -errno;
    if (to >= 0) {
        rc = dg_program_needs_mending(&head) ? dg_program_mend(from, to) : dg_bytes_copy(from, to);
        rc = dg_close_written(to, rc);
    }
    close(from);
    return rc;
}

/* Removes all from a folder that is no fixture. */
static int sweep(const struct dg_workspace *workspace, const struct dg_fixture *fixture, int parent,
                 const char *name)
{
    const int fd = openat(parent, name, FOLDER_FLAGS);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    const bool is_root = strcmp(fixture->path, ROOT) == 0;
    int rc = 0;

    if (!folder) {
        rc = -errno;
        if (fd >= 0)
            close(fd);
        return rc;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char path[PATH_MAX];

        if (!dg_path_is_confined(entry->d_name) ||
            (dg_path_join(path, fixture->path, entry->d_name, NULL) == 0 &&
             find_fixture(workspace, is_root ? entry->d_name : path)))
            continue;
        if (!dg_tree_remove_at(fd, entry->d_name))
            rc = -ENOTEMPTY;
    }
    closedir(folder);
    return rc;
}

static int rebuild(const struct dg_workspace *workspace, const struct dg_fixture *fixture,
                   int parent, const char *name)
{
    struct stat status;
    const bool is_there = fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0;

    if (is_there && S_ISDIR(fixture->mode) && S_ISDIR(status.st_mode)) {
        if (fixture->stamp.mode && status.st_mode != fixture->stamp.mode)
            fchmodat(parent, name, fixture->stamp.mode & ALLPERMS, AT_SYMLINK_NOFOLLOW);
        return sweep(workspace, fixture, parent, name);
    }
    if (is_there)
        dg_tree_remove_at(parent, name);
    if (S_ISDIR(fixture->mode))
        return mkdirat(parent, name, fixture->mode & ALLPERMS) < 0 ? -errno : 0;
    if (S_ISFIFO(fixture->mode))
        return mkfifoat(parent, name, fixture->mode & ALLPERMS) < 0 ? -errno : 0;
    if (fixture->is_program && workspace->twin &&
        linkat(workspace->twin->fd, fixture->path, parent, name, 0) == 0)
        return 0;
    return copy_from_cache(workspace, fixture, parent, name);
}

static int put(struct dg_workspace *workspace, const struct dg_fixture *fixture,
               struct dg_error *error)
{
    const int parent = open_parent(workspace, fixture->path);

    workspace->repairs++;
    if (parent >= 0) {
        const int rc = rebuild(workspace, fixture, parent, dg_path_name(fixture->path));

        close(parent);
        if (rc == 0)
            return 0;
        errno = -rc;
    }
    return dg_error_errno(error, "cannot write %s/%s", workspace->path, fixture->path);
}

static int check(struct dg_workspace *workspace, struct dg_fixture *fixture, struct dg_error *error)
{
    struct stat status;
    char above[PATH_MAX];

    if (fixture->is_stamped &&
        fstatat(workspace->fd, fixture->path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        matches(fixture, &status))
        return 0;

    const int size = (int)(dg_path_name(fixture->path) - fixture->path);
    snprintf(above, sizeof above, "%.*s", size ? size - 1 : 1, size ? fixture->path : ROOT);
    find_fixture(workspace, above)->is_stamped = fixture->is_stamped = false;
    if (strcmp(fixture->path, ROOT) == 0)
        fchmod(workspace->fd, fixture->mode & ALLPERMS);
    return put(workspace, fixture, error);
}

/* One that cannot be stamped is simply made again for the next task. */
static void stamp(const struct dg_workspace *workspace, struct dg_fixture *fixture)
{
    if (fixture->is_stamped)
        return;

    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {workspace->date, 0}};
    const char *name = dg_path_name(fixture->path);
    const int parent = open_parent(workspace, fixture->path);
    struct stat status;

    if (parent < 0)
        return;
    if (utimensat(parent, name, times, AT_SYMLINK_NOFOLLOW) == 0 &&
        fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        fixture->stamp = stamp_of(&status);
        fixture->is_stamped = true;
    }
    close(parent);
}

/* Stamps come last, since putting a file in place touches its folder. */
int dg_workspace_refresh(struct dg_workspace *workspace, struct dg_error *error)
{
    const uint64_t deadline_ns = dg_now_ns() + TURN_NS;
    const unsigned repairs = workspace->repairs;

    while (workspace->step < workspace->count) {
        const int rc = check(workspace, &workspace->fixtures[workspace->step++], error);

        if (rc < 0) {
            workspace->step = 0;
            return rc;
        }
        if (workspace->repairs != repairs && dg_now_ns() > deadline_ns)
            return -EINPROGRESS;
    }
    for (size_t i = 0; i < workspace->count; i++)
        stamp(workspace, &workspace->fixtures[i]);
    workspace->step = 0;
    return 0;
}

static int put_all(struct dg_workspace *workspace, const char *folder, const struct dg_files *files,
                   struct dg_error *error)
{
    int rc = 0;

    for (size_t i = 0; i < files->count && rc == 0; i++) {
        char path[PATH_MAX];
        struct dg_fixture fixture = fixture_of(&files->items[i], path);

        rc = dg_path_join(path, folder, files->items[i].path, error);
        /* A folder is made as the parent of ".", which leaves what is in it already. */
        if (rc == 0 && !fixture.hash) {
            const int fd = open_parent(workspace, strncat(path, "/.", PATH_MAX - strlen(path) - 1));

            rc = fd < 0 ? dg_error_errno(error, "cannot make the folder %s", path) : close(fd);
        } else if (rc == 0) {
            rc = put(workspace, &fixture, error);
        }
    }
    return rc;
}

int dg_workspace_assign(struct dg_workspace *workspace, const struct dg_assignment *assignment,
                        struct dg_error *error)
{
    const int rc = put_all(workspace, DG_WORK_FOLDER, &assignment->files, error);

    return rc < 0 ? rc
                  : put_all(workspace, DG_CHECKPOINT_FOLDER, &assignment->checkpoint.files, error);
}

bool dg_workspace_is_untouched(const struct dg_workspace *workspace, const char *path,
                               const struct stat *status)
{
    const struct dg_fixture *fixture = find_fixture(workspace, path);

    /* The program changes with each twin that links to it. */
    return fixture && (fixture->is_program || matches(fixture, status));
}
