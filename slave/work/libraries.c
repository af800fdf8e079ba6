#include "work/libraries.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "work/layout.h"
#include "work/runtime.h"

/* Copies, since a job could change the cache through a link. */
static int copy_library(const struct dg_site *site, const struct dg_job_spec *spec,
                        const struct dg_file *file, const char *folder, struct dg_error *error)
{
    const char *lines = spec->array.lines;
    char cached[PATH_MAX];
    char path[PATH_MAX];
    int rc;

    if (!file->hash || (lines && strcmp(lines, file->path) == 0))
        return 0;
    if ((rc = dg_path_join(cached, site->cache, file->hash, error)) < 0 ||
        (rc = dg_path_join(path, folder, file->path, error)) < 0 ||
        (rc = dg_folder_make_parents(path, 0777, error)) < 0)
        return rc;
    /* One that cannot be loaded here would only hide the slave's own. */
    if (dg_runtime_is_too_old_for(site->folder, cached))
        return 0;
    return dg_file_copy(cached, path, 0555, error);
}

static int copy_libraries(const struct dg_site *site, const struct dg_job_spec *spec,
                          const char *folder, struct dg_error *error)
{
    char draft[PATH_MAX];
    int rc = dg_path_join(draft, site->folder, "lib-draft", error);

    if (rc < 0)
        return rc;
    dg_tree_remove(draft);
    rc = dg_folder_make(draft, 0777, error);
    for (size_t i = 0; i < spec->libraries.count && rc == 0; i++)
        rc = copy_library(site, spec, &spec->libraries.items[i], draft, error);
    if (rc == 0 && rename(draft, folder) < 0)
        return dg_error_errno(error, "cannot make %s", folder);
    return rc;
}

int dg_libraries_install(const struct dg_site *site, const struct dg_job_spec *spec,
                         struct dg_error *error)
{
    char folder[PATH_MAX];
    int rc = dg_path_join(folder, site->folder, DG_LIBRARY_FOLDER, error);

    if (rc < 0 || spec->libraries.count == 0)
        return rc;

    const int lock = open(site->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return dg_error_errno(error, "cannot open %s", site->folder);
    flock(lock, LOCK_EX);
    if (access(folder, F_OK) < 0)
        rc = copy_libraries(site, spec, folder, error);
    close(lock);
    return rc;
}
