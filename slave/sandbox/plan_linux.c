#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/places.h"
#include "machine/machine.h"
#include "sandbox/doorman.h"
#include "sandbox/filter.h"
#include "sandbox/landlock.h"
#include "sandbox/parts.h"

enum {
    DEFAULT_PROCESSES = 1024,
};

static int try_views(const struct dg_policy *policy)
{
    struct dg_arena arena = {0};
    const struct dg_permits permits = dg_permits_list(policy, &arena);
    struct dg_scaffold scaffold;
    struct dg_view view;
    const int rc = dg_scaffold_open(&scaffold, policy->state, DG_MIB, &arena, NULL);

    return rc < 0 ? rc
                  : dg_view_open(&view, &scaffold, &permits, scaffold.shared_shm, DG_MIB, NULL,
                                 NULL, NULL);
}

static int try_filter(const struct dg_policy *policy)
{
    int door_fd;

    return dg_filter_install(policy, 0, &door_fd, NULL);
}

/* Distributions and containers forbid these in many ways, so only a trial tells. It cannot be
 * undone, and is left to a child. */
static bool works(int (*trial)(const struct dg_policy *), const struct dg_policy *policy)
{
    const pid_t child = fork();
    int status;

    if (child == 0)
        _exit(trial(policy) < 0);
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

static void find_means(struct dg_policy *policy)
{
    policy->landlock = dg_landlock_version();
    policy->has_views = works(try_views, policy);
    policy->has_doorman = dg_doorman_is_possible();
    policy->has_filter = works(try_filter, policy);
    if (!policy->has_filter && policy->has_doorman) {
        policy->has_doorman = false;
        policy->has_filter = works(try_filter, policy);
    }
}

static const char *resolve(const char *path, struct dg_arena *arena)
{
    char real[PATH_MAX];

    return path && realpath(path, real) ? dg_arena_text(arena, real) : NULL;
}

/* Service accounts have "/", "/bin" or "/usr/sbin" for a home, which must not be hidden. */
static const char *find_home(struct dg_arena *arena)
{
    const struct passwd *account = getenv("HOME") ? NULL : getpwuid(geteuid());
    const char *home = resolve(account ? account->pw_dir : getenv("HOME"), arena);
    struct stat status;

    return home && strcmp(home, "/") != 0 && stat(home, &status) == 0 &&
                   (status.st_uid != 0 || geteuid() == 0)
               ? home
               : NULL;
}

static const char *find_pool(const char *state, struct dg_arena *arena)
{
    char real[PATH_MAX];
    char pool[PATH_MAX];

    return realpath(state, real) && dg_find_pool_of(real, pool) ? dg_arena_text(arena, pool) : NULL;
}

static int make_absolute(struct dg_texts *out, const struct dg_texts *paths, const char *state,
                         struct dg_arena *arena, struct dg_error *error)
{
    *out = (struct dg_texts){dg_arena_array(arena, paths->count + 1, sizeof *out->items),
                             paths->count};
    if (!out->items)
        return dg_error_no_memory(error);
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        const char *real = resolve(path, arena);

        if (!real)
            return dg_error_set(error, -EINVAL, "cannot let tasks use %s: %s", path,
                                strerror(errno));
        if (dg_path_is_within(real, state))
            return dg_error_set(error, -EINVAL,
                                "cannot let tasks use %s: it is part of the slave's state", path);
        out->items[i] = *path == '/' ? path : real;
    }
    return 0;
}

static void find_cgroup(struct dg_policy *policy, struct dg_arena *arena)
{
    char own[PATH_MAX];
    char work[PATH_MAX];

    if (!dg_cgroup_find("", own))
        return;
    if (!policy->is_dedicated && !dg_cgroup_yield(own))
        dg_log("work may slow the owner's programs down until it is frozen, since its cgroup has "
               "a full share of the processor: start the slave with 'systemd-run --user --scope "
               "-p Delegate=yes -p CPUWeight=1'");
    if (dg_cgroup_adopt(own, policy->memory, work))
        policy->cgroup = dg_arena_text(arena, work);
}

static void warn_of_gaps(const struct dg_policy *policy)
{
    const char *level = dg_policy_level(policy);

    if (strcmp(level, "none") == 0)
        dg_log("warning: there is no sandbox, so tasks can read and change all that this account "
               "can, also the slave's key: give the slave an account of its own");
    else if (strcmp(level, "weak") == 0)
        dg_log("warning: the sandbox is weak on this kernel, and tasks can disturb this account's "
               "other programs: give the slave an account of its own");
    else if (!policy->has_views)
        dg_log("this system allows no user namespaces, so tasks share /dev/shm with this account "
               "and can change the modes of its files, but not read them (see docs/security.md)");
    if (geteuid() == 0)
        dg_log("warning: tasks run as root, and can read root's files in /etc");
    for (size_t i = 0; i < policy->writable.count; i++)
        if (dg_path_is_within(policy->state, policy->writable.items[i]))
            dg_log("tasks can make no new files in %s itself, as the slave's state is below it",
                   policy->writable.items[i]);
    if (dg_policy_bans_unix_sockets(policy))
        dg_log("tasks get no UNIX sockets, as this kernel cannot keep them from the owner's "
               "(--allow-unix-sockets lifts that)");
}

static int decide(struct dg_policy *policy, const struct dg_sandbox_options *options,
                  struct dg_arena *arena, struct dg_error *error)
{
    int rc;

    if ((rc = make_absolute(&policy->readable, &options->readable, policy->state, arena, error)) ||
        (rc = make_absolute(&policy->writable, &options->writable, policy->state, arena, error)))
        return rc;
    if (!options->is_off)
        find_means(policy);
    find_cgroup(policy, arena);
    if (policy->landlock || policy->has_views) {
        policy->path = dg_permits_trim_path(policy, arena);
        if (!policy->path || setenv("PATH", policy->path, true) < 0)
            return dg_error_no_memory(error);
    }
    return arena->failed ? dg_error_no_memory(error) : 0;
}

int dg_sandbox_plan(struct dg_sandbox_plan *plan, const struct dg_sandbox_options *options,
                    const struct dg_loan *loan, struct dg_error *error)
{
    struct dg_arena arena = {0};
    struct dg_buffer text = {0};
    struct dg_policy policy = {
        .state = resolve(loan->state, &arena),
        .home = find_home(&arena),
        .pool = find_pool(loan->state, &arena),
        .path = dg_machine_path(),
        .allows_unix_sockets = options->allows_unix_sockets,
        .is_dedicated = loan->is_dedicated,
        .slave = (unsigned)getpid(),
        .slots = loan->slots,
        .processes = options->processes ? options->processes : DEFAULT_PROCESSES,
        .memory = loan->memory,
        .disk = loan->disk,
    };
    const int rc = policy.state ? decide(&policy, options, &arena, error)
                                : dg_error_set(error, -ENOENT, "cannot find %s", loan->state);

    if (rc == 0) {
        warn_of_gaps(&policy);
        dg_record_write_xml(&text, "policy", &dg_policy_schema, NULL, &policy);
        *plan = (struct dg_sandbox_plan){.level = dg_policy_level(&policy), .text = text.data};
    }
    dg_arena_free(&arena);
    return text.failed ? dg_error_no_memory(error) : rc;
}
