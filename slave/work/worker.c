#include "work/worker.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "work/invocation.h"

static void flush(struct dg_worker *worker)
{
    const ssize_t size =
        send(worker->watch.fd, worker->out.data, worker->out.size, MSG_NOSIGNAL | MSG_DONTWAIT);

    if (size >= 0 || errno != EAGAIN)
        dg_buffer_consume(&worker->out, size >= 0 ? (size_t)size : worker->out.size);
    worker->watch.events = worker->out.size > 0 ? POLLIN | POLLOUT : POLLIN;
}

static void on_ready(void *context)
{
    struct dg_worker *worker = context;
    struct dg_worker_return result;
    char bytes[sizeof result + 400];

    if (worker->out.size > 0)
        flush(worker);

    const ssize_t size = recv(worker->watch.fd, bytes, sizeof bytes - 1, MSG_DONTWAIT);
    if (size >= (ssize_t)sizeof result) {
        bytes[size] = '\0';
        memcpy(&result, bytes, sizeof result);
        worker->returned(worker->context, &result,
                         (size_t)size > sizeof result ? bytes + sizeof result : NULL);
    } else if (size >= 0 || errno != EAGAIN) {
        dg_worker_close(worker);
    }
}

static int start(struct dg_worker *worker, int input_fd, struct dg_mishap *mishap)
{
    struct dg_keeper *keeper = worker->station->keeper;
    char number[16];
    int ends[2];

    dg_worker_close(worker);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return dg_error_errno(&mishap->why, "cannot make a socket pair");
    dg_watch_start(&keeper->loop, &worker->watch, ends[0], on_ready, worker);

    const int fd = dg_move_out_of_the_way(ends[1]);
    if (fd < 0)
        return dg_error_errno(&mishap->why, "cannot make a socket pair");
    snprintf(number, sizeof number, "%d", fd);

    const char *const arguments[] = {DG_WORKER_NAME, number, keeper->spec->command.program, NULL};
    const int rc = dg_station_start(worker->station,
                                    &(struct dg_fittings){input_fd, -1, &fd, 1, arguments}, mishap);
    close(fd);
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
    return dg_watch_is_started(&worker->watch);
}

void dg_worker_close(struct dg_worker *worker)
{
    dg_watch_close(&worker->watch);
    dg_buffer_free(&worker->out);
}
