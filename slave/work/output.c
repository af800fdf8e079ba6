#include "work/output.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "protocol/rules.h"

#define WINDOW (512 * DG_KIB)
#define RECEIPT_EVERY (WINDOW / 4)
#define READ_SIZE (64 * DG_KIB)
/* The most that a pipe can be made to hold without privileges. */
#define DRAIN_LIMIT DG_MIB
#define RIDE_WAIT_NS (200 * DG_MS)
/* ENOSPC, in the locale that tasks are given. */
#define NO_SPACE "No space left on device"

size_t dg_output_ready(const char *data, size_t size, size_t fresh, enum dg_holdback holdback)
{
    if (holdback == DG_HOLD_LITTLE)
        return size > DG_RIDE_LIMIT ? size : 0;
    if (holdback == DG_HOLD_NOTHING || (holdback == DG_HOLD_BLOCKS && fresh < PIPE_BUF))
        return size;

    const char *newline = memrchr(data + size - fresh, '\n', fresh);
    if (newline)
        return (size_t)(newline - data) + 1;
    return size > DG_OUTPUT_LINE_LIMIT ? size : 0;
}

static void pass_on(struct dg_output_pipe *pipe, size_t size)
{
    struct dg_output_window *window = pipe->window;

    if (size == 0)
        return;

    struct dg_message message = {
        .type = DG_MSG_OUTPUT,
        .rank = pipe->unit.task,
        .attempt = pipe->unit.attempt,
        .output = {.is_stderr = pipe->is_stderr, .offset = pipe->offset},
        .payload = pipe->held.data,
        .payload_size = size,
    };
    window->unconfirmed += size + DG_OUTPUT_MESSAGE_COST;
    window->unmarked += size + DG_OUTPUT_MESSAGE_COST;
    /* In a bag, a receipt is only for its own stream. */
    if (window->unmarked >= RECEIPT_EVERY || pipe->holdback == DG_HOLD_LITTLE) {
        message.output.receipt = (unsigned)window->unmarked;
        window->unmarked = 0;
    }
    dg_channel_send(window->slave, &message);
    dg_buffer_consume(&pipe->held, size);
    dg_timer_stop(&pipe->timer);
    pipe->offset += size;
}

void dg_output_pipe_flush(struct dg_output_pipe *pipe)
{
    pass_on(pipe, pipe->held.size);
}

static void on_waited(void *context)
{
    dg_output_pipe_flush(context);
}

static void take(struct dg_output_pipe *pipe, const char *block, size_t size)
{
    struct dg_output_window *window = pipe->window;
    const uint64_t end = pipe->offset + pipe->held.size;

    if (end < sizeof pipe->first - 1) {
        const size_t more = DG_MIN(size, sizeof pipe->first - 1 - end);

        memcpy(pipe->first + end, block, more);
        pipe->first[end + more] = '\0';
    }
    if (pipe->is_stderr && memmem(block, size, NO_SPACE, strlen(NO_SPACE)))
        pipe->tells_of_full_disk = true;
    if (window->overflow && end + size > DG_LOG_LIMIT) {
        size = DG_LOG_LIMIT - end;
        window->overflow(window->context, pipe->unit.task);
    }
    if (dg_buffer_append(&pipe->held, block, size) < 0) {
        dg_channel_hang_up(window->slave); /* rather than lose output unnoticed */
        return;
    }
    pass_on(pipe, dg_output_ready(pipe->held.data, pipe->held.size, size, pipe->holdback));
    if (pipe->holdback == DG_HOLD_LITTLE && pipe->held.size > 0 &&
        !dg_timer_is_started(&pipe->timer))
        dg_timer_start(window->loop, &pipe->timer, RIDE_WAIT_NS, on_waited, pipe);
}

/* Returns what read did. */
static ssize_t read_once(struct dg_output_pipe *pipe)
{
    char block[READ_SIZE];
    const ssize_t size = read(pipe->watch.fd, block, sizeof block);

    if (size > 0)
        take(pipe, block, (size_t)size);
    return size;
}

static void on_output(void *context)
{
    struct dg_output_pipe *pipe = context;

    if (pipe->window->unconfirmed >= WINDOW) {
        pipe->watch.events = 0;
        dg_list_append(&pipe->window->waiting, &pipe->turn);
    } else if (read_once(pipe) == 0) {
        dg_watch_close(&pipe->watch);
        if (pipe->holdback != DG_HOLD_LITTLE)
            dg_output_pipe_flush(pipe);
    }
}

void dg_output_window_init(struct dg_output_window *window, struct dg_loop *loop,
                           struct dg_channel *slave)
{
    *window = (struct dg_output_window){.loop = loop, .slave = slave};
    dg_list_init(&window->waiting);
}

void dg_output_window_confirm(struct dg_output_window *window, size_t bytes)
{
    window->unconfirmed -= DG_MIN(bytes, window->unconfirmed);
    while (window->unconfirmed < WINDOW && !dg_list_is_empty(&window->waiting)) {
        struct dg_output_pipe *pipe =
            DG_OWNER(dg_list_pop(&window->waiting), struct dg_output_pipe, turn);

        pipe->watch.events = POLLIN;
        on_output(pipe);
    }
}

int dg_output_pipe_open(struct dg_output_pipe *pipe)
{
    int ends[2];

    dg_output_pipe_close(pipe);
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    dg_list_init(&pipe->turn);
    dg_watch_start(pipe->window->loop, &pipe->watch, ends[0], on_output, pipe);
    return ends[1];
}

void dg_output_pipe_begin(struct dg_output_pipe *pipe, struct dg_unit unit)
{
    pipe->unit = unit;
    pipe->offset = 0;
    *pipe->first = '\0';
    pipe->tells_of_full_disk = false;
    dg_buffer_consume(&pipe->held, pipe->held.size);
    dg_timer_stop(&pipe->timer);
}

bool dg_output_pipe_has_writer(const struct dg_output_pipe *pipe)
{
    struct pollfd end = {.fd = pipe->watch.fd};

    return dg_watch_is_started(&pipe->watch) && poll(&end, 1, 0) == 0;
}

struct dg_excerpt dg_output_pipe_drain(struct dg_output_pipe *pipe)
{
    /* A short read has emptied the pipe. The limit is for a writer that is still there. */
    for (size_t size = 0; dg_watch_is_started(&pipe->watch) && size < DRAIN_LIMIT;
         size += READ_SIZE)
        if (read_once(pipe) < (ssize_t)READ_SIZE)
            break;
    dg_timer_stop(&pipe->timer);
    return (struct dg_excerpt){pipe->offset, pipe->held.data, pipe->held.size};
}

void dg_output_pipe_close(struct dg_output_pipe *pipe)
{
    if (dg_watch_is_started(&pipe->watch))
        dg_list_remove(&pipe->turn);
    dg_watch_close(&pipe->watch);
    dg_timer_stop(&pipe->timer);
    dg_buffer_free(&pipe->held);
}
