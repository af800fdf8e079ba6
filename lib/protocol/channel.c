#include "protocol/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

static void flush(struct dg_channel *channel)
{
    const ssize_t size =
        send(channel->watch.fd, channel->out.data, channel->out.size, MSG_NOSIGNAL);

    /* A broken socket shows on the receiving side too, after what is still to be read. */
    if (size >= 0 || errno != EAGAIN)
        dg_buffer_consume(&channel->out, size >= 0 ? (size_t)size : channel->out.size);
    channel->watch.events = channel->out.size > 0 ? POLLIN | POLLOUT : POLLIN;
}

static int deliver(struct dg_channel *channel, struct dg_error *error)
{
    struct dg_message message;
    size_t used = 0;
    int rc;

    while ((rc = dg_frame_read(&channel->in, &used, &message, error)) == 0) {
        channel->handler->message(channel->context, &message);
        dg_arena_free(&message.arena);
    }
    dg_buffer_consume(&channel->in, used);
    return rc == -EAGAIN ? 0 : rc;
}

/* Returns how many bytes it has read. If none, the channel may have been freed. */
static size_t receive(struct dg_channel *channel)
{
    struct dg_error error;
    const size_t before = channel->in.size;
    const int rc = dg_frame_receive(channel->watch.fd, &channel->in);
    const size_t size = channel->in.size - before;

    if (rc == -EAGAIN)
        return 0;
    if (rc == 0 && deliver(channel, &error) == 0)
        return size;
    dg_channel_close(channel);
    channel->handler->closed(channel->context, rc == 0 ? &error : NULL);
    return 0;
}

static void on_ready(void *context)
{
    struct dg_channel *channel = context;

    if (channel->out.size > 0)
        flush(channel);
    receive(channel);
}

void dg_channel_open(struct dg_channel *channel, struct dg_loop *loop, int fd,
                     const struct dg_channel_handler *handler, void *context)
{
    *channel = (struct dg_channel){.handler = handler, .context = context};
    fcntl(fd, F_SETFL, O_NONBLOCK);
    dg_watch_start(loop, &channel->watch, fd, on_ready, channel);
}

void dg_channel_send(struct dg_channel *channel, const struct dg_message *message)
{
    const bool was_idle = channel->out.size == 0;

    if (!dg_watch_is_started(&channel->watch))
        return;
    if (dg_frame_write(&channel->out, message) < 0)
        dg_channel_hang_up(channel);
    else if (was_idle)
        flush(channel);
}

void dg_channel_offer(struct dg_channel *channel, const struct dg_message *message)
{
    if (channel->out.size < DG_CHANNEL_OFFER_LIMIT)
        dg_channel_send(channel, message);
}

void dg_channel_drain(struct dg_channel *channel)
{
    int arrived = 0;

    if (!dg_watch_is_started(&channel->watch))
        return;
    ioctl(channel->watch.fd, FIONREAD, &arrived);
    /* One read more than that takes, to find the end of the stream. */
    for (size_t total = 0, size = 1; size > 0 && total <= (size_t)arrived; total += size)
        size = receive(channel);
}

void dg_channel_hang_up(struct dg_channel *channel)
{
    if (!dg_watch_is_started(&channel->watch))
        return;
    dg_buffer_free(&channel->out);
    channel->watch.events = POLLIN;
    shutdown(channel->watch.fd, SHUT_WR);
}

void dg_channel_close(struct dg_channel *channel)
{
    dg_watch_close(&channel->watch);
    dg_buffer_free(&channel->in);
    dg_buffer_free(&channel->out);
}
