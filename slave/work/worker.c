#include "work/worker.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "work/invocation.h"

static void flush(void *context)
{
    struct dg_worker *worker = context;
    const ssize_t size = write(worker->calls.fd, worker->out.data, worker->out.size);

    if (size >= 0 || errno != EAGAIN)
        dg_buffer_consume(&worker->out, size >= 0 ? (size_t)size : worker->out.size);
    worker->calls.events = worker->out.size > 0 ? POLLOUT : 0;
}

static void on_return(void *context)
{
    struct dg_worker *worker = context;
    struct dg_worker_return result;
    char bytes[sizeof result + 400];
    const ssize_t size = read(worker->returns.fd, bytes, sizeof bytes - 1);

    if (size >= (ssize_t)sizeof result) {
        bytes[size] = '\0';
        memcpy(&result, bytes, sizeof result);

        const char *problem = (size_t)size > sizeof result ? bytes + sizeof result : NULL;
        /* Calls would pile up behind one that is answered unread. */
        const bool is_answer =
            result.signature == DG_WORKER_SIGNATURE && (problem || worker->out.size == 0);
        worker->returned(worker->context, is_answer ? &result : NULL, problem);
    } else if (size >= 0 || errno != EAGAIN) {
        dg_worker_close(worker);
    }
}

/* Keeps one end, and returns the worker's; or -1, with errno set. Two pipes wake a process half as
 * often as one socket would. */
static int open_pipe(struct dg_worker *worker, struct dg_watch *watch, void (*ready)(void *))
{
    const bool is_for_calls = watch == &worker->calls;
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    fcntl(ends[is_for_calls], F_SETFL, O_NONBLOCK);
    dg_watch_start(&worker->station->keeper->loop, watch, ends[is_for_calls], ready, worker);
    return dg_move_out_of_the_way(ends[!is_for_calls]);
}

static int start(struct dg_worker *worker, int input_fd, struct dg_mishap *mishap)
{
    const char *library = worker->station->keeper->spec->command.program;
    char numbers[2][16];
    const char *const arguments[] = {DG_WORKER_NAME, numbers[0], numbers[1], library, NULL};

    dg_worker_close(worker);

    const int fds[] = {open_pipe(worker, &worker->calls, flush),
                       open_pipe(worker, &worker->returns, on_return)};
    const struct dg_start_options options = {input_fd, -1, fds, DG_LENGTH(fds), arguments};
    for (size_t i = 0; i < DG_LENGTH(fds); i++)
        snprintf(numbers[i], sizeof numbers[i], "%d", fds[i]);

    const int rc = fds[0] < 0 || fds[1] < 0 ? dg_error_errno(&mishap->why, "cannot make pipes")
                                            : dg_station_start(worker->station, &options, mishap);
    dg_close_all(fds, DG_LENGTH(fds));
    return rc;
}

int dg_worker_call(struct dg_worker *worker, int input_fd, struct dg_mishap *mishap)
{
    struct dg_station *station = worker->station;
    const struct dg_texts *texts = &station->keeper->spec->command.arguments;
    struct dg_worker_call call = {station->unit, .count = (uint32_t)texts->count};
    struct dg_arena arena = {0};
    const char **arguments =
        dg_invocation_expand(station->keeper, texts, 0, station->unit.task, &arena);
    int rc = arena.failed ? dg_error_no_memory(&mishap->why) : 0;

    if (rc == 0 && !station->pid)
        rc = start(worker, input_fd, mishap);
    if (rc == 0) {
        for (size_t i = 0; i < texts->count; i++)
            call.size += (uint32_t)strlen(arguments[i]) + 1;
        dg_buffer_append(&worker->out, &call, sizeof call);
        for (size_t i = 0; i < texts->count; i++)
            dg_buffer_append(&worker->out, arguments[i], strlen(arguments[i]) + 1);
        if (worker->out.failed)
            rc = dg_error_no_memory(&mishap->why);
        else
            flush(worker);
    }
    dg_arena_free(&arena);
    return rc;
}

bool dg_worker_is_there(const struct dg_worker *worker)
{
    return dg_watch_is_started(&worker->returns);
}

void dg_worker_close(struct dg_worker *worker)
{
    dg_watch_close(&worker->calls);
    dg_watch_close(&worker->returns);
    dg_buffer_free(&worker->out);
}
