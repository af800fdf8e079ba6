/* The worker process. It ends by _exit, since the library's destructors belong to no task. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <deskgrid/task.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "work/worker.h"

#define ENTRY_POINT "dg_task_run"
#define READ_SIZE (64 * DG_KIB)

typedef int entry_point(const struct dg_task *task);

struct worker {
    int calls_fd, returns_fd;
    char *library;
    entry_point *run;
    char folder[PATH_MAX];
    struct dg_buffer in, argv;
    char task_setting[32], attempt_setting[32];
};

static _Noreturn void refuse(const struct worker *worker, const char *reason)
{
    const struct dg_worker_return result = {.signature = DG_WORKER_SIGNATURE};
    struct dg_buffer out = {0};

    dg_buffer_append(&out, &result, sizeof result);
    dg_buffer_printf(&out, "%.380s", reason);
    dg_write_all(worker->returns_fd, out.data, out.size);
    for (;;)
        pause(); /* so that the keeper hears the reason before it hears of an exit */
}

static void load(struct worker *worker)
{
    void *library = dlopen(worker->library, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        refuse(worker, dlerror());

    void *symbol = dlsym(library, ENTRY_POINT);
    if (!symbol)
        refuse(worker, "it does not export " ENTRY_POINT " (see <deskgrid/task.h>)");
    memcpy(&worker->run, &symbol, sizeof worker->run);
}

static void receive(struct worker *worker, size_t size)
{
    while (worker->in.size < size) {
        char *end = dg_buffer_reserve(&worker->in, READ_SIZE);
        const ssize_t more = end ? TEMP_FAILURE_RETRY(read(worker->calls_fd, end, READ_SIZE)) : -1;

        if (more <= 0)
            _exit(DG_EXIT_FAILURE);
        dg_buffer_commit(&worker->in, (size_t)more);
    }
}

static struct dg_task next_task(struct worker *worker)
{
    struct dg_worker_call call;

    dg_buffer_consume(&worker->in, worker->in.size);
    dg_buffer_consume(&worker->argv, worker->argv.size);
    receive(worker, sizeof call);
    memcpy(&call, worker->in.data, sizeof call);
    receive(worker, sizeof call + call.size);

    char *argument = worker->in.data + sizeof call;
    dg_buffer_append(&worker->argv, &worker->library, sizeof worker->library);
    for (uint32_t i = 0; i < call.count; i++, argument += strlen(argument) + 1)
        dg_buffer_append(&worker->argv, &argument, sizeof argument);
    if (dg_buffer_append(&worker->argv, &(char *){NULL}, sizeof argument) < 0)
        _exit(DG_EXIT_FAILURE);
    return (struct dg_task){sizeof(struct dg_task), call.unit.task, call.unit.attempt,
                            (int)call.count + 1, (void *)worker->argv.data};
}

/* Gives the task what a process of its own would have. putenv, unlike setenv, keeps no copies. */
static void set_scene(struct worker *worker, const struct dg_task *task)
{
    snprintf(worker->task_setting, sizeof worker->task_setting, "DESKGRID_TASK=%u", task->index);
    snprintf(worker->attempt_setting, sizeof worker->attempt_setting, "DESKGRID_ATTEMPT=%u",
             task->attempt);
    optind = 0;
    if (putenv(worker->task_setting) != 0 || putenv(worker->attempt_setting) != 0 ||
        chdir(worker->folder) < 0)
        _exit(DG_EXIT_FAILURE);
}

/* A program that a task starts does not inherit it. */
static int claim_descriptor(const char *text)
{
    uint64_t fd;

    if (!text || !dg_parse_whole(text, INT_MAX, &fd) || fcntl((int)fd, F_SETFD, FD_CLOEXEC) < 0)
        _exit(DG_EXIT_BAD_INPUT);
    return (int)fd;
}

_Noreturn void dg_worker_run(char **argv)
{
    static struct worker worker;
    const pid_t pid = getpid();

    worker.calls_fd = claim_descriptor(argv[1]);
    worker.returns_fd = claim_descriptor(argv[2]);
    worker.library = argv[3];
    if (!worker.library || !getcwd(worker.folder, sizeof worker.folder))
        _exit(DG_EXIT_BAD_INPUT);
    dg_process_rename(DG_WORKER_NAME);
    dg_adopt_orphans();
    load(&worker);
    for (;;) {
        const struct dg_task task = next_task(&worker);
        struct dg_worker_return result = {.signature = DG_WORKER_SIGNATURE};

        set_scene(&worker, &task);
        result.status = (uint8_t)worker.run(&task);
        fflush(NULL);
        if (getpid() != pid) /* a child that the task has forked, which ends as if from main */
            _exit(result.status);
        result.has_children = dg_has_children();
        result.cpu_ns = dg_process_cpu_ns();
        if (dg_write_all(worker.returns_fd, &result, sizeof result) < 0)
            _exit(DG_EXIT_FAILURE);
    }
}
