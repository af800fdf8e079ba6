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

struct shift {
    int calls_fd, returns_fd;
    char *library;
    entry_point *run;
    char folder[PATH_MAX];
    struct dg_buffer in, argv;
    char task_setting[32], attempt_setting[32];
};

static _Noreturn void refuse(const struct shift *shift, const char *reason)
{
    struct dg_buffer out = {0};

    dg_buffer_append(&out, &(struct dg_worker_return){0}, sizeof(struct dg_worker_return));
    dg_buffer_printf(&out, "%.380s", reason);
    dg_write_all(shift->returns_fd, out.data, out.size);
    for (;;)
        pause(); /* so that the keeper hears the reason before it hears of an exit */
}

static void load(struct shift *shift)
{
    void *library = dlopen(shift->library, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        refuse(shift, dlerror());

    void *symbol = dlsym(library, ENTRY_POINT);
    if (!symbol)
        refuse(shift, "it does not export " ENTRY_POINT " (see <deskgrid/task.h>)");
    memcpy(&shift->run, &symbol, sizeof shift->run);
}

static void receive(struct shift *shift, size_t size)
{
    while (shift->in.size < size) {
        char *end = dg_buffer_reserve(&shift->in, READ_SIZE);
        const ssize_t more = end ? TEMP_FAILURE_RETRY(read(shift->calls_fd, end, READ_SIZE)) : -1;

        if (more <= 0)
            _exit(DG_EXIT_FAILURE);
        dg_buffer_commit(&shift->in, (size_t)more);
    }
}

static struct dg_task next_task(struct shift *shift)
{
    struct dg_worker_call call;

    dg_buffer_consume(&shift->in, shift->in.size);
    dg_buffer_consume(&shift->argv, shift->argv.size);
    receive(shift, sizeof call);
    memcpy(&call, shift->in.data, sizeof call);
    receive(shift, sizeof call + call.size);

    char *argument = shift->in.data + sizeof call;
    dg_buffer_append(&shift->argv, &shift->library, sizeof shift->library);
    for (uint32_t i = 0; i < call.count; i++, argument += strlen(argument) + 1)
        dg_buffer_append(&shift->argv, &argument, sizeof argument);
    if (dg_buffer_append(&shift->argv, &(char *){NULL}, sizeof argument) < 0)
        _exit(DG_EXIT_FAILURE);
    return (struct dg_task){sizeof(struct dg_task), call.unit.task, call.unit.attempt,
                            (int)call.count + 1, (void *)shift->argv.data};
}

/* Gives the task what a process of its own would have. putenv, unlike setenv, keeps no copies. */
static void set_scene(struct shift *shift, const struct dg_task *task)
{
    snprintf(shift->task_setting, sizeof shift->task_setting, "DESKGRID_TASK=%u", task->index);
    snprintf(shift->attempt_setting, sizeof shift->attempt_setting, "DESKGRID_ATTEMPT=%u",
             task->attempt);
    optind = 0;
    if (putenv(shift->task_setting) != 0 || putenv(shift->attempt_setting) != 0 ||
        chdir(shift->folder) < 0)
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
    static struct shift shift;

    shift.calls_fd = claim_descriptor(argv[1]);
    shift.returns_fd = claim_descriptor(argv[2]);
    shift.library = argv[3];
    if (!shift.library || !getcwd(shift.folder, sizeof shift.folder))
        _exit(DG_EXIT_BAD_INPUT);
    dg_process_rename(DG_WORKER_NAME);
    dg_adopt_orphans();
    load(&shift);
    for (;;) {
        const struct dg_task task = next_task(&shift);
        struct dg_worker_return result = {0};
        struct timespec used = {0};

        set_scene(&shift, &task);
        result.status = (uint8_t)shift.run(&task);
        fflush(NULL);
        result.has_children = dg_has_children();
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
        result.cpu_ns = (uint64_t)used.tv_sec * DG_SECOND + (uint64_t)used.tv_nsec;
        if (dg_write_all(shift.returns_fd, &result, sizeof result) < 0)
            _exit(DG_EXIT_FAILURE);
    }
}
