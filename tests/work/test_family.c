/* Ending a task that a debugger of its own holds. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "scratch.h"
#include "work/process.h"

#define PATIENCE_NS (60 * DG_SECOND)

static _Noreturn void trace_parent(int answer_fd)
{
    setsid();

    const bool is_tracing = ptrace(PTRACE_SEIZE, getppid(), 0L, (long)PTRACE_O_TRACEEXIT) == 0;
    if (write(answer_fd, &is_tracing, sizeof is_tracing) > 0)
        raise(SIGSTOP);
    _exit(0);
}

/* Its tracer is its own child, is stopped, and has left its group. */
static pid_t start_traced_task(void)
{
    bool is_traced = false;
    int ends[2];

    dg_adopt_orphans();
    assert_int_equal(pipe(ends), 0);

    const pid_t task = fork();
    if (task == 0) {
        setpgid(0, 0);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        if (fork() == 0)
            trace_parent(ends[1]);
        for (;;)
            pause();
    }
    assert_int_equal(read(ends[0], &is_traced, sizeof is_traced), sizeof is_traced);
    dg_close_all(ends, 2);
    if (!is_traced) { /* this system forbids it */
        dg_kill_children(NULL, NULL);
        skip();
    }
    return task;
}

static void a_task_and_its_stopped_tracer_are_cleared_away(void **state)
{
    (void)state;
    start_traced_task();
    dg_kill_children(NULL, NULL);
    assert_false(dg_has_children());
}

static void the_end_of_a_traced_task_is_heard_of_once_its_tracer_is_killed(void **state)
{
    const pid_t task = start_traced_task();
    int status;

    (void)state;
    dg_process_signal(task, SIGKILL);
    assert_false(dg_await_child(task, dg_now_ns() + 50 * DG_MS, &status));
    dg_kill_descendants();
    assert_true(dg_await_child(task, dg_now_ns() + PATIENCE_NS, &status));
    assert_int_equal(WTERMSIG(status), SIGKILL);
    dg_kill_children(NULL, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_task_and_its_stopped_tracer_are_cleared_away),
        cmocka_unit_test(the_end_of_a_traced_task_is_heard_of_once_its_tracer_is_killed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
