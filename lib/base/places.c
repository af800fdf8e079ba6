#include "base/places.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int find_folder(char path[PATH_MAX], const char *variable, const char *below_home,
                       struct dg_error *error)
{
    const char *base = getenv(variable);
    const char *home = getenv("HOME");

    if (base && *base == '/')
        return dg_path_join(path, base, "deskgrid", error);
    if (home && *home)
        return dg_path_join(path, home, below_home, error);
    return dg_error_set(error, -EINVAL, "neither HOME nor %s is set", variable);
}

int dg_config_folder(char path[PATH_MAX], struct dg_error *error)
{
    return find_folder(path, "XDG_CONFIG_HOME", ".config/deskgrid", error);
}

int dg_state_path(char path[PATH_MAX], const char *name, struct dg_error *error)
{
    char folder[PATH_MAX];
    const int rc = find_folder(folder, "XDG_STATE_HOME", ".local/state/deskgrid", error);

    return rc < 0 ? dg_error_wrap(error, rc, "--state DIR is needed")
                  : dg_path_join(path, folder, name, error);
}

int dg_state_folder_make(const char *path, struct dg_error *error)
{
    const int rc = dg_folder_make(path, 0700, error);

    return rc < 0
               ? dg_error_set(error, rc, "%s; choose another place with --state DIR", error->text)
               : 0;
}

/* Whether the real path has that name, and the file beside it. Their folder is left in `parent`. */
static bool lies_beside(const char *path, const char *name, const char *file, char parent[PATH_MAX])
{
    const char *own_name = dg_path_name(path);

    snprintf(parent, PATH_MAX, "%.*s", (int)(own_name - path) - 1, path);
    return strcmp(own_name, name) == 0 && dg_folder_has(parent, file);
}

bool dg_find_pool_of(const char *part, char pool[PATH_MAX])
{
    return lies_beside(part, "master", "master.conf", pool) ||
           lies_beside(part, "slave", "master.conf", pool);
}

static bool find_master_of_home(char state[PATH_MAX])
{
    const char *home = getenv("DESKGRID_HOME");
    char real[PATH_MAX];

    return home && realpath(home, real) && lies_beside(real, "admin", "master.db", state);
}

int dg_default_pool(char path[PATH_MAX], struct dg_error *error)
{
    const char *home = getenv("DESKGRID_HOME");
    char master[PATH_MAX];

    if (find_master_of_home(master))
        return dg_find_pool_of(master, path) ? 0 : dg_state_path(path, "pool", error);
    return home && *home ? dg_path_join(path, home, "pool", error)
                         : dg_state_path(path, "pool", error);
}

int dg_default_master(char path[PATH_MAX], struct dg_error *error)
{
    char pool[PATH_MAX];

    if (find_master_of_home(path))
        return 0;

    const int rc = dg_default_pool(pool, error);
    return rc < 0 ? rc : dg_path_join(path, pool, "master", error);
}

struct dg_host_name dg_host_name(void)
{
    struct dg_host_name name = {""};

    gethostname(name.text, sizeof name.text - 1);
    name.text[strcspn(name.text, "./:; \t\n")] = '\0';
    return *name.text ? name : (struct dg_host_name){"localhost"};
}
