#include "work/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void after(struct dg_runner *runner, uint64_t delay_ns, void (*action)(void *))
{
    dg_timer_start(&runner->station.keeper->loop, &runner->timer, delay_ns, action, runner);
}

static void blame(struct dg_runner *runner, enum dg_outcome outcome, const char *text)
{
    if (runner->mishap.outcome != DG_OUTCOME_EXITED)
        return;
    runner->mishap.outcome = outcome;
    dg_error_set(&runner->mishap.why, -ECANCELED, "%s", text);
}

static void kill_task(void *context)
{
    const struct dg_runner *runner = context;

    if (!runner->station.pid)
        return;
    dg_process_signal(runner->station.pid, SIGKILL);
    dg_kill_descendants();
}

static void collect(struct dg_runner *runner, struct dg_harvest *harvest)
{
    const enum dg_outcome outcome = runner->mishap.outcome;
    struct dg_error error;
    struct dg_error why;

    if (outcome != DG_OUTCOME_EXITED && outcome != DG_OUTCOME_FAILED)
        return;

    const int rc = dg_station_collect(&runner->station, harvest, &error);
    if (rc == 0)
        return;
    dg_error_set(&why, rc, "has an output that cannot be brought back: %s", error.text);
    blame(runner,
          rc == -ENOSPC || rc == -EDQUOT || rc == -ENOMEM || rc == -EIO ? DG_OUTCOME_FAULT
                                                                        : DG_OUTCOME_FAILED,
          why.text);
}

static void finish(struct dg_runner *runner, uint64_t cpu_ns)
{
    struct dg_station *station = &runner->station;
    struct dg_harvest harvest = {0};
    struct dg_result result = {
        .task = station->unit.task,
        .attempt = station->unit.attempt,
        .status = WIFEXITED(runner->status) ? WEXITSTATUS(runner->status) : 0,
        .signal = WIFSIGNALED(runner->status) ? WTERMSIG(runner->status) : 0,
        .run_us = (runner->ended_ns - runner->started_ns) / DG_US,
        .cpu_us = cpu_ns / DG_US,
    };

    dg_timer_stop(&runner->timer);
    dg_commits_end(&station->commits);
    if (runner->status != 0 && dg_station_has_run_out_of_disk(station))
        blame(runner, DG_OUTCOME_FAULT, DG_FULL_DISK_TEXT); /* a library's task has had no review */
    result.out = dg_output_pipe_drain(&station->output[0]);
    result.err = dg_output_pipe_drain(&station->output[1]);
    collect(runner, &harvest);
    result.outcome = runner->mishap.outcome;
    result.problem = result.outcome == DG_OUTCOME_EXITED ? NULL : runner->mishap.why.text;
    result.outputs = harvest.files;
    runner->is_busy = false;
    runner->done(runner->context, &result);
    dg_arena_free(&harvest.arena);
}

/* Kills what is left, and returns the processor time that no task has been charged yet. */
static uint64_t clear_processes(struct dg_runner *runner)
{
    const uint64_t charged_ns = runner->reaped_cpu_ns + runner->worker_cpu_ns;

    dg_kill_children(NULL, NULL);
    dg_worker_close(&runner->worker);
    dg_station_review(&runner->station, runner->status, &runner->mishap);
    runner->station.pid = 0;
    runner->worker_cpu_ns = 0;
    runner->reaped_cpu_ns = dg_reaped_processor_time_ns();
    return runner->reaped_cpu_ns - DG_MIN(charged_ns, runner->reaped_cpu_ns);
}

static void linger(void *context)
{
    struct dg_runner *runner = context;

    if (dg_now_ns() < runner->linger_until_ns && dg_station_has_writer(&runner->station))
        after(runner, DG_POLL_NS, linger);
    else
        finish(runner, clear_processes(runner));
}

static void note_end(struct dg_runner *runner, int status)
{
    runner->status = status;
    runner->has_ended = true;
    runner->ended_ns = dg_keeper_now_ns(runner->station.keeper);
}

void dg_runner_note_exit(struct dg_runner *runner, pid_t pid, int status)
{
    if (pid != runner->station.pid)
        return;
    runner->station.pid = 0;
    if (!runner->is_busy) { /* a worker, between its tasks */
        runner->status = 0;
        clear_processes(runner);
        return;
    }
    note_end(runner, status);
    runner->linger_until_ns = 0;
    if (runner->mishap.outcome == DG_OUTCOME_EXITED && dg_has_children()) {
        dg_station_seal(&runner->station);
        runner->linger_until_ns = dg_now_ns() + DG_LINGER_NS;
    }
    linger(runner);
}

