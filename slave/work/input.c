#include "work/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Far more than a client that waits for its receipts can have sent. */
#define INPUT_LIMIT (4 * DG_MIB)

static void confirm_input(const struct dg_input_pipe *pipe, size_t bytes)
{
    dg_channel_send(pipe->slave,
                    &(struct dg_message){.type = DG_MSG_INPUT_RECEIPT,
                                         .receipt = {(unsigned)bytes, .end = pipe->written}});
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
        pipe->written += (size_t)size;
        confirm_input(pipe, (size_t)size);
    }
    if (pipe->pending.size > 0)
        return;
    pipe->watch.events = 0;
    if (pipe->has_ended)
        dg_input_pipe_close(pipe);
}

void dg_input_pipe_add(struct dg_input_pipe *pipe, const struct dg_message *input)
{
    const uint64_t known = pipe->written + pipe->pending.size;
    const uint64_t end = input->input.end ? input->input.end : known + input->payload_size;
    const uint64_t fresh = end - DG_MIN(known, end);

    if (fresh < input->payload_size && pipe->written > 0)
        confirm_input(pipe, 0); /* the first receipt may have been lost */
    if (pipe->has_ended || fresh > input->payload_size || (fresh == 0 && input->payload_size > 0))
        return;
    pipe->has_ended = fresh == 0;
    pipe->watch.events = POLLOUT;
    if (fresh > 0 &&
        (pipe->pending.size + fresh > INPUT_LIMIT ||
         dg_buffer_append(&pipe->pending,
                          (const char *)input->payload + input->payload_size - fresh, fresh) < 0))
        dg_channel_hang_up(pipe->slave);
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
