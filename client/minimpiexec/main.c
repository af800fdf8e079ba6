/* A whole pool for one run. On one machine, master, slave and client are this process. Otherwise
 * each host's slave is an envoy. A job's keepers end its ranks however these processes die. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "base/signals.h"
#include "launch/launch.h"
#include "minimpiexec/delegation.h"
#include "minimpiexec/envoy.h"
#include "minimpiexec/pool.h"
#include "minimpiexec/request.h"
#include "minimpiexec/ssh.h"
#include "order/shared_libraries.h"
#include "protocol/rules.h"
#include "slave/keeper.h"

#define DEFAULT_SSH "ssh -x -T"
#define DEFAULT_SEARCH_PATH "/bin:/usr/bin"
#define LIBRARY_SETTING "LD_LIBRARY_PATH="

enum {
    DEFAULT_SSH_TIMEOUT_S = 30,
};

struct launcher {
    struct dg_launch_request request;
    struct dg_mapping mapping;
    size_t local_hosts;
    const char *start;  /* the current folder */
    const char *folder; /* the ranks', from the root */
    const char *search_path;
    struct dg_delegation *delegation;
    struct dg_private_pool pool;
    struct dg_client client;
};

static bool stays_here(const struct launcher *launcher)
{
    return launcher->local_hosts == launcher->mapping.host_count &&
           launcher->mapping.host_count == 1;
}

static int map_ranks(struct launcher *launcher, struct dg_error *error)
{
    struct dg_launch_request *request = &launcher->request;
    int rc = 0;

    if (request->roster.count == 0)
        rc = dg_roster_read(&request->roster, "localhost", strlen("localhost"), &request->arena,
                            error);
    if (rc < 0 || (rc = dg_roster_map(&request->roster, request->order.spec.mpi.ranks,
                                      &launcher->mapping, &request->arena, error)) < 0)
        return rc;
    request->order.spec.mpi.ranks = launcher->mapping.ranks;
    for (size_t i = 0; i < launcher->mapping.host_count; i++)
        launcher->local_hosts += dg_is_this_host(launcher->mapping.hosts[i].name);
    return 0;
}

/* The value that the ranks get: from the command line, else this process's. NULL if neither. */
static const char *variable_of_ranks(const struct dg_launch_request *request, const char *name)
{
    const struct dg_texts *settings = &request->order.spec.environment;
    const size_t size = strlen(name);

    for (size_t i = settings->count; i-- > 0;)
        if (strncmp(settings->items[i], name, size) == 0 && settings->items[i][size] == '=')
            return settings->items[i] + size + 1;
    return getenv(name);
}

static const char *path_from(struct launcher *launcher, const char *folder, const char *path)
{
    const char *joined = dg_arena_printf(&launcher->request.arena, "%s/%s", folder, path);

    return *path == '/' || !joined ? path : joined;
}

/* The current folder goes by the name that the user knows, which is the likeliest on other hosts.
 */
static int find_folders(struct launcher *launcher, struct dg_error *error)
{
    struct dg_launch_request *request = &launcher->request;
    const char *search_path = variable_of_ranks(request, "PATH");
    char *start = get_current_dir_name();

    launcher->start = start ? dg_arena_text(&request->arena, start) : ".";
    free(start);
    if (!launcher->start)
        return dg_error_no_memory(error);
    launcher->folder =
        request->folder ? path_from(launcher, launcher->start, request->folder) : launcher->start;
    launcher->search_path = search_path ? search_path : DEFAULT_SEARCH_PATH;
    if (request->folder && launcher->local_hosts > 0 &&
        access(path_from(launcher, launcher->folder, "."), X_OK) < 0) {
        dg_error_errno(error, "cannot enter %s", request->folder);
        return error->code = -EINVAL;
    }
    return request->folder
               ? dg_launch_request_export(
                     request, dg_arena_printf(&request->arena, "PWD=%s", launcher->folder), error)
               : 0;
}

static bool is_on_path(struct launcher *launcher, const char *name)
{
    char path[PATH_MAX];

    for (const char *at = launcher->search_path; *(at += strspn(at, ":")); at += strcspn(at, ":")) {
        snprintf(path, sizeof path, "%.*s/%s", (int)strcspn(at, ":"), at, name);
        if (dg_check_executable(path_from(launcher, launcher->folder, path), NULL) == 0)
            return true;
    }
    return false;
}

/* A path is from the ranks' folder, as under MPICH, or else from this one, as under Open MPI. Both
 * also find a bare name there. If only other hosts run the program, they have the last word. */
static int find_program(struct launcher *launcher, struct dg_error *error)
{
    const char **program = &launcher->request.order.spec.command.program;
    const char *name = *program;
    const bool is_bare = !strchr(name, '/');

    if (is_bare && is_on_path(launcher, name))
        return 0;

    const char *path =
        launcher->request.folder ? path_from(launcher, launcher->folder, name) : name;
    if (access(path, F_OK) < 0)
        path = launcher->request.folder ? path_from(launcher, launcher->start, name) : name;
    if (access(path, F_OK) == 0)
        *program = strchr(path, '/') ? path : path_from(launcher, ".", path);
    else if (launcher->local_hosts == 0)
        return 0;
    else if (is_bare)
        return dg_error_set(error, -EINVAL,
                            "cannot run %s: there is no such program on the PATH or in this folder",
                            name);
    return dg_check_executable(strchr(path, '/') ? path : *program, error);
}

