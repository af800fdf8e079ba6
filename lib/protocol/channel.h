/* One end of a local stream of frames, on an event loop. It never blocks. */
#ifndef DESKGRID_PROTOCOL_CHANNEL_H
#define DESKGRID_PROTOCOL_CHANNEL_H

#include "base/loop.h"
#include "protocol/frame.h"

#define DG_CHANNEL_OFFER_LIMIT (16 * DG_MIB)

struct dg_channel_handler {
    /* May take the message's arena, but must not close the channel. */
    void (*message)(void *context, struct dg_message *message);
    /* The other end has gone (`error` is NULL) or has sent nonsense. The channel is closed already,
     * and may be freed. */
    void (*closed)(void *context, const struct dg_error *error);
};

struct dg_channel {
    struct dg_watch watch;
    struct dg_buffer in, out;
    const struct dg_channel_handler *handler;
    void *context;
};

/* Takes over the socket. */
void dg_channel_open(struct dg_channel *channel, struct dg_loop *loop, int fd,
                     const struct dg_channel_handler *handler, void *context);

/* Queues the message, unless the channel is closed. One that cannot be encoded ends the channel. */
void dg_channel_send(struct dg_channel *channel, const struct dg_message *message);

/* The same for a message that can be done without: it is dropped if that limit is queued. */
void dg_channel_offer(struct dg_channel *channel, const struct dg_message *message);

/* Handles all that has arrived, now. Returns even if more keeps coming. */
void dg_channel_drain(struct dg_channel *channel);

/* Drops what is queued and shows the other end the end of the stream, but goes on receiving. */
void dg_channel_hang_up(struct dg_channel *channel);

/* Accepts a channel that is closed or zeroed. */
void dg_channel_close(struct dg_channel *channel);

#endif
