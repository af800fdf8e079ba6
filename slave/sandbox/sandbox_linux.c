#include "sandbox/sandbox.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/file.h"
#include "sandbox/doorman.h"
#include "sandbox/filter.h"
#include "sandbox/parts.h"
#include "sandbox/priority.h"

static int install_filter(struct dg_sandbox *sandbox, struct dg_error *error)
{
    if (getrandom(&sandbox->pass, sizeof sandbox->pass, 0) != sizeof sandbox->pass)
        return dg_error_errno(error, "cannot get random bytes");
    if (!sandbox->policy.has_doorman)
        return dg_filter_install(&sandbox->policy, sandbox->pass, NULL, error);

    const int pipe_fd = dg_doorman_start(error);
    if (pipe_fd < 0)
        return pipe_fd;

    int door_fd = -1;
    int rc = dg_filter_install(&sandbox->policy, sandbox->pass, &door_fd, error);
    if (rc == 0 && dg_write_all(pipe_fd, &door_fd, sizeof door_fd) < 0)
        rc = dg_error_errno(error, "cannot reach a thread");
    close(pipe_fd);
    return rc;
}

/* Puts on the keeper all that its tasks are to inherit. */
static int bind_keeper(struct dg_sandbox *sandbox, bool is_gang, struct dg_error *error)
{
    const struct dg_policy *policy = &sandbox->policy;
    int rc;

    sandbox->mark = (struct dg_mark){.slave = (pid_t)policy->slave, .keeper = getpid()};
    if (dg_mark_self(sandbox->mark, 0) < 0)
        return dg_error_errno(error, "cannot mark the work: 'ulimit -Hx' must be unlimited");
    if (!policy->is_dedicated) {
        dg_priority_lower_keeper();
        sandbox->is_session_low = dg_priority_lower_session(getpid());
    }
    if (policy->has_views &&
        (rc = dg_scaffold_open(&sandbox->scaffold, policy->state, is_gang ? policy->memory : 0,
                               &sandbox->arena, error)) < 0)
        return rc;
    if ((policy->landlock || policy->has_views) && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return dg_error_errno(error, "cannot give up privileges");
    return policy->has_filter ? install_filter(sandbox, error) : 0;
}

static int set_up(struct dg_sandbox *sandbox, const char *plan, const struct dg_sandbox_job *job,
                  struct dg_error *error)
{
    const int rc =
        dg_record_parse(&dg_policy_schema, plan, &sandbox->policy, &sandbox->arena, error);

    if (rc < 0)
        return rc;
    sandbox->quota = dg_quota_of(&sandbox->policy, job);
    sandbox->permits = dg_permits_list(&sandbox->policy, &sandbox->arena);
    if (job->shared)
        dg_permits_add(&sandbox->permits, job->shared, DG_ACCESS_READ, &sandbox->arena);
    if (sandbox->arena.failed)
        return dg_error_no_memory(error);
    return bind_keeper(sandbox, job->is_gang, error);
}

int dg_sandbox_open(struct dg_sandbox **out, struct dg_loop *loop, const char *plan,
                    const struct dg_sandbox_job *job, struct dg_error *error)
{
    *out = NULL;
    if (!plan)
        return 0;

    struct dg_sandbox *sandbox = calloc(1, sizeof *sandbox);
    if (!sandbox)
        return dg_error_no_memory(error);
    sandbox->loop = loop;
    dg_list_init(&sandbox->cells);

    const int rc = set_up(sandbox, plan, job, error);
    if (rc < 0) {
        dg_sandbox_close(sandbox);
        return dg_error_wrap(error, rc, "cannot set up the sandbox");
    }
    dg_patrol_start(sandbox);
    *out = sandbox;
    return 0;
}

void dg_sandbox_close(struct dg_sandbox *sandbox)
{
    if (!sandbox)
        return;
    dg_timer_stop(&sandbox->patrol);
    dg_arena_free(&sandbox->arena);
    free(sandbox);
}
