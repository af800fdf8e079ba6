/* "work/runtime.h" for the static slave, which may be on a machine with an old glibc, or with none.
 * What jobs bring runs on the newer of two: the machine's, and the one that the slave carries. */
#include "work/runtime.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <unistd.h>

#include "base/binary.h"
#include "base/file.h"
#include "embedded.h"
#include "query.h"
#include "work/layout.h"

#define FOLDER DG_SHARED_FOLDER "/runtime"
#define RELEASE_NAME "release" /* of the glibc that is used */
#define LIBRARY_SETTING "LD_LIBRARY_PATH="

enum {
    RELEASE_SIZE = 32,
};

const char dg_runtime_worker[] = FOLDER "/" DG_WORKER_NAME;

static int unload(const struct dg_embedded *file, const char *folder, struct dg_error *error)
{
    char path[PATH_MAX];
    const int rc = dg_path_join(path, folder, file->name, error);

    if (rc < 0)
        return rc;

    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0500);
    if (fd < 0)
        return dg_error_errno(error, "cannot create %s", path);
    if (dg_close_written(fd, dg_write_all(fd, file->start, (size_t)(file->end - file->start))) < 0)
        return dg_error_errno(error, "cannot write %s", path);
    return 0;
}

int dg_runtime_furnish(const char *job_folder, struct dg_error *error)
{
    char folder[PATH_MAX];
    char worker[PATH_MAX];
    char answer[RELEASE_SIZE];
    int rc;

    if ((rc = dg_path_join(folder, job_folder, FOLDER, error)) < 0 ||
        (rc = dg_path_join(worker, job_folder, dg_runtime_worker, error)) < 0 ||
        (rc = dg_folder_make(folder, 0700, error)) < 0 ||
        (rc = unload(&dg_embedded_worker, folder, error)) < 0)
        return rc;

    const bool machine_serves = dg_query((const char *[]){worker, NULL}, answer, sizeof answer) &&
                                strverscmp(answer, gnu_get_libc_version()) >= 0;
    const char *release = machine_serves ? answer : gnu_get_libc_version();

    rc = unload(&(struct dg_embedded){RELEASE_NAME, release, strchr(release, '\0')}, folder, error);
    for (const struct dg_embedded *file = dg_embedded_glibc;
         !machine_serves && rc == 0 && file->name; file++)
        rc = unload(file, folder, error);
    return rc;
}

bool dg_runtime_is_too_old_for(const char *job_folder, const char *library)
{
    struct dg_buffer release = {0};
    char path[PATH_MAX];
    const bool is_too_old = dg_path_join(path, job_folder, FOLDER "/" RELEASE_NAME, NULL) == 0 &&
                            dg_file_read(path, RELEASE_SIZE, &release, NULL) == 0 &&
                            release.size > 0 && dg_binary_needs_more_than(library, release.data);

    dg_buffer_free(&release);
    return is_too_old;
}

/* The machine's own programs, and those that are static or for another system, need no help. */
static bool is_brought_and_needs_glibc(const struct dg_process *process, const char *job_folder,
                                       struct dg_arena *arena)
{
    const bool is_relative = *process->path != '/';
    const char *path = is_relative ? dg_arena_printf(arena, "%s/%s", process->folder, process->path)
                                   : process->path;
    struct dg_binary program;

    return path && (is_relative || strncmp(path, job_folder, strlen(job_folder)) == 0) &&
           dg_binary_read(&program, path, arena) && program.glibc;
}

/* The loader's option replaces the variable, and unlike that is not passed on to the machine's
 * programs that this one starts. */
static const char *library_path(const struct dg_process *process, const char *job_folder,
                                struct dg_arena *arena)
{
    for (const char *const *setting = process->environment; *setting; setting++)
        if (strncmp(*setting, LIBRARY_SETTING, strlen(LIBRARY_SETTING)) == 0)
            return dg_arena_printf(arena, "%s/" FOLDER ":%s", job_folder,
                                   *setting + strlen(LIBRARY_SETTING));
    return dg_arena_printf(arena, "%s/" FOLDER, job_folder);
}

void dg_runtime_adapt(struct dg_process *process, const char *job_folder, struct dg_arena *arena)
{
    const char *loader = dg_arena_printf(arena, "%s/" FOLDER "/" DG_LOADER_NAME, job_folder);
    size_t count = 1;

    if (!loader || access(loader, F_OK) < 0 ||
        !is_brought_and_needs_glibc(process, job_folder, arena))
        return;
    while (process->arguments[count])
        count++;

    const char *const first[] = {loader, "--library-path", library_path(process, job_folder, arena),
                                 process->path};
    const char **arguments = dg_arena_array(arena, DG_LENGTH(first) + count, sizeof *arguments);
    if (!arguments)
        return;
    memcpy(arguments, first, sizeof first);
    memcpy(arguments + DG_LENGTH(first), process->arguments + 1, count * sizeof *arguments);
    process->path = loader;
    process->arguments = arguments;
}
