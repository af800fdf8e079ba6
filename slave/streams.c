#include "slave/streams.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define WINDOW (512 * DG_KIB)
#define RECEIPT_EVERY (WINDOW / 4)
/* What a message costs on top of its bytes, so that short lines fill the window too. */
#define MESSAGE_COST 128
#define READ_SIZE (64 * DG_KIB)
/* Far more than a client that waits for its receipts can have sent. */
#define INPUT_LIMIT (4 * DG_MIB)

size_t dg_output_ready(const char *data, size_t size, size_t fresh, enum dg_holdback holdback)
{
    if (holdback == DG_HOLD_NOTHING || (holdback == DG_HOLD_BLOCKS && fresh < PIPE_BUF))
        return size;

    const char *newline = memrchr(data + size - fresh, '\n', fresh);
    if (newline)
        return (size_t)(newline - data) + 1;
    return size > DG_LINE_LIMIT ? size : 0;
}

static void pass_on(struct dg_output_pipe *pipe, size_t size)
{
    struct dg_output_window *window = pipe->window;
    struct dg_message message = {
        .type = DG_MSG_OUTPUT,
        .rank = pipe->rank,
        .output = {.is_stderr = pipe->is_stderr},
        .payload = pipe->held.data,
        .payload_size = size,
    };

    if (size == 0)
        return;
    window->unconfirmed += size + MESSAGE_COST;
    window->unmarked += size + MESSAGE_COST;
    if (window->unmarked >= RECEIPT_EVERY) {
        message.output.receipt = (unsigned)window->unmarked;
        window->unmarked = 0;
    }
    dg_channel_send(window->slave, &message);
    dg_buffer_consume(&pipe->held, size);
}

/* Returns what read did. */
static ssize_t read_once(struct dg_output_pipe *pipe)
{
    char block[READ_SIZE];
    const ssize_t size = read(pipe->watch.fd, block, sizeof block);

    if (size <= 0)
        return size;
    if (dg_buffer_append(&pipe->held, block, (size_t)size) < 0)
        dg_channel_hang_up(pipe->window->slave); /* rather than lose output unnoticed */
    else
        pass_on(pipe,
                dg_output_ready(pipe->held.data, pipe->held.size, (size_t)size, pipe->holdback));
    return size;
}

static void on_output(void *context)
{
    struct dg_output_pipe *pipe = context;

    if (pipe->window->unconfirmed >= WINDOW) {
        pipe->watch.events = 0;
        dg_list_append(&pipe->window->waiting, &pipe->turn);
    } else if (read_once(pipe) == 0) {
        dg_output_pipe_close(pipe);
    }
}

void dg_output_window_init(struct dg_output_window *window, struct dg_channel *slave)
{
    *window = (struct dg_output_window){.slave = slave};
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

void dg_output_pipe_open(struct dg_output_pipe *pipe, struct dg_loop *loop, int fd)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    dg_list_init(&pipe->turn);
    dg_watch_start(loop, &pipe->watch, fd, on_output, pipe);
}

bool dg_output_pipe_has_writer(const struct dg_output_pipe *pipe)
{
    struct pollfd end = {.fd = pipe->watch.fd};

    return dg_watch_is_started(&pipe->watch) && poll(&end, 1, 0) == 0;
}

void dg_output_pipe_close(struct dg_output_pipe *pipe)
{
    if (!dg_watch_is_started(&pipe->watch))
        return;
    while (read_once(pipe) > 0)
        continue;
    pass_on(pipe, pipe->held.size);
    dg_list_remove(&pipe->turn);
    dg_watch_close(&pipe->watch);
    dg_buffer_free(&pipe->held);
}

static void on_room(void *context)
{
    struct dg_input_pipe *pipe = context;

    if (pipe->pending.size > 0) {
        const ssize_t size = write(pipe->watch.fd, pipe->pending.data, pipe->pending.size);

        if (size < 0) {
            /* With no more receipts, the client stops reading its input. */
            if (errno != EAGAIN)
                dg_input_pipe_close(pipe);
            return;
        }
        dg_buffer_consume(&pipe->pending, (size_t)size);
        dg_channel_send(pipe->slave, &(struct dg_message){.type = DG_MSG_INPUT_RECEIPT,
                                                          .receipt = {(unsigned)size}});
    }
    if (pipe->pending.size > 0)
        return;
    pipe->watch.events = 0;
    if (pipe->has_ended)
        dg_input_pipe_close(pipe);
}

void dg_input_pipe_add(struct dg_input_pipe *pipe, const void *data, size_t size)
{
    if (pipe->has_ended)
        return;
    if (pipe->pending.size + size > INPUT_LIMIT || dg_buffer_append(&pipe->pending, data, size) < 0)
        dg_channel_hang_up(pipe->slave);
    pipe->has_ended = size == 0;
    pipe->watch.events = POLLOUT;
}

void dg_input_pipe_open(struct dg_input_pipe *pipe, struct dg_loop *loop, int fd)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    dg_watch_start(loop, &pipe->watch, fd, on_room, pipe);
    pipe->watch.events = POLLOUT;
}

void dg_input_pipe_close(struct dg_input_pipe *pipe)
{
    pipe->has_ended = true;
    dg_watch_close(&pipe->watch);
    dg_buffer_free(&pipe->pending);
}
