/* Stands in for a slave and its keeper, on a kernel that may be made to seem older. It runs each of
 * its operands as a shell command in one cell, and prints how that ended. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/options.h"
#include "base/signals.h"
#include "sandbox/policy.h"
#include "sandbox/sandbox.h"

struct settings {
    const char *state, *folder, *readable, *writable;
    unsigned landlock, memory_mib, lent_mib, disk_mib, processes;
    bool lacks_landlock, lacks_views, is_desktop;
};

static int make_plan(const struct settings *settings, struct dg_buffer *text,
                     struct dg_error *error)
{
    const char *readable = settings->readable;
    const char *writable = settings->writable;
    const struct dg_sandbox_options options = {.readable = {&readable, readable != NULL},
                                               .writable = {&writable, writable != NULL},
                                               .processes = settings->processes};
    const struct dg_loan loan = {settings->state, settings->lent_mib * DG_MIB, .slots = 2,
                                 .is_dedicated = !settings->is_desktop};
    struct dg_sandbox_plan plan;
    struct dg_policy policy = {0};
    struct dg_arena arena = {0};
    int rc = dg_sandbox_plan(&plan, &options, &loan, error);

    if (rc < 0)
        return rc;
    rc = dg_record_parse(&dg_policy_schema, plan.text, &policy, &arena, error);
    policy.landlock = settings->lacks_landlock ? 0 : DG_MIN(policy.landlock, settings->landlock);
    policy.has_views &= !settings->lacks_views;
    dg_record_write_xml(text, "policy", &dg_policy_schema, NULL, &policy);
    printf("level %s %u\n", dg_policy_level(&policy), policy.landlock);
    dg_arena_free(&arena);
    free(plan.text);
    return rc;
}

static void run(struct dg_cell *cell, const char *folder, const char *command, struct dg_loop *loop,
                int signal_fd)
{
    int status = 0;

    fflush(stdout);

    const pid_t child = fork();
    if (child == 0) {
        sigset_t none;

        sigemptyset(&none);
        sigprocmask(SIG_SETMASK, &none, NULL);
        setpgid(0, 0);
        if (dg_cell_enter(cell) == 0 && chdir(folder) == 0)
            execl("/bin/sh", "sh", "-c", command, NULL);
        _exit(126);
    }
    while (waitpid(child, &status, WNOHANG) == 0) {
        dg_loop_run_until(loop, signal_fd, NULL);
        dg_signals_take(signal_fd);
    }
    dg_cell_signal(cell, SIGKILL);

    const char *reason = dg_cell_finish(cell, WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    if (reason)
        printf("%s\n", reason);
    else
        printf("status %d\n", status);
}

static int keep(const struct settings *settings, const char *plan, char **commands,
                struct dg_error *error)
{
    const struct dg_sandbox_job job = {.memory = settings->memory_mib * DG_MIB,
                                       .disk = settings->disk_mib * DG_MIB};
    const int signal_fd = dg_signals_open(SIGCHLD, error);
    struct dg_sandbox *sandbox;
    struct dg_cell *cell = NULL;
    struct dg_loop loop;

    dg_loop_init(&loop);

    int rc = dg_sandbox_open(&sandbox, &loop, plan, &job, error);
    if (rc == 0)
        rc = dg_cell_open(&cell, sandbox, settings->folder, error);
    for (; rc == 0 && *commands; commands++)
        run(cell, settings->folder, *commands, &loop, signal_fd);
    dg_cell_close(cell);
    dg_sandbox_close(sandbox);
    dg_loop_free(&loop);
    return rc;
}

int main(int argc, char **argv)
{
    struct settings settings = {.landlock = 1000, .lent_mib = 1024};
    const struct dg_option table[] = {
        {"--state", .text = &settings.state},
        {"--folder", .text = &settings.folder},
        {"--read", .text = &settings.readable},
        {"--write", .text = &settings.writable},
        {"--landlock", .number = &settings.landlock, .limit = 1000},
        {"--no-landlock", .flag = &settings.lacks_landlock},
        {"--no-views", .flag = &settings.lacks_views},
        {"--desktop", .flag = &settings.is_desktop},
        {"--memory", .number = &settings.memory_mib, .limit = 1000},
        {"--lend", .number = &settings.lent_mib, .limit = 1000},
        {"--disk", .number = &settings.disk_mib, .limit = 1000},
        {"--processes", .number = &settings.processes, .limit = 1000},
        {0},
    };
    const struct dg_usage usage = {"keeper", "COMMAND...", "", table, .takes_rest = true};
    struct dg_buffer plan = {0};
    struct dg_error error;
    int status = dg_options_parse(&usage, argv + (argc > 0));

    if (status != DG_OPTIONS_GO_ON)
        return status;
    status = DG_EXIT_SUCCESS;
    if (make_plan(&settings, &plan, &error) < 0 || keep(&settings, plan.data, argv + 1, &error) < 0)
        status = dg_log_error(&error);
    dg_buffer_free(&plan);
    fflush(stdout);
    if (settings.lacks_landlock)
        _exit(status); /* LeakSanitizer needs ptrace, which is then forbidden */
    return status;
}