static void on_returned(void *context, const struct dg_worker_return *result, const char *problem)
{
    struct dg_runner *runner = context;
    const char *library = runner->station.keeper->spec->command.program;
    struct dg_error why;

    if (!runner->is_busy || runner->has_ended)
        return;
    note_end(runner, W_EXITCODE(result ? result->status : 0, 0));
    if (!result) {
        blame(runner, DG_OUTCOME_FAILED, "wrote to a descriptor that belongs to " DG_WORKER_NAME);
    } else if (problem) {
        dg_error_set(&why, -ELIBBAD, "cannot load %.100s: %s", library, problem);
        blame(runner, DG_OUTCOME_UNLOADABLE, why.text);
    }
    /* The surest way to end what a task has left running is to end its worker too. */
    if (!result || result->has_children || runner->mishap.outcome != DG_OUTCOME_EXITED) {
        finish(runner, clear_processes(runner));
        return;
    }

    const uint64_t cpu_ns = result->cpu_ns - DG_MIN(runner->worker_cpu_ns, result->cpu_ns);
    runner->worker_cpu_ns += cpu_ns;
    finish(runner, cpu_ns);
}

static void on_overflow(void *context, unsigned task)
{
    (void)task;
    blame(context, DG_OUTCOME_FAILED, DG_OVERFLOW_TEXT);
    kill_task(context);
}

static void watch_time(void *context)
{
    struct dg_runner *runner = context;
    const struct dg_keeper *keeper = runner->station.keeper;
    struct dg_error why;

    if (!runner->is_busy || runner->has_ended || runner->is_warned || runner->limit_ms == 0 ||
        keeper->is_frozen)
        return;

    const uint64_t used_ms = (dg_keeper_now_ns(keeper) - runner->started_ns) / DG_MS;
    if (used_ms < runner->limit_ms) {
        after(runner, dg_wait_ns(runner->limit_ms - used_ms), watch_time);
        return;
    }
    dg_describe_overrun(runner->limit_ms, &why);
    blame(runner, DG_OUTCOME_FAILED, why.text);
    kill_task(runner);
}

void dg_runner_set_limit(struct dg_runner *runner, uint64_t limit_ms)
{
    runner->limit_ms = limit_ms;
    watch_time(runner);
}

void dg_runner_init(struct dg_runner *runner, struct dg_keeper *keeper,
                    void (*done)(void *, const struct dg_result *), void *context)
{
    *runner = (struct dg_runner){
        .done = done,
        .context = context,
        .worker = {&runner->station, on_returned, .context = runner},
        .input_fd = open("/dev/null", O_RDONLY | O_CLOEXEC),
    };
    dg_station_init(&runner->station, keeper, keeper->site->keeper, DG_HOLD_LITTLE);
    keeper->window.overflow = on_overflow;
    keeper->window.context = runner;
}

int dg_runner_start(struct dg_runner *runner, struct dg_error *error)
{
    struct dg_station *station = &runner->station;
    int rc;

    runner->status = 0;
    if (station->pid && !dg_worker_is_there(&runner->worker))
        clear_processes(runner);
    runner->mishap.outcome = DG_OUTCOME_EXITED;
    runner->has_ended = runner->is_warned = false;
    runner->started_ns = dg_keeper_now_ns(station->keeper);
    if (station->keeper->spec->command.library)
        rc = dg_worker_call(&runner->worker, runner->input_fd, &runner->mishap);
    else
        rc = dg_station_start(station, &(struct dg_start_options){runner->input_fd, .link_fd = -1},
                              &runner->mishap);
    if (rc < 0) {
        *error = runner->mishap.why;
        return rc;
    }
    runner->is_busy = true;
    watch_time(runner);
    return 0;
}

/* A warned task is run again however it ends, since it may have exited for the warning. */
void dg_runner_stop(struct dg_runner *runner, bool warn)
{
    struct dg_keeper *keeper = runner->station.keeper;

    if (!runner->is_busy || runner->has_ended || (warn && runner->is_warned))
        return;
    blame(runner, DG_OUTCOME_STOPPED, warn ? "made way for the machine's owner" : "was recalled");
    if (!warn || keeper->spec->warning_s == 0) {
        kill_task(runner);
        return;
    }
    runner->is_warned = true;
    dg_commits_warn(&runner->station.commits);
    after(runner, dg_keeper_warn(keeper), kill_task);
}

void dg_runner_note_kept(struct dg_runner *runner, const struct dg_checkpoint *kept)
{
    const bool was_saved = runner->station.commits.is_saved;

    dg_commits_answer(&runner->station.commits, kept);
    if (runner->station.commits.is_saved && !was_saved)
        after(runner, DG_LAST_WORDS_NS, kill_task);
}

void dg_runner_close(struct dg_runner *runner)
{
    dg_timer_stop(&runner->timer);
    dg_worker_close(&runner->worker);
    dg_station_close(&runner->station);
    if (runner->input_fd >= 0)
        close(runner->input_fd);
}
