#include "base/places.h"

#include <errno.h>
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

struct dg_host_name dg_host_name(void)
{
    struct dg_host_name name = {""};

    gethostname(name.text, sizeof name.text - 1);
    name.text[strcspn(name.text, "./:; \t\n")] = '\0';
    return *name.text ? name : (struct dg_host_name){"localhost"};
}