/* For a program that was built before deskgrid was moved, or has lost its RUNPATH. */
static int point_to_library(struct dg_launch_request *request, struct dg_error *error)
{
    const char *folder =
        dg_program_lost_mpi_folder(request->order.spec.command.program, &request->arena);
    const char *others = variable_of_ranks(request, "LD_LIBRARY_PATH");

    if (!folder)
        return 0;

    const char *setting =
        others && *others
            ? dg_arena_printf(&request->arena, LIBRARY_SETTING "%s:%s", others, folder)
            : dg_arena_printf(&request->arena, LIBRARY_SETTING "%s", folder);
    return dg_launch_request_export(request, setting, error);
}

/* Whether the variable describes this machine or this login, and would be wrong on another. */
static bool is_bound_here(const char *setting)
{
    static const char *const patterns[] = {
        "HOSTNAME=*",    "HOST=*",
        "DISPLAY=*",     "WAYLAND_DISPLAY=*",
        "SSH_*",         "XDG_RUNTIME_DIR=*",
        "XDG_SESSION_*", "DBUS_SESSION_BUS_*",
        "XAUTHORITY=*",  "KRB5CCNAME=*",
    };

    for (size_t i = 0; i < DG_LENGTH(patterns); i++)
        if (fnmatch(patterns[i], setting, 0) == 0)
            return true;
    return false;
}

/* Before the variables of the command line, so that those win. */
static int export_environment(struct dg_launch_request *request, struct dg_error *error)
{
    const struct dg_texts given = request->order.spec.environment;
    int rc = 0;

    request->order.spec.environment = (struct dg_texts){0};
    for (char **setting = environ; *setting && rc == 0; setting++)
        if (**setting != '=' && strchr(*setting, '=') && !is_bound_here(*setting))
            rc = dg_launch_request_export(request, *setting, error);
    for (size_t i = 0; i < given.count && rc == 0; i++)
        rc = dg_launch_request_export(request, given.items[i], error);
    return rc;
}

static int name_hosts(struct launcher *launcher, struct dg_error *error)
{
    const struct dg_mapping *mapping = &launcher->mapping;
    const char **names = dg_arena_array(&launcher->request.arena, mapping->ranks, sizeof *names);

    if (!names)
        return dg_error_no_memory(error);
    for (unsigned rank = 0; rank < mapping->ranks; rank++)
        names[rank] = dg_delegation_name(launcher->delegation, mapping->host_of[rank]);
    launcher->request.order.spec.hosts = (struct dg_texts){names, mapping->ranks};
    return 0;
}

static int set_up_hosts(struct launcher *launcher, int signal_fd, struct dg_error *error)
{
    struct dg_launch_request *request = &launcher->request;
    const struct dg_delegation_options options = {
        .mapping = &launcher->mapping,
        .ssh = request->ssh ? request->ssh : DEFAULT_SSH,
        .timeout_s = request->ssh_timeout_s ? request->ssh_timeout_s : DEFAULT_SSH_TIMEOUT_S,
        .folder = launcher->folder,
        .search_path = launcher->search_path,
    };
    const bool needs_network = launcher->local_hosts < launcher->mapping.host_count;
    const char *listen = request->listen || needs_network ? request->listen : "127.0.0.1";
    int rc;

    if ((rc = export_environment(request, error)) < 0 ||
        (rc = dg_delegation_open(&launcher->delegation, &options, error)) < 0 ||
        (rc = dg_private_pool_open_to_hosts(&launcher->pool, listen, error)) < 0 ||
        (rc = dg_delegation_gather(launcher->delegation, signal_fd, error)) < 0 ||
        (rc = dg_delegation_enlist(launcher->delegation, launcher->pool.master, error)) < 0)
        return rc;
    return name_hosts(launcher, error);
}

static int set_up_here(struct launcher *launcher, struct dg_error *error)
{
    if (launcher->request.folder && chdir(launcher->folder) < 0)
        return dg_error_errno(error, "cannot enter %s", launcher->folder);
    if (launcher->search_path != getenv("PATH") && getenv("PATH"))
        setenv("PATH", launcher->search_path, 1);
    return dg_private_pool_open_here(&launcher->pool, launcher->mapping.ranks, error);
}

static int run(struct launcher *launcher)
{
    struct dg_error error;
    const int signal_fd = dg_signals_open(0, &error);
    int rc = signal_fd;

    if (rc < 0 || (rc = map_ranks(launcher, &error)) < 0 ||
        (rc = find_folders(launcher, &error)) < 0 || (rc = find_program(launcher, &error)) < 0 ||
        (rc = point_to_library(&launcher->request, &error)) < 0 ||
        (rc = stays_here(launcher) ? set_up_here(launcher, &error)
                                   : set_up_hosts(launcher, signal_fd, &error)) < 0 ||
        (rc = dg_private_pool_serve(&launcher->pool, &launcher->client, &error)) < 0)
        return rc == -EINTR ? DG_KILLED_BY_SIGNAL + dg_signals_take(signal_fd)
                            : dg_log_error(&error);
    if (launcher->delegation)
        dg_delegation_watch(launcher->delegation, &launcher->client);
    return dg_launch(&launcher->client, &launcher->request.order, &(struct dg_sentinel){0},
                     signal_fd);
}

int main(int argc, char **argv)
{
    struct launcher launcher = {0};

    if (dg_is_keeper(argv))
        return dg_keeper_main(argv);
    dg_process_prepare();
    if (argc == 2 && strcmp(argv[1], DG_ENVOY_OPTION) == 0)
        return dg_envoy_main();

    int status = dg_launch_request_parse(&launcher.request, argv + (argc > 0));
    if (status == DG_OPTIONS_GO_ON)
        status = run(&launcher);
    dg_delegation_close(launcher.delegation);
    dg_private_pool_close(&launcher.pool);
    dg_client_close(&launcher.client);
    dg_arena_free(&launcher.request.arena);
    return status;
}
